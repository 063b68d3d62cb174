"""LightGBM's JSON dump."""

from collections import defaultdict
from typing import Any

import numpy as np

from treeviz.model import Ensemble
from treeviz.sources.boosters import common, lightgbm
from treeviz.sources.boosters.common import gathered
from treeviz.sources.boosters.lightgbm import CATEGORICAL, DEFAULT_LEFT, SavedBooster, SavedTree
from treeviz.sources.boosters.lightgbm_names import SavedColumn

Node = dict[str, Any]

MISSING_TYPES = {"None": 0, "Zero": lightgbm.ZERO_IS_MISSING, "NaN": lightgbm.NAN_IS_MISSING}
DUMPED_INFINITY = 1e300


def read_document(dump: Node) -> Ensemble:
    roots = [tree["tree_structure"] for tree in dump["tree_info"]]
    decisions, is_linear = set(), False
    codes: dict[int, set[int]] = defaultdict(set)
    for node in (node for root in roots for node, _ in common.preorder(root, _children)):
        if "left_child" in node:
            decisions.add((node["split_feature"], _decision(node)))
            if node["decision_type"] == "==":
                codes[node["split_feature"]].update(_codes(node))
        is_linear = is_linear or "leaf_coeff" in node
    infos = dump.get("feature_infos", {})
    names = enumerate(dump["feature_names"])
    saved = SavedBooster(
        # Later dumps leave the objective out only if it was the user's own.
        dump if "feature_infos" in dump else {"objective": "unstated"} | dump,
        [_dumped_column(name, infos.get(name), codes.get(at)) for at, name in names],
        dump.get("pandas_categorical") or [],
        decisions,
        codes,
        is_linear,
        len(roots),
        lambda at: _dumped_tree(roots[at]),
    )
    return lightgbm.read(saved)


def _children(node: Node) -> tuple[Node, ...]:
    return (node["left_child"], node["right_child"]) if "left_child" in node else ()


def _dumped_column(name: str, info: Node | None, used: set[int] | None) -> SavedColumn:
    if info is None:
        return SavedColumn(name, codes=frozenset(used) if used else None)
    if info["values"]:
        return SavedColumn(name, codes=frozenset(map(int, info["values"])) - {-1})
    return SavedColumn(name, (info["min_value"], info["max_value"]))


def _decision(node: Node) -> int:
    kind = {"<=": 0, "==": CATEGORICAL}[node["decision_type"]]
    return kind | DEFAULT_LEFT * bool(node["default_left"]) | MISSING_TYPES[node["missing_type"]]


def _codes(node: Node) -> list[int]:
    return list(map(int, str(node["threshold"]).split("||")))


def _dumped_tree(root: Node) -> SavedTree:
    shape, nodes = common.flattened(root, _children)
    column = np.full(len(nodes), -1)
    decision, threshold, codes = np.zeros_like(column), np.full(len(nodes), np.nan), {}
    for at in np.flatnonzero(~shape.is_leaf).tolist():
        column[at], decision[at] = nodes[at]["split_feature"], _decision(nodes[at])
        if decision[at] & CATEGORICAL:
            codes[at] = _codes(nodes[at])
        else:
            threshold[at] = nodes[at]["threshold"]
    threshold[np.abs(threshold) == DUMPED_INFINITY] *= np.inf
    ids = np.array([node.get("split_index", node.get("leaf_index", 0)) for node in nodes], np.intp)
    statistics = {
        name: np.fmax(gathered(nodes, f"internal_{key}"), gathered(nodes, f"leaf_{key}"))
        for name, key in (("rows", "count"), ("cover", "weight"))
    }
    statistics["gain"] = gathered(nodes, "split_gain")
    value = gathered(nodes, "leaf_value")
    return SavedTree(shape, column, threshold, decision, codes, value, ids, statistics)
