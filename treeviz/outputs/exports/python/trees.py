"""Reading a row, and one tree as a function, in Python source."""

import datetime
import math
from collections.abc import Callable
from typing import Any

from treeviz.analysis.explaining.decisions import Test, steps
from treeviz.model import Model, Tree
from treeviz.model.conditions import Interval
from treeviz.outputs.exports.code import (
    clock_of,
    column_name,
    comparison,
    listing,
)


def literal(value: Any) -> str:
    """Source for a label, a number, or a list or tuple of them."""
    if isinstance(value, list | tuple):
        items = ", ".join(map(literal, value))
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
    if isinstance(value, float):
        return repr(float(value)) if math.isfinite(value) else f"float('{value}')"
    if isinstance(value, datetime.date):
        kind = "datetime" if isinstance(value, datetime.datetime) else "date"
        return f"datetime.{kind}.fromisoformat({value.isoformat()!r})"
    return repr(str(value) if isinstance(value, str) else value)


class Functions:
    """Writes the trees of one model. Each takes ``x``, the row as ``read`` gives it."""

    def __init__(self, model: Model) -> None:
        self._model, self._schema = model, model.schema
        self._keys: dict[int, str] = {}
        taken: set[str] = set()
        for index in model.used_features:
            name = model.schema[index].name
            while name in taken:  # two features may read one column
                name += "′"
            taken.add(name)
            self._keys[index] = literal(name)
        self.may_refuse = self.counts_time = False

    def categories(self) -> str:
        lines = [
            f"    {key}: {literal(known)},"
            for index, key in self._keys.items()
            if (known := self._schema[index].categories) is not None
        ]
        return "\n".join(["CATEGORIES = {", *lines, "}", "MISSING = math.nan"]) if lines else ""

    def reader(self) -> str:
        optional = self._model.optional_features if isinstance(self._model, Tree) else set()
        lines = ["def read(row):", '    """The values that the model tests."""', "    return {"]
        for index, key in self._keys.items():
            feature = self._schema[index]
            value = f"cell(row, {literal(column_name(feature))}"
            value += ", required=False)" if index in optional else ")"
            value = self._counted(value, index)
            options = f", also_missing={literal(feature.also_missing)}" * bool(feature.also_missing)
            options += f", fill={literal(feature.fill)}" * (feature.fill is not None)
            options += f", rounding=math.{feature.rounding}" * bool(feature.rounding)
            if feature.categories is None or options:
                value = f"number({value}{options})"
            if feature.categories is not None:
                none = ", none=None" * (None in feature.codes)
                value = f"category({value}, CATEGORIES[{key}]{none})"
            lines.append(f"        {key}: {value},")
        return "\n".join([*lines, "    }"])

    def _counted(self, value: str, index: int) -> str:
        if (clock := clock_of(self._model, index)) is None:
            return value
        self.counts_time, feature = True, self._schema[index]
        unit = f"months={clock.months}" if clock.months else "{}, {}".format(*clock.ratio)
        return f"count({value}, {unit}{', nat=math.nan' * bool(feature.clock)})"

    def of(self, tree: Tree, name: str, fields: Callable[[int], str]) -> str:
        """A function that returns a Leaf with the id and ``fields`` of the node where x ends."""
        lines = [f"def {name}(x):"]
        for depth, tests, action, node in steps(tree):
            indent = "    " * (depth + 1)
            if tests:
                lines.append(f"{indent}if {self._test(*tests)}:")
                indent += "    "
            if action == "answer":
                lines.append(f"{indent}return Leaf({tree.ids.item(node)}, {fields(node)})")
            elif action == "refuse":
                key = self._keys[tree.splits.feature.item(node)]
                lines.append(f"{indent}raise no_branch(x, {key})")
                self.may_refuse = True
        return "\n".join(lines)

    def _test(self, test: Test) -> str:
        value = f"x[{self._keys[test.feature]}]"
        if isinstance(test, Interval):
            passes, missing = comparison(test), f"math.isnan({value})"
            if isinstance(passes, bool):
                return str(passes) if passes == test.missing else "not " * passes + missing
            return f"{value} {passes[0]} {passes[1]!r}" + f" or {missing}" * test.missing
        feature = self._schema[test.feature]
        named = [literal((feature.categories or ())[code]) for code in listing(test, feature)]
        named += ["MISSING"] * (test.missing != test.unseen)
        if len(named) < 2:
            sign = ("is", "is not") if named in (["None"], ["MISSING"]) else ("==", "!=")
            return f"{value} {sign[test.unseen]} {named[0]}" if named else str(test.unseen)
        return f"{value} {'not ' * test.unseen}in {{{', '.join(named)}}}"
