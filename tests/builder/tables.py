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


def held_out_melons():
    """Zhou's training and validation rows. He lets 脐部 win its tie with 色泽."""
    X, y = melons_2()
    X = X[["脐部", "色泽", "根蒂", "敲声", "纹理", "触感"]]
    held = X.index.isin(np.array([4, 5, 8, 9, 11, 12, 13]) - 1)
    return (X[~held], y[~held]), (X[held], y[held])
