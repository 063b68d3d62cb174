"""A data file as typed columns, whole or in batches."""

import io
import os
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, takewhile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from treeviz.errors import DataError, OptionError, checking_options, listed
from treeviz.files import PathLike
from treeviz.sources.decoding import UNREADABLE, unpacked
from treeviz.sources.tables.cells import Cells, ColumnReader, whole_if_possible
from treeviz.sources.tables.delimited import Delimited
from treeviz.sources.tables.layout import Layout
from treeviz.sources.tables.options import ReadingOptions, find_column
from treeviz.sources.tables.parquet import Parquet
from treeviz.sources.tables.workbook import read_sheet

Known = Mapping[str, Collection[object]] | None  # a model's categories, by column

TYPING_ROWS = 20_000
NUMERIC = re.compile("u?int|bool|.*float")  # Arrow's types
INDEX_NAME = re.compile(r"Unnamed: \d+(\.\d+)?|index|level_\d|row\.?names")  # of pandas and R


@checking_options(ReadingOptions)
def read_table(path: PathLike, **options: Any) -> pd.DataFrame:
    """A whole table. ``-`` is standard input. The options are those of ``ReadingOptions``."""
    return TableFile(path, **options).read()


class TableFile:
    """A table that is read only when asked, and only in the columns asked for.

    Set ``progress`` to a function to hear, after each batch, what share of the file is read.
    """

    def __init__(self, path: PathLike, options: ReadingOptions | None = None, **own: Any) -> None:
        self.path = "standard input" if path == "-" else os.fspath(path)
        self.progress: Callable[[float], None] = lambda share: None
        given = replace(options or ReadingOptions(), **own)
        # Each remark is made once, however many the passes.
        self.options = replace(given, tell=cache(lambda text: given.tell(self._placed(text))))
        self._separator: str | None = None
        with self._named_in_errors():
            self._source = self._open(Path(path).expanduser(), path == "-", self.options)
        self.names, self.has_header = self._source.names, self._source.has_header
        index = list(takewhile(INDEX_NAME.fullmatch, self.names[:-1]))
        self.row_names = index if given.row_names is None else self.names[: given.row_names]
        self._stored = self._source.typed if isinstance(self._source, Parquet) else set()
        self._kinds = {find_column(self.names, name): "numbers" for name in given.numbers}
        self._kinds |= {find_column(self.names, name): "text" for name in given.text}

    def _open(self, path: Path, is_input: bool, options: ReadingOptions) -> Layout | Parquet:
        """Choose a reader by the file's first bytes, since names mislead."""
        if not is_input and path.is_dir():
            return Parquet(path, options)
        file: Path | bytes = path
        if is_input or not path.is_file():  # a pipe can be read only once, so it is kept
            file = sys.stdin.buffer.read() if is_input else path.read_bytes()
        with unpacked(file) as (stream, _):
            start = stream.read(5)
            if start == b"PAR1\x15":
                is_plain = isinstance(stream, io.BufferedReader)
                return Parquet(path if is_plain else io.BytesIO(start + stream.read()), options)
            if start.startswith(b"PK\3\4"):
                sheet = read_sheet(io.BytesIO(start + stream.read()), options)
                return Layout(lambda: iter([sheet]), options)
        if start.startswith(b"\xd0\xcf\x11\xe0"):
            raise DataError("This is an old or locked Excel file. Save it as plain .xlsx or CSV.")
        text = Delimited(file, options)
        self._separator = text.separator
        return Layout(text.blocks, options)

    def read(self, columns: Sequence[str] | None = None, known: Known = None) -> pd.DataFrame:
        """Every row at once. Whole numbers and truth values keep their types."""
        with self._named_in_errors():
            raw = _joined(self._raw(self.names if columns is None else columns), sys.maxsize)
            values = dict(zip(raw.column_names, raw.columns, strict=True))
            for name, cells in values.items():
                if name not in self._stored:
                    reader = self._reader(name, cells, known)
                    values[name] = whole_if_possible(cells, reader.read(cells))
            frame = pa.table(values).to_pandas()
        return frame.where(frame.notna(), np.nan) if any(frame.dtypes == "object") else frame

    def batches(self, columns: Sequence[str], known: Known = None) -> Iterable[pd.DataFrame]:
        """Frames indexed by row number, which can be gone through again and again.

        A column is floats or text in all of them alike, as the first rows of the file decide.
        """
        return _Repeatable(lambda: self._frames(list(dict.fromkeys(columns)), known))

    def row(
        self, n: int, columns: Sequence[str] | None = None, known: Known = None
    ) -> pd.DataFrame:
        """A frame of one row. Rows count from 0."""
        for frame in self.batches(self.names if columns is None else columns, known):
            if n in frame.index:
                return frame.loc[[n]]
        raise OptionError(f"{self.path} has no row {n}. Choose from 0 to {frame.index[-1]}.")

    def _frames(self, columns: list[str], known: Known) -> Iterator[pd.DataFrame]:
        with self._named_in_errors():
            batches, first = self._raw(columns), 0
            head = _joined(batches, TYPING_ROWS if columns else 1)
            untyped = [name for name in columns if name not in self._stored]
            readers = {n: self._reader(n, head[n][:TYPING_ROWS], known) for n in untyped}
            for table in chain([head], batches):
                for at, name in enumerate(columns):
                    cells = readers[name].read(table[at], first) if name in readers else table[at]
                    if NUMERIC.match(str(cells.type)) and not _words(known, name):
                        cells = cells.cast(pa.float64(), safe=False)
                    table = table.set_column(at, name, cells)
                index = pd.RangeIndex(first, first := first + len(table))
                yield table.to_pandas(integer_object_nulls=True).set_axis(index)

    def _raw(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        if absent := [name for name in columns if name not in self.names]:
            raise DataError(f"It has no column {listed(absent)}, only {listed(self.names, 20)}.")
        for batch, share in self._source.batches(columns):
            if len(batch):
                yield batch
            self.progress(share)

    def _reader(self, name: str, sample: Cells, known: Known) -> ColumnReader:
        words = _words(known, name)
        kind = "text" if words else self._kinds.get(name)
        reader = ColumnReader(f"column {name!r}", self.options, self._separator, kind, words)
        return reader.judge(sample)

    def _placed(self, text: str) -> str:
        return f"{self.path}{', ' if text.startswith(('line', 'column')) else ': '}{text}"

    @contextmanager
    def _named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except (DataError, OptionError) as error:
            raise type(error)(self._placed(str(error))) from None
        except (*UNREADABLE, pa.ArrowException, ValueError, OverflowError) as error:
            cause = " ".join(str(getattr(error, "strerror", None) or error).split())
            raise DataError(f"{self.path}: cannot be read ({cause}). Check the file.") from error


@dataclass(frozen=True)
class _Repeatable:
    start: Callable[[], Iterator[pd.DataFrame]]

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return self.start()


def _words(known: Known, name: str) -> list[str]:
    return [each for each in (known or {}).get(name, ()) if isinstance(each, str)]


def _joined(batches: Iterator[pa.Table], enough: int) -> pa.Table:
    """The first batches as one, until they hold enough rows."""
    parts: list[pa.Table] = []
    while sum(map(len, parts)) < enough and (batch := next(batches, None)) is not None:
        parts.append(batch)
    if not parts:
        raise DataError("The table has no rows. Add some below its header, or give --no-header.")
    return pa.concat_tables(parts, promote_options="permissive") if parts[1:] else parts[0]
