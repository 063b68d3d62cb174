"""The data in the picture

Given X and y, each split shows how its feature separates the classes. `row` follows one wine down
the tree.
"""

from sklearn.datasets import load_wine
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv

X, y = load_wine(return_X_y=True, as_frame=True)
X = X.rename(columns={"od280/od315_of_diluted_wines": "absorbance ratio"})
model = DecisionTreeClassifier(max_leaf_nodes=6, random_state=0).fit(X, y)

grapes = ["Barolo", "Grignolino", "Barbera"]
tv.draw(model, X, y, row=150, class_names=grapes, title="Which wine?").save("wine.png", dpi=144)
