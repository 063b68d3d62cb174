"""The exported module, run, against the model's own routing."""

import datetime
import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import treeviz as tv
from tests.outputs.engines import module_of, records
from tests.outputs.invented import (
    CLASSES,
    ENSEMBLES,
    NUMBER,
    about,
    answers,
    chain,
    edge_columns,
    random_tree,
    stump,
)
from treeviz.model import CategorySplit, Feature, NumericSplit, OpaqueSplit, Target


def check(model, columns):
    module = module_of(model)
    for name in "apply", "predict", *["predict_proba"] * model.is_classifier:
        expected = answers(getattr(model, name), columns)
        for row, own in zip(records(columns), expected, strict=True):
            if own is None:
                with pytest.raises(ValueError, match=r"Column .* no branch"):
                    module[name](row)
            else:
                assert module[name](row) == about(own)


@given(st.integers(0, 10**6), st.sampled_from([CLASSES, NUMBER, CLASSES * 2, NUMBER * 2]))
def test_trees(seed, targets):
    tree = random_tree(seed, targets)
    check(tree, edge_columns(tree, 30, seed))


@pytest.mark.parametrize("name", ENSEMBLES)
def test_every_way_of_combining(name):
    check(ENSEMBLES[name], edge_columns(ENSEMBLES[name], 25))


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_tree_2000_levels_deep(side):
    tree, rows = chain(2000, side), [{"x0": x} for x in (None, *range(0, 2001, 50))]
    assert list(map(module_of(tree)["apply"], rows)) == tree.apply(rows).tolist()


@given(st.text(), st.lists(st.text(), min_size=2, max_size=2, unique=True))
def test_any_text_stays_data(name, labels):
    name += '\'"""\\\n); raise SystemExit #'
    feature, targets = Feature(name, categories=tuple(labels)), (Target(name, tuple(labels)),)
    tree = stump(feature, CategorySplit(0, ((0,), (1,))), [[1, 0], [1, 0], [0, 1]], targets)
    assert [module_of(tree)["predict"]({name: label}) for label in labels] == labels


@pytest.mark.parametrize(
    ("categories", "values"),
    [
        (("true", "false"), [True, "FALSE"]),
        ((1, 2), ["1", "2.0"]),
        (("1", 1), ["1", 1]),
        ((b"a", ("b", 1)), ["a", ("b", 1)]),
        ((math.inf, -math.inf), [math.inf, "-inf"]),
        (
            (datetime.datetime(2020, 1, 2), datetime.date(2020, 1, 3)),
            [pd.Timestamp("2020-01-02"), "2020-01-03"],
        ),
    ],
)
def test_categories_match_by_spelling_as_in_the_model(categories, values):
    tree = stump(Feature("c", categories=categories), CategorySplit(0, ((0,), (1,))))
    found = [module_of(tree)["predict"]({"c": value}) for value in values]
    assert found == answers(tree.predict, {"c": values}) == [1, 2]


def test_rows_are_read_as_the_model_reads_them():
    predict = module_of(stump(Feature("net_pay"), NumericSplit(0, 0.1, missing=0)))["predict"]
    assert predict({"Net pay": "0.2"}) == predict(pd.Series({"net_pay": np.float32(0.1)})) == 2
    assert predict({"net_pay": pd.NA}) == predict({"net_pay": " "}) == 1
    with pytest.raises(KeyError, match="net_pay"):
        predict({"pay": 1})


def test_a_row_may_lack_a_feature_that_it_never_meets():
    tree = {"outlook": {"sunny": {"wind": {"weak": "yes", "strong": "no"}}, "rain": "no"}}
    assert module_of(tree)["predict"]({"outlook": "rain"}) == "no"


def test_the_module_needs_only_the_standard_library():
    row = records(edge_columns(ENSEMBLES["median"], 40))
    known = answers(ENSEMBLES["median"].predict, edge_columns(ENSEMBLES["median"], 40))
    at = next(at for at, value in enumerate(known) if value is not None)
    script = (
        tv.to_python(ENSEMBLES["median"]) + f"from math import inf, nan\nprint(predict({row[at]}))"
    )
    done = subprocess.run(
        [sys.executable, "-I", "-S", "-"], input=script.encode(), capture_output=True
    )
    assert float(done.stdout) == known[at]


def test_an_opaque_split_is_refused():
    with pytest.raises(tv.ModelError, match="'q' cannot be followed: Ask"):
        tv.to_python(stump(Feature("x"), OpaqueSplit("q", ("a", "b"), "Ask.")))
