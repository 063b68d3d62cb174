"""ONNX's three tree operators, as onnxruntime runs them."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
from onnx import NodeProto

from treeviz.errors import ModelError
from treeviz.model import REFUSE, About, CategorySplit, Combining, Schema, Shape, Target, Tree
from treeviz.model.arrays import Array, Ints
from treeviz.model.shape import check_size
from treeviz.sources.derived import INVALID, Derived, in_raw_units
from treeviz.sources.onnx_graph import GraphInputs, attributes_of, named

OPERATORS = "TreeEnsembleClassifier", "TreeEnsembleRegressor", "TreeEnsemble"
LEQ, LT, GTE, GT, EQ, NEQ, MEMBER, LEAF = range(8)
NAMES = "LEQ", "LT", "GTE", "GT", "EQ", "NEQ", "MEMBER"
MODES = {f"BRANCH_{name}": mode for mode, name in enumerate(NAMES)} | {"LEAF": LEAF}
# The newest operator gives these by their numbers.
TRANSFORMS = dict(enumerate(["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"]))
AGGREGATES = dict(enumerate(["AVERAGE", "SUM", "MIN", "MAX"]))
LINKS = {"NONE": "identity", "SOFTMAX": "softmax", "LOGISTIC": "sigmoid"}
GAPS = "nodes_missing_value_tracks_true"
MAX_CELLS = 50_000_000  # nodes times outputs


def refusing(rule: Combining, cause: str) -> Combining:
    refusal = f"treeviz cannot predict with this graph, because of {cause}. Use onnxruntime."
    return replace(rule, refusal=refusal)


class Operator:
    """Its nodes as columns, with the leaves among them. Branch 0 is low, or passes an equality."""

    def __init__(self, node: NodeProto, inputs: GraphInputs) -> None:
        check_size(max(len(own.ints) for own in node.attribute if own.name.startswith("nodes_")))
        self.name, given = node.op_type, attributes_of(node)
        given[GAPS] = given.get(GAPS) or [0] * len(given["nodes_modes"])
        (_add_leaves if self.name == OPERATORS[2] else _number_nodes)(given)
        self._members = _sets(given)
        names = "modes", "featureids", "values", "nodeids"
        self._mode, place, self._threshold, self._ids = (
            np.array(given[f"nodes_{n}"]) for n in names
        )
        self._place = np.where(self._mode == LEAF, -1, place)
        is_turned = np.isin(self._mode, (GTE, GT, NEQ))
        # No comparison with NaN holds, except that it differs.
        self._missing = 1 * (((np.array(given[GAPS]) > 0) | (self._mode == NEQ)) == is_turned)
        ways = np.array([given["true"], given["false"]])
        ways = np.where(self._mode == LEAF, -1, np.where(is_turned, ways[::-1], ways))
        self._trees = _walked(given["tree_roots"], *ways.tolist())
        self._read_leaves(given)
        tested: dict[int, set[float]] = defaultdict(set)
        for at, values in self._members.items():
            tested[self._place.item(at)] |= values
        width = int(self._place.max()) + 1
        self._read, self._listed, self.obstacle = inputs.given_to(node, width, tested)

    def _read_leaves(self, given: dict[str, Any]) -> None:
        classes, n_trees = named(given, "classlabels_"), len(self._trees)
        nodes, columns, weights = given["leaves"]
        width, fed = len(classes) if classes else given["n_targets"], set(columns)
        if not 0 < width * max(len(self._mode), 1000) <= MAX_CELLS or min(fed) < 0:
            raise ModelError(f"The trees have no outputs, or over {MAX_CELLS:,} values. Use fewer.")
        self.targets = (Target(None, tuple(classes)),) if classes else (Target(),) * width
        is_binary = bool(classes) and width == 2 and fed == {0}
        self._value = np.zeros((len(self._mode), 1 if is_binary else width))
        np.add.at(self._value, (nodes, columns), weights)
        transform = TRANSFORMS.get(own := given.get("post_transform", 0), own)
        aggregate = AGGREGATES.get(own := given.get("aggregate_function", 1), own)
        base = np.zeros(self._value.shape[1]) + given.get("base_values", 0)
        rule = Combining("sum", tuple(base.tolist()), (1.0,) * n_trees)

        # A forest's shares come divided by the number of its trees.
        shares = self._value / np.float32(1 / n_trees)
        shares = np.hstack([1 - shares, shares]) if is_binary else shares
        own = shares[self._mode == LEAF]
        are_shares = own.min() > -1e-6 and np.allclose(own.sum(axis=1), 1)
        self.has_shares = bool(classes and transform == "NONE" and not base.any() and are_shares)
        if self.has_shares:
            self._value = shares.clip(0) / shares.clip(0).sum(axis=1, keepdims=True)
            rule = replace(rule, base=(0.0,) * width, divisor=n_trees)
        elif aggregate == "AVERAGE":
            rule = replace(rule, base=tuple((base * n_trees).tolist()), divisor=n_trees)
        else:
            feeds = np.zeros(self._value.shape, bool)
            feeds[nodes, columns] = True
            each = [np.flatnonzero(feeds[order].any(axis=0)).tolist() for order, _ in self._trees]
            if all(len(own) == 1 for own in each) and (classes or width > 1):
                rule = replace(rule, columns=tuple(own[0] for own in each))
        self.rule = replace(rule, link=LINKS.get(transform, "identity"))
        is_scored = len(fed) == width or "base_values" in given
        # The standard is silent on the rest, and onnxruntime's habits change between releases.
        is_logistic = is_binary and transform == "LOGISTIC" and min(weights) < 0
        is_usual = is_logistic if width == 2 else is_scored
        if transform not in LINKS or (width == 1 and transform != "NONE"):
            self.rule = refusing(rule, f"its transform {transform}")
        elif aggregate not in ("SUM", "AVERAGE"):
            self.rule = refusing(rule, f"its aggregate {aggregate}")
        elif classes and not (is_usual or (self.has_shares and (is_binary or width > 2))):
            self.rule = refusing(rule, "the way in which it scores its classes")

    def tree(self, at: int, schema: Schema, about: About) -> Tree:
        order, parent = self._trees[at]
        place, mode, missing = self._place[order], self._mode[order], self._missing[order]
        threshold, others = self._threshold[order], {}
        for own in np.unique(place[place >= 0]).tolist():
            read, nodes = self._read[own], np.flatnonzero(place == own)
            if read.table or read.gap is not None or own in self._listed:
                for node in nodes.tolist():
                    read = (self._listed if mode[node] >= EQ else self._read)[own]
                    missing[node] = self._route(order.item(node), read.gap)
                    if read.table:
                        others[node] = self._on_categories(order.item(node), read)
        place[list(others)] = -1
        strict = np.isin(mode, (LT, GTE))
        splits = in_raw_units(self._read, place, threshold, strict, missing, others)
        value = np.where((mode == LEAF)[:, np.newaxis], self._value[order], np.nan)
        value = value[:, [self.rule.columns[at]]] if self.rule.columns else value
        targets = self.targets if self.has_shares else (Target(),) * value.shape[1]
        return Tree(schema, targets, Shape(parent), splits, value, self._ids[order], about=about)

    def _route(self, node: int, value: Any) -> int:
        if value is None or value is INVALID:
            return REFUSE if value is INVALID else int(self._missing[node])
        if node in self._members:
            return int(value not in self._members[node])
        threshold = self._threshold.item(node)
        return int(value >= threshold if self._mode[node] in (LT, GTE) else value > threshold)

    def _on_categories(self, node: int, read: Derived) -> CategorySplit:
        *known, unseen = (self._route(node, value) for value in read.table or ())
        low, high = (tuple(c for c, own in enumerate(known) if own == way) for way in (0, 1))
        return CategorySplit(read.feature, (low, high), self._route(node, read.gap), unseen)


def _number_nodes(given: dict[str, Any]) -> None:
    """The older operators name a node by its tree and its id. Give each its position."""
    trees, kind = given["nodes_treeids"], "class" if "class_ids" in given else "target"
    places = {key: at for at, key in enumerate(zip(trees, given["nodes_nodeids"], strict=True))}
    for way in "true", "false":
        keys = zip(trees, given[f"nodes_{way}nodeids"], strict=True)
        given[way] = [places.get(key, len(trees)) for key in keys]
    leaves = zip(given[f"{kind}_treeids"], given[f"{kind}_nodeids"], strict=True)
    nodes = [places[key] for key in leaves]
    given["leaves"] = nodes, given[f"{kind}_ids"], given[f"{kind}_weights"]
    given["tree_roots"] = np.sort(np.unique(trees, return_index=True)[1]).tolist()
    given["nodes_modes"] = [MODES[name] for name in given["nodes_modes"]]


def _add_leaves(given: dict[str, Any]) -> None:
    """The newest operator keeps leaves apart, and may use one twice. Make a node of each use."""
    size, leaves = len(given["nodes_modes"]), list[int]()
    for way in "true", "false":
        given[way] = ways = list(given[f"nodes_{way}nodeids"])
        for at in np.flatnonzero(given[f"nodes_{way}leafs"]).tolist():
            leaves.append(ways[at])
            ways[at] = size + len(leaves) - 1
    given["nodes_values"], given["nodes_nodeids"] = given["nodes_splits"], [*range(size), *leaves]
    for name in "true", "false", "nodes_featureids", "nodes_values", GAPS:
        given[name] = [*given[name], *[0] * len(leaves)]
    given["nodes_modes"] = [*given["nodes_modes"].tolist(), *[LEAF] * len(leaves)]
    fed = np.take(given["leaf_targetids"], leaves).tolist()
    given["leaves"] = np.arange(size, size + len(leaves)), fed, given["leaf_weights"][leaves]


def _sets(given: dict[str, Any]) -> dict[int, set[float]]:
    """What each test for equality lists. A run of them that lead to one node becomes one test."""
    modes, false = given["nodes_modes"], given["false"]
    asks = list(zip(modes, given["nodes_featureids"], given["true"], strict=True))
    values = np.asarray(given.get("membership_values", ()), np.float64)
    lists = iter(np.split(values, np.flatnonzero(np.isnan(values))))
    sets, taken = {}, set()
    for at in np.flatnonzero(np.isin(modes, (EQ, NEQ, MEMBER))).tolist():
        own = next(lists, values[:0]) if modes[at] == MEMBER else [given["nodes_values"][at]]
        sets[at] = {float(value) for value in own if value == value}
    for at in (at for at in sets if modes[at] == EQ and at not in taken):
        while (to := false[at]) not in taken and asks[to] == asks[at]:
            taken.add(to)
            sets[at] |= sets[to]
            false[at], given[GAPS][at] = false[to], given[GAPS][at] or given[GAPS][to]
    return sets


def _walked(roots: list[int], low: list[int], high: list[int]) -> list[tuple[Ints, Array]]:
    """Each tree's nodes in preorder, with their parents."""
    trees, seen = [], bytearray(len(low))
    for root in roots:
        stack, visited = [(root, -1)], list[tuple[int, int]]()
        while stack:
            node, _ = visit = stack.pop()
            if not 0 <= node < len(seen) or seen[node]:
                raise ValueError("a node is absent or is reached twice")
            seen[node] = True
            if low[node] >= 0:
                stack += (high[node], len(visited)), (low[node], len(visited))
            visited.append(visit)
        order, parent = np.array(visited).T
        trees.append((order, parent))
    return trees
