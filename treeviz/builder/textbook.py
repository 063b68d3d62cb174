"""The textbooks' measures of a column of labels, for checking a calculation by hand."""

from typing import Any

import numpy as np

from treeviz.builder.examples import as_column, categories_in, read_answers, read_weights
from treeviz.builder.measures import MEASURES, ROWS, SUMS, WEIGHT, Cost, entropy_cost, gini_cost
from treeviz.errors import check_choice, checking_options
from treeviz.model.arrays import Floats
from treeviz.model.encoding import as_numbers
from treeviz.model.labels import Codes


@checking_options()
def entropy(labels: Any, *, weights: Any = None) -> float:
    """The entropy of a column of labels, in bits."""
    return _impurity(entropy_cost, labels, weights)


@checking_options()
def gini(labels: Any, *, weights: Any = None) -> float:
    """The Gini impurity of a column of labels."""
    return _impurity(gini_cost, labels, weights)


@checking_options()
def gain(
    values: Any,
    labels: Any,
    *,
    threshold: float | None = None,
    criterion: str = "entropy",
    weights: Any = None,
) -> float:
    """How far the labels' impurity falls when the rows are split by their values.

    Each distinct value is a branch, unless a ``threshold`` cuts them in two. Rows whose value
    is missing are left out, and the gain is scaled by the share of the rows that remain.
    """
    check_choice("criterion", criterion, ("entropy", "gini"))
    cost = MEASURES[criterion].cost
    tallies = _tallies(_branches(values, threshold), labels, weights)
    known = tallies[:, :-1]
    return max(0.0, float((cost(known.sum(axis=1)) - cost(known).sum()) / tallies[WEIGHT].sum()))


@checking_options()
def gain_ratio(
    values: Any, labels: Any, *, threshold: float | None = None, weights: Any = None
) -> float:
    """The gain over the entropy of the branches' sizes. Missing values count as one branch."""
    gained = gain(values, labels, threshold=threshold, weights=weights)
    branches = np.nan_to_num(_branches(values, threshold), nan=-1)
    split_information = entropy(branches, weights=weights)
    return gained / split_information if split_information else 0.0


def _impurity(cost: Cost, labels: Any, weights: Any) -> float:
    labels = as_column(labels, "labels")
    tally = _tallies(np.zeros(len(labels)), labels, weights)[:, 0]
    return max(0.0, float(cost(tally) / tally[WEIGHT]))


def _branches(values: Any, threshold: float | None) -> Floats:
    """Each row's branch, or NaN if its value is missing."""
    column = as_column(values, "values")
    if threshold is None:
        return Codes(categories_in(column, "values")).of(column)
    numbers = as_numbers(column, "values")
    return np.where(np.isnan(numbers), np.nan, numbers > threshold)


def _tallies(branches: Floats, labels: Any, weights: Any) -> Floats:
    """One tally for each branch, and a last for the rows that take none."""
    labels = read_answers(labels, len(branches), "labels")
    weight = read_weights(weights, len(branches), "weights")
    classes = _branches(labels, None).astype(np.intp)
    branch = np.nan_to_num(branches, nan=-1).astype(np.intp)
    tallies = np.zeros((2 + classes.max() + 1, branch.max() + 2))
    np.add.at(tallies[ROWS], branch, 1)
    np.add.at(tallies[SUMS], (classes, branch), weight / weight.mean())
    tallies[WEIGHT] = tallies[SUMS].sum(axis=0)
    return tallies
