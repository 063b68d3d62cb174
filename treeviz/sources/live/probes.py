"""Rows that test a model where it is easiest to misread: at cuts, gaps and categories."""

import math
import random
from typing import Any

import numpy as np

from treeviz.model import REFUSE, CategorySplit, Feature, Model, NumericSplit, Tree
from treeviz.model.labels import UNSEEN

MOST_PATHS, MOST_TREES, MOST_LEVELS, MOST_CELLS = 64, 16, 32, 2_000_000
BRIEF_PATHS = 16
FILLERS = 0.5, 1.0, 2.0, 100.0  # for a column that no split asks about; Box-Cox needs them positive
LARGEST = 1e30  # beyond this, libraries refuse a number or their sums overflow

Row = dict[int, float]  # by feature: a number, a category's code, UNSEEN or NaN


def probe_table(model: Model, is_brief: bool = False, dtype: str = "category") -> Any:
    """A frame or an array: rows that reach leaves by the narrowest margins, then the same rows
    with an unseen category or a gap. A library may refuse those last.

    A brief table has fewer rows, and no names unless it has categories, as frames are slow.
    """
    schema, dice = model.schema, random.Random(0)
    width = schema.n_columns or max([f.column or 0 for f in schema.features], default=0) + 1
    if not schema.supplier:
        width = max(width, len({f.key for f in schema.features if f.column is None}))
    trees = [model] if isinstance(model, Tree) else model[:: -(-len(model) // MOST_TREES)]
    n_paths = max(
        min(BRIEF_PATHS if is_brief else MOST_PATHS, MOST_CELLS // width) // len(trees), 1
    )
    rows, odd_rows = [], []
    for tree in trees:
        leaves = np.flatnonzero(tree.shape.is_leaf).tolist()
        for leaf in (dice.sample(leaves, min(n_paths, len(leaves))) * n_paths)[:n_paths]:
            row, oddities = _reaching(tree, leaf, dice)
            rows.append(row)
            odd_rows += [row | dice.choice(oddities)] if oddities else []
    pools: dict[int, list[float]] = {}
    for row in rows:
        for index, value in row.items():
            pools.setdefault(index, []).append(value)
    rows += odd_rows
    picks = np.frombuffer(dice.randbytes(len(rows) * width), np.uint8) % len(FILLERS)
    numbers = np.take(FILLERS, picks.reshape(len(rows), width))
    labelled: dict[int, Any] = {}
    # Of two features that read one column, the one with categories knows what it may hold.
    for index, feature in enumerate(schema.features):
        at = index if feature.column is None else feature.column
        is_raw = at < width and feature.supplied is None
        if is_raw and (index in pools or feature.categories is not None or feature.clock):
            pool = pools.get(index) or range(len(feature.categories or ()) or 1)
            spare = dice.choices(pool, k=len(rows))
            numbers[:, at] = values = [r.get(index, s) for r, s in zip(rows, spare, strict=True)]
            if feature.categories is not None and feature.rounding:
                numbers[:, at] = _labels(feature, values)
            elif feature.categories is not None:
                labelled[at] = _labels(feature, values)
            elif feature.clock:
                labelled[at] = np.array(values).astype(feature.clock.dtype)
    keys = [feature.key for feature in schema.features[:width]]
    are_named = len(keys) == width and None not in keys
    if not labelled and (is_brief or not are_named):
        return numbers
    import pandas as pd

    frame = pd.DataFrame(numbers)
    for at, labels in labelled.items():
        are_dates = isinstance(labels, np.ndarray)
        frame[at] = labels if are_dates else pd.Series(labels, dtype=object).astype(dtype)
    return frame.set_axis(keys, axis=1) if are_named else frame


def _reaching(tree: Tree, leaf: int, dice: random.Random) -> tuple[Row, list[Row]]:
    """A row for a leaf, and the gaps and unseen categories that the splits on its way take."""
    row: Row = {}
    oddities: list[Row] = []
    path = tree.shape.path(leaf)[-MOST_LEVELS:]
    for parent, branch in zip(path, tree.shape.branch[path[1:]].tolist(), strict=False):
        split = tree.splits[parent]
        if isinstance(split, NumericSplit | CategorySplit) and split.missing != REFUSE:
            oddities.append({split.feature: math.nan})
        if isinstance(split, NumericSplit) and abs(split.cut) < LARGEST:
            # A deeper cut lies inside the earlier ones on its feature, so the last is enough.
            row[split.feature] = _beside(split, branch)
        elif isinstance(split, CategorySplit):
            codes = sorted(split.condition(branch, tree.schema).codes)
            if codes and row.get(split.feature) not in codes:
                row[split.feature] = dice.choice(codes)
            oddities += [{split.feature: UNSEEN}] * (split.unseen != REFUSE)
    return row, oddities


def _beside(split: NumericSplit, branch: int) -> float:
    """The nearest number on one side of a cut."""
    if split.cut == split.threshold or split.strict or split.float32:
        return math.nextafter(split.cut, math.inf) if branch else split.cut
    # A scaler lies between, whose last digit may depend on how many rows it is given.
    near = np.float32(split.cut + (branch - 0.5) * 2e-7 * max(abs(split.cut), 1e-30))
    return float(near)


def _labels(feature: Feature, codes: list[float]) -> list[Any]:
    known: Any = feature.categories
    is_numbered = known and all(type(label) in (int, float) for label in known)
    stranger = max(known) + 1 if is_numbered or (feature.rounding and known) else "never seen"
    choices = [*known, 0 if feature.rounding and not known else stranger]
    return [code if math.isnan(code) else choices[int(code)] for code in codes]
