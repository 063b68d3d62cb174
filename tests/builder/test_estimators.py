import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.ensemble import AdaBoostClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

import treeviz as tv
from tests.builder.tables import mixed, textbook
from treeviz.builder import batch, examples


@pytest.mark.parametrize(
    "estimator", [*map(tv.TreeClassifier, ["id3", "c4.5", "cart"]), tv.TreeRegressor()], ids=repr
)
def test_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 50


def test_inside_scikit_learns_tools():
    X, y = textbook("tennis")
    grid = {"algorithm": ["id3", "c4.5", "cart"], "max_depth": np.arange(1, 3)}
    assert GridSearchCV(tv.TreeClassifier(), grid, cv=2).fit(X, y).score(X, y) > 0.6
    X, y = mixed(0, classes=2)
    boosted = AdaBoostClassifier(tv.TreeClassifier(max_depth=2), random_state=0)
    assert boosted.fit(X[["fine", "coarse"]], y).score(X[["fine", "coarse"]], y) > 0.9


@pytest.mark.parametrize(
    "convert",
    [
        pd.DataFrame.convert_dtypes,
        pl.from_pandas,
        lambda X: X.astype({"town": "category"}),
        lambda X: X.to_numpy(),
        lambda X: X.to_numpy().tolist(),
        lambda X: X.to_dict("records"),
    ],
)
def test_every_kind_of_table_gives_one_tree(convert):
    X, y = mixed(0, gaps=0.1)
    expected = tv.TreeClassifier("c4.5").fit(X, y).predict_proba(X)
    model = tv.TreeClassifier("c4.5").fit(convert(X), y.tolist())
    assert model.predict_proba(convert(X)).tolist() == expected.tolist()


def test_frames_match_by_name_and_are_not_changed():
    X, y = mixed(0, gaps=0.1)
    before = X.copy(), y.copy()
    model = tv.TreeClassifier().fit(X, y)
    assert X.equals(before[0]) and y.equals(before[1])
    assert model.feature_names_in_.tolist() == list(X)
    assert model.predict(X.iloc[:, ::-1]).tolist() == model.predict(X).tolist()
    assert not hasattr(model.fit(X.to_numpy(), y), "feature_names_in_")


def test_what_the_schema_learns():
    X = pd.DataFrame({"n": [1, None, 3], "x": [0.5, 1, 2], "b": [True, False, True]})
    X["c"] = pd.Categorical([10, 9, 10])
    schema = tv.TreeClassifier().fit(X, [0, 1, 1]).tree_.schema
    assert [(f.whole, f.has_missing, f.categories) for f in schema.features] == [
        (True, True, None),
        (False, False, None),
        (False, False, (False, True)),
        (False, False, (9, 10)),
    ]


@pytest.mark.parametrize("given", [["coarse"], "coarse", [1], np.array([0, 1, 0, 0], bool)])
def test_categorical_features(given):
    schema = tv.TreeClassifier(categorical_features=given).fit(*mixed(0)).tree_.schema
    assert (schema[0].categories, schema[1].categories) == (None, (0, 1, 2, 3))


@pytest.mark.parametrize("algorithm", ["id3", "c4.5", "cart"])
def test_a_saved_model_predicts_alike(algorithm, tmp_path):
    model = tv.TreeClassifier(algorithm).fit(*mixed(0, n=200, gaps=0.2))
    X, _ = mixed(1, gaps=0.2)
    tv.load(model).save(tmp_path / "tree.json")
    for copy in tv.load(tmp_path / "tree.json"), pickle.loads(pickle.dumps(model)):
        assert copy.predict_proba(X).tolist() == model.predict_proba(X).tolist()


@pytest.mark.parametrize(
    "options",
    [
        {"algorithm": "c5"},
        {"criterion": "gini", "algorithm": "c4.5"},
        {"criterion": "squared_error"},
        {"max_depth": -1},
        {"max_depth": 2.5},
        {"max_leaf_nodes": 0},
        {"min_samples_leaf": None},
        {"min_gain": np.nan},
        {"max_features": "half"},
        {"max_features": 1.5},
        {"random_state": "x"},
        {"ccp_alpha": -1},
        {"confidence": 0},
        {"confidence": 0.9},
        {"categorical_features": [True]},
    ],
)
def test_a_bad_option_is_named_even_if_nothing_is_split(options):
    with pytest.raises(tv.OptionError, match=f"^{next(iter(options))} "):
        tv.TreeClassifier(**options).fit([[1, 2]], [0])


@pytest.mark.parametrize(
    ("X", "y", "weights", "message"),
    [
        ([[1], [2]], [0], None, "1 values for 2 rows"),
        ([[1], [2]], ["a", None], None, "y, row 1: the value is missing"),
        ([[1], [2]], [0.5, 1], None, "Use TreeRegressor"),
        ([[1], [2]], [[0], [1, 2]], None, "y"),
        ([[1], [np.inf]], [0, 1], None, "'x0', row 1: the value is infinite"),
        ([[1], [2, 3]], [0, 1], None, "equal length"),
        ([[{}], [{}]], [0, 1], None, "'x0' holds an unhashable"),
        (np.array([1, 2]), [0, 1], None, "Reshape your data"),
        (pd.DataFrame({"a": []}), [], None, "0 rows"),
        (pd.DataFrame({"on": pd.to_datetime([0, 1])}), [0, 1], None, "'on' holds datetime"),
        ([[1], [2]], [0, 1], [1, -1], "sample_weight, row 1"),
    ],
)
def test_bad_data_gets_one_line(X, y, weights, message):
    with pytest.raises(tv.DataError, match=message) as caught:
        tv.TreeClassifier().fit(X, y, weights)
    assert "\n" not in str(caught.value)


def test_the_stated_limits(monkeypatch):
    monkeypatch.setattr(batch, "MAX_FRACTIONS", 10)
    with pytest.raises(tv.DataError, match="fractions of rows"):
        tv.TreeClassifier("id3").fit(*mixed(0, gaps=0.3))
    x = np.arange(int(examples.MAX_ROWS_TIMES_CLASSES**0.5) + 1)
    with pytest.raises(tv.DataError, match="10,001 classes"):
        tv.TreeClassifier().fit(x[:, None], x)


def test_a_sparse_matrix_too_large_to_make_dense_is_refused():
    with pytest.raises(tv.DataError, match=r"20,000 × 20,000 cells.*scikit-learn's tree"):
        tv.TreeClassifier().fit(sparse.eye(20_000, format="csr"), np.arange(20_000) % 2)
