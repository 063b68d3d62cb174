"""DecisionTree and ExtraTree estimators."""

from typing import Any

import numpy as np

from treeviz.model import About, Schema, Shape, Splits, Target, Tree
from treeviz.model.labels import as_label


def read_tree(estimator: Any) -> Tree:
    inner = estimator.tree_
    shape, order = Shape.of_binary(inner.children_left, inner.children_right)
    splits = Splits.of_columns(
        inner.feature, inner.threshold, float32=True, missing=1 - inner.missing_go_to_left
    )
    classes = getattr(estimator, "classes_", None)
    rows, weight = inner.n_node_samples[order].astype(float), inner.weighted_n_node_samples[order]
    return Tree(
        Schema.of_columns(estimator.n_features_in_, getattr(estimator, "feature_names_in_", None)),
        (Target(classes=None if classes is None else tuple(map(as_label, classes))),),
        shape,
        splits.take(order),
        inner.value[order, 0],
        ids=order,
        rows=rows,
        weight=None if np.array_equal(rows, weight) else weight,
        impurity=inner.impurity[order],
        about=About(type(estimator).__name__, impurity=estimator.criterion),
    )
