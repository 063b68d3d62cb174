"""DecisionTree and ExtraTree estimators, alone or inside an ensemble, with their categories."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from treeviz.model import REFUSE, About, CategorySplit, Feature, Schema, Shape, Splits, Target, Tree
from treeviz.model.arrays import Array, Bools, Floats, Ints
from treeviz.model.labels import Label, as_label, is_missing
from treeviz.model.notes import Note
from treeviz.sources.lineage import library_of

IMPURITIES = {
    "gini": "Gini",
    "log_loss": "entropy",
    "squared_error": "squared error",
    "friedman_mse": "squared error",
    "absolute_error": "absolute error",
    "poisson": "half Poisson deviance",
}


def read_tree(estimator: Any) -> Tree:
    known = native_categories(estimator)
    schema = schema_of(estimator, known, features_with_missing(estimator.tree_))
    are_codes = bool(known) and not has_encoder(estimator)
    notes = (Note("category_codes"),) * are_codes
    return read_nodes(estimator, schema, targets_of(estimator), are_codes=are_codes, notes=notes)


def schema_of(estimator: Any, known: Mapping[int, Array], had_missing: Iterable[int]) -> Schema:
    names = getattr(estimator, "feature_names_in_", None)
    schema = Schema.of_columns(width_of(estimator), names)
    changes: dict[int, dict[str, Any]] = {column: {"has_missing": True} for column in had_missing}
    for column, values in known.items():
        labels = labels_of(values)
        changes[column] = {"categories": labels, "has_missing": len(labels) < len(values)}
    return replace(schema.updated(changes), counts_time=True)


def width_of(estimator: Any) -> int:
    return int(getattr(estimator, "n_features_in_", None) or estimator.n_features_)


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
    if not hasattr(nodes, "missing_go_to_left"):  # a fork of an older scikit-learn
        return np.empty(0, np.intp)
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
    are_codes: bool = False,
    **about: Any,
) -> Tree:
    """Read a tree that was fitted on these ``columns`` of the schema, or on all of them.

    ``value``, in the estimator's order of nodes, stands in for the values that it stores.
    If its categories ``are_codes``, an unseen one has no route. ``about`` holds fields of About.
    """
    nodes = estimator.tree_
    left = nodes.children_left.copy()  # a column of an array of records is slow to read
    shape, order = Shape.of_binary(left, nodes.children_right)
    feature = np.where(left < 0, -1, nodes.feature)  # pruning by hand leaves it set
    if columns is not None:
        feature = np.where(feature >= 0, columns[np.maximum(feature, 0)], -1)
    missing, supports = np.full(len(feature), REFUSE), "_support_missing_values"
    if takes_missing and hasattr(estimator, supports) and getattr(estimator, supports)(None):
        missing = 1 - nodes.missing_go_to_left.astype(np.intp)
    unseen = np.full_like(missing, REFUSE) if are_codes else missing
    own = _category_splits(estimator, schema, feature, missing, unseen)
    single = library_of(type(nodes)) != "econml"  # whose fork reads float64
    splits = Splits.of_columns(
        feature, nodes.threshold, float32=single, missing=missing, others=own
    )
    if value is None:
        value = np.hstack([nodes.value[:, at, : each.width] for at, each in enumerate(targets)])
    if (order[1:] < order[:-1]).any() or len(order) < len(left):
        splits = splits.take(order)
    rows, weight = nodes.n_node_samples[order].astype(float), nodes.weighted_n_node_samples[order]
    impurity = nodes.impurity[order]
    criterion = getattr(estimator, "criterion", None)
    criterion = criterion if isinstance(criterion, str) else "impurity"
    told = About(type(estimator).__name__, impurity=IMPURITIES.get(criterion, criterion), **about)
    # The gain is a node's impurity less the weighted mean of its children's.
    with np.errstate(divide="ignore", invalid="ignore"):
        below = shape.of_children(impurity * weight)
        gain = np.where(shape.is_leaf, np.nan, impurity - below / weight)
    parts = schema, targets, shape, splits, value.take(order, axis=0), order
    weight = None if np.array_equal(rows, weight) else weight
    return Tree(*parts, rows=rows, weight=weight, impurity=impurity, gain=gain, about=told)


def _category_splits(
    estimator: Any, schema: Schema, feature: Ints, missing: Ints, unseen: Ints
) -> dict[int, CategorySplit]:
    known = native_categories(estimator)
    if not known:
        return {}
    nodes, splits = estimator.tree_, {}
    kinds, words, own_feature = nodes.split_kind, nodes._left_cat_bitset, nodes.feature
    for node in np.flatnonzero((kinds > 0) & (feature >= 0)).tolist():
        own, shared, stranger = own_feature.item(node), feature.item(node), unseen.item(node)
        read = {1: bitset_routes, 2: hash_routes}[kinds.item(node)]
        routes = read(words[node], nodes._n_categories[own])
        if has_encoder(estimator):
            routes = recoded(routes, known[own], schema[shared], stranger)
        splits[node] = category_split(shared, routes, missing.item(node), stranger)
    return splits


def is_nan(value: Any) -> bool:
    """Whether an encoder takes this for missing. To it, None is a category like any other."""
    return value is not None and is_missing(value)


def labels_of(categories: Iterable[Any]) -> tuple[Label, ...]:
    return tuple(as_label(category) for category in categories if not is_nan(category))


def native_categories(estimator: Any) -> dict[int, Array]:
    """Each categorical column's values in the order of their codes, with NaN last."""
    if getattr(estimator, "is_categorical_", None) is None:
        return {}
    columns = np.flatnonzero(estimator.is_categorical_).tolist()
    if not has_encoder(estimator):
        return {column: np.arange(estimator.tree_._n_categories[column]) for column in columns}
    encoder = estimator._preprocessor.transformers_[0][1]
    return dict(zip(columns, encoder.categories_, strict=True))


def has_encoder(estimator: Any) -> bool:
    """A forest keeps the encoder to itself, and hands its trees the codes."""
    return getattr(estimator, "_preprocessor", None) is not None


def bitset_routes(words: Array, n_categories: int) -> Ints:
    """Each code's branch. A set bit means left."""
    codes = np.arange(n_categories)
    return np.asarray(1 - (words[codes // 32] >> codes % 32 & 1), np.intp)


def hash_routes(words: Array, n_categories: int) -> Ints:
    """A random split stores only a seed. An odd lowbias32 hash of seed XOR code means left."""
    mixed = np.arange(n_categories, dtype=np.uint32) ^ words[0]
    mixed = (mixed ^ mixed >> 16) * np.uint32(0x7FEB352D)
    mixed = (mixed ^ mixed >> 15) * np.uint32(0x846CA68B)
    return np.asarray(1 - ((mixed ^ mixed >> 16) & 1), np.intp)


def recoded(routes: Ints, own: Array, feature: Feature, unseen: int) -> Ints:
    """Routes by a member's own codes, as routes by the codes of its ensemble's feature."""
    shared = np.full(len(feature.categories or ()), unseen)
    shared[[int(feature.codes[label]) for label in labels_of(own)]] = routes
    return shared


def category_split(
    feature: int, routes: Ints, missing: int, unseen: int, n_branches: int = 2
) -> CategorySplit:
    """The branch for unseen values lists nothing, which keeps a one-of-many split small."""
    groups = tuple(
        () if branch == unseen else tuple(np.flatnonzero(routes == branch).tolist())
        for branch in range(n_branches)
    )
    return CategorySplit(feature, groups, missing, unseen)
