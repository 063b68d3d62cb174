"""A sheet of an Excel workbook. It is held whole, since it is slow to read again."""

import datetime
import warnings
from itertools import islice, zip_longest
from typing import Any, BinaryIO

import pyarrow as pa

from treeviz.errors import DataError, OptionError, listed
from treeviz.model.labels import label_text
from treeviz.sources.tables.cells import STORED_POINT
from treeviz.sources.tables.layout import Block, Row
from treeviz.sources.tables.options import ReadingOptions, find_column

MAX_ROWS = 2**20  # Excel's own limit


def read_sheet(stream: BinaryIO, options: ReadingOptions) -> Block:
    """The sheet that is asked for, or else the first that holds a table."""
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
        raise DataError(
            f"It cannot be read as an Excel workbook ({error!r}). Save it again."
        ) from error
    if len(rows) > MAX_ROWS:  # a damaged row number stands for endless empty rows
        raise DataError(f"The sheet has over {MAX_ROWS:,} rows. Save the workbook again.")
    if len(sheets) > 1:
        options.tell(f"Sheet: {sheet.title!r}, of {listed(book.sheetnames)} (see --sheet)")
    filled = {line: row for line, row in enumerate(rows, 1) if any(row)}
    columns = {
        str(at): cells for at, cells in enumerate(zip_longest(*filled.values(), fillvalue=""))
    }
    return Block(pa.table(columns | {"line": list(filled)}), {}, 1)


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
