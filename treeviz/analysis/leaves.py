"""How large and how good each leaf is, by the model's own figures or on other rows."""

from typing import NamedTuple

import numpy as np

from treeviz.analysis.plane.predictors import outcomes_of_nodes
from treeviz.errors import ModelError
from treeviz.model import Tree
from treeviz.model.arrays import Floats, Ints
from treeviz.model.encoding import Rows


class Leaves(NamedTuple):
    """The nodes at which rows end, the largest first."""

    nodes: Ints
    sizes: Floats
    quality: Floats  # the share of rows that is right, or the root mean squared error; or NaN


def leaves_of(tree: Tree, rows: Rows | None, truth: Floats | None, output: int = 0) -> Leaves:
    sizes, quality = _stated(tree, output) if rows is None else _met(tree, rows, truth, output)
    nodes = np.flatnonzero(tree.shape.is_leaf | ((sizes > 0) & (rows is not None)))
    nodes = nodes[np.argsort(-sizes[nodes], kind="stable")]
    return Leaves(nodes, sizes[nodes], np.where(sizes[nodes] > 0, quality[nodes], np.nan))


def _stated(tree: Tree, output: int) -> tuple[Floats, Floats]:
    if tree.rows is None or np.isnan(tree.rows[tree.shape.is_leaf]).any():
        raise ModelError("The tree does not record how many rows its leaves hold. Pass X and y.")
    quality = outcomes_of_nodes(tree, np.arange(tree.n_nodes), output).confidence
    is_variance = tree.about.impurity == "squared error"
    is_own = len(tree.targets) == 1 and tree.about.leaves == "prediction"
    if tree.impurity is not None and is_variance and is_own:
        quality = np.sqrt(np.maximum(tree.impurity, 0))
    return tree.rows, quality


def _met(tree: Tree, rows: Rows, truth: Floats | None, output: int) -> tuple[Floats, Floats]:
    ends = tree.route(rows)
    sizes = np.bincount(ends, minlength=tree.n_nodes).astype(np.float64)
    if truth is None:
        return sizes, np.full(tree.n_nodes, np.nan)
    ends, truth = ends[~np.isnan(truth)], truth[~np.isnan(truth)]
    predicted = outcomes_of_nodes(tree, ends, output).value
    scores = predicted == truth if tree.is_classifier else (predicted - truth) ** 2
    with np.errstate(invalid="ignore"):
        mean = np.bincount(ends, scores, tree.n_nodes) / np.bincount(ends, minlength=tree.n_nodes)
    return sizes, mean if tree.is_classifier else np.sqrt(mean)
