"""Turning words into measured marks."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from treeviz.drawing.scene import Text
from treeviz.drawing.text.typesetting import typesetter


class Style(NamedTuple):
    size: float
    leading: int  # from one baseline to the next
    bold: bool = False


HEADING = Style(19, 25, True)
SUBHEADING = Style(13, 18)
TITLE = Style(14.5, 18, True)
DETAIL = Style(12, 15)
ANSWER = Style(12, 15, True)
TICK = Style(10.5, 13)


class MeasuredLine(NamedTuple):
    text: str
    style: Style
    color: str
    width: float


class Pen:
    def __init__(self, font: str | None) -> None:
        self._setters = typesetter(font, False), typesetter(font, True)

    def width(self, text: str, style: Style) -> float:
        return self._setters[style.bold].width(text) * style.size

    def lines(
        self, text: str, style: Style, color: str, room: float, most: int = 12
    ) -> list[MeasuredLine]:
        """The text, wrapped to ``room`` pixels."""
        setter, size = self._setters[style.bold], style.size
        wrapped = setter.wrap(text, room / size, most) if text else ()
        return [MeasuredLine(line, style, color, setter.width(line) * size) for line in wrapped]


def extent(lines: list[MeasuredLine]) -> tuple[int, int]:
    width = max([line.width for line in lines], default=0)
    return math.ceil(width), sum([line.style.leading for line in lines])


def stacked(lines: Iterable[MeasuredLine], x: float, top: float, anchor: float = 0.5) -> list[Text]:
    """One line under another, each centred in its own leading."""
    marks = []
    for text, (size, leading, bold), color, _ in lines:
        marks.append(
            Text(x, top + round(leading / 2 + 0.33 * size), text, size, color, bold, anchor)
        )
        top += leading
    return marks
