"""Encoders and imputers: steps that put a number in place of a category or a gap."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from treeviz.model.arrays import Array, Floats, Ints
from treeviz.model.labels import as_label, is_missing
from treeviz.sources.scikit.columns import ALWAYS, Column, Lost, Operation, Storage, Traced, joined
from treeviz.sources.scikit.scalers import is_before_1_8, proofs_needed
from treeviz.sources.scikit.trees import is_nan, labels_of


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
        column = tabulated(column, known)
    if not isinstance(column, Traced) or column.categories is None:
        return None
    code = {_key(category): at for at, category in enumerate(known)}
    codes = np.array([code.get(_key(value), len(known)) for value in column.outputs])
    refused = column.refused | ((codes == len(known)) & refuses_unknown)
    has_missing = column.has_missing or is_nan(known[-1])
    return column._replace(inputs=codes, refused=refused, has_missing=has_missing)


def _key(value: Any) -> Any:
    return np.nan if is_nan(value) else value  # a dict finds this one NaN by its identity


def tabulated(column: Traced, known: Array) -> Traced:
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


def imputed(imputer: Any, columns: Sequence[Column]) -> Iterator[Column | None]:
    """The filled columns, less those that were always empty, and then the indicators."""
    marker, fitted = imputer.missing_values, imputer._fit_dtype
    holds_objects = fitted.kind == "O"
    is_gap = is_missing(marker) and not (marker is None and holds_objects)
    sentinel = () if is_gap else (marker,)
    is_empty = [is_nan(fill) and not imputer.keep_empty_features for fill in imputer.statistics_]
    with np.errstate(invalid="ignore"):
        fills = imputer.statistics_.astype(getattr(imputer, "_fill_dtype", None) or object)
    fills = fills if holds_objects else fills.astype(np.float64)
    changes = {"float32_if": None} if holds_objects else {}
    columns = joined(columns, proofs_needed=proofs_needed(fitted), **changes)
    if type(marker).__name__ == "NAType":  # which stands for None as well
        columns = [c if isinstance(c, Lost) else c._replace(none_is_unseen=False) for c in columns]

    def fill(values: Array, at: Any) -> Array:
        return np.where(np.isnan(values), fills[at], values).astype(values.dtype)

    for at, column in enumerate(columns):
        if is_empty[at]:
            continue
        if isinstance(column, Lost):
            yield column
        elif is_untouched(column):
            own = column._replace(inputs=fills[at : at + 1], imputed_in=column.storage)
            yield own._replace(sentinel=sentinel, has_missing=True)
        elif not (sentinel or column.sentinel):
            yield column if column.is_raw else column.then(fill, at)._replace(has_missing=True)
        else:
            yield None
    for at in imputer.indicator_.features_ if imputer.add_indicator else ():
        yield _indicator(columns[at], sentinel, fills[at])


def is_untouched(column: Traced) -> bool:
    return column.is_raw and is_nan(column.inputs[-1])


def _indicator(column: Column, sentinel: tuple[Any, ...], fill: Any) -> Traced | None:
    if isinstance(column, Lost):
        return None
    storage = column.storage._replace(keeps_zeros=False)
    column = column._replace(has_missing=True, storage=storage)
    if not is_untouched(column):
        return None if sentinel or column.sentinel else column.then(_is_gap)
    if not isinstance(fill, str):
        return column.then(_is_gap)._replace(sentinel=sentinel, imputed_in=storage)
    # Text cannot be read as a number, so it is read as one category and all the others.
    flags = np.array([1.0, 0.0, 0.0] if sentinel else [0.0, 0.0, 1.0])
    column = column._replace(has_missing=not sentinel, storage=storage._replace(as_given=False))
    return column._replace(categories=sentinel or (fill,), inputs=flags, refused=np.zeros(3, bool))


def _is_gap(values: Array, at: Any) -> Array:
    return np.isnan(values).astype(values.dtype)
