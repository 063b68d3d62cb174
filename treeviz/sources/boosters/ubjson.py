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
MOST_LEVELS = 32


def parse(data: bytes) -> Any:
    """Each of the inner functions gives what it has read, and where that ends."""

    def size_at(at: int) -> tuple[int, int]:
        number = NUMBERS[data[at]]
        (size,) = number.unpack_from(data, at + 1)
        require(0 <= size <= len(data), "a length runs past the end")
        return size, at + 1 + number.size

    def text_at(at: int) -> tuple[str, int]:
        size, at = size_at(at)
        return data[at : at + size].decode(), at + size

    def value_at(at: int, level: int) -> tuple[Any, int]:
        mark, at = data[at], at + 1
        if mark == ARRAY and data[at] == TYPED:
            size, start = size_at(at + 3)
            array = np.frombuffer(data, DTYPES[data[at + 1]], size, start)
            return array, start + array.nbytes
        if mark in NUMBERS:
            return NUMBERS[mark].unpack_from(data, at)[0], at + NUMBERS[mark].size
        if mark not in (OBJECT, ARRAY):
            return text_at(at) if mark == STRING else (CONSTANTS[mark], at)
        require(level < MOST_LEVELS, "it is nested too deeply")
        count, at = size_at(at + 1) if data[at] == COUNTED else (None, at)
        items: dict[Any, Any] = {}
        while data[at] not in b"]}" if count is None else len(items) < count:
            key, at = text_at(at) if mark == OBJECT else (len(items), at)
            items[key], at = value_at(at, level + 1)
        return items if mark == OBJECT else list(items.values()), at + (count is None)

    return value_at(0, 0)[0]
