"""Marks as SVG whose colours are numbered, so that one copy serves light and dark."""

from collections.abc import Iterable
from typing import Any, TypeVar

from treeviz.drawing.geometry.inflow import Inflow
from treeviz.drawing.scene import Bars, Box, Mark, Part, Path, Text
from treeviz.outputs.svg import Painter

Key = TypeVar("Key")


class Numbering(dict[Key, int]):
    """Gives each new key the next number."""

    def __missing__(self, key: Key) -> int:
        self[key] = number = len(self)
        return number


class Ink:
    """Takes everything twice: as drawn in the light theme, and in the dark one."""

    def __init__(self, painter: Painter) -> None:
        self._painter = painter
        self.colors: Numbering[tuple[str, str]] = Numbering()
        self._marks: Numbering[str] = Numbering()
        self._known: dict[tuple[Mark, Mark], int] = {}

    def part(self, light: Part, dark: Part) -> list[float]:
        """The part's size, and its marks' positions in the next ``take_marks``."""
        numbers = [light.width, light.height]
        if light.tooltip:
            numbers.append(self._marks[self._painter.part(light._replace(marks=()))])
        for pair in zip(light.marks, dark.marks, strict=True):
            try:
                number = self._known.get(pair)
            except TypeError:  # a chart's long lists, which seldom repeat
                numbers.append(self._marks[self.markup([pair])])
                continue
            if number is None:
                number = self._known[pair] = self._marks[self.markup([pair])]
            numbers.append(number)
        return numbers

    def take_marks(self) -> list[str]:
        marks = list(self._marks)
        self._marks.clear()
        self._known.clear()
        return marks

    def flow(self, light: Inflow, dark: Inflow) -> list[float]:
        numbers = [round(light.width, 3)]
        for (color, width), (twin, _) in zip(light.bands, dark.bands, strict=True):
            numbers += self.colors[color, twin], round(width, 2)
        return numbers

    def markup(self, pairs: Iterable[tuple[Mark, Mark]]) -> str:
        return self._painter.marks([self._numbered(*pair) for pair in pairs])

    def _numbered(self, light: Mark, dark: Mark) -> Mark:
        """A colour becomes ``&3;``, which no escaped text can hold."""
        fields: list[Any] = list(light)
        for at in _COLOR_FIELDS[type(light)]:
            if fields[at]:
                fields[at] = f"&{self.colors[fields[at], str(dark[at])]};"
        return type(light)(*fields)


_COLOR_FIELDS = {
    kind: [at for at, name in enumerate(kind._fields) if name in ("fill", "stroke", "color")]
    for kind in (Box, Bars, Path, Text)
}
