"""What a pipeline has made of one column of the raw rows, and the search that undoes it."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from treeviz.model.arrays import Array, Bools, Floats
from treeviz.model.labels import Label
from treeviz.model.times import Clock

# Takes values, and for all or for each of them the position of its column in a transformer.
Function = Callable[[Array, Any], Array]
ALWAYS: frozenset[int] = frozenset()
FEW_PROOFS, MANY_PROOFS = 1, 12
INFINITY = np.float64(np.inf).view(np.int64)


class Storage(NamedTuple):
    """How the table that holds a column is stored, which decides a transformer's arithmetic."""

    # The raw columns that must be float32 for it to be so. None if it never is.
    float32_if: frozenset[int] | None = None
    sparse: bool = False
    as_given: bool = False  # whether it is sparse if the raw rows are
    keeps_zeros: bool = True  # whether a zero that the raw rows store is still stored
    # The thresholds that must point to it before the table is taken to have been float32 when
    # fitted: 0 if a step has recorded that it was, and None if one has that it was not.
    proofs_needed: int | None = MANY_PROOFS

    @property
    def dtype(self) -> type:
        return np.float32 if self.float32_if == ALWAYS else np.float64

    @lru_cache(maxsize=256)  # noqa: B019 - a storage is a value, so nothing leaks
    def given(self, sparse: bool, float32: frozenset[int]) -> "Storage":
        """The storage if the raw rows are sparse or not, and these of their columns float32."""
        is_float32 = self.float32_if is not None and self.float32_if <= float32
        as_given = self.as_given and sparse
        own = ALWAYS if is_float32 else None
        return Storage(own, self.sparse or as_given, as_given, self.keeps_zeros)


class Operation(NamedTuple):
    function: Function
    at: int = 0
    storage: Storage = Storage()  # of its input
    on_sparse: Function | None = None  # what it does to a sparse matrix, if that differs
    moves_zero: bool = False  # so that it matters whether a sparse matrix stores one

    def __call__(self, values: Array, at: Any = None) -> Array:
        function = self.on_sparse if self.on_sparse and self.storage.sparse else self.function
        return function(values.astype(self.storage.dtype), self.at if at is None else at)


class Lost(NamedTuple):
    """A column that cannot be traced back to the raw rows."""

    name: str
    cause: str  # the transformer to blame
    storage: Storage = Storage()
    made_from: tuple[int, ...] = ()  # the raw columns that decide it, if they are known


class Traced(NamedTuple):
    """A function of one raw column: of its categories, or else one that keeps its order.

    ``inputs`` and ``refused`` have an entry for each category, then for an unseen value, and
    last for a missing one. The steps turn the inputs into what the next transformer receives.
    """

    name: str
    source: int  # the raw column
    storage: Storage
    steps: tuple[Operation, ...] = ()
    categories: tuple[Label, ...] | None = None
    inputs: Array = np.array([np.nan])
    refused: Bools = np.array([False])
    sentinel: tuple[Any, ...] = ()  # the raw value that an imputer takes for missing, if any
    has_missing: bool = False
    none_is_unseen: bool = True
    imputed_in: Storage | None = None  # the table in which an imputer met the raw column
    is_asked: bool = False  # whether a step itself is called, which is slow
    falls: bool = False  # whether it never increases, where others never decrease
    clock: Clock | None = None  # how a step counts its dates
    undefined: tuple[float, int] | None = None  # up to this raw number, the step here gives NaN

    @property
    def is_raw(self) -> bool:
        """Whether a value that is present is still as it was given."""
        return self.categories is None and not self.steps

    @property
    def storages(self) -> list[Storage]:
        """Those of the tables in which its numbers are rounded."""
        if self.categories is not None:
            return []
        imputed = [self.imputed_in] if self.imputed_in and (self.steps or self.sentinel) else []
        return [*imputed, *(step.storage for step in self.steps)]

    def then(self, function: Function, at: int = 0, *sparse: Any) -> "Traced":
        return self._replace(steps=(*self.steps, Operation(function, at, self.storage, *sparse)))

    def given(self, sparse: bool = False, float32: frozenset[int] = ALWAYS) -> "Traced":
        """The column if the raw rows are sparse or not, and these of their columns float32."""
        if self.categories is not None:
            return self
        steps = tuple(s._replace(storage=s.storage.given(sparse, float32)) for s in self.steps)
        own = self._replace(steps=steps, storage=self.storage.given(sparse, float32))
        is_float32 = self.imputed_in and self.imputed_in.given(sparse, float32).dtype == np.float32
        if not is_float32 or self.inputs.dtype.kind != "f":
            return own
        sentinel = tuple(map(np.float32, self.sentinel))
        return own._replace(inputs=self.inputs.astype(np.float32), sentinel=sentinel)

    def forward(self, values: Array, absent_zeros: bool = False) -> Array:
        """With ``absent_zeros``, a zero is left out of each sparse matrix, and so stays zero."""
        for step in self.steps:
            is_skipped = absent_zeros and step.moves_zero and step.storage.sparse
            values = np.where(values == 0, 0.0, step(values)) if is_skipped else step(values)
        return values.astype(np.float64) if self.steps else values

    @property
    def outputs(self) -> Array:
        is_stored = any(s.storage.as_given and s.storage.keeps_zeros for s in self.steps)
        return self.forward(self.inputs, absent_zeros=not is_stored)


Column = Traced | Lost


@lru_cache(maxsize=1024)
def shared(group: frozenset[int]) -> frozenset[int]:
    """Equal groups are one object, so that comparing them is quick however wide they are."""
    return group


def joined(columns: Sequence[Column], **changes: Any) -> list[Column]:
    """The columns once they are made one table, with these changes to its storage."""
    storages = list({id(column.storage): column.storage for column in columns}.values())
    needs = [storage.float32_if for storage in storages]
    common: dict[str, Any] = {
        "float32_if": None if None in needs else shared(ALWAYS.union(*filter(None, needs))),
        "sparse": any(storage.sparse for storage in storages),
        "as_given": any(storage.as_given for storage in storages),
        "keeps_zeros": all(storage.keeps_zeros for storage in storages),
        "proofs_needed": storages[0].proofs_needed if len(storages) == 1 else MANY_PROOFS,
    }
    storage = Storage(**common | changes)
    return [column._replace(storage=storage) for column in columns]


def forward_together(columns: Sequence[Traced]) -> Callable[[Array], Array]:
    """Transforms one value for each column. They must all pass through the same operations."""
    positions = np.array([[step.at for step in column.steps] for column in columns]).T

    def forward(values: Array) -> Array:
        for step, at in zip(columns[0].steps, positions, strict=True):
            values = step(values, at)
        return values.astype(np.float64, copy=False)

    return forward


def last_true_widely(holds: Callable[[Floats], Bools], count: int) -> Floats:
    """The same as ``last_true``, in few calls: ``holds`` gets many rows of candidates at once."""
    ends, each = np.repeat([[-INFINITY], [INFINITY]], count, axis=1), np.arange(count)
    with np.errstate(all="ignore"):
        for _ in range(13):
            for _ in range(5):
                ends = np.insert(ends, range(1, len(ends)), _between(ends[:-1], ends[1:]), axis=0)
            last = holds(_float_at(ends[1:-1])).sum(axis=0)
            ends = ends[[last, last + 1], each]
    return _float_at(np.where(ends[0] == INFINITY - 1, INFINITY, ends[0]))


def _float_at(rank: Array) -> Floats:
    """Floats of one sign lie in the same order as their bits."""
    return np.asarray(np.copysign(np.abs(rank).view(np.float64), rank))


def _between(low: Array, high: Array) -> Array:
    return np.asarray((low >> 1) + (high >> 1) + (low & high & 1))


def last_true(holds: Callable[[Floats], Bools], count: int = 1) -> Floats:
    """Solve ``count`` problems at once: the largest float for which each one's test holds.

    A test must hold up to some number and not above it. The answer is infinity if it holds for
    every finite number, and minus infinity if for none.
    """
    low, high = np.full(count, -INFINITY), np.full(count, INFINITY)
    with np.errstate(all="ignore"):
        for _ in range(64):
            middle = _between(low, high)
            inside = holds(_float_at(middle))
            low, high = np.where(inside, middle, low), np.where(inside, high, middle)
    return _float_at(np.where(low == INFINITY - 1, INFINITY, low))
