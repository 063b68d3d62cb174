"""The ``formats`` option: the units and digits of features and of the target."""

import re
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

from treeviz.data import Binding
from treeviz.errors import OptionError, listed
from treeviz.words.numbers import DIGITS, cut_short, number_text, signed

_TEXT = r"((?:[^{}]|\{\{|\}\})*)"
_FORMAT = re.compile(_TEXT + r"\{(?::(\+?)(,?)(?:(?:\.(\d\d?))?([f%])|(d))?)?\}" + _TEXT)


class Format(NamedTuple):
    before: str
    plus: str
    grouping: str
    places: int | None
    is_percent: bool
    after: str

    def written(self, digits: str, is_negative: bool) -> str:
        sign = "−" if is_negative else self.plus
        return f"{sign}{self.before}{digits}{'%' * self.is_percent}{self.after}"


@cache
def _parsed(format: str) -> Format:
    match = _FORMAT.fullmatch(format)
    assert match, "formatted has checked it"
    before, plus, grouping, places, kind, whole, after = (own or "" for own in match.groups())
    count = int(places or 6) if kind else 0 if whole else None
    return Format(before.format(), plus, grouping, count, kind == "%", after.format())


def exactly(number: str, format: str | None) -> str:
    """A number's text, perhaps cut short, with a format's unit. It keeps all its digits."""
    if not format:
        return signed(number)
    own, is_cut = _parsed(format), "…" in number
    exact = Decimal(number.replace("…", "").replace("−", "-")).scaleb(2 * own.is_percent)
    if not exact.is_finite():
        return signed(number)
    places = -int(exact.as_tuple().exponent)
    if abs(exact.adjusted()) > 20 or (is_cut and places < 0):
        digits = f"{abs(exact):e}".replace("e", "…e" if is_cut else "e")
    else:
        places = max(places, 0 if is_cut else own.places or 0)
        digits = f"{abs(exact):{own.grouping}.{places}f}" + "…" * is_cut
    return own.written(digits, exact < 0)


def cut_to(number: str, format: str | None) -> str:
    """A long number cut short, though not before the places that a format asks for."""
    own = format and _parsed(format)
    if not own or own.places is None or not (exact := Decimal(number)).is_finite():
        return number
    return cut_short(number, max(exact.adjusted() + 1 + own.places + 2 * own.is_percent, DIGITS))


def rounded(number: float, format: str | None, digits: int = DIGITS) -> str:
    """A prediction, a mean or the end of a scale: to a format's places, or else to ``digits``."""
    if not format or not abs(number) < 1e20:
        return number_text(number, digits)
    own = _parsed(format)
    if own.places is None:
        return exactly(number_text(number, digits).replace(",", ""), format)
    text = f"{number * 100**own.is_percent:z{own.grouping}.{own.places}f}"
    return own.written(text.removeprefix("-"), text[0] == "-")


def with_unit(digits: str, is_negative: bool, format: str | None) -> str:
    """For digits that are worded already, such as 14M. Empty if they would need scaling."""
    own = _parsed(format or "{}")
    return "" if own.is_percent else own.written(digits, is_negative)


def formatted(binding: Binding[Any], formats: Mapping[Any, str] | None) -> Binding[Any]:
    """With each format on the feature or target that it names. Any one target is "target" too."""
    if formats is None:
        return binding
    if not isinstance(formats, Mapping):
        raise OptionError(f"formats is {formats!r}. Give a mapping, such as {{'age': '{{}} y'}}.")
    model, changes = binding.model, dict[int, dict[str, str]]()
    features, targets = model.schema.features, list(model.targets)
    for name, format in formats.items():
        if not (isinstance(format, str) and _FORMAT.fullmatch(format)):
            raise OptionError(
                f"formats gives {name!r} the format {format!r}. Put any unit around one field, "
                "such as {}, {:,d}, {:,.2f} or {:.1%}."
            )
        named = [at for at, own in enumerate(features) if name in (own.name, own.key, own.column)]
        outputs = [at for at in range(len(targets)) if name in (binding.target_name(at), "target")]
        if name is None or not (named or outputs):
            known = [binding.target_name() or "target", *(own.name for own in features)]
            raise OptionError(f"formats names {name!r}. Choose from {listed(known)}.")
        numbers = [at for at in named if features[at].categories is None and not features[at].clock]
        if not (numbers if named else not model.is_classifier):
            raise OptionError(f"formats names {name!r}, which is not a number. Leave it out.")
        changes |= {at: {"format": format} for at in numbers}
        for at in () if named else outputs:
            targets[at] = replace(targets[at], format=format)
    schema = model.schema.updated(changes)
    return replace(binding, model=model.relabelled(schema=schema, targets=tuple(targets)))
