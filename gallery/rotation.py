"""Sensitivity to rotation

A tree cuts only along the axes. One cut separates these points; turned by 45°, the same points need
a staircase.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv

X = np.random.RandomState(6).rand(100, 2) - 0.5
y = np.where(X[:, 0] > 0, "right", "left")
turned = X @ np.array([[1, -1], [1, 1]]) / np.sqrt(2)
upright = DecisionTreeClassifier(random_state=42).fit(X, y)
staircase = DecisionTreeClassifier(random_state=42).fit(turned, y)

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 4), layout="constrained")
limits = {"xlim": (-0.7, 0.7), "ylim": (-0.7, 0.7)}
tv.plot_boundary(upright, X, y, ax=left, title="As drawn", legend=False, **limits)
tv.plot_boundary(staircase, turned, y, ax=right, title="Turned by 45°", **limits)
figure.savefig("rotation.png", dpi=100)
