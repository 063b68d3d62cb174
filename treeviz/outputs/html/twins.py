"""Colours for both themes at once, as ``#rrggbbrrggbb``, so that a card is drawn only once."""

from functools import cache
from typing import Any

from treeviz.drawing.colors import DARK, LIGHT, Theme
from treeviz.drawing.palette import NodeColors
from treeviz.drawing.scene import Mark, Part
from treeviz.drawing.subject import Subject


def in_each_theme(subject: Subject) -> list[Subject]:
    """In the light theme, and in the dark one. Print is a light theme."""
    if subject.theme.is_dark:
        return [subject.in_theme(LIGHT), subject]
    return [subject, subject.in_theme(DARK)]


def twin(light: str, dark: str) -> str:
    return light + dark[1:]


def in_both(light: Subject, dark: Subject) -> Subject:
    """For drawing that only takes and mixes colours, and never judges them."""
    fields: list[Any] = [
        twin(own, str(other)) if isinstance(own, str) else own
        for own, other in zip(light.theme, dark.theme, strict=True)
    ]
    both = light.in_theme(Theme(*fields))
    vars(both)["palette"] = _TwinColors(light.palette, dark.palette)
    return both


class _TwinColors(NodeColors):
    def __init__(self, light: NodeColors, dark: NodeColors) -> None:
        def color(node: int) -> str | None:
            return (own := light.color(node)) and twin(own, dark.color(node) or "")

        def tinted(color: str | None, share: float) -> tuple[str, ...]:
            own, other = _halves(color) if color else (None, None)
            return (*map(twin, light._tinted(own, share), dark._tinted(other, share)),)

        def fold(nodes: list[int]) -> tuple[str, ...]:
            return (*map(twin, light.fold(nodes), dark.fold(nodes)),)

        def ribbon(ink: str, *how: Any) -> str:
            own, other = _halves(ink)
            return twin(light.ribbon(own, *how), dark.ribbon(other, *how))

        vars(self).update(vars(light), color=cache(color), fold=fold, ribbon=cache(ribbon))
        vars(self).update(_tinted=cache(tinted))
        self.class_colors = [*map(twin, light.class_colors, dark.class_colors)]


def _halves(color: str) -> tuple[str, str]:
    return color[:7], "#" + color[7:]


def joined(light: Part, dark: Part) -> Part:
    """A part that was drawn in each theme, as one."""
    return light._replace(marks=[*map(_joined, light.marks, dark.marks)])


def _joined(light: Mark, dark: Mark) -> Mark:
    names = [name for name in ("fill", "stroke", "color") if getattr(light, name, None)]
    colors: Any = {name: twin(getattr(light, name), getattr(dark, name)) for name in names}
    return light._replace(**colors)
