"""Rates, segments and drift, beside the same figures from pandas."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv
from benchmarks.harness import Case


def table(n_rows, seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 8))
    return X, X[:, :4].sum(axis=1) + random.logistic(size=n_rows) > 4


def grouped(model, *tables):
    return [pd.Series(y).groupby(model.apply(X)).agg(["size", "mean"]) for X, y in tables]


def cases():
    model = DecisionTreeClassifier(max_leaf_nodes=14, random_state=0).fit(*table(20_000, 0))
    for n_rows in 20_000, 1_000_000:
        before, after = table(n_rows, 1), table(n_rows, 2)
        segments = partial(tv.rules, model, *before, event=True)
        drift = partial(tv.drift, model, before, after)
        yield Case(
            f"Segments, {n_rows:,} rows", segments, "pandas", partial(grouped, model, before)
        )
        yield Case(
            f"Drift, {n_rows:,} rows", drift, "pandas", partial(grouped, model, before, after)
        )
