"""The table style: the tree runs left to right, and each leaf is one row of a table."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from treeviz.analysis.view import View
from treeviz.drawing.colors import Theme, mix
from treeviz.drawing.geometry import NO_PILL, Course, centres, inflows, levels, ribbon
from treeviz.drawing.heading import framed, room_for_tree
from treeviz.drawing.scene import Bars, Box, Mark, Part, Placed, Scene, Text, moved
from treeviz.drawing.styles.cards import PILL_ROOM, CardPainter
from treeviz.drawing.styles.columns import Column, Grid, TextColumn
from treeviz.drawing.styles.contents import Contents, contents_of
from treeviz.drawing.styles.segments import drift_contents, rate_contents
from treeviz.drawing.subject import Subject
from treeviz.drawing.typesetting import ANSWER, DETAIL, MeasuredLine, Pen, Style, extent, stacked
from treeviz.words.figures import Line

NAME = Style(12.5, 14, True)
NAME_ROOM = 98
FIGURE_ROOM = 150
SLIM, LONG_PILL = 62, 92  # in a slim table: the room for words, and the pills that wrap to it
ROW = 27
SHORTEST_BAR, BAR_LENGTH, LONGEST_BAR = 72, 130, 260
RIBBON = 20.0  # the root's
BEND = 18  # the least room in which ribbons fan out
AFTER_PILL = 9
GUTTER = 14


class Level(NamedTuple):
    """Where a level's bends, pills and cards start, and where it ends."""

    bends: int
    pills: int
    cards: int
    end: int


def contents_for(subject: Subject, view: View) -> Contents:
    contents = drift_contents if subject.shift else rate_contents if subject.rates else contents_of
    return contents(subject, view)


def compose(subject: Subject, view: View) -> Scene:
    said, sheet = contents_for(subject, view), subject.sheet
    scene = lay_out(subject, view, said)
    is_only_too_wide = sheet and scene.width > sheet.width and scene.height == sheet.height
    return lay_out(subject, view, said, is_slim=True) if is_only_too_wide else scene


def lay_out(subject: Subject, view: View, contents: Contents, is_slim: bool = False) -> Scene:
    """The tree of the view beside any ``contents``. A slim one wraps its words sooner."""
    theme, pen = subject.theme, Pen(subject.options.font)
    followed = [not subject.route.isdisjoint(group) for group in view.groups]
    pills, texts = _worded(subject, view, contents, followed, is_slim)
    heights = [max(ROW, pill.height + 4) for pill in pills]
    for card, own in texts.items():
        heights[card] = max(heights[card], extent(own)[1] + 10)
    for column in contents.columns:
        if isinstance(column, TextColumn):
            for card, cell in zip(view.ends, column.cells(theme, pen), strict=True):
                heights[card] = max(heights[card], extent(cell)[1] + 6)
    places = centres(view.parents, heights, 0, nest=False)
    height = max(y + own / 2 for y, own in zip(places, heights, strict=True))

    flows, level = list(inflows(subject, view, RIBBON)), levels(view.parents)
    bends = [BEND + round(flows[parent].width) for parent in view.parents]
    spans = _spans(level, pills, texts, bends)

    def tabled(stretch: float, bar_length: float) -> tuple[list[int], Part, int]:
        middles = [math.floor(stretch * y) for y in places]
        rows = [middles[card] for card in view.ends]
        grid = Grid(rows, math.ceil(stretch * height), bar_length, theme, pen, is_slim)
        return middles, *_table(contents.columns, grid, [followed[card] for card in view.ends])

    middles, table, top = tabled(1, BAR_LENGTH)
    if subject.sheet:  # the bars, the rows and then the bends take up what room is left
        wide, tall = room_for_tree(subject, view, contents.notes)
        bar_length = BAR_LENGTH + wide - spans[-1].end - table.width - GUTTER
        bar_length = min(max(bar_length, SHORTEST_BAR), LONGEST_BAR)
        stretch = 1 + (tall - tabled(1, bar_length)[1].height - 1) / height
        middles, table, top = tabled(min(max(stretch, 1), 1.5), bar_length)
        more = min(max((wide - spans[-1].end - table.width) // max(len(spans) - 1, 1), 0), 40)
        spans = _spans(level, pills, texts, [bend + int(more) for bend in bends])
    left = spans[-1].end
    ribbons: list[Mark] = []
    edges = [flows[card].edge(view.parents[card], card) for card in range(1, len(flows))]
    parts = [Placed(0, top, Part(left, table.height - top, ribbons, edges=edges))]
    for card, (parent, flow, pill) in enumerate(zip(view.parents, flows, pills, strict=True)):
        span, y = spans[level[card]], middles[card]
        if card:
            arrives = span.cards + 4 if card in texts else left
            stops = span.bends - 4, span.bends, span.pills, arrives
            course = Course(middles[parent] + flow.offset, y, *stops)
            ribbons += ribbon(course, flow.bands, flows[parent].width, flow.offset, True)
        if pill is not NO_PILL:
            x = (span.pills + span.cards - AFTER_PILL - pill.width) // 2
            parts.append(Placed(x, top + y - pill.height // 2, pill._replace(moves_with=card)))
        if card in texts:
            body = split_card(texts[card], span.end - span.cards, theme, followed[card])
            parts.append(Placed(span.cards, top + y - body.height // 2, body._replace(card=card)))
    rows = [(card, top + middles[card] - heights[card] / 2, heights[card]) for card in view.ends]
    parts.append(Placed(left, 0, table._replace(rows=rows)))
    return framed(subject, view, left + table.width, table.height, parts, contents.notes)


def _worded(
    subject: Subject, view: View, contents: Contents, followed: list[bool], is_slim: bool
) -> tuple[list[Part], dict[int, list[MeasuredLine]]]:
    """Every card's pill, and each split's lines."""
    theme, pen, painter = subject.theme, Pen(subject.options.font), CardPainter(subject)
    pills, texts, narrowest = [], {}, cache(pen.narrowest)
    for card, words in enumerate(subject.words(view)):
        pill = painter.pill(words.answer, words.tooltip, followed[card])
        if is_slim and pill.width > LONG_PILL:
            room = narrowest(words.answer, ANSWER, max(SLIM, 0.55 * pill.width - 8), PILL_ROOM)
            pill = painter.pill(words.answer, words.tooltip, followed[card], room)
        pills.append(pill)
        if words.kind == "split":
            least = SLIM if is_slim else NAME_ROOM
            texts[card] = split_lines(words.title, view.nodes[card], contents, theme, pen, least)
    return pills, texts


def split_lines(
    title: str, node: int, contents: Contents, theme: Theme, pen: Pen, least: int = NAME_ROOM
) -> list[MeasuredLine]:
    inks = {"detail": theme.muted, "warning": theme.alert, "followed": theme.text}
    room = pen.narrowest(title, NAME, max(least, 3 * len(title)), FIGURE_ROOM)
    lines = pen.lines(title, NAME, theme.text, room)
    for text, role in Line(contents.figure(node)), *contents.remarks(node):
        lines += pen.lines(text, DETAIL if role == "detail" else ANSWER, inks[role], FIGURE_ROOM)
    return lines


def split_card(lines: list[MeasuredLine], width: int, theme: Theme, followed: bool) -> Part:
    height, outline = extent(lines)[1] + 6, theme.text if followed else theme.border
    box = Box(0.5, 0.5, width - 1, height - 1, theme.card, 6, outline)
    return Part(width, height, [box, *stacked(lines, width / 2, 3)])


def _spans(
    level: list[int], pills: list[Part], texts: dict[int, list[MeasuredLine]], wanted: list[int]
) -> list[Level]:
    """Each level is as wide as its widest bend, pill and card."""
    bends, answers, cards = ([0] * (max(level) + 1) for _ in range(3))
    for card, at in enumerate(level):
        if card:
            bends[at] = max(bends[at], wanted[card])
            answers[at] = max(answers[at], int(pills[card].width) + AFTER_PILL)
        if card in texts:
            cards[at] = max(cards[at], extent(texts[card])[0] + 14)
    spans, x = [], 0
    for bend, answer, width in zip(bends, answers, cards, strict=True):
        spans.append(Level(x, x + bend, x + bend + answer, x + bend + answer + width))
        x = spans[-1].end
    return spans


def _table(columns: Sequence[Column], grid: Grid, followed: list[bool]) -> tuple[Part, int]:
    """The columns side by side over striped rows, and the height of their labels."""
    theme, drawn = grid.theme, [column.drawn(grid) for column in columns]
    texts = (mark for part in drawn for mark in part.marks if type(mark) is Text)
    top = math.ceil(max([0, *(text.size - text.y for text in texts)]))
    width = sum(part.width + GUTTER for part in drawn) + 4
    edges = [0, *((a + b + 1) // 2 for a, b in pairwise(grid.middles)), grid.height]
    rows = [(0, top + start, width, end - start) for start, end in pairwise(edges)]
    stripes = [number for row in rows[::2] for number in row]
    marks: list[Mark] = [Bars(stripes, mix(theme.background, theme.line, 0.11))]
    x = 9.0
    for part in drawn:
        marks += moved(part.marks, x, top)
        x += part.width + GUTTER
    for (_, y, _, height), is_followed in zip(rows, followed, strict=True):
        if is_followed:
            marks.insert(1, Box(0.75, y, width - 1.5, height, theme.card, 4, theme.text, 1.5))
    return Part(width, top + max(part.height for part in drawn), marks), top
