"""A huge tree, as a flow

The same tree with every leaf, as ribbons that are as wide as the rows they carry.
"""

from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv

X, y = make_classification(20_000, 12, n_informative=5, n_classes=4, flip_y=0.15, random_state=3)
model = DecisionTreeClassifier(random_state=0).fit(X, y)

tv.draw(model, style="flow", class_names=list("ABCD")).save("huge_flow.png", dpi=110)
