"""An explanation and its text."""

import math
from dataclasses import dataclass, field
from typing import Any

from treeviz.model.conditions import Interval, Members
from treeviz.words.language import Language
from treeviz.words.numbers import number_text
from treeviz.words.terminal import aligned, one_line

MOST_FEATURES = 12  # that the text of an ensemble's explanation lists


@dataclass(frozen=True)
class Reason:
    """All that the model asked about one feature, merged."""

    feature: str
    value: Any  # as given
    text: str
    condition: Interval | Members = field(repr=False)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Change:
    """New values that give the row another class."""

    values: dict[str, Any]  # by column name; None makes a value missing
    prediction: Any
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, repr=False)
class Explanation:
    """``baseline`` plus all ``contributions`` is ``score``."""

    prediction: Any  # as ``predict`` gives it; a tuple if there are several targets
    confidence: float | None  # the probability of the predicted class
    leaf: int | None  # as ``apply`` gives it; None for an ensemble
    reasons: tuple[Reason, ...]
    score: float | None  # the predicted number or probability; before the link, if there is one
    baseline: float | None
    contributions: dict[str, float]  # largest first; empty if the model has no counts
    change: Change | None
    headline: str
    score_name: str
    notes: tuple[str, ...]
    say: Language = field(compare=False)

    def __repr__(self) -> str:
        return self.to_text()

    def to_text(self) -> str:
        most = MOST_FEATURES if self.leaf is None else len(self.reasons)
        closing = [self.change.text, *self.notes] if self.change else self.notes
        parts = [self.headline], self._reasons(most), self._contributions(most), closing
        return "\n\n".join("\n".join(map(one_line, lines)) for lines in parts if lines)

    def _reasons(self, most: int) -> list[str]:
        lines = [f"  {reason.text}" for reason in self.reasons[:most]]
        if len(self.reasons) > most:
            lines.append("  " + self.say("list.more", n=len(self.reasons) - most))
        return [self.say("explanation.because"), *lines] if lines else []

    def _contributions(self, most: int) -> list[str]:
        if not self.contributions or self.baseline is None or self.score is None:
            return []
        say, parts = self.say, list(self.contributions.items())
        if rest := parts[most:]:
            parts[most:] = [(say("explanation.rest", n=len(rest)), sum(own for _, own in rest))]
        numbers = [self.baseline, *(amount for _, amount in parts), self.score]
        names = [say("explanation.average"), *(n for n, _ in parts), say("explanation.this_row")]
        texts = _same_decimals(numbers)
        texts[1:-1] = [text if text[0] == "−" else f"+{text}" for text in texts[1:-1]]
        lines = aligned([texts, names], to_right=[0])
        heading = say("explanation.contributions", score=self.score_name)
        return [heading, *(f"  {line}" for line in lines)]


def _same_decimals(numbers: list[float]) -> list[str]:
    """A column that is to be added up: all get the decimals that the largest step needs."""
    largest = max(map(abs, numbers[1:-1])) or max(map(abs, numbers)) or 1
    if not 1e-6 < largest < 1e15:
        return [number_text(number) for number in numbers]
    decimals = max(0, 2 - math.floor(math.log10(largest)))
    return [f"{number:z,.{decimals}f}".replace("-", "−") for number in numbers]
