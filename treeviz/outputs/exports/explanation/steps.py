"""The column of figures that an explanation adds up, in its text and in its waterfall."""

import math
from typing import NamedTuple

from treeviz.words.formats import rounded
from treeviz.words.numbers import number_text, score_text, with_plus


class Steps(NamedTuple):
    """The few parts that matter and the rest, in the units of the answer."""

    heading: str
    labels: list[str]  # of the start, of each amount, and of the end
    start: float
    amounts: list[float]
    are_shares: bool
    threshold: tuple[float, str] | None = None  # and its label
    format: str | None = None  # the target's

    def texts(self) -> list[str]:
        """A column that is to be added up: all get the decimals that the largest step needs."""
        numbers = [self.start, *self.amounts, self.start + sum(self.amounts)]
        unit = 100 if self.are_shares else 1
        largest = unit * (max(map(abs, self.amounts)) or max(map(abs, numbers))) or 1
        if 1e-6 < largest < 1e15:
            places = max(
                0, 2 - math.floor(math.log10(largest)) - (self.are_shares and largest < 10)
            )
            texts = [f"{unit * number:z,.{places}f}".replace("-", "−") for number in numbers]
        else:
            places, texts = 6, [number_text(unit * number) for number in numbers]
        texts[1:-1] = map(with_plus, texts[1:-1])
        for at in (0, -1) * bool(self.format):
            texts[at] = rounded(numbers[at], self.format)
        for at in (0, -1) * self.are_shares:
            texts[at] = score_text(max(numbers[at], 0), places, 100) + "%"
        return texts
