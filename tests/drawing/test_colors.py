from itertools import combinations

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv
from tests.pictures import iris, noise
from treeviz.drawing.colors import channels, class_colors, contrast
from treeviz.drawing.scene import Box, Text

# Machado, Oliveira and Fernandes (2009), at full severity, for linear RGB.
DEFICIENCIES = {
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


def seen_as(color, matrix):
    """CIELAB, to someone with the deficiency."""
    linear = np.clip(np.dot(matrix, np.power(channels(color), 2.2)), 0, 1)
    to_xyz = [[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]]
    x, y, z = np.cbrt(np.dot(to_xyz, linear))
    return np.array([116 * y, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("kind", DEFICIENCIES)
def test_the_first_colours_stay_apart_for_colour_blind_readers(kind):
    seen = [seen_as(color, DEFICIENCIES[kind]) for color in class_colors(8)]
    assert min(np.linalg.norm(a - b) for a, b in combinations(seen, 2)) > 12


def test_every_class_has_its_own_colour():
    assert len(set(class_colors(200))) == 200


@pytest.mark.parametrize("theme", ["light", "dark", "print"])
@pytest.mark.parametrize("row", [None, 0])
def test_all_text_is_legible_on_what_is_behind_it(theme, row):
    model, X, y = noise(80, 12)
    for source in model, DecisionTreeRegressor().fit(X, y):
        scene = tv.draw(source, X[:60], y[:60], row, theme=theme, max_leaves=None).scene
        for *_, part in scene.parts:
            frames = [m.fill for m in part.marks if isinstance(m, Box) and m.stroke]
            for mark in part.marks:
                if isinstance(mark, Text):
                    assert contrast(mark.color, [scene.background, *frames][-1]) >= 4.5


def test_print_has_no_colour():
    model, X, y = iris()
    scene = tv.draw(model, X, y, theme="print").scene
    marks = [mark for *_, part in scene.parts for mark in part.marks]
    used = {value for mark in marks for value in mark if str(value).startswith("#")}
    assert all(len(set(channels(color))) == 1 for color in used)


def test_a_chosen_colour_is_used():
    assert "#008080" in tv.draw(iris()[0], colors={"setosa": "teal"}).to_svg()
