"""A library's answer can depend on how rows are held: as float32, sparse, or as dates."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from treeviz.errors import DataError
from treeviz.model.arrays import Array, Floats
from treeviz.model.data import Columns
from treeviz.model.encoding import RowKind, Rows, columns_for, encode_column, locate
from treeviz.model.labels import is_missing
from treeviz.model.nodes import Nodes
from treeviz.model.schema import Schema
from treeviz.model.splits import Splits
from treeviz.model.times import NAT, TIME_TYPES, Clock, as_time, spells_a_date

Trees = Iterable[Nodes]
Places = dict[int, int]  # each feature's column in a table
BESIDE_NAT = -3.5e18  # a cut halfway between NaT and a date lies below this
WITNESSES = 32  # the trees that are searched for signs of their training rows; all would be slow
ONLY_NAT = Clock("datetime64[as]")  # routes NaT in a column that shows no unit


def kind_of(schema: Schema, trees: Trees, table: Any) -> RowKind:
    """The kind of a table, in every column that the model knows."""
    if isinstance(table, Rows):
        return table.kind
    if not schema.takes_rows or not (schema.variants or schema.counts_time):
        return RowKind()
    columns = columns_for(schema, table)
    variants, clocks = kind_in(schema, trees, columns, range(len(schema)))
    places = _places(schema, columns) if clocks else {}
    grained = (
        (at, own.grained(encode_column(replace(schema[at], clock=own), columns.read(places[at]))))
        for at, own in clocks
        if own != ONLY_NAT
    )
    return RowKind(variants, tuple(grained))


def fitted_kind(schema: Schema, trees: Trees, features: Iterable[int]) -> RowKind:
    """The kind of rows that the model is known to have been fitted on."""
    clocks = ((at, evident_clock(schema, trees, at)) for at in features)
    variants = tuple(at for at, is_fitted in enumerate(schema.fitted) if is_fitted)
    return RowKind(variants, tuple((at, clock) for at, clock in clocks if clock))


def possible_clock(schema: Schema, trees: Trees, feature: int) -> Clock | None:
    """How to count a date in a column that may as well hold numbers.

    It is the unit in which the largest cut is a date from 1975 to 2200. Days are as small as
    everyday numbers, so they must all lie between 1990 and 2050.
    """
    own = schema[feature]
    if own.clock or own.categories is not None or not schema.counts_time:
        return own.clock
    cuts = _cuts_of(trees, feature)
    real = cuts[np.isfinite(cuts) & (cuts > BESIDE_NAT)]
    if not len(real):
        return None
    largest = real.max() if real.max() > 0 else -real.min()
    for unit, size in ("s", 1), ("ms", 1e3), ("us", 1e6), ("ns", 1e9):
        if 1.5e8 * size < largest < 7.3e9 * size:
            return Clock(f"datetime64[{unit}]")
    return Clock("datetime64[D]") if real.min() > 7300 and largest < 29300 else None


def evident_clock(schema: Schema, trees: Trees, feature: int) -> Clock | None:
    """The clock of a column whose cuts only dates explain, so that a gap in it is NaT."""
    clock, own = possible_clock(schema, trees, feature), schema[feature]
    if clock is None or own.clock:
        return None
    cuts = _cuts_of(trees, feature)
    met_nat = ((cuts > NAT) & (cuts < BESIDE_NAT)).any()
    return clock if met_nat or clock.ratio[0] == 1 else None


def schema_for(schema: Schema, kind: RowKind) -> Schema:
    """The schema for one kind of rows. It has no variants left."""
    if not (schema.variants or kind.clocks):
        return schema
    changes: dict[int, dict[str, Any]] = {}
    for variant in (schema.variants[at] for at in kind.variants if schema.variants):
        changes |= {at: {"also_missing": gaps, "fill": fill} for at, gaps, fill in variant.gaps}
        if variant.refusal and schema.takes_rows:
            schema = replace(schema, refusal=variant.refusal, supplier=None)
    for at, clock in kind.clocks:
        own = changes[at] = changes.get(at, {}) | {"clock": clock}
        if clock.gap_is_least and own.get("also_missing", schema[at].also_missing):
            own["fill"] = NAT
    return replace(schema.updated(changes), variants=(), fitted=())


def splits_for(splits: Splits, schema: Schema, kind: RowKind) -> Splits:
    """The splits for one kind of rows, given the schema for that kind."""
    if not (splits.variants or kind.clocks):
        return splits
    threshold, cut, missing = splits.threshold.copy(), splits.cut.copy(), splits.missing.copy()
    for own in (splits.variants[at] for at in kind.variants if splits.variants):
        nodes = list(own.nodes)
        threshold[nodes], cut[nodes], missing[nodes] = own.threshold, own.cut, own.missing
    for at, clock in kind.clocks:
        if clock.gap_is_least and not schema[at].also_missing:
            asked = np.flatnonzero((splits.feature == at) & (cut >= NAT))
            missing[asked] = 0
            # Halfway between NaT and the first date is no date. It only sets NaT apart.
            cut[[n for n in asked if cut[n] < 0 and clock.time(cut[n]) is None]] = -np.inf
    return replace(splits, threshold=threshold, cut=cut, missing=missing, variants=())


def _cuts_of(trees: Trees, feature: int) -> Floats:
    own = (tree.splits for tree in trees if feature in tree.used_features)
    return np.concatenate([[], *(s.cut[s.feature == feature] for s in islice(own, WITNESSES))])


def kind_in(schema: Schema, trees: Trees, columns: Columns, features: Iterable[int]) -> RowKind:
    """The kind of a table, as far as these features show it."""
    is_plain = columns.matrix is not None or columns.stored is not None
    may_hold_time = schema.counts_time and not is_plain
    if not (schema.variants or may_hold_time):
        return RowKind()
    places = _places(schema, columns)
    variants = tuple(
        at
        for at, own in enumerate(schema.variants)
        if (columns.stored is not None or not own.sparse)
        and (not own.float32 or _is_float32(columns, [places.get(f) for f in own.float32]))
    )
    asked = [at for at in features if may_hold_time and at in places]
    clocks = ((at, _clock(schema, trees, columns, places, at)) for at in asked)
    return RowKind(variants, tuple((at, clock) for at, clock in clocks if clock))


def _places(schema: Schema, columns: Columns) -> Places:
    raw = [at for at, feature in enumerate(schema.features) if feature.column is not None]
    is_part = columns.are_records or columns.width < (schema.n_columns or 0)
    return locate(schema, replace(columns, are_records=is_part), raw, optional=raw)


def _is_float32(columns: Columns, places: list[int | None]) -> bool:
    """Whether these columns, made one array as scikit-learn makes it, are float32."""
    if not columns.keeps_float32:
        return False
    common = np.dtype(bool)
    is_uniform = columns.matrix is not None or columns.stored is not None
    for at in places[:1] if is_uniform else places:
        own = common if at is None else columns.read(at).dtype
        if own.kind not in "biuf" or (common := np.result_type(common, own)).itemsize > 4:
            return False
    if common == np.float16:
        raise DataError(
            "The rows are float16, in which treeviz cannot follow the pipeline's arithmetic. "
            "Give the pipeline and treeviz X.astype('float32')."
        )
    return bool(common == np.float32)


def _clock(schema: Schema, trees: Trees, columns: Columns, places: Places, at: int) -> Clock | None:
    if schema[at].clock or schema[at].categories is not None:
        return None
    values = columns.read(places[at])
    if values.dtype.kind not in "Mm":
        return _clock_of_objects(values, schema, trees, at) if values.dtype == object else None
    # Columns that are made one array all get the finest unit among them. Beside numbers, which
    # only Polars allows, each keeps its unit, and a gap is NaN.
    groups = (own.float32 for own in schema.variants if at in own.float32)
    beside = {columns.read(places[f]).dtype for f in next(groups, places) if f in places}
    is_alone = {each.kind for each in beside} == {values.dtype.kind}
    dtype = np.result_type(*beside) if is_alone else values.dtype
    zone = columns.zones.get(columns.names[places[at]]) if columns.names else None
    clock = Clock(str(dtype), zone, gap_is_least=is_alone or not columns.has_nulls)
    return clock if clock.is_valid else None


def _clock_of_objects(values: Array, schema: Schema, trees: Trees, feature: int) -> Clock | None:
    """A single date says little about the unit of the column that it came from."""
    first = next((value for value in values if not is_missing(value)), None)
    if first is None:
        has_nat = any(isinstance(value, TIME_TYPES) for value in values)
        return evident_clock(schema, trees, feature) or (ONLY_NAT if has_nat else None)
    if not isinstance(first, TIME_TYPES):
        return possible_clock(schema, trees, feature) if spells_a_date(first) else None
    dtype = as_time(first).dtype
    if dtype.kind == "M" and (likely := possible_clock(schema, trees, feature)):
        return likely
    has_unit = hasattr(first, "unit") or isinstance(first, np.generic)
    return Clock(str(dtype)) if has_unit and Clock(str(dtype)).is_valid else None
