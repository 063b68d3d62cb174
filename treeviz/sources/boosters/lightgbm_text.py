"""LightGBM's text form, which live models also give."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from treeviz.model import Ensemble, Shape
from treeviz.model.arrays import Floats
from treeviz.sources.boosters import common, lightgbm
from treeviz.sources.boosters.common import Wrapper, require
from treeviz.sources.boosters.lightgbm import CATEGORICAL, SavedBooster, SavedTree
from treeviz.sources.boosters.lightgbm_names import SavedColumn


def read_live(source: Any) -> Ensemble:
    if hasattr(type(source), "current_iteration"):
        return lightgbm.read(_of_text(source.model_to_string()))
    if not hasattr(type(source), "booster_") or not source.__sklearn_is_fitted__():
        raise common.not_a_fitted_booster(source)
    return lightgbm.read(_of_text(source.booster_.model_to_string()), Wrapper.of(source))


def read_text(data: bytes) -> Ensemble:
    return lightgbm.read(_of_text(data.decode("utf-8-sig").replace("\r\n", "\n")))


def _of_text(text: str) -> SavedBooster:
    end = max(text.rfind("\nend of trees"), 0) or text.rfind("\nfeature importances:")
    tail = text[end:]
    is_whole = end > 0 and ("\nparameters:" in tail) == ("\nend of parameters" in tail)
    require(is_whole, "its end is cut off")
    head, *blocks = text[:end].split("\nTree=")
    header, trees = _fields(head), [_fields(block) for block in blocks]
    if "tree_sizes" in header:
        require(len(header["tree_sizes"].split()) == len(trees), "its trees are miscounted")
    decisions: set[tuple[str, str]] = set()
    bits: dict[int, int] = defaultdict(int)
    for tree in trees:
        decisions.update(zip(*_words(tree, "split_feature", "decision_type"), strict=True))
        for _, column, own in _bitsets(tree):
            bits[column] |= own
    lists = re.search(r"^pandas_categorical:(.*)", tail, re.MULTILINE)
    return SavedBooster(
        header,
        list(_text_columns(header, tail)),
        (json.loads(lists[1]) if lists else None) or [],
        {(int(column), int(decision)) for column, decision in decisions},
        {column: set(_members(own)) for column, own in bits.items()},
        any(tree.get("is_linear") == "1" for tree in trees),
        len(trees),
        lambda at: _text_tree(trees[at]),
    )


def _fields(block: str) -> dict[str, str]:
    return dict(line.strip(" ").partition("=")[::2] for line in block.split("\n"))


def _words(tree: dict[str, str], *keys: str) -> list[list[str]]:
    return [tree.get(key, "").split() for key in keys]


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


def _bitsets(tree: dict[str, str]) -> Iterator[tuple[int, int, int]]:
    """Each categorical split's number, its column, and a bit for each code that goes left."""
    if "cat_threshold" in tree:
        data = np.array(tree["cat_threshold"].split(), "<u4").tobytes()
        starts = [4 * int(word) for word in tree["cat_boundaries"].split()]
        splits = zip(*_words(tree, "split_feature", "decision_type", "threshold"), strict=True)
        for split, (column, decision, threshold) in enumerate(splits):
            if int(decision) & CATEGORICAL:
                own = data[starts[int(threshold)] : starts[int(threshold) + 1]]
                yield split, int(column), int.from_bytes(own, "little")


def _members(bits: int) -> list[int]:
    return [found.start() for found in re.finditer("1", f"{bits:b}"[::-1])]


def _text_tree(tree: dict[str, str]) -> SavedTree:
    n_leaves = len(tree["leaf_value"].split())
    require(n_leaves == int(tree["num_leaves"]), "its leaves are miscounted")
    n_splits = n_leaves - 1

    def joined(of_splits: str, of_leaves: str = "", absent: float = np.nan) -> Floats:
        """A value for each split, then one for each leaf."""
        values = np.full(n_splits + n_leaves, absent, np.float64)
        parts = values[:n_splits], values[n_splits:]
        for part, words in zip(parts, _words(tree, of_splits, of_leaves), strict=True):
            if words:
                require(len(words) == len(part), "its nodes are miscounted")
                part[:] = list(map(float, words))
        return values

    children = np.full((2, n_splits + n_leaves), -1)
    own = np.array(_words(tree, "left_child", "right_child"), np.intp).reshape(2, n_splits)
    children[:, :n_splits] = np.where(own < 0, n_splits + ~own, own)
    shape, order = Shape.of_binary(*children)
    require(len(order) == n_splits + n_leaves, "a node is never reached")
    position = np.argsort(order)
    return SavedTree(
        shape,
        joined("split_feature", absent=-1)[order].astype(np.intp),
        joined("threshold")[order],
        joined("decision_type", absent=0)[order].astype(np.intp),
        {position.item(split): _members(bits) for split, _, bits in _bitsets(tree)},
        joined("", "leaf_value")[order],
        np.where(shape.is_leaf, order - n_splits, order),
        {
            "rows": joined("internal_count", "leaf_count")[order],
            "cover": joined("internal_weight", "leaf_weight")[order],
            "gain": joined("split_gain")[order],
        },
    )
