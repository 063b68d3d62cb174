"""Finding the exact float at which a test stops holding."""

from collections.abc import Callable

import numpy as np

from treeviz.model.arrays import Array, Bools, Floats

INFINITY = np.float64(np.inf).view(np.int64)


def last_true(holds: Callable[[Floats], Bools], count: int = 1) -> Floats:
    """Solve ``count`` problems at once: the largest float for which each one's test holds.

    A test must hold up to some number and not above it. The answer is infinity if it holds for
    every finite number, and minus infinity if for none.
    """
    low, high = np.full(count, -INFINITY), np.full(count, INFINITY)
    with np.errstate(all="ignore"):
        for _ in range(64):
            middle = (low >> 1) + (high >> 1) + (low & high & 1)
            inside = holds(_float_at(middle))
            low, high = np.where(inside, middle, low), np.where(inside, high, middle)
    return _float_at(np.where(low == INFINITY - 1, INFINITY, low))


def _float_at(rank: Array) -> Floats:
    """Floats of one sign lie in the same order as their bits."""
    return np.asarray(np.copysign(np.abs(rank).view(np.float64), rank))
