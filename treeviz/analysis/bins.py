"""Fixing a chart's bins before anything is counted into them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from treeviz.model.arrays import Array, Ints

# In standard deviations; values farther out share the end bins. A round reach could land exactly
# on an edge, and the order in which batches were added would then decide the bins.
REACH = 3.5 + math.pi / 1e4
LARGEST = 1e300  # a value or a cut as large as this counts as infinite


class Spread(NamedTuple):
    """Where some numbers lie. Spreads of parts combine into the spread of the whole.

    ``mean`` and ``squares`` are on a scale from 0 at ``low`` to 1 at ``high``, where no size of
    number can overflow or lose its digits.
    """

    size: int = 0  # of the finite numbers, which the next four fields describe
    low: float = math.inf
    high: float = -math.inf
    mean: float = 0.0
    squares: float = 0.0  # of the distances from the mean
    endless_low: bool = False  # whether there are infinite numbers too
    endless_high: bool = False
    grain: float = 0.1  # 0.1 or 0.01 if every number is a multiple of it, and otherwise 0

    @classmethod
    def of(cls, values: Array) -> "Spread":
        if not len(values):
            return cls()
        values = values.astype(np.float64, copy=False)
        low, high = float(values.min()), float(values.max())
        if not -LARGEST < low <= high < LARGEST:
            return cls.of(values[np.abs(values) < LARGEST])._replace(
                endless_low=bool((values <= -LARGEST).any()),
                endless_high=bool((values >= LARGEST).any()),
            )
        scaled = (values - low) / (high - low or 1)
        mean = float(scaled.sum()) / len(values)
        squares = float(np.square(scaled - mean).sum())
        return cls(len(values), low, high, mean, squares, grain=_grain(values))

    def merged(self, other: "Spread") -> "Spread":
        size = self.size + other.size
        low, high = min(self.low, other.low), max(self.high, other.high)
        (mean, squares), (other_mean, other_squares) = self._on(low, high), other._on(low, high)
        gap, share = other_mean - mean, other.size / (size or 1)
        squares += other_squares + gap * gap * self.size * share
        endless = self.endless_low or other.endless_low, self.endless_high or other.endless_high
        grain = min(self.grain, other.grain)
        return Spread(size, low, high, mean + gap * share, squares, *endless, grain)

    def _on(self, low: float, high: float) -> tuple[float, float]:
        """``mean`` and ``squares`` on a wider scale."""
        if not self.size or low == high:
            return 0.0, 0.0
        ratio = (self.high - self.low) / (high - low)
        return (self.low - low) / (high - low) + self.mean * ratio, self.squares * ratio * ratio

    def bulk(self) -> tuple[float, float]:
        """The range without its far outliers."""
        reach, width = REACH * math.sqrt(self.squares / self.size), self.high - self.low
        below, above = max(self.mean - reach, 0), max(1 - self.mean - reach, 0)
        return self.low + below * width, self.high - above * width


def _grain(values: Array) -> float:
    def are_whole(scaled: Array) -> bool:  # to within float32's rounding
        return bool((np.abs(scaled - np.rint(scaled)) <= 2e-7 * np.abs(scaled)).all())

    for grain in 0.1, 0.01:
        if are_whole(values[:16] / grain) and are_whole(values / grain):  # most fail at once
            return grain
    return 0.0


@dataclass(frozen=True)
class Bins:
    """Bin i holds ``edge(i) < x <= edge(i + 1)``. The end bins also hold what lies beyond."""

    anchor: float  # one of the edges: the split's cut, so that no bin straddles it
    step: float
    first: int  # the first edge, in steps from the anchor
    size: int
    whole: bool = False  # the edges lie between whole numbers
    open_low: bool = False  # whether anything does lie beyond
    open_high: bool = False
    signed: bool = True  # whether any value is negative

    @classmethod
    def over(cls, spread: Spread, most: int, cut: float = math.nan, whole: bool = False) -> "Bins":
        """Up to about ``most`` bins of a round width that cover the values and the cut."""
        has_cut = abs(cut) < LARGEST
        low = high = cut if has_cut else 0.0
        if spread.size:
            low, high = spread.bulk()
            low, high = (min(low, cut), max(high, cut)) if has_cut else (low, high)
        span = max(high - low, 1e-12 * abs(high)) if high > low else abs(high) or 1.0
        step = round_step(max(span / most, 1 / LARGEST), whole)
        if not whole and 0 < spread.grain < 2 * span < 1e6:  # or some bins could hold no value
            step = spread.grain * round_step(span / most / spread.grain, whole=True)
        anchor = cut if has_cut else step * math.floor(low / step)
        whole = whole and max(-low, high) < 2**50
        anchor = math.floor(anchor) + 0.5 if whole else anchor
        first, last = math.ceil((low - anchor) / step) - 1, math.ceil((high - anchor) / step)
        first, last = (min(first, -1), max(last, 1)) if has_cut else (first, last)
        open_low = spread.endless_low or spread.low <= anchor + first * step
        open_high = spread.endless_high or spread.high > anchor + last * step
        return cls(anchor, step, first, last - first, whole, open_low, open_high, low < 0)

    def edge(self, index: int) -> float:
        return self.anchor + (self.first + index) * self.step

    def index(self, values: Array) -> Ints:
        """Each value's bin, or ``size`` if it is missing."""
        with np.errstate(over="ignore"):
            steps = np.ceil((values - np.float64(self.anchor)) / self.step)
        steps[(steps == 0) & (values > np.float64(self.anchor))] = 1  # the division underflowed
        bins = (steps - (self.first + 1)).clip(0, self.size - 1)
        return np.asarray(np.where(np.isnan(bins), self.size, bins), np.intp)


def round_step(least: float, whole: bool = False) -> float:
    """The smallest round number that is at least ``least``."""
    if whole and least <= 1:
        return 1.0
    unit = 10.0 ** math.floor(math.log10(least))
    factors = (1, 2, 3, 4, 5, 10) if whole else (1, 1.5, 2, 2.5, 4, 5, 8, 10)
    return next((unit * factor for factor in factors if unit * factor >= least), 10 * unit)
