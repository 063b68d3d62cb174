"""One tree of a booster

A tree of an XGBoost model, picked by round and class. Its leaves are what it adds to a row's score,
and the picture says so.
"""

from sklearn.datasets import load_iris
from xgboost import XGBClassifier

import treeviz as tv

iris = load_iris(as_frame=True)
model = XGBClassifier(n_estimators=10, max_depth=3).fit(iris.data, iris.target)

tv.draw(model, tree=(1, "versicolor"), class_names=iris.target_names).save("booster.png", dpi=144)
