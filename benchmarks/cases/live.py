"""Models whose steps or categories only the live model can work out."""

from functools import partial

import catboost
import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv
from benchmarks.harness import Case

ROWS = 10_000


def cases():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.lognormal(size=(ROWS, 10))).add_prefix("x")
    y = X["x0"] + X["x1"] + random.normal(size=ROWS) > 3
    for name, step in ("PCA", PCA(5)), ("log1p", FunctionTransformer(np.log1p)):
        pipeline = make_pipeline(step, DecisionTreeClassifier(max_depth=4)).fit(X, y)
        yield Case(f"SVG with {ROWS:,} rows, after {name}", partial(_svg, pipeline, X, y))
    X = X.assign(x0=X["x0"].round().astype(int), x1=X["x1"].round().astype(int))
    booster = catboost.CatBoostClassifier(100, verbose=0, allow_writing_files=False, thread_count=1)
    booster.fit(X, y, cat_features=["x0", "x1"])
    yield Case(f"SVG with {ROWS:,} rows, CatBoost's categories", partial(_svg, booster, X, y))
    job, ours = f"predict, {ROWS:,} rows with categories, 100 trees", tv.load(booster).predict
    yield Case(job, partial(ours, X), "CatBoost", partial(booster.predict, X))


def _svg(model, X, y):
    return tv.draw(model, X, y).to_svg()
