"""Pre-pruning

Left free, a tree carves out a sliver for every stray point of two noisy half-moons. Asking for four
rows in each leaf gives up a few training points for a boundary that will hold on new ones.
"""

import matplotlib.pyplot as plt
from sklearn.datasets import make_moons
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv

X, y = make_moons(100, noise=0.25, random_state=53)
free = DecisionTreeClassifier(random_state=42).fit(X, y)
pruned = DecisionTreeClassifier(min_samples_leaf=4, random_state=42).fit(X, y)

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
limits = {"xlim": (-1.5, 2.5), "ylim": (-1, 1.5)}
tv.plot_boundary(free, X, y, ax=left, title="Free", legend=False, **limits)
tv.plot_boundary(pruned, X, y, ax=right, title="4 rows a leaf", **limits)
figure.savefig("moons_pruning.png", dpi=100)
