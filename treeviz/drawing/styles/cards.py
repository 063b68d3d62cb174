"""The default style: a pill and a card for each node, joined by ribbons."""

import math
from collections.abc import Iterator
from functools import cache, lru_cache

from treeviz.analysis.view import View
from treeviz.drawing.colors import FADE, mix
from treeviz.drawing.geometry import NO_PILL, Arrangement, Card, Course, inflows, ribbon
from treeviz.drawing.heading import framed
from treeviz.drawing.scene import Bars, Box, Mark, Part, Placed, Scene, Text, moved
from treeviz.drawing.subject import Subject
from treeviz.drawing.survival import curve_chart
from treeviz.drawing.typesetting import ANSWER, DETAIL, TITLE, MeasuredLine, Pen, extent, stacked
from treeviz.words.figures import Line
from treeviz.words.nodes import Words

TEXT_ROOM = 168
DETAIL_ROOM = 220
PILL_ROOM = 150
PAD_X, PAD_Y = 11, 6
NARROWEST = 72
BAR = 5
RADIUS = 8
SHEETS = 8  # the two sheets that show under a folded card


def compose(subject: Subject, view: View) -> Scene:
    cards, flows = list(draw_cards(subject, view)), list(inflows(subject, view))
    places = Arrangement(cards, view.parents, subject.options, [flow.width for flow in flows])
    ribbons: list[Mark] = []
    edges = [flows[card].edge(view.parents[card], card) for card in range(1, len(cards))]
    parts = [Placed(0, 0, Part(places.width, places.height, ribbons, edges=edges)), places.body(0)]
    for card in range(1, len(cards)):
        parent, flow = view.parents[card], flows[card]
        start, end = places.centre[parent] + flow.offset, places.centre[card]
        leaves, arrives = places.ends[parent] - 4, places.begins[card] + 4  # tucked under the cards
        course = Course(start, end, leaves, *places.gap[places.level[card]], arrives)
        ribbons += ribbon(course, flow.bands, flows[parent].width, flow.offset, places.sideways)
        parts.append(places.body(card))
        if cards[card].pill is not NO_PILL:
            parts.append(places.pill(card))
    return framed(subject, view, places.width, places.height, parts)


def draw_cards(subject: Subject, view: View) -> Iterator[Card]:
    """A card for each node of the view, in its order."""
    painter = CardPainter(subject)
    for card, words in enumerate(subject.words(view)):
        nodes = view.folds.get(card, [view.nodes[card]])
        yield painter.card(card, words, nodes, not subject.route.isdisjoint(nodes))


class CardPainter:
    def __init__(self, subject: Subject) -> None:
        self._subject, self._theme, self._palette = subject, subject.theme, subject.palette
        self._pen = Pen(subject.options.font)
        self._charts = None
        self._curves = subject.tree.survival if subject.options.charts else None
        if subject.summary:
            from treeviz.drawing.charts import Charts

            self._charts = Charts(subject, self._pen)
        self._lines, self._text = cache(self._pen.lines), lru_cache(4096)(self._set_text)
        self.pill = cache(self._pill)

    def card(self, card: int, words: Words, nodes: list[int], followed: bool) -> Card:
        body = self.body(card, words, nodes, followed)
        if self._subject.route and not followed:
            body = body._replace(marks=[self.faded(mark) for mark in body.marks])
        pill = self.pill(words.answer, words.tooltip, followed)
        if nodes[0] in self._subject.faded:
            pill, body = pill if pill is NO_PILL else self.ghost(pill), self.ghost(body)
        return Card(pill, body)

    def _pill(self, answer: str, tooltip: str, followed: bool, room: float = PILL_ROOM) -> Part:
        if not answer:
            return NO_PILL
        theme = self._theme
        ink = theme.background if followed else theme.muted if self._subject.route else theme.text
        lines = self._pen.lines(answer, ANSWER, ink, room)
        width, height = extent(lines)
        width, height = max(width + 16 + width % 2, 26), height + 6
        fill, outline = (theme.text, theme.text) if followed else (theme.card, theme.border)
        box = Box(0.5, 0.5, width - 1, height - 1, fill, 10, outline)
        return Part(width, height, [box, *stacked(lines, width / 2, 3)], tooltip)

    def body(self, card: int, words: Words, nodes: list[int], followed: bool) -> Part:
        chart = self._charts.of(nodes, words.kind == "split") if self._charts else None
        if self._curves is not None and words.kind == "leaf":
            chart = curve_chart(
                self._curves[nodes[0]], self._palette.leaf(nodes[0])[1], self._theme, self._pen
            )
        marked = bool(chart and self._charts and math.isfinite(self._charts.row_value(nodes[0])))
        above = (chart.width, words.kind == "split") if chart else (0, False)
        width, height, texts = self._text(words.title, tuple(words.details), marked, *above)
        marks: list[Mark] = []
        if chart:
            marks = moved(chart.marks, (width - chart.width) / 2, height + 3)
            height += int(chart.height) + 2
        elif marks := self._bar(nodes, width - 2 * PAD_X, height + 3):
            height += BAR + 5
        height += PAD_Y + 1
        frame = self._frame(words.kind, nodes, width, height, followed)
        height += SHEETS * (words.kind == "fold")
        return Part(width, height, [*frame, *texts, *marks], card=card)

    def _set_text(
        self, name: str, figures: tuple[Line, ...], marked: bool, chart: float, is_wide: bool
    ) -> tuple[int, int, list[Text]]:
        """A card's width, and its text's height and marks, above a ``chart`` of that width."""
        theme = self._theme
        title = self._lines(name, TITLE, theme.text, TEXT_ROOM)
        details: list[MeasuredLine] = []
        for text, role in figures:
            if role == "detail":
                details += self._lines(text, DETAIL, theme.muted, DETAIL_ROOM)
            elif role == "warning":
                details += self._lines(text, ANSWER, theme.alert, DETAIL_ROOM)
            elif not marked:  # the chart points at the followed row's value
                details += self._lines(text, ANSWER, theme.text, TEXT_ROOM)

        is_short = is_wide and len(title) == 1 and bool(details)
        beside = is_short and title[0].width + details[0].width + 10 <= chart
        lines = title + details[beside:]
        width, height = extent(lines)
        width = max(width, int(chart), NARROWEST - 2 * PAD_X) + 2 * PAD_X
        width, height = width + width % 2, max(height, TITLE.leading) + PAD_Y
        x, anchor = (PAD_X, 0) if is_wide else (width / 2, 0.5)
        marks = stacked(lines, x, PAD_Y, anchor)
        if beside:
            marks += stacked(details[:1], width - PAD_X, PAD_Y + 2, 1)
        return width, height, marks

    def _frame(
        self, kind: str, nodes: list[int], width: int, height: int, followed: bool
    ) -> list[Mark]:
        theme = self._theme
        if kind == "fold":
            return [*_stack(width, height, *self._palette.fold(nodes))]
        fill, outline, line = theme.card, theme.text if followed else theme.border, 1.0
        if kind == "leaf":
            (fill, outline), line = self._palette.leaf(nodes[0]), 2 if followed else 1.4
        return [Box(line / 2, line / 2, width - line, height - line, fill, RADIUS, outline, line)]

    def _bar(self, nodes: list[int], width: float, top: float) -> list[Mark]:
        """The classes' shares, or where the node's number lies on the scale."""
        palette, marks, left = self._palette, [], float(PAD_X)
        for color, share in palette.bands(nodes):
            marks.append(Bars((left, top, share * width, BAR), color))
            left += share * width
        scale = palette.scale
        if marks or not scale or len(nodes) > 1 or not palette.color(nodes[0]):
            return [*marks]
        value = palette.values.item(nodes[0])
        origin = 0.5 if scale.low == -scale.high else 0
        low, high = sorted((origin, scale.position(value)))
        track = Bars((left, top, width, BAR), mix(self._theme.card, self._theme.border, 0.6))
        filled = left + low * (width - 3), top, 3 + (high - low) * (width - 3), BAR
        return [track, Bars(filled, palette.leaf(nodes[0])[1])]

    def on_sheets(self, body: Part) -> Part:
        sheets = _stack(body.width, body.height, self._theme.folded, self._theme.line)[:-1]
        return Part(body.width, body.height + SHEETS, [*sheets, *body.marks])

    def ghost(self, part: Part) -> Part:
        """What was pruned away sinks twice as far, and its text as far as it can be read."""
        ink = mix(self._theme.muted, self._theme.background, 0.24)
        sunk = (self.faded(self.faded(mark)) for mark in part.marks)
        return part._replace(marks=[m._replace(color=ink) if type(m) is Text else m for m in sunk])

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


@lru_cache(maxsize=256)
def _stack(width: float, height: float, fill: str, outline: str) -> list[Box]:
    return [
        Box(0.5 + at, 0.5 + at, width - 1 - 2 * at, height - 1, fill, RADIUS, outline)
        for at in (SHEETS, SHEETS // 2, 0)
    ]
