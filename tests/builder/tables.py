"""The tables that the builder's tests share."""

from pathlib import Path

import numpy as np
import pandas as pd

DATA = Path(__file__).parents[2] / "gallery" / "data"


def split_off_target(frame):
    return frame.iloc[:, :-1], frame.iloc[:, -1]


def textbook(name):
    return split_off_target(pd.read_csv(DATA / f"{name}.csv"))


def melons_2():
    X, y = textbook("watermelon")
    return X.drop(columns=["密度", "含糖率"]), y


def mixed(seed, n=60, classes=3, gaps=0.0):
    """Numbers, coarse numbers and text, with a target that depends on them all."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "fine": random.normal(size=n).round(2),
            "coarse": random.integers(0, 4, n),
            "colour": random.choice(list("rgb"), n),
            "town": random.choice(list("ABCDEF"), n),
        }
    )
    y = X.fine + X.coarse % 2 + (X.colour == "g") + X.town.isin(["B", "E"]) + random.normal(size=n)
    if classes:
        y = pd.qcut(y, classes, labels=False)
    return X.mask(random.random(X.shape) < gaps), y
