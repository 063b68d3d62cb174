import numpy as np
import pytest
import xgboost
from scipy import stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz as tv
from tests.analysis.loans import fitted, loans
from tests.pictures import iris, words
from treeviz.analysis.chance import Estimate, p_values
from treeviz.drawing.colors import contrast
from treeviz.outputs.html.details import statistics
from treeviz.words.numbers import rate_text

X, Y = loans(3000, 1)
HIT = Y == "default"
WEIGHTS = np.random.default_rng(2).gamma(2, size=len(X))


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_every_nodes_rate_and_interval_are_the_datas(class_weight):
    model = fitted(class_weight)
    rates = tv.draw(model, X, Y, event="default").subject.rates
    for node, reached in enumerate(model.decision_path(X).toarray().T[tv.load(model).ids] > 0):
        own = HIT[reached]
        wilson = stats.binomtest(own.sum(), len(own)).proportion_ci(method="wilson")
        found = rates.rate, rates.lift, rates.capture, *rates.interval
        expected = own.mean(), own.mean() / HIT.mean(), own.sum() / HIT.sum(), *wilson
        assert [column[node] for column in found] == pytest.approx(expected)


def test_with_weights_the_interval_is_on_the_effective_rows():
    rates = tv.draw(fitted(), X, Y, sample_weight=WEIGHTS).subject.rates
    for node, rows in X.groupby(tv.load(fitted()).route(X)).indices.items():
        weights = WEIGHTS[rows]
        rate, size = np.average(HIT[rows], weights=weights), weights.sum() ** 2 / sum(weights**2)
        assert rates.rate[node] == pytest.approx(rate)
        for end in (own[node] for own in rates.interval):  # where the score test just rejects
            z = abs(rate - end) / np.sqrt(end * (1 - end) / size)
            assert stats.norm.sf(z) == pytest.approx(0.025)


def test_without_answers_the_rates_are_the_models_and_say_if_weighted():
    plain, weighted = (str(tv.draw(fitted(own), event="default")) for own in (None, "balanced"))
    assert "The model's own rates" in plain and "intervals" in plain and "by weight" not in plain
    assert "50.0% default overall · by weight" in weighted and "–" not in weighted
    assert "The model's own rates" in str(tv.draw(fitted(), X))
    assert "weight" not in str(tv.draw(fitted("balanced"), X, Y))


@pytest.mark.parametrize("style", ["cards", "classic", "table"])
def test_each_style_gives_every_rate(style):
    picture = tv.draw(fitted(), X, Y, style=style)
    said = " ".join(words(picture.scene))
    for reached in fitted().decision_path(X).toarray().T.astype(bool):
        assert f"{HIT[reached].mean():.1%}" in said


@pytest.mark.parametrize("theme", ["light", "dark", "print"])
@pytest.mark.parametrize("colors", [None, {"default": "navy"}])
def test_the_largest_rate_has_the_strongest_colour(theme, colors):
    colors = colors and {"default": "aqua"} if theme == "dark" else colors
    subject = tv.draw(fitted(), X, Y, theme=theme, colors=colors).subject
    inks = map(subject.palette.color, np.argsort(subject.rates.rate))
    strengths = [contrast(ink, subject.theme.background) for ink in inks]
    assert strengths == sorted(strengths) and strengths[-1] > 2 * strengths[0]


def test_a_folded_branch_pools_its_rows():
    tree = {"k": dict.fromkeys("abcdef", "no")}
    rows, y = [{"k": k} for k in "abcdef" * 10], ["no"] * 60
    y[2:6] = ["yes"] * 4
    tree["k"]["a"] = "yes"
    for style in "cards", "table":
        said = words(tv.draw(tree, rows, y, event="yes", max_leaves=3, style=style).scene)
        assert "10.0%" in " ".join(said)


def test_a_threshold_is_for_the_models_probability():
    model = fitted("balanced")
    subject = tv.draw(model, X, Y, event="default", threshold=0.7).subject
    expected = model.predict_proba(X)[:, 0] >= 0.7
    assert ((subject.tree.predict(X) == "default") == expected).all()


def test_an_ensembles_threshold_is_for_its_whole_probability():
    forest = RandomForestClassifier(3, max_depth=2, random_state=0).fit(X, Y)
    chance = forest.predict_proba(X[:1])[0, 0]
    for threshold, verdict in (chance - 0.001, "default"), (chance + 0.001, "good"):
        said = str(tv.draw(forest, row=X[:1], event="default", threshold=threshold))
        assert f"good in this tree; the whole model predicts {verdict}" in said


def test_a_boosters_rates_need_data():
    booster = xgboost.XGBClassifier(n_estimators=2, max_depth=1).fit(X, HIT)
    said = str(tv.draw(booster, X, HIT.rename("bad"), event=1))
    assert f"{HIT.mean():.1%} of the 3,000 rows given are bad = 1" in said
    assert "to the score)" in said
    with pytest.raises(tv.OptionError, match="event needs rates"):
        tv.draw(booster, event=1)


def test_one_of_many_classes_and_a_leaf_without_rows():
    model, rows, y = iris()
    said = str(tv.draw(model, rows[50:], y[50:], event="virginica"))
    assert "no rate  (0 rows; predicts setosa)" in said and "97.8% virginica" in said
    assert "Rate of" not in str(tv.draw(model)) + str(tv.draw(fitted(), event=""))


def test_the_viewers_panel_gives_a_leafs_rate_and_its_prediction():
    subject = tv.draw(fitted(), X, Y).subject
    panel = dict(statistics(subject, subject.view(None)))
    assert panel["Rate"][0] == f"{HIT.mean():.1%}" and set(panel["Would predict"]) == {"good"}


def test_a_small_rate_keeps_its_digits():
    texts = [rate_text(*pair) for pair in ((0.0003, 0.06), (0.0003, 0.002), (0.99999, 0.5), (0, 0))]
    assert texts == ["<0.1%", "0.03%", "99.9%", "0.0%"]


def test_the_test_of_shares_is_fishers():
    random = np.random.default_rng(0)
    rows = random.choice([1, 7, 60, 3000, 200_000], (2, 60))
    events = random.binomial(rows, random.choice([0.01, 0.5, 0.97], 60))
    first, second = (Estimate(k / n, 1.0 * n) for k, n in zip(events, rows, strict=True))
    for at, only in enumerate(np.eye(60, dtype=bool)):
        table = np.c_[events[:, at], rows[:, at] - events[:, at]]
        tails = [stats.fisher_exact(table, side).pvalue for side in ("less", "greater")]
        assert p_values(first, second, only)[at] == pytest.approx(min(2 * min(tails), 1), 1e-6)


def test_a_move_in_a_small_rate_is_marked():
    rows = np.repeat([[0], [1]], 3300, axis=0)
    before, after = (np.r_[np.arange(3300) < n, np.arange(3300) < 900] for n in (79, 241))
    model = DecisionTreeClassifier().fit(rows, before)
    assert "worse than in training (2.4%)\u00a0▼" in str(tv.draw(model, rows, after))
    assert tv.draw(model, rows, after, event="").subject.worse.tolist() == [False, True, False]


def test_a_mean_is_marked_only_where_it_moved():
    random, rows = np.random.default_rng(0), np.repeat([[0], [1]], 2000, axis=0)
    model = DecisionTreeRegressor().fit(rows, rows[:, 0] + random.normal(size=4000))
    later = 1.2 * rows[:, 0] + random.normal(size=4000)
    assert tv.draw(model, rows, later).subject.worse.tolist() == [False, False, True]
