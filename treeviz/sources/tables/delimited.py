"""Text with a separator between its cells."""

import codecs
import csv
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, BinaryIO, TextIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from treeviz.errors import DataError
from treeviz.sources.decoding import encoding_of
from treeviz.sources.tables.layout import (
    HEAD_ROWS,
    Numbered,
    body,
    find_layout,
    gathered,
    usual_width,
)

# Where several fit, the first wins: decimal commas can make a comma fit by chance.
SEPARATORS = "\t;|,，； "
HEAD_BYTES = 200_000
BLOCK_LETTERS = 4_000_000
END = "\uffff"  # a last line that only an unclosed quote can swallow


class Delimited:
    def __init__(
        self, path: str, opened: Callable[[], BinaryIO], header: bool, encoding: str | None
    ) -> None:
        self._path, self._opened = path, opened
        with opened() as stream:
            self._size = stream.seek(0, io.SEEK_END)
            stream.seek(0)
            self.encoding = _encoding(stream.read(HEAD_BYTES), encoding, path)
        with opened() as stream:
            lines = list(islice(filter(str.strip, self._lines(stream)), HEAD_ROWS))
        self.separator = max(SEPARATORS, key=lambda each: _fit(lines, each))
        with opened() as stream:
            self.layout = find_layout(list(islice(self._rows(stream), HEAD_ROWS)), header, path)
        self._is_plain = self.separator in "\t;|," and f'{self.separator} "' not in "".join(lines)

    def batches(self, columns: Sequence[str]) -> Iterator[tuple[pa.Table, float]]:
        """Trimmed cells, each batch with the share of the file that is read by its end.

        Arrow reads as far as the file is regular. Python's slower reader, which forgives more
        and knows its line numbers, takes over from there.
        """
        done = 0
        if self._is_plain:
            try:
                for batch, share in self._regular_batches(columns):
                    done += len(batch)
                    yield batch, share
                return
            except (pa.ArrowInvalid, UnicodeError):
                pass
        with self._opened() as stream:
            rows = islice(body(self._rows(stream), self.layout, self._path), done, None)
            for batch in gathered(rows, self.layout):
                yield batch.select(columns), stream.tell() / self._size

    def _regular_batches(self, columns: Sequence[str]) -> Iterator[tuple[pa.Table, float]]:
        names, header = self.layout.names, self.layout.header
        reading = pyarrow.csv.ReadOptions(
            column_names=names, block_size=8 * BLOCK_LETTERS, use_threads=False
        )
        parsing = pyarrow.csv.ParseOptions(delimiter=self.separator, newlines_in_values=True)
        as_text = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
        with io.TextIOWrapper(stream := self._opened(), self.encoding, newline="") as text:
            for _ in range(self.layout.first_line - 1):
                text.readline()
            for block in _blocks(text):
                batch = pyarrow.csv.read_csv(pa.BufferReader(block), reading, parsing, as_text)
                for unwanted in *header, [""] * len(names):
                    batch = _without_row(batch, unwanted)
                cells = {name: pc.utf8_trim_whitespace(batch[name]) for name in columns}
                yield pa.table(cells) if cells else batch.select([]), stream.tell() / self._size

    def _lines(self, stream: BinaryIO) -> Iterator[str]:
        text = io.TextIOWrapper(stream, self.encoding, newline="")
        try:
            for line in text:
                if "\0" in line:
                    raise UnicodeError
                yield line.rstrip("\x1a")  # DOS ends a file so
        except UnicodeError:
            raise DataError(
                f"{self._path}: the file is not text in {self.encoding.removesuffix('-sig')}. "
                "Give a CSV, TSV, .xlsx or Parquet file, or name its encoding with --encoding."
            ) from None
        finally:
            if not stream.closed:
                text.detach()

    def _rows(self, stream: BinaryIO) -> Iterator[Numbered]:
        """Every row that is not empty."""
        reader = _split(chain(self._lines(stream), ["\n", END]), self.separator)
        line = 1
        try:
            for row in reader:
                if row == [END]:
                    return
                if row and row[-1].endswith(END):
                    break
                if any(cells := [cell.strip() for cell in row]):
                    yield line, cells
                line = reader.line_num + 1
        except csv.Error:
            pass
        raise DataError(
            f"{self._path}, line {line}: a quote is never closed, or a cell has more than "
            f"{csv.field_size_limit():,} characters. Close the quote, or remove it."
        )


def _encoding(head: bytes, given: str | None, path: str) -> str:
    name = codecs.lookup(
        encoding_of(
            head[: head.rfind(b"\n") + 1]
            if len(head) == HEAD_BYTES and b"\0" not in head
            else head,
            given,
        )
    ).name
    return "utf-8-sig" if name == "utf-8" else name


def _split(lines: Iterable[str], separator: str) -> Any:
    if separator == " ":
        lines = (line.strip().replace("\t", " ").replace("\u3000", " ") for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _fit(lines: list[str], separator: str) -> float:
    """The share of the rows that this separator cuts into the same number of cells."""
    try:
        rows = list(_split((line for line in lines if line[0] != "#"), separator))
    except csv.Error:
        return 0
    width, count = usual_width(rows)
    if width < 2:
        return 0.1 * (separator == "\t")  # a single column
    start = next(at for at, row in enumerate(rows) if len(row) > 1)
    share = count / (len(rows) - start) - 0.01 * start
    # Spaces also stand between words, so they must fit better than any other sign.
    return share - 0.45 * (separator == " ")


def _blocks(text: TextIO) -> Iterator[bytes]:
    """Whole rows, many at a time."""
    while block := text.read(BLOCK_LETTERS) + text.readline():
        quotes = block.count('"') if '"' in block else 0
        lines = [block]
        while quotes % 2 and len(lines) < HEAD_ROWS:  # a cell may hold line breaks
            lines.append(text.readline())
            quotes += lines[-1].count('"')
        if quotes % 2 or "\0" in block or "\x1a" in block:
            raise pa.ArrowInvalid("not regular")
        yield "".join(lines).encode()


def _without_row(batch: pa.Table, unwanted: list[str]) -> pa.Table:
    same = pa.scalar(True)
    for column, cell in zip(batch.columns, unwanted, strict=True):
        same = pc.and_(same, pc.equal(pc.utf8_trim_whitespace(column), cell))
        if not pc.any(same).as_py():
            return batch
    return batch.filter(pc.invert(same))
