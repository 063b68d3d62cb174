"""Universal Binary JSON, as XGBoost writes it. Typed arrays become views of the bytes."""

import struct
from typing import Any

import numpy as np

from treeviz.sources.boosters.common import require

_FORMATS = {"i": ">b", "U": ">B", "I": ">h", "l": ">i", "L": ">q", "d": ">f", "D": ">d"}
NUMBERS = {ord(mark): struct.Struct(form) for mark, form in _FORMATS.items()}
DTYPES = {ord(mark): np.dtype(form) for mark, form in _FORMATS.items()}
CONSTANTS = {ord("Z"): None, ord("T"): True, ord("F"): False}
OBJECT, ARRAY, STRING, TYPED, COUNTED = b"{[S$#"
UNCOUNTED = -1


def parse(data: bytes) -> Any:
    def size_at(at: int) -> tuple[int, int]:
        number = NUMBERS[data[at]]
        (size,) = number.unpack_from(data, at + 1)
        require(0 <= size <= len(data), "a length runs past the end")
        return size, at + 1 + number.size

    top: list[Any] = []
    holder: Any = top
    outer: list[tuple[Any, int]] = []
    at, n_left, key = 0, 1, ""
    while n_left or outer:
        if not n_left or (n_left < 0 and data[at] in b"]}"):
            at += n_left < 0
            holder, n_left = outer.pop()
            continue
        n_left -= 1
        if keyed := type(holder) is dict:
            size, at = size_at(at)
            key, at = data[at : at + size].decode(), at + size
        mark, at = data[at], at + 1
        value: Any
        if mark == ARRAY and data[at] == TYPED:
            dtype = DTYPES[data[at + 1]]
            size, at = size_at(at + 3)
            value = np.frombuffer(data, dtype, size, at)
            at += value.nbytes
        elif mark == STRING:
            size, at = size_at(at)
            value, at = data[at : at + size].decode(), at + size
        elif mark in NUMBERS:
            (value,), at = NUMBERS[mark].unpack_from(data, at), at + NUMBERS[mark].size
        else:
            value = {} if mark == OBJECT else [] if mark == ARRAY else CONSTANTS[mark]
        if keyed:
            holder[key] = value
        else:
            holder.append(value)
        if type(value) in (dict, list):
            outer.append((holder, n_left))
            holder = value
            n_left, at = size_at(at + 1) if data[at] == COUNTED else (UNCOUNTED, at)
    return top[0]
