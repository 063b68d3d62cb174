"""Invented loans, of which about 6% default."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier


def loans(n_rows, seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "score": random.normal(690, 60, n_rows).round(),
            "used": random.beta(2, 3, n_rows).round(2),
            "late": random.poisson(0.35, n_rows),
        }
    )
    odds = np.exp(-4.2 - (X.score - 690) / 70 + 2 * X.used + 0.65 * X.late)
    return X, pd.Series(np.where(random.random(n_rows) < odds / (1 + odds), "default", "good"))


@cache
def fitted(class_weight=None):
    """On ``loans(6000, 0)``."""
    options = {"max_leaf_nodes": 7, "min_samples_leaf": 200, "class_weight": class_weight}
    return DecisionTreeClassifier(random_state=0, **options).fit(*loans(6000, 0))
