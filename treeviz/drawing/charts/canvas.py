"""What the charts share: inks, small labels and axes."""

import math
from datetime import datetime
from functools import cache, partial

import numpy as np

from treeviz.analysis.bins import Bins
from treeviz.drawing.color.colors import mix
from treeviz.drawing.scene import Bars, Mark
from treeviz.drawing.subject import Subject
from treeviz.drawing.text.pen import TICK, MeasuredLine, Pen, stacked
from treeviz.model import Feature
from treeviz.model.arrays import Array, Floats
from treeviz.words.language import Language
from treeviz.words.numbers import digits_to_tell_apart, number_text

WIDTH = 176


class Axis:
    """Bins laid along ``length`` pixels, between two round numbers."""

    def __init__(
        self, bins: Bins, length: float, say: Language, feature: Feature | None = None
    ) -> None:
        self.length = length
        first, last = bins.edge(0), bins.edge(bins.size)
        if is_counted := bins.whole and bins.step < 10:
            self._low, self._high, low, high = first, last, first + 0.5, last - 0.5
        else:
            unit = 10.0 ** math.floor(math.log10(bins.step * 2))
            low, high = unit * math.floor(first / unit + 1e-6), unit * math.ceil(last / unit - 1e-6)
            self._low, self._high = low, high
        if low < 0 and not bins.signed:  # an age of −2 would only puzzle
            low, self._low = 0.0, -0.5 * is_counted
            high, self._high = (high, self._high) if self._high > 0 else (bins.step, bins.step)
        digits = digits_to_tell_apart([low, low + bins.step, high], most=12)
        self.ends = (
            "≤ " * bins.open_low + _brief(low, digits, say, feature),
            _brief(high, digits, say, feature) + "+" * bins.open_high,
        )
        steps = np.arange(bins.size + 1) * bins.step + (first - self._low)
        self.edges: Floats = np.clip(steps * (length / (self._high - self._low)), 0, length)

    def at(self, value: float) -> float:
        return min(max((value - self._low) / (self._high - self._low), 0.0), 1.0) * self.length


class Canvas:
    """The inks and small labels of one picture's charts."""

    def __init__(self, subject: Subject, pen: Pen) -> None:
        assert subject.summary
        self.subject, self.summary, self.pen = subject, subject.summary, pen
        self.tree, self.say = subject.tree, subject.say
        self.theme = theme = subject.theme
        self.shades = [
            mix(theme.card, theme.data, strength) for strength in (0.16, 0.36, 0.62, 0.92)
        ]
        self.outcome_colors = subject.palette.class_colors if self.summary.target else [theme.line]
        self.axis = cache(partial(Axis, say=self.say))
        self.tick = cache(self._tick)

    def _tick(self, text: str, room: float = WIDTH) -> list[MeasuredLine]:
        return self.pen.lines(text, TICK, self.theme.muted, room, most=1)

    def end_labels(self, axis: Axis, left: float, top: float) -> list[Mark]:
        low, high = (self.tick(text, axis.length / 2 - 2) for text in axis.ends)
        return [*stacked(low, left, top, 0), *stacked(high, left + axis.length, top, 1)]

    def prediction(self, node: int) -> float:
        """The node's number on the target's scale. A booster's leaves are not on it."""
        on_scale = self.tree.about.leaves == "prediction" and not self.tree.is_classifier
        return float(self.tree.value.item(node, 0)) if on_scale else math.nan

    def row_value(self, node: int) -> float:
        """The followed row's value, if the node's chart can point at it."""
        traces = self.subject.traces
        if len(traces) != 1 or node not in self.subject.route or node not in self.summary.bins:
            return math.nan
        return traces[0].encoded[self.tree.splits.feature.item(node)]

    def shade_of(self, counts: Array) -> Array:
        """From 1 to the number of shades, or 0 for an empty cell."""
        shares = counts / (counts.max() or 1)
        return np.asarray(np.ceil(len(self.shades) * np.sqrt(shares)), np.intp)


def bars(x: Array, y: Array | float, width: Array, height: Array | float, color: str) -> Bars:
    numbers = np.empty((len(x), 4))
    numbers[:, 0], numbers[:, 1], numbers[:, 2], numbers[:, 3] = x, y, width, height
    return Bars(numbers.ravel().tolist(), color)


def _brief(number: float, digits: int, say: Language, feature: Feature | None) -> str:
    """An axis has no room for 14,000,000, nor for the time of day."""
    value = feature.value_of(number) if feature else number
    if not isinstance(value, float | int):
        return say.value(value.date() if isinstance(value, datetime) and digits < 6 else value)
    for power in 12, 9, 8, 6:
        if 10**power <= abs(number) < 1e15 and say.entries[f"large.e{power}"]:
            return say(f"large.e{power}", value=number_text(number / 10**power, digits))
    return number_text(number, digits)
