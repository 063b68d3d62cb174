"""The gallery's tutorial figures have the numbers that the tutorials print."""

import runpy
from pathlib import Path

import pytest

from tests.api.test_plots import part

GALLERY = Path(__file__).parents[2] / "gallery"


@pytest.fixture
def script(tmp_path, monkeypatch):
    def run(name):
        monkeypatch.chdir(tmp_path)
        names = runpy.run_path(GALLERY / f"{name}.py")
        assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        return names

    return run


def regions(ax):
    return part(ax, "regions").get_paths()


def levels(ax):
    return part(ax, "steps").get_ydata()[::2]


def test_iris(script):
    names = script("iris_boundary")
    ax = names["ax"]
    assert [path.contains_points(names["X"]).sum() for path in regions(ax)] == [50, 54, 46]
    first, second = part(ax, "cuts").get_segments()
    assert [*first[:, 0], *second[:, 1]] == pytest.approx([2.45, 2.45, 1.75, 1.75])


@pytest.mark.parametrize(("name", "leaves"), [("moons_pruning", [13, 11]), ("rotation", [2, 6])])
def test_leaves_of_the_boundaries(script, name, leaves):
    names = script(name)
    assert [len(regions(names[side])) for side in ("left", "right")] == leaves


def test_regression_steps(script):
    names = script("regression_steps")
    assert levels(names["left"]) == pytest.approx([0.8539, 0.5522, 0.1106, 0.6146], abs=5e-5)
    cuts = [[0.1973], [0.0917, 0.7718], [0.0458, 0.1298, 0.2873, 0.9040]]
    for depth, expected in enumerate(cuts):
        lines = [line for line in names["right"].lines if line.get_gid() == f"depth {depth}"]
        assert [line.get_xdata()[0] for line in lines] == pytest.approx(expected, abs=5e-5)


def test_overfitting(script):
    names = script("overfitting")
    assert [len(levels(names[side])) for side in ("left", "right")] == [200, 15]
