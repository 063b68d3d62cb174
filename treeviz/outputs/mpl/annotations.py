"""The classic style as real ``ax.annotate`` artists, which users can restyle."""

from dataclasses import replace
from typing import Any

from matplotlib.axes import Axes

from treeviz.analysis.view import View
from treeviz.drawing.pen import Line
from treeviz.drawing.scene import Scene
from treeviz.drawing.styles.classic import PAD, TEXT, arrange
from treeviz.drawing.subject import Subject
from treeviz.outputs.mpl.text import literal


def annotate(ax: Axes, subject: Subject, view: View, scene: Scene, scale: float) -> Scene:
    """Annotate the nodes, at ``scale`` points to a pixel. Gives what is left to paint."""
    (left, top, _), (nodes, *_) = scene.parts[0], arrange(subject, view)
    theme = subject.theme

    def styled(lines: list[Line]) -> dict[str, Any]:
        text = "\n".join(line.text for line in lines)
        font = literal(text, size=TEXT.size * scale, font=subject.options.font)
        return {"text": text, "color": theme.text, "ha": "center", "va": "center", **font}

    boxes: list[Any] = []
    for node, parent in zip(nodes, view.parents, strict=True):
        x, y, part = node.box
        centre = left + x + part.width / 2, top + y + part.height / 2
        shape = "sawtooth,tooth_size=0.2" if node.kind == "split" else "round4"
        box = {
            "boxstyle": f"{shape},pad={0.7 * PAD / TEXT.size:.2f}",
            "fc": node.fill,
            "ec": node.outline,
            "lw": scale,
        }
        tail, arrow = centre, None
        if node.arrow:
            tail = left + node.arrow[0][0], top + node.arrow[0][1]
            arrow = {
                "arrowstyle": "<-",
                "color": node.ink,
                "lw": 1.1 * scale,
                "shrinkB": 0,
                "patchB": boxes[parent].get_bbox_patch(),
            }
            arrow["relpos"] = (0, 0.5) if subject.options.sideways else (0.5, 1)
        boxes.append(
            ax.annotate(xy=tail, xytext=centre, bbox=box, arrowprops=arrow, **styled(node.lines))
        )
        if node.answer:
            backing = {"boxstyle": "round,pad=0.1", "fc": theme.background, "ec": "none"}
            x, y = node.midway
            ax.annotate(xy=(left + x, top + y), bbox=backing, zorder=4, **styled(node.answer))
    return replace(scene, parts=scene.parts[-1:])
