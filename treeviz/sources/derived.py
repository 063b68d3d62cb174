"""Values that a PMML or ONNX file works out from one raw column before its trees read them."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from treeviz.model import CategorySplit, OpaqueSplit, Splits
from treeviz.model.arrays import Floats

INVALID = object()  # a value for which the model has no answer
OTHER = object()  # an unseen category, which equals nothing and has no order


def rounded(values: Any, _: Any = None) -> Any:
    return np.asarray(values, np.float32).astype(np.float64)


@dataclass(frozen=True)
class Derived:
    """What becomes of one feature's values. None is a missing one."""

    feature: int
    table: tuple[Any, ...] | None = None  # for each category, and then for an unseen one
    gap: Any = None
    steps: tuple[tuple[Callable[..., Any], float], ...] = ()  # for numbers; each keeps their order

    def mapped(self, change: Callable[[Any], Any]) -> Self:
        """With each category's value and the gap's changed."""
        given = (self.gap, *(self.table or ()))
        gap, *table = (INVALID if value is INVALID else change(value) for value in given)
        return replace(self, table=self.table and tuple(table), gap=gap)

    def filled(self, filling: Any) -> Self:
        return self.mapped(lambda value: filling if value is None else value)

    def stepped(self, operation: Callable[..., Any], number: float = 0) -> Self:
        if not np.isfinite(number) or (operation in (np.multiply, np.divide) and number <= 0):
            raise ValueError("the step loses the order of the values")

        def change(value: Any) -> Any:
            if value is OTHER and operation is not rounded:
                return INVALID
            return value if value in (None, OTHER) else float(operation(float(value), number))

        return replace(self.mapped(change), steps=(*self.steps, (operation, number)))


def in_raw_units(
    read: Sequence[Derived],
    place: ArrayLike,
    threshold: ArrayLike,
    strict: ArrayLike,
    missing: ArrayLike,
    others: Mapping[int, CategorySplit | OpaqueSplit],
) -> Splits:
    """Numeric splits on ``read[place]`` as splits on the raw features. A leaf's place is -1."""
    used, which = np.unique(place, return_inverse=True)
    columns = [read[at] if at >= 0 else Derived(-1) for at in used.tolist()]
    feature = np.take([own.feature for own in columns], which)
    float32 = np.take([bool(own.steps) and own.steps[-1][0] is rounded for own in columns], which)
    threshold, strict = np.array(threshold, np.float64), np.array(strict, bool)
    cut, groups = np.full(len(feature), np.nan), defaultdict(list)
    for at, own in enumerate(columns):
        if set(operations := tuple(step[0] for step in own.steps)) - {rounded}:
            groups[operations].append(at)
    for operations, group in groups.items():
        from treeviz.sources.scikit.restating import boundaries

        nodes = np.flatnonzero(np.isin(which, group) & np.isfinite(threshold))
        numbers = np.array([[step[1] for step in columns[at].steps] for at in which[nodes]])
        forward = partial(_forward, list(zip(operations, numbers.T, strict=False)))
        limit = np.where(strict, np.nextafter(threshold, -np.inf), threshold)[nodes]
        is_rounded = rounded in operations[:-1]
        cut[nodes], threshold[nodes] = boundaries(forward, limit, float32[nodes], is_rounded)
        strict[nodes] = float32[nodes] = False
    return Splits.of_columns(
        feature, threshold, strict=strict, float32=float32, missing=missing, cut=cut, others=others
    )


def _forward(steps: Sequence[tuple[Callable[..., Any], Floats]], values: Floats) -> Floats:
    for operation, numbers in steps:
        values = operation(values, numbers)
    return values
