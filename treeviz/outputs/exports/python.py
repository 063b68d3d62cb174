"""A model as a Python module that needs only the standard library."""

import datetime
import math
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from treeviz.analysis.explaining.decisions import Test, steps
from treeviz.model import Combining, Ensemble, Model, Tree
from treeviz.model.arrays import Floats
from treeviz.model.conditions import Interval
from treeviz.model.finishing import Curve
from treeviz.outputs.exports import python_parts as parts
from treeviz.outputs.exports.code import (
    clock_of,
    column_name,
    comparison,
    exportable,
    gives_anomaly_scores,
    listing,
)

MODULES = "bisect", "datetime", "enum", "itertools", "math", "re"
DOCSTRING = '''\
"""Written by treeviz. Call predict(row), where row maps column names to values.

None and NaN are missing values, except where read says otherwise. A long threshold is the
exact point at which the model's answer changes, once its own rounding is allowed for.
"""'''


def to_python(model: Model) -> str:
    model = exportable(model)
    functions = Functions(model)
    if isinstance(model, Tree):
        fields = "id prediction shares" if model.has_shares else "id prediction"
        constants, body = [], _tree(model, functions)
    else:
        fields, constants, body = "id values", _constants(model), _ensemble(model, functions)
    constants += *_classes(model), functions.categories(), f"Leaf = namedtuple('Leaf', {fields!r})"
    body += functions.reader(), parts.CELL
    body += [parts.NUMBER.format(parts.OWN_UNIT * model.schema.counts_time)]
    body += [parts.COUNT] * functions.counts_time
    body += [parts.CATEGORY] * bool(functions.categories())
    body += [parts.REFUSAL] * functions.may_refuse
    head, code = "\n".join(filter(None, constants)), "\n\n\n".join(body)
    # A pattern that starts with the name is found far sooner than one that starts with \b.
    used = [name for name in MODULES if re.search(rf"{name}(?<!\w{name})\.\w", head + code)]
    imports = "".join(f"import {name}\n" for name in used) + "from collections import namedtuple"
    return f"{DOCSTRING}\n\n{imports}\n\n{head}\n\n\n{code}\n"


def _each_target(answers: list[str]) -> str:
    """A model with several targets answers with a list."""
    return answers[0] if len(answers) == 1 else f"[{', '.join(answers)}]"


def _classes(model: Model) -> list[str]:
    targets, lines = model.targets, []
    if model.is_classifier:
        lines.append(f"CLASSES = {_each_target([literal(own.classes) for own in targets])}")
    if any(own.shown_as for own in targets):
        lines.append(f"CLASS_NAMES = {_each_target([literal(t.class_names) for t in targets])}")
    return lines


def _tree(tree: Tree, functions: "Functions") -> list[str]:
    values = [tree.value_of(index) for index in range(len(tree.targets))]
    chosen = [tree.class_of(index) for index in range(len(values))] if tree.is_classifier else []
    labels = [[literal(label) for label in target.classes or ()] for target in tree.targets]

    def fields(node: int) -> str:
        if not chosen:
            return _each_target([literal(own.item(node, 0)) for own in values])
        classes = [own[codes.item(node)] for own, codes in zip(labels, chosen, strict=True)]
        if not tree.has_shares:
            return _each_target(classes)
        shares = [literal(own[node].tolist()) for own in values]
        return f"{_each_target(classes)}, {_each_target(shares)}"

    public = [parts.TREE_PREDICT, *[parts.TREE_PROBA] * tree.has_shares]
    return [*public, functions.of(tree, "tree", fields)]


def _constants(model: Ensemble) -> list[str]:
    rule = model.combining
    if rule.method == "median":
        return [f"WEIGHTS = {literal(np.array(rule.weights, float).tolist())}"]
    firsts = [model.contribution(at)[0].start for at in range(len(model))]
    base = np.array(rule.base, float).tolist()
    return [f"BASE = {literal(base)}", f"FIRST_COLUMNS = {list(map(int, firsts))}"]


def _ensemble(model: Ensemble, functions: "Functions") -> list[str]:
    rule, is_median = model.combining, model.combining.method == "median"
    names = [f"tree_{at}" for at in range(len(model))]
    trees = []
    for at, tree in enumerate(model):
        values = tree.value if is_median else model.contribution(at)[1]
        trees.append(functions.of(tree, names[at], partial(_row, values)))
    only = "[0]" * (len(rule.base) == 1)
    output = "link(predict_raw(row))"
    output = f"[along(*pair) for pair in zip(INVERSE, {output})]" if rule.inverse else output
    regressor = f"def predict(row):\n    return {output}{only}"
    public = _classifier(model) if model.is_classifier else [regressor]
    raw = parts.MEDIAN if is_median else parts.SUM
    return [
        *public,
        raw,
        parts.ENSEMBLE_APPLY,
        *[f"def link(raw):\n    {_link(rule)}"] * (not rule.folds),
        *_further_steps(model),
        *trees,
        f"TREES = [{', '.join(names)}]",
    ]


def _link(rule: Combining) -> str:
    scaled = "z" if rule.divisor == 1 else f"z / {rule.divisor}"
    scaled = scaled if rule.scale == 1 else f"{scaled} * {literal(float(rule.scale))}"
    return f"raw = [{scaled} for z in raw]\n    " * (scaled != "z") + parts.LINKS[rule.link]


def _response(rule: Combining) -> str:
    """As ``Combining.response``, a list."""
    if rule.method != "vote":
        return "raw"
    factor = literal(rule.scale * (len(rule.base) - 1))
    is_two = len(rule.base) == 2
    return f"[raw[1] * {factor} - raw[0] * {factor}]" if is_two else f"[z * {factor} for z in raw]"


def _further_steps(model: Ensemble) -> list[str]:
    """The functions and the tables that calibrate, or that undo the target's transform."""
    rule, rows = model.combining, list[str]()
    functions: dict[str, str] = {}  # each one's name, by its body
    curves: list[Curve] = list(rule.inverse)
    for (trees, own), (_, base, calibration, *_) in zip(rule.by_fold(), rule.folds, strict=True):
        answers = f"return {_response(own)}" if calibration.reads == "score" else _link(own)
        shares = "both" if len(calibration.curves) == 1 else "normalised"
        shares = "softmax" if calibration.softmax and shares != "both" else shares
        functions.setdefault(answers, f"answers_{len(rows)}")
        shares = functions.setdefault((parts.SHARES | parts.LINKS)[shares], shares)
        fields = trees.start, trees.stop, literal(base), functions[answers]
        rows.append(
            f"    ({', '.join(map(str, fields))}, {literal(calibration.curves)}, {shares}),"
        )
        curves += calibration.curves
    if not curves:
        return []
    steps = {kind: parts.STEPS[kind] for curve in curves for kind, _ in curve}
    table = ["STEPS = {", *(f"    {kind!r}: {own[0]}," for kind, own in steps.items()), "}"]
    table += ["FOLDS = [", *rows, "]"] if rows else [f"INVERSE = {literal(rule.inverse)}"]
    return [
        *(f"def {name}(raw):\n    {body}" for body, name in functions.items()),
        *dict.fromkeys(needed for _, needed in steps.values() if needed),
        parts.ALONG,
        "\n".join(table),
    ]


def _chooser(rule: Combining) -> str:
    """``predict``, where a cut-off or calibrated probabilities choose the class."""
    if rule.cutoff is None:
        return "shares = predict_proba(row)\n    return CLASSES[shares.index(max(shares))]"
    at, probability, score = rule.cutoff
    test = f"predict_proba(row)[{at}] >= {literal(probability)}"
    if score is not None:
        test = f"{'-' * (at == 0)}{_response(rule)}[0] >= {literal(score)}"
    choice = f"return CLASSES[{at} if {test} else {1 - at}]"
    return "raw = predict_raw(row)\n    " * (score is not None) + choice


def _row(values: Floats, node: int) -> str:
    return literal(values[node].tolist())


def _classifier(model: Ensemble) -> list[str]:
    rule, choices, shares = model.combining, [], []
    for target in range(len(model.targets)):
        classes = "CLASSES" if len(model.targets) == 1 else f"CLASSES[{target}]"
        columns = model.columns_of(target)
        start, stop = columns.start, columns.stop
        if model.is_binary:
            passes = f"{'>=' if rule.tie_to_second else '>'} {literal(float(rule.threshold))}"
            choices.append(f"{classes}[1 if raw[{start}] {passes} else 0]")
            shares.append(f"[1 - shares[{start}], shares[{start}]]")
        else:
            part = f"[{start}:{stop}]" * (len(model.targets) > 1)
            choices.append(f"{classes}[raw{part}.index(max(raw{part}))]")
            shares.append(f"shares{part}")
    raw = "predict_raw(row)"
    if rule.divisor > 1 and not model.is_binary:  # dividing can round two sums to a tie
        raw = f"[z / {rule.divisor} for z in {raw}]"
    predict = f"def predict(row):\n    raw = {raw}\n    return {_each_target(choices)}"
    if rule.cutoff or rule.folds:
        predict = f"def predict(row):\n    {_chooser(rule)}"
    if rule.folds:
        return [predict, parts.CALIBRATED]
    if gives_anomaly_scores(model):
        return [predict, "def anomaly_score(row):\n    return link(predict_raw(row))[0]"]
    proba = "def predict_proba(row):\n    shares = link(predict_raw(row))\n    return "
    return [predict, proba + _each_target(shares)]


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
        optional = self._model.optional_features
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
