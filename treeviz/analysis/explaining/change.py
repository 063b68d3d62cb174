"""The smallest change to a row that gives another class.

Smallest means the fewest columns, then the least movement. A number's movement is measured against
the tree's largest threshold on it, and another category counts as a movement of that size.
"""

import heapq
import math
from collections.abc import Iterator
from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from treeviz.analysis.explaining.decisions import Test
from treeviz.analysis.paths import Merged, narrowed
from treeviz.errors import DataError
from treeviz.model import Feature, Tree
from treeviz.model.arrays import Floats
from treeviz.model.conditions import Boundary, Interval, Members, Stated
from treeviz.model.encoding import Rows, encode_column

REMOVAL = 1e6  # a value is made missing only where nothing else will do


class Move(NamedTuple):
    distance: float
    value: Any  # None for a missing one


def smallest_change(tree: Tree, row: Rows, target: int = 0) -> tuple[dict[int, Any], int] | None:
    """New values by feature, and the node that the changed row was seen to reach."""
    classes = tree.class_of(target)
    own, moves = classes[tree.route(row).item()], _Moves(tree, row)
    has_other = tree.shape.totals(1 * (tree.shape.is_leaf & (classes != own))) > 0
    # A condition only narrows on the way down, so the first leaf to come up is the nearest.
    queue: list[tuple[int, float, int, Merged, dict[int, Move]]] = [(0, 0.0, 0, {}, {})]
    while queue:
        _, _, node, merged, needed = heapq.heappop(queue)
        if tree.shape.is_leaf[node] and classes[node] != own:
            values = {feature: move.value for feature, move in needed.items()}
            reached = tree.route(moves.applied(values)).item()
            if classes[reached] != own:
                return values, reached
        for child in filter(has_other.item, tree.shape.children(node)):
            condition = tree.condition(child)
            if isinstance(condition, Stated):
                break
            below, (first, *_) = narrowed(merged, condition), moves.sharing[condition.feature]
            tests = map(below.get, moves.sharing[first])
            move = moves.to(tuple(test for test in tests if isinstance(test, Interval | Members)))
            if move is not None:
                after = needed | {first: move} if move.distance else needed
                distance = sum(each.distance for each in after.values())
                heapq.heappush(queue, (len(after), distance, child, below, after))
    return None


class _Moves:
    """Finds the nearest value of a column that passes the tests on all features that read it."""

    def __init__(self, tree: Tree, row: Rows) -> None:
        self._tree, self._schema, self._row = tree, tree.schema, row
        groups: dict[int | str, list[int]] = {}
        self.sharing: dict[int, list[int]] = {}
        for index in tree.used_features:
            feature = tree.schema[index]
            column = (feature.key or feature.name) if feature.column is None else feature.column
            self.sharing[index] = groups.setdefault(column, [])
            self.sharing[index].append(index)
        self.to, self._scale = cache(self._nearest), cache(self._measure)

    def applied(self, values: dict[int, Any]) -> Rows:
        changed = self._row.values.astype(np.float64)
        for first, value in values.items():
            for index in self.sharing[first]:
                changed[:, self._row.position[index]] = _encoded(self._schema[index], value)
        return replace(self._row, values=changed)

    def _nearest(self, tests: tuple[Test, ...]) -> Move | None:
        if all(test.holds(self._row.column(test.feature)).item() for test in tests):
            return Move(0.0, None)
        moves = [Move(REMOVAL, None), *(move for test in tests for move in self._options(test))]
        moves.sort(key=lambda move: move.distance)
        return next((move for move in moves if self._passes(move.value, tests)), None)

    def _passes(self, value: Any, tests: tuple[Test, ...]) -> bool:
        try:
            encoded = {f: _encoded(self._schema[f], value) for f in self.sharing[tests[0].feature]}
        except DataError:  # a category that another feature would have to read as a number
            return False
        return all(test.holds(encoded[test.feature]).item() for test in tests)

    def _options(self, test: Test) -> Iterator[Move]:
        feature = self._schema[test.feature]
        if isinstance(test, Members):
            yield from (Move(1.0, (feature.categories or ())[code]) for code in sorted(test.codes))
            return
        now, scale = self._row.column(test.feature).item(), self._scale(test.feature)
        ends = [end for end in (test.low, test.high) if end and math.isfinite(end.cut)]
        numbers = [_inside(test, end, feature) for end in ends] or [0, 1]
        for number in numbers:
            distance = abs(number - now) / scale if math.isfinite(now) else 1.0
            yield Move(max(min(distance, REMOVAL / 2), math.ulp(0)), number)

    def _measure(self, feature: int) -> float:
        splits = self._tree.splits
        cuts = splits.threshold[(splits.feature == feature) & (abs(splits.threshold) < 1e38)]
        return float(np.abs(cuts).max(initial=0) or 1)


def _inside(interval: Interval, end: Boundary, feature: Feature) -> float:
    """A short number just inside one end: 1.76 for ``> 1.75``, or 3 if the feature is whole."""
    is_low, (low, high) = end is interval.low, interval.limits
    rounding = ROUND_CEILING if is_low else ROUND_FLOOR
    gap = feature.also_missing or (math.inf, math.inf)
    nearest = math.nextafter(end.cut, math.inf) if is_low else end.cut
    stated = Decimal(end.stated()[0] if 1e-30 < abs(end.cut) < 1e38 else 0)
    last = min(max(int(stated.as_tuple().exponent), stated.adjusted() - 5), stated.adjusted() - 2)
    last = min(last, 0)  # a date or a price moves by one, not by thousands
    for place in *[0] * feature.whole, *range(last, last - 15, -1):
        unit = Decimal(1).scaleb(place)
        steps = (Decimal(repr(nearest)) / unit).to_integral(rounding)
        for number in float(steps * unit), float((steps + (1 if is_low else -1)) * unit):
            if low < number <= high and not gap[0] <= number <= gap[1]:
                return int(number) if number.is_integer() and abs(number) < 1e15 else number
    return nearest


def _encoded(feature: Feature, value: Any) -> Floats:
    return encode_column(feature, np.fromiter([value], object, 1))
