"""What each feature adds to one row's score on its way down the trees (Saabas's method).

A node's expected value is the mean of the leaves below it, weighted by the training data. Each
step changes that value, and the change goes to the feature that was asked about.
"""

from typing import NamedTuple

import numpy as np

from treeviz.model import Model, Tree
from treeviz.model.arrays import Floats
from treeviz.model.encoding import Rows


class Contributions(NamedTuple):
    """``baseline + by_feature.sum(axis=0)`` is the raw score, with an entry for each column."""

    baseline: Floats
    by_feature: Floats  # NaN where the source has neither counts nor values for its splits


def contributions(model: Model, row: Rows) -> Contributions:
    if isinstance(model, Tree):
        baseline, parts = np.zeros(model.value.shape[1]), [(model, slice(None), model.value)]
    elif model.combining.method == "median":
        median = model.predict_raw(row).item()
        tree = next(tree for tree in model if tree.predict(row).item() == median)
        baseline, parts = np.zeros(1), [(tree, slice(None), tree.value)]
    else:
        baseline = np.array(model.combining.base, np.float64)
        parts = [(tree, *model.contribution(at)) for at, tree in enumerate(model)]
    by_feature = np.zeros((len(model.schema), len(baseline)))
    for tree, columns, values in parts:
        path = tree.shape.path(tree.route(row).item())
        expected = _expected(tree, values, path)
        baseline[columns] += expected[0]
        np.add.at(by_feature[:, columns], tree.splits.feature[path[:-1]], np.diff(expected, axis=0))
    return Contributions(baseline, by_feature)


def _expected(tree: Tree, values: Floats, path: list[int]) -> Floats:
    """The expected value at each node of a path. At its end, that is the node's own value."""
    expected = values[path]
    counts = next((own for own in (tree.cover, tree.weight, tree.rows) if own is not None), None)
    if counts is None or np.isnan(counts[tree.shape.is_leaf]).any():
        return expected
    mass = np.where(tree.shape.is_leaf, counts, 0.0)[:, np.newaxis]
    sums = tree.shape.totals(np.hstack([mass, np.where(mass > 0, values, 0.0) * mass]))[path]
    for at, (total, *own) in enumerate(sums[:-1]):
        if total > 1e-12 * sums[0, 0]:
            expected[at] = np.divide(own, total)
        elif at:  # no training row came here, so nothing new is known
            expected[at] = expected[at - 1]
    return expected
