"""Reading the true answers, y, against a model's target."""

from typing import NamedTuple

import numpy as np

from treeviz.data.batches import Batch, Dataset
from treeviz.errors import DataError, listed
from treeviz.model import Target
from treeviz.model.arrays import Array, Floats
from treeviz.model.encoding import as_numbers
from treeviz.model.labels import UNSEEN, Codes, as_label


class Answers(NamedTuple):
    """Gives each row's number, or its class's position; NaN where y is missing.

    A class may be given by its label or by its name. One that the model lacks is UNSEEN, and so
    is never predicted rightly.
    """

    target: Target
    output: int
    n_outputs: int
    column: str | None  # y's name, for messages

    def __call__(self, batch: Batch) -> Floats:
        values, target = self._own(batch), self.target
        if target.classes is None:
            numbers = as_numbers(values, self._place, batch.first)
            for row in batch.first + np.flatnonzero(np.isinf(numbers))[:1]:
                raise DataError(f"{self._place}, row {row}: the value is infinite. Correct it.")
            return numbers
        codes = Codes(target.classes).of(values)
        if target.shown_as and len(strange := np.flatnonzero(codes == UNSEEN)):
            codes[strange] = Codes(target.shown_as).of(values[strange])
        return codes

    def refusal(self, data: Dataset) -> DataError:
        """For a y in which no row has an answer that the model could give."""
        sample = data.sample(1000)
        strange = np.flatnonzero(~np.isnan(self(sample)))
        if not len(strange):
            return DataError("y has no rows with an answer. Give the true answers, or leave y out.")
        named = f", as in the column {self.target.name!r}" * bool(self.target.name)
        return DataError(
            f"{self._place}: the model has no class "
            f"{listed(dict.fromkeys(map(as_label, self._own(sample)[strange])))}. Its classes are "
            f"{listed(self.target.classes or ())}. Use those{named}, or name them with class_names."
        )

    @property
    def _place(self) -> str:
        return "y" if self.column is None else f"Column {self.column!r} as y"

    def _own(self, batch: Batch) -> Array:
        assert batch.y is not None
        if batch.y.ndim == 2 and batch.y.shape[1] != self.n_outputs:
            raise DataError(
                f"y has shape {batch.y.shape}, but the model predicts {self.n_outputs} output(s). "
                "Give a column for each, or leave y out."
            )
        return batch.y if batch.y.ndim == 1 else batch.y[:, self.output]
