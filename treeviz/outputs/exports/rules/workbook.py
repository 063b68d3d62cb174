"""Rules as an Excel workbook."""

import io
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from treeviz.errors import OutputError
from treeviz.model.conditions import Members
from treeviz.outputs.exports.rules.records import Rule, rule_phrases
from treeviz.outputs.exports.tables import cell_text
from treeviz.words.language import Language
from treeviz.words.terminal import one_line

LIST_ROOM = 80  # characters; a longer list of categories goes on a sheet of its own
MOST_ROWS, MOST_CHARACTERS = 1_048_575, 32_767  # Excel's, below a header and in a cell
FORMATS = {"rows": "#,##0", "events": "#,##0", "lift": '0.0"×"'}
FORMATS |= dict.fromkeys(("rate", "low", "high"), "0.00%")
FORMATS |= dict.fromkeys(
    ("confidence", "support", "capture", "cumulative_support", "cumulative_capture"), "0.0%"
)
_MISREAD = re.compile("_(?=x[0-9A-Fa-f]{4}_)|[\ud800-\udfff\ufffe\uffff]")
Columns = Mapping[str, Sequence[Any]]


def to_workbook(
    rules: Sequence[Rule],
    columns: Columns,
    headings: Sequence[str],
    notes: Sequence[str],
    say: Language,
    exact: bool,
) -> bytes:
    texts, listed = [], []
    for rule in rules:
        phrases, clauses = rule_phrases(rule.source, say, exact), []
        for condition in rule.conditions:
            room = LIST_ROOM if isinstance(condition, Members) else None
            clauses.append(replace(phrases, room=room).phrase(condition))
            if clauses[-1].is_shortened and isinstance(condition, Members):
                names, is_denied = phrases.listed(condition)
                feature = rule.source.schema[condition.feature].name
                test = say("sheet.not_in" if is_denied else "sheet.in")
                listed += [(rule.tree, rule.node, feature, test, name) for name in names]
        texts.append(replace(rule, text=phrases.sentence(clauses)).full_text)
    sheets = {"rules": (headings, {**columns, "rule": texts})}
    if listed:
        keys = "column.tree", "column.node", "sheet.feature", "sheet.test", "sheet.category"
        lists = dict(zip(keys, zip(*listed, strict=True), strict=True))
        if "tree" not in columns:
            del lists["column.tree"]
        sheets["categories"] = [*map(say, lists)], dict(lists)
        notes = [*notes, say("sheet.see_categories")]
    if notes:
        sheets["notes"] = [say("sheet.notes")], {"notes": notes}
    for _, own in sheets.values():
        _check_limits(own.values())
    book, stream = Workbook(write_only=True), io.BytesIO()
    for name, (head, own) in sheets.items():
        _fill(book.create_sheet(say(f"sheet.{name}")), head, own)
    book.save(stream)
    return stream.getvalue()


def _check_limits(columns: Iterable[Sequence[Any]]) -> None:
    for cells in columns:
        if len(cells) > MOST_ROWS or any(len(_text(own)) > MOST_CHARACTERS for own in cells):
            raise OutputError(
                f"Excel holds {MOST_ROWS:,} rows on a sheet and {MOST_CHARACTERS:,} characters "
                "in a cell, and these rules need more. Save them as .csv."
            )


def _fill(sheet: Any, headings: Sequence[str], columns: Columns) -> None:
    def cell(value: Any, number_format: str = "General") -> Any:
        if value is None or (isinstance(value, int | float) and not isinstance(value, bool)):
            own = WriteOnlyCell(sheet, value)
            own.number_format = number_format
        else:
            own = WriteOnlyCell(sheet, _text(value))
            own.data_type, own.quotePrefix = "s", True  # it stays text, even when it is edited
        return own

    formats = []
    for at, (heading, (name, cells)) in enumerate(zip(headings, columns.items(), strict=True), 1):
        longest = max([len(heading) + 2, *(len(own) for own in cells if isinstance(own, str))])
        sheet.column_dimensions[get_column_letter(at)].width = min(max(longest + 3, 12), 120)
        has_parts = name in ("rows", "events") and any(own and own % 1 for own in cells)
        formats.append("#,##0.00" if has_parts else FORMATS.get(name, "General"))
    rows = list(zip(*columns.values(), strict=True))
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(columns))}{len(rows) + 1}"
    head = [*map(cell, headings)]
    for own in head:
        own.font = Font(name="Calibri", size=11, bold=True)
    sheet.append(head)
    for row in rows:
        sheet.append([*map(cell, row, formats)])


def _text(value: Any) -> str:
    """Excel reads ``_x0041_`` as A, which is also how it takes what XML cannot hold."""
    return _MISREAD.sub(lambda found: f"_x{ord(found[0]):04X}_", one_line(cell_text(value)))
