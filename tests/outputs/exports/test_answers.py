"""An explanation's answer, steps, change and picture, against the source's own predictions."""

from functools import cache
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import (
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.model_selection import TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv
from tests.models import boosters
from treeviz.drawing.scene import Path
from treeviz.outputs.exports.explanation.steps import Steps

RANDOM, N = np.random.default_rng(0), 600
X = pd.DataFrame(
    {
        "age": RANDOM.integers(20, 70, N) * 1.0,
        "late": RANDOM.poisson(1, N) * 1.0,
        "$debt$ <b>": RANDOM.random(N),
        "home": RANDOM.choice(["own", "rent", "share"], N),
    }
)
RISK = X.late + 3 * X.iloc[:, 2] - X.age / 25 + (X.home == "rent") + RANDOM.normal(size=N) / 2
Y = np.where(RISK > 2.8, "default", "repaid")
FOREST = RandomForestClassifier(8, min_samples_leaf=5, random_state=0)
BOOSTER = HistGradientBoostingClassifier(max_iter=10, learning_rate=0.3, max_depth=3)
MODELS = {
    "tree": DecisionTreeClassifier(max_depth=5, min_samples_leaf=10, random_state=0),
    "forest": FOREST,
    "extra trees": ExtraTreesClassifier(8, min_samples_leaf=5, random_state=0),
    "booster": GradientBoostingClassifier(n_estimators=15, learning_rate=0.3, random_state=0),
    "calibrated": CalibratedClassifierCV(FOREST, cv=2),
    "tuned": TunedThresholdClassifierCV(BOOSTER, cv=2, thresholds=10),
}


@cache
def fitted(name):
    columns = make_column_transformer((OneHotEncoder(), ["home"]), remainder=StandardScaler())
    pipeline = make_pipeline(columns, MODELS[name]).fit(X, Y)
    return pipeline, tv.load(pipeline)


def end_of(found):
    return found.steps.start + sum(found.steps.amounts)


@pytest.mark.parametrize("name", MODELS)
def test_the_change_crosses_the_threshold_and_keeps_what_it_must(name):
    pipeline, model = fitted(name)
    shares = pipeline.predict_proba(X)[:, 0]
    for at in *np.argsort(-shares)[:40:8], *np.flatnonzero(shares < 0.2)[:2]:
        row = X.iloc[[at]]
        found = tv.explain(model, row, event="default", threshold=0.2, fixed=["age"])
        assert found.prediction == ("default" if shares[at] >= 0.2 else "repaid")
        assert end_of(found) == pytest.approx(shares[at])
        values = found.change.values
        assert "age" not in values and values.get("late", 0) % 1 == 0
        for undone in None, *values:  # each part of the change is needed
            changed = row.assign(**{name: own for name, own in values.items() if name != undone})
            is_default = pipeline.predict_proba(changed)[0, 0] >= 0.2
            assert is_default == ((shares[at] >= 0.2) == (undone is not None))


@pytest.mark.parametrize("name", MODELS)
def test_unasked_it_tells_of_the_rare_class_and_crosses_the_models_own_threshold(name):
    pipeline, model = fitted(name)
    row = X.iloc[[RISK.argmax()]]
    found = tv.explain(model, row)
    assert " default, against " in found.headline
    assert end_of(found) == pytest.approx(pipeline.predict_proba(row)[0, 0])
    assert found.prediction == pipeline.predict(row)[0] != found.change.prediction
    assert pipeline.predict(row.assign(**found.change.values))[0] == found.change.prediction


def test_only_a_true_average_is_called_one():
    pipeline, model = fitted("booster")
    assert tv.explain(model, X.iloc[0]).headline.endswith("for a typical row")
    mean = pipeline.predict_proba(X)[:, 0].mean()
    assert tv.explain(model, 0, X=X).headline.endswith(f"against {mean:.0%} on average")


def test_rounding_does_not_cross_the_threshold():
    tree = DecisionTreeClassifier().fit([[0]] * 2000 + [[1]] * 9, [1] * 159 + [0] * 1850)
    found = tv.explain(tree, [0], threshold=0.08)
    assert found.headline.startswith("7.95% for class 1") and found.prediction == 0
    assert "No small change" in str(found)


def test_each_of_three_classes_gets_steps_to_its_probability():
    model, rows = boosters.fitted("xgboost multiclass")
    for event, share in enumerate(model.predict_proba(rows[:1])[0]):
        assert end_of(tv.explain(model, rows[0], event=event)) == pytest.approx(share, abs=1e-6)


def test_a_transformed_targets_steps_are_in_its_own_units():
    forest, rows = RandomForestRegressor(3, max_depth=3, random_state=0), X.iloc[:, :3]
    model = TransformedTargetRegressor(forest, func=np.log, inverse_func=np.exp)
    expected = model.fit(rows, np.exp(RISK)).predict(rows[:1])[0]
    assert end_of(tv.explain(model, rows[:1])) == pytest.approx(expected)


def test_the_bars_join_and_are_to_scale():
    found = tv.explain(fitted("booster")[1], X.iloc[RISK.argmax()])
    marks = [mark for _, _, part in found.scene.parts for mark in part.marks]
    bars = [mark.points for mark in marks if isinstance(mark, Path) and mark.fill]
    starts, tips = np.array(bars)[:, [0, 4]].T
    assert starts[1:] == pytest.approx(tips[:-1], abs=1)
    scale = (tips[0] - starts[0]) / found.steps.amounts[0]
    assert tips - starts == pytest.approx(scale * np.array(found.steps.amounts), abs=1)


def test_files_from_python_and_the_command(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (model := fitted("forest")[1]).save("model.json")
    X.to_csv("rows.csv", index=False)
    found = tv.explain(model, 3, X=X, event="default", threshold=0.2, fixed="age")
    assert "$debt$ <b> is" in "".join(ElementTree.fromstring(found._repr_svg_()).itertext())
    flags = "--data rows.csv --row 3 --event default --threshold 0.2 --fixed age"
    for kind, start in ("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<"), ("txt", b""):
        found.save(path := tmp_path / f"why.{kind}")
        assert run("explain", "model.json", *flags.split(), "-o", f"own.{kind}").exit_code == 0
        assert path.read_bytes().startswith(start)
        assert path.read_bytes() == (tmp_path / f"own.{kind}").read_bytes()
    with pytest.raises(tv.OutputError, match=r"one of \.png, \.svg, \.pdf, \.txt\.$"):
        found.save("why.docx")
    with pytest.raises(tv.OptionError, match="no feature 'height'"):
        tv.explain(model, X.iloc[0], fixed=["height"])


def test_a_step_too_small_to_show_has_no_sign():
    steps = Steps("", [], 0.3, [0.05, -0.01, 0.0001, -0.0001], are_shares=True)
    assert steps.texts() == ["30.0%", "+5.0", "−1.0", "0.0", "0.0", "34.0%"]
