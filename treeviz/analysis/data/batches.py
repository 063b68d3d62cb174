"""Rows that are measured a batch at a time, wherever they are kept."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial, reduce
from itertools import takewhile
from typing import Any, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from treeviz.analysis.data.labelled import as_column
from treeviz.errors import DataError, listed
from treeviz.model import Model
from treeviz.model.arrays import Array, Ints
from treeviz.model.data import Columns, columns_of

NO_ROWS = "The data has no rows that can be drawn. Pass some, or leave it out."
CHANGED = (
    "The data gave other rows when it was read again. "
    "Save it, or cache it if it is a Spark frame, and leave it unchanged while it is drawn."
)
BATCH_ROWS = 100_000  # about the most whose working arrays stay in the processor's cache
KEPT_CELLS = 2_000_000  # a table up to this size is read only once


class Batch(NamedTuple):
    X: Columns
    y: Array | None = None
    first: int = 0  # its first row's number in the whole data


class Mergeable(Protocol):
    def merged(self, other: Self) -> Self: ...


Result = TypeVar("Result", bound=Mergeable)
Also = Callable[[Model], Collection[int]]  # features to read besides those that a model splits on
Labelled = tuple[Columns, Array | None]


class Data(ABC):
    has_answers: bool  # whether the batches have a y
    target_name: str | None
    n_rows: int | None = None  # known once the batches have been gone through

    @abstractmethod
    def reduce(self, measure: Callable[[Batch], Result]) -> Result:
        """Measure every batch that has rows, and merge the results, in any order."""

    def count(self) -> int:
        if self.n_rows is None:
            self.reduce(partial(_Picked.of, np.empty(0, np.intp)))
        return self.n_rows or 0

    def sample(self, size: int) -> Labelled:
        """At most ``size`` rows, drawn evenly and kept in order; the same ones from any source.

        Every function that takes a table takes this X. Its length is ``X.n_rows``.
        """
        n_rows = self.count()
        drawn = np.random.default_rng(0).choice(n_rows, min(size, n_rows), replace=False)
        return self._take(np.sort(drawn))

    def rows(self, numbers: Sequence[int]) -> Columns:
        """The rows with these numbers. They count from 0, or back from -1."""
        wanted = np.array([at + self.count() if at < 0 else at for at in numbers], object)
        for given, at in zip(numbers, wanted, strict=True):
            if at < 0 or not self._reaches(at):
                raise DataError(
                    f"The data has no row {given}. Choose from 0 to {self.count() - 1}."
                )
        return self._take(wanted.astype(np.intp))[0]

    def _reaches(self, row: int) -> bool:
        return row < self.count()

    def _take(self, rows: Ints) -> Labelled:
        return self.reduce(partial(_Picked.of, np.unique(rows))).in_order(rows)


class Table(Data):
    """Rows in memory. ``y`` may be the name of one of their columns."""

    def __init__(self, X: Columns, y: Any = None) -> None:
        name = y if isinstance(y, str) else getattr(y, "name", None)
        X, y = set_apart(X, y) if isinstance(y, str) else (X, y)
        self.X, self._y = replace(X, read=cache(X.read)), _answers(y, X.n_rows)
        self.has_answers, self.n_rows = y is not None, X.n_rows
        self.target_name = name if isinstance(name, str) and name else None

    def reduce(self, measure: Callable[[Batch], Result]) -> Result:
        starts = range(0, self.X.n_rows, BATCH_ROWS)
        return _merged(measure(Batch(*self._cut(slice(at, at + BATCH_ROWS)), at)) for at in starts)

    def _take(self, rows: Ints) -> Labelled:
        return self._cut(rows)

    def _cut(self, rows: Ints | slice) -> Labelled:
        """A column is cut only when it is read, since a sparse table may have very many."""
        X, y = self.X, self._y
        n_rows = len(range(X.n_rows)[rows] if isinstance(rows, slice) else rows)
        matrix = None if X.matrix is None else X.matrix[rows]
        part = replace(X, n_rows=n_rows, read=lambda at: X.read(at)[rows], matrix=matrix)
        return part, None if y is None else y[rows]


class Batches(Data):
    """Pairs of X and y that can be gone through more than once."""

    def __init__(
        self, pairs: Iterable[tuple[Any, Any]], has_answers: bool, target_name: str | None
    ) -> None:
        self._pairs, self.has_answers, self.target_name = pairs, has_answers, target_name

    def reduce(self, measure: Callable[[Batch], Result]) -> Result:
        return _merged(map(measure, self._batches()))

    def _reaches(self, row: int) -> bool:
        return any(batch.first > row for batch in self._batches()) or row < self.count()

    def _take(self, rows: Ints) -> Labelled:
        wanted, last = np.unique(rows), rows.max(initial=0)
        needed = takewhile(lambda batch: batch.first <= last, self._batches())
        return _merged(_Picked.of(wanted, batch) for batch in needed).in_order(rows)

    def _batches(self) -> Iterator[Batch]:
        kept: list[tuple[Columns, Any]] | None = []
        first = 0
        for table, y in self._pairs:
            X = columns_of(table)
            if X.n_rows:
                yield Batch(X, _answers(y, X.n_rows), first)
            first += X.n_rows
            if kept is not None and first * (X.width + 1) <= KEPT_CELLS:
                kept.append((X, y))
            else:
                kept = None
        self.n_rows, self._pairs = first, kept or self._pairs


def set_apart(X: Columns, name: str) -> tuple[Columns, Array]:
    """A table without the column of answers, and that column."""
    if X.names is None:
        raise DataError(f"y is {name!r}, but X has no column names. Pass the answers themselves.")
    if name not in X.names:
        raise DataError(f"y is {name!r}, but X has no such column. Choose from {listed(X.names)}.")
    found, names = X.names.index(name), list(X.names)
    del names[found]
    rest = replace(
        X, width=len(names), read=lambda at: X.read(at + (at >= found)), names=names, matrix=None
    )
    return rest, X.read(found)


def _answers(y: Any, n_rows: int) -> Array | None:
    """y as an array. A model with several targets has a column for each."""
    if y is None:
        return None
    values = np.asarray(y) if hasattr(y, "__array__") else np.array(y, dtype=object)
    is_several = values.ndim == 2 and len(values) == n_rows and values.shape[1] > 1
    return values if is_several else as_column(values, n_rows)


def _merged(results: Iterator[Result]) -> Result:
    first = next(results, None)
    if first is None:
        raise DataError(NO_ROWS)
    return reduce(lambda so_far, own: so_far.merged(own), results, first)


@dataclass(frozen=True)
class _Picked:
    """Some of the rows, in one piece for each batch that had any."""

    pieces: list[list[Array]]  # the rows' numbers, each column of X, and y if there is one
    width: int
    names: Sequence[str] | None
    are_records: bool

    @classmethod
    def of(cls, wanted: Ints, batch: Batch) -> Self:
        """``wanted`` is sorted."""
        X, y, first = batch
        numbers = wanted[slice(*np.searchsorted(wanted, [first, first + X.n_rows]))]
        pieces = []
        if len(numbers):
            columns = [*map(X.read, range(X.width))]
            columns += [] if y is None else [y]
            pieces.append([numbers, *(column[numbers - first] for column in columns)])
        return cls(pieces, X.width, X.names, X.are_records)

    def merged(self, other: Self) -> Self:
        return replace(self, pieces=self.pieces + other.pieces)

    def in_order(self, rows: Ints) -> Labelled:
        if {at for piece in self.pieces for at in piece[0].tolist()} != set(rows.tolist()):
            raise DataError(CHANGED)
        if not self.pieces:
            raise DataError(NO_ROWS)
        numbers, *columns = map(np.concatenate, zip(*self.pieces, strict=True))
        order = np.argsort(numbers)
        places = order[np.searchsorted(numbers[order], rows)]
        columns = [column[places] for column in columns]
        X = Columns(len(rows), self.width, columns.__getitem__, self.names, None, self.are_records)
        return X, columns[-1] if len(columns) > self.width else None
