"""A hand-written tree, marked against data."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.datasets import load_iris
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz as tv
from tests.builder.tables import DATA, melons_2, mixed

HOMEWORK = {"纹理": {"清晰": {"触感": {"硬滑": "是", "软粘": "是"}}, "稍糊": "否", "模糊": "是"}}


def test_the_score_and_the_wrong_leaves():
    lines = str(tv.draw(HOMEWORK, *melons_2(), language="en")).splitlines()
    assert "Accuracy on the data: 64.7% of 17 rows" in lines
    assert [line.strip("│├└─ ")[:2] for line in lines if "× the data" in line] == ["软粘", "模糊"]
    assert "entropy" not in "".join(lines)


def test_the_books_entropy_and_gain_when_asked(run, tmp_path):
    text = str(tv.draw(HOMEWORK, *melons_2(), show="impurity,gain", language="en"))
    assert "纹理?  (17 rows; entropy 0.998; gain 0.381)" in text
    assert "触感?  (9 rows; entropy 0.764; gain 0.458)" in text
    (tmp_path / "tree.txt").write_text(repr(HOMEWORK), "utf-8")
    data = "--data", DATA / "watermelon.csv", "--target", "好瓜"
    assert "信息增益 0.381" in run("render", tmp_path / "tree.txt", *data, "--show", "gain").stdout


@pytest.mark.parametrize("classes", [3, 0])
def test_a_fitted_tree_copied_by_hand_gets_its_figures_back(classes):
    X, y = mixed(0, 200, classes)
    X, weights = X[["fine", "coarse"]], np.random.default_rng(0).uniform(1, 3, 200)
    model = DecisionTreeClassifier(criterion="entropy") if classes else DecisionTreeRegressor()
    model.set_params(max_depth=3, random_state=0).fit(X, y, weights)
    picture = tv.draw(tv.load(model).to_dict(), X, y, sample_weight=weights)
    marking, errors = picture.subject.marking, (model.predict(X) - y) ** 2
    assert marking.impurity == approx(model.tree_.impurity)
    assert not marking.better
    rmse = np.sqrt(np.average(errors, weights=weights))
    assert marking.score == approx(model.score(X, y, weights) if classes else rmse)
    tree = model.tree_
    cost, top = tree.impurity * tree.weighted_n_node_samples, tree.weighted_n_node_samples[0]
    assert marking.gain[0] == approx((cost[0] - cost[1] - cost[tree.children_right[0]]) / top)
    assert tv.draw(model, X, y).subject.marking is None


def test_classes_that_the_tree_lacks_are_told_apart():
    X, y = load_iris(return_X_y=True)
    X = pd.DataFrame({"petal": X[:, 2]})
    marking = tv.draw({"petal": {"<=2.45": 0, ">2.45": 0}}, X, y).subject.marking
    assert (marking.score, marking.better) == (approx(1 / 3), {2: "1"})
    assert marking.impurity == approx([np.log2(3), 0, 1])


def test_rows_with_no_branch_count_as_wrong_and_discount_the_gain():
    X, y = melons_2()
    X.loc[[7, 9], "纹理"] = None
    stump = {"纹理": {"清晰": "是", "稍糊": "否", "模糊": "否"}}
    marking = tv.draw(stump, X, y).subject.marking
    assert (marking.score, marking.gain[0]) == approx((13 / 17, 0.4236), abs=5e-5)
