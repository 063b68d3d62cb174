"""Unpickling plain data. Every name in the pickle gets a stand-in, so none of its code runs."""

import datetime
import io
import pickle
import re
import sys
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from treeviz.sources.decoding import decode
from treeviz.sources.files.literals import CONTAINERS, checked_keys


class NeedsTrust(Exception):
    """The pickle names something that would have to be imported and called."""


class Record:
    """Stands in for a class that only the program that wrote the pickle has."""


class _Dtype:
    def __init__(self, code: str, *flags: Any) -> None:
        if not re.fullmatch(r"[biufSU]\d{1,6}", code):
            raise NeedsTrust(f"a NumPy array of type {code}")
        self.real = np.dtype(code)


def _array(data: Any, dtype: _Dtype, shape: Any, order: Any = "C") -> Any:
    return np.frombuffer(bytes(memoryview(data)), dtype.real).reshape(shape, order=order)


def _scalar(dtype: _Dtype, data: Any) -> Any:
    return _array(data, dtype, 1).item() if dtype.real.itemsize else dtype.real.type().item()


def _date(state: Any) -> datetime.date:
    kind: Any = datetime.date if len(state) == 4 else datetime.datetime
    return kind(state).replace()  # type: ignore[no-any-return]  # which checks the fields


def _only_named() -> None:
    """For a class that is passed as an argument, such as a defaultdict's factory."""
    raise ValueError("a class is called in a way that plain data never needs")


STAND_INS: dict[str, Callable[..., Any]] = {
    **{f"builtins.{name}": _only_named for name in ("list", "int", "float", "str", "object")},
    **{f"builtins.{name}": CONTAINERS[name] for name in ("dict", "set", "frozenset")},
    **{f"collections.{n}": CONTAINERS[n] for n in ("OrderedDict", "Counter", "defaultdict")},
    "builtins.bytes": lambda: b"",
    "_codecs.encode": lambda text, encoding: str.encode(text, "latin-1"),
    "copyreg._reconstructor": lambda kind, base, state: kind(*[state] * (state is not None)),
    "datetime.date": _date,
    "datetime.datetime": _date,
    "numpy.dtype": _Dtype,
    "numpy.ndarray": _only_named,
    "numpy.matrix": _only_named,
    "numpy._core.multiarray.scalar": _scalar,
    "numpy._core.multiarray._reconstruct": lambda kind, shape, code: np.empty(0),
    "numpy._core.numeric._frombuffer": _array,
}
OLD_MODULES = {"__builtin__": "builtins", "copy_reg": "copyreg"}


def _checking(code: bytes, keys: slice) -> dict[int, Any]:
    def load(self: Any) -> None:
        checked_keys(self.stack[keys])
        pickle._Unpickler.dispatch[code[0]](self)

    return {code[0]: load}


class PlainUnpickler(pickle._Unpickler):
    """The C unpickler would size its memo, and hash its keys, as a damaged file told it to."""

    stack: list[Any]
    metastack: list[list[Any]]
    read: Callable[[int], bytes]

    def __init__(self, data: bytes, with_records: bool, encoding: str | None) -> None:
        super().__init__(io.BytesIO(data))
        self._with_records, self._encoding = with_records, encoding
        self._room = 4 * len(data)  # calls copy their arguments, and could do so without end

    def find_class(self, module: str, name: str) -> Any:
        module = OLD_MODULES.get(module, module.replace("numpy.core", "numpy._core"))
        if f"{module}.{name}" in STAND_INS:
            return STAND_INS[f"{module}.{name}"]
        if self._with_records and module == "__main__" and not hasattr(sys.modules[module], name):
            return type(name, (Record,), {})
        raise NeedsTrust(f"{module}.{name}")

    def _decode_string(self, value: bytes) -> str | bytes:
        """Python 2 had one type for text and for the memory of an array or a date."""
        before = (self.stack or [[], *self.metastack][-1])[-2:]
        is_memory = any(isinstance(each, _Dtype) or each is _date for each in before)
        return value if is_memory else decode(value, self._encoding or "utf-8")

    def _spend(self, arguments: Any) -> None:
        self._room -= sum(len(own) for own in arguments if hasattr(own, "__len__"))
        if self._room < 0:
            raise ValueError("it unpacks to far more than its size")

    def _reduce(self) -> None:
        arguments = self.stack.pop()
        self._spend(arguments)
        self.stack[-1] = self.stack[-1](*arguments)

    def _build(self) -> None:
        state, target = self.stack.pop(), self.stack[-1]
        self._spend(state)
        if isinstance(target, _Dtype):
            target.real = target.real.newbyteorder(state[1])
        elif isinstance(target, np.ndarray) and target.base is None and not target.size:
            _, shape, dtype, is_fortran, data = state
            array = _array(data, dtype, shape, "F" if is_fortran else "C")
            checked: Any = 1, array.shape, array.dtype, False, array.tobytes()
            target.__setstate__(checked)
        elif isinstance(target, Record):
            for fields in state if isinstance(state, tuple) else [state]:  # slots come second
                vars(target).update(fields or {})
        else:
            raise ValueError("it sets the state of something that has none")

    def _bytearray(self) -> None:
        self.stack.append(self.read(min(int.from_bytes(self.read(8), "little"), sys.maxsize)))

    dispatch: ClassVar[dict[int, Any]] = {
        **pickle._Unpickler.dispatch,
        pickle.REDUCE[0]: _reduce,
        pickle.BUILD[0]: _build,
        pickle.BYTEARRAY8[0]: _bytearray,
        **_checking(pickle.SETITEM, slice(-2, -1)),
        **_checking(pickle.SETITEMS, slice(None, None, 2)),
        **_checking(pickle.DICT, slice(None, None, 2)),
        **_checking(pickle.ADDITEMS, slice(None)),
        **_checking(pickle.FROZENSET, slice(None)),
    }
