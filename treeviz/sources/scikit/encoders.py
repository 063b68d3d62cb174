"""Encoders, as tables from a raw column's categories to numbers."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from treeviz.model.arrays import Array, Floats, Ints
from treeviz.model.labels import as_label
from treeviz.sources.scikit.categories import is_nan, labels_of
from treeviz.sources.scikit.columns import ALWAYS, Column, Operation, Storage, Traced
from treeviz.sources.scikit.scalers import is_before_1_8


def encoded(encoder: Any, columns: Sequence[Column]) -> Iterator[Column | None]:
    """The encoder's output columns, with None for each that cannot be traced."""
    refuses = getattr(encoder, "handle_unknown", None) == "error"
    is_float32 = np.dtype(getattr(encoder, "dtype", float)) == np.float32
    storage = Storage(ALWAYS if is_float32 else None, getattr(encoder, "sparse_output", False))
    for at, column in enumerate(columns):
        table = _coded(column, encoder.categories_[at], refuses)
        for step in ENCODERS[type(encoder).__name__](encoder, at):
            yield table and table._replace(steps=(step,), storage=storage)


def _coded(column: Column, known: Array, refuses_unknown: bool) -> Traced | None:
    """The column with codes as its inputs: a position in ``known``, or the next if unknown."""
    if isinstance(column, Traced) and column.is_raw:
        column = _tabulated(column, known)
    if not isinstance(column, Traced) or column.categories is None:
        return None
    code = {_key(category): at for at, category in enumerate(known)}
    codes = np.array([code.get(_key(value), len(known)) for value in column.outputs])
    return column._replace(
        inputs=codes,
        refused=column.refused | ((codes == len(known)) & refuses_unknown),
        has_missing=column.has_missing or is_nan(known[-1]),
    )


def _key(value: Any) -> Any:
    return np.nan if is_nan(value) else value  # a dict finds this one NaN by its identity


def _tabulated(column: Traced, known: Array) -> Traced:
    """A raw column, read as these categories."""
    labels, fill = labels_of(known), column.inputs[-1]
    values = [category for category in known if not is_nan(category)]
    if column.sentinel:  # it becomes one more category, and NaN stays as it is
        labels, values, fill = (*labels, as_label(column.sentinel[0])), [*values, fill], np.nan
    return column._replace(
        categories=labels,
        inputs=np.fromiter([*values, object(), fill], object),
        refused=np.append(np.zeros(len(values) + 1, bool), column.refused),
        sentinel=(),
        # An imputer that has let None through was given None for gaps, and not NaN.
        has_missing=column.has_missing and not column.sentinel and None not in labels,
    )


def _lookup(table: Array) -> Operation:
    return Operation(lambda codes, _: table[codes.astype(np.intp)])


def _groups(encoder: Any, at: int, size: int) -> tuple[Ints, bool]:
    """Each category's group, and whether the last group holds the infrequent ones."""
    merged = encoder._default_to_infrequent_mappings[at] if encoder._infrequent_enabled else None
    return (np.arange(size), False) if merged is None else (merged, True)


def _one_hot(encoder: Any, at: int) -> list[Operation]:
    groups, has_infrequent = _groups(encoder, at, len(encoder.categories_[at]))
    joining = ["infrequent_if_exist", *["warn"] * (not is_before_1_8())]
    joins = has_infrequent and encoder.handle_unknown in joining
    groups = np.append(groups, groups.max() if joins else -1)
    drops = encoder._drop_idx_after_grouping
    dropped = None if drops is None else drops[at]

    def is_in(codes: Floats, group: Any) -> Array:
        return np.asarray(groups[codes.astype(np.intp)] == group, np.float64)

    return [Operation(is_in, group) for group in range(groups.max() + 1) if group != dropped]


def _ordinal(encoder: Any, at: int) -> list[Operation]:
    known = encoder.categories_[at]
    n_missing = int(is_nan(known[-1]))
    groups, _ = _groups(encoder, at, len(known) - n_missing)
    unknown = np.nan if encoder.unknown_value is None else encoder.unknown_value
    table = [*groups, *[encoder.encoded_missing_value] * n_missing, unknown]
    return [_lookup(np.array(table, np.float64))]


def _target(encoder: Any, at: int) -> list[Operation]:
    """A multiclass target gives each input a column for every class."""
    means = np.atleast_1d(encoder.target_mean_)
    own = encoder.encodings_[at * len(means) : (at + 1) * len(means)]
    return [_lookup(np.append(table, mean)) for table, mean in zip(own, means, strict=True)]


# Each gives the steps that make one input's output columns from its codes.
ENCODERS: dict[str, Callable[[Any, int], list[Operation]]] = {
    "OneHotEncoder": _one_hot,
    "OrdinalEncoder": _ordinal,
    "TargetEncoder": _target,
}
