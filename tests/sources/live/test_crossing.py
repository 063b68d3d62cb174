"""Estimators × steps × containers × dtypes. Each outcome is "agrees" or "refuses by name"."""

import random
import re
import warnings
from collections import Counter

import catboost
import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import scipy.sparse
import xgboost
from sklearn import ensemble, preprocessing, tree
from sklearn.base import is_classifier
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import VarianceThreshold
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.pipeline import make_pipeline

import treeviz as tv
from treeviz.model import InexactError

FEW = {"n_estimators": 3, "random_state": 0}
ESTIMATORS = [
    lambda: tree.DecisionTreeClassifier(random_state=0),
    lambda: tree.ExtraTreeRegressor(random_state=0),
    lambda: ensemble.RandomForestClassifier(**FEW),
    lambda: ensemble.BaggingRegressor(max_features=0.8, **FEW),
    lambda: ensemble.AdaBoostClassifier(**FEW),
    lambda: ensemble.GradientBoostingRegressor(**FEW),
    lambda: ensemble.HistGradientBoostingClassifier(max_iter=3, min_samples_leaf=3),
    lambda: xgboost.XGBRegressor(n_jobs=1, **FEW),
    lambda: xgboost.XGBClassifier(n_jobs=1, missing=0, **FEW),
    lambda: lightgbm.LGBMClassifier(n_jobs=1, verbose=-1, min_child_samples=3, **FEW),
    lambda: catboost.CatBoostRegressor(verbose=0, allow_writing_files=False, thread_count=1, **FEW),
    lambda: tv.TreeRegressor(max_depth=4),
]
STEPS = [
    preprocessing.StandardScaler,
    preprocessing.MinMaxScaler,
    preprocessing.MaxAbsScaler,
    preprocessing.RobustScaler,
    preprocessing.PowerTransformer,
    preprocessing.Binarizer,
    lambda: preprocessing.QuantileTransformer(n_quantiles=9, output_distribution="normal"),
    lambda: preprocessing.KBinsDiscretizer(4, strategy="uniform"),
    lambda: SimpleImputer(add_indicator=True),
    VarianceThreshold,
    lambda: preprocessing.FunctionTransformer(np.log1p),
    lambda: preprocessing.FunctionTransformer(np.negative),
    lambda: preprocessing.FunctionTransformer(np.sin),
    lambda: preprocessing.PolynomialFeatures(include_bias=False),
    KNNImputer,
    lambda: PCA(2, random_state=0),
    lambda: make_column_transformer(
        (preprocessing.OneHotEncoder(handle_unknown="ignore"), [2]), remainder="passthrough"
    ),
    lambda: make_column_transformer((preprocessing.MaxAbsScaler(), [1, 0]), ("passthrough", [3])),
]
NAMES = ["a", "b c", "数", "d"]
CONTAINERS = {
    "array": lambda X: X,
    "fortran": np.asfortranarray,
    "lists": lambda X: X.tolist(),
    "csr": scipy.sparse.csr_matrix,
    "csc": scipy.sparse.csc_array,
    "pandas": lambda X: pd.DataFrame(X, columns=NAMES),
    "numbered": lambda X: pd.DataFrame(X, columns=[2, 0, 3, 1]),
    "nullable": lambda X: pd.DataFrame(X, columns=NAMES).convert_dtypes(),
    "polars": lambda X: pl.DataFrame(X, schema=NAMES, orient="row"),
}
DTYPES = "float64", "float32", "int64", "int16"


def table(seed, dtype, has_gaps):
    own = np.random.default_rng(seed)
    X = (own.normal(size=(120, 4)) * [1, 40, 1, 9] + [0, 100, 0, 0]).round(1)
    X[:, 2] = own.integers(0, 4, 120)
    X[own.random(X.shape) < 0.2] = 0
    y = X[:, 0] + X[:, 1] / 40 + (X[:, 2] == 1) + 2 * (X[:, 3] == 0)
    if has_gaps and dtype.startswith("float"):
        X[own.random(X.shape) < 0.08] = np.nan
    return X.astype(dtype), y


def outcome(seed, folder):
    dice = random.Random(seed)
    final, steps = dice.choice(ESTIMATORS)(), [make() for make in dice.sample(STEPS, seed % 3)]
    source = make_pipeline(*steps, final) if steps else final
    hold, has_gaps = dice.choice(list(CONTAINERS.values())), dice.random() < 0.4
    X, y = table(seed, dice.choice(DTYPES), has_gaps)
    # Held-out rows and training rows, which lie on the cuts, and not always in the same dtype.
    rows = np.vstack([X, table(seed + 1, X.dtype.name, has_gaps)[0]])
    rows = hold(rows.astype(dice.choice([X.dtype, X.dtype, "float32", "float64"])))
    method = "predict_proba" if is_classifier(final) else "predict"
    try:
        with warnings.catch_warnings(action="ignore"):
            source.fit(hold(X), np.digitize(y, [2, 4]) if is_classifier(final) else y)
            expected = getattr(source, method)(rows)
    except Exception:
        return "the library refuses"
    # The file is saved before any rows are seen, and nothing checks it against the library.
    tv.load(source).save(folder / "model.json")
    for model in tv.load(source), tv.load(folder / "model.json"):
        try:
            found = getattr(model, method)(rows)
        except tv.ModelError as refusal:
            assert not isinstance(refusal, InexactError), seed
            if "Give the pipeline and treeviz a dense" in str(refusal):
                return "refuses"
            assert model.schema.supplier is None, (seed, refusal)
            assert re.search("outputs of ([A-Z]|the earlier steps)", str(refusal)), (seed, refusal)
            return "agrees live"
        np.testing.assert_allclose(found, expected, 1e-5, 1e-5, err_msg=f"seed {seed}")
    return "agrees"


def test_every_crossing_agrees_or_refuses_by_name(tmp_path):
    outcomes = Counter(outcome(seed, tmp_path) for seed in range(200))
    assert outcomes["agrees"] > 110
    assert outcomes["agrees live"] > 15
