"""A row's value and the condition that it met, in words that are true as printed."""

import math
from typing import Any

import numpy as np

from treeviz.drawing.words.phrases import Phrases
from treeviz.model import Schema
from treeviz.model.conditions import Interval, Members
from treeviz.model.labels import UNSEEN, is_missing, label_text
from treeviz.outputs.exports.wording import phrases_for_fractions, to_the_digit

ROOM = 60  # characters for a list of categories
PLAIN = {"also_missing": None, "fill": None}


class Wording:
    def __init__(self, schema: Schema) -> None:
        # Whether this row's value counts as missing is said apart.
        counted = [at for at, feature in enumerate(schema.features) if feature.also_missing]
        self._schema = schema = schema.updated(dict.fromkeys(counted, PLAIN))
        self._usual, self._for_fractions = Phrases(schema, room=ROOM), phrases_for_fractions(schema)

    def reason(self, condition: Interval | Members, given: Any, encoded: float) -> str:
        name = self._schema[condition.feature].name
        if is_missing(given):
            return f"{name} is missing"
        if math.isnan(encoded):
            return f"{name} is {value_text(given)}, which counts as missing"
        if isinstance(condition, Interval):
            return f"{name} is {self._compared(condition, encoded)}"
        if encoded == UNSEEN:
            return f"{name} is {value_text(given)}, a category that the model does not know"
        if len(condition.codes) == 1 and not condition.unseen:
            return f"{name} is {value_text(given)}"
        clause = self._usual.clause(condition._replace(missing=False))
        words = clause.removeprefix(f"{name} ").removeprefix("is ")
        words = f"not {words[2:]}" if words.startswith("≠ ") else words
        return f"{name} is {value_text(given)}, which is {words}"

    def _compared(self, interval: Interval, value: float) -> str:
        """Short numbers where they tell the truth, and otherwise every digit."""
        shown = _short(value)
        if not interval.holds(np.array(shown)):
            shown = value
        if not _agrees(interval, shown):
            interval = to_the_digit(interval)
        phrases = self._usual if shown.is_integer() else self._for_fractions
        halves = [Interval(interval.feature, interval.low, None, False)] * bool(interval.low)
        halves += [Interval(interval.feature, None, interval.high, False)] * bool(interval.high)
        bounds = [phrases.answer(half) for half in halves if any(map(math.isfinite, half.limits))]
        return f"{_signed(shown)}, which is {' and '.join(bounds) or 'present'}"


def value_text(value: Any) -> str:
    if is_missing(value):
        return "missing"
    if isinstance(value, float):
        return _signed(_short(value))
    text = label_text(value)
    return _signed(value) if type(value) is int else text if text.strip() else f"“{text}”"


def _signed(number: float) -> str:
    return label_text(number).replace("-", "−", number < 0)


def _short(value: float) -> float:
    """A float32's 5.1 rather than the 5.099999904632568 that it is as a float64."""
    if value.is_integer() or abs(value) > 1e38:
        return value
    short = float(str(np.float32(value)))
    return short if float(np.float32(value)) == value and len(repr(value)) > 12 else value


def _agrees(interval: Interval, number: float) -> bool:
    """Whether a number is on the same side of each printed end as of the real one."""
    for end in filter(None, (interval.low, interval.high)):
        if math.isfinite(end.cut):
            text, is_below = end.stated()
            if (number <= float(text) if is_below else number < float(text)) != (number <= end.cut):
                return False
    return True
