"""SimpleImputer: a missing value takes the way of the value that fills it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from treeviz.model.arrays import Array
from treeviz.model.labels import is_missing
from treeviz.sources.scikit.categories import is_nan
from treeviz.sources.scikit.columns import Column, Lost, Traced, joined
from treeviz.sources.scikit.scalers import proofs_needed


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
        columns = [
            c._replace(none_is_unseen=False) if isinstance(c, Traced) else c for c in columns
        ]

    def fill(values: Array, at: Any) -> Array:
        return np.where(np.isnan(values), fills[at], values).astype(values.dtype)

    for at, column in enumerate(columns):
        if is_empty[at]:
            continue
        if isinstance(column, Lost):
            yield column
        elif _is_untouched(column):
            own = column._replace(inputs=fills[at : at + 1], imputed_in=column.storage)
            yield own._replace(sentinel=sentinel, has_missing=True)
        elif not (sentinel or column.sentinel):
            yield column if column.is_raw else column.then(fill, at)._replace(has_missing=True)
        else:
            yield None
    for at in imputer.indicator_.features_ if imputer.add_indicator else ():
        yield _indicator(columns[at], sentinel, fills[at])


def _is_untouched(column: Traced) -> bool:
    return column.is_raw and is_nan(column.inputs[-1])


def _indicator(column: Column, sentinel: tuple[Any, ...], fill: Any) -> Traced | None:
    if isinstance(column, Lost):
        return None
    storage = column.storage._replace(keeps_zeros=False)
    column = column._replace(has_missing=True, storage=storage)
    if not _is_untouched(column):
        return None if sentinel or column.sentinel else column.then(_is_gap)
    if not isinstance(fill, str):
        return column.then(_is_gap)._replace(sentinel=sentinel, imputed_in=storage)
    # Text cannot be read as a number, so it is read as one category and all the others.
    flags = np.array([1.0, 0.0, 0.0] if sentinel else [0.0, 0.0, 1.0])
    column = column._replace(has_missing=not sentinel, storage=storage._replace(as_given=False))
    return column._replace(categories=sentinel or (fill,), inputs=flags, refused=np.zeros(3, bool))


def _is_gap(values: Array, at: Any) -> Array:
    return np.isnan(values).astype(values.dtype)
