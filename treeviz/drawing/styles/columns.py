"""The kinds of column that a table of leaves can have, and how each is drawn.

A column has one entry for each row, and knows nothing of the tree beside it.
"""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from treeviz.drawing.colors import Theme, mix, visible
from treeviz.drawing.scene import Bars, Box, Mark, Part, Path
from treeviz.drawing.typesetting import ANSWER, DETAIL, MeasuredLine, Pen, Style, extent, stacked
from treeviz.words.numbers import digits_to_tell_apart, number_text

STRONG = Style(13.5, 16, True)
CELL_ROOM = 190
SLIM_LABEL, LABEL_ROOM = 46, 76
BAR = 14


class Grid(NamedTuple):
    """Where the rows are. The labels end at 0, where the first row starts."""

    middles: Sequence[float]
    height: float
    bar_length: float
    theme: Theme
    pen: Pen
    is_slim: bool

    def label(self, text: str, room: float) -> list[MeasuredLine]:
        least = self.pen.narrowest(
            text, ANSWER, SLIM_LABEL if self.is_slim else LABEL_ROOM, CELL_ROOM
        )
        return self.pen.lines(text, ANSWER, self.theme.muted, max(room, least), most=4)


class TextColumn(NamedTuple):
    label: str
    texts: Sequence[str]
    strong: bool = False  # the figure that the table is about
    marked: Collection[int] = ()  # the rows to set in the colour of a warning
    anchor: float = 1  # 0 for words, 1 for numbers

    def cells(self, theme: Theme, pen: Pen) -> Iterator[list[MeasuredLine]]:
        style, ink = (STRONG, theme.text) if self.strong else (DETAIL, theme.muted)
        warning = style._replace(bold=True), theme.alert
        lines = cache(pen.lines)  # entries recur
        for row, text in enumerate(self.texts):
            yield lines(text, *(warning if row in self.marked else (style, ink)), CELL_ROOM)

    def drawn(self, grid: Grid) -> Part:
        cells = list(self.cells(grid.theme, grid.pen))
        width = max(extent(cell)[0] for cell in cells)
        label = grid.label(self.label, width)
        width = max(width, extent(label)[0])
        marks = _above(label, self.anchor * width, self.anchor)
        for cell, y in zip(cells, grid.middles, strict=True):
            marks += stacked(cell, self.anchor * width, y - extent(cell)[1] // 2, self.anchor)
        return Part(width, grid.height, marks)


class SharesColumn(NamedTuple):
    """A whole bar in each row, divided among colours."""

    label: str
    bands: Sequence[Sequence[tuple[str, float]]]

    def drawn(self, grid: Grid) -> Part:
        marks = _above(grid.label(self.label, grid.bar_length), 0, 0)
        for bands, y in zip(self.bands, grid.middles, strict=True):
            left = 0.0
            for color, share in bands:
                marks.append(Bars((left, y - BAR / 2, share * grid.bar_length, BAR), color))
                left += share * grid.bar_length
        return Part(grid.bar_length, grid.height, marks)


class BarColumn(NamedTuple):
    """Numbers on one scale, whose ticks head the column. NaN leaves a gap."""

    values: Sequence[float]
    colors: Sequence[str]
    intervals: Sequence[tuple[float, float]] = ()
    reference: tuple[float, str] | None = None  # a dashed line, and the words under it
    before: Sequence[float] = ()  # a second series, in grey above the first
    write: Callable[[float], str] | None = None  # words a tick
    dots: bool = False  # instead of bars, so that the scale need not start at zero

    def drawn(self, grid: Grid) -> Part:
        theme, pen, length = grid.theme, grid.pen, grid.bar_length
        numbers = [*self.values, *self.before, *(end for ends in self.intervals for end in ends)]
        numbers += [*(self.reference or ())[:1], *[0.0] * (not self.dots)]
        finite = [*filter(math.isfinite, numbers)] or [0.0]
        low, high = min(finite), max(finite)

        def along(value: float) -> float:  # halved so that it cannot overflow
            return length * (value / 2 - low / 2) / (high / 2 - low / 2 or 1)

        ticks = self._ticks(low, high, grid)
        under = pen.lines(self.reference[1] if self.reference else "", DETAIL, theme.muted, length)
        # Labels and dots are centred, so they may reach past the scale's ends.
        halves = [(along(tick), extent(label)[0] / 2) for tick, label in ticks.items()]
        left = math.ceil(max([5 * self.dots, *(half - x for x, half in halves)]))
        width = left + math.ceil(max([length + 5, *(x + half for x, half in halves)]))

        def at(value: float) -> float:
            return left + along(value)

        marks: list[Mark] = []
        for tick, label in ticks.items():
            rule = Bars((at(tick) - 0.5, 0, 1, grid.height), mix(theme.card, theme.border, 0.6))
            marks += rule, *_above(label, at(tick), 0.5)
        for row, y in enumerate(grid.middles):
            marks += self._row(row, y, at, theme)
        if self.reference and math.isfinite(x := at(self.reference[0])):
            marks.append(Path("ML", (x, 0, x, grid.height + 3), theme.text, dashed=True))
            half = extent(under)[0] / 2
            marks += stacked(under, min(max(x, half), width - half), grid.height + 4)
        return Part(width, grid.height + (extent(under)[1] + 4 if under else 0), marks)

    def _row(self, row: int, y: float, at: Callable[[float], float], theme: Theme) -> list[Mark]:
        color, marks = visible(self.colors[row], theme), list[Mark]()
        series = [(self.values[row], color, y - BAR / 2, BAR)]
        if self.before:
            grey = mix(theme.background, theme.line, 0.7)
            series = [(self.before[row], grey, y - 9.5, 9), (self.values[row], color, y + 0.5, 9)]
        for value, fill, top, height in series:
            if math.isfinite(value) and self.dots:
                dot = at(value) - 4.5, top + height / 2 - 4.5, 9, 9
                marks.append(Box(*dot, fill, 4.5, mix(fill, theme.text, 0.5)))
            elif math.isfinite(value):
                start, end = sorted((at(0), at(value)))
                marks.append(Bars((start, top, end - start, height), fill))
        if self.intervals and all(map(math.isfinite, self.intervals[row])):
            (start, end), y = map(at, self.intervals[row]), y + 5 * bool(self.before)
            line = Path("ML", (start, y, end, y), *((color, 3) if self.dots else (theme.text, 1.3)))
            marks.insert(0 if self.dots else len(marks), line)
        return marks

    def _ticks(self, low: float, high: float, grid: Grid) -> dict[float, list[MeasuredLine]]:
        """Round numbers, as many as have room for their labels."""
        span = high / 2 - low / 2
        if span <= 1e-12 * abs(high) or span < 1e-300:
            return {}
        unit = 10.0 ** math.floor(math.log10(span / 5))
        for step in (unit * times for times in (1, 2, 5, 10, 20, 50)):
            ticks = [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]
            digits = digits_to_tell_apart(ticks, most=15)
            texts = (
                self.write(tick) if self.write else number_text(tick, digits) for tick in ticks
            )
            labels = [grid.pen.lines(text, DETAIL, grid.theme.muted, CELL_ROOM) for text in texts]
            widest = max([12, *(extent(label)[0] for label in labels)])
            if widest + 8 <= grid.bar_length * (step / 2 / span):
                return dict(zip(ticks, labels, strict=True))
        return {}


Column = TextColumn | SharesColumn | BarColumn


def _above(label: list[MeasuredLine], x: float, anchor: float) -> list[Mark]:
    return [*stacked(label, x, -5 - extent(label)[1], anchor)]
