"""A node's working as a scene: a panel of sums for each feature, with the winner outlined."""

import math
from collections.abc import Sequence

from treeviz.drawing.colors import mix
from treeviz.drawing.fitting import PIXELS_IN_A_POINT, Paper
from treeviz.drawing.heading import MARGIN
from treeviz.drawing.scene import Bars, Box, Mark, Part, Path, Placed, Scene, moved, scaled
from treeviz.drawing.subject import Subject
from treeviz.drawing.typesetting import HEADING, Pen, Style, extent, stacked
from treeviz.errors import OptionError
from treeviz.words.numbers import digits_to_tell_apart, number_text
from treeviz.words.working import NodeSums, Offer, figure

NAME, BODY, STRONG = Style(17, 24, True), Style(14.5, 20), Style(14.5, 20, True)
SMALL = Style(14, 18)
MOST_PANELS = 12
NARROWEST, NARROWEST_PAGE, CELL_ROOM = 250, 560, 150
PAD, GAP, PLOT, BAR = 12, 12, 56, 6
MOST_DOTS = 40
LARGEST = 1.6  # scale, on a roomy sheet


def on_paper(subject: Subject, sums: NodeSums) -> Scene:
    """At exactly the subject's ``size``, if it has one, with as many panels as stay legible."""
    if (size := subject.options.size) is None:
        return compose(subject, sums)
    paper = Paper.of(size)
    width, height = round(96 * paper.width), round(96 * paper.height)

    def scale(scene: Scene) -> float:
        return min(width / scene.width, height / scene.height, LARGEST)

    for most in MOST_PANELS, 8, 6, 4, 3, 2, 1:
        scene = max((compose(subject, sums, across, most) for across in range(1, 7)), key=scale)
        if scale(scene) * SMALL.size >= paper.smallest * PIXELS_IN_A_POINT:
            spare = (width / scale(scene) - scene.width) / 2
            parts = [part._replace(x=part.x + spare) for part in scene.parts]
            return scaled(scene._replace(parts=parts), scale(scene), width, height)
    raise OptionError(f"size is {size!r}, in which the working cannot be read. Give a larger one.")


def compose(
    subject: Subject, sums: NodeSums, most_across: int = 4, most_panels: int = MOST_PANELS
) -> Scene:
    theme, pen = subject.theme, Pen(subject.options.font)
    able = [line for line in sums.lines if line.split]
    ranked = sorted(able, key=lambda line: (line.feature != sums.winner, -line.score))
    best = {line.feature for line in ranked[:most_panels]}
    panels = [_Panel(subject, sums, line) for line in able if line.feature in best]
    across = math.ceil(len(panels) / math.ceil(len(panels) / most_across)) if panels else 1
    width = max([NARROWEST, *(panel.least_width for panel in panels)]) + 2 * PAD
    page = max(across * (width + GAP) - GAP, NARROWEST_PAGE * (most_across > 1))

    title = sums.title() if subject.options.title is None else subject.options.title
    notes = sums.notes()
    notes += [sums.word("lesser", n=len(able) - len(panels))] * (len(able) > len(panels))
    lines = pen.lines(title, HEADING, theme.text, page)
    lines += [line for note in notes for line in pen.lines(note, BODY, theme.muted, page)]
    parts = [Placed(MARGIN, MARGIN - 4, Part(page, extent(lines)[1], stacked(lines, 0, 0, 0)))]
    top, most = MARGIN + extent(lines)[1], max([line.score for line in able], default=0)
    for first in range(0, len(panels), across):
        row = [(each, *each.halves(width - 2 * PAD, most)) for each in panels[first:][:across]]
        height = int(max(upper.height + lower.height for _, upper, lower in row)) + 2 * PAD
        for at, (panel, upper, lower) in enumerate(row):  # results line up along the bottom
            marks = [panel.frame(width, height), *moved(upper.marks, PAD, PAD - 4)]
            marks += moved(lower.marks, PAD, height - PAD - lower.height)
            parts.append(Placed(MARGIN + at * (width + GAP), top + GAP, Part(width, height, marks)))
        top += height + GAP
    description = sums.say.joined("details", [sums.title(), *notes])
    size = page + 2 * MARGIN, top + MARGIN
    return Scene(*size, theme.background, parts, description, subject.options.font)


class _Panel:
    def __init__(self, subject: Subject, sums: NodeSums, offer: Offer) -> None:
        self._theme, self._pen = subject.theme, Pen(subject.options.font)
        self._sums, self._offer, self._has_won = sums, offer, offer.feature == sums.winner
        self._table, self._steps = sums.table(offer), sums.steps(offer)
        self._columns = [max(map(self._width, own)) + GAP for own in zip(*self._table, strict=True)]
        steps = (self._width(" ".join(step), math.inf) + 2 * GAP for step in self._steps)
        self.least_width = max(sum(self._columns), *steps)

    def frame(self, width: int, height: int) -> Box:
        theme = self._theme
        if not self._has_won:
            return Box(0.5, 0.5, width - 1, height - 1, theme.card, 8, theme.border)
        return Box(1, 1, width - 2, height - 2, mix(theme.card, theme.data, 0.09), 8, theme.data, 2)

    def halves(self, width: int, most: float) -> tuple[Part, Part]:
        """The branches, and the sums down to a bar on which ``most`` is the whole width."""
        theme, offer = self._theme, self._offer
        name = self._pen.lines(offer.feature, NAME, theme.text, width, 3)
        marks: list[Mark] = [*stacked(name, 0, 0, 0)]
        used, y = extent(name)
        if offer.verdict:
            y += 0 if used + GAP + self._width(offer.verdict, width) <= width else SMALL.leading
            style = STRONG if self._has_won else SMALL
            marks += self._text(offer.verdict, width, y - style.leading - 1, 1, style, width)
        if len(offer.cuts) > 1:
            marks += moved(self._plot(width), 0, y)
            y += PLOT + 2 * SMALL.leading + 14
        for at, row in enumerate(self._table):
            marks += self._text(row[0], 0, y, 0, BODY, width - sum(self._columns[1:]))
            for column, cell in list(enumerate(row))[1:]:
                right = width - sum(self._columns[column + 1 :])
                marks += self._text(cell, right, y, 1, BODY if at else SMALL)
            y += BODY.leading
        return Part(width, y + 4, marks), self._results(width, most)

    def _results(self, width: int, most: float) -> Part:
        theme, y = self._theme, 4
        marks: list[Mark] = [Bars((0, 0, width, 1), theme.border)]
        for step in self._steps:
            style = STRONG if step is self._steps[-1] else BODY
            marks += self._text(step.label, 0, y, 0, style, width)
            marks += self._text(step.sum, width - self._width(step.result) - 4, y, 1, BODY, width)
            marks += self._text(step.result, width, y, 1, style)
            y += BODY.leading
        length = width * self._offer.score / most if most > 0 else 0
        marks.append(Bars((0, y + 4, width, BAR), mix(theme.card, theme.border, 0.4)))
        if length > 0:
            marks.append(Bars((0, y + 4, length, BAR), theme.data if self._has_won else theme.line))
        return Part(width, y + 4 + BAR, marks)

    def _plot(self, width: int) -> list[Mark]:
        """Gain against each candidate cut, from a gain of zero."""
        theme, cuts, best = self._theme, self._offer.cuts, self._offer.cut
        (low, _), (high, _), peak = cuts[0], cuts[-1], max(gain for _, gain in cuts)
        left, base = self._width(figure(peak)) + 4, SMALL.leading + PLOT + 8
        across, span = width - left - 4, high / 2 - low / 2  # halved so that it cannot overflow
        points = {
            cut: (left + across * (cut / 2 - low / 2) / span, base - PLOT * gain / (peak or 1))
            for cut, gain in cuts
        }
        line: Sequence[float] = [each for point in points.values() for each in point]
        marks: list[Mark] = [
            Path("MLL", (left, base - PLOT, left, base, left + across, base), theme.border),
            Path("M" + "L" * (len(points) - 1), line, theme.data, 1.4),
        ]
        if len(points) <= MOST_DOTS:
            marks += [Box(x - 2, y - 2, 4, 4, theme.data, 2) for x, y in points.values()]
        if best in points:
            x, y = points[best]
            marks.append(Path("ML", (x, y, x, base), theme.text, dashed=True))
            marks.append(Box(x - 4, y - 4, 8, 8, theme.accent, 4))
        digits = digits_to_tell_apart([low, high])
        return [
            *marks,
            *self._text(self._sums.word("by_cut"), 0, 0, 0, SMALL, width),
            *self._text(figure(peak), left - 7, base - PLOT - 9, 1, SMALL),
            *self._text("0", left - 7, base - 11, 1, SMALL),
            *self._text(number_text(low, digits), left, base + 1, 0, SMALL),
            *self._text(number_text(high, digits), width, base + 1, 1, SMALL),
        ]

    def _width(self, text: str, room: float = CELL_ROOM) -> int:
        return extent(self._pen.lines(text, STRONG, "", room, 1))[0]

    def _text(
        self, text: str, x: float, top: float, anchor: float, style: Style, room: float = CELL_ROOM
    ) -> Sequence[Mark]:
        ink = self._theme.muted if style is SMALL else self._theme.text
        return stacked(self._pen.lines(text, style, ink, room, 1), x, top, anchor)
