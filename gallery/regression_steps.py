"""Regression steps

A regression tree predicts the mean of each leaf, so it follows a parabola in steps. Each further
level cuts every step in two.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv

random = np.random.RandomState(42)
X = random.rand(200, 1)
y = 4 * (X[:, 0] - 0.5) ** 2 + random.randn(200) / 10
shallow = DecisionTreeRegressor(max_depth=2, random_state=42).fit(X, y)
deeper = DecisionTreeRegressor(max_depth=3, random_state=42).fit(X, y)

figure, (left, right) = plt.subplots(1, 2, figsize=(10.5, 4), layout="constrained")
tv.plot_steps(shallow, X, y, ax=left, title="Depth 2", legend=False)
tv.plot_steps(deeper, X, y, ax=right, title="Depth 3")
figure.savefig("regression_steps.png", dpi=100)
