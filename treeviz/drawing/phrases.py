"""Conditions in words. Pictures, text, rules and explanations all get theirs here."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from treeviz.model import Feature, Schema
from treeviz.model.boundary import Boundary
from treeviz.model.conditions import Condition, Interval, Members, Stated
from treeviz.model.labels import label_text


@dataclass(frozen=True)
class Phrases:
    """Words one model's conditions: in full by default, or shortened to suit a picture."""

    schema: Schema
    # Complete phrases also say where missing and unseen values go when the model met none.
    complete: bool = True
    room: int | None = None  # characters for a list of categories
    shorten: Callable[[int, str], str] | None = None  # a feature's threshold, from its full text

    def answer(self, condition: Condition) -> str:
        """What an edge says under a card that names the feature: ``≤ 2.5``, ``Oslo, Bergen``."""
        if isinstance(condition, Stated):
            return condition.answer
        if isinstance(condition, Interval):
            return self._or_missing(condition, self._range(condition, ""))
        negated, names, unseen = self._categories(condition)
        if negated:
            return self._or_missing(condition, f"not {self._list(names)}" if names else "any")
        words = [self._list(names)] * bool(names) + ["other"] * unseen
        return self._or_missing(condition, " or ".join(words))

    def clause(self, condition: Condition) -> str:
        """A condition that stands alone: ``18 < age ≤ 50``, ``city in {Oslo, Bergen}``."""
        if isinstance(condition, Stated):
            return ": ".join(filter(None, condition))
        name = self.schema[condition.feature].name
        if isinstance(condition, Interval):
            return self._or_missing(condition, self._range(condition, name), f"{name} is ")
        negated, names, unseen = self._categories(condition)
        if not names:
            words = f"{name} is present" if negated else f"{name} is unseen" * unseen
        elif len(names) == 1:
            words = f"{name} {'≠' if negated else '='} {names[0]}"
        else:
            words = f"{name} {'not in' if negated else 'in'} {{{self._list(names)}}}"
        if names and unseen and not negated:
            words += " or unseen"
        return self._or_missing(condition, words, f"{name} is ")

    def sentence(self, conditions: Sequence[Condition]) -> str:
        return joined([self.clause(condition) for condition in conditions])

    def _or_missing(self, condition: Interval | Members, words: str, subject: str = "") -> str:
        feature = self.schema[condition.feature]
        missing = "missing"
        if feature.also_missing:
            sentinel = _signed(label_text(float(f"{sum(feature.also_missing) / 2:.7g}")))
            missing = f"{sentinel} or missing"
            if words and not condition.missing and _covers(condition, feature.also_missing[0]):
                return f"{words}, not {sentinel}"
        if not words:
            return subject + (
                missing if condition.missing else "impossible" if subject else "never"
            )
        said = self.complete or feature.has_missing or feature.also_missing
        return f"{words} or {missing}" if condition.missing and said else words

    def _range(self, interval: Interval, name: str) -> str:
        if interval.is_empty:
            return ""
        low, high = (
            self._bound(interval.feature, boundary, is_high)
            if boundary and math.isfinite(boundary.cut)
            else None
            for is_high, boundary in enumerate((interval.low, interval.high))
        )
        if low and high:
            if low[0] == high[0] and low[1] and high[1]:
                return f"{name} = {low[0]}".lstrip()
            return f"{low[0]} {'<≤'[low[1]]} {name or 'x'} {'<≤'[high[1]]} {high[0]}"
        if bound := low or high:
            sign = (">≥" if low else "<≤")[bound[1]]
            return f"{name} {sign} {bound[0]}" if name else f"{sign} {bound[0]}"
        return f"{name} is present" if name else "present"

    def _bound(self, feature: int, boundary: Boundary, is_high: int) -> tuple[str, bool]:
        """An end of an interval: its number, and whether that number is inside."""
        if self.schema[feature].whole and abs(boundary.cut) < 2**53:
            number, inside = str(math.floor(boundary.cut) + (not is_high)), True
        else:
            number, is_below = boundary.stated()
            inside = is_below == bool(is_high)
            if self.shorten:
                number = self.shorten(feature, number)
        return _signed(number), inside

    def _categories(self, members: Members) -> tuple[bool, list[str], bool]:
        """Whether to list what is left out, the names to list, and whether to add unseen ones."""
        feature = self.schema[members.feature]
        n_known = len(feature.categories or ())
        n_left_out = n_known - len(members.codes)
        if members.unseen and (n_left_out < len(members.codes) + self.complete or n_known == 1):
            return True, _names(feature, set(range(n_known)) - members.codes), False
        unseen = members.unseen and (self.complete or not members.codes)
        return False, _names(feature, members.codes), unseen

    def _list(self, names: list[str]) -> str:
        kept, used = len(names), 0
        for count, name in enumerate(names if self.room else ()):
            used += len(name) + 2
            if self.room and count and used > self.room and count < len(names) - 1:
                kept = count
                break
        rest = f" and {len(names) - kept:,} more" if kept < len(names) else ""
        return ", ".join(names[:kept]) + rest


def joined(clauses: Sequence[str]) -> str:
    """Clauses joined by "and", in brackets where their own "or" could mislead."""
    if len(clauses) > 1:
        clauses = [f"({clause})" if " or " in clause else clause for clause in clauses]
    return " and ".join(clauses)


def _signed(number: str) -> str:
    return "−" + number[1:] if number[0] == "-" else number


def _names(feature: Feature, codes: set[int] | frozenset[int]) -> list[str]:
    categories = feature.categories or ()
    names = [label_text(categories[code]) for code in sorted(codes)]
    # Quotes keep a name from reading as two names, as nothing, or as one of our own words.
    return [f"“{name}”" if _misleads(name, len(names)) else name for name in names]


def _misleads(name: str, among: int) -> bool:
    return name in ("", "missing", "unseen") or name != name.strip() or (among > 1 and "," in name)


def _covers(condition: Interval | Members, number: float) -> bool:
    return isinstance(condition, Interval) and condition.limits[0] < number <= condition.limits[1]
