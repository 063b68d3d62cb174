"""Rows that test a model where it is easiest to get wrong."""

import numpy as np
import pandas as pd

from treeviz.model import CategorySplit, NumericSplit, Tree


def trees_of(model):
    return [model] if isinstance(model, Tree) else list(model)


def neighbours(number):
    """A number with the float64 and float32 values on either side of it."""
    with np.errstate(over="ignore"):
        single = np.float32(number)
    near = [number, single]
    for direction in -np.inf, np.inf:
        with np.errstate(over="ignore"):
            near += [np.nextafter(number, direction), np.nextafter(single, np.float32(direction))]
    return [float(value) for value in near if abs(value) < 1e38]


def probe_rows(model, X, *, missing=True, unseen=True, most_splits=150):
    """X, followed by copies of its rows with one value changed.

    For each split of the loaded model, a row that reaches it gets the threshold, the exact cut,
    their neighbours and zero, or each category in turn. It also gets NaN if ``missing``, and an
    unknown category if ``unseen``. X is an array or a pandas frame, and so is the result.
    """
    is_frame = isinstance(X, pd.DataFrame)
    table = X.to_numpy(object) if is_frame else np.asarray(X)
    sites = [(tree, *site) for tree in trees_of(model) for site in _sites(tree, X)]
    rows = list(table)
    for pick in np.random.default_rng(0).permutation(len(sites))[:most_splits]:
        tree, split, row = sites[pick]
        feature = tree.schema[split.feature]
        for value in _values(split, feature, unseen) + [np.nan] * missing:
            rows.append(table[row].astype(object))
            rows[-1][feature.column] = value
    if not is_frame:
        return np.array(rows, object if table.dtype.kind in "OU" else float)
    kinds = {name: _roomy(dtype) for name, dtype in X.dtypes.items()}
    return pd.DataFrame(np.array(rows, object), columns=X.columns).astype(kinds)


def _roomy(dtype):
    """A type like this one that can hold any probe."""
    if isinstance(dtype, pd.CategoricalDtype):
        return "category"
    return float if dtype.kind in "fiu" else object


def _sites(tree, X):
    """Each split, with a row that reaches it if there is one."""
    ends = tree.route(X)
    for node in range(tree.n_nodes):
        if isinstance(split := tree.splits[node], NumericSplit | CategorySplit):
            yield split, ((node <= ends) & (ends < tree.shape.end[node])).argmax()


def _values(split, feature, unseen):
    if isinstance(split, NumericSplit):
        edges = [split.threshold, split.cut, *(feature.also_missing or ())]
        return sorted({0.0, *(value for edge in edges for value in neighbours(edge))})
    is_text = any(isinstance(category, str) for category in feature.categories)
    return [*feature.categories, *["never seen" if is_text else 9999] * unseen]
