import math

import pytest

import treeviz as tv
from tests.model.samples import naive_route, random_rows, random_tree, tree_of
from treeviz.model import REFUSE, CategorySplit, Feature, NumericSplit, OpaqueSplit, Schema
from treeviz.sources.handwritten import read


@pytest.mark.parametrize(
    ("split", "expected"),
    [
        (NumericSplit(0, 2.5), {"a": {"<=2.5": 1, ">2.5": 2}}),
        (NumericSplit(0, 3, strict=True), {"a": {"<3": 1, ">=3": 2}}),
        (CategorySplit(1, ((1, 0), (3,))), {"city": {("Oslo", "Bergen"): 1, 7: 2}}),
        (CategorySplit(1, ((0,), (1,)), 1, 1), {"city": {"Oslo": 1, ("Bergen", None): 2}}),
        (CategorySplit(1, ((0,), ()), 0, 1), {"city": {("Oslo", math.nan): 1, None: 2}}),
        (CategorySplit(1, ((0,), ()), 1), {"city": {"Oslo": 1, math.nan: 2}}),
        (OpaqueSplit("q", ("y", "n"), ""), {"q": {"y": 1, "n": 2}}),
        (OpaqueSplit("q", ("y", "y"), ""), {"q": {"branch 1 y": 1, "branch 2 y": 2}}),
    ],
)
def test_each_kind_of_split(split, expected):
    assert tree_of([split]).to_dict() == expected


@pytest.mark.parametrize("seed", range(25))
def test_the_dict_reads_back_as_the_same_tree(seed):
    tree = random_tree(seed, otherwise=(REFUSE,), float32=(False,))
    twin = read(tree.to_dict()).renamed(["a", "city", "b"])
    assert twin.shape.parent.tolist() == tree.shape.parent.tolist()
    rows = [row for row in random_rows(seed, 300) if naive_route(tree, row) is not None]
    rows = [row for row in rows if row[1] is not None and not math.isnan(row[0] * 0 + row[2] * 0)]
    if rows:
        assert twin.predict(rows).tolist() == tree.predict(rows).tolist()


@pytest.mark.parametrize(
    ("name", "categories"),
    [("age", ("<=30", ">30")), ("c", ("=a", "=b")), ("x<3", (0, 1)), ("c", ((1, 2), (3, 4)))],
)
def test_categories_that_look_like_something_else_stay_categories(name, categories):
    schema = Schema((Feature(name, name, categories=categories),))
    twin = tv.load(tree_of([CategorySplit(0, ((0,), (1,)))], schema=schema).to_dict())
    assert twin.schema == schema
