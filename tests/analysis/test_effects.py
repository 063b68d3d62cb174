"""Partial dependence, against scikit-learn's and against each library's own predictions."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.inspection import partial_dependence
from sklearn.pipeline import make_pipeline

import treeviz as tv
from tests.models import boosters, scikit
from treeviz.analysis.plane import effects
from treeviz.analysis.plane.slices import by_importance
from treeviz.data import bind
from treeviz.outputs.plots.panel import blank_axes

SCIKIT = [
    *("classifier with gaps", "two class outputs", "forest", "forest regressor", "adaboost"),
    *("adaboost regressor", "boosting", "histogram with categories", "poisson histogram"),
    *("isolation", "imputer", "imputer of zeros", "imputed one-hot", "pipeline forest"),
]
BOOSTERS = [
    *("xgboost named", "xgboost sentinel", "xgboost logitraw", "xgboost vector classes"),
    *("lightgbm zero is missing", "lightgbm coded", "lightgbm multiclass", "catboost binary"),
]


def plot(*arguments, **options):
    return tv.plot_effect(*arguments, ax=blank_axes(), **options)


def height(ax, x, line=0):
    xs, ys = [own for own in ax.lines if own.get_gid() == "effect"][line].get_data()
    return ys[:-1][(xs[:-1] < x) & (x <= xs[1:])].item()


def said(ax):
    return next(text for text in ax.texts if text.get_gid() == "note").get_label()


def own_answers(model, X, loaded):
    """Of the first output, as the library gives them."""
    classes = loaded.targets[0].classes
    if (
        classes
        and hasattr(model, "predict_proba")
        and "raw" not in str(vars(model).get("objective"))
    ):
        shares = model.predict_proba(X)
        return shares[0] if isinstance(shares, list) else shares
    answers = model.predict(X).reshape(len(X), -1)[:, :1]
    return answers if classes is None else 1.0 * (answers == np.array(classes))


def check(model, X):
    binding = bind(tv.load(model), X)
    for index in by_importance(binding.model):
        effect, feature = effects.effect_of(binding, index, 1000), binding.model.schema[index]
        middles = (effect.edges[:-1] + effect.edges[1:]) / 2
        middles = middles.round() if effect.span.levels else middles
        named = [np.nan if c != c else feature.categories[int(c)] for c in effect.named if c != -1]
        places = [*middles, *named]
        wide = np.flatnonzero(np.diff(effect.edges) > 1e-5)
        assert len(effect.mean) == len(places)
        for at in [*wide[:: len(wide) // 4 + 1], *range(len(middles), len(places))]:
            changed = X.copy()
            if isinstance(X, np.ndarray):
                changed[:, feature.column] = places[at]
            else:
                kind = X[feature.key].dtype if feature.categories else float
                changed[feature.key] = pd.Series(places[at], X.index, kind)
            expected = own_answers(model, changed, binding.model)[:, effect.columns]
            assert effect.mean[at] == pytest.approx(expected.mean(axis=0), 1e-5, 1e-5)
            if effect.band is not None:
                band = np.quantile(expected, [0.1, 0.9])
                assert effect.band[:, at] == pytest.approx(band, 1e-5, 1e-5)


@pytest.mark.parametrize("name", scikit.cases(SCIKIT))
def test_scikit_learns_models_answer_so_at_each_place(name):
    check(*scikit.fitted(name)[:2])


@pytest.mark.parametrize("name", BOOSTERS)
def test_boosters_answer_so_at_each_place(name):
    check(*boosters.fitted(name)[:2])


def test_so_do_calibrated_and_transformed_models():
    X, score = scikit.people(scikit.NUMBERS)
    booster = HistGradientBoostingClassifier(max_iter=3)
    check(CalibratedClassifierCV(booster, cv=2).fit(X, score > 1), X)
    forest = RandomForestRegressor(3, max_depth=3, random_state=0)
    logged = TransformedTargetRegressor(forest, func=np.log, inverse_func=np.exp)
    check(logged.fit(X, np.exp(score)), X)


def test_the_line_is_scikit_learns_and_steps_at_the_models_cuts(monkeypatch):
    monkeypatch.setattr(effects, "CELLS_AT_ONCE", 9000)
    X, score = scikit.people(scikit.NUMBERS)
    X = X.astype(float)
    forest = RandomForestRegressor(4, random_state=0).fit(X, score)
    booster = HistGradientBoostingClassifier(max_iter=8).fit(X, np.digitize(score, [0, 1]))
    for model in booster, forest:
        theirs = partial_dependence(model, X, ["income"], method="brute", grid_resolution=13)
        ax = plot(model, X, "income")
        for line, expected in enumerate(theirs["average"]):
            ours = [height(ax, x, line) for x in theirs["grid_values"][0]]
            assert ours == pytest.approx(expected)
    cuts = {at for own in forest for at in own.tree_.threshold[own.tree_.feature == 1]}
    assert np.unique(ax.lines[0].get_xdata())[1:-1] == pytest.approx(sorted(cuts))


def test_categories_and_gaps_have_places_and_the_event_is_a_probability():
    X, score = scikit.people(gaps=True)
    X = X.astype({"city": "category", "plan": "category"})
    y = np.where(score > 1, "high", "low")
    model = lightgbm.LGBMClassifier(n_estimators=9, min_child_samples=5, verbose=-1).fit(X, y)
    ax = plot(model, X, "city", event="high")
    names = [label.get_text() for label in ax.get_xticklabels()]
    assert names == [*X.city.cat.categories, "missing"]
    assert ax.get_ylabel() == "probability of high"
    in_oslo = X.assign(city=pd.Series("Oslo", X.index, X.city.dtype))
    assert height(ax, names.index("Oslo")) == pytest.approx(
        model.predict_proba(in_oslo)[:, 0].mean()
    )
    ax = plot(model, X, "income")
    assert ax.get_xticklabels()[-1].get_text() == "missing"
    expected = model.predict_proba(X.assign(income=np.nan))[:, 1].mean()
    assert height(ax, ax.get_xticks()[-1]) == pytest.approx(expected)
    assert "50 random rows of 240" in said(plot(model, X, max_rows=50))
    with pytest.raises(tv.OptionError, match="no class 'medium'"):
        plot(model, X, event="medium")


def test_a_place_where_some_row_has_no_route_is_blank():
    tree = {"a": {"p": {"b": {"x": "yes", "y": "no"}}, "q": {"b": {"x": "no", "z": "yes"}}}}
    X = pd.DataFrame({"a": [*"ppqqq"], "b": [*"xyxzx"]})
    ax = plot(tree, X, "b", event="yes")
    assert [height(ax, at) for at in range(3)] == pytest.approx([0.4, np.nan, np.nan], nan_ok=True)
    assert "Blank" in said(ax) and ax.get_ylabel() == "share predicted as yes"


def test_an_estimator_that_cannot_be_read_is_asked():
    X, score = scikit.people(scikit.NUMBERS)
    model = make_pipeline(PCA(), RandomForestRegressor(3, random_state=0)).fit(X, score)
    ax = plot(model, X, "height")
    x = ax.lines[0].get_xdata()[40:42].mean()
    assert height(ax, x) == pytest.approx(model.predict(X.assign(height=x)).mean())
    assert "Sampled on a grid" in said(ax)


def test_of_many_classes_the_likeliest_are_drawn():
    X = np.random.default_rng(0).normal(size=(600, 2))
    y = (4 * X.sum(axis=1)).round()
    forest = RandomForestClassifier(5, max_depth=5, random_state=0).fit(X, y)
    ax, likeliest = plot(forest, X, 0), np.sort(np.argsort(-forest.predict_proba(X).mean(0))[:12])
    expected = forest.predict_proba(np.c_[np.full(600, 0.3), X[:, 1]]).mean(axis=0)[likeliest]
    assert [height(ax, 0.3, line) for line in range(12)] == pytest.approx(expected)
    assert len([line for line in ax.lines if line.get_gid() == "effect"]) == 12


@pytest.mark.parametrize("n_values", [13, 30, 45, 100, 333])
@pytest.mark.parametrize("grid", [1, 10, 0.1])
def test_evenly_spread_round_numbers_get_level_bars(n_values, grid):
    X = grid * np.tile(np.arange(18, 18 + n_values), 3)[:, np.newaxis]
    ax = plot(RandomForestRegressor(2, max_depth=2, random_state=0).fit(X, X[:, 0]), X, 0)
    (bars,) = (own for own in ax.patches if own.get_gid() == "rows")
    heights = np.trim_zeros(bars.get_xy()[1::4, 1])
    assert len(heights) >= min(n_values, 35)
    assert set(heights[1:-1]) == {heights.max()}
