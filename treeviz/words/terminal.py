"""Users' text for a terminal: harmless, and in columns that line up in any script."""

import re
import unicodedata
from collections.abc import Collection, Sequence

# Control characters, line separators, and marks that would reorder the rest of a line.
_DISRUPTIVE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def one_line(text: str) -> str:
    """A user's text with whatever would act on a terminal written as an escape."""
    if text.isprintable():
        return text
    return _DISRUPTIVE.sub(lambda found: ascii(found[0])[1:-1], text)


def aligned(columns: Sequence[Sequence[str]], to_right: Collection[int] = ()) -> list[str]:
    """Columns of text as lines. The last is not padded, so one long cell costs no other line."""
    padded = [_padded(column, at in to_right) for at, column in enumerate(columns[:-1])]
    rows = zip(*padded, map(one_line, columns[-1]), strict=True)
    return ["  ".join(row).rstrip() for row in rows]


def _padded(column: Sequence[str], to_right: bool) -> list[str]:
    cells = {cell: one_line(cell) for cell in set(column)}
    widths = {cell: _width(shown) for cell, shown in cells.items()}
    widest = max(widths.values(), default=0)
    for cell, shown in cells.items():
        gap = " " * (widest - widths[cell])
        cells[cell] = gap + shown if to_right else shown + gap
    return [cells[cell] for cell in column]


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    spacing = (each for each in text if unicodedata.category(each) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in spacing)
