import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import ensemble
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv
from tests.models.scikit import fitted
from tests.said import caption_of, notes_of
from tests.sources.scikit.agreement import assert_agrees


def test_a_forests_tree_tells_rows_from_draws():
    case = fitted("forest")
    tree = tv.load(case.model)[2]
    drawn = case.model.estimators_samples_[2]
    assert (tree.rows[0], tree.weight[0]) == (len(set(drawn)), len(drawn))
    assert tree.about.weight == "draws"
    assert caption_of(tree).startswith("Tree 2 of 4")
    assert tree.targets[0].classes == ("high", "low", "mid")
    assert [feature.has_missing for feature in tree.schema.features] == [True, True, False]


def test_weights_that_are_not_draws_are_not_called_so():
    case = fitted("forest")
    model = ensemble.RandomForestClassifier(2, class_weight="balanced_subsample")
    assert tv.load(model.fit(case.X, case.y))[0].about.weight == "weight"


def test_a_resample_says_that_its_rows_repeat():
    tree = tv.load(fitted("adaboost regressor").model)[1]
    assert (tree.rows[0], tree.weight) == (240, None)
    assert "a row may count more than once" in notes_of(tree)[-1]


def test_only_the_chosen_tree_is_converted():
    for name in "forest", "boosting", "histogram", "pipeline forest":
        model = tv.load(fitted(name).model)
        assert model[3] is model[-len(model) + 3]
        assert list(model._members) == [3]


@pytest.mark.parametrize("name", ["boosting regressor", "quantile boosting", "binary boosting"])
def test_a_boosted_tree_predicts_what_its_round_adds(name):
    model, X, *_ = fitted(name)
    staged = getattr(model, "staged_decision_function", model.staged_predict)
    first, second, *_ = (stage.ravel().copy() for stage in staged(X))
    tree = tv.load(model)[1]
    np.testing.assert_allclose(tree.predict(X), second - first)
    assert tree.about.leaves == "margin"


def test_inner_values_are_kept_only_if_they_average_their_leaves():
    tree = tv.load(fitted("boosting regressor").model)[1]
    sums = tree.shape.totals(tree.value[:, 0] * tree.rows * tree.shape.is_leaf)
    np.testing.assert_allclose(tree.value[:, 0], sums / tree.rows, atol=1e-12)
    for name in "quantile boosting", "boosting", "histogram", "isolation":
        tree = tv.load(fitted(name).model)[1]
        np.testing.assert_array_equal(np.isnan(tree.value[:, 0]), ~tree.shape.is_leaf)


@pytest.mark.parametrize("name", ["boosting", "histogram"])
def test_a_tree_is_chosen_by_round_and_class(name):
    model = tv.load(fitted(name).model)
    assert model[1, "low"] is model[4]
    assert caption_of(model[4]).endswith("round 1, class low")
    assert notes_of(model[4])[1] == "The score then becomes a probability: softmax(score)."


def test_the_base_score_is_on_every_boosted_tree():
    model = ensemble.GradientBoostingRegressor(n_estimators=2).fit([[0], [1]], [99, 102])
    for tree in tv.load(model):
        start, formula = notes_of(tree)
        assert "base score of 100.5," in start and formula == "Prediction = score."
    assert "sigmoid(2 × score)" in notes_of(tv.load(fitted("exponential boosting").model)[0])[1]


def test_an_adaboost_tree_gives_its_weight():
    model = fitted("adaboost").model
    share = 100 * model.estimator_weights_[1] / model.estimator_weights_.sum()
    assert f"has {share:.3g}% of the weight in the vote" in notes_of(tv.load(model)[1])[0]


@pytest.mark.parametrize(
    ("model", "winner"),
    [
        (ensemble.GradientBoostingClassifier(n_estimators=2), "b"),
        (ensemble.HistGradientBoostingClassifier(max_iter=2), "a"),
        (ensemble.RandomForestClassifier(3, bootstrap=False), "a"),
    ],
)
def test_an_even_tie(model, winner):
    model.fit([[0], [0]], ["a", "b"])
    assert tv.load(model).predict([[0]]).tolist() == model.predict([[0]]).tolist() == [winner]


@settings(max_examples=25)
@given(st.integers(0, 10_000), st.sampled_from([3, 6, 7]))
def test_near_ties_fall_as_in_the_library(seed, size):
    random = np.random.default_rng(seed)
    X, y = random.integers(0, 4, (60, 3)).astype(float), random.integers(0, 3, 60)
    model = ensemble.RandomForestClassifier(size, random_state=seed).fit(X, y)
    assert_agrees(tv.load(model), model, np.indices((4, 4, 4)).reshape(3, -1).T, tolerance=0)


def test_sums_that_division_makes_equal_are_a_tie():
    model = ensemble.RandomForestClassifier(3, bootstrap=False).fit([[0], [0]], ["a", "b"])
    low = next(x for x in 1.5 + np.arange(9) * 2.0**-52 if x / 3 == np.nextafter(x, 2) / 3)
    for member, shares in zip(
        model.estimators_, [(1, 0), (0, 1), (low - 1, low - 1 + 2.0**-52)], strict=True
    ):
        member.tree_.value[0, 0] = shares
    loaded = tv.load(model)
    assert loaded.predict_raw([[0]]).argmax() == 1
    assert loaded.predict([[0]]).tolist() == model.predict([[0]]).tolist() == ["a"]


@pytest.mark.parametrize(
    "model",
    [
        ensemble.GradientBoostingRegressor(n_iter_no_change=1, learning_rate=0.9, random_state=0),
        ensemble.HistGradientBoostingRegressor(
            early_stopping=True, n_iter_no_change=1, learning_rate=0.9, random_state=0
        ),
        ensemble.AdaBoostClassifier(),
    ],
)
def test_early_stopping(model):
    X = fitted("classifier").X
    loaded = tv.load(model.fit(X, (X[:, 0] > 50) * 1.0))
    assert len(loaded) < 50
    assert_agrees(loaded, model, X)


@pytest.mark.parametrize("name", ["adaboost", "boosting"])
def test_missing_values_are_refused_where_the_library_refuses_them(name):
    model, X, *_ = fitted(name)
    with pytest.raises(ValueError, match="NaN"):
        model.predict(X * np.nan)
    with pytest.raises(tv.DataError, match="missing"):
        tv.load(model).predict(X * np.nan)


def test_a_start_that_varies_by_row_is_refused():
    _, X, y, *_ = fitted("boosting regressor")
    model = ensemble.GradientBoostingRegressor(n_estimators=2, init=LinearRegression()).fit(X, y)
    loaded = tv.load(model)
    np.testing.assert_array_equal(loaded.apply(X), model.apply(X))
    assert notes_of(loaded[0]) == ()
    with pytest.raises(tv.ModelError, match="LinearRegression"):
        loaded.predict(X)


@pytest.mark.parametrize("rows", [1, 2, 101])
@pytest.mark.parametrize("contamination", ["auto", 0.1, 0.25])
def test_isolation_scores_and_rows_that_lie_on_the_offset(rows, contamination):
    X = fitted("classifier").X[:rows]
    model = ensemble.IsolationForest(n_estimators=7, contamination=contamination).fit(X)
    loaded = tv.load(model)
    assert_agrees(loaded, model, X)
    scores = loaded.combining.linked(loaded.predict_raw(X))[:, 0]
    np.testing.assert_allclose(scores, model.score_samples(X))
    assert (loaded[0].about.leaves, loaded[0].impurity) == ("path length", None)
    with pytest.raises(tv.ModelError, match="scores, not probabilities"):
        loaded.predict_proba(X)


@pytest.mark.sklearn_1_10
def test_a_column_cannot_be_a_category_to_some_trees_only():
    X = np.indices((3, 3)).reshape(2, -1).T
    member = DecisionTreeRegressor(categorical_features=[0])
    model = ensemble.BaggingRegressor(member, bootstrap_features=True, random_state=0)
    with pytest.raises(tv.ModelError, match="category to some trees"):
        tv.load(model.fit(X, range(9)))


@pytest.mark.parametrize("name", ["pipeline histogram", "pipeline forest", "adaboost"])
def test_an_ensemble_can_be_pickled(name, tmp_path):
    case = fitted(name)
    tv.load(case.model).save(tmp_path / "model.json")
    for model in tv.load(case.model), tv.load(tmp_path / "model.json"):
        model.predict(case.X)  # which fills its caches
        copy = pickle.loads(pickle.dumps(model))
        assert_agrees(copy, case.model, case.X)
        assert copy[1].about == pickle.loads(pickle.dumps(model[1])).about == model[1].about
