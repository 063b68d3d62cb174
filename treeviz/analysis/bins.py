"""Fixing a chart's bins before anything is counted into them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from treeviz.model.arrays import Array, Ints

REACH = 3.5  # standard deviations; values farther out share the end bins
LARGEST = 1e150  # squares of larger values would overflow


class Spread(NamedTuple):
    """Where some numbers lie. Spreads of parts combine into the spread of the whole."""

    size: int = 0
    low: float = math.inf
    high: float = -math.inf
    mean: float = 0.0
    squares: float = 0.0  # of the distances from the mean

    @classmethod
    def of(cls, values: Array) -> "Spread":
        values = values[np.abs(values) < np.float64(LARGEST)].astype(np.float64, copy=False)
        if not len(values):
            return cls()
        mean = float(values.sum()) / len(values)
        squares = float(np.square(values - mean).sum())
        return cls(len(values), float(values.min()), float(values.max()), mean, squares)

    def merged(self, other: "Spread") -> "Spread":
        size, gap = self.size + other.size, other.mean - self.mean
        share = other.size / max(size, 1)
        squares = self.squares + other.squares + gap * gap * self.size * share
        low, high = min(self.low, other.low), max(self.high, other.high)
        return Spread(size, low, high, self.mean + gap * share, squares)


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
            reach = REACH * math.sqrt(spread.squares / spread.size)
            low, high = max(spread.low, spread.mean - reach), min(spread.high, spread.mean + reach)
            low, high = (min(low, cut), max(high, cut)) if has_cut else (low, high)
        span = max(high - low, 1e-12 * abs(high), 1e-300) if high > low else abs(high) or 1.0
        step = round_step(span / most, whole)
        anchor = cut if has_cut else step * math.floor(low / step)
        whole = whole and max(-low, high) < 2**50
        anchor = math.floor(anchor) + 0.5 if whole else anchor
        first, last = math.ceil((low - anchor) / step) - 1, math.ceil((high - anchor) / step)
        first, last = (min(first, -1), max(last, 1)) if has_cut else (first, last)
        beyond = spread.low <= anchor + first * step, spread.high > anchor + last * step
        return cls(anchor, step, first, last - first, whole, *beyond, low < 0)

    def edge(self, index: int) -> float:
        return self.anchor + (self.first + index) * self.step

    def index(self, values: Array) -> Ints:
        """Each value's bin, or ``size`` if it is missing."""
        with np.errstate(over="ignore"):
            steps = np.ceil((values - np.float64(self.anchor)) / self.step)
        steps[(steps == 0) & (values > np.float64(self.anchor))] = 1  # the division underflowed
        bins = np.clip(steps - (self.first + 1), 0, self.size - 1)
        return np.asarray(np.where(np.isnan(bins), self.size, bins), np.intp)


def round_step(least: float, whole: bool = False) -> float:
    """The smallest round number that is at least ``least``."""
    if whole and least <= 1:
        return 1.0
    unit = 10.0 ** math.floor(math.log10(least))
    factors = (1, 2, 3, 4, 5, 10) if whole else (1, 1.5, 2, 2.5, 4, 5, 8, 10)
    return next((unit * factor for factor in factors if unit * factor >= least), 10 * unit)
