"""Reading the true answers, y, against a model's target."""

from typing import Any

import numpy as np

from treeviz.errors import DataError, listed
from treeviz.model import Target
from treeviz.model.arrays import Array, Floats
from treeviz.model.encoding import as_numbers
from treeviz.model.labels import UNSEEN, Codes, as_label


def as_column(y: Any, n_rows: int) -> Array:
    values = np.asarray(y) if hasattr(y, "__array__") else np.array(y, dtype=object)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.shape != (n_rows,):
        raise DataError(
            f"X has {n_rows:,} rows, but y has shape {values.shape}. Give one answer for each row."
        )
    return values


def read_answers(
    target: Target, y: Any, n_rows: int, *, allow_strangers: bool = False, first: int = 0
) -> Floats:
    """Each row's number, or its class's position; NaN where y is missing.

    A class may be given by its label or by its name. Any other label is an error, or UNSEEN if
    ``allow_strangers``: a hand-written tree lists only the classes that it predicts.
    """
    values = as_column(y, n_rows)
    if target.classes is None:
        numbers = as_numbers(values, "y", first)
        for row in np.flatnonzero(np.isinf(numbers))[:1]:
            raise DataError(f"y, row {first + row}: the value is infinite. Correct it.")
        return numbers
    codes = Codes(target.classes).of(values)
    strange = np.flatnonzero(codes == UNSEEN)
    if len(strange) and target.shown_as:
        codes[strange] = Codes(target.shown_as).of(values[strange])
        strange = np.flatnonzero(codes == UNSEEN)
    if len(strange) and not allow_strangers:
        column = f", as in the column {target.name!r}" * bool(target.name)
        raise DataError(
            f"y, row {first + strange[0]}: the model has no class "
            f"{listed(dict.fromkeys(map(as_label, values[strange[:1000]])))}. Its classes are "
            f"{listed(target.classes)}. Use those{column}, or name them with class_names."
        )
    return codes
