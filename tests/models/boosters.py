"""Small fitted boosters of every kind, and what their own libraries say of some rows.

``fitted(name)`` gives a booster and its training rows. Every one in ``NAMES`` can be loaded,
routed and predicted with, by way of ``source(name, folder)``.
"""

import warnings
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from packaging.version import Version

from tests.models.probes import probe_rows

N_ROWS = 240
CITIES = ["Oslo", "北京", "São Paulo", "O'Fallon", "Lima"]


class Fitted(NamedTuple):
    model: Any
    X: Any


def _data():
    random = np.random.default_rng(0)
    numbers = random.normal(size=(N_ROWS, 4)).round(1)
    numbers[random.random(N_ROWS) < 0.3, 2] = 0
    numbers[random.random(N_ROWS) < 0.2, 1] = np.nan
    city, size = random.integers(0, 5, N_ROWS), random.integers(0, 3, N_ROWS)
    a, b, c, _ = numbers.T
    y = a + np.nan_to_num(b, nan=2) + 2 * (c == 0) - (c < 0) + 2 * (city % 2) + size
    frame = pd.DataFrame(numbers[:, :3], columns=["age", "net pay", "debt"])
    frame["city"] = pd.Categorical(np.array(CITIES)[city])
    frame["size"] = pd.Categorical(np.array([30, 7, 12])[size])
    holed = frame.assign(city=frame["city"].mask(random.random(N_ROWS) < 0.1))
    levels = pd.Categorical.from_codes(size, ["low", "mid", "high"], ordered=True)
    tables = {
        "numbers": numbers,
        "codes": np.column_stack([numbers[:, :3], np.array([0, 1, 2, 35, 70])[city]]),
        "frame": holed,
        "ordered": holed.assign(size=levels),
        "text": frame.astype({"city": object, "size": int}),
    }
    third = np.digitize(y, np.quantile(y, [1 / 3, 2 / 3]))
    targets = {
        "number": y + 100,
        "positive": np.exp(y / 4),
        "share": 1 / (1 + np.exp(2 - y)),
        "two": (y > 3).astype(int),
        "three": third,
        "yes or no": np.where(y > 3, "yes", "no"),
        "truth": y > 3,
        "words": np.array(["low", "mid", "高"])[third],
        "gapped": np.array([2.0, 5.0, 11.0])[third],
        "numbers": np.column_stack([y, a]),
        "labels": np.column_stack([y > 3, a > 0]).astype(int),
    }
    return tables, targets


TABLES, TARGETS = _data()
VECTOR = {"multi_strategy": "multi_output_tree"}
CODED = {"enable_categorical": True, "feature_types": ["q", "q", "q", "c"]}
DART = {"booster": "dart", "rate_drop": 0.5, "one_drop": True}
QUANTILES = {"objective": "reg:quantileerror", "quantile_alpha": [0.45, 0.5, 0.55]}
FOREST = {"boosting_type": "rf", "subsample": 0.6, "subsample_freq": 1}
ONE_HOT = {"cat_features": ["city", "size"], "one_hot_max_size": 8}

# A name, then the wrapper (or "train" for the native booster), table, target and parameters.
CATALOGUE = {
    "xgboost regressor": ("Regressor", "numbers", "number", {}),
    "xgboost binary": ("Classifier", "numbers", "two", {}),
    "xgboost multiclass": ("Classifier", "numbers", "three", {}),
    "xgboost softmax": ("Classifier", "numbers", "three", {"objective": "multi:softmax"}),
    "xgboost hinge": ("Classifier", "numbers", "two", {"objective": "binary:hinge"}),
    "xgboost logitraw": ("Classifier", "numbers", "two", {"objective": "binary:logitraw"}),
    "xgboost logistic": ("Regressor", "numbers", "share", {"objective": "reg:logistic"}),
    "xgboost poisson": ("Regressor", "numbers", "positive", {"objective": "count:poisson"}),
    "xgboost gamma": ("Regressor", "numbers", "positive", {"objective": "reg:gamma"}),
    "xgboost tweedie": ("Regressor", "numbers", "positive", {"objective": "reg:tweedie"}),
    "xgboost cox": ("Regressor", "numbers", "positive", {"objective": "survival:cox"}),
    "xgboost quantiles": ("Regressor", "numbers", "number", QUANTILES),
    "xgboost named": ("Regressor", "frame", "number", {"enable_categorical": True}),
    "xgboost coded": ("Regressor", "codes", "number", CODED | {"max_cat_to_onehot": 1}),
    "xgboost zero is missing": ("Regressor", "numbers", "number", {"missing": 0}),
    "xgboost sentinel": ("Regressor", "numbers", "number", {"missing": 0.1}),
    "xgboost named sentinel": (
        "Regressor", "frame", "number", {"enable_categorical": True, "missing": 1},
    ),
    "xgboost dart": ("Classifier", "numbers", "three", DART),
    "xgboost forest": ("RFClassifier", "numbers", "three", {}),
    "xgboost pruned": ("Regressor", "numbers", "number", {"tree_method": "exact", "gamma": 40}),
    "xgboost two outputs": ("Regressor", "numbers", "numbers", {}),
    "xgboost two labels": ("Classifier", "numbers", "labels", {}),
    "xgboost vector leaves": ("Regressor", "numbers", "numbers", VECTOR),
    "xgboost vector classes": ("Classifier", "numbers", "three", VECTOR),
    "xgboost native": ("train", "numbers", "two", {"objective": "binary:logistic"}),
    "lightgbm regressor": ("Regressor", "numbers", "number", {}),
    "lightgbm binary": ("Classifier", "numbers", "yes or no", {"sigmoid": 0.7}),
    "lightgbm multiclass": ("Classifier", "numbers", "words", {}),
    "lightgbm one against all": ("Classifier", "numbers", "three", {"objective": "ova"}),
    "lightgbm poisson": ("Regressor", "numbers", "positive", {"objective": "poisson"}),
    "lightgbm square root": ("Regressor", "numbers", "number", {"reg_sqrt": True}),
    "lightgbm entropy": ("Regressor", "numbers", "share", {"objective": "xentropy"}),
    "lightgbm softplus": ("Regressor", "numbers", "share", {"objective": "xentlambda"}),
    "lightgbm named": ("Regressor", "frame", "number", {}),
    "lightgbm ordered": ("Regressor", "ordered", "number", {}),
    "lightgbm coded": ("Regressor", "codes", "number", {"categorical_column": [3]}),
    "lightgbm zero is missing": ("Regressor", "numbers", "number", {"zero_as_missing": True}),
    "lightgbm no missing": ("Regressor", "numbers", "number", {"use_missing": False}),
    "lightgbm dart": ("Regressor", "numbers", "number", {"boosting_type": "dart", "skip_drop": 0}),
    "lightgbm forest": ("Classifier", "numbers", "words", FOREST),
    "lightgbm one leaf": ("Regressor", "numbers", "number", {"min_split_gain": 1e9}),
    "lightgbm native": ("train", "numbers", "two", {"objective": "binary"}),
    "catboost regressor": ("Regressor", "numbers", "number", {}),
    "catboost binary": ("Classifier", "numbers", "yes or no", {"nan_mode": "Max"}),
    "catboost truth": ("Classifier", "numbers", "truth", {}),
    "catboost multiclass": ("Classifier", "numbers", "words", {}),
    "catboost one against all": (
        "Classifier", "numbers", "gapped", {"loss_function": "MultiClassOneVsAll"},
    ),
    "catboost entropy": ("Classifier", "numbers", "share", {"loss_function": "CrossEntropy"}),
    "catboost poisson": ("Regressor", "numbers", "positive", {"loss_function": "Poisson"}),
    "catboost two outputs": ("Regressor", "numbers", "numbers", {"loss_function": "MultiRMSE"}),
    "catboost two labels": ("Classifier", "numbers", "labels", {"loss_function": "MultiLogloss"}),
    "catboost depthwise": ("Classifier", "numbers", "three", {"grow_policy": "Depthwise"}),
    "catboost lossguide": (
        "Regressor", "numbers", "number", {"grow_policy": "Lossguide", "depth": 6, "max_leaves": 9},
    ),
    "catboost named": ("Regressor", "text", "number", ONE_HOT),
}  # fmt: skip
NAMES = list(CATALOGUE)


def unfitted(library, kind, **parameters):
    """A wrapper with settings that make a few small trees, quietly."""
    if library == "xgboost":
        import xgboost

        small = {"n_estimators": 3, "max_depth": 3, "n_jobs": 1}
        return getattr(xgboost, f"XGB{kind}")(**small | parameters)
    if library == "lightgbm":
        import lightgbm

        small = {"n_estimators": 3, "num_leaves": 9, "learning_rate": 0.5, "n_jobs": 1}
        small |= {"verbose": -1, "min_child_samples": 5, "min_data_per_group": 5}
        return getattr(lightgbm, f"LGBM{kind}")(**small | parameters)
    import catboost

    small = {"iterations": 5, "depth": 4, "learning_rate": 0.5, "thread_count": 1}
    small |= {"verbose": 0, "allow_writing_files": False}
    return getattr(catboost, f"CatBoost{kind}")(**small | parameters)


def _xgboost_loses_accents():
    import xgboost

    return Version(xgboost.__version__) < Version("3.4")


@cache
def fitted(name):
    library = name.split()[0]
    kind, table, target, parameters = CATALOGUE[name]
    X, y = TABLES[table], TARGETS[target]
    if library == "xgboost" and table == "frame" and _xgboost_loses_accents():
        X = X.assign(city=X["city"].cat.rename_categories({"北京": "Tianjin", "São Paulo": "Rio"}))
    with warnings.catch_warnings(action="ignore"):
        model = unfitted(library, kind.replace("train", "Classifier"), **parameters).fit(X, y)
    return Fitted(native(model) if kind == "train" else model, X)


def native(model):
    return (
        model.get_booster() if hasattr(model, "get_booster") else getattr(model, "booster_", model)
    )


def source(name, folder):
    """What to load: the booster, or for CatBoost's categories the one file that names them."""
    model, X = fitted(name)
    if name != "catboost named":
        return model
    from catboost import Pool

    path = folder / "named.json"
    model.save_model(str(path), format="json", pool=Pool(X, cat_features=ONE_HOT["cat_features"]))
    return path


def probes(name, loaded):
    """Rows on and beside every split, in a form that the booster's library accepts."""
    X = fitted(name).X
    if name == "catboost named":  # it takes neither NaN nor floats as categories
        return probe_rows(loaded, X.astype({"size": str})).dropna(subset=["city", "size"])
    rows = probe_rows(loaded, X, unseen=not name.startswith("xgboost named"))
    if name.startswith("xgboost named"):
        return rows.astype(X.dtypes)
    if name.endswith("coded"):
        odd = np.repeat(X[:20], 7, axis=0)
        odd[:, 3] = np.tile([-1, -0.5, 0.5, 1.9, 35.5, 3, 1e10], 20)
        return np.vstack([rows, odd])
    return rows


def leaves(model, X):
    """The library's own leaf ids: a row for a row, a column for a tree."""
    library = type(model).__module__.partition(".")[0]
    if library == "catboost":
        return model.calc_leaf_indexes(X)
    if library == "lightgbm":
        return native(model).predict(X, pred_leaf=True)
    found = model.apply(X) if hasattr(model, "apply") else model.predict(_matrix(X), pred_leaf=True)
    return found.reshape(len(X), -1)


def predictions(model, X):
    """The library's own predictions, and its probabilities or None, in treeviz's layout."""
    if type(model).__name__ == "Booster":  # the catalogue's native boosters are binary
        second = model.predict(_matrix(X) if hasattr(model, "save_raw") else X)
        return (second > 0.5).astype(int), np.column_stack([1 - second, second])
    with warnings.catch_warnings(action="ignore"):
        predicted = np.squeeze(model.predict(X))
        if not hasattr(model, "predict_proba"):
            return predicted, None
        shares = model.predict_proba(X)
    if predicted.ndim > 1:
        return predicted, [np.column_stack([1 - second, second]) for second in shares.T]
    return predicted, shares


def _matrix(X):
    import xgboost

    return xgboost.DMatrix(X, enable_categorical=True)
