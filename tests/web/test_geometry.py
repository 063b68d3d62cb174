"""The browser's picture is Python's."""

import random
from xml.etree import ElementTree

import pytest
from sklearn.datasets import load_diabetes
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv
from tests.model.samples import random_tree
from tests.web.browsing import numbers_in
from treeviz.drawing.hatching import HATCH_LINE
from treeviz.drawing.scene import Path, Placed
from treeviz.outputs.svg import to_svg

WIDE = {
    "town": {f"t{at}": {"wet": {"y": "in", "n": "out"}} if at % 9 else "in" for at in range(60)}
}


def marks_of(svg):
    """Every mark's tag, text and style, with the numbers that place it on the page."""
    marks, stack = [], [(ElementTree.fromstring(svg), 0.0, 0.0)]
    while stack:
        element, x, y = stack.pop()
        tag, style = element.tag.split("}")[1], dict(element.attrib)
        right, down = numbers_in(style.pop("transform", "0 0"))
        stack += [(child, x + right, y + down) for child in element]
        if tag in ("rect", "text", "path"):
            outline = numbers_in(style.pop("d", "") + " " + style.pop("stroke-width", ""))
            marks.append(((tag, element.text or "", sorted(style.items())), x, y, outline))
    return marks


def tree_marks(svg):
    """The marks from the ribbons on, measured from the ribbons' origin, in a fixed order."""
    marks = marks_of(svg)
    _, left, top, _ = next(
        each for each in reversed(marks) if each[0][0] == "path" and each[2] > 60
    )
    moved = [(key, x - left, y - top, own) for key, x, y, own in marks if y >= top]
    return sorted(moved, key=lambda mark: mark[:3])


def as_the_viewer_has_it(picture):
    """It says its notes above the tree, and hatches nothing."""
    *parts, heading = picture.scene.parts
    if parts[-1].part.card is None and parts[-1].part.moves_with is None:
        parts.pop()  # the footnote
    for at, (x, y, part) in enumerate(parts):
        marks = [m for m in part.marks if not (isinstance(m, Path) and m.line == HATCH_LINE)]
        parts[at] = Placed(x, y, part._replace(marks=marks))
    return to_svg(picture.scene._replace(parts=[*parts, heading]))


def assert_same(viewer, picture):
    ours, theirs = tree_marks(viewer.saved("svg")), tree_marks(as_the_viewer_has_it(picture))
    assert [mark[:3] for mark in ours] == [mark[:3] for mark in theirs]
    for mark, expected in zip(ours, theirs, strict=True):
        assert mark[3] == pytest.approx(expected[3], abs=0.16)


@pytest.mark.parametrize(
    "options",
    [
        {"max_leaves": 40},
        {"max_leaves": 20, "orientation": "left-right", "theme": "dark"},
        {"max_depth": 4, "max_leaves": None, "align_leaves": True, "show": "all"},
        {"max_leaves": 9, "root": 34, "theme": "print"},
    ],
)
def test_marks_are_where_python_puts_them(visit, digits, options):
    picture = tv.draw(digits, **options)
    assert_same(visit(picture), picture)


@pytest.mark.parametrize("seed", range(4))
def test_so_are_those_of_many_way_splits(visit, seed):
    picture = tv.draw(random_tree(seed), max_leaves=None, align_leaves=seed == 3)
    assert_same(visit(picture), picture)


def test_the_dark_button_gives_pythons_dark_picture_with_charts_and_a_row(visit):
    X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    model = DecisionTreeRegressor(max_depth=3, random_state=0).fit(X, y)
    viewer = visit(tv.draw(model, X, y, row=5))
    assert_same(viewer, tv.draw(model, X, y, row=5))
    assert_same(viewer.press("theme"), tv.draw(model, X, y, row=5, theme="dark"))


def test_the_depth_control_gives_the_picture_of_that_depth(visit, digits):
    viewer = visit(tv.draw(digits))
    folded = tv.load(digits).shape.level[viewer.ids("[aria-expanded=false]")]
    assert viewer.part("depth-value").inner_text() == f"{folded.min()}–{folded.max()} of 15"
    for depth in 3, 6, digits.get_depth():
        assert_same(viewer.fill("depth", depth), tv.draw(digits, max_depth=depth, max_leaves=None))
    assert f"{digits.get_n_leaves()} more leaves" in viewer.fill("depth", 0).labels()[0]


def test_a_bundle_of_branches_opens_into_all_of_them(visit):
    viewer = visit(tv.draw(WIDE, max_leaves=6))
    assert_same(viewer, tv.draw(WIDE, max_leaves=6))
    viewer.frame.get_by_role("treeitem", name="other branches").locator(".body").click()
    assert_same(viewer.settled().keys("Escape"), tv.draw(WIDE, max_depth=1, max_leaves=None))


@pytest.mark.parametrize("orientation", ["top-down", "left-right"])
def test_random_folding_overlaps_nothing(visit, digits, orientation):
    viewer, rng = visit(tv.draw(digits, orientation=orientation)), random.Random(0)
    for _ in range(12):
        choices = viewer.ids("[aria-expanded=false]") * 2 + viewer.ids("[aria-expanded]")[1:]
        viewer.node(rng.choice(choices)).locator(".handle").dispatch_event("click")
        assert not viewer.settled().press("fit").overlaps()
