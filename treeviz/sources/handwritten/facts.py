"""A node's prediction and statistics."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from treeviz.model.labels import Label, is_missing
from treeviz.sources.handwritten.drafts import (
    NodeFault,
    WrittenFacts,
    is_scalar,
    label_of,
    number_in,
    number_of,
    shown,
)
from treeviz.sources.handwritten.fields import Fields, plain_name

REGRESSION_FIELDS = {"spind", "mse", "variance"}
# Where the prediction may be, the most telling first.
LEAF_ROLES = ("prediction", "label", "value", "counts", "default")
INNER_ROLES = ("default", "prediction", "label", "value", "counts")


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
    stated = [fields[role].value for role in roles if role in fields]
    if "leaf" in fields and not isinstance(fields["leaf"].value, bool):
        stated.insert(0, fields["leaf"].value)
    tallies = [own for own in stated if isinstance(own, Mapping)]
    if "counts" in fields and isinstance(fields["counts"].value, list | tuple | np.ndarray):
        tallies.append(dict(enumerate(fields["counts"].value)))
        stated = [own for own in stated if own is not fields["counts"].value]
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
    share, measure = _amount(fields, "share"), plain_name(fields.get("impurity", ("",))[0])
    return WrittenFacts(
        prediction,
        counts,
        share if share is not None and share <= 1 else None,
        rows,
        _amount(fields, "impurity"),
        measure,
        _amount(fields, "gain"),
        bool({measure, fields.get("feature", ("",))[0].lower()} & REGRESSION_FIELDS),
        is_certain=share is not None or "default" in fields,
    )


def _counts_of(tally: Mapping[Any, Any], is_leaf: bool) -> dict[Label, float] | None:
    counts = {}
    for label, count in tally.items():
        number = number_of(count)
        if number is None or not 0 <= number < 1e100 or is_missing(label_of(label)):
            if not is_leaf:
                return None
            raise NodeFault(
                f"has {shown(tally)} where counts by class should be. Give it a label, or name "
                "its fields with treeviz.from_nodes."
            )
        counts[label_of(label)] = number
    return counts if any(counts.values()) else None


def _amount(fields: Fields, role: str) -> float | None:
    """Programs fill unused statistics with -1 or infinity."""
    value = fields[role].value if role in fields else None
    number = number_in(value) if isinstance(value, str) else number_of(value)
    return number if number is not None and 0 <= number < 1e100 else None
