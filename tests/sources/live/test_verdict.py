"""A live model is checked against its own answers."""

import pickle
import warnings

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import (
    GradientBoostingRegressor,
    RandomForestClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz as tv
from tests.models import boosters, scikit
from treeviz.model import InexactError
from treeviz.model.ensemble import member
from treeviz.model.notes import Note

random = np.random.default_rng(0)
X = random.normal(size=(300, 3))
AMOUNT = X[:, 2] + X[:, 0] / 3
LABEL = (AMOUNT + random.normal(size=300) > 0).astype(int)
FRAME = pd.DataFrame(X, columns=["a", "b", "c"])
QUIET = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}


class Cautious:
    cutoff = 0.7

    def predict(self, X):
        return (self.predict_proba(X)[:, 1] > self.cutoff).astype(int)


class Forest(Cautious, RandomForestClassifier): ...


class Xgb(Cautious, xgboost.XGBClassifier): ...


class Lgbm(Cautious, lightgbm.LGBMClassifier): ...


class Cat(Cautious, catboost.CatBoostClassifier): ...


class Ours(Cautious, tv.TreeClassifier): ...


class Smoothed(DecisionTreeClassifier):
    def predict_proba(self, X):
        return 0.98 * super().predict_proba(X) + 0.01


class Clipped(DecisionTreeRegressor):
    def predict(self, X):
        return np.maximum(super().predict(X), 0)


class Filling(DecisionTreeRegressor):
    def predict(self, X):
        return super().predict(np.nan_to_num(X, nan=-9))


class Doubling(DecisionTreeRegressor):
    """It differs only on rows of a kind that no probe is."""

    def predict(self, X):
        return super().predict(X) * (1 + (np.asarray(X).dtype == np.float32))


class Demanding(DecisionTreeRegressor):
    def predict(self, X, region):
        return super().predict(X) + region


def forest():
    return Forest(9, max_depth=2, random_state=0)


DIFFERENT = {
    "forest": lambda: forest().fit(X, LABEL),
    "xgboost": lambda: Xgb(n_estimators=4, n_jobs=1).fit(FRAME, LABEL),
    "lightgbm": lambda: Lgbm(n_estimators=9, n_jobs=1, verbose=-1).fit(FRAME, LABEL),
    "catboost": lambda: Cat(4, **QUIET).fit(X, LABEL),
    "ours": lambda: Ours(max_depth=3, min_samples_leaf=30).fit(FRAME, LABEL),
    "shares": lambda: Smoothed(max_depth=2).fit(X, LABEL),
    "numbers": lambda: Clipped(max_depth=3).fit(X, AMOUNT),
    "gaps": lambda: Filling(max_depth=4).fit(X, AMOUNT),
    "pipeline": lambda: make_pipeline(StandardScaler(), forest()).fit(FRAME, LABEL),
    "search": lambda: GridSearchCV(forest(), {"max_depth": [2]}, cv=2).fit(X, LABEL),
    "frozen": lambda: FrozenEstimator(forest().fit(X, LABEL)),
    "unanswerable": lambda: Demanding(max_depth=2).fit(X, AMOUNT),
}


@pytest.mark.parametrize("name", DIFFERENT)
def test_a_model_that_answers_otherwise_only_draws(name, tmp_path):
    source = DIFFERENT[name]()
    tv.load(source).save(tmp_path / "model.json")
    (tmp_path / "model.pkl").write_bytes(pickle.dumps(source))
    for model in (
        tv.load(source, feature_names=FRAME.columns),
        tv.load(tmp_path / "model.json"),
        tv.load(tmp_path / "model.pkl", trust=True),
        pickle.loads(pickle.dumps(tv.load(source))),
    ):
        tree = member(model, None)
        assert tree.notes[0].kind == ("unchecked" if name == "unanswerable" else "disagrees")
        assert "<svg" in tv.draw(model).to_svg()
        for refused in model.predict, model.apply, tree.apply, lambda X: tv.explain(model, X[0]):  # noqa: B023
            with pytest.raises(InexactError, match=type(source).__name__):
                refused(X)
        for refused in tv.to_sql, tv.to_python, lambda _: tree.to_dict():  # noqa: B023
            with pytest.raises(InexactError):
                refused(model)


def test_a_difference_that_only_the_users_rows_show_is_kept(tmp_path):
    model = tv.load(Doubling(max_depth=2).fit(X, AMOUNT))
    assert model.predict(X).shape == AMOUNT.shape
    with pytest.raises(InexactError):
        model.predict(X.astype(np.float32))
    model.save(tmp_path / "model.json")
    assert tv.load(tmp_path / "model.json").notes == (Note("disagrees", ("Doubling", "predict")),)


def test_columns_in_another_order_are_compared_in_the_models():
    rows = FRAME.assign(extra=1)[["c", "extra", "a", "b"]]
    booster = lightgbm.LGBMRegressor(n_estimators=3, verbose=-1).fit(FRAME, AMOUNT)
    np.testing.assert_allclose(
        tv.load(booster).predict(rows.iloc[:, [0, 2, 3]]), booster.predict(X)
    )
    with pytest.raises(InexactError):
        tv.load(Doubling(max_depth=2).fit(FRAME, AMOUNT)).predict(rows.astype(np.float32))


def test_rows_that_the_library_refuses_do_not_hide_the_others():
    rows = X.astype(np.float32)
    rows[0, 1] = np.inf
    with pytest.raises(InexactError):
        tv.load(Doubling(max_depth=2).fit(X, AMOUNT)).predict(rows)


@pytest.mark.parametrize("name", [*boosters.NAMES, *scikit.cases()])
def test_every_model_in_the_catalogues_answers_its_probes_and_agrees(name):
    source = (boosters if name in boosters.NAMES else scikit).fitted(name).model
    for each in [source, boosters.native(source)] if name in boosters.NAMES else [source]:
        verdict = tv.load(each).verdict
        verdict._kinds.add(Cautious)  # so that failing to answer is a fault
        verdict.require()
        assert verdict.fault is None


def test_float32_sums_and_their_ties_are_no_difference():
    far = xgboost.XGBRegressor(n_estimators=150, max_depth=2, n_jobs=1).fit(X, 1e6 + AMOUNT)
    np.testing.assert_allclose(tv.load(far).predict(X), far.predict(X), rtol=1e-5)
    for n_classes in 2, 3:
        slow = xgboost.XGBClassifier(n_estimators=2, learning_rate=1e-8, n_jobs=1)
        model = tv.load(slow.fit(X, np.arange(300) % n_classes))
        assert (model.predict(X) != slow.predict(X)).any()


def test_the_library_is_not_heard(capsys):
    model = RandomForestClassifier(2, verbose=2).fit(FRAME, LABEL)
    capsys.readouterr()
    with warnings.catch_warnings(action="error"):
        tv.load(model).predict(X)  # scikit-learn warns that these have no names
    assert capsys.readouterr() == ("", "")


def test_the_users_rows_are_left_alone():
    model, rows = make_pipeline(StandardScaler(copy=False), DecisionTreeRegressor()), X[:9].copy()
    tv.load(model.fit(X.copy(), AMOUNT)).predict(rows)
    assert (rows == X[:9]).all()


@pytest.mark.parametrize(
    "make",
    [
        lambda: DecisionTreeRegressor(max_depth=3),
        lambda: make_pipeline(StandardScaler(), GradientBoostingRegressor(n_estimators=3)),
        lambda: xgboost.XGBRegressor(n_estimators=2, n_jobs=1),
        lambda: lightgbm.LGBMRegressor(n_estimators=2, verbose=-1),
        lambda: catboost.CatBoostRegressor(2, **QUIET),
    ],
)
@pytest.mark.parametrize("later", [3 * X[::-1], X[:, :2]])
def test_a_later_fit_changes_nothing(make, later):
    source = make().fit(X, AMOUNT)
    model, expected = tv.load(source), source.predict(X)
    source.fit(later, LABEL)
    np.testing.assert_allclose(model.predict(X), expected, atol=1e-6)


def test_later_changes_do_not_turn_the_verdict():
    source = forest().fit(X, LABEL)
    cautious = tv.load(source)
    source.cutoff = 0.5
    plain = tv.load(source)
    source.cutoff = 0.9
    plain.require_exact()
    source.cutoff = 0.5
    with pytest.raises(InexactError):
        cautious.require_exact()

    booster = xgboost.train({"nthread": 1}, rows := xgboost.DMatrix(X, AMOUNT), 2)
    model, expected = tv.load(booster), booster.predict(rows)
    booster.update(rows, 2)
    np.testing.assert_allclose(model.predict(X), expected, atol=1e-6)


def test_drawing_one_member_converts_and_asks_nothing_more(monkeypatch):
    source = RandomForestClassifier(20, max_depth=2).fit(X, LABEL)
    monkeypatch.setattr(RandomForestClassifier, "predict", pytest.fail)
    model = tv.load(source)
    assert model[3].notes == ()
    tv.draw(model, tree=3).to_svg()
    assert list(model._members) == [3]


class Survival(BaseEstimator):
    """Like the trees of scikit-survival and econml, its nodes mean other things."""

    def fit(self, X, y):
        self.tree_ = DecisionTreeRegressor(max_depth=2).fit(X, y).tree_
        return self


class Policy:
    value = 1

    def fit(self, X, y):
        return self


class Homemade(RegressorMixin, BaseEstimator):
    def __init__(self, high):
        self.high = high
        self.root = {
            "feature": 0,
            "threshold": 0.5,
            "left": {"value": 0.5},
            "right": {"value": 2.5},
        }

    def predict(self, X):
        return np.where(X[:, 0] <= 0.5, 0.5, self.high)


def test_someones_own_estimator_is_checked_too():
    assert tv.load(Homemade(2.5), left_when="<=").predict([[0], [1]]).tolist() == [0.5, 2.5]
    for high, sign in (3.5, "<="), (2.5, "<"):
        with pytest.raises(InexactError):
            tv.load(Homemade(high), left_when=sign).require_exact()


TREES = [("tree", DecisionTreeClassifier(max_depth=1))]


@pytest.mark.parametrize(
    ("source", "before", "after"),
    [
        (Survival(), "cannot read this Survival", "cannot read this Survival"),
        (Policy(), "cannot read this Policy", "cannot read this Policy"),
        (CalibratedClassifierCV(LogisticRegression(), cv=2), "not fitted", "not a tree model"),
        (VotingClassifier(TREES), "not fitted", "models inside it"),
        (StackingClassifier(TREES, cv=2), "not fitted", "models inside it"),
        (OneVsRestClassifier(TREES[0][1]), "not fitted", "models inside it"),
        (LogisticRegression(), "not fitted", "not a tree model"),
        (StandardScaler(), "not a tree model", "not a tree model"),
        (xgboost.XGBRegressor(booster="gblinear", n_estimators=1), "not a fitted", "no trees"),
    ],
)
def test_a_refusal_says_only_what_is_true(source, before, after):
    with pytest.raises(tv.ModelError, match=before):
        tv.load(source)
    with pytest.raises(tv.ModelError, match=after):
        tv.load(source.fit(X, LABEL))


def test_a_live_model_is_never_called_damaged(monkeypatch):
    booster = lightgbm.LGBMRegressor(n_estimators=1, verbose=-1).fit(X, AMOUNT)
    text = booster.booster_.model_to_string()
    for change in ("feature_infos", "infos"), ("leaf_value", "value"):
        monkeypatch.setattr(lightgbm.Booster, "model_to_string", lambda _: text.replace(*change))  # noqa: B023
        with pytest.raises(tv.ModelError, match="cannot read") as refusal:
            tv.load(booster)[0]
        assert "damaged" not in str(refusal.value)


def test_a_few_dates_are_drawn_with_their_live_tree():
    rows = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=6)})
    model = DecisionTreeClassifier().fit(rows, [0, 0, 0, 1, 1, 1])
    assert "2024-01-0" in tv.draw(model, rows).to_text()


@pytest.mark.parametrize("method", ["predict", "predict_proba"])
def test_a_forest_whose_library_has_changed_is_found_out(method, monkeypatch):
    forest = RandomForestClassifier(5, random_state=0).fit(X, LABEL)
    usual = getattr(RandomForestClassifier, method)
    changed = {"predict": lambda own: 1 - own, "predict_proba": lambda own: 0.98 * own + 0.01}
    monkeypatch.setattr(RandomForestClassifier, method, lambda *a: changed[method](usual(*a)))
    with pytest.raises(InexactError, match=f"own {method} gives"):
        tv.load(forest).predict(X)


def test_the_check_leaves_the_forest_and_the_warning_filters_as_they_were():
    forest = RandomForestClassifier(5, n_jobs=2, random_state=0).fit(X, LABEL)
    before, filters = dict(vars(forest)), list(warnings.filters)
    tv.load(forest).predict(X)
    assert vars(forest).keys() == before.keys()
    assert forest.n_jobs == 2
    assert warnings.filters == filters
