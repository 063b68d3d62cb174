"""Writing treeviz's own file format, which docs/file-format.md describes."""

from typing import Any

import numpy as np

from treeviz.model.arrays import Array
from treeviz.model.codec import codec_of, write_float
from treeviz.model.conditions import exact_cut
from treeviz.model.nodes import STATISTICS, About, Nodes
from treeviz.model.notes import Note
from treeviz.model.schema import Schema, Target
from treeviz.model.splits import CategorySplit, OpaqueSplit, StandIn, VariantCuts
from treeviz.model.survival import SurvivalCurve

VERSION = 2
OPENING = '{"format":"treeviz",'  # of what ``to_json`` writes
Targets = tuple[Target, ...]
SPLIT_COLUMNS = {"threshold": float, "strict": bool, "float32": bool, "missing": int, "cut": float}
OTHER_SPLITS = {"category_splits": CategorySplit, "opaque_splits": OpaqueSplit}


def write_heading(schema: Schema, targets: Targets, fault: Note | None) -> dict[str, Any]:
    heading = {"format": "treeviz", "version": VERSION, "schema": codec_of(Schema).write(schema)}
    heading["targets"] = codec_of(Targets).write(targets)
    return heading | {"fault": codec_of(Note).write(fault)} if fault else heading


def write_tree(tree: Nodes, about: About) -> dict[str, Any]:
    splits = tree.splits
    numeric = ~np.isnan(splits.cut)
    columns = {"parent": tree.shape.parent, "feature": splits.feature}
    columns |= {name: getattr(splits, name)[numeric] for name in SPLIT_COLUMNS}
    columns |= {name: getattr(tree, name) for name in ("value", "chosen", "ids", *STATISTICS)}
    derived = exact_cut(columns["threshold"], columns["strict"], columns["float32"])
    for name, implied in ("cut", derived), ("ids", np.arange(len(tree.shape))):
        if np.array_equal(columns[name], implied):
            del columns[name]
    if np.isnan(np.fmax.reduce(tree.value, axis=None)):  # labels without shares
        del columns["value"]
    body: dict[str, Any] = {"about": codec_of(About).write(about)}
    for name, column in columns.items():
        if column is not None:
            is_uniform = name in SPLIT_COLUMNS and len(column) and (column == column[0]).all()
            body[name] = _write_column(column[:1])[0] if is_uniform else _write_column(column)
    for name, kind in OTHER_SPLITS.items():
        if own := [pair for pair in sorted(splits.others.items()) if isinstance(pair[1], kind)]:
            body[name] = splits_codec(kind).write(own)
    if tree.survival is not None:
        body["survival"] = codec_of(tuple[SurvivalCurve, ...]).write(tree.survival)
    if splits.stand_ins:
        pairs = sorted(splits.stand_ins.items())
        body["stand_ins"] = splits_codec(tuple[StandIn, ...]).write(pairs)
    if splits.variants:
        body["variants"] = codec_of(tuple[VariantCuts, ...]).write(splits.variants)
    return body


def splits_codec(kind: Any) -> Any:
    return codec_of(tuple[tuple[int, kind], ...])


def _write_column(column: Array) -> list[Any]:
    flat = column.ravel()
    if flat.dtype.kind != "f":
        return list(flat.tolist())
    items = flat.astype(object)
    whole = (flat == np.trunc(flat)) & (np.abs(flat) < 1e15) & ~((flat == 0) & np.signbit(flat))
    items[whole] = flat[whole].astype(np.int64)
    items[np.isnan(flat)] = None
    items[np.isinf(flat)] = [write_float(number) for number in flat[np.isinf(flat)]]
    return list(items.tolist())
