"""A report to send

One HTML file with an interactive tree, the fit on held-out rows, feature importance, the rules and
the decision boundary. It works offline and holds no rows.
"""

from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv

X, y = load_wine(return_X_y=True, as_frame=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.4, random_state=1)
model = DecisionTreeClassifier(max_depth=3, random_state=0).fit(X_train, y_train)

grapes = ["Barolo", "Grignolino", "Barbera"]
tv.report(model, X_test, y_test, class_names=grapes, title="Which wine?").save("report.html")
