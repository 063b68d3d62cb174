"""The heading, legend and footnote, and the page that they make with a drawn tree."""

import math
from collections.abc import Sequence

from treeviz.analysis.view import View
from treeviz.drawing.colors import along
from treeviz.drawing.hatching import hatched
from treeviz.drawing.scene import Bars, Box, Mark, Part, Placed, Scene, moved
from treeviz.drawing.subject import Subject
from treeviz.drawing.typesetting import DETAIL, HEADING, SUBHEADING, Pen, extent, stacked
from treeviz.words.captions import Caption
from treeviz.words.formats import rounded
from treeviz.words.numbers import digits_of_each, rate_text

MARGIN = 24
GAP = 12  # above and below the tree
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
    """Put a tree that was drawn in ``width`` × ``height`` between its heading and its footnote.

    The heading is the last part. ``more`` are further notes. On a sheet, the tree is centred.
    """
    theme, (least_width, least_height, margin) = subject.theme, subject.sheet or (0, 0, MARGIN)
    heading, footnote, description = _surroundings(subject, view, width, more)
    page = max(math.ceil(max(width, heading.width, footnote.width)) + 2 * margin, least_width)
    needed = math.ceil(_height_around(heading, footnote, margin) + height)
    tall = max(needed, least_height)
    left, top = round((page - width) / 2), margin + heading.height + GAP + (tall - needed) // 2
    placed = [Placed(x + left, y + top, part) for x, y, part in parts]
    if footnote.marks:
        placed.append(Placed(margin, tall - margin - footnote.height, footnote))
    placed.append(Placed(margin, max(margin - 4, 0), heading))
    if theme.grey and not subject.palette.scale and subject.options.style != "flow":
        colors = subject.palette.class_colors[:-1]
        placed = [Placed(x, y, hatched(part, colors, theme)) for x, y, part in placed]
    return Scene(page, tall, theme.background, placed, description, subject.options.font)


def room_for_tree(subject: Subject, view: View, more: Sequence[str] = ()) -> tuple[float, float]:
    """What the heading and the footnote leave of the subject's sheet."""
    assert subject.sheet
    width, height, margin = subject.sheet
    heading, footnote, _ = _surroundings(subject, view, 0, more)
    return width - 2 * margin, height - _height_around(heading, footnote, margin)


def _height_around(heading: Part, footnote: Part, margin: int) -> float:
    return 2 * margin + heading.height + GAP + (footnote.height and footnote.height + GAP)


def _surroundings(
    subject: Subject, view: View, width: float, more: Sequence[str]
) -> tuple[Part, Part, str]:
    """The heading, the footnote, and all their words. One line of notes stays under the title."""
    pen, muted, sheet = Pen(subject.options.font), subject.theme.muted, subject.sheet
    title, notes = subject.caption(view)
    notes = [*notes, *more]
    width = sheet.width - 2 * sheet.margin if sheet else width
    room = width if sheet else min(max(width, NARROWEST), LONGEST_LINE)
    kept = int(bool(notes) and len(pen.lines(notes[0], SUBHEADING, muted, room)) == 1)
    lines = [line for note in notes[kept:] for line in pen.lines(note, DETAIL, muted, room)]
    heading = draw_heading(subject, view, Caption(title, notes[:kept]), width, room)
    description = subject.say.joined("details", filter(None, [title, *notes]))
    return heading, Part(*extent(lines), stacked(lines, 0, 0, 0)), description


def draw_heading(subject: Subject, view: View, said: Caption, width: float, room: float) -> Part:
    """The words, wrapped to ``room``, and the legend. It is at least ``width`` wide."""
    theme, pen, (title, notes) = subject.theme, Pen(subject.options.font), said
    lines = pen.lines(title, HEADING, theme.text, room)
    first_width = extent(lines)[0]
    lines += [line for note in notes for line in pen.lines(note, SUBHEADING, theme.muted, room)]
    text_width, top = extent(lines)
    page = max(math.ceil(width), text_width)
    marks: list[Mark] = [*stacked(lines, 0, 0, 0)]
    key = subject.options.style != "classic" and draw_legend(subject, max(page, room), view)
    if key:
        page = max(page, math.ceil(key.width))
        needed = first_width if title and key.height <= HEADING.leading else text_width
        x, y = (page - key.width, 4) if needed + 32 + key.width <= page else (0, top + 6)
        marks += moved(key.marks, x, y)
        top = max(top, y + int(key.height))
    return Part(page, top, marks)


def draw_legend(subject: Subject, room: float, view: View) -> Part | None:
    """A key to the colours, unless every coloured thing already says what it is."""
    palette, pen = subject.palette, Pen(subject.options.font)
    is_flow = subject.options.style == "flow"
    if subject.shift or (subject.rates and subject.options.style == "table"):
        return None
    if subject.rates or not palette.classes or not (palette.shares is not None or is_flow):
        return _scale_key(subject, pen) if palette.flow is not None or is_flow else None
    names, order = palette.classes.class_names, palette.legend_order(view)
    entries = [(palette.class_colors[at], names[at]) for at in sorted(order[:MOST_IN_LEGEND])]
    summary = subject.summary
    if len(order) > MOST_IN_LEGEND:
        entries.append(("", subject.say("list.more", n=len(order) - MOST_IN_LEGEND)))
    elif summary and summary.target and summary.amounts[subject.root, -1]:
        entries.append((palette.class_colors[-1], subject.say("list.other_labels")))
    marks: list[Mark] = []
    x = y = width = 0
    for color, name in entries:
        lines = pen.lines(name, SUBHEADING, subject.theme.text, min(room - 20, 260), most=1)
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
    format = subject.tree.targets[0].format
    ends = [rounded(end, format, digits[end]) for end in (scale.low, scale.high)]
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
