"""Regions tile the slice once and agree with the source library's own predictions."""

import numpy as np
import pandas as pd
import pytest
import xgboost
from hypothesis import given
from hypothesis import strategies as st
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from xgboost import XGBRegressor

import treeviz as tv
from treeviz.analysis.plane.predictors import BlackBox
from treeviz.analysis.plane.regions import grid_of, regions_of
from treeviz.analysis.plane.slices import choose_features, slice_through
from treeviz.analysis.plane.views import counted_on_grid, read_rows
from treeviz.data import bind
from treeviz.model.data import columns_of


def sliced(estimator, X, features, at=None):
    model = tv.load(estimator)
    chosen = choose_features(model, features, (1, 2))
    plane = slice_through(
        model,
        chosen,
        None if X is None else read_rows(model, bind(model, X).data.whole, chosen),
        at,
    )
    return plane, regions_of(plane)


def assert_tiled(plane, regions):
    lows, highs = regions.boxes[..., 0], regions.boxes[..., 1]
    assert (lows < highs).all()
    whole = np.prod([span.high - span.low for span in plane.spans])
    assert (highs - lows).prod(axis=1).sum() == pytest.approx(whole)
    corners = highs[:: len(highs) // 300 + 1, np.newaxis]
    assert (((lows < corners) & (corners <= highs)).all(axis=2).sum(axis=1) == 1).all()


def assert_agrees(estimator, X, plane, regions):
    """At each region's two extreme corners, to the last bit."""
    schema = plane.model.schema
    for corner in np.nextafter(regions.boxes[..., 0], np.inf), regions.boxes[..., 1]:
        probes = X.iloc[np.zeros(len(corner), int)].reset_index(drop=True)
        for feature, value in plane.held.items():
            probes[schema[feature].name] = value
        for span, along in zip(plane.spans, corner.T, strict=True):
            if span.slots:
                codes = np.searchsorted(np.arange(span.slots) + 0.5, along)
                along = np.array(span.feature.categories)[codes]
            probes[span.feature.name] = along
        expected = estimator.predict(probes)
        if classes := plane.model.targets[0].classes:
            assert np.array(classes)[regions.value.astype(int)].tolist() == expected.tolist()
            assert regions.confidence == pytest.approx(estimator.predict_proba(probes).max(axis=1))
        else:
            assert regions.value == pytest.approx(expected, abs=1e-5)


def table(seed, size=60):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(size, 3)).round(1), columns=list("abc"))
    return X.mask(random.random(X.shape) < 0.1), random.integers(0, 3, size)


@given(
    seed=st.integers(0, 10**6),
    kind=st.sampled_from([DecisionTreeClassifier, DecisionTreeRegressor]),
    features=st.sampled_from(["a", ("a", "b"), ("c", "a")]),
    at=st.sampled_from([None, {"b": np.nan, "c": 0.45}, {"b": -1, "c": np.nan}]),
)
def test_trees(seed, kind, features, at):
    X, y = table(seed)
    estimator = kind(min_samples_leaf=2, random_state=0).fit(X, y)
    plane, regions = sliced(estimator, X, features, at)
    assert_tiled(plane, regions)
    assert_agrees(estimator, X, plane, regions)
    assert len(regions.cuts) == len(regions.boxes) - 1


@pytest.mark.parametrize("features", ["b", ("a", "b")])
@pytest.mark.parametrize(
    "estimator",
    [
        RandomForestClassifier(5, max_depth=4, random_state=0),
        GradientBoostingRegressor(n_estimators=5),
        XGBRegressor(n_estimators=4, max_depth=3, n_jobs=1),
        LGBMClassifier(n_estimators=3, min_child_samples=5, verbose=-1, n_jobs=1),
        make_pipeline(StandardScaler(), DecisionTreeClassifier(random_state=0)),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_ensembles_and_pipelines(estimator, features):
    X, y = table(1, 100)
    X = X.fillna(0.3)
    plane, regions = sliced(estimator.fit(X, y), X, features)
    assert regions.is_exact
    assert_tiled(plane, regions)
    assert_agrees(estimator, X, plane, regions)


def one_hot_tree():
    columns = make_column_transformer((OneHotEncoder(), ["b", "c"]), remainder="passthrough")
    return make_pipeline(columns, DecisionTreeClassifier(max_depth=5, random_state=0))


@given(
    seed=st.integers(0, 10**6),
    algorithm=st.sampled_from(["id3", "cart", "one-hot"]),
    features=st.sampled_from(["b", ("a", "b"), ("b", "c")]),
)
def test_categories(seed, algorithm, features):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.choice(list("pqrst"), (60, 2)), columns=["b", "c"])
    X["a"], y = random.random(60), random.integers(0, 3, 60)
    estimator = one_hot_tree() if algorithm == "one-hot" else tv.TreeClassifier(algorithm=algorithm)
    plane, regions = sliced(estimator.fit(X, y), X, features)
    assert_tiled(plane, regions)
    assert_agrees(estimator, X, plane, regions)


def test_a_root_on_the_unplotted_feature():
    X = pd.DataFrame(np.random.default_rng(0).random((300, 3)), columns=list("abc"))
    y = np.where(X.c > 0.5, 2 + (X.a > 0.85), X.b > 0.85)
    estimator = DecisionTreeClassifier(random_state=0).fit(X, y)
    for value, axis in (0.1, 1), (0.9, 0):
        plane, regions = sliced(estimator, X, ("a", "b"), {"c": value})
        assert_tiled(plane, regions)
        assert_agrees(estimator, X, plane, regions)
        assert [cut.axis for cut in regions.cuts] == [axis]


def test_too_fine_a_grid_is_thinned():
    X = pd.DataFrame(np.random.default_rng(0).random((600, 2)), columns=list("ab"))
    forest = RandomForestClassifier(4, random_state=0).fit(X, np.arange(600) % 2)
    plane, regions = sliced(forest, X, ("a", "b"))
    assert not regions.is_exact and max(map(len, regions.edges)) <= 202
    assert_tiled(plane, regions)


def test_a_category_without_a_branch_has_no_prediction():
    tree = {
        "sky": {"sun": {"wind": {"calm": "go", "gale": "stay"}}, "rain": {"wind": {"fog": "go"}}}
    }
    plane, regions = sliced(tree, None, ("sky", "wind"))
    assert_tiled(plane, regions)
    areas = np.diff(regions.boxes).prod(axis=1)[:, 0]
    assert areas[np.isnan(regions.value)].sum() == 3


def test_a_held_median_is_short_and_stays_among_the_middle_rows():
    X = pd.DataFrame({"a": np.arange(101.0), "b": 1000 + np.arange(101) / 1e4, "c": np.pi})
    forest = RandomForestClassifier(5, random_state=0).fit(X, X.a > 50)
    plane, _ = sliced(forest, X, "a")
    assert plane.held == {1: 1000.005}


def test_counts_on_a_grid_match_numpy():
    random = np.random.default_rng(0)
    places, groups = random.random((500, 2)), random.integers(0, 3, 500)
    edges = [np.linspace(0, 1, 5), np.linspace(0, 1, 4)]
    middles, kinds, counts = counted_on_grid(places, edges, groups)
    for group in range(3):
        own = kinds == group
        found = np.histogram2d(*middles[own].T, edges, weights=counts[own])[0]
        assert (found == np.histogram2d(*places[groups == group].T, edges)[0]).all()


def test_a_bare_margin_is_not_taken_for_confidence():
    X = np.random.default_rng(0).normal(size=(200, 2))
    booster = xgboost.XGBClassifier(n_estimators=3, objective="binary:logitraw", n_jobs=1)
    model = tv.load(booster.fit(X, X.sum(axis=1) > 0))
    regions = regions_of(slice_through(model, [0, 1], model.encode(X)))
    assert set(regions.value) == {0, 1} and np.isnan(regions.confidence).all()


def test_a_black_box_may_have_several_outputs_of_classes():
    X = np.random.default_rng(0).normal(size=(60, 2))
    estimator = KNeighborsClassifier().fit(X, np.c_[X[:, 0] > 0, np.digitize(X[:, 1], [-1, 1])])
    model = BlackBox.of(estimator, columns_of(X))
    plane = slice_through(model, [0, 1], None)
    for output in 0, 1:
        regions = grid_of(plane, output, 9)
        middles = regions.boxes.mean(axis=2)
        assert (regions.value == estimator.predict(middles)[:, output]).all()
        assert (regions.confidence == estimator.predict_proba(middles)[output].max(axis=1)).all()
