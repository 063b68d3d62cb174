"""Sums that are exact, so that the order of the rows cannot change a digit of a mean."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from treeviz.data.batches import Additive
from treeviz.model.arrays import Array, Floats, Ints

DIGIT = 24  # bits; 500,000,000,000 such digits add up within an int64


@dataclass(frozen=True)
class Sums(Additive):
    """A sum for each node, as digits at places that are powers of two, with nothing carried."""

    digits: dict[int, Ints]  # by the place's exponent

    @classmethod
    def of(cls, values: Floats, nodes: Ints, n_nodes: int) -> Self:
        """The values must be finite."""
        digits = {}
        while largest := np.abs(values).max(initial=0):
            place = (math.frexp(largest)[1] - 1) // DIGIT * DIGIT
            leading = np.trunc(np.ldexp(values, -place))
            values = values - np.ldexp(leading, place)
            digits[place] = np.zeros(n_nodes, np.int64)
            np.add.at(digits[place], nodes, leading.astype(np.int64))
        return cls(digits)

    def means(self, total: Callable[[Array], Array], counts: Ints) -> Floats:
        """The sums, added up by ``total``, over their counts, rounded once; NaN for no rows."""
        lowest, totals = min([0, *self.digits]), np.zeros(len(counts), object)
        for place, own in self.digits.items():
            totals += total(own).astype(object) << (place - lowest)
        means = totals / (np.maximum(counts, 1).astype(object) << -lowest)
        return np.where(counts > 0, means.astype(np.float64), np.nan)
