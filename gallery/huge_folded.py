"""A huge tree, folded

Thousands of leaves do not fit on a slide. The largest branches open first, and each fold says what
it hides.
"""

from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv

X, y = make_classification(20_000, 12, n_informative=5, n_classes=4, flip_y=0.15, random_state=3)
model = DecisionTreeClassifier(random_state=0).fit(X, y)

tv.draw(model, max_leaves=14, class_names=list("ABCD")).save("huge_folded.png", dpi=120)
