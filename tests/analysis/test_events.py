import numpy as np
import pytest
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz as tv
from treeviz.analysis.events import Event, event_of
from treeviz.data import bind

X = np.random.default_rng(0).random((1000, 2))
CHANCE = np.random.default_rng(1).random(1000)
RARE = np.where(0.2 * X[:, 0] > CHANCE, "default", "good")
EVEN = (X[:, 0] > CHANCE).astype(int)


def fitted(y, kind=DecisionTreeClassifier, **options):
    return kind(max_depth=2, min_samples_leaf=50, random_state=0, **options).fit(X, y)


def test_a_class_is_found_by_its_label_or_its_name():
    binding = bind(tv.load(fitted(EVEN), class_names=["stays", "leaves"]))
    for event in 0, "0", False, np.int64(0), "stays":
        assert event_of(binding, event) == Event(0)
    assert event_of(binding, threshold=0.3) == Event(1, 0.3)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (fitted(RARE), {"event": "bad"}, "no class 'bad'. Choose from 'default', 'good'"),
        (fitted(RARE), {"event": ["default"]}, "no class"),
        (fitted(RARE), {"threshold": 0.1}, "Name that class with event"),
        (fitted(EVEN, DecisionTreeRegressor), {"event": 1}, "predicts numbers"),
        (fitted(np.c_[EVEN, EVEN]), {"event": 1}, "several targets"),
        ({"a": {"x": 0, "y": 1}}, {"threshold": 0.1}, "no probabilities"),
    ],
)
def test_what_has_no_event_is_refused(model, options, message):
    with pytest.raises(tv.TreevizError, match=message):
        event_of(bind(tv.load(model)), **options)


def test_the_rarer_class_is_taken_only_where_classes_would_hide_it():
    plain, balanced = tv.load(fitted(RARE)), tv.load(fitted(RARE, class_weight="balanced"))
    taken = Event(0, is_asked=False)
    assert event_of(bind(plain), automatic=True) == taken
    assert event_of(bind(balanced, X, RARE), automatic=True) == taken
    assert event_of(bind(plain)) is None
    assert event_of(bind(plain), "", automatic=True) is None
    assert event_of(bind(balanced), automatic=True) is None
    assert event_of(bind(balanced, X, RARE, 1 + 8 * (RARE == "default")), automatic=True) is None
    assert event_of(bind(tv.load(fitted(EVEN)), X, EVEN), automatic=True) is None


def test_the_class_at_a_threshold_is_scikit_learns_even_on_a_tie():
    model = fitted(RARE)
    shares = model.predict_proba(X)
    for threshold in np.unique(shares[:, 0]).tolist():
        fixed = FixedThresholdClassifier(model, threshold=threshold, pos_label="default")
        ours = model.classes_[Event(0, threshold).predicted(shares)]
        assert (ours == fixed.fit(X, RARE).predict(X)).all()


def test_below_the_threshold_the_likeliest_other_class_is_predicted():
    shares = np.array([[0.5, 0.2, 0.3], [0.7, 0.2, 0.1], [np.nan] * 3])
    assert Event(0, 0.6).predicted(shares, np.array([0, 0, -1])).tolist() == [2, 0, -1]
