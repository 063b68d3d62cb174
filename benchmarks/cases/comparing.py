"""Comparing two trees, and the formats that people edit."""

from functools import partial

from sklearn.tree import DecisionTreeClassifier

import treeviz as tv
from benchmarks.cases.exports import noise
from benchmarks.harness import Case


def saved(model, format):
    return tv.draw(model).to_bytes(format)


def cases():
    X, y = noise(100_000)
    for n_leaves in 16, 5_000:
        a, b = (
            DecisionTreeClassifier(max_leaf_nodes=n_leaves, max_features=2, random_state=seed)
            for seed in (0, 1)
        )
        nodes = f"{a.fit(X, y).tree_.node_count:,} nodes"
        yield Case(f"Compare a tree with itself, {nodes}", partial(tv.compare, a, a))
        yield Case(f"Compare on 100,000 rows, {nodes}", partial(tv.compare, a, b.fit(X, y), X, y))
        for format in "pptx", "tex":
            yield Case(f"Save as .{format}, {nodes}", partial(saved, a, format))
