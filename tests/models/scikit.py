"""A catalogue of small fitted scikit-learn models, one for each way of being exact.

``fitted(name)`` gives a model and its training rows. Parametrise a test with ``cases()``.
"""

import warnings
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pytest
import sklearn
from packaging.version import Version
from sklearn import ensemble, preprocessing, tree
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import RFE, SelectKBest, VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline, make_union

from tests.models.probes import probe_rows

NUMBERS, WORDS = ["age", "income", "height"], ["city", "plan"]
CITIES = ["Oslo", "Bergen", "Paris", "北京", "Lima", "Rome", "Quito"]


class Fitted(NamedTuple):
    model: Any
    X: Any
    y: Any
    takes_missing: bool  # whether the model accepts NaN
    takes_unseen: bool  # whether it accepts a category that it has not met

    def probes(self, loaded, **options):
        """Hard rows that the library accepts, given the model as treeviz loaded it."""
        kinds = {"missing": self.takes_missing, "unseen": self.takes_unseen}
        return probe_rows(loaded, self.X, **kinds | options)


def people(columns=(*NUMBERS, *WORDS), gaps=False, size=240):
    """A frame, and a score that depends on every column."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "age": random.integers(18, 80, size).astype(float),
            "income": random.normal(0, 3000, size).round(1),
            "height": random.uniform(1.5, 2, size).round(2),
            "city": random.choice(CITIES, size, p=[0.3, 0.2, 0.2, 0.12, 0.1, 0.04, 0.04]),
            "plan": random.choice(["free", "paid"], size),
        }
    )
    score = (frame.age > 50) + frame.income / 4000 + 3 * (frame.height - 1.75)
    score += 1.5 * frame.city.isin(["Oslo", "北京", "Rome"]) - (frame.plan == "paid")
    if gaps:
        holes = random.random(frame.shape) < [0.12, 0.1, 0, 0.12, 0]
        frame, score = frame.mask(holes), score + holes @ [2, -2, 0, 2, 0]
    return frame[list(columns)], score.to_numpy() + random.normal(0, 0.2, size)


def _thirds(score):
    return np.array(["low", "mid", "high"])[np.digitize(score, np.quantile(score, [0.3, 0.7]))]


TARGETS = {
    "two": lambda score: (score > np.median(score)).astype(int),
    "three": _thirds,
    "number": lambda score: score,
    "positive": lambda score: np.exp(score / 3),
    "numbers": lambda score: np.column_stack([score, score**2]),
    "classes": lambda score: np.column_stack([score > 1, np.digitize(score, [0, 1])]),
}
DATA = {
    "array": lambda: _as_array(*people(NUMBERS)),
    "array with gaps": lambda: _as_array(*people(NUMBERS, gaps=True)),
    "array with zeros": lambda: _as_array(*people(NUMBERS, gaps=True), gap=0),
    "numbers": lambda: people(NUMBERS),
    "gaps": lambda: people(NUMBERS, gaps=True),
    "mixed": people,
    "mixed with gaps": lambda: people(gaps=True),
    "codes": lambda: _as_codes(*people(["age", "city"])),
}


def _as_array(frame, score, gap=np.nan):
    return frame.fillna(gap).to_numpy(), score


def _as_codes(frame, score):
    return _as_array(frame.assign(city=frame.city.map(CITIES.index) * 10.0), score)


class Recipe(NamedTuple):
    model: Any
    data: str = "numbers"
    target: str = "three"
    takes_missing: bool = True
    takes_unseen: bool = True
    is_new: bool = False  # needs scikit-learn 1.10


def _tree(**options):
    return tree.DecisionTreeClassifier(**{"max_depth": 5, "random_state": 0} | options)


def _few(kind, **options):
    size = "max_iter" if kind.__name__.startswith("Hist") else "n_estimators"
    return kind(**{size: 4, "random_state": 0} | options)


def _native(model, columns=WORDS):
    model.categorical_features = columns  # older versions have no such parameter
    return model


def prepared(words, numbers="passthrough", final=None, **options):
    """A pipeline for the mixed columns."""
    parts = [("cat", words, WORDS), ("num", numbers, NUMBERS)]
    return make_pipeline(ColumnTransformer(parts, **options), _tree() if final is None else final)


def _filled(step, strategy="most_frequent", **options):
    return make_pipeline(SimpleImputer(strategy=strategy, **options), step)


def _scaled(scaler, **recipe):
    return Recipe(make_pipeline(scaler, _tree()), **recipe)


OneHot, Ordinal = preprocessing.OneHotEncoder, preprocessing.OrdinalEncoder
Standard = preprocessing.StandardScaler
Boosting, Histogram = ensemble.GradientBoostingClassifier, ensemble.HistGradientBoostingClassifier
MIXED = "mixed with gaps"

TREES = {
    "classifier": Recipe(_tree(), "array"),
    "classifier with gaps": Recipe(_tree(), "gaps"),
    "weighted classifier": Recipe(_tree(class_weight={0: 1, 1: 5}), target="two"),
    "best-first regressor": Recipe(
        tree.DecisionTreeRegressor(max_leaf_nodes=12, random_state=0), "gaps", "number"
    ),
    "extra tree": Recipe(tree.ExtraTreeClassifier(max_depth=5, random_state=0), "array with gaps"),
    "two outputs": Recipe(tree.DecisionTreeRegressor(max_depth=4), target="numbers"),
    "two class outputs": Recipe(_tree(), target="classes"),
    "one leaf": Recipe(_tree(min_samples_split=1000)),
    "search": Recipe(GridSearchCV(_tree(), {"max_depth": [2, 4]}, cv=2)),
    "categories": Recipe(_native(_tree()), MIXED, "two", is_new=True),
    "hashed categories": Recipe(_native(_tree(splitter="random")), MIXED, is_new=True),
}
ENSEMBLES = {
    "forest": Recipe(_few(ensemble.RandomForestClassifier, max_depth=4), "gaps"),
    "forest regressor": Recipe(_few(ensemble.RandomForestRegressor, max_depth=3), target="numbers"),
    "forest with two outputs": Recipe(
        _few(ensemble.RandomForestClassifier, max_depth=3), target="classes"
    ),
    "extra trees": Recipe(_few(ensemble.ExtraTreesClassifier, max_depth=4), "array", "two"),
    "forest with categories": Recipe(
        _native(_few(ensemble.RandomForestRegressor, max_depth=3)), MIXED, "number", is_new=True
    ),
    "extra trees with categories": Recipe(
        _native(_few(ensemble.ExtraTreesClassifier, max_depth=4)), MIXED, is_new=True
    ),
    "bagging": Recipe(
        _few(ensemble.BaggingClassifier, estimator=_tree(), bootstrap_features=True), "gaps"
    ),
    "bagging regressor": Recipe(
        _few(ensemble.BaggingRegressor, max_features=2, max_samples=30), "array", "number"
    ),
    "bagging with two outputs": Recipe(
        _few(ensemble.BaggingRegressor, max_features=2, max_samples=30), "gaps", "numbers"
    ),
    "bagging with categories": Recipe(
        _few(ensemble.BaggingClassifier, estimator=_native(_tree(), [1])),
        "codes",
        "two",
        is_new=True,
    ),
    "adaboost": Recipe(_few(ensemble.AdaBoostClassifier), takes_missing=False),
    "binary adaboost": Recipe(_few(ensemble.AdaBoostClassifier), "array", "two", False),
    "adaboost regressor": Recipe(_few(ensemble.AdaBoostRegressor), "numbers", "number", False),
    "boosting": Recipe(_few(Boosting, n_estimators=2), takes_missing=False),
    "binary boosting": Recipe(_few(Boosting, subsample=0.7), "array", "two", False),
    "exponential boosting": Recipe(_few(Boosting, loss="exponential"), "array", "two", False),
    "boosting from zero": Recipe(_few(Boosting, init="zero"), "array", "two", False),
    "boosting regressor": Recipe(
        _few(ensemble.GradientBoostingRegressor), "array", "number", False
    ),
    "quantile boosting": Recipe(
        _few(ensemble.GradientBoostingRegressor, loss="quantile"), "array", "number", False
    ),
    "histogram": Recipe(_few(Histogram, max_iter=2), "gaps"),
    "histogram with categories": Recipe(
        _few(Histogram, categorical_features=WORDS, min_samples_leaf=5), MIXED, "two"
    ),
    "histogram with coded categories": Recipe(
        _few(Histogram, categorical_features=[1]), "codes", "two"
    ),
    "poisson histogram": Recipe(
        _few(ensemble.HistGradientBoostingRegressor, loss="poisson"), "array", "positive"
    ),
    "isolation": Recipe(
        _few(ensemble.IsolationForest, max_samples=32, max_features=2, contamination=0.2), "gaps"
    ),
}
TAKES_A_SPLITTER = Version(sklearn.__version__) >= Version("1.9")
UNSHUFFLED = {"cv": KFold(2)} if TAKES_A_SPLITTER else {"cv": 2, "shuffle": False}
PIPELINES = {
    "standard scaler": _scaled(Standard(), data="gaps"),
    "min-max scaler": _scaled(preprocessing.MinMaxScaler((-2, 3), clip=True), data="array"),
    "robust scaler": _scaled(preprocessing.RobustScaler()),
    "max-abs scaler": _scaled(preprocessing.MaxAbsScaler()),
    "power scaler": _scaled(preprocessing.PowerTransformer(), data="gaps"),
    "quantile scaler": _scaled(preprocessing.QuantileTransformer(n_quantiles=20), data="gaps"),
    "binarizer": _scaled(preprocessing.Binarizer(threshold=1.7), takes_missing=False),
    "bins": _scaled(
        preprocessing.KBinsDiscretizer(encode="ordinal", strategy="uniform"), takes_missing=False
    ),
    "imputer": _scaled(_filled(Standard(), "median"), data="gaps"),
    "imputer after scaler": _scaled(make_pipeline(Standard(), SimpleImputer()), data="gaps"),
    "imputer of zeros": _scaled(
        _filled(Standard(), "mean", missing_values=0), data="array with zeros", takes_missing=False
    ),
    "selector": _scaled(make_pipeline(SelectKBest(k=2), Standard()), takes_missing=False),
    "union": _scaled(make_union(Standard(), VarianceThreshold(1), "passthrough")),
    "elimination": Recipe(RFE(_tree(), n_features_to_select=2)),
    "one-hot": Recipe(prepared(OneHot(handle_unknown="ignore"), Standard()), MIXED),
    "strict one-hot": Recipe(prepared(OneHot(drop="first")), "mixed", "three", False, False),
    "infrequent one-hot": Recipe(
        prepared(OneHot(min_frequency=25, drop="if_binary", handle_unknown="infrequent_if_exist")),
        MIXED,
    ),
    "warning one-hot": Recipe(prepared(OneHot(max_categories=3, handle_unknown="warn")), "mixed"),
    "imputed one-hot": Recipe(
        prepared(
            _filled(OneHot(handle_unknown="ignore"), add_indicator=True),
            _filled(Standard(), "mean"),
            transformer_weights={"num": 3.0},
        ),
        MIXED,
        takes_missing=False,  # an indicator rejects gaps in a column that had none
    ),
    "ordinal": Recipe(
        prepared(Ordinal(handle_unknown="use_encoded_value", unknown_value=-1)), MIXED
    ),
    "infrequent ordinal": Recipe(
        prepared(
            Ordinal(
                max_categories=4,
                handle_unknown="use_encoded_value",
                unknown_value=np.nan,
                encoded_missing_value=-2,
            )
        ),
        MIXED,
    ),
    "target encoder": Recipe(prepared(preprocessing.TargetEncoder(**UNSHUFFLED)), MIXED),
    "pipeline forest": Recipe(
        prepared(
            _filled(OneHot(handle_unknown="ignore"), "constant"),
            _filled(Standard(), "median"),
            _few(ensemble.RandomForestClassifier, max_depth=4),
        ),
        MIXED,
    ),
    "pipeline histogram": Recipe(
        prepared(
            Ordinal(handle_unknown="use_encoded_value", unknown_value=np.nan),
            Standard(),
            _few(Histogram, categorical_features=[0, 1], min_samples_leaf=5),
        ),
        MIXED,
        "two",
    ),
}
RECIPES = TREES | ENSEMBLES | PIPELINES


def cases(names=RECIPES):
    """Parameters for a test, each marked if it needs the newest scikit-learn."""
    return [
        pytest.param(name, marks=[pytest.mark.sklearn_1_10] * RECIPES[name].is_new)
        for name in names
    ]


def fit(recipe):
    X, score = DATA[recipe.data]()
    y = TARGETS[recipe.target](score)
    with warnings.catch_warnings(action="ignore"):
        model = recipe.model.fit(X, y)
    return Fitted(model, X, y, recipe.takes_missing, recipe.takes_unseen)


@cache
def fitted(name):
    """The result is shared between tests, so do not change it."""
    return fit(RECIPES[name])
