"""Leaves and predictions against the real libraries, live and through every kind of file."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest

import treeviz as tv
from tests.models import boosters
from tests.models.boosters import NAMES, fitted, native

SENTINELS = "xgboost zero is missing", "xgboost sentinel", "xgboost named sentinel"


def of(library):
    return [name for name in NAMES if name.startswith(library)]


def assert_agrees(model, booster, rows):
    np.testing.assert_array_equal(model.apply(rows), boosters.leaves(booster, rows))
    predicted, shares = boosters.predictions(booster, rows)
    if shares is None:
        np.testing.assert_allclose(model.predict(rows), predicted, rtol=2e-6, atol=1e-6)
    else:
        assert model.predict(rows).tolist() == predicted.tolist()
        np.testing.assert_allclose(model.predict_proba(rows), shares, atol=1e-6)


@pytest.mark.parametrize("name", NAMES)
def test_a_live_booster_agrees_before_and_after_saving(name, tmp_path):
    model = tv.load(boosters.source(name, tmp_path))
    rows = boosters.probes(name, model)
    assert_agrees(model, fitted(name).model, rows)
    model.save(tmp_path / "ours.json")
    assert_agrees(tv.load(tmp_path / "ours.json"), fitted(name).model, rows)
    assert_agrees(pickle.loads(pickle.dumps(model)), fitted(name).model, rows)


def test_lightgbm_rounds_an_array_of_integers_but_not_a_frame():
    X = 2**24 + np.arange(40).reshape(-1, 1) % 4
    booster = boosters.unfitted("lightgbm", "Regressor").fit(X.astype(float), X[:, 0] % 4)
    model = tv.load(booster)
    assert (model.apply(X) != model.apply(pd.DataFrame(X))).any()
    for rows in X, pd.DataFrame(X):
        np.testing.assert_array_equal(model.apply(rows), boosters.leaves(booster, rows))


def assert_same_scores(path, name):
    live, saved = tv.load(fitted(name).model), tv.load(path)
    rows = boosters.probes(name, live)
    np.testing.assert_array_equal(saved.apply(rows), boosters.leaves(fitted(name).model, rows))
    np.testing.assert_allclose(
        saved.combining.linked(saved.predict_raw(rows)),
        live.combining.linked(live.predict_raw(rows)),
        rtol=1e-12,
    )
    assert saved.schema == live.schema
    for ours, theirs in zip(saved, live, strict=True):
        np.testing.assert_array_equal(ours.splits.cut, theirs.splits.cut)
        for statistic in "rows", "weight", "cover", "gain":
            expected = getattr(theirs, statistic)
            close = None if expected is None else pytest.approx(expected, 1e-5, nan_ok=True)
            assert getattr(ours, statistic) == close
    return saved, live


@pytest.mark.parametrize("suffix", ["json", "ubj"])
@pytest.mark.parametrize("name", [name for name in of("xgboost") if name not in SENTINELS])
def test_xgboost_files(name, suffix, tmp_path):
    native(fitted(name).model).save_model(tmp_path / f"model.{suffix}")
    assert_same_scores(tmp_path / f"model.{suffix}", name)


@pytest.mark.parametrize("form", ["json", "text"])
@pytest.mark.parametrize("kind", ["multiclass", "coded", "pruned", "vector leaves"])
def test_xgboost_dumps_route_but_do_not_predict(kind, form, tmp_path):
    name = f"xgboost {kind}"
    booster, live = fitted(name).model, tv.load(fitted(name).model)
    native(booster).dump_model(tmp_path / "dump", dump_format=form, with_stats=kind == "pruned")
    model, rows = tv.load(tmp_path / "dump"), boosters.probes(name, live)
    np.testing.assert_array_equal(model.apply(rows), boosters.leaves(booster, rows))
    np.testing.assert_array_equal(model[1].value, live[1].value)
    with pytest.raises(tv.ModelError, match=r"base score.*save_model"):
        model.predict(rows)


@pytest.mark.parametrize("name", of("lightgbm"))
def test_lightgbm_files(name, tmp_path):
    booster = native(fitted(name).model)
    booster.save_model(tmp_path / "model.txt")
    (tmp_path / "dump.json").write_text(json.dumps(booster.dump_model()))
    assert_same_scores(tmp_path / "model.txt", name)
    assert_same_scores(tmp_path / "dump.json", name)


@pytest.mark.parametrize("form", ["json", "cbm"])
@pytest.mark.parametrize("name", [name for name in of("catboost") if name != "catboost named"])
def test_catboost_files(name, form, tmp_path):
    fitted(name).model.save_model(str(tmp_path / "model"), format=form)
    saved, live = assert_same_scores(tmp_path / "model", name)
    assert saved.targets == live.targets
