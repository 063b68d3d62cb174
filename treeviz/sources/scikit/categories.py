"""Splits on categories, as scikit-learn's own trees store them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from treeviz.model import CategorySplit, Feature
from treeviz.model.arrays import Array, Ints
from treeviz.model.labels import Label, as_label, is_missing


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
