"""A tree as the nested dicts of the textbooks."""

from typing import Any

import numpy as np

from treeviz.model.conditions import Interval, Members
from treeviz.model.splits import OpaqueSplit
from treeviz.model.tree import Tree


def to_nested(tree: Tree) -> Any:
    """Statistics and routes for missing values have no place in this form, and are left out."""
    leaves = np.flatnonzero(tree.shape.is_leaf)
    built = dict(zip(leaves.tolist(), tree.prediction(leaves).tolist(), strict=True))
    for node in reversed(range(tree.n_nodes)):
        split = tree.splits[node]
        if split is None:
            continue
        edges: dict[Any, Any] = {}
        for child in tree.shape.children(node):
            edges.update(dict.fromkeys(_keys(tree, child), built.pop(child)))
        if isinstance(split, OpaqueSplit):
            built[node] = {split.question: edges}
        else:
            feature = tree.schema[split.feature]
            unnamed = feature.key is None and feature.name == f"x{feature.column}"
            built[node] = {feature.column if unnamed else feature.name: edges}
    return built[0]


def _keys(tree: Tree, node: int) -> list[Any]:
    condition = tree.condition(node)
    if isinstance(condition, Interval):
        boundary = condition.low or condition.high
        assert boundary
        number, is_below = boundary.stated()
        signs = ("<=", ">") if is_below else ("<", ">=")
        return [signs[condition.low is not None] + number]
    if isinstance(condition, Members):
        categories = tree.schema[condition.feature].categories or ()
        labels = tuple(categories[code] for code in sorted(condition.codes))
        # A tuple is a group of categories, and None takes every other value.
        return [*([labels] if len(labels) > 1 else labels), *[None] * condition.unseen]
    return [condition.answer or f"branch {tree.shape.branch[node] + 1}"]
