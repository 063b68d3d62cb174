"""Text with a separator between its cells. Arrow parses it, a block of lines at a time."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from math import inf
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from treeviz.errors import DataError
from treeviz.sources.decoding import NAME_IT, encoding_of, unpacked
from treeviz.sources.tables.layout import HEAD_ROWS, Block, Row
from treeviz.sources.tables.options import ReadingOptions

# Where several fit, the first wins: decimal commas can make a comma fit by chance.
SEPARATORS = "\t;|,，； "
STAND_IN = "\x1f"  # for a separator that Arrow cannot take, or for none
HEAD_BYTES = 200_000
BLOCK_LETTERS = 4_000_000
LONGEST_ROW = 4_000_000


class TextFile:
    def __init__(self, file: Path | bytes, options: ReadingOptions) -> None:
        self._file = file
        with unpacked(file) as (stream, _):
            head = stream.read(HEAD_BYTES)
        if len(head) == HEAD_BYTES and b"\0" not in head:  # it may end in the middle of a letter
            head = head.rstrip(bytes(range(0x30, 0x100)))
        self._encoding = encoding_of(head, options.encoding)
        if not (options.encoding or self._encoding.startswith("utf")):
            options.tell(f"Encoding: {self._encoding} (--encoding names another)")
        self.head = next(self.texts(HEAD_BYTES), ("", 1))[0]

    def texts(self, size: int) -> Iterator[tuple[str, float]]:
        """Whole lines, many at a time, with the share of the file that is read."""
        with unpacked(self._file) as (stream, share), io.TextIOWrapper(stream, self._encoding) as f:
            try:
                while text := f.read(size) + (rest := f.readline(LONGEST_ROW)):
                    if (has_nul := "\0" in text) or len(rest) == LONGEST_ROW:
                        raise UnicodeError("it holds a NUL" if has_nul else "no line ends")
                    text = text.removeprefix("\ufeff").rstrip("\x1a")  # DOS ends a file so
                    yield text if text.endswith("\n") else text + "\n", share()
            except UnicodeError as error:
                cause = getattr(error, "reason", error)
                raise DataError(f"It is not text in {self._encoding}: {cause}. {NAME_IT}") from None


class Delimited:
    def __init__(self, file: TextFile, options: ReadingOptions) -> None:
        self._file, self._quotes = file, options.quotes
        lines = file.head.split("\n")[:HEAD_ROWS]
        hint = re.fullmatch(r'"?sep=([^"])\W*', lines[0])  # Excel's
        lines = [line for at, line in enumerate(lines, 1) if at not in options.skip_lines]
        lines = [line for line in lines[bool(hint) :] if line.strip()]
        sample = "\n".join([line for line in lines if line[0] != "#"] or lines) + "\n"
        stated = options.separator or (hint and hint[1])
        tried = stated or [sign for sign in SEPARATORS if sign in sample]
        fits = {separator: self._fit(sample, separator) for separator in tried}
        fits[STAND_IN] = -inf if stated else 0.2, 1  # a single column
        self.separator = max(fits, key=lambda each: fits[each][0])
        self._width = fits[self.separator][1]

    def _fit(self, sample: str, separator: str) -> tuple[float, int]:
        """The share of the rows that this separator cuts into as many cells, and that number."""
        singles, cut = self._parsed(*self._plain(sample, separator), 1)
        if 3 * len(cut) < len(singles) or not cut:
            return 0, 1
        count, width = max((n, w) for w, n in Counter(row.actual_columns for row in cut).items())
        titles = cut[0].number - 1
        share = count / (len(singles) + len(cut) - titles) - 0.01 * titles
        # Spaces also stand between words, so they must fit better than any other sign.
        return share * (0.35 if separator == " " else 1), width

    def _plain(self, text: str, separator: str) -> tuple[str, str]:
        """The text with one ASCII sign between cells and no space before a quote, and that sign."""
        sign = separator if separator.isascii() and separator != " " else STAND_IN
        between = re.escape(separator)
        if separator == " ":
            text, between = "\n".join(map(str.strip, text.split("\n"))), "[ \t\u3000]+"
        if self._quotes is False or '"' not in text:
            return text if sign == separator else re.sub(between, sign, text), sign
        if sign != separator or (" " in text and ' "' in text):  # one letter is found faster
            cell = rf'(?m)(?:({between})|^) *("(?:[^"]|"")*+"?)?'
            text = re.sub(cell, lambda found: sign * bool(found[1]) + (found[2] or ""), text)
        return text, sign

    def _parsed(self, text: str, sign: str, width: int) -> tuple[pa.Table, list[Any]]:
        """The rows of this width, and Arrow's records of the others."""
        names, data, odd = list(map(str, range(width))), text.encode(), list[Any]()
        reading = csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False)
        parsing = csv.ParseOptions(delimiter=sign, newlines_in_values=True)
        parsing.quote_char = self._quotes is not False and '"'
        parsing.ignore_empty_lines = False  # so that lines can be counted
        parsing.invalid_row_handler = lambda row: odd.append(row) or "skip"  # type: ignore[func-returns-value]
        as_text = csv.ConvertOptions(column_types=dict.fromkeys(names, "string"), check_utf8=False)
        return csv.read_csv(pa.BufferReader(data), reading, parsing, as_text), odd

    def blocks(self) -> Iterator[Block]:
        first, unfinished = 1, ""
        for text, share in self._file.texts(BLOCK_LETTERS):
            # The last row is the empty line added here, unless an open quote swallows it.
            plain, sign = self._plain((text := unfinished + text) + "\n", self.separator)
            table, odd = self._parsed(plain, sign, self._width)
            spans = np.ones(len(table) + len(odd), int)  # the lines of each row
            fits = np.delete(np.arange(len(spans)), at := [row.number - 1 for row in odd])
            if '"' in plain and len(spans) != plain.count("\n"):
                spans[fits] += sum(pc.count_substring(c, "\n").to_numpy() for c in table.columns)
                spans[at] = [row.text.count("\n") + 1 + (row.number == len(spans)) for row in odd]
                self._check_quotes(plain.split("\n"), sign, spans, first)
            lines = first + np.cumsum(spans) - spans
            table = table.append_column("line", [lines[fits]])[: (fits < len(spans) - 1).sum()]
            odd = [row for row in odd if row.number < len(spans)]
            rows = {int(lines[row.number - 1]): self._cells(row, sign) for row in odd}
            if padded := [n for n, row in rows.items() if {*row[self._width :]} == {""}]:
                cells = zip(*(rows.pop(n)[: self._width] for n in padded), strict=True)
                table = pa.concat_tables([table, pa.table([*cells, padded], table.schema.names)])
            yield table.sort_by("line") if padded else table, rows, share
            unfinished = "" if spans[-1] == 1 else text.split("\n", lines[-1] - first)[-1]
            first = lines[-1]
            if len(unfinished) > LONGEST_ROW:
                break
        if unfinished:
            raise DataError(f"line {first}: a quote is never closed. Try --no-quotes.")

    def _cells(self, odd: Any, sign: str) -> Row:
        if '"' not in odd.text:
            return list(odd.text.split(sign))
        return [c[0].as_py() for c in self._parsed(odd.text + "\n", sign, odd.actual_columns)[0]]

    def _check_quotes(self, lines: list[str], sign: str, spans: Any, first: int) -> None:
        """Two stray quotes make one cell of all the rows between them."""
        for end, span in np.column_stack([np.cumsum(spans), spans])[:-1][spans[:-1] > 1].tolist():
            rows = sum(line.count(sign) == self._width - 1 for line in lines[end - span : end])
            if self._quotes is None and 3 * rows > 2 * sum(map(bool, lines[end - span : end])):
                raise DataError(
                    f"line {first + end - span}: a quote joins {span} lines that look like rows. "
                    "Give --no-quotes if they are rows, or --quotes if they are not."
                )
