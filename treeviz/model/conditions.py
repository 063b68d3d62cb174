"""What a row must satisfy to take a branch. Labels, rules, SQL and regions derive from these."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from treeviz.model.arrays import Array, Bools, Floats
from treeviz.model.labels import UNSEEN, label_text
from treeviz.model.notes import Note


def exact_cut(threshold: ArrayLike, strict: ArrayLike, float32: ArrayLike) -> Floats:
    """The largest float64 that takes the low branch.

    The source tests ``x < threshold`` if ``strict`` and otherwise ``x <= threshold``, having
    first rounded x to float32 if ``float32``. ``x <= cut`` gives the same answer for every x.
    """
    with np.errstate(over="ignore", invalid="ignore"):
        limit = np.asarray(threshold, np.float64)
        if np.asarray(strict).any():
            limit = np.where(strict, np.nextafter(limit, -np.inf), limit)
        # A float's neighbours are its bits plus or minus 1, which is far quicker than nextafter.
        nearest = (limit + 0.0).astype(np.float32)
        is_outward = (nearest > limit) == np.signbit(nearest)
        across = (nearest.view(np.int32) + is_outward - ~is_outward).view(np.float32)
        ends = np.array([nearest, across], np.float64)
        if np.isinf(ends).any():  # rounding to float32 treats infinity as the next power of two
            ends = ends.clip(-(2.0**128), 2.0**128)
        halfway = (ends[0] + ends[1]) / 2
        bits, rounds_up = halfway.view(np.int64), halfway.astype(np.float32) > halfway
        cut = (bits - np.sign(bits) * rounds_up).view(np.float64)
        return np.where(np.logical_and(float32, limit != np.inf), cut, limit)


class Boundary(NamedTuple):
    """Values up to and including ``cut`` lie below the boundary."""

    cut: float
    threshold: float  # as the source states it
    float32: bool = False

    @lru_cache(maxsize=1 << 14)  # noqa: B019 - a boundary is a value, so nothing leaks
    def stated(self) -> tuple[str, bool]:
        """The short number that people would write, and whether that number itself lies below.

        scikit-learn's 2.449999988 is 2.45, but 2.45 rounds up in float32 and takes the high
        branch: the true statement is "below 2.45", not "up to 2.45".
        """
        if self.float32 and 2**22 <= abs(self.cut) < 2**53:
            # Dates and timestamps. A shorter number could put a whole one on the wrong side.
            return str(math.floor(self.cut)), True
        short = float(f"{self.threshold:.6g}" if self.float32 else f"{self.threshold:.14g}")
        # The midpoint of two rounded values is off by a unit or two in its last place.
        if abs(short - self.threshold) > abs(short) * (2e-7 if self.float32 else 5e-16):
            short = self._shortest_neighbour() if self.float32 else self.threshold
        return label_text(short + 0.0), short <= self.cut

    def _shortest_neighbour(self) -> float:
        """The float32 just below or just above the cut, whichever has fewer digits."""
        with np.errstate(over="ignore"):
            low = np.float32(self.cut)
            return float(min(str(low), str(np.nextafter(low, np.float32(np.inf))), key=len))


class Interval(NamedTuple):
    """Numbers above ``low`` and below ``high``; None leaves that end open."""

    feature: int
    low: Boundary | None
    high: Boundary | None
    missing: bool

    @property
    def limits(self) -> tuple[float, float]:
        """The interval holds x if ``limits[0] < x <= limits[1]``."""
        return self.low.cut if self.low else -math.inf, self.high.cut if self.high else math.inf

    @property
    def is_empty(self) -> bool:
        """Whether no number qualifies. A missing value still may."""
        low, high = self.limits
        return low >= high

    def holds(self, values: Array) -> Bools:
        low, high = map(np.float64, self.limits)
        inside = (values <= high) & ((values > low) if self.low else True)
        return np.where(np.isnan(values), self.missing, inside)

    def narrowed(self, other: "Interval") -> "Interval":
        feature, low, high, missing = other
        if self.low and not (low and low > self.low):
            low = self.low
        if self.high and not (high and high < self.high):
            high = self.high
        return Interval(feature, low, high, self.missing and missing)


class Members(NamedTuple):
    """Some of a feature's categories, by their codes."""

    feature: int
    codes: frozenset[int]
    unseen: bool  # whether values that are not among the feature's categories qualify
    missing: bool

    def holds(self, codes: Array) -> Bools:
        inside = np.isin(codes, [*self.codes, *[UNSEEN] * self.unseen])
        return np.where(np.isnan(codes), self.missing, inside)

    def narrowed(self, other: "Members") -> "Members":
        unseen, missing = self.unseen and other.unseen, self.missing and other.missing
        return Members(self.feature, self.codes & other.codes, unseen, missing)


class Stated(NamedTuple):
    """The source's own words for a branch that treeviz cannot evaluate."""

    question: str
    answer: str
    wording: Note | None = None


Condition = Interval | Members | Stated
