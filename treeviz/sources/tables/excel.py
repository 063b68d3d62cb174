"""The first sheet of an Excel workbook that holds a table."""

import datetime
import warnings
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, BinaryIO

import pyarrow as pa

from treeviz.errors import DataError
from treeviz.model.labels import label_text
from treeviz.sources.tables.layout import HEAD_ROWS, Numbered, body, extent, find_layout, gathered

MAX_ROWS = 2**20  # Excel's own limit


class Workbook:
    """Held whole, since a sheet has at most a million rows and is slow to read again."""

    def __init__(self, path: str, stream: BinaryIO, header: bool) -> None:
        try:
            rows = _first_table(stream)
        except Exception as error:  # a damaged file fails in the zip, XML or workbook reader
            raise DataError(
                f"{path}: cannot be read as an Excel workbook ({' '.join(str(error).split())}). "
                "Save it again as .xlsx or CSV."
            ) from error
        width = max((extent(row) for _, row in rows), default=0)
        margin = next((at for at in range(width) if any(any(r[at : at + 1]) for _, r in rows)), 0)
        rows = [(line, (row + [""] * width)[margin:width]) for line, row in rows]
        self.layout = find_layout(rows[:HEAD_ROWS], header, path)
        self._batches = list(gathered(body(rows, self.layout, path), self.layout))

    def batches(self, columns: Sequence[str]) -> Iterator[tuple[pa.Table, float]]:
        for count, batch in enumerate(self._batches, 1):
            yield batch.select(columns), count / len(self._batches)


def _first_table(stream: BinaryIO) -> list[Numbered]:
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
        sheets = openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets
        fallback: list[Numbered] = []
        for sheet in sorted(sheets, key=lambda each: each.sheet_state != "visible"):
            sheet.reset_dimensions()  # some programs state them wrongly
            texts = (list(map(_text, row)) for row in sheet.iter_rows(values_only=True))
            rows = [(line, row) for line, row in enumerate(islice(texts, MAX_ROWS), 1) if any(row)]
            if next(texts, None) is not None:  # a damaged row number stands for endless empty rows
                raise ValueError(f"a sheet has more than {MAX_ROWS:,} rows")
            if sum(sum(map(bool, row)) > 1 for _, row in rows) > 1:
                return rows
            fallback = fallback or rows
    return fallback


def _text(value: Any) -> str:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return "" if value is None else label_text(value).strip()
