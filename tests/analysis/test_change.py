import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv
from tests.outputs.engines import records
from tests.outputs.invented import CLASSES, edge_columns, random_tree, stump
from treeviz.model import STOP, Feature, NumericSplit


def change_in(feature, split, value):
    tree = stump(feature, split, np.eye(3), CLASSES)
    change = tv.explain(tree, {"x": value}).change
    return change and change.values["x"]


@given(st.integers(0, 10**6))
def test_the_changed_row_gets_the_stated_class_and_each_change_is_needed(seed):
    tree = random_tree(seed, routes=())
    for row in records(edge_columns(tree, 6, seed)):
        found = tv.explain(tree, row)
        values = found.change.values if found.change else {}
        if values:
            assert tree.predict([row | values])[0] == found.change.prediction != found.prediction
        for name in values:
            assert tree.predict([row | values | {name: row[name]}])[0] == found.prediction


@given(st.integers(0, 10**6))
def test_no_row_of_a_grid_is_nearer(seed):
    rng = np.random.default_rng(seed)
    grid = np.array(list(itertools.product(range(6), repeat=3)))
    y = (grid @ rng.normal(size=3) + rng.normal(size=len(grid))) > rng.normal()
    fitted = DecisionTreeClassifier(max_depth=4, random_state=0).fit(grid, y)
    tree = tv.load(fitted)
    tree = tree.relabelled(schema=tree.schema.updated({at: {"whole": True} for at in range(3)}))
    cuts = [fitted.tree_.threshold[fitted.tree_.feature == at] for at in range(3)]
    scales = [max(own, default=1) for own in cuts]
    row = grid[rng.integers(len(grid))]

    def size(other):
        return (other != row).sum(), (abs(other - row) / scales).sum()

    others, change = (
        grid[fitted.predict(grid) != fitted.predict([row])],
        tv.explain(tree, row).change,
    )
    assert (change is None) == (not len(others))
    if change:
        changed = np.array([change.values.get(f"x{at}", row[at]) for at in range(3)])
        assert size(changed) == pytest.approx(min(map(size, others)))


@pytest.mark.parametrize(
    ("split", "value", "expected"),
    [
        (NumericSplit(0, 1.75), 1, 1.76),
        (NumericSplit(0, 1.75), 2, 1.75),
        (NumericSplit(0, 2.45, strict=True, float32=True), 1, 2.45),
        (NumericSplit(0, 2.45, strict=True, float32=True), 3, 2.44),
        (NumericSplit(0, 52345.5), 0.5, 52345.6),
        (NumericSplit(0, 52345.5), 0, 52346),
        (NumericSplit(0, 1e-35), -0.5, 0.01),
        (NumericSplit(0, -0.00123), -1, -0.00122),
        (NumericSplit(0, 5.0, missing=0), None, 5.01),
        (NumericSplit(0, np.inf, missing=1), None, 0),
        (NumericSplit(0, np.inf, missing=1), 3, None),
    ],
)
def test_the_new_value_is_a_short_number_just_across(split, value, expected):
    assert change_in(Feature("x"), split, value) == expected


def test_a_number_that_counts_as_missing_is_stepped_over():
    feature = Feature("x", whole=True, also_missing=(0.0, 0.0))
    assert change_in(feature, NumericSplit(0, 0.5, missing=1), 4) == -1


def test_a_row_that_stopped_at_a_split_is_sent_down_a_branch():
    assert change_in(Feature("x"), NumericSplit(0, 5.0, missing=STOP), None) == 5
