"""The raw feature behind each feature of a pipeline's final model."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from treeviz.model import Feature, Schema
from treeviz.model.encoding import STORED_ZERO, encode_column
from treeviz.model.labels import is_missing
from treeviz.model.schema import Variant
from treeviz.sources.scikit.columns import ALWAYS, Column, Lost, Traced, last_true, shared

Range = tuple[float, float]
Kind = tuple[bool, frozenset[int]]  # whether the rows are sparse, and their float32 columns
DENSE_ONLY = (
    "treeviz cannot follow the zeros of {name!r} through this pipeline for such rows. "
    "Give the pipeline and treeviz a dense float64 table."
)


class Reading(NamedTuple):
    """How one feature of the final model follows from a raw column."""

    column: Column
    own: Feature  # as the final model reads it
    also_missing: Range | None = None  # these two are the raw feature's
    fill: float | None = None
    # What the final model reads for ``also_missing``, where that differs from a gap.
    set_apart: float | None = None

    @property
    def gaps(self) -> tuple[Range | None, float | None]:
        return self.also_missing, self.fill


class Readings(NamedTuple):
    places: list[int]  # for each of the final model's features, the raw one that stands for it
    usual: list[Reading]
    # For each of the schema's variants: given some features, the readings of those that differ.
    variants: list[Callable[[Iterable[int]], dict[int, Reading]]]
    proofs_needed: list[int | None]  # for each of those too; see ``Storage``


def raw_schema(raw: Schema, inner: Schema, columns: list[Column]) -> tuple[Schema, Readings]:
    """Each raw column keeps its place. A second way to read one, and what is lost, come after."""
    # If the final model gets the raw rows' gaps unchanged, absent entries can be read as gaps.
    passes_gaps = inner.sparse_is_missing and all(map(_passes_gaps, columns))
    skips = inner.sparse_is_missing and not passes_gaps
    read = partial(_reading, skips=skips, has_zeros=not passes_gaps)
    traced = [_behind(own, at, columns) for at, own in enumerate(inner.features)]
    dense = (column.given() if isinstance(column, Traced) else column for column in traced)
    usual = list(map(read, dense, inner.features))
    kinds = _kinds(traced, usual, skips)

    def varied(kind: Kind, features: Iterable[int]) -> dict[int, Reading]:
        own = kinds[kind]
        return {at: read(own[at].given(*kind), inner[at]) for at in features if at in own}

    unusual = [at for at, own in enumerate(traced) if skips or _sets_apart(own, inner[at])]
    gapped = [varied(kind, unusual) for kind in kinds]
    features, places = _placed(raw, usual, gapped)
    has_gaps = {at for own in gapped for at in own if own[at].gaps != usual[at].gaps}
    variants = []
    for (sparse, float32), readings in zip(kinds, gapped, strict=True):
        gaps = {places[at]: readings[at].gaps for at in sorted(has_gaps & readings.keys())}
        lost = [each.column.name for each in readings.values() if isinstance(each.column, Lost)]
        refusal = DENSE_ONLY.format(name=lost[0]) if lost else None
        listed = tuple((place, *own) for place, own in gaps.items())
        variants.append(Variant(sparse, tuple(sorted(float32)), listed, refusal))
    schema = Schema(tuple(features), raw.n_columns, passes_gaps, inner.refusal)
    schema = replace(schema, counts_time=True, variants=tuple(variants))
    needed = [None if kind[0] else _proofs_needed(kind[1], own) for kind, own in kinds.items()]
    return schema, Readings(places, usual, [partial(varied, kind) for kind in kinds], needed)


def _behind(own: Feature, at: int, columns: list[Column]) -> Column:
    """A feature that the final model works out for itself is lost, whatever it is made from."""
    if own.supplied is None and (at < len(columns) or own.column is not None):
        return columns[at if own.column is None else own.column]
    parts = [columns[each] for each in own.made_from]
    sources = tuple(each.source for each in parts if isinstance(each, Traced))
    name = " × ".join(each.name for each in parts) or own.name
    cause = "CatBoost" if own.statistic else "the last step"
    return Lost(name, cause, made_from=sources * (len(sources) == len(parts)))


def _proofs_needed(group: frozenset[int], columns: dict[int, Traced]) -> int | None:
    storages = (storage for column in columns.values() for storage in column.storages)
    needs = {storage.proofs_needed for storage in set(storages) if storage.float32_if == group}
    return 0 if 0 in needs else None if None in needs else min(filter(None, needs), default=None)


def _sets_apart(column: Column, own: Feature) -> bool:
    """Whether some number may take the route for missing values."""
    return isinstance(column, Traced) and bool(
        own.also_missing or column.sentinel or any(step.moves_zero for step in column.steps)
    )


def _passes_gaps(column: Column) -> bool:
    if isinstance(column, Lost) or column.categories is not None or column.storage.sparse:
        return False
    return column.storage.as_given and not (column.has_missing or column.refused[-1])


def _kinds(
    columns: Sequence[Column], usual: Sequence[Reading], skips: bool
) -> dict[Kind, dict[int, Traced]]:
    """Each kind of rows that changes some columns, with those. A later kind overrides."""
    narrow: dict[frozenset[int], dict[int, Traced]] = {}
    sparse = {}
    for at, column in enumerate(columns):
        if isinstance(column, Traced) and isinstance(usual[at].column, Traced):
            for group in filter(None, (storage.float32_if for storage in column.storages)):
                narrow.setdefault(group, {})[at] = column
            scales = any(step.on_sparse and step.storage.as_given for step in column.steps)
            if column.categories is None and (scales or (skips and column.storage.as_given)):
                sparse[at] = column
    kinds = {(False, group): narrow[group] for group in sorted(narrow, key=len)}
    if sparse:
        kinds[True, ALWAYS] = sparse
    if sparse and narrow:
        kinds[True, shared(ALWAYS.union(*narrow))] = sparse
    return kinds


def _placed(
    raw: Schema, usual: Sequence[Reading], variants: Sequence[dict[int, Reading]]
) -> tuple[list[Feature], list[int]]:
    features = list(raw.features)
    unclaimed: set[int | None] = set(range(len(raw)))
    names = {feature.name for feature in features}
    ways: dict[Hashable, int] = {}
    places = []
    for index, reading in enumerate(usual):
        column, own = reading.column, reading.own
        if isinstance(column, Lost):
            name = column.name + " (transformed)" * (column.name in names and not own.statistic)
            parts = tuple(dict.fromkeys(column.made_from))
            name = " × ".join(raw[at].name for at in parts) or name
            feature = replace(own, name=name, key=None, column=None)
            feature = replace(feature, supplied=index, made_from=parts)
            way: Hashable = index
        else:
            feature = _raw_feature(raw[column.source], column, reading)
            gaps = (each.get(index, reading).gaps for each in variants)
            # One-hot columns share their categories, which may be too many to hash for each.
            way = column.source, id(feature.categories), column.clock, reading.gaps, *gaps
        if way not in ways:
            at = feature.column if feature.column in unclaimed else None
            ways[way] = len(features) if at is None else at
            features[ways[way] : ways[way] + 1] = [feature]
            unclaimed.discard(at)
        elif feature.has_missing:
            features[ways[way]] = replace(features[ways[way]], has_missing=True)
        places.append(ways[way])
    return features, places


def _raw_feature(raw: Feature, column: Traced, reading: Reading) -> Feature:
    own = reading.own
    has_missing = column.has_missing or (own.has_missing and is_missing(column.outputs[-1]))
    if column.categories is not None:
        raw = replace(raw, categories=column.categories, none_is_unseen=column.none_is_unseen)
        has_missing = column.has_missing or (has_missing and None not in raw.codes)
        return replace(raw, has_missing=has_missing)
    own = replace(own, name=raw.name, key=raw.key, column=raw.column, has_missing=has_missing)
    own, is_whole = replace(own, clock=column.clock or own.clock), own.whole and column.is_raw
    return replace(own, whole=is_whole, also_missing=reading.also_missing, fill=reading.fill)


def _reading(column: Column, own: Feature, skips: bool, has_zeros: bool) -> Reading:
    """``skips`` says that the final model takes a sparse matrix's absent entries for missing.

    The column is lost unless each split on ``own`` is one split on the raw column.
    """
    skips = skips and column.storage.sparse
    zeros = None
    if has_zeros and isinstance(column, Traced) and column.categories is None:
        zeros = _absent_zeros(column, own, skips)
    if skips and not (zeros or own.also_missing):
        own = replace(own, also_missing=(0.0, 0.0))
    if isinstance(column, Lost) or column.categories is not None:
        return Reading(column, own)
    lost = Reading(Lost(column.name, "the earlier steps"), own)
    is_text = any(isinstance(each, str | None) for each in column.sentinel)
    if is_text or (own.categories is not None and column.steps):
        return lost
    if column.falls or column.undefined:
        is_plain = not (zeros or own.also_missing or column.sentinel)
        return (is_plain and _with_undefined(column, own)) or lost
    if not (zeros or (own.also_missing and not is_blank(column, own))):
        marker = [(float(each), float(each)) for each in column.sentinel]
        return Reading(column, own, marker[0] if marker else None)
    # A split has one route for all that is missing. Other gaps must pass for some raw number.
    fill = _fill(column, own)
    if column.sentinel or np.isinf(fill or 0) or (zeros and own.also_missing):
        return lost
    if zeros is None:
        gaps = _raw_range(column, *own.also_missing or ())
        return Reading(column, own, gaps, fill, np.nan) if gaps else Reading(column, own)
    gaps, absent = zeros
    if fill is None and own.has_missing and not np.isnan(absent):
        return lost
    is_stored = fill == 0 and any(s.as_given for s in (column.storage, *column.storages))
    return Reading(column, own, gaps, STORED_ZERO if is_stored else fill, absent)


def _with_undefined(column: Traced, own: Feature) -> Reading | None:
    """Numbers for which a step has no answer, as a logarithm has none below 0, become gaps."""
    if not column.undefined:
        return Reading(column, own)
    highest, step = column.undefined
    gaps = -np.inf, highest
    becomes = column._replace(steps=column.steps[step + 1 :]).forward(np.array([np.nan]))
    if np.array_equal(becomes, column.outputs, equal_nan=True):
        return Reading(column, own, gaps)
    fill = float(column.inputs[-1])  # an earlier imputer's
    return Reading(column, own, gaps, fill, becomes.item()) if fill > highest else None


def _absent_zeros(column: Traced, own: Feature, skips: bool) -> tuple[Range, float] | None:
    """The raw numbers that a sparse matrix leaves out, and what the final model reads for them.

    None if that follows from the column's outputs, as it does for any other number.
    """
    sparse = [at for at, step in enumerate(column.steps) if step.storage.sparse]
    if not any(column.steps[at].moves_zero for at in sparse):
        is_told_apart = skips and column.storage.as_given and column.storage.keeps_zeros
        low, high = own.also_missing or (1, 1)
        return ((0.0, 0.0), np.nan) if is_told_apart and not low <= 0 <= high else None
    first = sparse[0]
    rest = column._replace(steps=column.steps[first:])
    absent, stored = (rest.forward(np.zeros(1), each).item() for each in (True, False))
    if absent == stored and not skips:
        return None
    gaps = _raw_range(column._replace(steps=column.steps[:first]), 0.0, 0.0)
    return (gaps, np.nan if skips and not absent else absent) if gaps else None


def is_blank(column: Traced, own: Feature) -> bool:
    """Whether the final model takes every number for missing, as with a sparse indicator."""
    if not (own.also_missing and column.steps):
        return False
    with np.errstate(all="ignore"):
        return bool(np.isnan(encode_column(own, column.forward(np.array([-1e37, 1e37])))).all())


def _fill(column: Traced, own: Feature) -> float | None:
    """The raw number that fares as a gap does: None if a gap stays missing, infinity if none."""
    if is_missing(encode_column(own, column.outputs)[-1]):
        return None
    if not is_missing(column.inputs[-1]):
        return float(column.inputs[-1])
    filled = column.outputs[-1]  # after scaling
    found = last_true(lambda values: column.forward(values) <= filled)
    return found.item() if column.forward(found) == filled else np.inf


def _raw_range(column: Traced, low: float, high: float) -> Range | None:
    """The raw numbers that become ``low`` to ``high``."""
    if column.is_raw:
        return low, high
    limits = np.array([np.nextafter(low, -np.inf), high])
    below, last = last_true(lambda values: column.forward(values) <= limits, 2).tolist()
    return (np.nextafter(below, np.inf).item(), last) if below < last else None
