"""Rows held as float32, as a sparse matrix or under unusual labels, against the library."""

import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from lightgbm import LGBMRegressor
from scipy import sparse
from sklearn import preprocessing as steps
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

import treeviz as tv

pytestmark = pytest.mark.filterwarnings("ignore")
Standard = steps.StandardScaler
FINALS = {
    "tree": DecisionTreeRegressor(random_state=0),
    "xgboost": XGBRegressor(n_estimators=3, n_jobs=1),
    "lightgbm": LGBMRegressor(n_estimators=2, min_child_samples=2, n_jobs=1, verbose=-1),
}


def quantiles(**options):
    return steps.QuantileTransformer(n_quantiles=20, **options)


def bins(**options):
    return steps.KBinsDiscretizer(8, encode="ordinal", strategy="uniform", **options)


def apart(first, second="passthrough", **options):
    return make_column_transformer((first, [0, 1]), (second, [2, 3])).set_params(**options)


def measurements(seed, size=300):
    """Values on a grid, so that new rows fall on the midpoints between old ones."""
    random = np.random.default_rng(seed)
    X = np.round(random.normal([50, 26, 5, 0], [13, 4, 0.5, 2], (size, 4)), 1)
    X[:, 0] = X[:, 0].round()
    return X, X @ [0.1, 0.3, 2, 0.5] + random.normal(size=size)


def fitted(transformers, final, X, y):
    with warnings.catch_warnings(action="ignore"):
        return make_pipeline(*map(clone, transformers), clone(FINALS[final])).fit(X, y)


def assert_same(model, tables, folder):
    """As loaded, saved, and once it is fitted to the rows and saved."""
    loaded = tv.load(model)
    loaded.save(folder / "all.json")
    saved = tv.load(folder / "all.json")
    for X in tables:
        saved.for_data(X).save(folder / "own.json")
        for ours in loaded, saved, loaded.for_data(X), tv.load(folder / "own.json"):
            np.testing.assert_allclose(ours.predict(X), model.predict(X), rtol=1e-5, atol=1e-5)


DENSE = {
    "standard": [Standard()],
    "min-max": [steps.MinMaxScaler((-2.1, 3.3), clip=True)],
    "robust": [steps.RobustScaler()],
    "max-abs": [steps.MaxAbsScaler()],
    "power": [steps.PowerTransformer()],
    "quantile": [quantiles(output_distribution="normal")],
    "binarizer": [steps.Binarizer(threshold=5.1)],
    "bins": [bins()],
    "float32 bins": [bins(dtype=np.float32), Standard()],
    "two scalers": [Standard(), steps.MinMaxScaler()],
    "selected": [SelectKBest(f_regression, k=3), Standard()],
    "apart": [apart(Standard(), steps.RobustScaler(), transformer_weights={"robustscaler": 0.3})],
    "apart, then together": [apart(Standard()), steps.MinMaxScaler()],
    "union": [make_union(Standard(), "passthrough"), Standard()],
}


@pytest.mark.parametrize("final", FINALS)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", DENSE)
def test_float32_and_float64_rows_through_scalers(name, dtype, final, tmp_path):
    X, y = measurements(0)
    model = fitted(DENSE[name], final, X.astype(dtype), y)
    rows = np.vstack([X, measurements(1)[0]])
    assert_same(model, [rows, rows.astype("float32")], tmp_path)


MIXES = [
    ["float32"] * 4,
    ["int64", "float32", "float32", "float32"],
    ["int8", "float32", "float32", "float32"],
    ["float32", "float32", "float64", "float32"],
    ["Int8", "float32", "Float32", "float32"],
]


@pytest.mark.parametrize("output", ["default", "pandas"])
@pytest.mark.parametrize("name", ["standard", "selected", "apart", "apart, then together"])
def test_frames_of_mixed_dtypes(name, output, tmp_path):
    X, y = measurements(0)
    frames = [pd.DataFrame(X, columns=list("abcd")).astype(dict(zip("abcd", m))) for m in MIXES]  # noqa: B905
    for training in frames[:2]:
        model = make_pipeline(*map(clone, DENSE[name]), clone(FINALS["xgboost"]))
        model.set_output(transform=output).fit(training, y)
        assert_same(model, frames, tmp_path)


def test_polars_frames_and_lists_of_float32(tmp_path):
    X, y = measurements(0)
    model = fitted([Standard()], "xgboost", X.astype("float32"), y)
    assert_same(model, [pl.DataFrame(X.astype("float32")), list(X.astype("float32"))], tmp_path)


@pytest.mark.parametrize("marker", [np.nan, -9.9])
def test_float32_rows_through_an_imputer(marker, tmp_path):
    X, y = measurements(0)
    X[::5], y[::5] = marker, 30
    for dtype in "float32", "float64":
        imputer = SimpleImputer(missing_values=marker, add_indicator=True)
        model = fitted([imputer, Standard()], "xgboost", X.astype(dtype), y)
        assert_same(model, [X, X.astype("float32")], tmp_path)


@pytest.mark.parametrize("name", ["standard", "min-max", "robust"])
def test_a_threshold_for_float32_rows_is_stated_as_the_short_training_value(name):
    X, y = measurements(0)
    model = tv.load(fitted(DENSE[name], "xgboost", X.astype("float32"), y))
    for tree in model.for_data(X.astype("float32")):
        for node in np.flatnonzero(~tree.shape.is_leaf):
            low_side = tree.condition(node + 1)
            number, is_below = tree.schema[low_side.feature].stated(low_side.high)
            assert float(number) in X[:, low_side.feature] and not is_below


def test_float16_rows_are_refused_by_name():
    X, y = measurements(0)
    with pytest.raises(tv.DataError, match="float16"):
        tv.load(fitted([Standard()], "tree", X, y)).predict(X.astype("float16"))


def test_cuts_for_float32_survive_pickling_and_renaming():
    X, y = measurements(0)
    X = X.astype("float32")
    model = fitted([Standard()], "xgboost", X, y)
    again = pickle.loads(pickle.dumps(tv.load(model, feature_names=list("abcd"))))
    np.testing.assert_allclose(again.predict(X), model.predict(X), rtol=1e-5)


SPARSE = {
    "imputer": [SimpleImputer()],
    "imputer of zeros": [SimpleImputer(strategy="constant")],
    "indicator": [SimpleImputer(add_indicator=True), steps.MaxAbsScaler()],
    "max-abs": [steps.MaxAbsScaler()],
    "standard": [Standard(with_mean=False)],
    "robust": [steps.RobustScaler(with_centering=False)],
    "selector": [SelectKBest(f_regression, k=3)],
    "binarizer": [steps.Binarizer(threshold=0.5)],
    "quantile": [quantiles(output_distribution="normal")],
    "uniform quantile": [quantiles()],
    "imputed quantile": [SimpleImputer(), quantiles(output_distribution="normal")],
    "made dense": [apart(steps.MaxAbsScaler(), sparse_threshold=0)],
    "quantile made dense": [apart(quantiles(output_distribution="normal"), sparse_threshold=0)],
    "kept sparse": [apart(steps.MaxAbsScaler(), sparse_threshold=1)],
    "quantile after joining": [apart(steps.MaxAbsScaler(), sparse_threshold=1), quantiles()],
    "union": [make_union(steps.MaxAbsScaler(), "passthrough")],
}


@pytest.mark.parametrize("final", FINALS)
@pytest.mark.parametrize("name", SPARSE)
def test_sparse_rows_through_a_pipeline(name, final, tmp_path):
    random = np.random.default_rng(0)
    least = 0 if "quantile" in name else [0, -0.3, 0, -0.3]
    X = (random.random((400, 4)) + least).round(2) * (random.random((400, 4)) < 0.6)
    y = X.sum(axis=1) + (X == 0) @ [3, 2, -2, 1]
    if "imput" in name or name == "indicator":
        X[::7, :2], y[::7] = np.nan, -5
    model = fitted(SPARSE[name], final, sparse.csr_matrix(X[:300]), y[:300])
    stored = sparse.csr_matrix(X)
    stored.data[::11] = 0
    tables = [sparse.csr_matrix(X), sparse.csr_array(X.astype("float32")), stored]
    takes_dense = not getattr(model[0], "sparse_output_", False)
    assert_same(model, tables + [X] * takes_dense, tmp_path)


@pytest.mark.parametrize("name", ["max-abs", "quantile"])
def test_a_frame_of_sparse_columns(name, tmp_path):
    X, y = measurements(0)
    frame = pd.DataFrame(np.where(X.mean(axis=0) < X, X, 0)).astype(pd.SparseDtype(float, 0))
    assert_same(fitted(SPARSE[name], "xgboost", frame, y), [frame], tmp_path)


def test_one_hot_columns_through_quantiles_keep_their_zeros(tmp_path):
    X = pd.DataFrame({"city": list("abcdefgh") * 10, "size": np.arange(80) % 5})
    parts = (steps.OneHotEncoder(), ["city"]), (steps.MinMaxScaler(), ["size"])
    joiner = make_column_transformer(*parts, sparse_threshold=1)
    for final in FINALS:
        model = fitted([joiner, quantiles(output_distribution="normal")], final, X, X.index % 40)
        assert_same(model, [X], tmp_path)


def test_numbered_columns_are_read_by_position_after_fitting_on_names(tmp_path):
    X, y = measurements(0)
    model = DecisionTreeRegressor().fit(pd.DataFrame(X, columns=list("abcd")), y)
    assert_same(model, [pd.DataFrame(X, columns=[2, 0, 3, 1])], tmp_path)


def test_xgboost_joins_the_levels_of_a_label(tmp_path):
    X, y = measurements(0)
    frame = pd.DataFrame(X, columns=LABELS["two levels"])
    model, exported = clone(FINALS["xgboost"]).fit(frame, y), {}
    assert_same(model, [frame], tmp_path)
    exec(tv.to_python(model), exported)
    assert exported["predict"](frame.iloc[0].to_dict()) == pytest.approx(model.predict(frame)[0])


LABELS = {
    "shuffled numbers": [2, 0, 3, 1],
    "numbers from one": [1, 2, 3, 4],
    "years": [2021, 2020, 2023, 2022],
    "two levels": pd.MultiIndex.from_product([["b", "a"], ["y", "x"]]),
    "two levels of numbers": pd.MultiIndex.from_product([[1, 0], [1, 0]]),
}


@pytest.mark.parametrize("labels", LABELS)
def test_labels_that_are_not_text_are_read_by_position(labels, tmp_path):
    X, y = measurements(0)
    frame = pd.DataFrame(X, columns=LABELS[labels])
    tables = [frame, frame.iloc[:, ::-1], X]
    for model in (
        DecisionTreeRegressor().fit(frame, y),
        RandomForestRegressor(2).fit(X, y),
        fitted([apart(Standard())], "tree", frame, y),
    ):
        assert_same(model, tables, tmp_path)
        assert tv.explain(model, frame.iloc[3]).prediction == pytest.approx(model.predict(X)[3])
