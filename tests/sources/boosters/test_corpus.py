"""Models that other people saved, with older versions of the libraries."""

import json

import catboost
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_svmlight_file

import treeviz as tv
from tests.models.probes import probe_rows
from tests.sources.boosters.test_agreement import assert_agrees


def test_old_xgboost_dart(corpus):
    folder = corpus / "models/xgb-1.3.2-iris-dart"
    model, expected = tv.load(folder / "model.json"), pd.read_csv(folder / "expected.csv")
    rows = pd.read_csv(folder / "input.csv").iloc[:, :-1]
    assert model.predict(rows).tolist() == expected["_target"].tolist()
    np.testing.assert_allclose(model.predict_proba(rows), expected.iloc[:, 1:], atol=2e-6)


def test_xgboost_categories_and_early_stopping(corpus):
    folder = corpus / "models/xgb-3.4.1-auto-categorical"
    predicted = tv.load(folder / "model.json").predict(pd.read_csv(folder / "input.csv"))
    np.testing.assert_allclose(predicted, pd.read_csv(folder / "expected.csv")["_target"], 2e-6)


def test_an_xgboost_dump_has_the_leaves_but_not_the_rule(corpus):
    folder = corpus / "models/xgb-dump-json-iris"
    model = tv.load(folder / "dump.json")
    rows, _ = load_svmlight_file(folder / "input.libsvm")
    leaves = np.column_stack([tree.predict(rows) for tree in model])
    powers = np.exp(leaves.reshape(len(leaves), -1, 3).sum(axis=1))
    expected = np.loadtxt(folder / "expected_proba.txt")
    np.testing.assert_allclose(powers / powers.sum(axis=1, keepdims=True), expected, atol=2e-6)
    with pytest.raises(tv.ModelError, match="base score"):
        model.predict(rows)


@pytest.mark.parametrize("name", ["model.txt", "dump.json"])
def test_old_lightgbm_dart(corpus, name):
    folder = corpus / "models/lgb-v2-dart-cancer"
    model, rows = tv.load(folder / name), np.loadtxt(folder / "input.tsv")
    expected = np.loadtxt(folder / "expected.txt")
    if name == "model.txt":
        np.testing.assert_allclose(model.predict_proba(rows)[:, 1], expected, atol=2e-6)
        return
    # A dump of this age does not name its objective.
    leaves = sum(tree.predict(rows) for tree in model)
    np.testing.assert_allclose(1 / (1 + np.exp(-leaves)), expected, atol=2e-6)
    with pytest.raises(tv.ModelError, match="objective"):
        model.predict(rows)


def test_catboost_without_a_loss_gives_its_raw_score(corpus):
    folder = corpus / "models/catboost-tiny"
    expected = json.loads((folder / "expected.json").read_text())
    predicted = tv.load(folder / "model.json").predict([expected["input"]])
    assert predicted == pytest.approx([expected["raw"]], abs=1e-8)


def test_catboost_target_statistics(corpus):
    model = tv.load(corpus / "models/catboost-wild/amazon_ctr.json")
    assert len(list(model)) == 10
    assert " of x" in model[0].splits[0].question
    with pytest.raises(tv.ModelError, match="tables of its training rows"):
        model.predict([[1] * 9])


def test_a_binary_catboost_file_under_another_suffix(corpus):
    path = corpus / "models/catboost-wild/binary_cbm_named.json"
    model, booster = tv.load(path), catboost.CatBoostClassifier().load_model(str(path))
    assert [feature.name for feature in model.schema.features] == booster.feature_names_
    rows = probe_rows(model, np.zeros((1, len(model.schema))), most_splits=40)
    assert_agrees(model, booster, rows)
