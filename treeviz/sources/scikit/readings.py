"""The raw feature behind each feature of a pipeline's final model."""

from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treeviz.model import Feature, Schema
from treeviz.model.encoding import encode_column
from treeviz.model.labels import is_missing
from treeviz.sources.scikit.bisection import last_true
from treeviz.sources.scikit.columns import Column, Lost, Traced


class Reading(NamedTuple):
    place: int  # the feature that stands for it in the raw schema
    column: Column
    own: Feature  # as the final model reads it


def raw_schema(raw: Schema, inner: Schema, columns: list[Column]) -> tuple[Schema, list[Reading]]:
    """Each raw column keeps its place. A second way to read one, and what is lost, come after."""
    features = list(raw.features)
    unclaimed: set[int | None] = set(range(len(raw)))
    names = {feature.name for feature in features}
    places: dict[Hashable, int] = {}
    readings = []
    for index, own in enumerate(inner.features):
        column = columns[index if own.column is None else own.column]
        if column.sparse and inner.sparse_is_missing and not own.also_missing:
            own = replace(own, also_missing=(0.0, 0.0))
        if isinstance(column, Traced) and not _can_restate(column, own):
            column = Lost(column.name, "the earlier steps")
        if isinstance(column, Lost):
            name = column.name + " (transformed)" * (column.name in names)
            feature = replace(own, name=name, key=None, column=None)
            way: Hashable = index
        else:
            feature = _raw_feature(raw[column.source], column, own)
            # One-hot columns share their categories, which may be too many to hash for each.
            way = column.source, id(feature.categories), feature.also_missing, feature.fill
        if way not in places:
            at = feature.column if feature.column in unclaimed else None
            places[way] = len(features) if at is None else at
            features[places[way] : places[way] + 1] = [feature]
            unclaimed.discard(at)
        elif feature.has_missing:
            features[places[way]] = replace(features[places[way]], has_missing=True)
        readings.append(Reading(places[way], column, own))
    sparse_is_missing = inner.sparse_is_missing and all(map(_keeps_sparse_gaps, columns))
    schema = Schema(tuple(features), raw.n_columns, sparse_is_missing, inner.refusal)
    return replace(schema, counts_time=True), readings


def _keeps_sparse_gaps(column: Column) -> bool:
    return isinstance(column, Traced) and column.categories is None and not column.has_missing


def _can_restate(column: Traced, own: Feature) -> bool:
    """Whether each split on the final model's ``own`` feature is one split on the raw column."""
    if column.categories is not None:
        return True
    if isinstance(column.sentinel, str) or (own.categories is not None and column.steps):
        return False
    if not own.also_missing or is_blank(column, own):
        return True
    # A split has one route for all that is missing. Other gaps must pass for some raw number.
    return column.sentinel is None and not np.isinf(_fill(column, own) or 0)


def is_blank(column: Traced, own: Feature) -> bool:
    """Whether the final model takes every number for missing, as with a sparse indicator."""
    if not (own.also_missing and column.steps):
        return False
    with np.errstate(all="ignore"):
        return bool(np.isnan(encode_column(own, column.forward(np.array([-1e300, 1e300])))).all())


def _fill(column: Traced, own: Feature) -> float | None:
    """The raw number that fares as a gap does: None if a gap stays missing, infinity if none."""
    if is_missing(encode_column(own, column.outputs)[-1]):
        return None
    if not is_missing(column.inputs[-1]):
        return float(column.inputs[-1])
    filled = column.outputs[-1]  # after scaling
    found = last_true(lambda values: column.forward(values) <= filled)
    return found.item() if column.forward(found) == filled else np.inf


def _raw_feature(raw: Feature, column: Traced, own: Feature) -> Feature:
    has_missing = column.has_missing or (own.has_missing and is_missing(column.outputs[-1]))
    if column.categories is not None:
        return replace(raw, categories=column.categories, has_missing=has_missing)
    gaps, fill = None, None
    if column.sentinel is not None:
        gaps = float(column.sentinel), float(column.sentinel)
    elif own.also_missing and not is_blank(column, own):
        gaps = _raw_range(column, *own.also_missing)
        fill = _fill(column, own) if gaps else None
    return replace(
        own,
        name=raw.name,
        key=raw.key,
        column=raw.column,
        whole=own.whole and column.is_raw,
        has_missing=has_missing,
        also_missing=gaps,
        fill=fill,
    )


def _raw_range(column: Traced, low: float, high: float) -> tuple[float, float] | None:
    """The raw numbers that become ``low`` to ``high``."""
    if column.is_raw:
        return low, high
    limits = np.array([np.nextafter(low, -np.inf), high])
    below, last = last_true(lambda values: column.forward(values) <= limits, 2).tolist()
    return (np.nextafter(below, np.inf).item(), last) if below < last else None
