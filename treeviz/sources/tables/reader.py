"""A data file as typed columns, whole or in batches."""

import io
import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa

from treeviz.errors import DataError, OptionError, listed
from treeviz.files import PathLike
from treeviz.sources.tables import cells
from treeviz.sources.tables.delimited import Delimited
from treeviz.sources.tables.excel import Workbook
from treeviz.sources.tables.parquet import Parquet

# The columns to keep as text, optionally each with the categories that a model knows.
Text = Collection[str] | Mapping[str, Collection[object]]
Progress = Callable[[float], None]

TYPING_ROWS = 20_000


def read_table(
    path: PathLike, *, header: bool = True, encoding: str | None = None, text: Text = ()
) -> pd.DataFrame:
    """A whole table. ``-`` is standard input."""
    return TableFile(path, header, encoding).read(text=text)


class TableFile:
    """A table that is read only when asked, and only in the columns asked for.

    Set ``progress`` to a function to hear, after each batch, what share of the file is read.
    """

    def __init__(self, path: PathLike, header: bool = True, encoding: str | None = None) -> None:
        self.path = "standard input" if path == "-" else os.fspath(path)
        self.n_rows: int | None = None  # known once the batches have been gone through
        self.progress: Progress = lambda share: None
        try:
            self._source = _open(path, self.path, header, encoding)
        except OSError as error:
            raise DataError(
                f"{self.path}: cannot be read ({error.strerror or error}). Check the file's name."
            ) from error
        self.names = self._source.layout.names
        self.has_header = bool(self._source.layout.header)
        self.encoding = self._source.encoding if isinstance(self._source, Delimited) else None

    def read(self, columns: Sequence[str] | None = None, text: Text = ()) -> pd.DataFrame:
        """Every row at once. Whole numbers and truth values keep their types."""
        raw = self._joined(list(self._raw(self.names if columns is None else columns)))
        values = self._typed(raw, self._kinds(raw, text), text)
        for name in set(values) - self._stored:
            values[name] = cells.whole_if_possible(raw[name], values[name])
        frame = self._frame(pa.table(values))
        return frame.where(frame.notna(), np.nan) if any(frame.dtypes == "object") else frame

    def batches(self, columns: Sequence[str], text: Text = ()) -> Iterable[pd.DataFrame]:
        """Frames indexed by row number, which can be gone through again and again.

        A column is floats or text in all of them alike, as the first rows of the file decide.
        """
        return _Repeatable(lambda: self._frames(list(dict.fromkeys(columns)), text))

    def row(self, n: int, columns: Sequence[str] | None = None, text: Text = ()) -> pd.DataFrame:
        """A frame of one row. Rows count from 0."""
        count = 0
        for frame in self.batches(self.names if columns is None else columns, text):
            count += len(frame)
            if n in frame.index:
                return frame.loc[[n]]
        raise OptionError(f"{self.path} has no row {n}. Choose from 0 to {count - 1}.")

    def _frames(self, columns: list[str], text: Text) -> Iterator[pd.DataFrame]:
        kinds = self._kinds(self._head.select(self._known(columns)), text)
        first = 0
        for raw in self._raw(columns):
            values = self._typed(raw, kinds, text, first)
            for name, column in values.items():
                if name not in text and _is_numeric(column.type):
                    values[name] = column.cast(pa.float64(), safe=False)
            frame = self._frame(pa.table(values) if values else raw, integer_object_nulls=True)
            yield frame.set_axis(pd.RangeIndex(first, first + len(raw)))
            first += len(raw)
        self.n_rows = first

    def _frame(self, table: pa.Table, **options: bool) -> pd.DataFrame:
        try:
            return table.to_pandas(**options)
        except (ValueError, OverflowError) as error:  # such as a date after the year 9999
            raise DataError(
                f"{self.path}: a value cannot be read ({error}). Correct it, or leave it empty."
            ) from error

    def _known(self, columns: Sequence[str]) -> Sequence[str]:
        if absent := [name for name in columns if name not in self.names]:
            raise DataError(
                f"{self.path} has no column {listed(absent)}. Choose from {listed(self.names, 20)}."
            )
        return columns

    def _raw(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        for batch, share in self._source.batches(self._known(columns)):
            if len(batch):
                yield batch
            self.progress(share)

    def _joined(self, batches: list[pa.Table]) -> pa.Table:
        if not sum(map(len, batches)):
            raise DataError(f"{self.path}: the table has no rows. Add some below its header.")
        try:
            return pa.concat_tables(batches, promote_options="permissive")
        except pa.ArrowException as error:
            raise DataError(
                f"{self.path}: the files differ ({error}). Write them with the same types."
            ) from error

    @cached_property
    def _head(self) -> pa.Table:
        batches = []
        for batch, _ in self._source.batches(self.names):
            batches.append(batch)
            if sum(map(len, batches)) >= TYPING_ROWS:
                break
        return self._joined(batches)[:TYPING_ROWS]

    @property
    def _stored(self) -> set[str]:
        """The columns whose type the file states."""
        return self._source.typed if isinstance(self._source, Parquet) else set()

    @cached_property
    def _usual_mark(self) -> str | None:
        """The decimal mark of the columns that leave no doubt, if they agree."""
        untyped = [name for name in self.names if name not in self._stored]
        marks = {cells.marks_that_fit(self._head[name][:1000]) for name in untyped} & {".", ","}
        return marks.pop() if len(marks) == 1 else None

    def _place(self, name: str) -> str:
        return f"{self.path}, column {name!r}"

    def _kinds(self, raw: pa.Table, text: Text) -> dict[str, cells.Kind]:
        kinds = {
            name: cells.kind_of(raw[name], self._place(name), lambda: self._usual_mark)
            for name in raw.column_names
            if name not in self._stored and name not in text
        }
        # Semicolons are the separator of the countries that write decimal commas.
        if isinstance(self._source, Delimited) and self._source.separator == ";":
            for name, kind in kinds.items():
                if kind[0] == "." and self._usual_mark is None:
                    cells.require_clear_points(raw[name], self._place(name))
        return kinds

    def _typed(
        self, raw: pa.Table, kinds: dict[str, cells.Kind], text: Text, first: int = 0
    ) -> dict[str, cells.Cells]:
        values = {}
        for name, column in zip(raw.column_names, raw.columns, strict=True):
            if name in kinds:
                values[name] = cells.typed(column, kinds[name], self._place(name), first)
            elif name in self._stored:
                values[name] = _plain(column, self._place(name))
            else:
                known = text[name] if isinstance(text, Mapping) else ()
                values[name] = cells.as_categories(column, known)
        return values


@dataclass(frozen=True)
class _Repeatable:
    start: Callable[[], Iterator[pd.DataFrame]]

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return self.start()


def _is_numeric(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or kind == pa.bool_())


def _plain(column: cells.Cells, place: str) -> cells.Cells:
    """A stored column in a type that NumPy has."""
    if pa.types.is_nested(column.type):
        raise DataError(f"{place}: each cell holds several values. Give each its own column.")
    if pa.types.is_dictionary(column.type):
        return column.cast(column.type.value_type)
    if pa.types.is_decimal(column.type):  # by way of text, which rounds correctly
        return column.cast(pa.string()).cast(pa.float64())
    return column


def _open(
    path: PathLike, shown: str, header: bool, encoding: str | None
) -> Delimited | Workbook | Parquet:
    """Choose a reader by the file's first bytes, since names mislead."""
    file = Path(path).expanduser()
    if path != "-" and file.is_dir():
        return Parquet(shown, file)
    # A pipe can be read only once, so it is kept.
    piped = (
        sys.stdin.buffer.read() if path == "-" else None if file.is_file() else file.read_bytes()
    )

    def opened() -> BinaryIO:
        return file.open("rb") if piped is None else io.BytesIO(piped)

    with opened() as stream:
        start = stream.read(5)
        if start.startswith(b"PK\x03\x04"):
            return Workbook(shown, stream, header)
    if start == b"PAR1\x15":
        return Parquet(shown, file if piped is None else opened())
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise DataError(f"{shown}: an old or locked Excel file. Save it as plain .xlsx or CSV.")
    return Delimited(shown, opened, header, encoding)
