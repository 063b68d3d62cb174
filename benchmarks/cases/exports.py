"""Rules, SQL, programs and explanations, from the fitted model to the text."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import shap
import xgboost
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, export_text

import treeviz as tv
from benchmarks.harness import Case, Process

EXPORTS = {
    "Rules": lambda model: tv.rules(model).to_text(),
    "SQL": tv.to_sql,
    "Python": tv.to_python,
    "JavaScript": tv.to_javascript,
    "C": tv.to_c,
}
CLASSES = partial(make_classification, n_features=20, n_informative=10, flip_y=0.05)
UNPRUNED = {
    "300 rows": (RandomForestClassifier, partial(CLASSES, 300)),
    "5,000 rows": (RandomForestClassifier, partial(CLASSES, 5_000)),
    "20,000 rows": (RandomForestClassifier, partial(CLASSES, 20_000)),
    "50,000 rows": (RandomForestClassifier, partial(CLASSES, 50_000)),
    "10,000 numbers": (RandomForestRegressor, partial(make_friedman1, 10_000, noise=1)),
}


def noise(n_rows):
    random = np.random.default_rng(0)
    return random.normal(size=(n_rows, 10)), random.integers(0, 3, n_rows)


def by_shap(model, X):
    return shap.TreeExplainer(model).shap_values(X)


def size_of(export, model):
    return f"{len(export(model).encode()) / 1e6:.3g} MB"


def cases():
    for n_leaves in 64, 5_000, 50_000:
        X, y = noise(3 * n_leaves)
        model = DecisionTreeClassifier(max_leaf_nodes=n_leaves, max_features=2, random_state=0)
        nodes = f"{model.fit(X, y).tree_.node_count:,} nodes"
        peer = partial(export_text, model, max_depth=model.get_depth())
        for name, export in EXPORTS.items():
            size = partial(size_of, export, model)
            job, target = f"{name}, {nodes}", 1 if (name, n_leaves) == ("Rules", 5000) else None
            yield Case(job, partial(export, model), "export_text", peer, target, note=size)
        yield Case(f"Explain a row, {nodes}", partial(tv.explain, model, X[0]))
        if n_leaves == 64:
            with tempfile.TemporaryDirectory() as folder:
                tv.load(model).save(path := Path(folder, "model.json"))
                command = Process("-m", "treeviz", "export", path, "--to", "sql")
                yield Case(f"Whole command, model file to SQL, {nodes}", command)
                command = Process("-m", "treeviz", "export", path, "--to", "c")
                yield Case(f"Whole command, model file to C, {nodes}", command)
    X, y = noise(500)
    forest = RandomForestClassifier(500, max_depth=5, random_state=0).fit(X, y)
    yield Case("SQL, 500 trees", partial(tv.to_sql, forest))
    yield Case("C, 500 trees", partial(tv.to_c, forest))
    yield Case("Explain a row, 500 trees", partial(tv.explain, forest, X[0]))
    X, y = noise(10_000)
    booster = xgboost.XGBRegressor(n_estimators=100, max_depth=6, n_jobs=1).fit(X, y + X[:, 0])
    peer = partial(booster.get_booster().predict, xgboost.DMatrix(X), pred_contribs=True)
    ours = partial(tv.contributions, booster, X)
    yield Case("SHAP values, 10,000 rows, 100 trees", ours, "pred_contribs", peer, target=3)
    for name, (kind, make) in UNPRUNED.items():
        X, y = make(random_state=0)
        forest = kind(100, n_jobs=-1, random_state=0).fit(X, y).set_params(n_jobs=None)
        nodes, loaded = sum(own.tree_.node_count for own in forest), tv.load(forest)
        job, peer = f"100 unpruned trees of {name}, {nodes:,} nodes", partial(by_shap, forest)
        for source, how, target in (forest, "live", 1), (loaded, "loaded", None):
            ours = partial(tv.contributions, source, X[:1])
            yield Case(
                f"SHAP values, one row, {job}, {how}", ours, "shap", partial(peer, X[:1]), target
            )
