"""Where the table lies among a sheet's rows, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from treeviz.errors import DataError
from treeviz.sources.tables.cells import NO_NUMBER, NUMBER

Row = list[str]
Numbered = tuple[int, Row]  # with its line in the file, from 1

HEAD_ROWS = 200
BATCH_CELLS = 500_000
_NUMBER = re.compile("|".join(NUMBER.values()))


@dataclass(frozen=True)
class Layout:
    names: list[str]
    header: list[Row]  # as written: the names, then any units; empty if there is none
    first_line: int  # of the header, or else of the data

    @property
    def width(self) -> int:
        return len(self.names)


def extent(row: Row) -> int:
    """The number of cells, not counting empty ones at the end."""
    return next((at + 1 for at in reversed(range(len(row))) if row[at]), 0)


def usual_width(rows: Iterable[Row]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it."""
    counts = Counter(map(len, rows))
    return max(counts.items(), key=lambda item: item[::-1], default=(0, 0))


def find_layout(head: Sequence[Numbered], header: bool, path: str) -> Layout:
    """Look at the first rows that are not empty."""
    if not head:
        raise DataError(f"{path}: the file is empty. Give a table with a line for each row.")
    rows = [row for _, row in head]
    width, filled = usual_width(rows)[0], max(map(extent, rows))
    start = next((at for at, row in enumerate(rows) if not _is_title(row, width, filled)), 0)
    top, below = rows[start], rows[start + 1 :]
    width = max(extent(top), min(len(top), max(map(extent, below), default=0)))
    top = top[:width]
    if header and not _is_data(top, [row for row in below if row[:width] != top]):
        units = [row[:width] for row in below[:1] if _is_units(row, below[1:])]
        return Layout(_distinct(top), [top, *units], head[start][0])
    return Layout(_distinct([""] * width), [], head[start][0])


def _is_title(row: Row, width: int, filled: int) -> bool:
    if len(row) != width and row[0].startswith("#"):
        return True
    cells = [cell for cell in row if cell]
    is_short = 2 * extent(row) <= min(width, filled) or (len(cells) == 1 and filled > 2)
    return is_short and not _NUMBER.match(cells[0])


def _is_units(row: Row, below: list[Row]) -> bool:
    """Whether a row has only units, such as (kg) or cm, and those above columns of numbers."""
    words = [at for at, cell in enumerate(row) if cell not in NO_NUMBER]
    if not words:
        return set(row) <= {"", "-"}
    bracketed = all(row[at][0] in "([（" for at in words)
    return (
        bool(below)
        and (bracketed or len(words) > 1)
        and not any(_NUMBER.match(row[at]) for at in words)
        and all(_are_numbers([each[at] for each in below if at < len(each)]) for at in words)
    )


def _are_numbers(cells: Iterable[str]) -> bool:
    present = [cell for cell in cells if cell not in NO_NUMBER]
    return bool(present) and all(map(_NUMBER.match, present))


def _is_data(top: Row, below: list[Row]) -> bool:
    """Whether the first row is plainly a row like the others, and no header."""
    if [cell for cell in top if cell] == list(map(str, range(sum(map(bool, top))))):
        return False  # pandas numbers the columns that have no names
    numbers = sure = 0
    for name, *cells in zip(top, *(row for row in below if len(row) >= len(top)), strict=False):
        if _NUMBER.match(name):
            numbers += 1
            sure += name in cells or not name.isdecimal()  # a year may be a name
        elif name not in NO_NUMBER and _are_numbers(cells):
            return False
        else:
            sure += name in cells and name not in NO_NUMBER
    return numbers == len(top) or 2 * sure >= len(top) or (sure > 0 and numbers > 0)


def _distinct(header: Row) -> list[str]:
    """A second ``a`` becomes ``a.1``, as in pandas. A column with no name is x0, x1, …"""
    names: dict[str, None] = {}
    copies: Counter[str] = Counter()
    for at, cell in enumerate(header):
        name = stem = cell or f"x{at}"
        while name in names:
            copies[stem] += 1
            name = f"{stem}.{copies[stem]}"
        names[name] = None
    return list(names)


def body(rows: Iterable[Numbered], layout: Layout, path: str) -> Iterator[Row]:
    """The rows of data, without titles, repeated headers, comments and notes at the foot."""
    width = layout.width
    note: Numbered | None = None
    for line, row in rows:
        if line < layout.first_line or row[:width] in layout.header:
            continue
        fits = len(row) == width or (len(row) > width and extent(row) <= width)
        if not fits and row[0].startswith("#"):
            continue
        if not fits and len(row) == 1 and not _NUMBER.match(row[0]):
            note = note or (line, row)
        elif fits and not note:
            yield row[:width]
        else:
            line, row = note or (line, row)
            raise DataError(
                f"{path}, line {line}: the row has {len(row)} cells, but the table has {width} "
                "columns. Give it a cell for each, with quotes around any that holds a separator."
            )


def gathered(rows: Iterator[Row], layout: Layout) -> Iterator[pa.Table]:
    """Rows in batches of columns."""
    size = max(1, BATCH_CELLS // layout.width)
    while batch := [row for _, row in zip(range(size), rows, strict=False)]:
        columns = [pa.array(cells, pa.string()) for cells in zip(*batch, strict=True)]
        yield pa.table(columns, layout.names)
