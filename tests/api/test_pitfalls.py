"""Inputs on which tools that draw trees often go wrong, from the fitted model to the output."""

import base64
import io
import re
import sqlite3
import subprocess
import webbrowser
from collections import namedtuple
from contextlib import closing

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from fontTools.ttLib import TTFont
from PIL import Image
from pyspark.sql import Row
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBRegressor

import treeviz as tv
from tests.outputs.engines import module_of
from tests.pictures import iris, noise, words
from treeviz.drawing.scene import Text


def in_sqlite(model, frame):
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("rows", database)
        return [value for (value,) in database.execute(f"SELECT {tv.to_sql(model)} FROM rows")]


def test_the_base_score_is_in_rules_and_sql():
    X = pd.DataFrame({"x": np.arange(20.0)})
    booster = XGBRegressor(n_estimators=1, n_jobs=1).fit(X, 100 + (X.x >= 10))
    assert "Score = 100.5 + the sum of their values" in str(tv.rules(booster))
    assert in_sqlite(booster, X) == pytest.approx(booster.predict(X))


def test_sql_agrees_with_xgboost_on_numbers_of_one_decimal():
    X = pd.DataFrame({"x": np.arange(60) / 10})
    booster = XGBRegressor(n_estimators=3, n_jobs=1).fit(X, np.sin(5 * X.x))
    assert in_sqlite(booster, X) == pytest.approx(booster.predict(X), abs=1e-5)


def test_a_row_on_the_threshold_is_explained_on_its_own_side():
    X = pd.DataFrame({"x": np.arange(10.0)})
    model = DecisionTreeClassifier().fit(X, np.where(X.x < 5, "low", "high"))
    explanation = tv.explain(model, [4.5])
    assert explanation.prediction == model.predict(pd.DataFrame({"x": [4.5]}))[0] == "low"
    assert [reason.text for reason in explanation.reasons] == ["x is 4.5, which is ≤ 4.5"]


@pytest.mark.parametrize("side", ["low", "high"])
def test_every_output_sends_a_missing_value_the_same_way(side):
    # It joins the smaller side. Only that tells a reader of the model that fitting met a gap.
    numbers = [0.1, 0.8, 0.9, 1.0] if side == "low" else [0.0, 0.1, 0.2, 0.9]
    X = pd.DataFrame({"x": [*numbers, np.nan]})
    model = DecisionTreeClassifier().fit(
        X, [*("low" if x < 0.5 else "high" for x in numbers), side]
    )
    (edge,) = [line for line in tv.draw(model).to_text().splitlines() if "missing" in line]
    assert f"→ {side}" in edge
    assert [rule.prediction for rule in tv.rules(model) if "missing" in rule.text] == [side]
    assert in_sqlite(model, X)[-1] == side
    assert tv.explain(model, [np.nan]).prediction == side
    assert module_of(model)["predict"]({"x": None}) == side


def test_a_deep_booster_gets_a_canvas_for_its_content_and_full_size_text():
    _, X, y = noise()
    booster = XGBRegressor(n_estimators=1, max_depth=6, n_jobs=1).fit(X, y)
    names = [f"the measurement from station number {at:>4}" for at in range(5)]
    small, large = (tv.draw(booster, feature_names=names, max_depth=depth) for depth in (1, 6))
    assert large.scene.width > 3 * small.scene.width
    size = Image.open(io.BytesIO(large.to_bytes("png", dpi=96))).size
    assert size == (large.scene.width, large.scene.height)
    marks = [mark for *_, part in large.scene.parts for mark in part.marks]
    assert min(mark.size for mark in marks if isinstance(mark, Text)) >= 10


def test_a_hundred_categories_are_shortened_only_in_the_picture():
    X = pd.DataFrame({"level": [f"L{at:02}" for at in range(100)]})
    model = tv.TreeClassifier().fit(X, np.arange(100) % 2)
    picture = tv.draw(model)
    assert len(re.findall(r"L\d\d", " ".join(words(picture.scene)))) < 30
    tooltips = " ".join(re.findall("<title>(.*?)</title>", picture.to_svg(), re.S))
    for text in tooltips, str(tv.rules(model)), tv.to_sql(model), tv.to_python(model):
        assert set(re.findall(r"L\d\d", text)) == set(X.level)


def test_integers_serve_as_names():
    X = pd.DataFrame({2023: [1, 1, 1, 1], 2024: [1, 2, 3, 4]})
    model = DecisionTreeClassifier().fit(X, [7, 7, 9, 9])
    picture = tv.draw(model, feature_names=X.columns, class_names=model.classes_)
    assert {"2024", "7", "9"} <= set(words(picture.scene))


def test_a_picture_needs_no_system_font_and_logs_nothing(caplog):
    picture = tv.draw(iris()[0])
    fonts = [base64.b64decode(data) for data in re.findall(r"base64,([^)]+)", picture.to_svg())]
    families = {TTFont(io.BytesIO(font))["name"].getDebugName(1) for font in fonts}
    assert families and all(family.startswith("Source Sans") for family in families)
    assert picture.to_bytes("png") and picture.to_bytes("pdf")
    assert not caplog.records


def test_showing_a_picture_opens_nothing(monkeypatch):
    opened = []
    monkeypatch.delenv("DISPLAY", raising=False)
    for module, name in (webbrowser, "open"), (subprocess, "Popen"), (plt, "show"):
        monkeypatch.setattr(module, name, lambda *arguments, **_: opened.append(arguments))
    assert {"text/html", "image/svg+xml"} <= tv.draw(iris()[0])._repr_mimebundle_().keys()
    assert not opened and not plt.get_fignums()


def test_rows_with_field_names_match_by_name():
    X = pd.DataFrame({"age": [20, 30, 60, 70], "kids": [1, 2, 1, 2]})
    model = tv.load(DecisionTreeClassifier().fit(X, ["young", "young", "old", "old"]))
    with closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        fetched = database.execute("SELECT 1 AS kids, 70 AS age").fetchone()
    named = namedtuple("Person", "kids age")(1, 70)
    for row in named, fetched, Row(kids=1, age=70), pd.Series({"kids": 1, "age": 70}):
        assert model.predict([row]).tolist() == ["old"]
        assert "age is 70" in str(tv.explain(model, row))


def test_a_date_is_cut_and_changed_to_the_day():
    days = np.arange(20240101, 20240129).reshape(-1, 1)
    model = DecisionTreeClassifier(max_depth=1).fit(days, days[:, 0] >= 20240113)
    last = days[~model.predict(days)].max()
    assert f"x0 ≤ {last}" in str(tv.rules(model))
    assert f"were {last + 1} " in str(tv.explain(model, days[0]))
