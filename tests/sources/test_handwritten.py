import dataclasses
import enum
import json
import math
from collections import Counter, OrderedDict
from types import SimpleNamespace as Node
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import load_diabetes, load_iris
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz as tv
from tests.said import notes_of
from treeviz.model import shape
from treeviz.sources.handwritten.fields import NAMES

NEAR_OR_FAR = [{"km": 2}, {"km": 3}, {"km": 4}]


def predicted(source, rows, **options):
    return tv.load(source, **options).predict(rows).tolist()


def test_third_party_shapes(corpus):
    folder = corpus.parent / "trees"
    for name, case in json.loads((folder / "expected.json").read_bytes()).items():
        if "error" in case:
            with pytest.raises(tv.ModelError, match="column 1: this brace is never closed"):
                tv.load(folder / name)
            continue
        tree = tv.load(folder / name, **case.get("options", {}))
        assert (tree.n_leaves, tree.depth) == (case["leaves"], case["depth"]), name
        if "rows" in case:
            assert repr(tree.predict(case["rows"]).tolist()) == repr(case["predictions"]), name
        if "note" in case:
            with pytest.raises(tv.ModelError, match="cannot be followed"):
                tv.load(folder / name).predict([[1]])


@pytest.mark.parametrize(
    "source",
    [
        {"km": {"<=3": "near", ">3": "far"}},
        {"km": {"> 3.0": "far", "≤ 3": "near"}},
        {"km": {"km>3": "far", "km<=3": "near"}},
        {"km<=3": {0: "far", 1: "near"}},
        {"km > 3?": {"yes": "far", "no": "near"}},
        {"km <= 3": {"false": "far", "true": "near"}},
        {"km <= 3": ["near", "far"]},
        {"km": {"小于等于3": "near", "大于3": "far"}},
        {"km": {"超过 3": "far", "不超过 3": "near"}},
        {"km": {"km不大于3": "near", "km高于3.0": "far"}},
        {"km": {"＜＝３": "near", "＞３．０": "far"}},
        {"km": {"≦3": "near", "﹥\u30003": "far"}},
        {"km": {"3及以下": "near", "3以上": "far"}},
        {"km是否大于3？": {"是": "far", "不是": "near"}},
        {"km小于或等于3": ["near", "far"]},
        {"feature": "km ≤ 3", "children": {"no": "far", "yes": "near"}},
        {
            "name": "km>3",
            "children": [{"edge": "no", "class": "near"}, {"edge": "yes", "class": "far"}],
        },
        {"km > 3": ("far", {"leaf": "near"})},
        {"spInd": "km", "spVal": np.array([[3.0]]), "left": "far", "right": "near"},
        {"question": "km > 3", "true_branch": "far", "false_branch": "near"},
        {"feature": "km", "threshold": 3, "children": {">3": "far", "<=3": "near"}},
        {"tree": {"km": {"<=3": "near", ">3": "far"}}, "fitted": "today"},
        OrderedDict(gini=0.5, counts=[2, 1], km={"<=3": "near", ">3": "far"}),
    ],
)
def test_a_stated_threshold_in_any_shape(source):
    assert tv.load(source).to_dict() == {"km": {"<=3": "near", ">3": "far"}}
    assert predicted(source, NEAR_OR_FAR) == ["near", "near", "far"]


@pytest.mark.parametrize(
    "source",
    [
        {"sky": {"rain": "bus", None: "walk"}},
        {"sky": {"!=rain": "walk", "=rain": "bus"}},
        {"sky = rain": ["bus", "walk"]},
        {"sky": {"不等于rain": "walk", "＝rain": "bus"}},
        {"sky等于“rain”": {"真": "bus", "假": "walk"}},
        {"sky != 'rain'": {True: "walk", False: "bus"}},
        {"sky": {frozenset(["rain", "snow"]): "bus", ("sun", None): "walk"}},
        ("sky", {"rain": "bus", None: "walk"}),
        ["sky", {"rain": "bus", "null": "walk"}],
        {"sky": {"rain": "bus"}, "default": "walk"},
        {"col": "sky", "value": "rain", "tb": {"results": {"bus": 2}}, "fb": {"result": "walk"}},
        Node(attribute="sky", subtrees={"rain": Node(value="bus")}, default_value="walk"),
    ],
)
def test_a_default_in_any_shape(source):
    assert predicted(source, [{"sky": "rain"}, {"sky": "fog"}]) == ["bus", "walk"]


def test_an_unlisted_category_is_refused_without_a_default_or_a_majority():
    branches = {"rain": Node(label="bus"), "sun": Node(label="walk")}
    for source in {"sky": {"rain": "bus"}}, Node(feature="sky", children=branches, label=""):
        with pytest.raises(tv.DataError, match="no branch for 'fog'"):
            predicted(source, [{"sky": "fog"}])
    assert predicted(Node(feature="sky", children=branches, label="bus"), [{"sky": 1}]) == ["bus"]


@pytest.mark.parametrize(
    "edges",
    [
        ("<=30", "31…40", ">40"),
        ("<3", ">3"),
        ("<=50K", ">50K"),
        ("大于", "等于", "小于"),
        ("等于", "不等于"),
        ("30以下", "30以上"),
        ("低于平均", "高于平均"),
    ],
)
def test_signs_that_make_no_test_are_categories(edges):
    tree = tv.load({"age": dict(zip(edges, "abc", strict=False))})
    assert tree.schema[0].categories == edges


@pytest.mark.parametrize("name", sorted(" ".join(NAMES.values()).split()))
def test_a_feature_may_have_a_fields_name(name):
    source = {name: {"yes": {name: {0: 1, 1: 2}}, "no": 0}}
    assert tv.load(source).to_dict() == source


def test_falsy_keys_and_json_text():
    source = {0: {0: 0, 1: {2: {False: 1, True: 0}}}}
    for own in source, json.loads(json.dumps(source)):
        assert predicted(own, [[0, 9, 1], [1, 9, 0], [1, 9, 1]]) == [0, 1, 0]
        features = tv.load(own).schema.features
        assert [(f.name, f.key, f.column) for f in features] == [("x0", None, 0), ("x2", None, 2)]


def test_one_column_as_a_number_and_as_a_category():
    source = {"n": {"<=3": {"n": {1: "one", None: "few"}}, ">3": "many"}}
    assert predicted(source, pd.DataFrame({"n": [1, 2, 4]})) == ["one", "few", "many"]


@dataclasses.dataclass
class Data:
    feature_index: object = None
    threshold: object = None
    left: object = None
    right: object = None
    value: object = None


class Slotted:
    __slots__ = ("falseBranch", "feature_i", "outcome", "parent", "split_value", "trueBranch")

    def __init__(self, **fields):
        for name, value in fields.items():
            setattr(self, name, value)
            if isinstance(value, Slotted):
                value.parent = self


class Named(NamedTuple):
    index: int
    value: float
    left: object
    right: object


class Homemade(BaseEstimator, ClassifierMixin):
    def __init__(self, tree_=None):
        self.tree_ = tree_


UNSTATED = [
    Data(0, 3, Data(0, 9, value="a"), Data(value="b")),
    Node(root=Data(np.int64(0), np.float32(3), Data(value="a"), Data(value="b"))),
    Homemade(Data(0, 3, "a", "b")),
    Slotted(feature_i=0, split_value=3, trueBranch=Slotted(outcome="a"), falseBranch="b"),
    Named(0, 3, "a", "b"),
    Node(question=Node(column=0, value=3), true_branch=Node(predictions={"a": 2}), fb="b"),
    {"feature": 0, "threshold": 3, "left": {"leaf": "a"}, "right": {"leaf": True, "value": "b"}},
    {"attr": 0, "split": 3, "children": ["a", "b"]},
    {"attr": 0, "split": 3, "children": {"right": "b", "left": "a"}},
]


@pytest.mark.parametrize("source", UNSTATED)
def test_left_when_gives_the_comparison(source):
    expected = {"<": "abb", "<=": "aab", ">": "bba", ">=": "baa", "==": "bab"}
    for sign, labels in expected.items():
        assert predicted(source, [[2], [3], [4]], left_when=sign) == list(labels)
    with pytest.raises(tv.ModelError, match="left_when"):
        predicted(source, [[2]])


def test_an_unstated_comparison_is_shown_in_the_sources_words():
    tree = tv.load(UNSTATED[3], feature_names=["km"])
    assert tree.to_dict() == {"km, split_value 3": {"trueBranch": "a", "falseBranch": "b"}}
    assert "left_when" in notes_of(tree)[0]
    with pytest.raises(tv.OptionError, match="left_when is 'less'"):
        tv.load(UNSTATED[3], left_when="less")


def test_the_tutorial_class_needs_no_options():
    def node(label, prob, value, axis=None, **more):
        return Node(label=label, prob=prob, value=value, axis=axis, **more)

    halves = [node("no", 1.0, 1, 0, splitevalue=0.5), node("yes", 0.75, 0, splitevalue=0.5)]
    kinds = [node("maybe", 0.4, 0, 1, splitevalue=None, node=halves)]
    kinds.append(node("yes", 1.0, 1, splitevalue=None))
    tree = tv.load(node("no", 0.6, None, 0, node=kinds))
    rows = [[0, 0.4], [0, 0.5], [1, 0], [7, 0]]
    assert tree.predict(rows).tolist() == ["yes", "no", "yes", "no"]
    assert tree.targets[0].classes == ("maybe", "no", "yes")
    np.testing.assert_array_equal(tree.predict_proba(rows[:2]), [[np.nan, np.nan, 0.75], [0, 1, 0]])


def test_a_root_flag_and_a_mapping_called_tree():
    leaves = {key: Node(root=True, label=key * 2, feature=None, tree={}) for key in "ab"}
    root = Node(root=False, label=None, feature_name="f", feature=3, tree=leaves)
    assert tv.load(Node(tree=root)).to_dict() == {"f": {"a": "aa", "b": "bb"}}


def test_label_may_be_the_feature_and_a_pruned_node_is_a_leaf():
    pruned = Node(label="b", is_leaf=True, children={1: Node(label="c")})
    root = Node(label="f", children={1: Node(label="a", children={}), 2: pruned})
    assert tv.load(root).to_dict() == {"f": {1: "a", 2: "b"}}


def test_d3_is_drawn_as_it_is():
    tree = tv.load({"name": "Q", "children": [{"name": "a"}, {"name": "b", "value": 3}]})
    assert tree.to_dict() == {"Q": {"branch 1": "a", "branch 2": "b: 3"}}
    with pytest.raises(tv.ModelError, match="cannot be followed"):
        tree.predict([{"Q": "a"}])


def test_counts_at_the_leaves_add_up():
    leaves = Node(predictions=Counter("bba")), Node(predictions={"c": 1})
    tree = tv.load(Data(0, 1, *leaves), left_when="<")
    assert tree.rows.tolist() == [4, 3, 1]
    np.testing.assert_allclose(tree.value, [[0.25, 0.5, 0.25], [1 / 3, 2 / 3, 0], [0, 0, 1]])
    assert tree.predict([[0], [1]]).tolist() == ["b", "c"]


def test_counts_beside_a_key_or_a_label_are_not_branches():
    leaves = {1: {"label": "a", "counts": {"a": 2}}, 2: {"label": "b", "counts": {"b": 1}}}
    tree = tv.load({"f": leaves, "counts": {"a": 2, "b": 1}})
    assert (tree.to_dict(), tree.rows.tolist()) == ({"f": {1: "a", 2: "b"}}, [3, 2, 1])


def test_a_word_of_comparison_in_a_name_is_not_the_sign():
    tree = tv.load({"超过次数 ≥ −２": ["a", "b"]})
    assert tree.to_dict() == {"超过次数": {"<-2": "b", ">=-2": "a"}}


def with_leaves(*leaves):
    return tv.load({"f": dict(enumerate(leaves))})


@pytest.mark.parametrize(
    ("leaves", "labels", "rows", "confidence"),
    [
        (
            [" cat (12.0/3.0)", " dog (4.0)", "cat (0.0)"],
            ["cat", "dog", "cat"],
            [12, 4, 0],
            [0.75, 1, None],
        ),
        (["是（8／2）", "否（３）"], ["是", "否"], [8, 3], [0.75, 1]),
        (["cat (9/12)", "dog (4/4)"], ["cat", "dog"], [12, 4], [0.75, 1]),
        (["1 (4/1)", {"leaf": "0 (2)"}], [1, 0], [4, 2], [0.75, 1]),
        (["yes (3)", "no (2)"], ["yes", "no"], [3, 2], [None, None]),
        (["yes (1.0)", "no (2.0)"], ["yes", "no"], [1, 2], [None, None]),
        (["a [n=1]", "b (2 samples)", "c(5个)"], ["a", "b", "c"], [1, 2, 5], [None] * 3),
        (["12.5 (10/0.3)", "7 (4/0.1)"], [12.5, 7], [10, 4], [None, None]),
        (["A (x) (5/1)", "B"], ["A (x)", "B"], [5, None], [0.8, None]),
    ],
)
def test_counts_in_a_leafs_text_are_counts(leaves, labels, rows, confidence):
    rules = tv.rules(with_leaves(*leaves))
    assert [rule.prediction for rule in rules] == labels
    assert [rule.rows for rule in rules] == rows
    assert [rule.confidence for rule in rules] == confidence


@pytest.mark.parametrize(
    "leaves",
    [
        ["benign (0)", "malignant (1)", "benign (0)"],
        ["Type (3)", "Type (7)"],
        ["Civic (2019)", "Golf (2021)"],
        ["half (1/2)", "third (1/3)"],
        ["Windows (10)", "Linux"],
        ["(3)", "(8)"],
    ],
)
def test_a_number_that_belongs_to_a_name_stays_in_it(leaves):
    assert with_leaves(*leaves).to_dict() == {"f": dict(enumerate(leaves))}


def test_a_named_leaf_keeps_a_plain_number_in_its_label():
    tree = with_leaves({"leaf": "Windows (10)"}, {"leaf": "macOS (14)"})
    assert tree.targets[0].classes == ("Windows (10)", "macOS (14)")


@pytest.mark.parametrize(
    "source",
    [
        {"Entropy=": 0.88, "Samples =": 7, "Info Gain:": 0.2, "f": {1: "a", 2: "b"}},
        {"信息熵＝": "0.88", "样本数：": 7, "信息增益": 0.2, "f": {1: "a", 2: "b"}},
        {"gain": 0.2, "f": {"entropy=": 0.88, 1: "a", 2: "b", "samples:": 7}},
        {
            "feature": "f",
            "children": {1: "a", 2: "b"},
            "entropy = ": 0.88,
            "rows=": 7,
            "gain=": 0.2,
        },
    ],
)
def test_a_statistic_may_have_a_sign_in_its_key(source):
    tree = tv.load(source)
    assert tree.to_dict() == {"f": {1: "a", 2: "b"}}
    assert (tree.about.impurity, tree.impurity[0]) == ("entropy", 0.88)
    assert (tree.rows[0], tree.gain[0]) == (7, 0.2)


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("{'天气': {'晴': '步行', '雨': '公交', '晴': '骑车'}}", "'晴'"),
        ('{"f": {"1": "a", "1": "b"}}', "'1'"),
        ("{'f': {1: 'a'}, 'f': {2: 'b'}}", "'f'"),
        ("{'f': {1: 'a', True: 'b'}}", "1"),
        ("{'f': OrderedDict([(np.int64(2), 'a'), (2.0, 'b')])}", "2"),
        ("Node(feature=0, threshold=1, left='a', left='b', right='c')", "'left'"),
    ],
)
def test_a_repeated_key_is_refused(text, key, tmp_path):
    (tmp_path / "tree").write_text(text, "utf-8")
    with pytest.raises(tv.ModelError, match=f"Line 1, column .*the key {key} is repeated"):
        tv.load(tmp_path / "tree")


def test_statistics_are_kept_and_never_made_up():
    tree = tv.load({"entropy": 0.9, "gain": 0.2, "samples": 7, "f": {1: "a", 2: "b"}})
    assert (tree.about.impurity, tree.impurity[0], tree.gain[0]) == ("entropy", 0.9, 0.2)
    np.testing.assert_array_equal(tree.rows, [7, np.nan, np.nan])
    with pytest.raises(tv.ModelError, match="no counts or shares"):
        tree.predict_proba([{"f": 1}])
    with pytest.raises(tv.ModelError, match="no counts or shares"):
        tv.to_sql(tree, select="probability")
    assert "predict_proba" not in tv.to_python(tree)
    assert tv.load({"f": {1: "a"}}).rows is None


class Colour(enum.Enum):
    RED = 1


@pytest.mark.parametrize(
    ("leaves", "classes"),
    [
        (["b", "a"], ("a", "b")),
        (["b", 1], ("b", 1)),
        ([1.0, 0.0], (0.0, 1.0)),
        ([np.str_("a"), Colour.RED], ("RED", "a")),
        ([(1, 2), (0, 1)], ((0, 1), (1, 2))),
        ([1, 0.5], None),
        ([float(n) for n in range(30)], None),
    ],
)
def test_classes_or_numbers(leaves, classes):
    assert repr(tv.load({"f": dict(enumerate(leaves))}).targets[0].classes) == repr(classes)


def test_several_outputs_survive_to_dict():
    X, y = load_diabetes(return_X_y=True)
    estimator = DecisionTreeRegressor(max_depth=3).fit(X, np.column_stack([y, -y]))
    assert predicted(tv.load(estimator).to_dict(), X) == estimator.predict(X).tolist()


def test_a_bare_label_is_a_leaf_but_text_is_a_path():
    assert predicted(0, [[1]]) == [0]
    assert predicted({"leaf": "walk"}, [{}]) == ["walk"]
    with pytest.raises(tv.ModelError, match="walk: The file cannot be read"):
        tv.load("walk")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "The tree is empty"),
        ({}, "The tree is empty"),
        ([], "The tree is empty"),
        (["a", "b"], "not a tree"),
        (b"{}", "not a tree"),
        (np.zeros((2, 2)), "not a tree"),
        (object(), "not a label or a node"),
        (pd.DataFrame({"label": [1]}), "DataFrame"),
        (Node(root=None), "Fit it first"),
        (Homemade(), "Fit it first"),
        ({"a": {}}, "asks 'a' but is cut off"),
        ({"a": {1: "x", 2: {"b": {3: None}}}}, "at 'a' → 2 → 'b' → 3 is empty"),
        ({"a": {1: {"b": "x"}}}, "at 'a' → 1 is {'b': 'x'}"),
        ({"a": {1: 1}, "b": {1: 1}}, "a node asks one question"),
        ({"a": {(1, 2): "x", 2: "y"}}, "sends 2 down two branches"),
        ({"a": {1: [1, 2], 2: 1}}, "Some leaves hold 2 values"),
        ({"a <= 1": ["x"]}, "List two"),
        ({"a": ["x", "y"]}, "not a test"),
        ({"on": 0, "lo": {"on": 1, "lo": "a", "hi": "b"}, "hi": "c"}, "from_nodes"),
        ({"feature": "f", "kids": {1: "a"}}, "from_nodes"),
        ({-1: {0: "x"}}, "column -1"),
        (Data(0, 1, Data(0, 1, "a"), "b"), "at 'left' is cut off: it has 'left' but no other"),
        (Data(0, 1, "a", Data()), "at 'right' is cut off: .* no prediction"),
        (Data(None, 1, "a", "b"), "no feature"),
        (Data(0, math.nan, "a", "b"), "threshold that is not a number"),
    ],
)
def test_faults_are_named_with_their_paths(source, message):
    with pytest.raises(tv.ModelError, match=message):
        tv.load(source, left_when="<")


def test_a_cycle():
    source = {"a": {1: "x"}}
    source["a"][2] = {"b": {3: source}}
    with pytest.raises(tv.ModelError, match=r"at 'a' → 2 → 'b' → 3 leads back .* cycle"):
        tv.load(source)


def doubled(times):
    source = "leaf"
    for level in range(times):
        source = {f"f{level}": {0: source, 1: source}}
    return source


def test_shared_subtrees_are_copied_but_only_up_to_the_limit():
    assert tv.load(doubled(5)).n_leaves == 32
    with pytest.raises(tv.ModelError, match="5,000,000 nodes"):
        tv.load(doubled(200))


def test_ten_thousand_levels(tmp_path):
    source = Data(value=-1)
    for level in reversed(range(10_000)):
        source = Data(0, level, Data(value=level), source)
    tv.load(source, left_when="<=").save(tmp_path / "deep")
    tree = tv.load(tv.load(tmp_path / "deep").to_dict())
    assert tree.depth == 10_000
    assert tree.predict([[9_998.5], [1e9]]).tolist() == [9_999, -1]


def test_from_nodes_with_functions_equals_scikit_learn():
    X, y = load_iris(return_X_y=True)
    estimator = DecisionTreeClassifier(max_depth=3, random_state=0).fit(X, y)
    own = estimator.tree_
    tree = tv.from_nodes(
        0,
        feature=lambda at: own.feature[at],
        threshold=lambda at: own.threshold[at],
        left=lambda at: own.children_left[at] if own.children_left[at] > 0 else None,
        right=lambda at: own.children_right[at] if own.children_right[at] > 0 else None,
        counts=lambda at: own.value[at, 0],
        rows=lambda at: own.n_node_samples[at],
        left_when="<=",
    )
    np.testing.assert_allclose(tree.predict_proba(X), estimator.predict_proba(X))
    assert tree.rows.tolist() == own.n_node_samples.tolist()


def test_from_nodes_with_names():
    root = Node(ask=Node(on="sky"), kids=[Node(value="rain", say="bus"), Node(value=0, say="go")])
    names = {"feature": "ask.on", "children": "kids", "edge": "value", "prediction": "say"}
    assert tv.from_nodes(root, **names).to_dict() == {"sky": {"rain": "bus", 0: "go"}}
    assert tv.from_nodes(Node(say="go"), **names).to_dict() == "go"
    root.say = "majority"
    with pytest.raises(tv.OptionError, match="children could not be read from any node"):
        tv.from_nodes(root, **names | {"children": "kidz"})


def test_from_nodes_stops_on_endless_nodes(monkeypatch):
    monkeypatch.setattr(shape, "MAX_DEPTH", 500)
    with pytest.raises(tv.ModelError, match="500 levels"):
        tv.from_nodes(Node(), feature=lambda _: "f", children=lambda _: {1: Node()})
