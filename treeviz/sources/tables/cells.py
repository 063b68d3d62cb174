"""What a column of cells means: numbers, truth values or text. Each column is judged alone."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias
from unicodedata import normalize

import pyarrow as pa
import pyarrow.compute as pc

from treeviz.errors import DataError
from treeviz.sources.tables.options import ReadingOptions

Cells: TypeAlias = pa.ChunkedArray
_fits = pc.match_substring_regex

MISSING = {"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", r"\N"}
# These are real categories in a column of text.
NO_NUMBER = MISSING | {"None", "none", "na", "NAN", "-", "--", "–", "—", ".", "？"}
NO_NUMBER |= {"unknown", "Unknown", "missing", "Missing", "未知", "缺失"}
NO_NUMBER |= {"#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"}
TRUTH = {"true", "True", "TRUE", "false", "False", "FALSE"}
FEW_NUMBERS, MANY_NUMBERS = 5, 10
OTHERWISE = "Name the value in --missing, or the column in --text."
WHICH_MARK = "Give --decimal . or --decimal , or name the column in --text."

STORED_POINT = "\u066b"  # in a number that a workbook stores: a decimal mark by any convention
GAPS = " \u00a0\u202f'’"  # between thousands
CODES = "USD|EUR|GBP|JPY|CNY|RMB|INR|CHF|CAD|AUD|HKD|SGD|KRW|BRL|MXN|SEK|NOK|DKK|PLN|RUB|ZAR"
CURRENCY = f"(?:[A-Z]{{0,2}}[$¢-¥฿₠-⃀＄￠￡￥￦]|[元円圓원]|kr|zł|Kč|Ft|Rs|Rp|руб|{CODES})"


def _pattern(mark: str) -> str:
    group, point = f"[{',' if mark == '.' else '.'}{GAPS}]", f"[{mark}{STORED_POINT}]"
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}"
    bare, gap = rf"(?:(?:{whole})(?:{point}\d*)?|{point}\d+)", f"[{GAPS}]*"
    before, after = f"(?:{CURRENCY}{gap})?", f"(?:{gap}(?:[%％]|{CURRENCY}))?"
    forms = [
        rf"[-+−]?(?:{bare}[eE][-+]?\d+|(?i:inf|infinity))",
        rf"(?:[-+−]?{before}|{before}[-−]){bare}{after}",
        rf"{before}\({before}{bare}{after}\){after}|{before}{bare}{after}-",  # negative
        rf"{CURRENCY}{gap}-|-{gap}{CURRENCY}",  # zero
    ]
    return f"^(?:{'|'.join(forms)})$"


NUMBER = {mark: _pattern(mark) for mark in ".,"}
ANY_NUMBER = "|".join(NUMBER.values())


@dataclass
class ColumnReader:
    """Decides from the first batch what a column holds, and reads every batch of it alike."""

    place: str  # the column, for messages
    options: ReadingOptions
    separator: str | None  # the file's, if it is text
    kind: str | None  # "numbers", "truth" or "text"
    known: Collection[str]  # a model's categories
    mark: str | None  # of decimals; None until a cell shows it
    unit: str = ""

    def read(self, cells: Cells, first: int) -> Cells:
        """``first`` is the first cell's row."""
        if self.kind != "text":
            given, numbers = cells, None if self.options.missing else _plain_numbers(cells)
            if numbers is None:
                numbers = _plain_numbers(given := _narrow(self._without(cells, NO_NUMBER)))
            self.kind = self.kind or self._kind_of(cells, given.drop_null(), numbers is not None)
        if self.kind == "text":
            return self._text(cells, first)
        if self.kind == "numbers":
            return self._numbers(given, numbers, first)
        self._require(given, first, among(given, TRUTH), f"is not true or false. {OTHERWISE}")
        return given.cast(pa.bool_())

    def _kind_of(self, sample: Cells, present: Cells, is_plain: bool) -> str:
        if _all(among(present[:1], TRUTH)) and _all(among(present, TRUTH)):
            has_words = self._without(sample, MISSING).null_count + len(present) < len(sample)
            return "text" if has_words else "truth" if len(present) else "numbers"
        digits = present.filter(pc.ascii_is_decimal(present))
        is_code = pc.and_(pc.starts_with(digits, "0"), pc.not_equal(digits, "0"))  # 007
        doubts, flag = digits.filter(is_code), "--numbers"
        if not is_plain:
            spread = present.take([*range(0, len(present), len(present) // 999 + 1)])
            if not _those(spread, r"\d|-"):
                return "text"
            values, counts = pc.value_counts(present).flatten()
            fit = _fits(values, ANY_NUMBER)
            share = pc.sum(counts.filter(fit), min_count=0).as_py() / len(present)
            if share <= 0.5 and fit.true_count < max(MANY_NUMBERS, 2 * fit.false_count):
                return "text"
            # A few strays among many numbers are mistakes; "5more" after 2, 3 and 4 is not.
            if share <= 0.9 and (fit.true_count < FEW_NUMBERS or fit.false_count > MANY_NUMBERS):
                doubts, flag = values.filter(pc.invert(fit)), "--missing"
            elif not self.mark and self.separator != ";" and self._are_lists(values):
                doubts, flag = _those(values, ","), "--decimal"
        if doubts:
            self.options.tell(f"{self.place}: read as text, as it has '{doubts[0]}' (see {flag})")
        return "text" if doubts else "numbers"

    def _are_lists(self, values: Cells) -> bool:
        """A survey's several answers, as in "1,3", look like decimals."""
        lists = _those(values, r"^[1-9]\d?(,[1-9]\d?)+$").tolist()
        if not lists or len(lists) < len(_those(values, ",")):
            return False
        answers = [list(map(int, each.split(","))) for each in lists]
        if len(values) >= MANY_NUMBERS and any(each != sorted({*each}) for each in answers):
            return False
        if self.separator in (",", None) and len(_those(values, r"^\d+,\d+$")) < len(values):
            return True
        raise DataError(f"{self.place}: {lists[0]!r} may be a number or a list. {WHICH_MARK}")

    def _numbers(self, cells: Cells, plain: Cells | None, first: int) -> Cells:
        require = partial(self._require, cells, first)
        if plain is None:
            require(_fits(cells, ANY_NUMBER), f"is not a number. {OTHERWISE}")
            self.unit = self.unit if first else "".join(_units(cells).drop_null()[:1].to_pylist())
        elif not self.mark and not self.unit and self.separator != ";":
            self.mark = None if _all(pc.equal(pc.floor(plain), plain)) else "."
            return plain
        if not self.mark and (marked := _those(cells, "[.,]")):
            self.mark = self._decimal_mark(marked)
            if not self.mark:
                require(_fits(cells, "^[^.,]*$"), f"may have decimals or thousands. {WHICH_MARK}")
        if plain is not None and self.mark != "," and self.unit != "%":
            return plain
        mark, unit = self.mark or ".", f"in {self.unit}" if self.unit else "bare"
        require(_fits(cells, NUMBER[mark]), f"lacks the decimal mark {mark!r}. {WHICH_MARK}")
        # A bare 7 among dollars is $7, but among percentages it may be 7% or 700%.
        alike = pc.fill_null(pc.equal(_units(cells), self.unit), self.unit != "%")
        is_zero = _fits(cells, "^[^1-9]*$")
        require(pc.or_(alike, is_zero), f"is not {unit}: the column mixes units. {OTHERWISE}")
        return _converted(cells, mark)

    def _decimal_mark(self, marked: Cells) -> str | None:
        for part in marked[:200], marked:
            points, commas = (len(_those(part, NUMBER[mark])) for mark in ".,")
            if points != commas or points < len(part):
                return "." if points >= commas else ","
        # All are like 1,234 or 1.234. Semicolons go with decimal commas, and prices have cents.
        has_comma, is_money = bool(_those(marked, ",")), self.unit not in ("", "%")
        if self.separator == ";":
            return "," if has_comma and not is_money else None
        return "." if (has_comma and self.separator == ",") or has_comma == is_money else None

    def _without(self, cells: Cells, usual: set[str]) -> Cells:
        spared = {*self.options.not_missing, *map(_tidy, self.known)}
        return without(cells, (usual - spared) | {*self.options.missing})

    def _text(self, cells: Cells, first: int) -> Cells:
        """Text as the model spells it, or else with composed accents and ordinary spaces."""
        cells = cells if self.separator else pc.replace_substring(cells, STORED_POINT, ".")
        own = {_tidy(each): each for each in self.known} | {each: each for each in self.known}
        if len(own) > len(self.known) or not _all(pc.string_is_ascii(cells)):
            words = pc.unique(cells)
            spelled = [own.get(w) or own.get(_tidy(w), _tidy(w)) for w in words.tolist()]
            cells = pc.take(pa.array(spelled), pc.index_in(cells, words))
        cells, alike = self._without(cells, MISSING), dict[str, str]()
        usual = [*self.known, *pc.unique(cells[:20_000]).drop_null()[:200].tolist()]
        for word in usual if len(usual) < 200 and not first else ():
            twin = alike.setdefault(normalize("NFKC", word).casefold().rstrip(".。"), word)
            if twin != word and word not in self.known:
                self.options.tell(f"{self.place}: {word!r} and {twin!r} stay two values")
        return cells

    def _require(self, cells: Cells, first: int, fits: Cells, fault: str) -> None:
        if (row := pc.index(pc.or_kleene(cells.is_null(), fits), False).as_py()) >= 0:
            cell = cells[row].as_py()[:60].replace(STORED_POINT, ".")
            raise DataError(f"{self.place}, row {first + row}: {cell!r} {fault}")


def _plain_numbers(cells: Cells) -> Cells | None:
    """The usual case, at a tenth of the cost of matching patterns."""
    with suppress(pa.ArrowInvalid):
        cells[:100].cast(pa.float64())  # a cast that fails on every cell is slow
        return cells.cast(pa.float64())
    return None


def is_number(cell: str) -> bool:
    is_plain = re.fullmatch(r"-?\d+\.?\d*", cell)  # the whole pattern is slow to compile
    return bool(is_plain or (re.search(r"\d|-", cell) and re.match(ANY_NUMBER, cell)))


def without(cells: Cells, words: Collection[str]) -> Cells:
    """Null in place of these words."""
    found = among(cells.cast(pa.string()), words)
    return _emptied(cells, found) if pc.any(found).as_py() else cells


def amounts(words: Sequence[str]) -> Any:
    """An array of whichever words are numbers, with NaN for the others."""
    cells = pa.chunked_array([words])
    mark = max(NUMBER, key=lambda each: len(_those(cells, NUMBER[each])))
    return _converted(_emptied(cells, pc.invert(_fits(cells, NUMBER[mark]))), mark).to_numpy()


def whole_if_possible(cells: Cells, numbers: Cells) -> Cells:
    """Integers, if all are whole and none is missing. Long ones keep every digit."""
    if pa.types.is_floating(numbers.type) and not numbers.null_count:
        with suppress(pa.ArrowInvalid):
            whole = numbers.cast(pa.int64())
            return cells.cast(pa.int64()) if pc.max(pc.abs(numbers)).as_py() >= 2**53 else whole
    return numbers


def _converted(cells: Cells, mark: str) -> Cells:
    """Cells that all fit the pattern of a number."""
    noise = f"[{',' if mark == '.' else '.'}{GAPS}()]|{CURRENCY}|^[-+−]|-$"
    bare = pc.replace_substring_regex(pc.replace_substring_regex(cells, noise, ""), "^[-−]", "")
    bare = pc.replace_substring_regex(bare, f"[,{STORED_POINT}]", ".")
    bare = pc.replace_substring_regex(bare, "[%％]+", "e-2")
    is_zero = pc.equal(bare, "")
    numbers = pc.if_else(is_zero, "0", bare).cast(pa.float64())
    is_negative = pc.and_not(_fits(cells, r"^\D*[-−(]|-$"), is_zero)
    return pc.if_else(is_negative, pc.negate(numbers), numbers)


def _units(cells: Cells) -> Cells:
    """Each cell's sign of percent or currency; null if it has none."""
    units = pc.struct_field(pc.extract_regex(cells, f"(?P<unit>[%％]|{CURRENCY})"), 0)
    return pc.utf8_normalize(units, "NFKC")


def _narrow(cells: Cells) -> Cells:
    """Chinese keyboards can type digits at full width."""
    is_wide = not _all(pc.string_is_ascii(cells)) and _those(cells, "[０-９]")
    return pc.utf8_normalize(cells, "NFKC") if is_wide else cells


def _tidy(word: str) -> str:
    return normalize("NFC", word).replace("\u00a0", " ").replace("\r\n", "\n").strip()


def among(cells: Cells, words: Collection[str]) -> Cells:
    return pc.is_in(cells, pa.array(words, pa.string()))


def _emptied(cells: Any, where: Any) -> Any:
    # Given one null in place of an array of them, older Arrow turns a slice's text into zeros.
    return pc.if_else(where, pa.nulls(len(cells), cells.type), cells)


def _all(flags: Cells) -> bool:
    return bool(pc.all(flags, min_count=0).as_py())


def _those(cells: Cells, pattern: str) -> Cells:
    return cells.filter(_fits(cells, pattern))
