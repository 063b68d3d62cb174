"""A small tree in place of a whole model."""

import json
import sqlite3
from functools import cache

import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import mean_absolute_error, r2_score
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv
from tests.models import boosters, scikit
from tests.said import ENGLISH, notes_of

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(800, 3)).round(2), columns=[*"abc"])
SCORE = X.a + X.b * (X.c > 0) + RANDOM.normal(size=800) / 2


def parts(n_rows):
    """The held-out rows, and the rest."""
    return np.split(np.random.default_rng(0).permutation(n_rows), [round(n_rows / 4)])


@cache
def rare():
    rows = X.mask(X.abs() < 0.1).assign(k=pd.Categorical(np.resize([*"pqrs", None], 800)))
    y = np.random.default_rng(1).random(800) < 0.02 + 0.1 * (X.a > 1) + 0.1 * (rows.k == "p")
    settings = {"n_estimators": 20, "max_depth": 2, "enable_categorical": True, "n_jobs": 1}
    return xgboost.XGBClassifier(learning_rate=0.1, **settings).fit(rows, y), rows


@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_it_is_scikit_learns_tree_of_the_outputs_and_states_its_fidelity(n_classes):
    kind = RandomForestClassifier if n_classes else RandomForestRegressor
    y = pd.qcut(SCORE, n_classes, labels=False) if n_classes else SCORE
    model = kind(9, max_depth=5, random_state=0).fit(X, y)
    outputs = model.predict_proba(X) if n_classes else model.predict(X)
    held, shown = parts(len(X))
    theirs = DecisionTreeRegressor(max_leaf_nodes=7, min_samples_leaf=3)
    theirs.fit(X.iloc[shown], outputs[shown])
    tree = tv.surrogate(model, X, 7)
    answer = tree.predict_proba if n_classes else tree.predict
    assert answer(X.iloc[shown]) == pytest.approx(theirs.predict(X.iloc[shown]))
    assert (tree.n_leaves, tree.rows[0]) == (7, 600)
    rows, ours = X.iloc[held], answer(X.iloc[held])
    r2 = r2_score(outputs[held], ours, multioutput="variance_weighted")
    same = (tree.predict(rows) == model.predict(rows)).sum() // 2
    last = f"for {same}%" if n_classes else f"by {mean_absolute_error(outputs[held], ours):.3g} "
    assert f"On 200 held-out rows it captures {int(100 * r2)}% " in notes_of(tree)[1]
    assert last in notes_of(tree)[1]


def test_a_rare_event_gives_a_whole_tree_of_mean_probabilities():
    model, rows = rare()
    assert not model.predict(rows).any()
    tree, shown = tv.surrogate(model, rows), rows.iloc[parts(800)[1]]
    means = pd.Series(model.predict_proba(shown)[:, 1]).groupby(tree.apply(shown)).mean()
    assert tree.n_leaves == 12
    assert tree.value[means.index, 1] == pytest.approx(means, abs=1e-6)
    assert {rule.basis for rule in tv.rules(tree)} == {"clipped"}
    for event, basis in (None, "rate.by_clipped"), ("", "basis.clipped"):
        heading, _, cards = str(tv.draw(tree, event=event)).partition("\n\n")
        assert ENGLISH(basis) in heading and "% of " not in cards
        assert ("lift" in cards) == (event is None)


def test_it_keeps_the_models_cutoff():
    forest = RandomForestClassifier(9, max_depth=3, random_state=0)
    model = FixedThresholdClassifier(forest, threshold=0.2).fit(X, SCORE > 1)
    tree = tv.surrogate(model, X)
    assert (tree.predict(X) == (tree.predict_proba(X)[:, 1] >= 0.2)).all()
    assert (tree.predict(X) == model.predict(X)).mean() > 0.85


def test_the_splits_follow_the_event():
    y = np.where(X.c > 1.8, "rare", np.where(X.a > 0, "one", "other"))
    model = RandomForestClassifier(9, max_features=None, random_state=0).fit(X, y)
    assert tv.surrogate(model, X, 2).used_features == [0]
    tree = tv.surrogate(model, X, 2, event="rare")
    assert tree.used_features == [2] and "those for rare" in notes_of(tree)[1]


def test_the_heading_survives_saving_and_the_fidelity_does_not_survive_pruning(tmp_path):
    tree = tv.surrogate(*rare())
    tree.save(tmp_path / "simple.json")
    assert str(tv.draw(tmp_path / "simple.json")) == str(tv.draw(tree))
    assert "only approximates" in str(tv.rules(tmp_path / "simple.json"))
    for smaller in tree.pruned(1), tree.simplified():
        assert "only approximates" in str(tv.draw(smaller))
        assert "held-out" not in str(tv.draw(smaller))


def test_every_style_and_export_takes_it_and_new_categories():
    tree, rows = tv.surrogate(*rare()), rare()[1].astype({"k": object})
    rows.loc[::7, "k"] = "new"
    for style in "cards", "classic", "flow", "table":
        assert "only approximates" in tv.draw(tree, rows, style=style).to_svg()
    database = sqlite3.connect(":memory:")
    rows.to_sql("rows", database)
    query = f"SELECT {tv.to_sql(tree, select='probability', label=1)} FROM rows"
    assert np.ravel(database.execute(query).fetchall()) == pytest.approx(
        tree.predict_proba(rows)[:, 1]
    )
    database.close()
    assert tree.shape.is_leaf[tree.route(rows)].all()


def test_a_category_of_one_row_is_not_named():
    rows = X[:200].assign(k=pd.Categorical([f"person {at}" for at in range(40)] + [*"pq"] * 80))
    y = SCORE[:200] + 9 * (rows.k == "p") - 9 * rows.k.str.startswith("person")
    model = xgboost.XGBRegressor(n_estimators=5, enable_categorical=True, n_jobs=1).fit(rows, y)
    tree = tv.surrogate(model, rows)
    assert 3 in tree.used_features
    assert "person" not in str(tv.draw(tree)) + str(tv.rules(tree)) + tree.to_json()


SCIKIT = ["one leaf", "two class outputs", "adaboost regressor", "isolation", "imputed one-hot"]
BOOSTERS = ["xgboost logitraw", "lightgbm zero is missing", "lightgbm coded", "catboost named"]


@pytest.mark.parametrize("name", [*scikit.cases(SCIKIT), *BOOSTERS])
def test_rows_go_where_they_were_counted_after_saving(name, tmp_path):
    model, rows = (scikit if name in scikit.RECIPES else boosters).fitted(name)[:2]
    tv.surrogate(model, rows).save(tmp_path / "simple.json")
    tree = tv.load(tmp_path / "simple.json")
    ends = tree.route(rows)[parts(len(rows))[1]]
    assert (tree.shape.totals(np.bincount(ends, minlength=tree.n_nodes)) == tree.rows).all()
    assert (tree.n_leaves > 1) == (name != "one leaf")
    assert tv.draw(tree).to_text().splitlines()[1].startswith("An approximation of the model: fid")


def test_an_estimator_that_cannot_be_read_gives_a_tree_of_raw_columns():
    model = make_pipeline(PCA(), RandomForestRegressor(5, random_state=0)).fit(X, SCORE)
    tree = tv.surrogate(model, X)
    assert tree.schema[tree.splits.feature[0]].name == "a"
    assert r2_score(model.predict(X), tree.predict(X)) > 0.7


def test_it_words_counts_and_flags_as_its_rows_showed_them_until_others_differ():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"late": random.poisson(0.7, 6000), "owner": random.random(6000) < 0.5})
    model = DecisionTreeRegressor().fit(rows, 3 * (rows.late > 0) + rows.owner)
    tree = tv.surrogate(model, rows)
    text = tv.draw(tree).to_text()
    assert "─ 0 → owner?" in text and "─ no → " in text and "≤" not in text
    assert "On 1,500 held-out rows" in text
    row = {"late": -1, "owner": 2}
    for said in tv.explain(tree, row), tv.draw(tree, row=row), tv.rules(tree, pd.DataFrame([row])):
        assert "≤ 0" in str(said) and "yes" not in str(said)


def test_mistakes_are_named():
    model, rows = rare()
    with pytest.raises(tv.DataError, match="at least 12 rows"):
        tv.surrogate(model, rows[:11])
    with pytest.raises(tv.DataError, match="without X"):
        tv.surrogate(model, None)
    with pytest.raises(tv.OptionError, match="max_leaves is 0"):
        tv.surrogate(model, rows, 0)


def test_the_command_saves_or_prints_it(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model, rows = rare()
    model.save_model("model.json")
    rows.to_csv("rows.csv", index=False)
    command = "surrogate", "model.json", "--data", "rows.csv", "--max-leaves", "5"
    assert run(*command).stdout.strip() == tv.draw(tv.surrogate(model, rows, 5)).to_text().strip()
    assert run(*command, "-o", "simple.json").exit_code == 0
    assert json.loads((tmp_path / "simple.json").read_text())["format"] == "treeviz"
    assert "--data" in run("surrogate", "model.json").stderr
