"""Whether a pipeline was fitted on float32 rows, which decides what its exports compute.

Most scalers record it. Otherwise the thresholds tell: each is a training value or the midpoint of
two, so the arithmetic that was used gives them back to the last bit, and the other often does not.
"""

from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from treeviz.model import NumericSplit, Splits, Tree
from treeviz.model.arrays import Array, Bools
from treeviz.sources.scikit.columns import forward_together
from treeviz.sources.scikit.readings import Readings
from treeviz.sources.scikit.restating import boundaries, scaled_groups

WITNESSES, MOST_SPLITS = 32, 2000  # the trees and the splits that are asked
REACH = 6  # the training values beside a midpoint are sought this many last digits away


def was_fitted_on(variant: int, trees: Sequence[Tree], readings: Readings) -> bool:
    needed = readings.proofs_needed[variant]
    if not needed:
        return needed == 0
    splits, proofs, doubts = _distinct_splits(trees), 0, 0
    varied = readings.variants[variant](set(splits.feature.tolist()))
    for nodes, narrow in scaled_groups(splits, varied):
        wide: Any = [readings.usual[at].column for at in splits.feature[nodes]]
        own = splits.take(np.array(nodes))
        by_float32, by_float64 = (_gives_back(forward_together(c), own) for c in (narrow, wide))
        proofs += int((by_float32 & ~by_float64).sum())
        doubts += int((by_float64 & ~by_float32).sum())
    return proofs >= needed + 3 * doubts


def _distinct_splits(trees: Sequence[Tree]) -> Splits:
    found = {
        (split.feature, split.threshold): split
        for tree in trees[:WITNESSES]
        for node in np.flatnonzero(np.isfinite(tree.splits.cut))[:MOST_SPLITS]
        if isinstance(split := tree.splits[node], NumericSplit)
    }
    return Splits.of([None, *list(found.values())[:MOST_SPLITS]])


def _gives_back(forward: Callable[[Array], Array], splits: Splits) -> Bools:
    """Which thresholds this arithmetic could have made from float32 training values."""
    cuts, short = boundaries(forward, splits.cut, splits.float32, True)

    def scaled(values: Array) -> Array:
        found = forward(values.astype(np.float32).astype(np.float64))
        return np.where(splits.float32, found.astype(np.float32), found)

    with np.errstate(all="ignore"):
        nearest = cuts.astype(np.float32)
        values = nearest, np.nextafter(nearest, np.float32(np.inf))
        if splits.strict.any():  # XGBoost's thresholds are the values themselves
            return np.asarray(np.any([scaled(own) == splits.threshold for own in values], axis=0))
        digit = 10.0 ** np.array(
            [Decimal(repr(s)).as_tuple().exponent for s in np.nan_to_num(short).tolist()], float
        )
        steps = (size * at * digit for size in (1, 5, 10) for at in range(1, REACH))
        middles = (scaled(short - step) / 2 + scaled(short + step) / 2 for step in steps)
        error = np.abs(np.spacing(splits.threshold))  # LightGBM moves a midpoint up by this
        return np.asarray(np.any([abs(own - splits.threshold) <= error for own in middles], axis=0))
