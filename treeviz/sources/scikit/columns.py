"""What a pipeline has made of one column of the raw rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from treeviz.model.arrays import Array, Bools, Floats
from treeviz.model.labels import Label

# Takes values, and for all or for each of them the position of its column in a transformer.
Function = Callable[[Floats, Any], Array]


class Step(NamedTuple):
    function: Function
    at: int


@dataclass(frozen=True, eq=False)
class Lost:
    """A column that cannot be traced back to the raw rows."""

    name: str
    cause: str  # the transformer to blame
    sparse: bool = False


@dataclass(frozen=True, eq=False)
class Traced:
    """A function of one raw column: of its categories, or else one that never decreases.

    ``inputs`` and ``refused`` have an entry for each category, then for an unseen value, and
    last for a missing one. The steps turn the inputs into what the next transformer receives.
    """

    name: str
    source: int  # the raw column
    steps: tuple[Step, ...] = ()
    categories: tuple[Label, ...] | None = None
    inputs: Array = field(default_factory=lambda: np.array([np.nan]))
    refused: Bools = field(default_factory=lambda: np.array([False]))
    sentinel: Any = None  # a raw value that an imputer takes for missing
    has_missing: bool = False
    sparse: bool = False  # whether it is held in a sparse matrix, which leaves zeros out

    @property
    def is_raw(self) -> bool:
        """Whether a value that is present is still as it was given."""
        return self.categories is None and not self.steps

    def then(self, function: Function, at: int = 0) -> "Traced":
        return replace(self, steps=(*self.steps, Step(function, at)))

    def forward(self, values: Array) -> Array:
        for function, at in self.steps:
            values = function(values.astype(np.float64), at)
        return values

    @property
    def outputs(self) -> Array:
        return self.forward(self.inputs)


Column = Traced | Lost


def forward_together(columns: Sequence[Traced]) -> Callable[[Floats], Floats]:
    """Transforms one value for each column. They must all pass through the same functions."""
    functions = [step.function for step in columns[0].steps]
    positions = np.array([[step.at for step in column.steps] for column in columns]).T

    def forward(values: Floats) -> Floats:
        for function, at in zip(functions, positions, strict=True):
            values = function(values, at)
        return values

    return forward
