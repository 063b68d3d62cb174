"""Numbers as people read them."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

DIGITS = 4
NOISE = 1e-14  # numbers within this share of each other differ only by rounding


def count_text(count: float) -> str:
    """Rows or weight: ``1,234``, or ``7.93`` where rows were shared out or weighted."""
    if abs(count - (whole := round(count))) < 1e-9 * count or count >= 1000 or not count:
        return f"{whole:,}"
    return number_text(count, 3 if count < 100 else 4)


def share_text(share: float) -> str:
    """A percentage that is 0% or 100% only when it really is."""
    if 0.995 <= share < 1 - 1e-12:
        return ">99%"
    return "<1%" if 1e-12 < share <= 0.005 else f"{share:.0%}"


def rate_text(rate: float, overall: float) -> str:
    """A percentage with one decimal, or more where the ``overall`` rate is under 1%."""
    places = min(max(-math.floor(math.log10(overall)) - 1, 1), 6) if overall > 0 else 1
    if 1e-12 < 100 * rate < 0.5 * 10**-places:
        return f"<{10**-places:.{places}f}%"
    return score_text(rate, places, 100) + "%"


def threshold_text(threshold: float) -> str:
    """A probability that decides. It is never rounded, or 99.999% would read as 100%."""
    return cut_short(f"{100 * threshold:.10g}", 6) + "%"


def times_text(ratio: float) -> str:
    return "<0.1×" if 0 < ratio < 0.05 else f"{ratio:,.1f}×"


def number_text(number: float, digits: int = DIGITS) -> str:
    """Rounded to significant digits, but never in its whole part."""
    if 10**digits - 0.5 <= abs(number) < 1e15:
        return f"{number:,.0f}".replace("-", "−")
    grouping = "," if abs(number) >= 1e4 else ""
    return f"{number + 0.0:{grouping}.{digits}g}".replace("-", "−", int(number < 0))


def signed(number: str) -> str:
    return "−" + number[1:] if number[0] == "-" else number


def with_plus(number: str) -> str:
    """Zero gets no sign."""
    return number if number[0] == "−" or not number.strip("0.") else f"+{number}"


def shortest(value: Any) -> Any:
    """A float32's 5.1 rather than the 5.099999904632568 that it is as a float64."""
    if value % 1 == 0 or not abs(value) < 1e38 or len(repr(value)) <= 12:
        return value
    return float(str(np.float32(value))) if float(np.float32(value)) == value else value


def score_text(score: float, places: int, unit: int = 1) -> str:
    """Rounded, but never up to a perfect score."""
    shown = min(unit * score, unit - 10**-places) if score < 1 - 1e-12 else unit
    return signed(f"{shown:,.{places}f}")


def digits_to_tell_apart(numbers: Iterable[float], most: int = 8) -> int:
    """The fewest significant digits, from four, at which different numbers look different."""
    distinct = {float(f"{number:.{most}g}") for number in numbers if math.isfinite(number)}
    for digits in range(DIGITS, most):
        if len({f"{number:.{digits}g}" for number in distinct}) == len(distinct):
            return digits
    return most


def digits_of_each(numbers: Iterable[float]) -> dict[float, int]:
    """Up to six digits for all alike, and more for just those that would still look the same."""
    waiting, found = list(set(numbers)), {}
    for digits in range(digits_to_tell_apart(waiting, most=6), 16):
        alike = defaultdict(list)
        for number in waiting:
            found[number] = digits
            alike[number_text(number, digits)].append(number)
        clashes = (own for own in alike.values() if max(own) - min(own) > NOISE * abs(own[0]))
        waiting = [number for own in clashes for number in own]
    return found


def cut_short(number: str, digits: int) -> str:
    """The first digits of a long number, then an ellipsis: rounding would state a false cut."""
    if len(number) <= digits + 1:
        return number
    mantissa, e, exponent = number.partition("e")
    first, point = len(mantissa) - len(mantissa.lstrip("-0.")), mantissa.find(".")
    end = max(first + digits + (first < point), point + 2)  # "52345…" would hide its size
    if point < 0 or len(mantissa) <= end + 1:  # an ellipsis for one digit saves nothing
        return number
    return f"{mantissa[:end]}…e{int(exponent):+}" if e else f"{mantissa[:end]}…"
