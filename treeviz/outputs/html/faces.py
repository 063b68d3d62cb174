"""Every way that a card can look in the viewer, in each style that it shows."""

from bisect import bisect
from collections.abc import Sequence
from typing import NamedTuple

from treeviz.analysis.view import View, sizes
from treeviz.drawing.colors import mix
from treeviz.drawing.geometry import NO_PILL
from treeviz.drawing.scene import Bars, Box, Mark, Part, Path, Text, moved
from treeviz.drawing.styles import table
from treeviz.drawing.styles.cards import CardPainter
from treeviz.drawing.styles.columns import Grid, TextColumn
from treeviz.drawing.subject import Subject
from treeviz.drawing.typesetting import Pen, extent
from treeviz.outputs.html.twins import joined
from treeviz.words.nodes import Words

MOST_SUMMED_UP = 1000  # folded cards; a smaller branch keeps its question, on a stack
PITCH = 1000  # between a table's rows as they are drawn, so that their marks can be told apart


class CardLook(NamedTuple):
    pill: Part
    body: Part
    fold: Part  # the body once it is folded; empty if it cannot be


class CardFaces:
    head = foot = NO_PILL
    notes: Sequence[str] = ()

    def __init__(self, first: View, both: Subject, view: View, words: list[Words]) -> None:
        self._painter, self._groups, self._words = CardPainter(both), view.groups, words
        self._inner, size = set(view.parents[1:]), sizes(both.tree)[view.nodes].tolist()
        largest = sorted(self._inner, key=lambda card: (-size[card], card))[:MOST_SUMMED_UP]
        shown = {first.nodes[card] for card in first.folds}
        cards = [*largest, *(card for card in self._inner if view.nodes[card] in shown)]
        nodes = [view.nodes[card] for card in cards]
        folded = View(nodes, [-1] * len(nodes), {at: [node] for at, node in enumerate(nodes)})
        self._folded = dict(zip(cards, both.words(folded), strict=True))

    def face(self, card: int, followed: bool) -> CardLook:
        painter, nodes = self._painter, self._groups[card]
        pill, body = painter.card(card, self._words[card], nodes, followed)
        if folded := self._folded.get(card):
            return CardLook(pill, body, painter.card(card, folded, nodes, followed).body)
        return CardLook(pill, body, painter.on_sheets(body) if card in self._inner else NO_PILL)


class TableFaces:
    """A leaf or a folded branch is a row. All rows share their columns and their scale."""

    def __init__(
        self, themed: list[Subject], both: Subject, view: View, words: list[Words]
    ) -> None:
        self._subject, self._words = both, words
        self._painter, self._pen = CardPainter(self._subject), Pen(self._subject.options.font)
        self._nodes, folds = view.nodes, {card: view.groups[card] for card in view.parents[1:]}
        every = View(view.nodes, [-1] * len(view.nodes), folds | view.folds)
        contents = [table.contents_for(each, every) for each in themed]
        self._contents, middles = contents[0], range(PITCH, PITCH * (len(words) + 1), PITCH)
        self.notes = self._contents.notes
        self._rows: list[list[Mark]] = [[] for _ in words]
        self._heights, self._width, around = [table.ROW] * len(words), 14.0, list[Mark]()
        grids = [Grid(middles, 0, table.BAR_LENGTH, own.theme, self._pen, False) for own in themed]
        for light, dark in zip(*(each.columns for each in contents), strict=True):
            column = joined(light.drawn(grids[0]), dark.drawn(grids[1]))
            for mark in column.marks:
                row = bisect(middles, _top(mark) + PITCH / 2)
                own = self._rows[row - 1] if row else around
                own += moved([mark], self._width, -row * PITCH)
            self._width += column.width + table.GUTTER
            if isinstance(light, TextColumn):
                needed = (extent(cell)[1] + 6 for cell in light.cells(grids[0].theme, self._pen))
                self._heights = [*map(max, self._heights, needed)]
        self._rules = [mark for mark in around if not isinstance(mark, Text)]
        labels = [mark for mark in around if isinstance(mark, Text)]
        top = round(max([0, *(text.size - text.y for text in labels)])) + 2
        ground = Box(0, 0, self._width, top, self._subject.theme.background)
        above = moved([text for text in labels if text.y < 0], 0, top)
        self.head = Part(self._width, top, [ground, *above])
        self.foot = Part(self._width, 20, [text for text in labels if text.y > 0])

    def face(self, card: int, followed: bool) -> CardLook:
        words, theme = self._words[card], self._subject.theme
        pill = self._painter.pill(words.answer, words.tooltip, followed)
        row = self._row(card, followed)
        if words.kind != "split":
            return CardLook(pill, row, NO_PILL)
        lines = table.split_lines(words.title, self._nodes[card], self._contents, theme, self._pen)
        return CardLook(pill, table.split_card(lines, extent(lines)[0] + 14, theme, followed), row)

    def _row(self, card: int, followed: bool) -> Part:
        theme, width, height = self._subject.theme, self._width, self._heights[card]
        ground = Box(0, 0, width, height, mix(theme.background, theme.line, 0.11), 4)
        if followed:
            ground = Box(0.75, 0.75, width - 1.5, height - 1.5, theme.card, 4, theme.text, 1.5)
        rules = [own for own in self._rules if isinstance(own, Bars)]
        lines = [own for own in self._rules if isinstance(own, Path)]
        marks: list[Mark] = [ground]
        marks += (own._replace(numbers=(*own.numbers[:3], height)) for own in rules)
        marks += moved(self._rows[card], 0, height // 2)
        marks += (own._replace(points=(*own.points[:3], height)) for own in lines)
        return Part(width, height, marks)


def _top(mark: Mark) -> float:
    if isinstance(mark, Bars):
        return mark.numbers[1]
    return mark.points[1] if isinstance(mark, Path) else mark.y
