import copy
import dataclasses
import datetime
import json
import math
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv
from tests.model.samples import random_tree, tree_of
from treeviz.model import About, Combining, Feature, NumericSplit, OpaqueSplit, Schema, Target
from treeviz.model.combining import LINKS
from treeviz.model.format import TREE_FIELDS, from_document
from treeviz.model.notes import Note

FILES = Path(__file__).parent / "files"
TREE = json.loads((FILES / "tree-v1.json").read_bytes())
ENSEMBLE = json.loads((FILES / "ensemble-v1.json").read_bytes())


def strictly_parsed(text):
    return json.loads(text, parse_constant=pytest.fail)


def assert_same_tree(tree, twin):
    for own, other in (tree, twin), (tree.splits, twin.splits):
        for name in {field.name for field in dataclasses.fields(own)} - {
            "shape",
            "splits",
            "verdict",
        }:
            first, second = getattr(own, name), getattr(other, name)
            if isinstance(first, np.ndarray):
                np.testing.assert_equal(first.tolist(), second.tolist(), name)  # -0.0 too
            else:
                assert first == second
    assert tree.verdict.fault == twin.verdict.fault
    assert tree.shape.parent.tolist() == twin.shape.parent.tolist()


def round_trip(model):
    text = model.to_json()
    twin = from_document(strictly_parsed(text))
    assert twin.to_json() == text
    return twin


@pytest.mark.parametrize("seed", range(10))
def test_random_trees(seed):
    assert_same_tree((tree := random_tree(seed)).without_spare_names(), round_trip(tree))


def test_every_field_survives():
    odd = np.array([-0.0, math.nan, 1e300, 5e-324, 2.0**60])
    feature = Feature("名", "k", 0, None, True, True, (-math.inf, 1e-35), "floor")
    tree = tree_of(
        [
            NumericSplit(0, -math.inf, True, True, 1, cut=7),
            None,
            OpaqueSplit("q", ("", "b"), "r", 0),
        ],
        [-1, 0, 0, 2, 2],
        Schema((feature,), 4, True, "refused"),
        targets=(Target("t", (1, 2), ("a", "b")), Target(classes=("x",))),
        value=np.linspace(0, 1, 15).reshape(5, 3),
        ids=np.array([4, 0, 0, 2**40, 1]),
        chosen=np.array([[-1, -1], [0, 0], [1, 0], [0, 0], [1, 0]]),
        rows=odd,
        weight=-odd,
        cover=np.array([math.inf, -math.inf, 0, 1, 0.1]),
        impurity=odd,
        gain=odd,
        about=About(
            "s",
            "margin",
            "gini",
            "draws",
            (Note("round", (1,)),),
            (Note("base_score", ((1.5, 2.5),)),),
        ),
    )
    assert_same_tree(tree, round_trip(tree))


def test_labels_keep_their_types(tmp_path):
    labels = (2, 3.0, "3", True, None, b"\xff", math.inf, (1, ("a",)), 10**30, "\ud800", "inf")
    labels += (datetime.date(2020, 1, 2), datetime.datetime(2020, 1, 2, 3, tzinfo=datetime.UTC))
    tree = tree_of([], [-1], targets=(Target(classes=labels),), value=np.ones((1, len(labels))))
    tree.save(tmp_path / "tree")
    assert repr(tv.load(tmp_path / "tree").targets[0].classes) == repr(labels)


@pytest.mark.parametrize(
    "estimator",
    [
        RandomForestRegressor(3, random_state=0),
        GradientBoostingClassifier(n_estimators=2, random_state=0),
        AdaBoostClassifier(n_estimators=3, random_state=0),
    ],
)
def test_ensembles(estimator):
    X, y = load_iris(return_X_y=True)
    model = tv.load(estimator.fit(X, y))
    twin = round_trip(model)
    assert (twin.combining, twin.source) == (model.combining, model.source)
    for tree, other in zip(model, twin, strict=True):
        assert_same_tree(tree, other)
    np.testing.assert_allclose(twin.predict(X), estimator.predict(X))
    assert model.to_json().count('"features"') == 1


def test_a_saved_tree_sends_rows_where_scikit_learn_does():
    X, y = load_iris(return_X_y=True)
    estimator = DecisionTreeClassifier(max_leaf_nodes=7, random_state=0).fit(X, y)
    assert np.array_equal(round_trip(tv.load(estimator)).apply(X), estimator.apply(X))


def test_version_1_tree_opens_for_ever():
    tree = tv.load(FILES / "tree-v1.json")
    rows = [[2.5, "rain"], [2.5, "晴"], [2.5, "fog"], [2.6, "rain"], [None, "rain"]]
    assert tree.predict(rows).tolist() == ["bus", "walk", "walk", "bus", "bus"]
    assert tree.apply(rows).tolist() == [2, 3, 1, 4, 4]
    assert tree.rows.tolist() == [10, 6, 2, 4, 4]


def test_version_1_ensemble_opens_for_ever():
    model = tv.load(FILES / "ensemble-v1.json")
    rows = [[0.5], [1.0], [math.nan]]
    assert model.predict_raw(rows).ravel().tolist() == [-0.5, 1.5, -0.5]
    assert model.predict(rows).tolist() == [False, True, False]
    assert model.predict_proba(rows)[1, 1] == pytest.approx(1 / (1 + math.exp(-1.5)))


def changed(document, path, value):
    document = own = copy.deepcopy(document)
    *steps, last = [int(step) if step.isdecimal() else step for step in path.split(".")]
    for step in steps:
        own = own[step]
    own[last] = value
    return document


def test_members_are_read_when_first_asked_for():
    model = from_document(changed(ENSEMBLE, "trees.1.parent", "broken"))
    assert model[0].n_leaves == 2
    with pytest.raises(tv.ModelError, match=r"trees\[1\].parent is 'broken'"):
        model[1]


@pytest.mark.parametrize(
    ("document", "path", "value", "message"),
    [
        (TREE, "version", 3, "version 3 .* Upgrade treeviz"),
        (TREE, "version", "1", "version is '1', not a whole number"),
        (TREE, "schema.features.0.scale", 2, "newer treeviz.* unknown field 'scale'"),
        (TREE, "schema.features.0", {}, r"features\[0\] lacks 'name'"),
        (TREE, "schema.features.0.column", -1, "not a column"),
        (TREE, "targets.0.shown_as", ["one"], "one name for each"),
        (TREE, "targets.0.classes.0", {"date": 5}, "not a label"),
        (TREE, "tree.parent.1", True, r"parent\[1\] is True"),
        (TREE, "tree.parent.1", 2**70, "not a whole number"),
        (TREE, "tree.value.0", "1", r"value\[0\] is '1', not a number"),
        (TREE, "tree.value.0", "inf", "too large to be a share"),
        (TREE, "tree.rows.0", -1, "negative number of rows"),
        (TREE, "tree.rows", [1], "has 1 entries, not 5"),
        (TREE, "tree.strict", 0, "not true or false"),
        (TREE, "tree.about.leaves", "x", "not one of"),
        (TREE, "tree.category_splits.0.0", 9, "node that it lacks"),
        (ENSEMBLE, "combining.link", "cube", "not a known link"),
        (ENSEMBLE, "combining.weights", [1], "one entry for each tree"),
        (ENSEMBLE, "combining.base", [], "one entry for each class"),
        (ENSEMBLE, "combining.columns", [0, 1], "raw score lacks"),
        (ENSEMBLE, "trees", [], "not a list of trees"),
    ],
)
def test_damage_is_named(document, path, value, message):
    with pytest.raises(tv.ModelError, match=message):
        from_document(changed(document, path, value))


def test_the_manual_names_every_field_and_link():
    manual = (Path(__file__).parents[2] / "docs" / "file-format.md").read_text("utf-8")
    records = Schema, Feature, Target, About, Combining
    fields = [field for record in records for field in dataclasses.fields(record)]
    names = {field.name for field in fields if field.metadata.get("saved", True)}
    assert {name for name in {*names, *TREE_FIELDS, *LINKS} if f"`{name}`" not in manual} == set()
