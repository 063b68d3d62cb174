"""A tree as the nested dicts of the textbooks."""

import math
from typing import Any

import numpy as np

from treeviz.model.conditions import Interval
from treeviz.model.schema import Feature, Schema
from treeviz.model.shape import Shape
from treeviz.model.splits import CategorySplit, NumericSplit, OpaqueSplit, Splits

SIGNS = frozenset("<>=≤≥≠＜＞＝﹤﹥≦≧⩽⩾于超至以")


def to_nested(schema: Schema, shape: Shape, splits: Splits, predictions: list[Any]) -> Any:
    """Statistics and most routes for missing values have no place in this form."""
    built = dict(zip(np.flatnonzero(shape.is_leaf).tolist(), predictions, strict=True))
    for node in reversed(range(len(shape))):
        split = splits[node]
        if split is None:
            continue
        question: str | int | None
        if isinstance(split, OpaqueSplit):
            question, keys = split.question, _answers(split)
        else:
            feature = schema[split.feature]
            question = feature.column if feature.is_unnamed else feature.name
            if isinstance(split, NumericSplit):
                keys = _sides(split.condition(0, schema))
            else:
                keys = _groups(split, feature)
        edges = zip(keys, map(built.pop, shape.children(node)), strict=True)
        built[node] = {question: {key: child for key, child in edges if key != ()}}
    return built[0]


def _answers(split: OpaqueSplit) -> list[Any]:
    are_distinct = len(set(split.answers)) == len(split.answers)
    return [
        answer if answer and are_distinct else f"branch {branch} {answer}".strip()
        for branch, answer in enumerate(split.answers, 1)
    ]


def _sides(low_side: Interval) -> list[Any]:
    assert low_side.high
    number, is_below = low_side.high.stated()
    return [sign + number for sign in (("<=", ">") if is_below else ("<", ">="))]


def _groups(split: CategorySplit, feature: Feature) -> list[Any]:
    """A tuple is a group. None takes all other values, and missing ones unless NaN does."""
    categories = feature.categories or ()
    groups: list[list[Any]] = [[categories[code] for code in sorted(own)] for own in split.groups]
    if split.unseen >= 0:
        groups[split.unseen].append(None)
    has_own_route = split.missing >= 0 and split.missing != split.unseen
    if has_own_route and (split.unseen >= 0 or not groups[split.missing]):
        groups[split.missing].append(math.nan)
    reads_as_test = (len(groups) == 2 and SIGNS & set(feature.name)) or all(
        len(own) == 1 and isinstance(own[0], str) and SIGNS & set(own[0]) for own in groups
    )
    return [
        own[0] if len(own) == 1 and not reads_as_test and type(own[0]) is not tuple else tuple(own)
        for own in groups
    ]
