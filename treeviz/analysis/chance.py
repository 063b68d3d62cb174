"""Whether two sets of rows differ at a leaf by more than chance explains.

SciPy has these tests, but importing it takes longer than drawing a picture.
"""

import math
from typing import NamedTuple

import numpy as np

from treeviz.model.arrays import Bools, Floats

LEVEL = 0.01  # the chance of any false mark in a whole tree, where the tests' assumptions hold
_log_factorial = np.vectorize(lambda count: math.lgamma(count + 1), otypes=[float])
_erfc = np.vectorize(math.erfc, otypes=[float])


class Estimate(NamedTuple):
    """A share or a mean at each node."""

    value: Floats
    rows: Floats  # their effective number, if they have weights
    variance: Floats | None = None  # of the rows about a mean; None for a share


def p_values(first: Estimate, second: Estimate, among: Bools) -> Floats:
    """Two-sided, times the number of nodes tested (Bonferroni). NaN where there is no test."""
    known = [np.isfinite(column) for column in (*first, *second) if column is not None]
    tested = among & np.all(known, axis=0) & (first.rows > 0) & (second.rows > 0)
    one, other = ([own[tested] for own in each if own is not None] for each in (first, second))
    test = _of_shares if first.variance is None else _of_means
    found = np.full(len(among), np.nan)
    found[tested] = np.minimum(test(one, other) * tested.sum(), 1)
    return found


def _of_shares(first: list[Floats], second: list[Floats]) -> Floats:
    """Fisher's exact test: twice the smaller tail of the table [[a, b], [c, d]]."""
    pairs = first, second
    table = np.rint([rows * part for share, rows in pairs for part in (share, 1 - share)]).clip(0)
    a, b, c, d = np.where(table[0] * table[3] > table[1] * table[2], table[[2, 3, 0, 1]], table)
    margins = _log_factorial([a + b, c + d, a + c, b + d]).sum(axis=0)
    term = np.exp(margins - _log_factorial([a, b, c, d, a + b + c + d]).sum(axis=0))
    tail = term
    while (term > 1e-12 * tail).any():  # each table further out is less likely than the last
        term = term * (a * d) / ((b + 1) * (c + 1))
        a, b, c, d, tail = a - 1, b + 1, c + 1, d - 1, tail + term
    return np.asarray(2 * tail)


def _of_means(first: list[Floats], second: list[Floats]) -> Floats:
    """A z-test on the larger of Welch's standard error and that of shuffling the rows.

    On skewed numbers, either alone is too small in one direction.
    """
    (mean, n, variance), (other_mean, m, other_variance) = first, second
    gap = np.abs(mean - other_mean)
    gap[gap < 1e-12 * np.abs(mean)] = 0  # rounding is no change
    with np.errstate(all="ignore"):
        welch = variance / np.maximum(n - 1, 1) + other_variance / np.maximum(m - 1, 1)
        spread = n * variance + m * other_variance + gap**2 * n * m / (n + m)
        shuffled = spread / (n + m - 1) * (1 / n + 1 / m)
        return np.asarray(_erfc(np.nan_to_num(gap / np.sqrt(2 * np.maximum(welch, shuffled)))))
