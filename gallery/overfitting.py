"""Overfitting

Left free, a regression tree gives each of 200 rows a leaf of its own and so learns the noise. With
ten rows in each leaf, it learns the parabola.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv

random = np.random.RandomState(42)
X = random.rand(200, 1)
y = 4 * (X[:, 0] - 0.5) ** 2 + random.randn(200) / 10
free = DecisionTreeRegressor(random_state=42).fit(X, y)
pruned = DecisionTreeRegressor(min_samples_leaf=10, random_state=42).fit(X, y)

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
tv.plot_steps(free, X, y, ax=left, depths=0, title="Free")
tv.plot_steps(pruned, X, y, ax=right, depths=0, title="10 rows a leaf")
figure.savefig("overfitting.png", dpi=100)
