"""What a column of cells means: numbers, truth values or text."""

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from treeviz.errors import DataError

Cells: TypeAlias = pa.ChunkedArray
Kind = str  # "truth", "text", or for numbers their decimal mark and any unit, such as ",%"

MISSING = {"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", r"\N"}
# These are real categories in a column of text.
NO_NUMBER = MISSING | {"None", "none", "na", "NAN", "-", "--", "–", "—", ".", "？"}
NO_NUMBER |= {"#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"}
TRUTH = {"true", "True", "TRUE", "false", "False", "FALSE"}

GAPS = " \u00a0\u202f'’"  # between thousands
CURRENCY = "[$€£¥￥]"
UNIT = f"(?P<unit>%|{CURRENCY})"
STRAY_SHARE = 0.02
MANY_NUMBERS = 10


def _pattern(mark: str) -> str:
    group = f"[{',' if mark == '.' else '.'}{GAPS}]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+)"
    number = rf"({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?"
    return rf"^[-+−]?(({CURRENCY}\s?-?)?{number}([{GAPS}]?(%|{CURRENCY}))?|(?i:inf|infinity))$"


NUMBER = {mark: _pattern(mark) for mark in ".,"}


def without(cells: Cells, words: Collection[str]) -> Cells:
    """Null in place of these words."""
    found = _among(cells, words)
    return pc.if_else(found, None, cells) if pc.any(found).as_py() else cells


def _among(cells: Cells, words: Collection[str]) -> Cells:
    return pc.is_in(cells, pa.array(words, pa.string()))


def _matching(cells: Cells, pattern: str) -> int:
    return int(pc.sum(pc.match_substring_regex(cells, pattern), min_count=0).as_py())


def _narrow(cells: Cells) -> Cells:
    """Chinese keyboards can type digits at full width."""
    return pc.utf8_normalize(cells, "NFKC") if _matching(cells, "[０-９]") else cells


def _plain_numbers(cells: Cells) -> Cells | None:
    """The usual case, at a tenth of the cost of matching patterns."""
    try:
        cells[:100].cast(pa.float64())  # a cast that fails on every cell is slow
        return cells.cast(pa.float64())
    except pa.ArrowInvalid:
        return None


def marks_that_fit(cells: Cells) -> str:
    """The decimal marks under which most cells are numbers: one, both or none."""
    present = _narrow(without(cells, NO_NUMBER).drop_null())
    counts = {mark: _matching(present, pattern) for mark, pattern in NUMBER.items()}
    most = max(counts.values())
    strays = len(present) - most
    # A few strays among many different numbers are mistakes; "5more" after 2, 3, 4 is not.
    if strays > max(1, STRAY_SHARE * len(present)):
        return ""
    if strays and pc.count_distinct(present).as_py() - strays < MANY_NUMBERS:
        return ""
    return "".join(mark for mark, count in counts.items() if count == most)


def kind_of(cells: Cells, place: str, usual_mark: Callable[[], str | None]) -> Kind:
    """``usual_mark`` settles 1,234 and 1.234 by what the rest of the file does."""
    is_plain = _plain_numbers(cells) is not None
    present = cells if is_plain else without(cells, NO_NUMBER).drop_null()
    if not len(present):
        return "." if without(cells, MISSING).null_count == len(cells) else "text"
    if present[0].as_py() in TRUTH and pc.all(_among(present, TRUTH)).as_py():
        return (
            "truth" if without(cells, MISSING).null_count + len(present) == len(cells) else "text"
        )
    if _has_codes(present):
        return "text"
    if (is_plain or _plain_numbers(present) is not None) and _is_pointed(present, usual_mark):
        return "."
    if not pc.any(pc.match_substring_regex(present[:1000], "[0-9０-９]")).as_py():
        return "text"
    marks = marks_that_fit(present)
    if len(marks) == 2:
        marks = _settle(cells, place, usual_mark)
    if not marks:
        return "text"
    return marks + "".join(_units(_narrow(present)).drop_null()[:1].to_pylist())


def _units(cells: Cells) -> Cells:
    """Each cell's sign of percent or currency; null if it has none."""
    return pc.replace_substring(pc.struct_field(pc.extract_regex(cells, UNIT), 0), "￥", "¥")


def require_clear_points(cells: Cells, place: str) -> None:
    """For a file in which 1.200 is as likely to be twelve hundred."""
    row = pc.index(pc.match_substring_regex(cells, r"\d\.\d"), True).as_py()
    if row >= 0 and len(marks_that_fit(cells)) == 2:
        raise DataError(
            f"{place}, row {row}: the point in {cells[row].as_py()!r} may mark decimals or "
            "thousands. Save the file without thousands separators, and with commas between cells."
        )


def _has_codes(cells: Cells) -> bool:
    """007 is a name, not seven."""
    digits = cells.filter(pc.ascii_is_decimal(cells))
    return bool(_matching(digits.filter(pc.starts_with(digits, "0")), "^0."))


def _is_pointed(numbers: Cells, usual_mark: Callable[[], str | None]) -> bool:
    """Whether a point in these numbers surely marks decimals."""
    pointed = [cell for cell in numbers[:100].to_pylist() if "." in cell]
    may_group = pointed and all(cell[-4:-3] == "." and cell[0] != "0" for cell in pointed)
    return not may_group or usual_mark() != ","


def _settle(cells: Cells, place: str, usual_mark: Callable[[], str | None]) -> str:
    if not _matching(cells, "[.,]"):
        return "."
    mark, row = usual_mark(), pc.index(pc.match_substring_regex(cells, ","), True).as_py()
    if mark is None and row >= 0:
        raise DataError(
            f"{place}, row {row}: the comma in {cells[row].as_py()!r} may mark decimals or "
            "thousands. Save the column with decimal points and without thousands separators."
        )
    return mark or "."


def typed(cells: Cells, kind: Kind, place: str, first: int = 0) -> Cells:
    """The cells as values of this kind. ``first`` is the first one's row, for messages."""
    if kind == "text":
        return without(cells, MISSING)
    if kind == "." and (numbers := _plain_numbers(cells)) is not None:
        return numbers
    cells = without(cells, NO_NUMBER)
    if kind == "truth":
        _require(cells, _among(cells, TRUTH), "true or false", place, first)
        return cells.cast(pa.bool_())
    if kind == "." and (numbers := _plain_numbers(cells)) is not None:
        return numbers
    cells = _narrow(cells)
    mark, unit = kind[0], kind[1:]
    _require(cells, pc.match_substring_regex(cells, NUMBER[mark]), "a number", place, first)
    _require_unit(cells, unit, place, first)
    noise = f"[{',' if mark == '.' else '.'}{GAPS}]|{CURRENCY}"
    bare = pc.replace_substring_regex(cells, noise, "")
    for old, new in (",", "."), ("−", "-"), ("%", "e-2"):
        bare = pc.replace_substring(bare, old, new)
    try:
        return bare.cast(pa.float64())
    except pa.ArrowInvalid as error:
        raise DataError(f"{place}: {error}. Write it as a plain number.") from None


def _require(cells: Cells, fits: Cells, what: str, place: str, first: int) -> None:
    row = pc.index(pc.or_kleene(cells.is_null(), fits), False).as_py()
    if row >= 0:
        raise DataError(
            f"{place}, row {first + row}: {cells[row].as_py()[:60]!r} is not {what}, unlike the "
            "rest of the column. Correct the value, or leave it empty if it is missing."
        )


def _require_unit(cells: Cells, unit: str, place: str, first: int) -> None:
    """A bare 7 among dollars is $7, but among percentages it may be 7% or 700%."""
    differs = pc.fill_null(pc.not_equal(_units(cells), unit), unit == "%")
    row = pc.index(pc.and_(differs, pc.match_substring_regex(cells, "[1-9]")), True).as_py()
    if row >= 0:
        raise DataError(
            f"{place}, row {first + row}: the column mixes units, as {cells[row].as_py()[:60]!r} "
            f"is not {f'in {unit}' if unit else 'a bare number'}. Write all its values in one unit."
        )


def whole_if_possible(cells: Cells, numbers: Cells) -> Cells:
    """Integers, if all are whole and none is missing. Long ones keep every digit."""
    if pa.types.is_floating(numbers.type) and not numbers.null_count:
        with suppress(pa.ArrowInvalid):
            whole = numbers.cast(pa.int64())
            return cells.cast(pa.int64()) if pc.max(pc.abs(numbers)).as_py() >= 2**53 else whole
    return numbers


def as_categories(cells: Cells, known: Collection[object]) -> Cells:
    """Text, spelled as a model spells it, even if that is ``?`` or has spaces around it."""
    spelling = {each.strip(): each for each in known if isinstance(each, str)}
    cells = without(cells, MISSING - set(spelling))
    for trimmed, own in spelling.items():
        if trimmed not in known:
            cells = pc.if_else(pc.equal(cells, trimmed), own, cells)
    return cells
