"""A node's survival curve."""

from dataclasses import dataclass
from itertools import pairwise
from math import inf


@dataclass(frozen=True)
class SurvivalCurve:
    """A step function that starts at 1. Its last time is the end of the model's follow-up."""

    times: tuple[float, ...]
    shares: tuple[float, ...]  # that survive each of those times

    @property
    def median(self) -> float:
        """The first time that at most half survive, or infinity. A product may just miss 0.5."""
        steps = zip(self.times, self.shares, strict=True)
        return next((time for time, share in steps if share <= 0.5 + 1e-12), inf)

    @property
    def is_valid(self) -> bool:
        return (
            len(self.times) == len(self.shares) > 0
            and all(a < b for a, b in pairwise((-1e300, *self.times, 1e300)))
            and all(a >= b for a, b in pairwise((1, *self.shares, 0)))
        )
