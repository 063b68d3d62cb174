"""Putting an exported module together."""

import re
from collections.abc import Callable

import numpy as np

from treeviz.model import Ensemble, Model, Tree
from treeviz.model.arrays import Floats
from treeviz.outputs.exports.code import exportable, gives_anomaly_scores
from treeviz.outputs.exports.python import helpers
from treeviz.outputs.exports.python.trees import Functions, literal

MODULES = "datetime", "enum", "itertools", "math", "re"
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
    body += functions.reader(), helpers.CELL
    body += [helpers.NUMBER.format(helpers.OWN_UNIT * model.schema.counts_time)]
    body += [helpers.COUNT] * functions.counts_time
    body += [helpers.CATEGORY] * bool(functions.categories())
    body += [helpers.REFUSAL] * functions.may_refuse
    head, code = "\n".join(filter(None, constants)), "\n\n\n".join(body)
    used = [name for name in MODULES if re.search(rf"\b{name}\.\w", head + code)]
    imports = "".join(f"import {name}\n" for name in used) + "from collections import namedtuple"
    return f"{DOCSTRING}\n\n{imports}\n\n{head}\n\n\n{code}\n"


def _each_target(parts: list[str]) -> str:
    """A model with several targets answers with a list."""
    return parts[0] if len(parts) == 1 else f"[{', '.join(parts)}]"


def _classes(model: Model) -> list[str]:
    targets, lines = model.targets, []
    if model.is_classifier:
        lines.append(f"CLASSES = {_each_target([literal(own.classes) for own in targets])}")
    if any(own.shown_as for own in targets):
        lines.append(f"CLASS_NAMES = {_each_target([literal(t.class_names) for t in targets])}")
    return lines


def _tree(tree: Tree, functions: Functions) -> list[str]:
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

    public = [helpers.TREE_PREDICT, *[helpers.TREE_PROBA] * tree.has_shares]
    return [*public, functions.of(tree, "tree", fields)]


def _constants(model: Ensemble) -> list[str]:
    rule = model.combining
    if rule.method == "median":
        return [f"WEIGHTS = {literal(np.array(rule.weights, float).tolist())}"]
    firsts = [model.contribution(at)[0].start for at in range(len(model))]
    base = np.array(rule.base, float).tolist()
    return [f"BASE = {literal(base)}", f"FIRST_COLUMNS = {list(map(int, firsts))}"]


def _ensemble(model: Ensemble, functions: Functions) -> list[str]:
    rule, is_median = model.combining, model.combining.method == "median"
    scaled = "z" if rule.divisor == 1 else f"z / {rule.divisor}"
    scaled = scaled if rule.scale == 1 else f"{scaled} * {literal(float(rule.scale))}"
    scaling = f"    raw = [{scaled} for z in raw]\n" * (scaled != "z")
    link = f"def link(raw):\n{scaling}    {helpers.LINKS[rule.link]}"
    names = [f"tree_{at}" for at in range(len(model))]
    trees = [
        functions.of(tree, names[at], _rows(tree.value if is_median else model.contribution(at)[1]))
        for at, tree in enumerate(model)
    ]
    public = _classifier(model) if model.is_classifier else [_regressor(model)]
    raw = helpers.MEDIAN if is_median else helpers.SUM
    return [*public, raw, helpers.ENSEMBLE_APPLY, link, *trees, f"TREES = [{', '.join(names)}]"]


def _rows(values: Floats) -> Callable[[int], str]:
    return lambda node: literal(values[node].tolist())


def _regressor(model: Ensemble) -> str:
    only = "[0]" * (len(model.combining.base) == 1)
    return f"def predict(row):\n    return link(predict_raw(row)){only}"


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
    if gives_anomaly_scores(model):
        return [predict, "def anomaly_score(row):\n    return link(predict_raw(row))[0]"]
    proba = "def predict_proba(row):\n    shares = link(predict_raw(row))\n    return "
    return [predict, proba + _each_target(shares)]
