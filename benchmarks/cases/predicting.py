"""Routing rows through scikit-learn's models, and loading them."""

import numpy as np
import pandas as pd
from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv
from benchmarks.harness import Case

ROWS, TRAINING_ROWS, WITHIN_THREE_TIMES = 1_000_000, 20_000, 1 / 3


def cases():
    random = np.random.default_rng(0)
    X = random.normal(size=(ROWS, 10))
    y = (X[:, 0] * X[:, 1] + X[:, 2] + random.normal(size=ROWS))[:TRAINING_ROWS] > 0
    frame = pd.DataFrame(X).add_prefix("column ")
    for kind, rows in ("array", X), ("frame", frame):
        for depth in 4, None:
            model = DecisionTreeClassifier(max_depth=depth, random_state=0).fit(rows[: len(y)], y)
            yield _beside(f"depth {model.get_depth()}, {kind}", model, "apply", rows)
    forest = ensemble.RandomForestClassifier(50, max_depth=10, random_state=0)
    yield _beside("forest of 50", forest.fit(X[:2000], y[:2000]), "predict", X[:100_000])
    booster = ensemble.HistGradientBoostingClassifier(max_iter=50, early_stopping=False)
    yield _beside("50 boosted trees", booster.fit(X[: len(y)], y), "predict", X[:100_000])
    booster = ensemble.GradientBoostingClassifier().fit(X[:2000], y[:2000])
    yield _beside("100 boosted trees of depth 3", booster, "predict", X[:100_000])
    calibrated = CalibratedClassifierCV(forest, method="isotonic").fit(X[:2000], y[:2000])
    yield _beside("5 calibrated forests of 50", calibrated, "predict_proba", X[:20_000])
    yield from _pipelines(frame[:100_000], y, random)
    yield from _loading(X, y)


def _beside(what, model, method, rows):
    ours, theirs = getattr(tv.load(model), method), getattr(model, method)
    job = f"{method}, {len(rows):,} rows, {what}"
    return Case(job, lambda: ours(rows), "scikit-learn", lambda: theirs(rows), WITHIN_THREE_TIMES)


def _pipelines(frame, y, random):
    frame = frame.assign(city=random.integers(50, size=len(frame)).astype(str))
    y = y ^ (frame.city[: len(y)].str.len() == 1) ^ (frame.city[: len(y)] == "20")
    steps = make_column_transformer((OneHotEncoder(), ["city"]), remainder=StandardScaler())
    model = make_pipeline(steps, DecisionTreeClassifier(max_leaf_nodes=64, random_state=0))
    yield _beside("pipeline", model.fit(frame[: len(y)], y), "predict", frame)
    yield Case("load a pipeline, 127 nodes", lambda: tv.load(model))


def _loading(X, y):
    tree = DecisionTreeClassifier(max_leaf_nodes=64, random_state=0).fit(X[:2000], y[:2000])
    yield Case("load a tree, 127 nodes", lambda: tv.load(tree))
    for model in (
        ensemble.RandomForestClassifier(1000, max_depth=6),
        ensemble.GradientBoostingClassifier(n_estimators=1000),
        ensemble.HistGradientBoostingClassifier(max_iter=1000, min_samples_leaf=5),
    ):
        model.fit(X[:200], y[:200])
        name = f"1,000-tree {type(model).__name__}"
        yield Case(f"load one tree of a {name}", lambda model=model: tv.load(model)[500])
        yield Case(f"load every tree of a {name}", lambda model=model: list(tv.load(model)))
