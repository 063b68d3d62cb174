"""Default slices suit the rows, and plots side by side suit each other."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.datasets import make_moons
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz as tv
from treeviz.analysis.plane.predictors import predictions
from treeviz.analysis.plane.slices import choose_features
from treeviz.analysis.plane.views import SliceView
from treeviz.data import bind

MELONS = pd.read_csv(Path(__file__).parents[2] / "gallery/data/watermelon.csv")


def views(model, X, **options):
    """The slice at the medians, and the one that is chosen."""
    binding = bind(tv.load(model), X)
    features = choose_features(binding.model, None, (1, 2))
    return [
        SliceView.of(binding, features, most=999, free=f, **options) for f in ("nothing", "axes")
    ]


@pytest.mark.parametrize("algorithm", ["id3", "c4.5", "cart"])
@pytest.mark.parametrize("width", [6, 8])
def test_no_blurred_melon_lies_on_the_colour_of_good_ones(algorithm, width):
    X = MELONS.iloc[:, :width]
    usual, chosen = views(tv.TreeClassifier(algorithm).fit(X, MELONS["好瓜"]), X)
    plane = chosen.plane
    places = [span.feature.codes.of(X[span.feature.name].to_numpy()) for span in plane.spans]
    places = [
        own if s.slots else X[s.feature.name] for own, s in zip(places, plane.spans, strict=True)
    ]
    shown = plane.model.predict(plane.rows_at(np.column_stack(places)))
    assert set(shown[X["纹理"] == "模糊"]) == {"否"}
    assert chosen.points.n_outside <= min(usual.points.n_outside, len(X) / 3)


def test_an_ensembles_slice_moves_off_a_median_that_suits_few_rows_but_keeps_what_is_given():
    X = pd.DataFrame(np.random.default_rng(0).random((400, 3)), columns=[*"abc"])
    y = ((X.a + X.b) > 1) & ((X.c - 0.5).abs() > 0.07)
    model = RandomForestClassifier(5, max_features=None, random_state=0).fit(X, y)
    usual, chosen = views(model, X)
    assert chosen.points.n_outside < usual.points.n_outside / 3
    rows = chosen.plane.rows_at(np.array([[0.9, 0.9]]))
    assert predictions(chosen.plane.model, rows, 0) == [1]
    assert views(model, X, at={"c": 0.5})[1].plane.held == {2: 0.5}


@pytest.mark.parametrize("layout", [None, "constrained", "tight"])
def test_paired_boundaries_are_of_one_size(layout):
    X, y = make_moons(60, noise=0.3, random_state=0)
    figure = Figure((10, 4), layout=layout)
    for ax, depth in zip(figure.subplots(1, 2), (1, None), strict=True):
        tv.plot_boundary(DecisionTreeClassifier(max_depth=depth).fit(X, y), X, y, ax=ax)
    figure.draw_without_rendering()
    assert figure.axes[0].bbox.size == pytest.approx(figure.axes[1].bbox.size, abs=0.5)


@pytest.mark.parametrize("width", [4, 9])
@pytest.mark.parametrize("layout", [None, "constrained"])
def test_labels_of_cuts_do_not_collide(width, layout):
    x, y = np.random.default_rng(1).random((2, 80, 1))
    figure = Figure((width, 4), layout=layout)
    model = DecisionTreeRegressor(max_depth=5, random_state=0).fit(x, np.sin(6 * x) + y)
    ax = tv.plot_steps(model, x, ax=figure.add_subplot(), depths=5)
    figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts if text.get_gid() != "note"]
    assert boxes and not any(one.overlaps(other) for one, other in combinations(boxes, 2))
