"""Typed values to and from strict JSON. Reading checks every type, since files are untrusted."""

import dataclasses
import datetime
import math
import reprlib
import types
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal, NamedTuple, NoReturn, Union, get_args, get_origin, get_type_hints

from treeviz.errors import ModelError, listed
from treeviz.model.labels import Label, as_label

REQUIRED = dataclasses.MISSING
NOT_FINITE = {None: math.nan, "inf": math.inf, "-inf": -math.inf}


class Codec(NamedTuple):
    write: Callable[[Any], Any]
    read: Callable[[Any, str], Any]  # also takes the value's place, for messages


def damaged(place: str, cause: str) -> NoReturn:
    raise ModelError(f"The file is damaged: {place} {cause}. Save the model again from its source.")


def expect(raw: Any, place: str, holds: bool, wanted: str) -> Any:
    return raw if holds else damaged(place, f"is {reprlib.repr(raw)[:60]}, not {wanted}")


def expect_fields(raw: Any, place: str, required: set[str], known: set[str]) -> dict[str, Any]:
    """An unknown field is refused, as it might change what the model does."""
    fields: dict[str, Any] = expect(raw, place, isinstance(raw, dict), "an object")
    if absent := required - fields.keys():
        damaged(place, f"lacks {listed(sorted(absent))}")
    if unknown := fields.keys() - known:
        raise ModelError(
            f"The file is damaged or comes from a newer treeviz: {place} has the unknown field "
            f"{listed(sorted(unknown, key=str))}. Upgrade treeviz, or save the model again."
        )
    return fields


def write_float(number: float) -> float | str | None:
    number = float(number)
    if not math.isfinite(number):
        return None if math.isnan(number) else str(number)
    is_whole = number.is_integer() and abs(number) < 1e15 and str(number) != "-0.0"
    return int(number) if is_whole else number


def read_float(raw: Any, place: str) -> float:
    if raw in (None, "inf", "-inf"):
        return NOT_FINITE[raw]
    is_number = type(raw) is float or (type(raw) is int and raw.bit_length() < 1000)
    return float(expect(raw, place, is_number, "a number"))


def _write_label(label: Label) -> Any:
    label = as_label(label)
    if isinstance(label, float) and not math.isfinite(label):
        return {"float": str(label)}
    if isinstance(label, bytes):
        return {"bytes": label.hex()}
    if isinstance(label, datetime.date):
        return {"datetime" if isinstance(label, datetime.datetime) else "date": label.isoformat()}
    return list(map(_write_label, label)) if isinstance(label, tuple) else label


_TAGGED: dict[str, Callable[[str], Label]] = {
    "float": float,
    "bytes": bytes.fromhex,
    "date": datetime.date.fromisoformat,
    "datetime": datetime.datetime.fromisoformat,
}


def _read_label(raw: Any, place: str, room: int = 20) -> Any:
    if isinstance(raw, list) and room:
        return tuple(_read_label(part, place, room - 1) for part in raw)
    if raw is None or isinstance(raw, str | int | float):
        return raw
    try:
        ((tag, text),) = raw.items()
        return _TAGGED[tag](text)
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
        return expect(raw, place, False, "a label")


def _read_int(raw: Any, place: str) -> Any:
    return expect(raw, place, type(raw) is int and raw.bit_length() < 64, "a whole number")


_SCALARS: dict[Any, Codec] = {
    Label: Codec(_write_label, _read_label),
    float: Codec(write_float, read_float),
    int: Codec(int, _read_int),
    str: Codec(str, lambda raw, place: expect(raw, place, type(raw) is str, "text")),
    bool: Codec(bool, lambda raw, place: expect(raw, place, type(raw) is bool, "true or false")),
}


@cache
def codec_of(kind: Any) -> Codec:
    """The codec for a type hint. A field that is added to a dataclass is thus saved unasked."""
    origin, parts = get_origin(kind), get_args(kind)
    if kind in _SCALARS:
        return _SCALARS[kind]
    if origin is Literal:
        wanted = f"one of {listed(parts)}"
        return Codec(lambda word: word, lambda raw, at: expect(raw, at, raw in parts, wanted))
    if origin in (Union, types.UnionType):
        (present,) = (codec_of(part) for part in parts if part is not types.NoneType)
        return Codec(
            lambda value: None if value is None else present.write(value),
            lambda raw, place: None if raw is None else present.read(raw, place),
        )
    if origin is Sequence:
        return _of_tuple((*parts, ...))
    return _of_tuple(parts) if origin is tuple else _of_record(kind)


def _of_tuple(parts: tuple[Any, ...]) -> Codec:
    codecs = [codec_of(part) for part in parts if part is not ...]
    is_open = parts[-1] is ...

    def each(items: Any) -> Any:
        return zip(codecs * len(items) if is_open else codecs, items, strict=True)

    def read(raw: Any, place: str) -> tuple[Any, ...]:
        fits = isinstance(raw, list) and (is_open or len(raw) == len(codecs))
        expect(raw, place, fits, "a list" if is_open else f"a list of {len(codecs)}")
        return tuple(own.read(item, f"{place}[{at}]") for at, (own, item) in enumerate(each(raw)))

    return Codec(lambda items: [own.write(item) for own, item in each(items)], read)


def _of_record(kind: Any) -> Codec:
    """A dataclass or a named tuple, as an object without the fields that hold their defaults."""
    if dataclasses.is_dataclass(kind):
        saved = (own for own in dataclasses.fields(kind) if own.metadata.get("saved", own.init))
        defaults = {field.name: field.default for field in saved}
    else:
        defaults = {name: kind._field_defaults.get(name, REQUIRED) for name in kind._fields}
    hints = get_type_hints(kind)
    codecs = {name: codec_of(hints[name]) for name in defaults}
    required, known = {name for name in defaults if defaults[name] is REQUIRED}, set(defaults)

    def write(record: Any) -> dict[str, Any]:
        values = ((name, getattr(record, name)) for name in defaults)
        return {name: codecs[name].write(v) for name, v in values if v != defaults[name]}

    def read(raw: Any, place: str) -> Any:
        fields = expect_fields(raw, place, required, known).items()
        return kind(**{name: codecs[name].read(own, f"{place}.{name}") for name, own in fields})

    return Codec(write, read)
