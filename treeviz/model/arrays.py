"""Names for the array types, and a quick way to sort by small numbers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Bools = NDArray[np.bool_]
Floats = NDArray[np.float64]
Ints = NDArray[np.intp]


def stable_order(keys: Ints, most: int) -> Ints:
    """Of keys from 0 to ``most``. NumPy sorts narrow integers in linear time."""
    return keys.astype(np.min_scalar_type(most)).argsort(kind="stable")
