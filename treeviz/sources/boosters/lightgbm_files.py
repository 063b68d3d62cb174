"""LightGBM's text form, which live models also give, and its JSON dump, restated as that."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from treeviz.model import Ensemble
from treeviz.sources.boosters import common, lightgbm
from treeviz.sources.boosters.common import Wrapper, require
from treeviz.sources.boosters.lightgbm import CATEGORICAL, DEFAULT_LEFT, Fields, words
from treeviz.sources.boosters.lightgbm_names import SavedColumn

MISSING_TYPES = {"None": 0, "Zero": lightgbm.ZERO_IS_MISSING, "NaN": lightgbm.NAN_IS_MISSING}
DUMPED_INFINITIES = {1e300: math.inf, -1e300: -math.inf}
OF_SPLITS = "split_feature", "split_gain", "internal_count", "internal_weight"
OF_LEAVES = "leaf_value", "leaf_count", "leaf_weight"


def read_live(source: Any) -> Ensemble:
    if hasattr(type(source), "current_iteration"):
        return _of_text(source.model_to_string())
    if not hasattr(type(source), "booster_") or not source.__sklearn_is_fitted__():
        raise common.not_a_fitted_booster(source)
    return _of_text(source.booster_.model_to_string(), Wrapper.of(source))


def read_text(data: bytes) -> Ensemble:
    return _of_text(data.decode("utf-8-sig").replace("\r\n", "\n"))


def _of_text(text: str, wrapper: Wrapper | None = None) -> Ensemble:
    end = max(text.rfind("\nend of trees"), 0) or text.rfind("\nfeature importances:")
    tail = text[end:]
    is_whole = end > 0 and ("\nparameters:" in tail) == ("\nend of parameters" in tail)
    require(is_whole, "its end is cut off")
    head, *blocks = text[:end].split("\nTree=")
    header, trees = _fields(head), list(map(_text_tree, blocks))
    if "tree_sizes" in header:
        require(len(header["tree_sizes"].split()) == len(trees), "its trees are miscounted")
    lists = re.search(r"^pandas_categorical:(.*)", tail, re.MULTILINE)
    columns = list(_text_columns(header, tail))
    return lightgbm.read(header, trees, columns, json.loads(lists[1]) if lists else None, wrapper)


def _fields(block: str) -> Fields:
    return dict(line.strip(" ").partition("=")[::2] for line in block.split("\n"))


def _text_columns(header: dict[str, str], tail: str) -> Iterator[SavedColumn]:
    declared = re.search(r"^\[categorical_feature: ([\d,]+)\]", tail, re.MULTILINE)
    categorical = set(declared[1].split(",") if declared else ())
    names, infos = header["feature_names"].split(" "), header["feature_infos"].split()
    require(len(names) == len(infos), f"it has {len(names)} feature names for {len(infos)} columns")
    for at, (name, info) in enumerate(zip(names, infos, strict=True)):
        if info == "none":
            yield SavedColumn(name, codes=frozenset() if str(at) in categorical else None)
        elif info.startswith("["):
            low, high = map(float, info[1:-1].split(":"))
            yield SavedColumn(name, (low, high))
        else:
            yield SavedColumn(name, codes=frozenset(map(int, info.split(":"))) - {-1})


def _text_tree(block: str) -> Fields:
    tree: Fields = _fields(block) | {"codes": {}}
    if "cat_threshold" in tree:
        data = np.array(words(tree, "cat_threshold"), "<u4").view(np.uint8)
        starts = [4 * int(word) for word in words(tree, "cat_boundaries")]
        splits = zip(words(tree, "decision_type"), words(tree, "threshold"), strict=True)
        for split, (decision, threshold) in enumerate(splits):
            if int(decision) & CATEGORICAL:
                own = data[starts[int(threshold)] : starts[int(threshold) + 1]]
                bits = np.unpackbits(own, bitorder="little")
                tree["codes"][split] = bits.nonzero()[0].tolist()
    return tree


def read_dump(dump: Fields) -> Ensemble:
    trees = [_dumped_tree(tree["tree_structure"]) for tree in dump["tree_info"]]
    infos = dump.get("feature_infos", {})
    columns = [_dumped_column(name, infos.get(name)) for name in dump["feature_names"]]
    # Later dumps leave the objective out only if it was the user's own.
    header = dump if "feature_infos" in dump else {"objective": "unstated"} | dump
    return lightgbm.read(header, trees, columns, dump.get("pandas_categorical"))


def _dumped_column(name: str, info: Fields | None) -> SavedColumn:
    if info is None:
        return SavedColumn(name)
    if info["values"]:
        return SavedColumn(name, codes=frozenset(map(int, info["values"])) - {-1})
    return SavedColumn(name, (info["min_value"], info["max_value"]))


def _number(node: Fields) -> int:
    """As the text form refers to a node: splits count up from 0, and leaves down from -1."""
    return int(node["split_index"] if "left_child" in node else ~node.get("leaf_index", 0))


def _dumped_tree(root: Fields) -> Fields:
    sides = "left_child", "right_child"
    walked = list(common.preorder(root, common.under(*sides)))
    nodes = {_number(node): node for node, _ in walked}
    splits = [nodes[at] for at in range(len(walked) // 2)]
    leaves = [nodes[~at] for at in range(len(splits) + 1)]
    tree: Fields = {key: [node[key] for node in splits if key in node] for key in OF_SPLITS}
    tree |= {key: [node[key] for node in leaves if key in node] for key in OF_LEAVES}
    tree |= {side: [_number(node[side]) for node in splits] for side in sides}
    tree |= {"decision_type": [], "threshold": [], "codes": {}}
    for at, node in enumerate(splits):
        kind, threshold = {"<=": 0, "==": CATEGORICAL}[node["decision_type"]], node["threshold"]
        gaps = DEFAULT_LEFT * bool(node["default_left"]) | MISSING_TYPES[node["missing_type"]]
        tree["decision_type"].append(kind | gaps)
        tree["threshold"].append(0 if kind else DUMPED_INFINITIES.get(threshold, threshold))
        if kind:
            tree["codes"][at] = list(map(int, str(threshold).split("||")))
    return tree | {"num_leaves": len(leaves), "is_linear": "leaf_coeff" in leaves[0]}
