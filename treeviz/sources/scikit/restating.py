"""Rewriting one tree's splits as splits on the raw columns."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treeviz.model import (
    REFUSE,
    CategorySplit,
    NumericSplit,
    OpaqueSplit,
    Schema,
    Split,
    Splits,
    Tree,
)
from treeviz.model.arrays import Array, Floats, Ints
from treeviz.model.encoding import encode_column
from treeviz.sources.scikit.bisection import last_true
from treeviz.sources.scikit.categories import category_split
from treeviz.sources.scikit.columns import Traced, forward_together
from treeviz.sources.scikit.readings import Reading, is_blank

# How far, as a share of its size, a midpoint of two rounded values may lie from the true one.
SLACK_FLOAT32, SLACK_FLOAT64 = 2.4e-7, 1e-15


def restated(tree: Tree, schema: Schema, readings: Sequence[Reading]) -> Splits:
    old = tree.splits
    feature, missing, others = old.feature.copy(), old.missing.copy(), dict(old.others)
    cut = old.cut.copy()
    scaled: dict[Any, list[tuple[int, Traced]]] = defaultdict(list)  # by the functions passed
    for index in tree.used_features:
        place, column, own = readings[index]
        nodes = np.flatnonzero(old.feature == index).tolist()
        feature[nodes] = place
        if isinstance(column, Traced):
            values = encode_column(own, column.outputs)
            for node in nodes:
                routes = np.where(column.refused, REFUSE, _routes(old[node], values))
                missing[node] = routes[-1]
                if column.categories is not None:
                    others[node] = _on_categories(place, routes, tree, node, schema)
                elif column.steps:
                    scaled[tuple(step.function for step in column.steps)].append((node, column))
            if column.categories is None and is_blank(column, own):
                cut[nodes] = np.where(old.missing[nodes] == 0, np.inf, -np.inf)
            elif own.also_missing and schema[place].also_missing:
                missing[nodes] = old.missing[nodes]
    for node, split in others.items():
        if isinstance(split, CategorySplit):
            others[node] = split._replace(feature=feature.item(node), missing=missing.item(node))
    numeric = _unscaled(replace(old, cut=cut), list(scaled.values()))
    return Splits.of_columns(feature, missing=missing, others=others, **numeric)


def _routes(split: Split | None, values: Floats) -> Ints:
    """The route of each of these encoded values."""
    if isinstance(split, NumericSplit):
        return np.where(np.isnan(values), split.missing, values > split.cut)
    assert isinstance(split, CategorySplit)
    routes = np.where(np.isnan(values), split.missing, split.unseen)
    for branch, group in enumerate(split.groups):
        routes[np.isin(values, group)] = branch
    return routes


def _on_categories(
    place: int, routes: Ints, tree: Tree, node: int, schema: Schema
) -> CategorySplit | OpaqueSplit:
    known, (unseen, missing) = routes[:-2], routes[-2:].tolist()
    n_branches = tree.shape.n_children.item(node)
    # Categories that take no branch can only be left unlisted, to go the way of unseen ones.
    stranded = set(known[known < 0].tolist())
    if stranded and (unseen >= 0 or len(stranded) > 1):
        refusal = "some of its categories take no branch. Load pipeline[-1] alone."
        return OpaqueSplit(schema[place].name, ("",) * n_branches, refusal)
    return category_split(place, known, missing, min(stranded, default=unseen), n_branches)


def _unscaled(old: Splits, groups: list[list[tuple[int, Traced]]]) -> dict[str, Any]:
    """The numeric columns of the splits, in raw units.

    Inverting a scaler by algebra misplaces rows on the boundary, so the cut is searched for.
    """
    new = {name: getattr(old, name).copy() for name in ("threshold", "cut", "strict", "float32")}
    for group in groups:
        nodes = [node for node, _ in group]
        forward = forward_together([column for _, column in group])
        new["cut"][nodes], new["threshold"][nodes] = _boundaries(
            forward, old.cut[nodes], old.float32[nodes]
        )
        new["strict"][nodes] = new["float32"][nodes] = False
    return new


def _boundaries(
    forward: Callable[[Floats], Floats], scaled: Floats, float32: Array
) -> tuple[Floats, list[float]]:
    """Each exact cut, and the shortest number that only rounding has moved away from it."""
    cuts = last_true(lambda values: forward(values) <= scaled, len(scaled))
    with np.errstate(all="ignore"):
        reach = 1e-3 * np.maximum(np.abs(cuts), 1e-6)
        unit = 2 * reach / (forward(cuts + reach) - forward(cuts - reach))  # raw, for a scaled 1
        size = np.abs(scaled) * unit
        slack = SLACK_FLOAT64 * (size + np.abs(cuts))
        # Near the centre, the two values either side of a threshold are larger than it is.
        slack += SLACK_FLOAT32 * float32 * np.maximum(size, np.minimum(np.abs(cuts), unit))
    return cuts, list(map(_shortest, cuts.tolist(), slack.tolist()))


def _shortest(number: float, slack: float) -> float:
    if not (math.isfinite(number) and 0 < slack < math.inf):
        return number
    places = math.floor(-math.log10(2 * slack))  # at most one such decimal is within the slack
    short = round(number, places)
    return short if abs(short - number) <= slack else round(number, places + 1)
