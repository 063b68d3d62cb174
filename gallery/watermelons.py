"""Watermelons, in Chinese

Data set 3.0 from Zhou Zhihua's *Machine Learning*. Chinese needs no font settings.
"""

import pandas as pd

import treeviz as tv

X = pd.read_csv("data/watermelon.csv")
y = X.pop("好瓜")
model = tv.TreeClassifier("id3").fit(X, y)

tv.draw(model, X, y).save("watermelons.png", dpi=144)
