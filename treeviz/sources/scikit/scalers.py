"""Transformers that keep each column's order, with their own arithmetic, step for step."""

from collections.abc import Callable
from typing import Any

import numpy as np

from treeviz.model.arrays import Array, Floats
from treeviz.sources.scikit.columns import Function


def _shift_and_divide(centre: Array | None, scale: Array | None) -> Function:
    def function(values: Floats, at: Any) -> Array:
        values = values if centre is None else values - centre[at]
        return values if scale is None else values / scale[at]

    return function


def _standard(scaler: Any) -> Function:
    return _shift_and_divide(scaler.mean_ if scaler.with_mean else None, scaler.scale_)


def _robust(scaler: Any) -> Function:
    return _shift_and_divide(scaler.center_, scaler.scale_)


def _min_max(scaler: Any) -> Function:
    low, high = scaler.feature_range if scaler.clip else (-np.inf, np.inf)
    scale, shift = scaler.scale_, scaler.min_
    return lambda values, at: np.clip(values * scale[at] + shift[at], low, high)


def _max_abs(scaler: Any) -> Function:
    limit, scale = 1.0 if getattr(scaler, "clip", False) else np.inf, scaler.scale_
    return lambda values, at: np.clip(values / scale[at], -limit, limit)


def _binarizer(binarizer: Any) -> Function:
    threshold = binarizer.threshold
    return lambda values, at: np.where(np.isnan(values), np.nan, values > threshold)


def _bins(discretizer: Any) -> Function | None:
    def bin_of(values: Floats, at: int) -> Array:
        found = np.searchsorted(discretizer.bin_edges_[at][1:-1], values, side="right")
        return np.where(np.isnan(values), np.nan, found)

    return _column_by_column(bin_of) if discretizer.encode == "ordinal" else None


def _quantiles(scaler: Any) -> Function:
    return _column_by_column(
        lambda values, at: scaler._transform_col(values, scaler.quantiles_[:, at], False)
    )


def _power(scaler: Any) -> Function:
    from scipy.special import boxcox
    from scipy.stats import yeojohnson

    # Older scikit-learn has its own formula, which rounds differently.
    yeo_johnson = getattr(scaler, "_yeo_johnson_transform", yeojohnson)

    def raised(values: Floats, at: int) -> Array:
        if scaler.method == "box-cox":
            return np.asarray(boxcox(np.maximum(values, 0), scaler.lambdas_[at]))
        return np.asarray(yeo_johnson(values, scaler.lambdas_[at]))

    power = _column_by_column(raised)
    if not scaler.standardize:
        return power
    standard = _standard(scaler._scaler)
    return lambda values, at: standard(power(values, at), at)


def _column_by_column(transform: Callable[[Floats, int], Array]) -> Function:
    def function(values: Floats, at: Any) -> Array:
        positions, result = np.broadcast_to(at, values.shape), np.empty_like(values)
        for position in np.unique(positions).tolist():
            result[positions == position] = transform(values[positions == position], position)
        return result

    return function


# Each gives None where the transformer's options make it lose the order.
SCALERS: dict[str, Callable[[Any], Function | None]] = {
    "StandardScaler": _standard,
    "RobustScaler": _robust,
    "MinMaxScaler": _min_max,
    "MaxAbsScaler": _max_abs,
    "QuantileTransformer": _quantiles,
    "PowerTransformer": _power,
    "Binarizer": _binarizer,
    "KBinsDiscretizer": _bins,
}
