"""What a row must satisfy to take a branch. Labels, rules, SQL and regions derive from these."""

import math
from typing import NamedTuple

import numpy as np

from treeviz.model.arrays import Array, Bools
from treeviz.model.boundary import Boundary
from treeviz.model.labels import UNSEEN
from treeviz.model.notes import Note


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
        low = max(filter(None, (self.low, other.low)), default=None)
        high = min(filter(None, (self.high, other.high)), default=None)
        return Interval(self.feature, low, high, self.missing and other.missing)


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
