"""SimpleImputer: a missing value takes the way of the value that fills it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treeviz.model.arrays import Array, Floats
from treeviz.model.labels import is_missing
from treeviz.sources.scikit.categories import is_nan
from treeviz.sources.scikit.columns import Column, Lost, Traced


def imputed(imputer: Any, columns: Sequence[Column]) -> Iterator[Column | None]:
    """The filled columns, less those that were always empty, and then the indicators."""
    sentinel = None if is_missing(imputer.missing_values) else imputer.missing_values
    fills = imputer.statistics_

    def fill(values: Floats, at: Any) -> Array:
        return np.where(np.isnan(values), fills[at], values).astype(np.float64)

    for at, column in enumerate(columns):
        if is_nan(fills[at]) and not imputer.keep_empty_features:
            continue
        if isinstance(column, Lost):
            yield column
        elif _is_untouched(column):
            yield replace(column, inputs=fills[at : at + 1], sentinel=sentinel, has_missing=True)
        elif sentinel is None and column.sentinel is None:
            yield column if column.is_raw else replace(column.then(fill, at), has_missing=True)
        else:
            yield None
    for at in imputer.indicator_.features_ if imputer.add_indicator else ():
        yield _indicator(columns[at], sentinel, fills[at])


def _is_untouched(column: Traced) -> bool:
    return column.is_raw and is_nan(column.inputs[-1])


def _indicator(column: Column, sentinel: Any, fill: Any) -> Traced | None:
    if isinstance(column, Lost):
        return None
    column = replace(column, has_missing=True)
    if not _is_untouched(column):
        return column.then(_is_gap) if sentinel is None and column.sentinel is None else None
    if not isinstance(fill, str):
        return replace(column.then(_is_gap), sentinel=sentinel)
    # Text cannot be read as a number, so it is read as one category and all the others.
    named, flags = (fill, [0.0, 0.0, 1.0]) if sentinel is None else (sentinel, [1.0, 0.0, 0.0])
    return replace(column, categories=(named,), inputs=np.array(flags), refused=np.zeros(3, bool))


def _is_gap(values: Floats, at: Any) -> Array:
    return np.isnan(values).astype(np.float64)
