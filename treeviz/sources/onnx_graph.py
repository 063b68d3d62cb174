"""What an ONNX graph does to rows before they reach its trees."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto

from treeviz.errors import ModelError
from treeviz.model import Feature
from treeviz.model.arrays import Array
from treeviz.sources.derived import INVALID, OTHER, Derived, rounded

MAX_VALUES = 1_000_000  # that the graph works out for one row
ARITHMETIC = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide}
WHOLE = TensorProto.INT32, TensorProto.INT64
FRACTIONAL = TensorProto.FLOAT, TensorProto.DOUBLE
EXACT = *WHOLE, TensorProto.STRING  # these have no missing value


def array_of(tensor: TensorProto) -> Array:
    if tensor.data_location == TensorProto.EXTERNAL or tensor.external_data:
        raise ModelError(
            f"The tensor {tensor.name!r} is kept in another file, which treeviz never opens. "
            "Save the model again with save_as_external_data=False."
        )
    return np.asarray(onnx.numpy_helper.to_array(tensor))


def attributes_of(node: onnx.NodeProto) -> dict[str, Any]:
    found = {}
    for own in node.attribute:
        value = array_of(own.t) if own.HasField("t") else onnx.helper.get_attribute_value(own)
        value = [text.decode() for text in value] if own.strings else value
        found[own.name.removesuffix("_as_tensor")] = own.s.decode() if own.s else value
    return found


def named(given: dict[str, Any], start: str) -> Any:
    """The attribute whose name goes on with its type, as in ``keys_strings``."""
    return next((given[name] for name in given if name.startswith(start)), None)


class GraphInputs:
    """Follows one row through the graph. A tensor is an array of Derived, with one row."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self.constants = {own.name: array_of(own) for own in graph.initializer}
        self.features: list[Feature] = []
        self.tensors: dict[str, Array] = {}
        self.obstacle, self.n_columns, self._room = "", 0, MAX_VALUES
        self._kinds: dict[str, int] = {}
        inputs = [own for own in graph.input if own.name not in self.constants]
        for own in inputs:
            self._add_input(own, has_name=len(inputs) > 1)
        for node in graph.node:
            if node.op_type == "Constant" and "value" in (given := attributes_of(node)):
                self.constants[node.output[0]] = given["value"]
            elif self.tensors.keys() & set(node.input) and "TreeEnsemble" not in node.op_type:
                self._follow(node)

    def _spend(self, n_values: int) -> None:
        self._room -= n_values
        if self._room < 0:
            raise ModelError(
                f"The graph works out more than {MAX_VALUES:,} values for a row, which is "
                "treeviz's limit. Convert the trees without the steps before them."
            )

    def _add_input(self, given: onnx.ValueInfoProto, has_name: bool) -> None:
        kind, sizes = given.type.tensor_type.elem_type, given.type.tensor_type.shape.dim
        shape = [1, *(size.dim_value for size in sizes[1:])]
        if not sizes or len(shape) > 2 or shape[-1] < 1 or kind not in EXACT + FRACTIONAL:
            self.obstacle = self.obstacle or f"input {given.name!r}"
            return
        self._spend(shape[-1])
        start, gap = len(self.features), INVALID if kind in EXACT else None
        key = given.name if has_name and shape[-1] == 1 else None
        self.n_columns += shape[-1]
        for at in range(start, self.n_columns):
            self.features.append(Feature(key or f"x{at}", key, at, whole=kind in WHOLE))
        values = np.array([Derived(at, gap=gap) for at in range(start, self.n_columns)])
        self.tensors[given.name] = _stored(values.reshape(shape), kind)
        self._kinds[given.name] = kind

    def _follow(self, node: onnx.NodeProto) -> None:
        if node.domain in ("", "ai.onnx", "ai.onnx.ml"):
            given = attributes_of(node)
            with suppress(LookupError, TypeError, ValueError):
                values, kind = self._result(node, given)
                if len(values) == 1 and kind in EXACT + FRACTIONAL:
                    self._room -= values.size
                    self.tensors[node.output[0]], self._kinds[node.output[0]] = values, kind
        self._spend(0)
        if node.output[0] not in self.tensors:
            self.obstacle = self.obstacle or node.op_type

    def _result(self, node: onnx.NodeProto, given: dict[str, Any]) -> tuple[Array, int]:
        """A step that cannot be followed ends in an error that ``_follow`` expects."""
        name, values, kind = node.op_type, self.tensors[node.input[0]], self._kinds[node.input[0]]
        second: Any = self.constants.get(node.input[-1])
        if name in ("Identity", "Flatten") and given.get("axis", 1) == 1:
            return values if name == "Identity" else values.reshape(1, -1), kind
        if name == "Reshape" and second[0] in (-1, 0):
            return values.reshape(1, *second[1:]), kind
        if name == "Concat" and given["axis"] % values.ndim:
            self._spend(sum(self.tensors[own].size for own in node.input))
            return np.concatenate([self.tensors[own] for own in node.input], given["axis"]), kind
        if name == "Gather" and given.get("axis") == 1:
            return values.take(second, 1), kind
        if name == "ArrayFeatureExtractor" and values.ndim == 2:
            return values.take(second.ravel(), 1), kind
        if name == "Cast" and kind != TensorProto.STRING != given["to"]:
            if kind in WHOLE or given["to"] not in WHOLE:
                return _stored(values, given["to"]), given["to"]
        elif name in ARITHMETIC and kind not in WHOLE:
            return _stored(_stepped(values, ARITHMETIC[name], second), kind), kind
        elif name == "Scaler":
            moved = _stored(_stepped(values, np.subtract, given["offset"]), kind)
            scaled = _stepped(moved, np.multiply, given["scale"])
            return _stored(scaled, TensorProto.FLOAT), TensorProto.FLOAT
        elif name == "Imputer" and np.isnan(given["replaced_value_float"]):
            return _each(Derived.filled, values, given["imputed_value_floats"]), kind
        elif name == "OneHotEncoder" and kind in EXACT:
            keys, other = named(given, "cats_"), 0.0 if given.get("zeros", 1) else INVALID
            self._spend(values.size * len(keys) ** 2 // 10)
            cold = dict.fromkeys(keys, 0.0)
            read = [self._listed(own, keys, other) for own in values.flat]
            hot = [[_looked_up(own, cold | {key: 1.0}, other) for key in keys] for own in read]
            return np.array(hot).reshape(*values.shape, -1), TensorProto.FLOAT
        elif name == "LabelEncoder" and kind in EXACT:
            is_whole = "values_int64s" in given
            codes = given["values_int64s" if is_whole else "values_floats"]
            table = dict(zip(named(given, "keys_"), codes, strict=True))
            other = given.get("default_int64", -1) if is_whole else given.get("default_float", 0.0)
            self._spend(values.size * len(table))
            found = _each(lambda own: _looked_up(self._listed(own, table), table, other), values)
            return found, TensorProto.INT64 if is_whole else TensorProto.FLOAT
        raise LookupError(name)

    def _listed(self, read: Derived, keys: Iterable[Any], other: Any = OTHER) -> Derived:
        """A raw column is read as these categories. ``other`` is what its other values become."""
        if read.table:
            return read
        keys = [int(key) if isinstance(key, float) and key.is_integer() else key for key in keys]
        is_exact = all(isinstance(key, int) and abs(key) < 2**24 for key in keys)
        if read.steps and not (is_exact and all(step is rounded for step, _ in read.steps)):
            raise ValueError("a number is tested for equality after arithmetic")
        raw = self.features[read.feature]
        own = replace(raw, categories=tuple(keys), is_closed=other is INVALID)
        if raw.categories is None and isinstance(keys[0], str):
            self.features[read.feature] = own  # text is never read as a number
        elif own not in self.features:
            self.features.append(own)
        return Derived(self.features.index(own), (*keys, OTHER), read.gap)

    def given_to(
        self, node: onnx.NodeProto, width: int, tested: Mapping[int, set[float]]
    ) -> tuple[list[Derived], dict[int, Derived], str]:
        """A tree operator's columns, those that it tests for equality, and any step in the way."""
        obstacle = self.obstacle or "tests for equality"
        with suppress(KeyError, ValueError):
            read = list(self.tensors[node.input[0]].flat)
            return read, {at: self._listed(read[at], sorted(tested[at])) for at in tested}, ""
        self._spend(width)
        read = [Derived(len(self.features) + at) for at in range(width)]
        self.features += (Feature(f"{node.input[0]}[{at}]") for at in range(width))
        return read, {at: self._listed(read[at], sorted(tested[at])) for at in tested}, obstacle


def _looked_up(read: Derived, table: Mapping[Any, Any], other: Any) -> Derived:
    found = read.mapped(lambda value: table.get(value, other))
    return found.mapped(lambda value: None if value != value else value)


def _each(function: Callable[..., Derived], values: Array, *more: Any) -> Array:
    more = tuple(np.broadcast_to(own, values.shape) for own in more)
    return np.asarray(np.frompyfunc(function, 1 + len(more), 1)(values, *more))


def _stepped(values: Array, operation: Callable[..., Any], numbers: Any) -> Array:
    return _each(lambda own, number: own.stepped(operation, number), values, numbers)


def _stored(values: Array, kind: int) -> Array:
    return _stepped(values, rounded, 0) if kind == TensorProto.FLOAT else values
