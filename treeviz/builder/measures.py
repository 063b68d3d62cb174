"""How mixed a set of rows is. Logarithms are base 2.

Every measure reads a *tally*: sums over the rows, one kind of sum to a line of the array.

    for classes   rows, weight, weight of class 0, weight of class 1, …
    for numbers   rows, weight, Σ weight·y

Tallies add up, so the tally above a cut is the node's less the one below. Further axes hold
many tallies side by side. A tally's *cost* is its weight times its impurity.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from treeviz.model.arrays import Floats

ROWS, WEIGHT, SUMS = 0, 1, slice(2, None)
TIE = 1e-9  # figures closer than this share of their size differ only by rounding

Cost = Callable[[Floats], Floats]


def entropy_cost(tally: Floats) -> Floats:
    """Entropy is −Σ p log p, where p is each class's share of the weight."""
    return np.asarray(x_log_x(tally[WEIGHT]) - x_log_x(tally[SUMS]).sum(axis=0))


def gini_cost(tally: Floats) -> Floats:
    """Gini is 1 − Σ p²: the chance that two rows drawn at random differ in class."""
    squares = np.einsum("c...,c...->...", tally[SUMS], tally[SUMS])
    return np.asarray(tally[WEIGHT] - squares / np.maximum(tally[WEIGHT], TIE))


def squared_error_cost(tally: Floats) -> Floats:
    """The squared error is Σ weight·y² − (Σ weight·y)² / weight.

    No split changes the first term, so it is left out.
    """
    return np.asarray(-(tally[SUMS][0] ** 2) / np.maximum(tally[WEIGHT], TIE))


class Measure(NamedTuple):
    name: str
    cost: Cost


MEASURES = {
    "entropy": Measure("entropy", entropy_cost),
    "gini": Measure("Gini", gini_cost),
    "squared_error": Measure("squared error", squared_error_cost),
}


def x_log_x(x: Floats) -> Floats:
    """Taken to be 0 at 0."""
    return np.asarray(x * np.log2(np.maximum(x, np.finfo(np.float64).tiny)))
