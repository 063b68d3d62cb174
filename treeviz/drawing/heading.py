"""The caption and legend, and the page that they make with a drawn tree."""

import math
from collections.abc import Sequence

from treeviz.analysis.view import View
from treeviz.drawing.colors import along
from treeviz.drawing.scene import Bars, Box, Mark, Part, Placed, Scene, moved
from treeviz.drawing.subject import Subject
from treeviz.drawing.typesetting import HEADING, SUBHEADING, Pen, extent, stacked
from treeviz.words.numbers import digits_of_each, number_text, rate_text

MARGIN = 24
NARROWEST = 480  # a caption wraps no tighter than this, however slim the tree
LONGEST_LINE = 900
MOST_IN_LEGEND = 24
SWATCH = 11


def framed(
    subject: Subject,
    view: View,
    width: float,
    height: float,
    parts: list[Placed],
    more: Sequence[str] = (),
) -> Scene:
    """Put a heading above a tree that was drawn in ``width`` × ``height``."""
    theme, pen = subject.theme, Pen(subject.options.font)
    title, notes = subject.caption(view)
    notes += more
    room = min(max(width, NARROWEST), LONGEST_LINE)
    lines = pen.lines(title, HEADING, theme.text, room)
    first_width = extent(lines)[0]
    lines += [line for note in notes for line in pen.lines(note, SUBHEADING, theme.muted, room)]
    text_width, top = extent(lines)
    page = max(math.ceil(width), text_width)
    marks: list[Mark] = [*stacked(lines, 0, 0, 0)]
    if subject.options.style != "classic" and (key := draw_legend(subject, max(page, NARROWEST))):
        page = max(page, math.ceil(key.width))
        needed = first_width if title and key.height <= HEADING.leading else text_width
        x, y = (page - key.width, 4) if needed + 32 + key.width <= page else (0, top + 6)
        marks += moved(key.marks, x, y)
        top = max(top, y + int(key.height))
    heading = Placed(MARGIN, MARGIN - 4, Part(page, top, marks))
    left, top = MARGIN + round((page - width) / 2), MARGIN + top + 12
    body = [Placed(x + left, y + top, part) for x, y, part in parts]
    description = subject.say.joined("details", filter(None, [title, *notes]))
    size = page + 2 * MARGIN, math.ceil(top + height) + MARGIN
    return Scene(*size, theme.background, [*body, heading], description, subject.options.font)


def draw_legend(subject: Subject, room: float) -> Part | None:
    """A key to the colours, unless every coloured thing already says what it is."""
    palette, pen = subject.palette, Pen(subject.options.font)
    is_flow = subject.options.style == "flow"
    if subject.rates and subject.options.style == "table":
        return None
    if subject.rates or not palette.classes or not (palette.shares is not None or is_flow):
        return _scale_key(subject, pen) if palette.flow is not None or is_flow else None
    names, order = palette.classes.class_names, palette.legend_order(subject.picture_view)
    entries = [(palette.class_colors[at], names[at]) for at in sorted(order[:MOST_IN_LEGEND])]
    summary = subject.summary
    if len(order) > MOST_IN_LEGEND:
        entries.append(("", subject.say("list.more", n=len(order) - MOST_IN_LEGEND)))
    elif summary and summary.target and summary.amounts[subject.root, -1]:
        entries.append((palette.class_colors[-1], subject.say("list.other_labels")))
    marks: list[Mark] = []
    x = y = width = 0
    for color, name in entries:
        lines = pen.lines(name, SUBHEADING, subject.theme.text, 260, most=1)
        indent = SWATCH + 6 if color else 0
        length = indent + extent(lines)[0]
        if x and x + length > room:
            x, y = 0, y + SUBHEADING.leading + 2
        marks += [Box(x, y + 3, SWATCH, SWATCH, color, 2.5)] if color else []
        marks += stacked(lines, x + indent, y, 0)
        width, x = max(width, x + length), x + length + 16
    return Part(width, y + SUBHEADING.leading, marks)


def _scale_key(subject: Subject, pen: Pen, steps: int = 24, step: int = 4) -> Part | None:
    scale = subject.palette.scale
    if not scale or scale.low == scale.high:
        return None
    digits = digits_of_each([scale.low, scale.high])
    ends = [number_text(end, digits[end]) for end in (scale.low, scale.high)]
    if subject.rates:
        ends = ["0%", rate_text(scale.high, subject.rates.overall)]
    low, high = (pen.lines(end, SUBHEADING, subject.theme.text, 200) for end in ends)
    left = extent(low)[0] + 6
    marks: list[Mark] = [
        Bars((left + at * step, 4, (steps - at) * step, 10), along(scale.stops, at / (steps - 1)))
        for at in range(steps)
    ]
    right = left + steps * step + 6
    marks += stacked(low, 0, 0, 0) + stacked(high, right, 0, 0)
    return Part(right + extent(high)[0], SUBHEADING.leading, marks)
