"""Themes, side by side

`plot_tree` draws on any Axes. Without `theme`, it follows your matplotlib style.
"""

import matplotlib.pyplot as plt
from sklearn.datasets import load_iris
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv

iris = load_iris(as_frame=True)
model = DecisionTreeClassifier(max_depth=2, random_state=0).fit(iris.data, iris.target)

figure, axes = plt.subplots(1, 3, figsize=(11, 4), layout="constrained")
for ax, theme in zip(axes, ["light", "dark", "print"], strict=True):
    tv.plot_tree(model, ax, theme=theme, title=theme, class_names=iris.target_names)
figure.savefig("themes.png", dpi=120)
