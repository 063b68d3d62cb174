import itertools
import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import treeviz as tv
from tests.models import boosters
from tests.outputs.engines import records
from tests.outputs.invented import NUMBER, edge_columns, ensemble_from, random_tree, tree_from
from treeviz.analysis.explaining.contributions import Inputs, shapley
from treeviz.model import STOP, routing

# The libraries themselves give no values for these, or none that add up to their scores.
UNRIVALLED = "xgboost vector leaves", "xgboost vector classes", "catboost lossguide"
FROM_SHAP = json.loads(Path(__file__).with_name("shap_values.json").read_text())["cases"]


def both_ways(model, X):
    """Many rows are looked up in tables, and a few are integrated."""
    rows = model.encode(X)
    few = shapley(model, replace(rows, values=rows.values[:5]))
    many = shapley(model, replace(rows, values=np.tile(rows.values, (64, 1))))
    np.testing.assert_allclose(few.values, many.values[:5], atol=1e-10)
    return many._replace(values=many.values[: len(rows)])


def libraries_own(name, fitted, X):
    """Rows by columns of the score by features, with the baseline as the last feature."""
    if name.startswith("xgboost"):
        import xgboost

        missing = getattr(fitted, "missing", np.nan)
        kinds = getattr(fitted, "feature_types", None)
        rows = xgboost.DMatrix(X, missing=missing, enable_categorical=True, feature_types=kinds)
        found = boosters.native(fitted).predict(rows, pred_contribs=True)
    elif name.startswith("lightgbm"):
        found = boosters.native(fitted).predict(X, pred_contrib=True)
        found /= fitted.n_estimators if name == "lightgbm forest" else 1  # it omits the mean
    else:
        from catboost import Pool

        rows = Pool(X, cat_features=fitted.get_cat_feature_indices())
        found = fitted.get_feature_importance(rows, type="ShapValues", thread_count=1)
    return found.reshape(len(X), -1, X.shape[1] + 1)


@pytest.mark.parametrize("name", [name for name in boosters.NAMES if name not in UNRIVALLED])
def test_they_are_the_boosters_own(name, tmp_path):
    fitted, X = boosters.fitted(name)
    found = both_ways(tv.load(boosters.source(name, tmp_path)), X[:40])
    expected = libraries_own(name, fitted, X[:40]).transpose(0, 2, 1)
    np.testing.assert_allclose(found.values, expected[:, :-1], rtol=1e-4, atol=2e-5)
    np.testing.assert_allclose(found.baseline, expected[0, -1], rtol=1e-5, atol=2e-5)


@pytest.mark.parametrize("name", FROM_SHAP)
def test_they_are_the_shap_packages(name, tmp_path):
    case, path = FROM_SHAP[name], tmp_path / "model.json"
    path.write_text(json.dumps(case["model"]))
    found = both_ways(tv.load(path), np.array(case["rows"], float))
    np.testing.assert_allclose(found.values, case["values"], atol=1e-8)
    np.testing.assert_allclose(found.baseline, case["baseline"], atol=1e-8)


def expected_value(tree, row, known, node=0):
    if tree.shape.is_leaf[node]:
        return tree.value[node, 0]
    children, feature = tree.shape.children(node), tree.splits.feature[node]
    if tree.schema[feature].name in known:
        taken = [c for c in children if tree.condition(c).holds(row.column(feature)).item()]
        return expected_value(tree, row, known, taken[0]) if taken else tree.value[node, 0]
    mass = tree.shape.totals(tree.mass * tree.shape.is_leaf)[children]
    values = [expected_value(tree, row, known, child) for child in children]
    return np.average(values, weights=mass if mass.any() else None)


def by_definition(tree, row):
    names = Inputs.of(tree.schema).names
    sets = [frozenset(s) for k in range(len(names) + 1) for s in itertools.combinations(names, k)]
    worth = {known: expected_value(tree, row, known) for known in sets}
    return [
        sum(
            (worth[known | {name}] - worth[known]) / math.comb(len(names) - 1, len(known))
            for known in sets
            if name not in known
        )
        / len(names)
        for name in names
    ]


@pytest.mark.parametrize("seed", range(12))
def test_multiway_trees_with_stops_and_empty_branches_match_the_definition(seed):
    tree, random = random_tree(seed, NUMBER, routes=(STOP,)), np.random.default_rng(seed)
    counts = random.integers(0, 4, tree.n_nodes) * tree.shape.is_leaf
    value = random.normal(size=(tree.n_nodes, 1))
    tree = replace(tree, rows=tree.shape.totals(counts).astype(float), value=value)
    X = records(edge_columns(tree, 5, seed))[:5]
    found = both_ways(tree, X)
    expected = [by_definition(tree, tree.encode([row])) for row in X]
    np.testing.assert_allclose(found.values[..., 0], expected, atol=1e-10)
    np.testing.assert_allclose(found.baseline + found.values.sum(axis=1)[:, 0], tree.predict(X))


@pytest.mark.parametrize("most_nodes", [1, 40, 10_000])
def test_trees_in_blocks_match_the_definition(most_nodes, monkeypatch):
    """Their counts differ vastly, some rows stop at splits, and some trees are bare leaves."""
    monkeypatch.setattr(routing, "NODES_AT_ONCE", most_nodes)
    trees = [random_tree(seed, NUMBER, routes=(STOP,), depth=3) for seed in range(6)]
    sizes = 1e18, 1e18, 1e-9, 0, 1, 0.1
    trees = [replace(own, rows=own.rows * size) for own, size in zip(trees, sizes, strict=True)]
    trees = [leaf := tree_from([-1], [None], [3]), *trees[:3], leaf, *trees[3:]]
    model = ensemble_from(trees, NUMBER * 2, base=(0.1, -0.2), columns=(0, 1) * 4)
    X = records(edge_columns(model, 2, 0))[:2]
    found, rule = shapley(model, model.encode(X)), model.combining
    expected = np.zeros_like(found.values)
    for tree, weight, column in zip(trees, rule.weights, rule.columns, strict=True):
        if tree is not leaf:
            each = [by_definition(tree, model.encode([row])) for row in X]
            expected[..., column] += weight * np.array(each)
    np.testing.assert_allclose(found.values, expected, atol=1e-10)
    np.testing.assert_allclose(found.baseline + found.values.sum(axis=1), model.predict_raw(X))


def test_a_pipelines_dummies_are_one_column():
    X, y = boosters.TABLES["text"], boosters.TARGETS["number"]
    steps = make_column_transformer(
        (OneHotEncoder(), ["city"]), (StandardScaler(), ["debt", "age"])
    )
    forest = RandomForestRegressor(2, max_depth=5, random_state=0)
    model = tv.load(fitted := make_pipeline(steps, forest).fit(X, y))
    found = both_ways(model, X[:5])
    assert found.names == list(X.columns)
    each = [
        [by_definition(tree, model.encode(X[at : at + 1])) for at in range(5)] for tree in model
    ]
    np.testing.assert_allclose(found.values[..., 0], np.mean(each, axis=0), atol=1e-10)
    np.testing.assert_allclose(
        found.baseline + found.values.sum(axis=1)[:, 0], fitted.predict(X[:5])
    )


@pytest.mark.parametrize("n_columns", [17, 70])
def test_deep_trees_that_come_back_to_many_columns_match_lightgbm(n_columns):
    import lightgbm

    random = np.random.default_rng(n_columns)
    X = random.normal(size=(1500, n_columns))
    X[random.random(X.shape) < 0.05] = np.nan
    options = {"num_leaves": 300, "min_child_samples": 2, "verbose": -1, "n_jobs": 1}
    fitted = lightgbm.LGBMRegressor(n_estimators=3, **options).fit(X, random.normal(size=len(X)))
    for rows in X[:1], X[:50]:
        expected = fitted.booster_.predict(rows, pred_contrib=True)[:, :-1]
        np.testing.assert_allclose(tv.contributions(fitted, rows).values, expected, atol=1e-12)
