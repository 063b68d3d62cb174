"""The map of probability and the leaves' rates, against scikit-learn and pandas."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv
from treeviz.analysis.events import Event
from treeviz.analysis.plane.probabilities import probability_map
from treeviz.analysis.plane.views import SliceView
from treeviz.data import bind
from treeviz.outputs.plots.panel import blank_axes

dice = np.random.default_rng(0)
X = dice.normal(size=(1500, 2))
Y = 1 * (X.sum(axis=1) + dice.normal(size=1500) > 2.2)
TREE = DecisionTreeClassifier(max_leaf_nodes=8, random_state=0).fit(X[:800], Y[:800])
FOREST = RandomForestClassifier(3, max_depth=3, random_state=0)
DEPLOYED = FixedThresholdClassifier(CalibratedClassifierCV(FOREST, cv=2), threshold=0.2).fit(X, Y)


def part(ax, name):
    return next((each for each in ax.collections if each.get_gid() == name), None)


@pytest.mark.parametrize(("estimator", "threshold"), [(TREE, 0.1), (DEPLOYED, None)])
def test_the_line_is_crossed_just_where_the_prediction_changes(estimator, threshold):
    ax = tv.plot_boundary(estimator, X, Y, [0, 1], ax=blank_axes(), threshold=threshold)
    lines, places = np.array(part(ax, "cut-off").get_segments()), dice.uniform(-2.5, 2.5, (300, 2))

    def flagged(rows):
        chance = estimator.predict_proba(rows)[:, 1]
        return estimator.predict(rows) == 1 if threshold is None else chance >= threshold

    assert 0 < flagged(places).mean() < 1
    for axis, other in (0, 1), (1, 0):
        starts = np.where(np.arange(2) == axis, -2.6, places)
        at, low, high = lines[:, 0, axis], lines[:, 0, other], lines[:, 1, other]
        ends, beside = places[:, [axis]], places[:, [other]]
        crossed = ((at > -2.6) & (at < ends) & (low < beside) & (beside < high)).sum(axis=1)
        assert (crossed % 2 == (flagged(starts) != flagged(places))).all()


@pytest.mark.parametrize("estimator", [TREE, DEPLOYED])
def test_the_map_holds_the_models_probability(estimator):
    view = SliceView.of(bind(tv.load(estimator), X), [0, 1])
    expected = estimator.predict_proba(view.regions.boxes.mean(axis=2))[:, 1]
    assert probability_map(view, Event(1)).probability == pytest.approx(expected)


def test_a_strip_and_a_stranger_have_a_cut_off_too():
    line = LogisticRegression().fit(X[:, :1], Y)
    ax = tv.plot_boundary(line, X[:, :1], Y, ax=blank_axes(), threshold=0.25)
    (((at, _), _),) = part(ax, "cut-off").get_segments()
    assert line.predict_proba([[at]])[0, 1] == pytest.approx(0.25, abs=0.002)


def test_classes_are_shown_on_request_or_without_probabilities():
    assert part(tv.plot_boundary(TREE, X, Y, ax=blank_axes(), event=""), "cut-off") is None
    bare = LinearSVC().fit(X, Y)
    assert part(tv.plot_boundary(bare, X, Y, ax=blank_axes()), "cut-off") is None
    with pytest.raises(tv.OptionError, match="gives none"):
        tv.plot_boundary(bare, X, Y, ax=blank_axes(), event=1)


def test_the_leaves_rates_are_those_observed():
    ax = tv.plot_leaf_quality(TREE, X[800:], Y[800:], blank_axes(), threshold=0.1)
    groups = pd.Series(Y[800:]).groupby(TREE.apply(X[800:]))
    leaves = [int(label.get_text()) for label in ax.get_xticklabels()]
    heights = [bar.get_height() for bar in ax.patches]
    assert heights == pytest.approx(groups.mean()[leaves].tolist()) == sorted(heights)[::-1]
    drawn = zip(leaves, ax.patches, part(ax, "intervals").get_segments(), strict=True)
    for leaf, bar, line in drawn:
        wilson = binomtest(groups.sum()[leaf], groups.size()[leaf]).proportion_ci(method="wilson")
        assert line[:, 1] == pytest.approx(tuple(wilson), abs=1e-12)
        assert (bar.get_linewidth() > 0) == (TREE.tree_.value[leaf, 0, 1] >= 0.1)


def test_the_leaves_rates_take_weights():
    weights = dice.random(1500)
    ax = tv.plot_leaf_quality(TREE, X, Y, blank_axes(), sample_weight=weights)
    sums = pd.DataFrame({"events": Y * weights, "all": weights}).groupby(TREE.apply(X)).sum()
    expected = sorted(sums.events / sums["all"], reverse=True)
    assert [bar.get_height() for bar in ax.patches] == pytest.approx(expected)
    assert ax.get_ylabel().endswith("by weight")
