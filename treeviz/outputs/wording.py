"""Wording that the exports and explanations share."""

import math
import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from treeviz.drawing.phrases import Phrases
from treeviz.errors import OptionError, listed
from treeviz.model import Schema, Target
from treeviz.model.boundary import Boundary
from treeviz.model.conditions import Interval
from treeviz.model.labels import Codes, label_text

# Control characters, line separators, and marks that would reorder the rest of a line.
_DISRUPTIVE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class _Cut(Boundary):
    """A boundary that is stated to its last digit."""

    def stated(self) -> tuple[str, bool]:  # type: ignore[override]  # the parent's is cached
        above = math.nextafter(self.cut, math.inf)
        number = min(self.cut, above, key=lambda each: len(repr(each)))
        return label_text(number + 0.0), number == self.cut


def to_the_digit(interval: Interval) -> Interval:
    """The same interval, worded so that no float64 falls on the wrong side of a printed end."""
    low, high = (end and _Cut(*end) for end in (interval.low, interval.high))
    return interval._replace(low=low, high=high)


def phrases_for_fractions(schema: Schema) -> Phrases:
    """``≤ 2`` and ``≥ 3`` would leave 2.4 out."""
    features = tuple(replace(each, whole=False) if each.whole else each for each in schema.features)
    return Phrases(replace(schema, features=features))


def class_position(target: Target, label: Any) -> int:
    """Find a class by its label or by the name that it is shown under."""
    for known in target.classes or (), target.class_names:
        if (code := Codes(known)[label]) >= 0:
            return int(code)
    raise OptionError(f"There is no class {label!r}. Choose from {listed(target.class_names)}.")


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
