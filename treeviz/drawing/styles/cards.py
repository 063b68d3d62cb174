"""The default style: a pill and a card for each node, joined by ribbons."""

import math
from collections.abc import Iterable, Iterator
from functools import cache

from treeviz.analysis.view import View
from treeviz.drawing.charts import Canvas, chart_of
from treeviz.drawing.colors import mix
from treeviz.drawing.heading import framed
from treeviz.drawing.layout import NO_PILL, Arrangement, Card
from treeviz.drawing.ribbons import WIDEST, Course, inflows, ribbon
from treeviz.drawing.scene import Bars, Box, Mark, Part, Placed, Scene, Text, moved
from treeviz.drawing.subject import Subject
from treeviz.drawing.typesetting import ANSWER, DETAIL, TITLE, MeasuredLine, Pen, extent, stacked
from treeviz.words.nodes import Words

TEXT_ROOM = 168
DETAIL_ROOM = 220
PILL_ROOM = 150
PAD_X, PAD_Y = 11, 6
NARROWEST = 72
BAR = 5
RADIUS = 8
SHEETS = 8  # the two sheets that show under a folded card
FADE = 0.45  # how far a card off the followed row's path sinks into the background


def compose(subject: Subject, view: View) -> Scene:
    cards = list(draw_cards(subject, view))
    flows = list(inflows(subject, view, WIDEST))
    bundles = [flow.width for flow in flows]
    places = Arrangement(cards, view.parents, subject.options, bundles=bundles)
    ribbons: list[Mark] = []
    for card in range(1, len(cards)):
        parent, level, flow = view.parents[card], places.level[card], flows[card]
        course = Course(
            places.centre[parent] + flow.offset,
            places.centre[card],
            places.ends(parent) - 4,  # both ends tuck under their cards
            places.gap_start[level],
            places.gap_end[level],
            places.begins(card) + 4,
        )
        ribbons += ribbon(course, flow.bands, bundles[parent], flow.offset, places.sideways)
    parts = [Placed(0, 0, Part(places.width, places.height, ribbons))]
    for card in range(len(cards)):
        parts.append(places.body(card))
        if cards[card].pill is not NO_PILL:
            parts.append(places.pill(card))
    return framed(subject, view, places.width, places.height, parts)


def draw_cards(
    subject: Subject, view: View, worded: Iterable[Words] | None = None
) -> Iterator[Card]:
    """A card for each node of the view, in its order. ``worded`` spares wording them again."""
    painter, worded = _CardPainter(subject), worded or subject.words(view)
    for card, (node, words) in enumerate(zip(view.nodes, worded, strict=True)):
        nodes = view.folds.get(card, [node])
        followed = not subject.route.isdisjoint(nodes)
        pill, body = (
            painter.pill(words.answer, words.tooltip, followed),
            painter.body(words, nodes, followed),
        )
        if subject.route and not followed:
            body = body._replace(marks=[painter.faded(mark) for mark in body.marks])
        yield Card(pill, body)


class _CardPainter:
    def __init__(self, subject: Subject) -> None:
        self._subject, self._theme, self._palette = subject, subject.theme, subject.palette
        self._pen = Pen(subject.options.font)
        self._canvas = Canvas(subject, self._pen) if subject.summary else None
        self._lines = cache(self._pen.lines)
        self.pill = cache(self._pill)

    def _pill(self, answer: str, tooltip: str, followed: bool) -> Part:
        if not answer:
            return NO_PILL
        theme = self._theme
        ink = theme.background if followed else theme.muted if self._subject.route else theme.text
        lines = self._pen.lines(answer, ANSWER, ink, PILL_ROOM)
        width, height = extent(lines)
        width, height = max(width + 16 + width % 2, 26), height + 6
        fill, outline = (theme.text, theme.text) if followed else (theme.card, theme.border)
        box = Box(0.5, 0.5, width - 1, height - 1, fill, 10, outline)
        return Part(width, height, [box, *stacked(lines, width / 2, 3)], tooltip)

    def body(self, words: Words, nodes: list[int], followed: bool) -> Part:
        theme = self._theme
        chart = chart_of(self._canvas, nodes, words.kind == "split") if self._canvas else None
        marked = chart and self._canvas and math.isfinite(self._canvas.row_value(nodes[0]))
        ink = theme.muted if words.kind == "fold" else theme.text
        title = self._lines(words.title, TITLE, ink, TEXT_ROOM)
        details: list[MeasuredLine] = []
        for text, role in words.details:
            if role == "detail":
                details += self._lines(text, DETAIL, theme.muted, DETAIL_ROOM)
            elif role == "warning":
                details += self._lines(text, ANSWER, theme.alert, DETAIL_ROOM)
            elif not marked:  # the chart points at the followed row's value
                details += self._lines(text, ANSWER, theme.text, TEXT_ROOM)

        wide_chart = chart.width if chart and words.kind == "split" else 0
        beside = (
            len(title) == 1 and details and title[0].width + details[0].width + 10 <= wide_chart
        )
        lines = title + details[bool(beside) :]
        width, height = extent(lines)
        width = max(width, int(chart.width) if chart else 0, NARROWEST - 2 * PAD_X) + 2 * PAD_X
        width, height = width + width % 2, max(height, TITLE.leading) + PAD_Y
        marks: list[Mark] = [
            *stacked(lines, *((PAD_X, PAD_Y, 0) if wide_chart else (width / 2, PAD_Y)))
        ]
        if beside:
            marks += stacked(details[:1], width - PAD_X, PAD_Y + 2, 1)
        if chart:
            marks += moved(chart.marks, (width - chart.width) / 2, height + 3)
            height += int(chart.height) + 2
        elif bar := self._bar(nodes, width - 2 * PAD_X, height + 3):
            marks += bar
            height += BAR + 5
        height += PAD_Y + 1
        frame = self._frame(words.kind, nodes[0], width, height, followed)
        return Part(width, height + SHEETS * (words.kind == "fold"), frame + marks)

    def _frame(self, kind: str, node: int, width: int, height: int, followed: bool) -> list[Mark]:
        theme = self._theme
        if kind == "leaf":
            fill, outline = self._palette.leaf(node)
            line = 2 if followed else 1.4
            return [
                Box(line / 2, line / 2, width - line, height - line, fill, RADIUS, outline, line)
            ]
        if kind == "split":
            outline = theme.text if followed else theme.border
            return [Box(0.5, 0.5, width - 1, height - 1, theme.card, RADIUS, outline)]
        return [
            Box(
                0.5 + inset,
                0.5 + inset,
                width - 1 - 2 * inset,
                height - 1,
                theme.folded,
                RADIUS,
                theme.border,
            )
            for inset in (SHEETS, SHEETS // 2, 0)
        ]

    def _bar(self, nodes: list[int], width: float, top: float) -> list[Mark]:
        """The classes' shares, or where the node's number lies on the scale."""
        palette, marks, left = self._palette, [], float(PAD_X)
        for color, share in palette.bands(nodes):
            marks.append(Bars((left, top, share * width, BAR), color))
            left += share * width
        scale = palette.scale
        if marks or not scale or len(nodes) > 1 or not palette.color(nodes[0]):
            return [*marks]
        value = self._subject.tree.value.item(nodes[0], 0)
        origin = 0.5 if scale.low == -scale.high else 0
        low, high = sorted((origin, scale.position(value)))
        track = Bars((left, top, width, BAR), mix(self._theme.card, self._theme.border, 0.6))
        filled = Bars(
            (left + low * (width - 3), top, 3 + (high - low) * (width - 3), BAR),
            palette.leaf(nodes[0])[1],
        )
        return [track, filled]

    def faded(self, mark: Mark) -> Mark:
        """Colours sink, but text only turns to the quieter of the two legible inks."""
        theme = self._theme
        if isinstance(mark, Text):
            return mark._replace(color=theme.muted)
        if isinstance(mark, Bars):
            return mark._replace(fill=mix(mark.fill, theme.background, FADE))
        if mark.fill:
            mark = mark._replace(fill=mix(mark.fill, theme.background, FADE))
        return mark._replace(stroke=mark.stroke and mix(mark.stroke, theme.background, FADE))
