"""A lesson in Chinese, from table to pruned tree

Chapter 4 of Zhou Zhihua's *Machine Learning* as slides: the table, the sums at each split beside
the growing tree, and the pruning. These are three of the eight in [lesson.html](lesson.html), which
works offline and turns with the arrow keys.
"""

import pandas as pd

import treeviz as tv

melons = pd.read_csv("data/watermelon.csv")
X, y = melons[["脐部", "色泽", "根蒂", "敲声", "纹理", "触感"]], melons["好瓜"]
held = X.index.isin([3, 4, 7, 8, 10, 11, 12])

model = tv.TreeClassifier("id3", textbook=True).fit(X[~held], y[~held])
model.prune(X[held], y[held])
model.lesson(X[~held], y[~held], with_rows=True).save("lesson.html")
