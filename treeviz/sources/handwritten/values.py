"""The values that a node holds: labels, numbers and the names of features."""

import datetime
import enum
import math
import numbers
import re
import reprlib
import unicodedata
from decimal import Decimal
from typing import Any

import numpy as np

from treeviz.model.labels import Label, as_label, label_text

SCALARS = (str, int, float, np.generic, bytes, numbers.Number, datetime.date, enum.Enum)
NUMBER = re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|inf)", re.IGNORECASE)


class NodeFault(Exception):
    """What is wrong with a node, and the remedy. The walk puts the node's path in front."""


class FieldFault(NodeFault):
    """A fault that naming the node's fields may mend."""


def is_scalar(value: Any) -> bool:
    return isinstance(value, SCALARS)


def unwrapped(value: Any) -> Any:
    """Code that works on matrices leaves its numbers inside arrays."""
    return value.item() if isinstance(value, np.ndarray) and value.size == 1 else value


def number_of(value: Any) -> float | None:
    if isinstance(value, bool) or not isinstance(value, float | int | numbers.Real | Decimal):
        return None
    try:
        return float(value)
    except OverflowError:
        return -math.inf if value < 0 else math.inf


def number_in(text: str) -> float | None:
    """The number that the text spells, in any width. It is an int if it is written as one."""
    text = unicodedata.normalize("NFKC", text).replace("−", "-").strip()
    if not NUMBER.fullmatch(text):
        return None
    return int(text) if len(text) < 16 and text.lstrip("+-").isdecimal() else float(text)


def label_of(value: Any) -> Label:
    if type(value) is str:  # by far the commonest
        return value
    parts = value if isinstance(value, tuple) else (value,)
    if any(isinstance(part, tuple | list | dict | set | frozenset) for part in parts):
        raise NodeFault(f"has {shown(value)} where a label should be. Use text or a number.")
    if isinstance(value, int) and value.bit_length() > 1024:
        raise NodeFault("has a number too long to be a label. Use text or a shorter number.")
    return as_label(value)


def text_of(value: Any) -> str:
    return label_text(label_of(value))


def feature_of(value: Any) -> str | int:
    """A name, or a column's position."""
    label = label_of(unwrapped(value))
    if isinstance(label, float) and label.is_integer():
        label = int(label)
    if isinstance(label, int) and not 0 <= label < 2**31:
        raise NodeFault(f"splits on column {label}. Number the columns from 0, or name them.")
    if isinstance(label, bytes):
        return label.decode("utf-8", "replace")
    return int(label) if isinstance(label, int) else str(label)


def shown(value: Any) -> str:
    """A value in a message: short, and on one line."""
    brief = reprlib.Repr()
    brief.maxlevel = 2
    try:
        return " ".join(brief.repr(as_label(value) if is_scalar(value) else value).split())
    except ValueError:  # a whole number with too many digits to write
        return "a long value"
