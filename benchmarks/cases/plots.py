"""Boundary and step plots, from the fitted model to the bytes of a PNG."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import make_classification, make_moons
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.inspection import DecisionBoundaryDisplay, partial_dependence
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz as tv
from benchmarks.harness import Case
from treeviz.outputs.mpl.figures import figure_bytes


def png(plot, *arguments, **options):
    figure = Figure()
    plot(*arguments, ax=figure.add_subplot(), **options)
    return figure_bytes(figure, "png", 96)


def cases():
    X, y = make_moons(1_000_000, noise=0.4, random_state=0)
    few = X[:5000], y[:5000]
    sampled = partial(png, DecisionBoundaryDisplay.from_estimator, response_method="predict")
    tree = DecisionTreeClassifier(max_leaf_nodes=200, random_state=0).fit(*few)
    peer = (
        "DecisionBoundaryDisplay, 1,000² grid",
        partial(sampled, tree, few[0], grid_resolution=1000),
    )
    # The peer draws neither points nor a legend. Empty axes show the most that is possible.
    regions = partial(png, tv.plot_boundary, tree, few[0], max_points=0, legend=False)
    yield Case("Exact boundary, 200 leaves", regions, *peer, target=3)
    yield Case("Empty matplotlib axes", partial(png, lambda ax: None), *peer)
    for n_rows in 5000, 100_000, 1_000_000:
        for binned in False, True:
            yield Case(
                f"Boundary, 200 leaves, {n_rows:,} rows" + ", binned" * binned,
                partial(png, tv.plot_boundary, tree, X[:n_rows], y[:n_rows], binned=binned),
            )
    for n_leaves in 1000, 10_000:
        large = DecisionTreeClassifier(max_leaf_nodes=n_leaves, random_state=0)
        large.fit(X[:80_000], y[:80_000])
        yield Case(f"Boundary, {n_leaves:,} leaves", partial(png, tv.plot_boundary, large, *few))
    forest = RandomForestClassifier(100, max_depth=8, random_state=0).fit(*few)
    yield Case(
        "Boundary of 100 trees",
        partial(png, tv.plot_boundary, forest, few[0], max_points=0),
        "DecisionBoundaryDisplay, 200² grid",
        partial(sampled, forest, few[0], grid_resolution=200),
        target=2,
    )
    wide, labels = make_classification(5000, 12, n_informative=8, random_state=0)
    for kind, model in (
        ("boosted trees", HistGradientBoostingClassifier(max_depth=6, early_stopping=False)),
        ("unpruned trees", RandomForestClassifier(random_state=0)),
    ):
        yield Case(
            f"Effect, 100 {kind}, 5,000 rows",
            partial(png, tv.plot_effect, model.fit(wide, labels), wide, 0),
            "partial_dependence, 100 values, no plot",
            partial(partial_dependence, model, wide, [0], method="brute"),
        )
        yield Case(f"Surrogate, 100 {kind}, 5,000 rows", partial(tv.surrogate, model, wide))
    heights = np.sin(3 * X[:100_000, 0]) + X[:100_000, 1]
    steps = DecisionTreeRegressor(max_depth=6).fit(X[:100_000, :1], heights)
    yield Case(
        "Steps, 64 leaves, 100,000 rows",
        partial(png, tv.plot_steps, steps, X[:100_000, :1], heights),
    )
