"""Patterns that tell classes apart in black and white. They are plain lines, for any painter."""

import math
from collections.abc import Iterator, Sequence

from treeviz.drawing.colors import FADE, Theme, luminance, mix
from treeviz.drawing.scene import Bars, Box, Mark, Part, Path

# Each direction is the (a, b) of the lines a·x + b·y = constant. The first class is plain.
RISING, FALLING, UPRIGHT, LEVEL = (0.7, 0.7), (0.7, -0.7), (1.0, 0.0), (0.0, 1.0)
PATTERNS = [RISING], [UPRIGHT], [FALLING], [LEVEL], [RISING, FALLING], [UPRIGHT, LEVEL]
SPACINGS = 3.6, 5.4, 2.6
HATCH_LINE = 0.8
Direction = tuple[float, float]


def hatched(part: Part, class_colors: Sequence[str], theme: Theme) -> Part:
    """With lines over every bar and swatch that has a class's colour."""
    classes = {mix(own, theme.background, FADE): at for at, own in enumerate(class_colors)}
    classes |= {own: at for at, own in enumerate(class_colors)}
    marks: list[Mark] = []
    for mark in part.marks:
        marks.append(mark)
        is_bar = isinstance(mark, Bars) or (isinstance(mark, Box) and not mark.stroke)
        if not (is_bar and isinstance(mark, Bars | Box) and (at := classes.get(mark.fill))):
            continue
        turn, pattern = divmod(at - 1, len(PATTERNS))
        numbers = mark.numbers if isinstance(mark, Bars) else mark[:4]
        points = [
            number
            for start in range(0, len(numbers), 4)
            for direction in PATTERNS[pattern]
            for number in _lines(numbers[start : start + 4], direction, SPACINGS[turn % 3])
        ]
        ink = theme.text if luminance(mark.fill) > 0.2 else theme.background
        marks += [Path("ML" * (len(points) // 4), points, ink, HATCH_LINE)] if points else []
    return part._replace(marks=marks)


def _lines(box: Sequence[float], direction: Direction, spacing: float) -> Iterator[float]:
    """The two ends of each line within the box. Neighbouring boxes continue each other's lines."""
    (x, y, width, height), (a, b) = box, direction
    corners = [a * across + b * down for across in (x, x + width) for down in (y, y + height)]
    for step in range(math.floor(min(corners) / spacing) + 1, math.ceil(max(corners) / spacing)):
        constant = step * spacing
        if not a or not b:
            yield from (
                (constant, y, constant, y + height) if a else (x, constant, x + width, constant)
            )
            continue
        low, high = sorted((constant - b * down) / a for down in (y, y + height))
        for across in max(low, x), min(high, x + width):
            yield from (across, (constant - a * across) / b)
