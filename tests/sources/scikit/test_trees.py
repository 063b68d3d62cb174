import copy

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeRegressor

import treeviz as tv
from tests.models.probes import probe_rows
from tests.models.scikit import cases, fitted
from tests.said import notes_of
from tests.sources.scikit.agreement import answers, assert_agrees, assert_exact

IRIS = load_iris(return_X_y=True)


@given(
    st.sampled_from([DecisionTreeRegressor, ExtraTreeRegressor]),
    st.integers(0, 1000),
    st.sampled_from([1e-4, 1, 1e3, 1e12]),
    st.sampled_from([0, 0.2]),
)
def test_random_trees_route_as_the_library_does(kind, seed, size, gaps):
    random = np.random.default_rng(seed)
    X = size * random.normal(size=(40, 4)).round(1)
    X[:, :2][random.random((40, 2)) < gaps] = np.nan
    model = kind(random_state=seed).fit(X, random.random(40), random.integers(0, 4, 40))
    tree = tv.load(model)
    assert_agrees(tree, model, probe_rows(tree, X))
    claimed = [feature.has_missing for feature in tree.schema.features]
    assert not (claimed & ~np.isnan(X).any(axis=0)).any()


def test_names_come_from_the_model():
    tree = tv.load(fitted("classifier with gaps").model)
    assert [feature.name for feature in tree.schema.features] == ["age", "income", "height"]
    assert [feature.has_missing for feature in tree.schema.features] == [True, True, False]
    assert tree.targets[0].classes == ("high", "low", "mid")


def test_a_value_on_the_threshold_goes_left():
    tree = tv.load(DecisionTreeClassifier().fit(np.arange(10).reshape(-1, 1), np.arange(10) > 4))
    assert answers(tree) == ["x0 ≤ 4.5", "x0 > 4.5"]
    assert tree.predict([[4.5]]).tolist() == [False]


def test_a_split_on_missingness_says_so():
    X = np.array([[-1], [1], [np.nan], [np.nan]])
    tree = tv.load(DecisionTreeClassifier().fit(X, [0, 0, 1, 1]))
    assert answers(tree) == ["x0 is present", "x0 is missing"]


def test_rows_and_weight_stay_apart():
    tree = tv.load(DecisionTreeClassifier(class_weight={0: 5}).fit(*IRIS))
    assert (tree.rows[0], tree.weight[0], tree.about.weight) == (150, 350, "weight")
    np.testing.assert_allclose(tree.value[0], [5 / 7, 1 / 7, 1 / 7])
    assert tv.load(DecisionTreeClassifier().fit(*IRIS)).weight is None


def test_gain_is_the_fall_in_impurity():
    tree = tv.load(DecisionTreeClassifier(criterion="log_loss", max_depth=1).fit(*IRIS))
    assert tree.about.impurity == "entropy"
    np.testing.assert_allclose(tree.gain, [np.log2(3) - 2 / 3, np.nan, np.nan])


def test_weighted_gains_are_the_librarys_importances():
    model = fitted("weighted classifier").model
    tree = tv.load(model)
    inner = ~tree.shape.is_leaf
    totals = np.bincount(tree.splits.feature[inner], (tree.gain * tree.weight)[inner])
    np.testing.assert_allclose(totals / totals.sum(), model.feature_importances_)


def test_sparse_rows():
    X = sparse.random(60, 8, density=0.3, random_state=0, format="csr")
    model = DecisionTreeRegressor().fit(X, np.arange(60))
    tree = tv.load(model)
    assert_agrees(tree, model, X)
    assert not any(feature.has_missing for feature in tree.schema.features)


@pytest.mark.sklearn_1_10
@pytest.mark.parametrize("splitter", ["best", "random"])
def test_a_hundred_categories_keep_their_names(splitter):
    names = [f"level {at}" for at in range(100)]
    X = pd.DataFrame({"level": pd.Categorical(names, names[::-1])})
    model = DecisionTreeClassifier(categorical_features="from_dtype", splitter=splitter)
    tree = tv.load(model.fit(X, np.arange(100) % 2))
    assert set(tree.schema[0].categories) == set(names)
    assert_agrees(tree, model, probe_rows(tree, X, most_splits=2))


def test_a_tree_taken_out_of_a_forest():
    case = fitted("extra trees")
    member = case.model.estimators_[1]
    assert_agrees(tv.load(member), member, case.probes(tv.load(member)))


@pytest.mark.sklearn_1_10
@pytest.mark.parametrize("name", ["forest with categories", "extra trees with categories"])
def test_a_tree_taken_out_of_a_forest_reads_codes(name):
    case = fitted(name)
    member = case.model.estimators_[1]
    tree = tv.load(member)
    assert "codes" in notes_of(tree)[0]
    codes = case.model._preprocess_X(case.X, reset=False)
    np.testing.assert_array_equal(tree.apply(codes), case.model.apply(case.X)[:, 1])


def test_a_frozen_model():
    model = DecisionTreeClassifier().fit(*IRIS)
    assert_agrees(tv.load(FrozenEstimator(model)), model, IRIS[0])


@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeClassifier(),
        RandomForestClassifier(),
        GridSearchCV(DecisionTreeClassifier(), {}),
        make_pipeline(StandardScaler(), DecisionTreeClassifier()),
    ],
)
def test_an_unfitted_model(model):
    with pytest.raises(tv.ModelError, match=f"{type(model).__name__} is not fitted"):
        tv.load(model)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (LogisticRegression(max_iter=500), "LogisticRegression is not a tree model"),
        (BaggingClassifier(LogisticRegression(max_iter=500), 2), "made of LogisticRegression"),
        (OneVsRestClassifier(DecisionTreeClassifier()), "its answers are not this model's"),
        (GridSearchCV(DecisionTreeClassifier(), {}, refit=False), "refit=False"),
        (make_pipeline(StandardScaler(), "passthrough"), "only transforms"),
    ],
)
def test_other_models_are_refused_by_name(model, message):
    with pytest.raises(tv.ModelError, match=message):
        tv.load(model.fit(*IRIS))


def pruned_by_hand(estimator, both_children):
    """As recipes do it: some nodes lose their children, and nothing else is told."""
    nodes = estimator.tree_
    for node in np.flatnonzero(nodes.children_left >= 0)[2::3]:
        nodes.children_left[node] = -1
        if both_children:
            nodes.children_right[node] = -1


@pytest.mark.parametrize("both_children", [False, True])
@pytest.mark.parametrize(
    "name",
    cases(["classifier with gaps", "best-first regressor", "categories", "forest", "bagging"])
    + cases(["boosting", "adaboost regressor", "isolation", "one-hot"]),
)
def test_trees_pruned_by_hand(name, both_children, tmp_path):
    case = copy.deepcopy(fitted(name))
    final = case.model[-1] if hasattr(case.model, "steps") else case.model
    members = list(np.ravel(final.estimators_)) if hasattr(final, "estimators_") else [final]
    for member in members:
        pruned_by_hand(member, both_children)
    loaded, _ = assert_exact(case, tmp_path)
    first = loaded if isinstance(loaded, tv.Tree) else loaded[0]
    assert first.n_nodes < members[0].tree_.node_count


def test_a_leaf_that_is_given_another_value_by_hand():
    case = copy.deepcopy(fitted("classifier"))
    pruned_by_hand(case.model, both_children=True)
    leaves = case.model.tree_.children_left < 0
    case.model.tree_.value[leaves] = case.model.tree_.value[leaves, :, ::-1]
    assert_agrees(tv.load(case.model), case.model, case.X)
