import io
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from PIL import Image
from pypdf import PdfReader
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv
from tests.drawing.test_layout import check_tidy
from tests.pictures import dict_trees, iris, noise, words
from treeviz.drawing.scene import Box, Path, Text

PAPERS = {"slide": (40 / 3, 7.5, 10), "page": (6.25, 9, 8), "column": (3.25, 4.5, 8)}
sizes = st.sampled_from(list(PAPERS)) | st.tuples(st.floats(2, 14), st.floats(2, 10))


def check_size(scene, size):
    width, height, points = PAPERS.get(size) or (*size, 10)
    assert (scene.width, scene.height) == pytest.approx((96 * width, 96 * height), abs=0.001)
    texts = [mark for *_, part in scene.parts for mark in part.marks if isinstance(mark, Text)]
    assert min(text.size for text in texts) * 72 / 96 >= points
    check_tidy(scene)


@settings(max_examples=40)
@given(dict_trees, sizes, st.sampled_from([None, "cards", "classic", "flow", "table"]))
def test_any_size_keeps_its_bounds_and_its_smallest_text(tree, size, style):
    try:
        scene = tv.draw(tree, size=size, style=style).scene
    except tv.OptionError as error:
        assert "does not fit" in str(error)
        assert style or size not in ("slide", "page")
    else:
        check_size(scene, size)


@pytest.mark.parametrize("size", ["slide", "page", "column", (7.3, 5.1)])
def test_a_large_tree_with_data_folds_to_fit(size):
    model, X, y = noise(600, 3)
    scene = tv.draw(model, X[:400], y[:400], size=size).scene
    check_size(scene, size)
    assert any("folded" in text for text in words(scene))


def test_sixteen_leaves_fit_a_slide():
    random = np.random.default_rng(0)
    X = random.gamma(9, 1.1, (1599, 4)).round(3)
    y = (X.sum(axis=1) / 6).clip(3, 8).astype(int)
    model = DecisionTreeClassifier(max_depth=4, random_state=0).fit(X, y)
    names = ["total sulfur dioxide", "volatile acidity", "alcohol", "sulphates"]
    scene = tv.draw(model, X, y, size="slide", feature_names=names).scene
    check_size(scene, "slide")
    assert "Classification tree" in words(scene)
    assert "1,599 rows · 16 leaves" in words(scene)


def test_a_table_that_is_too_wide_wraps_its_words_before_it_folds():
    X, y = noise(600)[1:]
    X = np.where(np.random.default_rng(1).random(X.shape) < 0.1, np.nan, X.round(2))
    model = DecisionTreeClassifier(max_depth=4, max_leaf_nodes=9, random_state=0).fit(X, y)
    options = {"style": "table", "feature_names": [f"measure no. {at}" for at in range(5)]}
    assert tv.draw(model, X[:400], y[:400], **options).scene.width * 10 / 9 > 1280
    scene = tv.draw(model, X[:400], y[:400], size="slide", **options).scene
    check_size(scene, "slide")
    assert not any("folded" in text for text in words(scene))


def test_files_have_the_size():
    picture = tv.draw(iris()[0], size=(5.3, 4.1))
    assert Image.open(io.BytesIO(picture.to_bytes("png", dpi=300))).size == (1590, 1230)
    box = PdfReader(io.BytesIO(picture.to_bytes("pdf"))).pages[0].mediabox
    assert (box.width, box.height) == pytest.approx((5.3 * 72, 4.1 * 72))
    assert tv.plot_tree(iris()[0], size="page").figure.get_size_inches().tolist() == [6.25, 9]


def test_what_the_user_set_is_kept():
    model = noise(300)[0]
    assert "Prediction" not in words(tv.draw(model, size="slide", orientation="top-down").scene)
    assert "Prediction" in words(tv.draw(iris()[0], size="slide", style="table").scene)
    shallow = words(tv.draw(model, size="slide", style="cards", max_depth=1).scene)
    assert sum(text.startswith(("≤", "<", ">", "≥")) for text in shallow) == 2


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"size": "slide", "max_leaves": None}, "max_leaves=None"),
        ({"size": "column", "style": "table"}, "style='table'"),
        ({"size": (1, 1)}, "even folded"),
        ({"size": "poster"}, "'slide', 'page', 'column'"),
        ({"size": (1280, 720)}, "inches"),
        ({"size": (float("nan"), 3)}, "inches"),
        ({"size": 7}, "a width and a height"),
        ({"style": "table", "orientation": "top-down"}, "left to right"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(options, named):
    with pytest.raises(tv.OptionError, match=named):
        tv.draw(noise(300)[0], **options)


def test_a_size_is_never_ignored():
    with pytest.raises(tv.OptionError, match="size or engine"):
        tv.draw(iris()[0], size="slide").to_bytes("svg", engine="graphviz")
    with pytest.raises(tv.OptionError, match="ax has its own"):
        tv.plot_tree(iris()[0], Figure().subplots(), size="slide")


def test_the_heading_has_two_lines_and_the_footnote_the_rest():
    model, X, y = iris()
    picture = tv.draw(model, X[:90], y[:90], row=0)
    *_, footnote, heading = picture.scene.parts
    said = picture.to_text().split("\n\n")[0].splitlines()
    assert [mark.text for mark in heading.part.marks[:2]] == said[:2]
    assert [mark.text for mark in footnote.part.marks] == said[2:] != []
    assert all(y + part.height <= footnote.y for _, y, part in picture.scene.parts[:-2])


def test_print_gives_each_class_its_own_hatching_inside_its_swatch():
    marks = tv.draw(noise(200, 7)[0], theme="print", max_leaves=4).scene.parts[-1].part.marks
    patterns = set()
    for swatch, lines in pairwise(marks):
        if isinstance(swatch, Box) and isinstance(lines, Path):
            points = np.reshape(lines.points, (-1, 2)) - (swatch.x, swatch.y)
            assert points.min() > -1e-9 and points.max() < swatch.width + 1e-9
            ways = np.sign((points[1::2] - points[::2]).round(6))
            patterns.add(frozenset(map(tuple, ways.tolist())))
    assert len(patterns) == 6  # the first class is plain
