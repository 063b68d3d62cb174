"""Wording that the exports and explanations share."""

import math
from dataclasses import replace
from typing import Any

from treeviz.drawing.words.phrases import Phrases
from treeviz.errors import OptionError, listed
from treeviz.model import Schema, Target
from treeviz.model.boundary import Boundary
from treeviz.model.conditions import Interval
from treeviz.model.labels import Codes, label_text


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
