"""Two trees compared, against their libraries' own predictions."""

import json
import random
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
import xgboost
from hypothesis import given, settings
from scipy.sparse import csr_matrix
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import accuracy_score, root_mean_squared_error
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz as tv
from tests.pictures import dict_trees, iris, words
from treeviz.analysis.comparing import agreement
from treeviz.drawing.scene import Box, Text

TENNIS = {
    "outlook": {
        "sunny": {"humidity": {"high": "no", "normal": "yes"}},
        "overcast": "yes",
        "rain": {"wind": {"strong": "no", "weak": "yes"}},
    }
}
STUDENT = {
    "outlook": {
        "rain": "yes",
        "overcast": "yes",
        "sunny": {"humidity": {"normal": "no", "high": "no"}},
    }
}
RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.integers(0, 50, (900, 3)) / 4, columns=["p", "q", "r"])
AMOUNT = X.p + X.q * (X.r > 5) + RANDOM.normal(size=900)
LABEL = pd.Series(np.where(AMOUNT > 9, "high", "low"), name="label")


def shuffled(tree, order):
    if not isinstance(tree, dict):
        return tree
    return {key: shuffled(tree[key], order) for key in order.sample(list(tree), len(tree))}


@given(dict_trees)
@settings(max_examples=25, deadline=None, derandomize=True)
def test_the_order_of_branches_changes_neither_the_verdict_nor_the_picture(tree):
    found = tv.compare(tree, shuffled(tree, random.Random(0)), max_leaves=None)
    assert found.same and found.differences == []
    cards = [part for *_, part in found.scene.parts if part.card is not None]
    assert [own.marks for own in cards[: len(cards) // 2]] == [
        own.marks for own in cards[len(cards) // 2 :]
    ]


@pytest.mark.parametrize(
    "model",
    [
        lambda: iris(None)[0],
        lambda: DecisionTreeRegressor(max_depth=6).fit(RANDOM.normal(size=(900, 3)), AMOUNT),
        lambda: tv.TreeClassifier(max_depth=4).fit(X.assign(q=X.q.astype(str) + "m"), LABEL),
    ],
)
def test_a_tree_is_the_same_in_every_format(model, tmp_path):
    tv.load(model := model()).save(tmp_path / "tree.json")
    for other in tmp_path / "tree.json", tv.load(model).to_dict():
        assert tv.compare(model, other).differences == []
        assert tv.compare(other, model).same


def test_a_cut_is_the_same_only_if_written_numbers_go_the_same_way():
    model = iris(1)[0]
    feature, cut = model.feature_names_in_[model.tree_.feature[0]], model.tree_.threshold[0]

    def written(low, high, number):
        return {feature: {f"{low}{number}": "setosa", f"{high}{number}": "versicolor"}}

    assert tv.compare(model, written("<", ">=", 2.45)).same
    assert tv.compare(model, written("<=", ">", cut)).same
    assert not tv.compare(model, written("<=", ">", 2.45)).same
    assert tv.compare(model, written("<", ">=", 2.5)).differences == [
        f"At the root, A asks whether {feature} < 2.45, but B asks whether {feature} < 2.5."
    ]


def test_a_cut_between_two_codes_is_a_split_on_them():
    model = DecisionTreeClassifier().fit(pd.DataFrame({"fins": [0, 1]}), ["no", "yes"])
    assert tv.compare(model, {"fins": {1: "yes", 0: "no"}}).same
    assert not tv.compare(model, {"fins": {0: "yes", 1: "no"}}).same


def test_the_topmost_differences_are_worded():
    assert tv.compare(TENNIS, STUDENT).differences == [
        "Where outlook = rain, A splits on wind, but B predicts yes.",
        "Where outlook = sunny and humidity = normal, A predicts yes, but B predicts no.",
    ]
    lacking = {"outlook": {key: TENNIS["outlook"][key] for key in ("rain", "sunny")}}
    assert tv.compare(TENNIS, lacking, names=["key", "Li"]).differences == [
        "At the root, key has the branch (outlook = overcast), but Li has no such branch."
    ]


def test_another_way_for_missing_values_is_a_difference():
    rows = pd.DataFrame({"p": [0, 0, 1, 1, np.nan]})
    a, b = (DecisionTreeClassifier().fit(rows, [0, 0, 1, 1, last]) for last in (0, 1))
    found = tv.compare(a, b, rows)
    assert "A sends a missing p with" in found.differences[0]
    assert [own[:4] for own in found.groups] == [("p is missing", 1, 1, (0, 1))]


def test_the_picture_rings_and_numbers_the_partings():
    found = tv.compare(TENNIS, STUDENT)
    parts = [part for *_, part in found.scene.parts]
    titles = {
        part.card: next(mark.text for mark in part.marks if isinstance(mark, Text))
        for part in parts
        if part.card is not None
    }
    rings = [own for own in parts if [type(mark) for mark in own.marks] == [Box]]
    assert [titles[own.moves_with] for own in rings] == ["yes", "wind", "no", "yes"]
    assert words(found.scene).count("2") == 3


def test_a_number_has_one_colour_in_both_trees():
    a, b = ({"p": {"u": 1.5, "v": 2.5, "w": last}} for last in (3.5, 90.5))
    cards = [part for *_, part in tv.compare(a, b).scene.parts if part.card is not None]
    assert cards[2].marks == cards[6].marks


@cache
def fitted(kind, seed):
    y = LABEL if "Classifier" in kind.__name__ else AMOUNT
    more = {"n_estimators": 4} if "Forest" in kind.__name__ else {}
    rows = slice(300 * seed, 300 * seed + 300)
    return kind(max_depth=3, random_state=seed, **more).fit(X[rows], y[rows])


def meeting(rule, rows):
    query = re.sub(r"\((.*?(\b[pqr]\b).*?) or missing\)", r"(\1 or \2 != \2)", rule)
    return rows.eval(
        re.sub(r"(\w) is missing", r"\1 != \1", query).replace("≤", "<=").replace("≥", ">=")
    )


@pytest.mark.parametrize(
    "kinds",
    [
        (DecisionTreeClassifier, DecisionTreeClassifier),
        (DecisionTreeClassifier, RandomForestClassifier),
        (DecisionTreeRegressor, DecisionTreeRegressor),
        (RandomForestRegressor, RandomForestRegressor),
    ],
)
def test_figures_and_rules_are_true_of_held_out_rows_with_gaps(kinds, monkeypatch, tmp_path):
    monkeypatch.setattr(agreement, "SAMPLE", 200)
    monkeypatch.setattr("treeviz.data.batches.BATCH_ROWS", 70)
    models = [fitted(kind, seed) for seed, kind in enumerate(kinds)]
    is_class = hasattr(models[0], "classes_")
    rows = X[600:].mask(np.random.default_rng(1).random((300, 3)) < 0.05)
    y = (LABEL if is_class else AMOUNT)[600:]
    found, said = tv.compare(*models, rows, y), [own.predict(rows) for own in models]
    score = accuracy_score if is_class else root_mean_squared_error
    assert found.scores == pytest.approx([score(y, own) for own in said])
    assert found.agreement == pytest.approx(np.mean(said[0] == said[1]))
    assert ("a sample of 200 rows" in str(found)) == ("Forest" in kinds[1].__name__)
    assert found.groups
    for group in found.groups:
        met = meeting(f"({group.rule})" if " and " not in group.rule else group.rule, rows)
        assert met.sum() == group.n_met
        if is_class:
            both = (said[0] == group.answers[0]) & (said[1] == group.answers[1])
            assert (met & both).sum() == group.n_rows
        else:
            assert [own[met].mean() for own in said] == pytest.approx(group.answers)
    rows.assign(truth=y).to_parquet(tmp_path / "rows.parquet", index=False)
    assert str(tv.compare(*models, tmp_path / "rows.parquet", "truth")) == str(found)


def test_models_with_other_columns_and_classes_read_one_file(tmp_path):
    (path := tmp_path / "days.csv").write_text(
        "outlook,humidity,wind,play\nsunny,high,weak,no\nfog,high,weak,maybe\nrain,high,strong,no\n"
    )
    found = tv.compare(TENNIS, {"wind": {"weak": "maybe", "strong": "no"}}, path, "play")
    assert found.scores == pytest.approx((2 / 3, 2 / 3)) and found.agreement == pytest.approx(1 / 3)
    assert {own.answers for own in found.groups} == {(None, "maybe"), ("no", "maybe")}


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, RandomForestClassifier])
def test_rules_on_dates_are_dates(kind, tmp_path):
    days = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=90)})
    options = {"n_estimators": 2, "bootstrap": False} if kind is RandomForestClassifier else {}
    a, b = (kind(**options).fit(days, days.day.dt.month >= first) for first in (2, 3))
    days.to_parquet(tmp_path / "days.parquet")
    for rows in days, tmp_path / "days.parquet":
        (group,) = tv.compare(a, b, rows).groups
        assert re.fullmatch("2024-01-31.* < day ≤ 2024-02-29.*", group.rule) and group.n_rows == 29


def test_each_model_reads_a_sparse_matrix_in_its_own_way():
    rows, y = csr_matrix(X.to_numpy() * (X.to_numpy() > 6)), (LABEL == "high") * 1
    a = DecisionTreeClassifier(max_depth=3, random_state=0).fit(rows, y)
    b = xgboost.XGBClassifier(n_estimators=3, max_depth=2).fit(rows, y)
    assert tv.compare(a, b, rows).agreement == pytest.approx(
        np.mean(a.predict(rows) == b.predict(rows))
    )


def test_ensembles_are_the_same_only_if_all_their_parts_are(tmp_path):
    def boosted(n_estimators=3, **options):
        return xgboost.XGBRegressor(n_estimators=n_estimators, max_depth=2, **options).fit(
            X, AMOUNT
        )

    (model := boosted()).save_model(tmp_path / "model.json")
    assert tv.compare(model, tmp_path / "model.json").same
    assert tv.compare(model, boosted(4)).differences == ["A has 3 trees, but B has 4 trees."]
    assert tv.compare(model, boosted(4), tree=2).same
    assert (
        "combine their trees differently" in tv.compare(model, boosted(base_score=0)).differences[0]
    )


def test_classes_and_numbers_are_not_scored_together():
    a, b = fitted(DecisionTreeClassifier, 0), fitted(DecisionTreeRegressor, 0)
    assert not tv.compare(a, b).same
    with pytest.raises(tv.ModelError, match="both one number"):
        tv.compare(a, b, X)
    coded = DecisionTreeClassifier(max_depth=1).fit(X, (LABEL == "low") * 1)
    with pytest.raises(tv.ModelError, match="share no class"):
        tv.compare(a, coded, X)
    named = tv.compare(a, coded, X, class_names=["high", "low"])
    assert named.agreement == pytest.approx(np.mean((a.predict(X) == "low") == coded.predict(X)))


def test_the_command_exits_as_diff_does(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, tree in ("a.json", TENNIS), ("b.json", STUDENT):
        (tmp_path / name).write_text(json.dumps(tree))
    assert run("compare", "a.json", "a.json").exit_code == 0
    done = run("compare", "a.json", "b.json", "-o", "out.pptx", "--language", "zh")
    assert (done.exit_code, done.stdout.splitlines()[0]) == (1, "A 与 B 有 2 处不同")
    assert (tmp_path / "out.pptx").exists()
    for trouble in ["no.json"], ["b.json", "-o", "x.html"], ["b.json", "--theme", "x"], []:
        done = run("compare", "a.json", *trouble)
        assert (done.exit_code, done.stdout) == (2, "") and "Traceback" not in done.stderr
