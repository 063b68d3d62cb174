"""DecisionTree and ExtraTree estimators, alone or inside an ensemble."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from treeviz.model import REFUSE, About, CategorySplit, Schema, Shape, Splits, Target, Tree
from treeviz.model.arrays import Array, Bools, Floats, Ints
from treeviz.model.labels import as_label
from treeviz.model.notes import Note
from treeviz.sources.scikit import categories

IMPURITIES = {
    "gini": "Gini",
    "log_loss": "entropy",
    "squared_error": "squared error",
    "friedman_mse": "squared error",
    "absolute_error": "absolute error",
    "poisson": "half Poisson deviance",
}
CATEGORY_ROUTES = {1: categories.bitset_routes, 2: categories.hash_routes}  # by ``split_kind``


def read_tree(estimator: Any) -> Tree:
    known = categories.native_categories(estimator)
    schema = schema_of(estimator, known, features_with_missing(estimator.tree_))
    if known and not categories.has_encoder(estimator):
        tree = read_nodes(estimator, schema, targets_of(estimator), unseen_is_missing=False)
        return tree.relabelled(about=replace(tree.about, notes=(Note("category_codes"),)))
    return read_nodes(estimator, schema, targets_of(estimator))


def schema_of(estimator: Any, known: Mapping[int, Array], had_missing: Iterable[int]) -> Schema:
    schema = Schema.of_columns(
        estimator.n_features_in_, getattr(estimator, "feature_names_in_", None)
    )
    changes: dict[int, dict[str, Any]] = {column: {"has_missing": True} for column in had_missing}
    for column, values in known.items():
        labels = categories.labels_of(values)
        changes[column] = {"categories": labels, "has_missing": len(labels) < len(values)}
    return replace(schema.updated(changes), counts_time=True)


def targets_of(estimator: Any) -> tuple[Target, ...]:
    classes = getattr(estimator, "classes_", None)
    if classes is None:
        return (Target(),) * getattr(estimator, "n_outputs_", 1)
    each = classes if isinstance(classes, list) else [classes]
    return tuple(Target(classes=tuple(map(as_label, own))) for own in each)


def met_missing(left: Array, right: Array, rows: Array, to_left: Array, threshold: Array) -> Bools:
    """Which splits must have met missing values: without any, they go to the larger child."""
    return np.asarray((to_left != (rows[left] > rows[right])) | (threshold == np.inf))


def features_with_missing(nodes: Any) -> Ints:
    left, right = nodes.children_left, nodes.children_right
    met = met_missing(left, right, nodes.n_node_samples, nodes.missing_go_to_left, nodes.threshold)
    return np.asarray(nodes.feature[met & (left >= 0)])


def read_nodes(
    estimator: Any,
    schema: Schema,
    targets: tuple[Target, ...],
    *,
    columns: Ints | None = None,
    value: Floats | None = None,
    takes_missing: bool = True,
    unseen_is_missing: bool = True,
) -> Tree:
    """Read a tree that was fitted on these ``columns`` of the schema, or on all of them.

    ``value``, in the estimator's order of nodes, stands in for the values that it stores.
    """
    nodes = estimator.tree_
    shape, order = Shape.of_binary(nodes.children_left, nodes.children_right)
    feature = np.where(nodes.children_left < 0, -1, nodes.feature)  # pruning by hand leaves it set
    if columns is not None:
        feature = np.where(feature >= 0, columns[np.maximum(feature, 0)], -1)
    missing = 1 - nodes.missing_go_to_left.astype(np.intp)
    if not (takes_missing and estimator._support_missing_values(None)):
        missing[:] = REFUSE
    unseen = missing if unseen_is_missing else np.full_like(missing, REFUSE)
    others = _category_splits(estimator, schema, feature, missing, unseen)
    splits = Splits.of_columns(
        feature, nodes.threshold, float32=True, missing=missing, others=others
    )
    if value is None:
        value = np.hstack([nodes.value[:, at, : each.width] for at, each in enumerate(targets)])
    rows, weight = nodes.n_node_samples[order].astype(float), nodes.weighted_n_node_samples[order]
    impurity = nodes.impurity[order]
    criterion = estimator.criterion if isinstance(estimator.criterion, str) else "impurity"
    return Tree(
        schema,
        targets,
        shape,
        splits.take(order),
        value[order],
        ids=order,
        rows=rows,
        weight=None if np.array_equal(rows, weight) else weight,
        impurity=impurity,
        gain=_gain(shape, impurity, weight),
        about=About(type(estimator).__name__, impurity=IMPURITIES.get(criterion, criterion)),
    )


def _gain(shape: Shape, impurity: Floats, weight: Floats) -> Floats:
    """A node's impurity less the weighted mean of its children's."""
    below = np.bincount(shape.parent[1:], (impurity * weight)[1:], len(shape))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(shape.is_leaf, np.nan, impurity - below / weight)


def _category_splits(
    estimator: Any, schema: Schema, feature: Ints, missing: Ints, unseen: Ints
) -> dict[int, CategorySplit]:
    known = categories.native_categories(estimator)
    if not known:
        return {}
    nodes, splits = estimator.tree_, {}
    kinds, words, own_feature = nodes.split_kind, nodes._left_cat_bitset, nodes.feature
    for node in np.flatnonzero((kinds > 0) & (feature >= 0)).tolist():
        own, shared, stranger = own_feature.item(node), feature.item(node), unseen.item(node)
        routes = CATEGORY_ROUTES[kinds.item(node)](words[node], nodes._n_categories[own])
        if categories.has_encoder(estimator):
            routes = categories.recoded(routes, known[own], schema[shared], stranger)
        splits[node] = categories.category_split(shared, routes, missing.item(node), stranger)
    return splits
