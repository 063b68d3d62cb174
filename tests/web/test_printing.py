"""The report as Chromium prints it on A4, read by poppler."""

import subprocess
from itertools import combinations
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv
from tests.pictures import words as words_of

NAMES = ["Escalated to billing", "Refund requested", "Technical problem", "Cancellation"]
NAMES += ["Delivery complaint", "General enquiry", *(f"Miscellaneous_{at}" for at in range(6))]
LONG = "average number of days between the last three contacts with the support team in "
ZOOM = 10  # poppler rounds sizes
MARGIN = 14 / 25.4 * 72


class Words(NamedTuple):
    text: str
    points: float
    left: float
    top: float
    width: float
    height: float

    def covers(self, other):
        across = min(self.left + self.width - other.left, other.left + other.width - self.left)
        return across > 1 and abs(self.top - other.top) < 0.5 * min(self.height, other.height)


def tickets(classes):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.random((3000, 3)), columns=[LONG + "spring", LONG + "autumn", "age"])
    y = np.array(NAMES)[
        (classes * (X @ [0.6, 0.3, 0.1] + random.normal(0, 0.1, 3000))).astype(int) % classes
    ]
    return DecisionTreeClassifier(max_leaf_nodes=50, random_state=0).fit(X, y), X, y


@pytest.fixture
def printed(visit, program, tmp_path):
    def printed(report):
        path = tmp_path / "report.pdf"
        visit(report, color_scheme="dark").page.pdf(path=path, format="A4")
        command = [
            program("pdftohtml"),
            "-xml",
            "-i",
            "-stdout",
            "-noroundcoord",
            "-zoom",
            str(ZOOM),
        ]
        root = ElementTree.fromstring(subprocess.run([*command, path], capture_output=True).stdout)
        zoom = float(root[0].get("width")) / 595.3
        sizes = {font.get("id"): float(font.get("size")) / zoom for font in root.iter("fontspec")}

        def words(it):
            box = (float(it.get(side)) / zoom for side in ("left", "top", "width", "height"))
            return Words("".join(it.itertext()).strip(), sizes[it.get("font")], *box)

        return [[words(it) for it in page.iter("text")] for page in root.iter("page")]

    return printed


@pytest.mark.parametrize(("classes", "options"), [(6, {}), (12, {"max_leaves": None})])
def test_a_report_can_be_read_on_paper(printed, classes, options):
    given = tickets(classes)
    pages = printed(tv.report(*given, **options))
    for page in pages:
        assert page and max(own.left + own.width for own in page) < 596 - MARGIN + 1
        assert [(a, b) for a, b in combinations(page, 2) if a.text and b.text and a.covers(b)] == []
    [tree] = [page for page in pages if any("Classification tree" in own.text for own in page)]
    assert min(own.points for own in tree) > 7.8
    said = "".join(own.text for own in tree).replace(" ", "")
    drawn = words_of(tv.draw(*given, size="page", title="").scene)
    assert [text for text in drawn if text.replace(" ", "") not in said] == []
    [fit] = [page for page in pages if any(own.text == "Predicted" for own in page)]
    assert "".join(own.text for own in fit).count("Cancellation") >= 2
    assert any("Cancellation" in own.text for own in fit)  # on one line
    with_rules = [page for page in pages if sum(" and " in own.text for own in page) > 5]
    assert len(with_rules) > 2
    for page in with_rules:
        assert {"Leaf", "Rule"} <= {word for own in page for word in own.text.split()}


def test_a_forests_one_tree_can_be_read_and_no_rule_is_cut(printed):
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    model = RandomForestClassifier(3, max_depth=4, random_state=0).fit(X[::2], y[::2])
    pages = printed(tv.report(model, X[1::2], y[1::2], event=0))
    said = "".join(own.text for page in pages for own in page).replace(" ", "")
    assert min(own.points for page in pages for own in page) > 7.8
    for rule in tv.rules(model, tree=0):
        assert rule.text.replace(" ", "") in said
