from itertools import combinations, pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import treeviz as tv
from tests.pictures import dict_trees, iris, names, noise
from treeviz.drawing.geometry import Course, centres, levels, ribbon
from treeviz.drawing.scene import Path, Text
from treeviz.drawing.typesetting import typesetter


def check_tidy(scene):
    """No two parts overlap, nor any two texts, and nothing leaves its part or the page."""
    boxes = []
    for x, y, part in scene.parts:
        assert x >= 0 and x + part.width <= scene.width
        assert y >= 0 and y + part.height <= scene.height
        texts = []
        for text in (mark for mark in part.marks if isinstance(mark, Text)):
            width = typesetter(None, text.bold).width(text.text) * text.size
            left = text.x - text.anchor * width
            assert left >= -0.5 and left + width <= part.width + 0.5
            assert 0 < text.y <= part.height
            assert text.size >= 10
            texts.append((left, text.y - 0.75 * text.size, left + width, text.y))
        check_apart(texts)
        boxes.append((x, y, x + part.width, y + part.height))
    check_apart(boxes[1:])  # the first part is the edges, behind all others


def check_apart(boxes):
    for a, b in combinations(boxes, 2):
        assert min(a[2], b[2]) <= max(a[0], b[0]) or min(a[3], b[3]) <= max(a[1], b[1]), (a, b)


def looks(*styles):
    pairs = [*product(styles, ["top-down", "left-right"]), ("table", None)]
    return pytest.mark.parametrize(("style", "orientation"), pairs)


@looks("cards", "classic", "flow")
@given(dict_trees, names, st.booleans(), st.integers(2, 30))
def test_nothing_overlaps_or_is_clipped(style, orientation, tree, title, aligned, budget):
    options = {"title": title, "align_leaves": aligned, "max_leaves": budget}
    check_tidy(tv.draw(tree, style=style, orientation=orientation, **options).scene)


@looks("cards", "flow")
def test_charts_legends_and_long_names_fit(style, orientation):
    model, X, y = noise(600, 30)
    long = [f"a_feature_with_forty_characters_in_it_{at}" for at in range(5)]
    options = {"style": style, "orientation": orientation, "feature_names": long, "show": "all"}
    check_tidy(tv.draw(model, X[:400], y[:400], row=0, **options).scene)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(1, 90)), max_size=60))
def test_parents_are_centred_and_neighbours_keep_their_order(steps):
    parents, path, breadths = [-1], [0], [40]
    for up, breadth in steps:
        del path[max(len(path) - up, 1) :]
        parents.append(path[-1])
        path.append(len(breadths))
        breadths.append(breadth)
    at, level = centres(parents, breadths, 10), levels(parents)
    for depth in set(level):
        for a, b in pairwise(node for node in range(len(at)) if level[node] == depth):
            assert at[b] - at[a] >= (breadths[a] + breadths[b]) / 2 + 10 - 1e-9
    for parent in set(parents) - {-1}:
        children = [node for node in range(len(at)) if parents[node] == parent]
        assert at[parent] == pytest.approx((at[children[0]] + at[children[-1]]) / 2)


def test_a_leaf_tucks_in_above_its_siblings_children():
    at = centres([-1, 0, 0, 2, 2], [50] * 5, 10)
    assert max(at) - min(at) == 90  # a column for each of the three leaves would take 120


def test_ten_thousand_levels():
    tree = "end"
    for level in range(10_000):
        tree = {"f": {"stop": level % 2, "go": tree}}
    picture = tv.draw(tree, max_leaves=None)
    assert picture.to_svg().count(">stop<") == 10_000
    assert len(picture.to_text()) < 10_000_000


def test_aligned_leaves_share_a_level():
    scene = tv.draw(iris()[0], align_leaves=True).scene
    tops = {
        y for _, y, part in scene.parts if any("% of" in getattr(m, "text", "") for m in part.marks)
    }
    assert len(tops) == 1


@pytest.mark.parametrize("reach", [0, 3, 40, 90, 3000, -500])
def test_a_ribbon_keeps_its_width_where_it_runs_flat(reach):
    first, second = ribbon(Course(0, reach, 0, 0, 70, 70), [("a", 10), ("b", 20)], 30, 0, False)
    points = [np.reshape(path.points, (-1, 2))[[1, 4, 5, 8]] for path in (first, second)]
    assert np.hypot(*(points[0] - points[1]).T) == pytest.approx([15] * 4)
    assert (np.diff(points[0][:, 1]) >= 0).all()


def test_ribbons_are_as_wide_as_their_rows():
    widths = {}
    for mark in tv.draw(iris()[0], max_depth=1).scene.parts[0].part.marks:
        assert isinstance(mark, Path)
        widths[mark.stroke] = mark.line
    assert list(widths.values()) == pytest.approx([12, 12, 12], abs=0.31)
