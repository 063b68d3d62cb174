"""Where the table lies among the lines of a file or a sheet, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treeviz.errors import DataError
from treeviz.sources.tables.cells import NO_NUMBER, STORED_POINT, Cells, among, amounts, is_number
from treeviz.sources.tables.options import ReadingOptions

Row = list[str]
# Columns of text, then each row's "line"; rows of another width, by line; the file's share read.
Block = tuple[pa.Table, dict[int, Row], float]
Progress = Callable[[float], None]

NO_LINES: Block = pa.table({"line": []}), {}, 1
HEAD_ROWS = 200
FOOT_ROWS = 30
SUBTOTALS = ["Subtotal", "subtotal", "SUBTOTAL", "Sub-total", "小计", "小計"]
TOTAL = re.compile(
    r"(?i)((grand )?total[se]?|sum|summe|gesamt|average|mean|[合总總共] *[计計]|平均值?|합계)\W*"
)
LABEL = re.compile(r"# |\* ?\w|```|sep=|[^\d:：]+(:(\s|$)|：)")  # such as "Source: a survey"


class Layout:
    typed = ()  # the columns that are not text

    def __init__(self, blocks: Callable[[], Iterator[Block]], options: ReadingOptions) -> None:
        self._blocks, self._options = blocks, options
        table, odd, _ = first = next(rest := blocks(), NO_LINES)
        self._begun = [chain([first], rest)]  # the first pass goes on from here
        rows = _rows(table[:HEAD_ROWS]) | {n: [*map(str.strip, row)] for n, row in odd.items()}
        lines = sorted(n for n in rows if any(rows[n]) and n not in options.skip_lines)
        if not lines:
            raise DataError("The file is empty. Give a table with a line for each row.")
        used = [n for n, c in enumerate(table.columns[:-1]) if not _equal([c], [""]).all()] or [0]
        self._span, self._width = slice(used[0], used[-1] + 1), used[-1] + 1 - used[0]
        head = [(rows[line] + [""] * table.num_columns)[self._span] for line in lines[:HEAD_ROWS]]
        while lines[0] not in options.keep_lines and _is_title(head[0], head[1:]):
            self._tell_skipped([lines.pop(0)], "a title")
            del head[0]
        self._head = dict(zip(lines[1:], head[1:], strict=False))
        self._take_header(lines[0], head[0], head[1:])
        count = len(written := rows[lines[0]])
        if self.has_header and count == used[-1] and len({row[0] for row in head}) == len(head):
            self.names = _distinct(["", *head[0][:-1]])  # R gives its row names no heading
        elif count <= used[-1] or any(written[used[-1] + 1 :]):
            self._refuse(lines[0], written)
        for line in [n for n in [*self._head][:-3] if TOTAL.fullmatch(self._head[n][0])][:1]:
            options.tell(f"line {line}: {self._head[line][0]!r} is a row (see --skip-lines)")

    def _take_header(self, line: int, top: Row, below: list[Row]) -> None:
        given = self._options.header
        self.has_header = _likeness(top, below) <= 0 if given is None else given
        if given is None and (not self.has_header or any(map(is_number, top))):
            taken = "the names (see --no-header)" if self.has_header else "a row (see --header)"
            self._options.tell(f"line {line}: taken as {taken}")
        self.names = _distinct(top) if self.has_header else [f"x{at}" for at in range(len(top))]
        units = [row for row in below[:1] if _is_units(row, below[1:])]
        self._repeats, self._first_line = [top, *units] * self.has_header, line + self.has_header

    def batches(self, columns: Sequence[str], progress: Progress) -> Iterator[pa.Table]:
        """The rows of data as trimmed text."""
        for table in self._body(progress):
            own = dict(zip(self.names, table.columns[self._span], strict=True))
            cells = {name: pc.utf8_trim_whitespace(own[name]) for name in columns}
            yield pa.table(cells) if cells else table.select([])

    def _body(self, progress: Progress) -> Iterator[pa.Table]:
        """The last rows of each block wait for the next, as they may be notes at the foot."""
        held, strays = list[pa.Table](), dict[int, Row]()
        for table, odd, share in self._begun.pop() if self._begun else self._blocks():
            table = pa.concat_tables([*held, self._cleared(table)])
            lines = [n for n, row in odd.items() if n >= self._first_line and "".join(row).strip()]
            self._tell_skipped(notes := [n for n in lines if odd[n][0][:1] == "#"], "a comment")
            strays |= {n: odd[n] for n in {*lines} - {*notes, *self._options.skip_lines}}
            held = [table[(cut := max(0, len(table) - FOOT_ROWS)) :]]
            if len(strays) > FOOT_ROWS or (strays and cut and min(strays) < table[-1][cut].as_py()):
                self._refuse(*min(strays.items()))
            yield table[:cut]
            progress(share)
        foot = {line: row[self._span] for line, row in _rows(held[0]).items()} | strays
        while foot and self._is_footer(last := max(foot), foot[last], last in strays):
            self._tell_skipped([last], "a note or totals")
            del foot[last]
        for line in sorted(strays.keys() & foot):
            self._refuse(line, strays[line])
        yield held[0][: len(foot)]

    def _cleared(self, table: pa.Table) -> pa.Table:
        """Without what is no row, wherever it stands."""
        lines, cells = table["line"].to_numpy(), table.columns[self._span]
        unwanted = (lines < self._first_line) | np.isin(lines, list(self._options.skip_lines))
        for margin in *table.columns[: self._span.start], *table.columns[self._span.stop : -1]:
            for at in np.flatnonzero(~_equal([margin], [""]) & ~unwanted)[:1]:
                self._refuse(*_rows(table[at : at + 1]).popitem())
        for cause, found in [
            ("empty", _equal(cells, [""] * self._width)),
            *(("names or units", _equal(cells, row)) for row in self._repeats),
            ("subtotals", np.array(among(cells[0], SUBTOTALS), bool)),
        ]:
            found &= ~unwanted & ~np.isin(lines, list(self._options.keep_lines))
            self._tell_skipped(lines[found], cause)
            unwanted |= found
        return table.filter(~unwanted) if unwanted.any() else table

    def _is_footer(self, line: int, row: Row, is_odd: bool) -> bool:
        """Whether the last row is a remark or totals, and not a row with gaps."""
        at, cell = next(((at, cell) for at, cell in enumerate(row) if cell.strip()), (0, ""))
        others = [each for at, each in self._head.items() if at != line]
        column = _values(others, min(at, self._width - 1))
        is_value = is_number(cell) or cell in NO_NUMBER or (cell in column and not is_odd)
        if is_value or line in self._options.keep_lines:
            return False
        if TOTAL.fullmatch(cell) and not is_odd:
            numbers = np.array([amounts(each) for each in zip(row, *others, strict=True)])
            if (numbers[:, 0] > np.fmax.reduce(numbers[:, 1:], 1, initial=0)).any():
                return True
            raise DataError(
                f"line {line}: {cell!r} may be a row of totals, or a row like the others. "
                f"Give --skip-lines {line} or --keep-lines {line}."
            )
        is_prose = _is_prose(cell) and 2 * sum(map(_is_prose, column)) <= len(column)
        if sum(map(bool, row)) == 1 < self._width:
            return is_odd or is_prose or _are_numbers(column)
        is_labelled = bool(LABEL.match(cell)) and not all(row) and not any(map(is_number, row))
        return is_prose and (is_odd or is_labelled)

    def _refuse(self, line: int, row: Row) -> NoReturn:
        raise DataError(
            f"line {line}: the row has {len(row)} cells, but the table has {self._width} columns. "
            f"Give --skip-lines {line}, or --separator or --no-quotes if it is cut wrongly."
        )

    def _tell_skipped(self, lines: Any, cause: str) -> None:
        if count := len(lines):
            which = ", ".join(map(str, lines[:8])) + f" and {count - 8:,} more" * (count > 8)
            self._options.tell(f"line{'s' * (count > 1)} {which}: skipped as {cause}")


def _rows(table: pa.Table) -> dict[int, Row]:
    rows = zip(*table.to_pydict().values(), strict=True)
    return {line: [cell.strip() for cell in cells] for *cells, line in rows}


def _equal(columns: list[Cells], row: Row) -> Any:
    """Which rows are this one."""
    same = np.ones(len(columns[0]), bool)
    for cells, cell in zip(columns, row, strict=True):
        if same.any():
            same &= np.array(pc.equal(pc.utf8_trim_whitespace(cells), cell), bool)
    return same


def _values(rows: list[Row], at: int) -> Row:
    return [row[at] for row in rows if row[at] not in NO_NUMBER]


def _are_numbers(cells: Row) -> bool:
    return 2 * sum(map(is_number, cells[:20])) > len(cells[:20])


def _is_prose(cell: str) -> bool:
    return bool(LABEL.match(cell)) or cell.count(" ") > 2 or cell.endswith("。")


def _likeness(row: Row, below: list[Row]) -> int:
    """1 if the row is plainly data like those below, -1 if it is plainly names, or else 0."""
    below = [each for each in below if each != row]
    numbers, recurring, new, unlikely = [], 0, 0, 0
    for at, cell in enumerate(row):
        column = _values(below, at)
        if is_number(cell):
            years = [re.fullmatch(r"(19|20)\d\d", each) for each in (cell, *column[:5])]
            numbers += [cell] * (any(years[1:]) or not years[0])  # a year may be a name
        elif cell in NO_NUMBER or cell in column:
            recurring += cell not in NO_NUMBER
        elif _are_numbers(column):
            return -1
        else:
            new, unlikely = new + 1, unlikely + (2 * len(set(column)) <= len(column))
    start = int(bool(new) and numbers[:1] == ["1"])
    if not recurring and numbers == [str(start + n) for n in range(max(2, len(numbers)))]:
        return 0  # numbered columns, as pandas writes them
    return int(len(numbers) >= max(1, unlikely) or (not unlikely and recurring > new))


def _is_title(row: Row, below: list[Row]) -> bool:
    cells = list(filter(None, row)) or [""]
    if not below or is_number(cells[0]):
        return False
    if cells[0].endswith((":", "：")) and not cells[-1].endswith((":", "：")):
        return True
    if all(row[1:]) and len(set(cells)) == len(cells) and not LABEL.match(cells[0]):
        return False  # pandas leaves the first name empty
    # Any other is the header only if no better one follows.
    is_sparse = cells == row[:1] or 2 * len(cells) < max(sum(map(bool, each)) for each in below)
    following = 1 if _is_units(below[0], below[1:]) else _likeness(below[0], below[1:])
    has_gaps = any(
        2 * len(_values(below, n)) > len(below) for n in range(1, len(row)) if not row[n]
    )
    return following < has_gaps or (is_sparse and _likeness(row, below) <= 0)


def _is_units(row: Row, below: list[Row]) -> bool:
    """Whether a row has only units, such as (kg) or cm, and those above columns of numbers."""
    words = [at for at, cell in enumerate(row) if cell.strip("-:") not in NO_NUMBER]
    if not words:
        return not "".join(row).strip("-:")
    return (len(words) > 1 or row[words[0]][0] in "([（") and all(
        not is_number(row[at]) and _are_numbers(_values(below, at)) for at in words
    )


def _distinct(header: Row) -> list[str]:
    """As in pandas, a second ``a`` becomes ``a.1``, and an empty name ``Unnamed: 0``."""
    names, copies = dict[str, None](), Counter[str]()
    for at, cell in enumerate(header):
        name = stem = cell.replace(STORED_POINT, ".") or f"Unnamed: {at}"
        while name in names:
            copies[stem] += 1
            name = f"{stem}.{copies[stem]}"
        names[name] = None
    return list(names)
