"""An ensemble's report opens with the whole model."""

import base64
import re

import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.ensemble import AdaBoostRegressor
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(300, 4)).round(6), columns=["a<b>", "b", "c", "d"])
SCORE = X.b + 2 * X.d + X.c / 2


def images(page):
    return [
        base64.b64decode(own).decode() for own in re.findall(r'light"[^>]*base64,([^"]*)', page)
    ]


@pytest.mark.parametrize("cuts", [[2.5], [-1, 1]])
def test_it_ranks_by_xgboosts_shap_values_before_any_single_tree(cuts):
    y = np.digitize(SCORE, cuts)
    model = xgboost.XGBClassifier(n_estimators=3, max_depth=3, n_jobs=1).fit(X.to_numpy(), y)
    report = tv.report(model, X, y)
    theirs = model.get_booster().predict(xgboost.DMatrix(X.to_numpy()), pred_contribs=True)
    amounts = pd.Series(np.abs(theirs).reshape(-1, 5).sum(axis=0)[:4], X.columns)
    amounts = amounts[amounts > 0].sort_values(ascending=False)
    assert [name for name, *_ in report.whole.bars] == list(amounts.index)
    assert [bar[2] for bar in report.whole.bars] == pytest.approx(
        list(amounts / amounts.max()), 1e-4
    )
    page = report.to_html()
    titles = re.findall("<h2>(.*?)</h2>", page)
    assert titles[:2] == ["The whole model, roughly, as one tree", "Feature importance"]
    assert titles[2:6] == [*(f"Effect of {name}" for name in amounts.index[:3]), "Trees"]
    assert page.count('id="importance"') == 1 and "a<b>" not in page
    assert "held-out rows" in images(page)[0]


def test_it_holds_no_value_of_a_single_row():
    kinds = pd.Categorical([f"person {at}" for at in range(60)] + [*"pq"] * 120)
    rows, y = X[["d"]].assign(k=kinds), X.d + 3 * (kinds == "p")
    model = xgboost.XGBRegressor(n_estimators=2, max_depth=2, enable_categorical=True, n_jobs=1)
    whole = tv.report(model.fit(rows, y), rows).whole
    shown = "".join(base64.b64decode(p.light).decode() for p in [whole.surrogate, *whole.effects])
    assert len(whole.effects) == 2 and "60 rows are of rarer" in shown
    words = str(re.findall(r"<!-- (.*?) -->|>([^<>]+)</text>", shown))
    assert "person" not in shown and not any(f"{abs(value)}" in words for value in rows.d)


def test_a_part_that_cannot_be_made_says_why_and_one_tree_has_none():
    model = AdaBoostRegressor(n_estimators=2, random_state=0).fit(X, SCORE)
    page = tv.report(model, X[:9]).to_html()
    assert "at least 12 rows" in page and "no SHAP values" in page
    assert page.count("Effect of") and 'id="importance"' in page
    assert not tv.report(DecisionTreeRegressor(max_depth=2).fit(X, SCORE), X).whole.effects


def test_a_members_picture_leads_with_what_it_is_a_part_of():
    booster = xgboost.XGBClassifier(n_estimators=3, max_depth=2, n_jobs=1)
    said = str(tv.draw(booster.fit(X.to_numpy(), SCORE > 0), tree=1))
    assert said.splitlines()[1] == "One of 3 trees: its leaves add to a row's score for class 1"
    numbers = xgboost.XGBRegressor(n_estimators=3, max_depth=2, n_jobs=1).fit(X.to_numpy(), SCORE)
    assert "One of 3 trees: the model adds up their leaves to score a row" in str(tv.draw(numbers))
    assert "margin" not in said and "Cover measures" in said
    voters = AdaBoostRegressor(n_estimators=2, random_state=0).fit(X, SCORE)
    assert (
        str(tv.draw(voters)).splitlines()[1] == "One of 2 trees: the model combines their answers"
    )
