"""The classic style as real ``ax.annotate`` artists, which users can restyle."""

from dataclasses import replace
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Annotation
from matplotlib.transforms import Bbox

from treeviz.analysis.view import View
from treeviz.drawing.scene import Scene
from treeviz.drawing.styles.classic import TEXT, arrange
from treeviz.drawing.subject import Subject
from treeviz.drawing.text.pen import MeasuredLine
from treeviz.outputs.mpl.text import literal


def annotate(ax: Axes, subject: Subject, view: View, scene: Scene, scale: float) -> Scene:
    """Annotate the nodes, at ``scale`` points to a pixel. Gives what is left to paint."""
    (left, top, _), (nodes, *_) = scene.parts[0], arrange(subject, view)
    theme = subject.theme

    def styled(lines: list[MeasuredLine]) -> dict[str, Any]:
        text = "\n".join(line.text for line in lines)
        font = literal(text, size=TEXT.size * scale, font=subject.options.font)
        return {"text": text, "color": theme.text, "ha": "center", "va": "center", **font}

    sideways = subject.options.sideways
    boxes: list[Annotation] = []
    for node, parent in zip(nodes, view.parents, strict=True):
        x, y, part = node.box
        centre = left + x + part.width / 2, top + y + part.height / 2
        shape = "sawtooth,tooth_size=0.25" if node.kind == "split" else "round,rounding_size=0.9"
        box = {
            "boxstyle": f"{shape},pad=0.6",
            "fc": node.fill,
            "ec": node.outline,
            "lw": node.line * scale,
        }
        link: dict[str, Any] = {"xy": centre}
        if node.arrow:
            arrow = {"arrowstyle": "<-", "color": node.ink, "lw": node.line * scale, "shrinkB": 0}
            link = {
                "xy": (1, 0.5) if sideways else (0.5, 0),
                "xycoords": partial(_extent, boxes[parent]),
                "arrowprops": arrow | {"relpos": (0, 0.5) if sideways else (0.5, 1)},
            }
        boxes.append(
            ax.annotate(xytext=centre, textcoords="data", bbox=box, **link, **styled(node.lines))
        )
        if node.answer:
            backing = {"boxstyle": "round,pad=0.1", "fc": theme.background, "ec": "none"}
            x, y = node.midway
            ax.annotate(xy=(left + x, top + y), bbox=backing, zorder=4, **styled(node.answer))
    return replace(scene, parts=scene.parts[-1:])


def _extent(parent: Annotation, renderer: RendererBase) -> Bbox:
    """Where the parent's box is now, so that its arrows follow when it is restyled."""
    parent.update_bbox_position_size(renderer)
    return (parent.get_bbox_patch() or parent).get_window_extent(renderer)
