"""One row, explained

`explain` gives the reasons in words, and `path_only` draws the same route with all else folded.
"""

from sklearn.datasets import load_breast_cancer
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv

data = load_breast_cancer(as_frame=True)
tree = DecisionTreeClassifier(min_samples_leaf=8, random_state=0).fit(data.data, data.target)
model, row = tv.load(tree, class_names=data.target_names), data.data.iloc[20]

print(tv.explain(model, row))
picture = tv.draw(model, row=row, path_only=True, orientation="left-right", title="Why benign?")
picture.save("row_explained.png", dpi=120)
