"""An explanation as a picture: bars that lead from the average to this row."""

import math
from itertools import accumulate

from treeviz.drawing.colors import Theme
from treeviz.drawing.heading import MARGIN
from treeviz.drawing.scene import Box, Mark, Part, Path, Placed, Scene
from treeviz.drawing.typesetting import (
    DETAIL,
    HEADING,
    SUBHEADING,
    TITLE,
    Pen,
    Style,
    extent,
    stacked,
)
from treeviz.outputs.exports.explanation.steps import Steps
from treeviz.words.language import Language

LABEL, NUMBER = Style(14.5, 18), Style(13.5, 18, True)
LABEL_ROOM, PLOT, GAP = 280, 400, 14
ROW, BAR, TIP = 32, 20, 6


def scene_of(
    say: Language,
    heading: tuple[str, str],
    steps: Steps | None,
    because: list[str],
    change: str,
    notes: list[str],
    theme: Theme,
) -> Scene:
    pen, (headline, verdict) = Pen(None), heading
    chart = _chart(steps, pen, theme) if steps else Part(PLOT + LABEL_ROOM / 2, 0, [])

    def paragraph(texts: list[str], style: Style, color: str = theme.muted) -> Part:
        lines = [line for text in texts for line in pen.lines(text, style, color, chart.width)]
        return Part(*extent(lines), stacked(lines, 0, 0, 0))

    blocks = [
        (0, paragraph([headline], HEADING, theme.text)),
        (2, paragraph([verdict], SUBHEADING)),
        (16, paragraph([steps.heading] if steps else [], NUMBER)),
        (6, chart),
        (14, paragraph([say("explanation.because")] if because else [], NUMBER)),
        (2, paragraph(because, LABEL, theme.text)),
        (14, paragraph([change], LABEL, theme.text)),
        (10, paragraph(notes, DETAIL)),
    ]
    parts, top = [], MARGIN - 4.0
    for gap, part in blocks:
        if part.height:
            parts.append(Placed(MARGIN, top + gap, part))
            top += gap + part.height
    size = math.ceil(chart.width) + 2 * MARGIN, math.ceil(top) + MARGIN
    return Scene(*size, theme.background, parts, headline, None)


def _chart(steps: Steps, pen: Pen, theme: Theme) -> Part:
    totals = list(accumulate(steps.amounts, initial=steps.start))
    spanned = [*totals, *[0.0] * steps.are_shares, *(steps.threshold or ())[:1]]
    low, span = min(spanned), max(spanned) - min(spanned) or 1
    last, texts = len(totals), steps.texts()
    styles = [TITLE, *[LABEL] * len(steps.amounts), TITLE]
    labels = [
        pen.lines(own, style, theme.text, LABEL_ROOM, 3)
        for own, style in zip(steps.labels, styles, strict=True)
    ]
    left = max(extent(lines)[0] for lines in labels) + GAP
    numbers = [pen.lines(text, NUMBER, theme.text, PLOT) for text in texts]

    def x_of(value: float) -> float:
        return left + round(PLOT * (value - low) / span, 1)

    marks: list[Mark] = []
    top = before = 0.0
    for at, (label, number) in enumerate(zip(labels, numbers, strict=True)):
        height = max(ROW, extent(label)[1] + 8)
        middle, start = top + height / 2, x_of(totals[max(at - 1, 0)])
        if at:
            marks.append(Path("ML", (start, before + BAR / 2, start, middle - BAR / 2), theme.line))
        if at in (0, last):
            end, color = start, theme.muted if at else theme.line
            origin = x_of(0) if steps.are_shares else start - 2
            marks.append(
                Box(
                    min(origin, end),
                    middle - BAR / 2,
                    max(abs(end - origin), 4 * (not steps.are_shares), 1),
                    BAR,
                    color,
                )
            )
        else:
            end = x_of(totals[at])
            marks.append(_arrow(start, end, middle, theme))
        right = max(start, end) + 7
        marks += stacked(label, left - GAP, middle - extent(label)[1] / 2, 1)
        marks += [Box(right, middle - 8, extent(number)[0], 16, theme.background)]
        marks += stacked(number, right, middle - NUMBER.leading / 2, 0)
        top, before = top + height, middle
    width = left + PLOT + 7 + max(extent(own)[0] for own in numbers)
    if steps.threshold:
        x, lines = (
            x_of(steps.threshold[0]),
            pen.lines(steps.threshold[1], DETAIL, theme.muted, PLOT),
        )
        marks.insert(0, Path("ML", (x, 0, x, top + 2), theme.muted, dashed=True))
        marks += stacked(lines, min(x, width - extent(lines)[0] / 2), top + 4)
        top += 4 + DETAIL.leading
    return Part(width, top, marks)


def _arrow(start: float, end: float, middle: float, theme: Theme) -> Path:
    """A bar that points the way that it moves the answer."""
    way = 1 if end >= start else -1
    end = start + way * max(abs(end - start), 1)
    neck, top, bottom = end - way * min(TIP, abs(end - start)), middle - BAR / 2, middle + BAR / 2
    points = start, top, neck, top, end, middle, neck, bottom, start, bottom
    return Path("MLLLLZ", points, None, fill=theme.accent if way > 0 else theme.data)
