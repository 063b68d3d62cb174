"""Models and rows for the tests of drawing over data."""

from functools import cache

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz as tv
from tests.models.scikit import NUMBERS, people, prepared

SIZE = {"max_leaf_nodes": 12, "random_state": 0}
KINDS = "classifier", "regressor", "unnamed", "categories", "forest"


@cache
def example(kind):
    """A model, and a frame with gaps whose last column, ``label``, holds the answers.

    The model has seen half of the rows, so that the picture gives the data's own figures.
    """
    X, score = people(gaps=True, size=600)
    X = X.assign(city=X.city.fillna("Oslo")) if kind == "categories" else X[NUMBERS]
    y = score.round(2) if kind == "regressor" else np.where(score > 0.8, "高", "low")
    model = {
        "regressor": DecisionTreeRegressor(**SIZE),
        "forest": RandomForestClassifier(3, **SIZE),
        "categories": prepared(
            OneHotEncoder(sparse_output=False), final=DecisionTreeClassifier(**SIZE)
        ),
    }.get(kind, DecisionTreeClassifier(**SIZE))
    model.fit(X[:300].to_numpy() if kind == "unnamed" else X[:300], y[:300])
    return model, X.assign(label=y)


def svg(model, X, y=None, **options):
    return tv.draw(model, X, y, **options).to_svg()
