"""Conditions in words. Pictures, text, rules and explanations all get theirs here."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from treeviz.model import Feature, Schema
from treeviz.model.boundary import Boundary
from treeviz.model.conditions import Condition, Interval, Members, Stated
from treeviz.model.encoding import encode_column
from treeviz.model.labels import UNSEEN, label_text

OUR_WORDS = ("missing", "unseen", "other", "any", "never")
UNREACHABLE = "no row can reach this node"
HUGE = 1e300  # a range that reaches this far has no end


@dataclass(frozen=True)
class Phrases:
    """Words one model's conditions: in full by default, or shortened to suit a picture."""

    schema: Schema
    # Complete phrases also say where missing and unseen values go when the model met none.
    complete: bool = True
    room: int | None = None  # characters for a list of categories
    shorten: Callable[[int, str], str] | None = None  # a feature's threshold, from its full text
    long_sentinels: bool = True  # see ``_sentinel``
    with_unseen: frozenset[int] = frozenset()  # features known to have had unseen categories

    def answer(self, condition: Condition) -> str:
        """What an edge says under a card that names the feature: ``≤ 2.5``, ``Oslo, Bergen``."""
        if isinstance(condition, Stated):
            return condition.answer
        if isinstance(condition, Interval):
            return self._with_gaps(condition, self._range(condition, ""))
        negated, names, unseen = self._categories(condition)
        if negated and names:
            words = f"{'not' if len(names) == 1 else 'none of'} {self._list(names)}"
            return self._with_gaps(condition, words, is_denial=True)
        parts = ["any"] if negated else [self._list(names)] * bool(names) + ["other"] * unseen
        return self._with_gaps(condition, " or ".join(parts))

    def clause(self, condition: Condition) -> str:
        """A condition that stands alone: ``18 < age ≤ 50``, ``city in {Oslo, Bergen}``."""
        if isinstance(condition, Stated):
            return ": ".join(filter(None, condition))
        name = self.schema[condition.feature].name
        if isinstance(condition, Interval):
            return self._with_gaps(condition, self._range(condition, name), name)
        negated, names, unseen = self._categories(condition)
        if not names:
            words = f"{name} is present" if negated else f"{name} is unseen" * unseen
        elif len(names) == 1:
            words = f"{name} {'≠' if negated else '='} {names[0]}"
        else:
            words = f"{name} {'not in' if negated else 'in'} {{{self._list(names)}}}"
        if names and unseen and not negated:
            words += " or unseen"
        return self._with_gaps(condition, words, name, is_denial=negated and bool(names))

    def sentence(self, conditions: Sequence[Condition]) -> str:
        return joined([self.clause(condition) for condition in conditions])

    def _with_gaps(
        self, condition: Interval | Members, words: str, name: str = "", is_denial: bool = False
    ) -> str:
        """Adds what is missing or counts as such: ahead of a "not", which would seem to deny it."""
        feature = self.schema[condition.feature]
        said = self.complete or feature.has_missing or feature.also_missing or not words
        takes_gaps = condition.missing
        if feature.fill is not None:
            takes_gaps = condition.holds(encode_column(feature, np.array([np.nan]))).item()
        gaps = ["missing"] * bool(takes_gaps and said)
        if feature.also_missing and (sentinel := self._sentinel(*feature.also_missing, not words)):
            is_covered = _covers(condition, feature, feature.also_missing[1])
            if words and is_covered and not condition.missing:
                words += f" (not {sentinel})"
            elif condition.missing and not (words and is_covered):
                # After a sign, a bare number would seem to share it.
                is_bare = words and isinstance(condition, Interval) and sentinel[0] not in "≤≥"
                gaps.insert(0, f"= {sentinel}" if is_bare else sentinel)
        subject = f"{name} is " * bool(name)
        if not words:
            return subject + " or ".join(gaps) if gaps else UNREACHABLE if name else "never"
        if gaps and is_denial:
            return subject + " or ".join([*gaps, words.removeprefix(name).lstrip()])
        return " or ".join([words, *gaps])

    def _sentinel(self, low: float, high: float, is_needed: bool) -> str:
        """The numbers that count as missing.

        Brief phrases leave out one too long for a row to hold, such as the mean that a scaler
        turns into a sparse matrix's zero.
        """
        if max(-low, high) > HUGE and low < high:
            return f"≤ {_number(high)}" if -low > HUGE else f"≥ {_number(low)}"
        middle = low / 2 + high / 2
        short = float(f"{middle:.7g}")
        if low <= short <= high:
            return _number(short)
        is_wanted = self.complete and self.long_sentinels
        return _number(middle) * (is_wanted or is_needed or middle.is_integer())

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
            if self.shorten:
                number = self.shorten(feature, number)
            # A number that is cut short stands for the cut itself, which lies below.
            inside = (is_below or "…" in number) == bool(is_high)
        return _signed(number), inside

    def _categories(self, members: Members) -> tuple[bool, list[str], bool]:
        """Whether to list what is left out, the names to list, and whether to add unseen ones."""
        feature = self.schema[members.feature]
        n_known = len(feature.categories or ())
        n_left_out = n_known - len(members.codes)
        said = self.complete or members.feature in self.with_unseen
        if members.unseen and (n_left_out < len(members.codes) + said or n_known == 1):
            return True, _names(feature, set(range(n_known)) - members.codes), False
        unseen = members.unseen and (said or not members.codes)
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
    if UNREACHABLE in clauses:
        return UNREACHABLE
    if len(clauses) > 1:
        clauses = [f"({clause})" if " or " in clause else clause for clause in clauses]
    return " and ".join(clauses)


def _signed(number: str) -> str:
    return "−" + number[1:] if number[0] == "-" else number


def _number(number: float) -> str:
    return _signed(label_text(number + 0.0))


def _names(feature: Feature, codes: set[int] | frozenset[int]) -> list[str]:
    categories = feature.categories or ()
    names = [label_text(categories[code]) for code in sorted(codes)]
    # Quotes keep a name from reading as two names, as nothing, or as one of our own words.
    return [f"“{name}”" if _misleads(name, len(names)) else name for name in names]


def _misleads(name: str, among: int) -> bool:
    is_ours = name in OUR_WORDS or name.startswith(("not ", "none of ")) or " or " in name
    return is_ours or not name or name != name.strip() or (among > 1 and "," in name)


def _covers(condition: Interval | Members, feature: Feature, number: float) -> bool:
    """Whether a number would qualify if it did not count as missing."""
    if isinstance(condition, Interval):
        return condition.limits[0] < number <= condition.limits[1]
    code = feature.codes[number]
    return condition.unseen if code == UNSEEN else code in condition.codes
