"""The iris tree and its regions

Two cuts on the petals all but separate Fisher's three irises. At the root, petal length and petal
width tie: either sets setosa apart.
"""

from sklearn.datasets import load_iris
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv

iris = load_iris(as_frame=True)
X, y = iris.data[["petal length (cm)", "petal width (cm)"]], iris.target.rename("species")
model = DecisionTreeClassifier(max_depth=2, random_state=42).fit(X, y)

ax = tv.plot_boundary(model, X, y, class_names=iris.target_names)
ax.figure.set_size_inches(7.5, 4)
ax.figure.savefig("iris_boundary.png", dpi=110)
