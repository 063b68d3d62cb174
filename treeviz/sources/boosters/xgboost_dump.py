"""XGBoost's dumps, as JSON or text. They hold the trees, but not how to combine them."""

import json
import re
from functools import partial
from typing import Any

import numpy as np

from treeviz.model import Combining, Ensemble, Feature, Schema
from treeviz.model.notes import Note
from treeviz.model.splits import NumericSplit, OpaqueSplit, Split, Splits
from treeviz.sources.boosters import common
from treeviz.sources.boosters.common import MemberNodes, require
from treeviz.sources.boosters.xgboost import category_split, single

Node = dict[str, Any]

REMEDY = "Write the model with save_model('model.json') instead of dump_model."
REFUSAL = f"An XGBoost dump lacks the base score, the objective and each tree's class. {REMEDY}"
LINE = re.compile(
    r"(?P<nodeid>\d+):(?:leaf=(?P<leaf>\[.*\]|[^,]+)"
    r"|\[(?P<split>.*?)(?:<(?P<split_condition>[-+.\de]+)|:\{(?P<codes>[\d,]*)\})?\] "
    r"yes=(?P<yes>\d+),no=(?P<no>\d+)(?:,missing=(?P<missing>\d+))?)"
    r"(?:,gain=(?P<gain>[^,]+))?(?:,cover=(?P<cover>[^,]+))?"
)


def read_text(data: bytes) -> Ensemble:
    trees: list[list[Node]] = []
    for number, line in enumerate(map(str.strip, data.decode("utf-8-sig").split("\n")), 1):
        if match := LINE.fullmatch(line):
            node = {key: text for key, text in match.groupdict().items() if text is not None}
            if "codes" in node:
                node["split_condition"] = json.loads(f"[{node['codes']}]")
            if node.get("leaf", "").startswith("["):
                node["leaf"] = json.loads(node["leaf"])
            if node["nodeid"] == "0":
                trees.append([])
            trees[-1].append(node)
        else:
            require(not line or line.startswith("booster["), f"line {number} is not a node")
    return _read(trees)


def read_document(roots: list[Node]) -> Ensemble:
    trees = (common.preorder(root, lambda node: node.get("children", ())[::-1]) for root in roots)
    return _read([[node for node, _ in tree] for tree in trees])


def _read(trees: list[list[Node]]) -> Ensemble:
    schema, index = _schema([node for tree in trees for node in tree if "split" in node])
    width = max(np.size(node["leaf"]) for node in trees[0] if "leaf" in node)
    rule = Combining("sum", (0.0,) * width, (1.0,) * len(trees), refusal=REFUSAL)
    targets = common.targets_of(width, None, per_output=False)
    nodes_of = partial(_nodes, schema, index, width)
    return common.ensemble("XGBoost dump", schema, targets, rule, lambda at: nodes_of(trees[at]))


def _schema(inner: list[Node]) -> tuple[Schema, dict[str, int]]:
    """A dump names only the columns that it uses, as f0, f1, … if they had no names."""
    names = list(dict.fromkeys(str(node["split"]) for node in inner))
    if all(re.fullmatch(r"f?\d+", name) for name in names):
        index = {name: int(name.lstrip("f")) for name in names}
        width = common.bounded(max(index.values(), default=-1) + 1, "columns")
        features = Schema.of_columns(width).features
    else:
        index = {name: at for at, name in enumerate(names)}
        features = tuple(Feature(name, name) for name in names)
    codes: dict[int, set[int]] = {}
    for node in inner:
        if isinstance(listed := node.get("split_condition"), list):
            codes.setdefault(index[str(node["split"])], set()).update(map(int, listed))
    # For all that a dump says, any column had gaps.
    changes: dict[int, Node] = {at: {"has_missing": True} for at in range(len(features))}
    for at, own in codes.items():
        changes[at] |= {"categories": tuple(sorted(own)), "rounding": "floor"}
    return Schema(features, sparse_is_missing=True).updated(changes), index


def _branches(node: Node) -> list[int]:
    """The left child's id, then the right one's. "yes" is not always the left."""
    return sorted([int(node["yes"]), int(node["no"])]) if "split" in node else []


def _nodes(schema: Schema, index: dict[str, int], width: int, tree: list[Node]) -> MemberNodes:
    by_id = {int(node["nodeid"]): node for node in tree}
    shape, nodes = common.flattened(tree[0], lambda node: [by_id[i] for i in _branches(node)])
    splits = Splits.of([_split(node, schema, index) for node in nodes])
    value = np.zeros((len(nodes), width))
    value[shape.is_leaf] = single([n["leaf"] for n in nodes if "split" not in n]).reshape(-1, width)
    ids = np.array([int(node["nodeid"]) for node in nodes], np.intp)
    statistics = {key: common.gathered(nodes, key) for key in ("cover", "gain")}
    has_codes = any("split_condition" in nodes[at] for at in splits.others)
    notes = (Note("unnamed_categories"),) * has_codes
    return MemberNodes(shape, splits, value, ids, statistics, notes)


def _split(node: Node, schema: Schema, index: dict[str, int]) -> Split | None:
    if "split" not in node:
        return None
    feature, condition = index[str(node["split"])], node.get("split_condition")
    if condition is None:
        refusal = f"a dump leaves out the threshold of a yes-or-no column. {REMEDY}"
        return OpaqueSplit(schema[feature].name, ("< ?", "≥ ?"), refusal, feature)
    missing = _branches(node).index(int(node["missing"]))
    if isinstance(condition, list):
        return category_split(feature, schema[feature], condition, missing)
    require(int(node["yes"]) < int(node["no"]), "a node's children are out of order")
    return NumericSplit(feature, float(single(condition)), True, True, missing)
