"""The chart on a survival leaf's card."""

import numpy as np

from treeviz.drawing.colors import Theme, mix
from treeviz.drawing.scene import Bars, Mark, Part, Path
from treeviz.drawing.typesetting import TICK, Pen, stacked
from treeviz.model.survival import SurvivalCurve
from treeviz.words.numbers import number_text

WIDTH, HEIGHT = 104, 40


def curve_chart(curve: SurvivalCurve, color: str, theme: Theme, pen: Pen) -> Part:
    """From all to none, with a line at half. All curves of a model end at the same time."""
    start, end = min(curve.times[0], 0), curve.times[-1]
    x = np.round((np.array(curve.times) - start) / (end - start or 1) * WIDTH * 4) / 4
    is_last = np.append(x[1:] > x[:-1], True)  # of the steps within a quarter of a pixel
    x, y = x[is_last], (1 - np.array(curve.shares)[is_last]) * HEIGHT
    corners = np.column_stack([x, np.append(0, y[:-1]), x, y])
    points, verbs = [0.0, 0.0, *corners.ravel().tolist()], "M" + "LL" * len(x)
    under = [*points, WIDTH, HEIGHT, 0, HEIGHT]
    marks: list[Mark] = [
        Bars((0, 0, WIDTH, HEIGHT), theme.card),
        Path(verbs + "LLZ", under, None, fill=mix(theme.card, color, 0.3)),
        Path("ML", (0, HEIGHT / 2, WIDTH, HEIGHT / 2), theme.line, dashed=True),
        Bars((0, HEIGHT, WIDTH, 1), theme.line),
        Path(verbs, points, mix(color, theme.text, 0.4), 1.5),
    ]
    for anchor, time in enumerate((start, end)):
        label = pen.lines(number_text(time), TICK, theme.muted, WIDTH / 2, most=1)
        marks += stacked(label, anchor * WIDTH, HEIGHT + 3, anchor)
    return Part(WIDTH, HEIGHT + TICK.leading + 1, marks)
