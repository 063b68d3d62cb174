"""A regression tree on new rows

Drawn over a test set, each leaf keeps the model's own figures apart from the data's.
"""

from sklearn.datasets import load_diabetes
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv

X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.5, random_state=0)
model = DecisionTreeRegressor(max_leaf_nodes=5, random_state=0).fit(X_train, y_train)

tv.draw(model, X_test, y_test, title="Diabetes after a year").save("regression.png", dpi=144)
