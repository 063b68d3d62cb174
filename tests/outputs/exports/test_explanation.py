import math
import operator
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_iris
from sklearn.ensemble import AdaBoostRegressor, IsolationForest
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv
from tests.models import boosters
from tests.outputs.engines import records
from tests.outputs.invented import (
    CLASSES,
    ENSEMBLES,
    NUMBER,
    about,
    answers,
    edge_columns,
    ensemble_from,
    random_tree,
    stump,
    tree_from,
)
from tests.said import notes_of
from treeviz.model import STOP, CategorySplit, Feature, NumericSplit, OpaqueSplit, Schema

IRIS = load_iris()
X = pd.DataFrame(IRIS.data, columns=["a", "b", "length", "width"])
FITTED = DecisionTreeClassifier(max_depth=3, random_state=0).fit(X, IRIS.target_names[IRIS.target])
SIGNS = {"<": operator.lt, "≤": operator.le, ">": operator.gt, "≥": operator.ge}
CITY = Feature("city", categories=("Oslo", "Bergen", "Rome"))


def test_the_text():
    assert str(tv.explain(FITTED, X.iloc[50])).splitlines() == [
        "98% versicolor, against 33% on average",
        "Prediction: versicolor (98%), from 48 training rows",
        "",
        "Because",
        "  width is 1.4, which is > 0.8 and ≤ 1.75",
        "  length is 4.7, which is ≤ 4.95",
        "",
        "What raises and lowers the probability of versicolor, in percentage points",
        "   33.3%  On average",
        "  +54.9   width is 1.4",
        "   +9.7   length is 4.7",
        "   97.9%  This row",
        "",
        "It would be virginica if length were 4.96 instead of 4.7.",
    ]


def test_every_form_of_a_row():
    row = X.iloc[50]
    forms = dict(row), list(row), row.to_numpy(np.float32), X.iloc[[50]], pl.DataFrame([dict(row)])
    assert {str(tv.explain(FITTED, form)) for form in forms} == {str(tv.explain(FITTED, row))}


@given(st.integers(0, 10**6))
def test_each_comparison_is_true_as_printed(seed):
    tree = random_tree(seed, NUMBER, routes=(STOP,))
    for row in records(edge_columns(tree, 15, seed)):
        for reason in tv.explain(tree, row).reasons:
            text = reason.text.replace("−", "-")
            for sign, bound in re.findall(r"([<≤>≥]) (\S+)", text):
                shown = float(re.search(r" is (\S+),", text)[1])
                assert SIGNS[sign](shown, float(bound)), text
                assert shown == reason.value or float(np.float32(shown)) == reason.value


@pytest.mark.parametrize(
    ("feature", "split", "value", "text"),
    [
        (Feature("x"), NumericSplit(0, 4.5), 4.5, "x is 4.5, which is ≤ 4.5"),
        (Feature("x"), NumericSplit(0, 4.5, strict=True), 4.5, "x is 4.5, which is ≥ 4.5"),
        (
            Feature("x"),
            NumericSplit(0, 1.75, float32=True),
            1.75000001,
            "x is 1.75000001, which is < 1.750000059604645",
        ),
        (Feature("x", whole=True), NumericSplit(0, 2.5), 2, "x is 2, which is ≤ 2"),
        (Feature("x", whole=True), NumericSplit(0, 2.5), 2.4, "x is 2.4, which is ≤ 2.5"),
        (Feature("x"), NumericSplit(0, math.inf, missing=1), -3, "x is −3, which is present"),
        (Feature("x"), NumericSplit(0, 1.0, missing=1), None, "x is missing"),
        (
            Feature("x", also_missing=(0, 0)),
            NumericSplit(0, 1.0, missing=1),
            0,
            "x is 0, which counts as missing",
        ),
        (CITY, CategorySplit(0, ((0, 1), (2,))), "Rome", "city is Rome"),
        (
            CITY,
            CategorySplit(0, ((0, 1), (2,))),
            "Oslo",
            "city is Oslo, which is in {Oslo, Bergen}",
        ),
        (CITY, CategorySplit(0, ((0,), ()), 1, 1), "Rome", "city is Rome, which is not Oslo"),
        (
            CITY,
            CategorySplit(0, ((0,), (1,)), unseen=STOP),
            "Lima",
            "city is Lima, a category that the model does not know",
        ),
    ],
)
def test_reasons(feature, split, value, text):
    (reason,) = tv.explain(stump(feature, split), {feature.name: value}).reasons
    assert reason.text == text


@pytest.mark.parametrize("name", ENSEMBLES)
def test_contributions_sum_to_the_raw_score(name):
    model = ENSEMBLES[name]
    columns = edge_columns(model, 8)
    for row, predicted in zip(records(columns), answers(model.predict, columns), strict=True):
        for target in range(len(model.targets) * (predicted is not None)):
            found = tv.explain(model, row, target=target)
            assert found.prediction == (tuple(predicted) if len(model.targets) > 1 else predicted)
            raw = model.predict_raw([row])
            is_plain = model.combining.link == "identity"
            assert found.score in (model.combining.linked(raw) if is_plain else raw)
            assert found.baseline + sum(found.contributions.values()) == about(found.score)
            assert "This row" in str(found)


def test_a_tree_without_counts_gets_reasons_and_no_guesses():
    found = tv.explain({"wind": {"weak": "yes", "strong": "no"}}, {"wind": "weak"})
    assert (found.contributions, found.baseline) == ({}, None)
    assert str(found).startswith("Prediction: yes")
    assert str(found).endswith(
        "  wind is weak\n\nIt would be no if wind were strong instead of weak."
    )


def test_a_wide_ensemble_lists_its_largest_features():
    schema = Schema.of_columns(20)
    rows = np.array([2.0, 1, 1])
    trees = [
        tree_from([-1, 0, 0], [NumericSplit(at, 0.5), None, None], [0, -at, at], schema, rows=rows)
        for at in range(20)
    ]
    found = tv.explain(ensemble_from(trees, NUMBER, weights=(1,) * 20), [1] * 20)
    assert found.reasons[0].feature == "x19"
    assert "  +105  15 other features" in str(found)


def test_a_margin_is_not_called_a_probability():
    fitted, rows = boosters.fitted("xgboost logitraw")
    found = tv.explain(fitted, rows[0])
    assert found.confidence is None
    assert "probability" not in str(found).lower()


def test_a_single_leaf():
    found = tv.explain(tree_from([-1], [None], [0, 1, 0], targets=CLASSES), {"age": 1})
    assert str(found) == "Prediction: b (100%)"


@pytest.mark.parametrize(
    ("model", "row", "message"),
    [
        (FITTED, X, "150 rows"),
        (FITTED, 3, "Pass the row's values"),
        (FITTED, {"length": 1}, "no column 'width'"),
        (FITTED, [1, 1, 1, "wide"], "'wide' is not a number"),
        (stump(CITY, CategorySplit(0, ((0,), (1,)))), {"city": "Rome"}, "no branch for 'Rome'"),
        (stump(CITY, OpaqueSplit("q", ("a", "b"), "Ask.")), {"city": "Rome"}, "cannot be followed"),
    ],
)
def test_refusals(model, row, message):
    with pytest.raises(tv.TreevizError, match=message):
        tv.explain(model, row)


def test_an_isolation_forest_gives_its_score_and_offset():
    forest = IsolationForest(n_estimators=5, contamination=0.1, random_state=0).fit(X)
    scores = forest.score_samples(X)
    text = tv.explain(forest, X.iloc[scores.argmin()]).to_text().replace("−", "-")
    assert f"score is {scores.min():.4g}. Below the offset, {forest.offset_:.4g}," in text
    assert "total path length" in text and "for inlier" not in text


def test_adaboosts_median_is_called_weighted():
    model = tv.load(AdaBoostRegressor(n_estimators=3, random_state=0).fit(X, IRIS.target))
    for notes in tv.explain(model, X.iloc[0]).notes, tv.rules(model).notes, notes_of(model[0]):
        assert "the weighted median" in " ".join(notes)
