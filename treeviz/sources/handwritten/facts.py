"""A node's prediction and statistics."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from treeviz.model.labels import Label, is_missing
from treeviz.sources.handwritten.fields import Fields, plain_name
from treeviz.sources.handwritten.values import (
    FieldFault,
    is_scalar,
    label_of,
    number_in,
    number_of,
    shown,
)

REGRESSION_FIELDS = {"spind", "mse", "variance"}
# Where the prediction may be, the most telling first.
LEAF_ROLES = ("prediction", "label", "value", "counts", "default")
INNER_ROLES = ("default", "prediction", "label", "value", "counts")


class WrittenFacts(NamedTuple):
    """What a node says about the rows that reach it."""

    prediction: Label | list[Label] = None  # a list has one entry for each output
    counts: Mapping[Label, float] | None = None  # rows or shares, by class
    share: float | None = None  # of the predicted class
    rows: float | None = None
    impurity: float | None = None
    measure: str = ""  # the impurity's name
    gain: float | None = None
    is_regression: bool = False
    is_certain: bool = False  # the prediction is no placeholder, even on an inner node


def prediction_of(value: Any) -> Label | list[Label]:
    """A label, a label for each output, or None if the value is neither."""
    if isinstance(value, np.ndarray):
        value = value.item() if value.size == 1 else value.ravel().tolist()
    if is_scalar(value):
        return None if is_missing(value) else label_of(value)
    if type(value) not in (list, tuple) or not value or not all(map(is_scalar, value)):
        return None
    if isinstance(value, tuple):
        return tuple(map(label_of, value))
    labels = list(map(label_of, value))
    return None if any(map(is_missing, labels)) else labels if len(labels) > 1 else labels[0]


def facts_of(fields: Fields, *, is_leaf: bool) -> WrittenFacts:
    if not fields:
        return WrittenFacts()
    roles = LEAF_ROLES if is_leaf else INNER_ROLES
    stated = [fields[role] for role in roles if role in fields]
    if "leaf" in fields and not isinstance(fields["leaf"], bool):
        stated.insert(0, fields["leaf"])
    tallies = [own for own in stated if isinstance(own, Mapping)]
    if isinstance(fields.get("counts"), list | tuple | np.ndarray):
        tallies.append(dict(enumerate(fields["counts"])))
        stated = [own for own in stated if own is not fields["counts"]]
    prediction = next((own for own in map(prediction_of, stated) if own is not None), None)
    counts = _counts_of(tallies[0], is_leaf) if tallies else None
    rows = _amount(fields, "rows")
    if counts:
        are_shares = math.isclose(sum(counts.values()), 1) and not any(
            isinstance(count, int | np.integer) for count in tallies[0].values()
        )
        rows = sum(counts.values()) if rows is None and not are_shares else rows
        if prediction is None:
            prediction = max(counts, key=counts.__getitem__)
        elif isinstance(prediction, list) or prediction not in counts:
            counts = None  # they are by position, and the classes' order is unknown
    share, impurity, gain = (_amount(fields, role) for role in ("share", "impurity", "gain"))
    is_certain = share is not None or "default" in fields
    share = share if share is not None and share <= 1 else None
    measure = plain_name(fields.names.get("impurity", ""))
    is_regression = bool({measure, fields.names.get("feature", "").lower()} & REGRESSION_FIELDS)
    statistics = share, rows, impurity, measure, gain
    return WrittenFacts(prediction, counts, *statistics, is_regression, is_certain)


def _counts_of(tally: Mapping[Any, Any], is_leaf: bool) -> dict[Label, float] | None:
    counts = {}
    for label, count in tally.items():
        number = number_of(count)
        if number is None or not 0 <= number < 1e100 or is_missing(label_of(label)):
            if not is_leaf:
                return None
            raise FieldFault(
                f"has {shown(tally)} where counts by class should be. Give it a label."
            )
        counts[label_of(label)] = number
    return counts if any(counts.values()) else None


def _amount(fields: Fields, role: str) -> float | None:
    """Programs fill unused statistics with -1 or infinity."""
    if (value := fields.get(role)) is None:
        return None
    number = number_in(value) if isinstance(value, str) else number_of(value)
    return number if number is not None and 0 <= number < 1e100 else None
