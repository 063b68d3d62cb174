"""Transformers that keep each column's order, with their own arithmetic, step for step."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from treeviz.model.arrays import Array
from treeviz.sources.scikit.columns import FEW_PROOFS, MANY_PROOFS, Function


class Scaling(NamedTuple):
    """Each function keeps its values' dtype, and rounds to it wherever the library does."""

    function: Function
    on_sparse: Function | None = None  # None if it rejects a sparse matrix
    proofs_needed: int | None = MANY_PROOFS  # see ``Storage``
    moves_zero: bool = False


def is_before_1_8() -> bool:
    import sklearn

    return tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 8)


def proofs_needed(fitted_dtype: Any) -> int | None:
    return 0 if fitted_dtype == np.float32 else None


def _in_place(*steps: tuple[Any, Array | None], clip: Any = None, rounds: bool = False) -> Function:
    """``X -= centre`` and the like. With ``rounds``, each operand first gets X's dtype."""

    def function(values: Array, at: Any) -> Array:
        for operator, operand in steps:
            if operand is not None:
                own = operand[at].astype(values.dtype) if rounds else operand[at]
                values = operator(values, own).astype(values.dtype, copy=False)
        return values if clip is None else np.clip(values, *np.array(clip, values.dtype))

    return function


def _on_sparse(centre: Array | None, scale: Array | None, clip: Any = None) -> Function | None:
    inverse = None if scale is None else 1 / scale
    return _in_place((np.multiply, inverse), clip=clip) if centre is None else None


def _standard(scaler: Any) -> Scaling:
    centre, scale = scaler.mean_ if scaler.with_mean else None, scaler.scale_
    function = _in_place((np.subtract, centre), (np.divide, scale), rounds=not is_before_1_8())
    if scaler.mean_ is None:
        return Scaling(function, function)
    # It keeps no dtype, but a sum of float32 values leaves the last bits of a float64 empty.
    sums = np.ldexp(np.frexp(scaler.mean_ * scaler.n_samples_seen_)[0], 46)
    are_short = not (np.abs(sums - np.round(sums)) > 2.0**-6).any()
    return Scaling(function, _on_sparse(centre, scale), FEW_PROOFS if are_short else MANY_PROOFS)


def _robust(scaler: Any) -> Scaling:
    centre, scale = scaler.center_, scaler.scale_
    needed = MANY_PROOFS if centre is None else proofs_needed(centre.dtype)
    function = _in_place((np.subtract, centre), (np.divide, scale))
    return Scaling(function, _on_sparse(centre, scale), needed)


def _min_max(scaler: Any) -> Scaling:
    clip = scaler.feature_range if scaler.clip else None
    function = _in_place((np.multiply, scaler.scale_), (np.add, scaler.min_), clip=clip)
    return Scaling(function, None, proofs_needed(scaler.data_min_.dtype))


def _max_abs(scaler: Any) -> Scaling:
    clip, scale = (-1, 1) if getattr(scaler, "clip", False) else None, scaler.scale_
    function = _in_place((np.divide, scale), clip=clip)
    return Scaling(function, _on_sparse(None, scale, clip), proofs_needed(scale.dtype))


def _binarizer(binarizer: Any) -> Scaling:
    def function(values: Array, at: Any) -> Array:
        return np.where(np.isnan(values), values, values > binarizer.threshold)

    return Scaling(function, function)


def _bins(discretizer: Any) -> Scaling | None:
    def bin_of(values: Array, at: int) -> Array:
        found = np.searchsorted(discretizer.bin_edges_[at][1:-1], values, side="right")
        return np.where(np.isnan(values), np.nan, found)

    return Scaling(_column_by_column(bin_of)) if discretizer.encode == "ordinal" else None


def _quantiles(scaler: Any) -> Scaling:
    function = _column_by_column(
        lambda values, at: scaler._transform_col(values, scaler.quantiles_[:, at], False)
    )
    return Scaling(function, function, moves_zero=True)


def _power(scaler: Any) -> Scaling:
    from scipy.special import boxcox
    from scipy.stats import yeojohnson

    # Older scikit-learn has its own formula, which rounds differently.
    yeo_johnson = getattr(scaler, "_yeo_johnson_transform", yeojohnson)

    def raised(values: Array, at: int) -> Array:
        if scaler.method == "box-cox":
            return np.asarray(boxcox(np.maximum(values, 0), scaler.lambdas_[at]))
        return np.asarray(yeo_johnson(values, scaler.lambdas_[at]))

    power = _column_by_column(raised)
    standard = _standard(scaler._scaler).function if scaler.standardize else _in_place()
    needed = proofs_needed(scaler.lambdas_.dtype)
    return Scaling(lambda values, at: standard(power(values, at), at), None, needed)


def _column_by_column(transform: Callable[[Array, int], Array]) -> Function:
    def function(values: Array, at: Any) -> Array:
        positions, result = np.broadcast_to(at, values.shape), np.empty_like(values)
        for position in np.unique(positions).tolist():
            result[positions == position] = transform(values[positions == position], position)
        return result

    return function


# Each gives None where the transformer's options make it lose the order.
SCALERS: dict[str, Callable[[Any], Scaling | None]] = {
    "StandardScaler": _standard,
    "RobustScaler": _robust,
    "MinMaxScaler": _min_max,
    "MaxAbsScaler": _max_abs,
    "QuantileTransformer": _quantiles,
    "PowerTransformer": _power,
    "Binarizer": _binarizer,
    "KBinsDiscretizer": _bins,
}
