import numpy as np
import pytest
from pytest import approx
from rich.cells import cell_len

import treeviz as tv
from tests.builder.tables import mixed, textbook


@pytest.mark.parametrize("algorithm", ["id3", "c4.5", "cart"])
def test_every_nodes_working_agrees_with_the_tree(algorithm):
    X, y = mixed(0, gaps=0.15)
    weights = np.random.default_rng(0).uniform(1, 2, len(y))
    model = tv.TreeClassifier(algorithm, max_depth=3).fit(X, y, weights)
    tree = model.tree_
    for node in np.flatnonzero(tree.rows):
        working = model.working(X, y, weights, node=node)
        assert (working.rows, working.impurity) == approx((tree.rows[node], tree.impurity[node]))
        assert (working.winner is None) == tree.shape.is_leaf[node]
        if working.winner:
            assert working[working.winner].figures["gain"] == approx(tree.gain[node])


def test_the_table_lines_up_in_chinese():
    X, y = textbook("watermelon")
    lines = str(tv.TreeClassifier("id3").fit(X, y).working(X, y)).splitlines()
    assert lines[0] == "结点 0：17 个样本，信息熵 0.9975"
    assert lines[1].split() == ["特征", "最优划分", "信息增益"]
    assert len(lines[2:]) == 8
    assert len({cell_len(line[: line.rindex("0.")]) for line in lines[2:]}) == 1


def test_names_stay_as_typed():
    X, y = textbook("tennis")
    X = X.rename(columns={"wind": "[bold]:dog:"})
    assert "[bold]:dog:" in str(tv.TreeClassifier().fit(X, y).working(X, y))


def test_c45_says_why_a_feature_lost():
    X, y = textbook("watermelon")
    working = tv.TreeClassifier("c4.5").fit(X, y).working(X, y, language="en")
    assert working["色泽"].verdict == "gain below the average"
    assert working["密度"].figures["cut charge"] == approx(np.log2(14) / 17)


def test_other_rows_and_absent_nodes_are_refused():
    X, y = textbook("tennis")
    model = tv.TreeClassifier().fit(X, y)
    with pytest.raises(tv.DataError, match="not the rows"):
        model.working(X[1:], y[1:])
    with pytest.raises(tv.OptionError, match="no node 99"):
        model.working(X, y, node=99)
