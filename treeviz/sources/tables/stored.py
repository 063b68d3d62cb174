"""Files that store their cells with types: Parquet, and Excel's workbooks."""

import datetime
import warnings
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from treeviz.errors import DataError, OptionError, listed
from treeviz.model.labels import label_text
from treeviz.sources.tables.cells import STORED_POINT, Cells, without
from treeviz.sources.tables.layout import Block, Progress, Row
from treeviz.sources.tables.options import ReadingOptions, find_column

MAX_ROWS = 2**20  # Excel's own limit
BATCH_ROWS = 131_072
NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class Parquet:
    """In a folder, a subfolder called ``name=value`` gives its rows a column of that text."""

    def __init__(self, source: Path | BinaryIO, options: ReadingOptions) -> None:
        is_folder = isinstance(source, Path) and source.is_dir()
        self._parts = list(_parts(source)) if is_folder else [(source, {})]
        if not self._parts:
            raise DataError("The folder holds no Parquet files. Name the data file itself.")
        with ParquetFile(self._parts[0][0]) as first:
            self.typed = [n for n in first.schema_arrow.names if not n.startswith("__index_")]
        self.names = list(dict.fromkeys([*self.typed, *self._parts[0][1]]))
        self.has_header, self._missing = True, options.missing

    def batches(self, columns: Sequence[str], progress: Progress) -> Iterator[pa.Table]:
        stored = [name for name in columns if name in self.typed]
        in_folders = [name for name in columns if name not in stored]
        for done, (part, keys) in enumerate(self._parts):
            with ParquetFile(part, buffer_size=1 << 20, pre_buffer=False) as file:
                if absent := sorted(set(stored) - set(file.schema_arrow.names)):
                    raise DataError(f"{part} lacks {listed(absent)}. Give the parts of one table.")
                rows = 0
                for group in range(file.num_row_groups):  # a reader of several keeps them all
                    for block in file.iter_batches(BATCH_ROWS, [group], stored, use_threads=False):
                        block.validate(full=True)  # text is otherwise taken on trust
                        cells = {n: pa.repeat(keys.get(n, ""), len(block)) for n in in_folders}
                        cells |= {name: self._plain(name, block[name]) for name in stored}
                        yield pa.table(cells or block).select(columns)
                        rows += len(block)
                        progress((done + rows / file.metadata.num_rows) / len(self._parts))

    def _plain(self, name: str, cells: Cells) -> Cells:
        """In a type that NumPy has."""
        if pa.types.is_nested(cells.type):
            raise DataError(f"column {name!r} has several values to a cell. Give each a column.")
        if pa.types.is_dictionary(cells.type):
            cells = cells.cast(cells.type.value_type)
        if pa.types.is_decimal(cells.type):  # by way of text, which rounds correctly
            cells = cells.cast(pa.string()).cast(pa.float64())
        return without(cells, self._missing) if self._missing else cells


def _parts(folder: Any) -> Iterator[tuple[Path | BinaryIO, dict[str, str]]]:
    for file in sorted(folder.rglob("*")):
        steps = file.relative_to(folder).parts
        hidden = any(step.startswith(("_", ".")) for step in steps)
        if file.is_file() and file.suffix in (".parquet", ".pq", "") and not hidden:
            pairs = (map(unquote, step.split("=", 1)) for step in steps[:-1] if "=" in step)
            yield file, {key: text.replace(NO_PARTITION, "") for key, text in pairs}


def read_sheet(stream: BinaryIO, options: ReadingOptions) -> Block:
    """The sheet that is asked for, or else the first with a table. It is slow to read again."""
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            sheets = sorted(book.worksheets, key=lambda each: each.sheet_state != "visible")
            if options.sheet is not None:
                sheets = [book[find_column(book.sheetnames, str(options.sheet), "sheet")]]
            sheet = next(filter(_holds_table, sheets), sheets[0])
            rows = _rows(sheet, MAX_ROWS + 1)
    except OptionError:
        raise
    except Exception as error:  # a damaged file fails in the zip, XML or workbook reader
        raise DataError(f"The Excel workbook cannot be read ({error!r}). Save it again.") from error
    if len(rows) > MAX_ROWS:  # a damaged row number stands for endless empty rows
        raise DataError(f"The sheet has over {MAX_ROWS:,} rows. Save the workbook again.")
    if len(sheets) > 1:
        options.tell(f"Sheet: {sheet.title!r}, of {listed(book.sheetnames)} (see --sheet)")
    filled = {line: row for line, row in enumerate(rows, 1) if any(row)}
    columns = zip_longest(*filled.values(), fillvalue="")
    named = {str(at): cells for at, cells in enumerate(columns)}
    return pa.table(named | {"line": list(filled)}), {}, 1


def _holds_table(sheet: Any) -> bool:
    return sum(sum(map(bool, row)) > 1 for row in _rows(sheet, 200)) > 1


def _rows(sheet: Any, most: int) -> list[Row]:
    sheet.reset_dimensions()  # some programs state them wrongly
    return [list(map(_text, row)) for row in islice(sheet.iter_rows(values_only=True), most)]


def _text(value: Any) -> str:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    text = "" if value is None else label_text(value).strip()
    return text.replace(".", STORED_POINT) if isinstance(value, float) else text
