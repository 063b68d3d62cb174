"""From an ensemble's leaves to its answers, written once for all three languages.

The notation is a little of Python with C's types, which each language's ``RULES`` rewrite. ``let``
declares a variable, and ``$`` marks a name of the file's own. It never holds a user's text.
"""

from collections.abc import Sequence
from typing import NamedTuple

from treeviz.model import Combining, Ensemble
from treeviz.model.finishing import Curve, Fold
from treeviz.outputs.exports.code import gives_anomaly_scores

LINKS = {
    "sigmoid": "exp(min({x}, 0)) / (1 + exp(-abs({x})))",
    "exp": "exp({x})",
    "softplus": "max({x}, 0) + log1p(exp(-abs({x})))",
    "signed square": "{x} * abs({x})",
    "step": "1.0 if {x} > 0 else 0.0",
    "isolation": "-pow(2, -{x})",
}
STEPS = {
    "linear": "{x} * {0} + {1}",
    "exp": "exp({x})",
    "expm1": "expm1({x})",
    "square": "{x} * {x}",
    "sinh": "sinh({x})",
    "sigmoid": LINKS["sigmoid"],
    "log": "log({x} + {0})",
    "logit": "log({x} + {0}) - log(1 - {x} + {0})",
    "clip": "{x} if isnan({x}) else min(max({x}, {0}), {1})",
    "box-cox": "$box_cox({x}, {0})",
    "yeo-johnson": "$box_cox({x}, {0}) - 1 if {x} >= 0 else 1 - $box_cox(-{x}, 2 - {0})",
    "isotonic": "$isotonic({x}, {0}, {1})",
}

NOTATION = """\
def double $filled(double value, double fill):
    return fill if isnan(value) else value

def double $missing_between(double value, double low, double high):
    return nan if low <= value and value <= high else value

def double $by_floor(double value):
    return floor(value) if abs(value) < inf else value

def double $by_trunc(double value):
    return trunc(value) if abs(value) < inf else value

def void $add(int start, int stop, $values *x, double *out):
    for at in range(start, stop):
        let $leaf leaf = $TREES[at](x)
        for column in range(0, $WIDTHS[at]):
            out[$FIRST_COLUMNS[at] + column] += leaf.values[column]

def int $largest(const double *scores, int start, int stop):
    let int best = start
    for at in range(start, stop):
        best = at if scores[at] > scores[best] else best
    return best - start

def void $softmax(double *out, int count):
    let double most = out[$largest(out, 0, count)]
    for at in range(0, count):
        out[at] = exp(out[at] - most)
    $normalise(out, count)

def void $normalise(double *out, int count):
    let double total = 0.0
    for at in range(0, count):
        total += out[at]
    for at in range(0, count):
        out[at] = 1.0 / count if total == 0 else out[at] / total

def void $sort(double *values, double *weights, int count):
    for last in range(1, count):
        let double value = values[last]
        let double weight = weights[last]
        let int at = last
        while at > 0 and values[at - 1] > value:
            values[at] = values[at - 1]
            weights[at] = weights[at - 1]
            at -= 1
        values[at] = value
        weights[at] = weight

def double $median(double *values, double *weights, int count):
    $sort(values, weights, count)
    for at in range(1, count):
        weights[at] += weights[at - 1]
    let int middle = 0
    while middle < count - 1 and weights[middle] < weights[count - 1] / 2:
        middle += 1
    return values[middle]

def double $box_cox(double x, double power):
    if power * x == -1:
        return 0.0 if power > 0 else inf
    if power == 0:
        return exp(x)
    return nan if power * x < -1 else exp(log1p(power * x) / power)

def double $isotonic(double x, const double *knots, int count):
    let int at = 0
    while at + 2 < count and knots[at + 2] <= x:
        at += 2
    if at + 2 == count or x < knots[0]:
        return knots[at + 1]
    let double slope = (knots[at + 3] - knots[at + 1]) / (knots[at + 2] - knots[at])
    return slope * (x - knots[at]) + knots[at + 1]"""
FUNCTIONS = {own.split("$")[1].split("(")[0]: own for own in NOTATION.split("\n\n")}


class Entry(NamedTuple):
    """A function that the file offers. Its steps turn ``x`` into the array ``out``."""

    name: str
    kind: str  # C's type for an item of ``out``
    size: int
    steps: Sequence[str]  # none for a single tree, whose leaf holds the answer
    result: str  # for a language that returns it: an expression, or the leaf's field


def each_target(answers: Sequence[str]) -> str:
    """A model with several targets answers with a list."""
    return answers[0] if len(answers) == 1 else f"[{', '.join(answers)}]"


class Arithmetic:
    """One ensemble's ``entries``, with the ``functions`` and ``tables`` that they may use."""

    def __init__(self, model: Ensemble, columns: Sequence[slice]) -> None:
        self._model, self._rule, self._width = model, model.combining, len(model.combining.base)
        self.functions: dict[str, str] = {}
        self.tables: dict[str, tuple[str, Sequence[float]]] = {
            "FIRST_COLUMNS": ("int", [int(own.start) for own in columns]),
            "WIDTHS": ("int", [int(own.stop - own.start) for own in columns]),
            "WEIGHTS": ("double", list(map(float, self._rule.weights))),
        }
        self._define("score", self._score(self._rule, range(len(model))))
        ids = [f"for at in range(0, {len(model)}):", "    out[at] = $TREES[at](x).id"]
        self.entries = [
            *(self._classifier() if model.is_classifier else [self._regressor()]),
            Entry("predict_raw", "double", self._width, ["$score(x, out)"], "out"),
            Entry("apply", "long", len(model), ids, "out"),
        ]

    def _define(self, name: str, steps: list[str]) -> None:
        self.functions[name] = "\n    ".join(
            [f"def void ${name}($values *x, double *out):", *steps]
        )

    def _each(self, formula: str, array: str = "out") -> list[str]:
        items = [f"{array}[{at}]" for at in range(self._width)]
        return [f"{item} = {formula.format(x=item)}" for item in items]

    def _score(self, rule: Combining, trees: range) -> list[str]:
        if rule.method != "median":
            base = [f"out[{at}] = {float(own)}" for at, own in enumerate(rule.base)]
            return [*base, f"$add({trees.start}, {trees.stop}, x, out)"]
        return [
            *(f"let double {name}[{len(trees)}]" for name in ("values", "weights")),
            f"for at in range(0, {len(trees)}):",
            "    values[at] = $TREES[at](x).values[0]",
            "    weights[at] = $WEIGHTS[at]",
            f"out[0] = $median(values, weights, {len(trees)})",
        ]

    def _link(self, rule: Combining) -> list[str]:
        scaled = "{x}" + f" / {rule.divisor}" * (rule.divisor != 1)
        scaled += f" * {float(rule.scale)}" * (rule.scale != 1)
        steps = self._each(scaled) if scaled != "{x}" else []
        if rule.link == "softmax":
            steps.append(f"$softmax(out, {self._width})")
        elif rule.link == "sort":
            steps += f"let double unused[{self._width}]", f"$sort(out, unused, {self._width})"
        elif rule.link != "identity":
            steps += self._each(LINKS[rule.link])
        return steps

    def _response(self, rule: Combining, array: str) -> list[str]:
        """As ``Combining.response``. Of two classes, the last column has it."""
        if rule.method != "vote":
            return []
        votes = self._each(f"{{x}} * {float(rule.scale * (self._width - 1))}", array)
        return votes + [f"{array}[1] -= {array}[0]"] * (self._width == 2)

    def _along(self, curves: Sequence[Curve]) -> list[str]:
        """The last columns, each through its own curve."""
        steps = []
        for at, curve in enumerate(curves, self._width - len(curves)):
            for kind, numbers in curve:
                given: Sequence[object] = (numbers := tuple(map(float, numbers)))
                if kind == "isotonic":
                    self.tables[name := f"KNOTS_{len(self.tables) - 3}"] = "double", numbers
                    given = f"${name}", len(numbers)
                steps.append(f"out[{at}] = {STEPS[kind].format(*given, x=f'out[{at}]')}")
        return steps

    def _regressor(self) -> Entry:
        steps = ["$score(x, out)", *self._link(self._rule), *self._along(self._rule.inverse)]
        return Entry("predict", "double", self._width, steps, "out" + "[0]" * (self._width == 1))

    def _classifier(self) -> list[Entry]:
        model, rule = self._model, self._rule
        count, size = len(model.targets), sum(own.width for own in model.targets)
        steps = ["$score(x, out)", *self._link(rule)]
        if gives_anomaly_scores(model):
            second = Entry("anomaly_score", "double", 1, steps, "out[0]")
        else:
            steps += _both(count) * model.is_binary
            self._define("probabilities", self._calibrated(size) if rule.folds else steps)
            items = (f"out[{at}]" for at in range(size))
            parts = [f"[{', '.join(next(items) for _ in range(t.width))}]" for t in model.targets]
            result = "out" if count == 1 else each_target(parts)
            second = Entry("predict_proba", "double", size, ["$probabilities(x, out)"], result)
        classes = [f"CLASSES{f'[{at}]' * (count > 1)}[out[{at}]]" for at in range(count)]
        return [Entry("predict", "int", count, self._choice(), each_target(classes)), second]

    def _calibrated(self, size: int) -> list[str]:
        rule, loop = self._rule, f"for at in range(0, {size}):"
        steps = [f"let double own[{size}]", loop, "    out[at] = 0.0"]
        for at, (fold, (trees, own)) in enumerate(zip(rule.folds, rule.by_fold(), strict=True)):
            self._define(f"fold_{at}", self._score(own, trees) + self._fold(fold, own))
            steps += f"$fold_{at}(x, own)", loop, "    out[at] += own[at]"
        return [*steps, loop, f"    out[at] /= {len(rule.folds)}"]

    def _fold(self, fold: Fold, rule: Combining) -> list[str]:
        curves, reads, is_softmax = fold.calibration
        steps = self._response(rule, "out") if reads == "score" else self._link(rule)
        steps += self._along(curves)
        if len(curves) == 1:
            return steps + (_both(1) if self._width == 1 else ["out[0] = 1 - out[1]"])
        return [*steps, f"${'softmax' if is_softmax else 'normalise'}(out, {self._width})"]

    def _choice(self) -> list[str]:
        """As ``Ensemble.prediction``, but it gives each target's class by its position."""
        model, rule = self._model, self._rule
        steps = [f"let double raw[{self._width}]", "$score(x, raw)"]
        if rule.cutoff and rule.cutoff.score is not None:
            at, least = rule.cutoff.position, rule.cutoff.score
            test = f"{'-' * (at == 0)}raw[{self._width - 1}] >= {float(least)}"
            return [*steps, *self._response(rule, "raw"), f"out[0] = {at} if {test} else {1 - at}"]
        if rule.cutoff or rule.folds:
            size = model.targets[0].width
            choice = f"$largest(shares, 0, {size})"
            if rule.cutoff:
                at, least, _ = rule.cutoff
                choice = f"{at} if shares[{at}] >= {float(least)} else {1 - at}"
            return [f"let double shares[{size}]", "$probabilities(x, shares)", f"out[0] = {choice}"]
        if model.is_binary:
            passes = f"{'>=' if rule.tie_to_second else '>'} {float(rule.threshold)}"
            return steps + [f"out[{t}] = 1 if raw[{t}] {passes} else 0" for t in range(self._width)]
        if rule.divisor > 1:  # dividing can round two sums to a tie
            steps += self._each(f"{{x}} / {rule.divisor}", "raw")
        ranges = enumerate(map(model.columns_of, range(len(model.targets))))
        return steps + [f"out[{t}] = $largest(raw, {own.start}, {own.stop})" for t, own in ranges]


def _both(count: int) -> list[str]:
    """From each target's share of its second class to both shares, last first to spare the rest."""
    pairs = ((f"out[{2 * t + 1}] = out[{t}]", f"out[{2 * t}] = 1 - out[{t}]") for t in range(count))
    return [step for pair in reversed(list(pairs)) for step in pair]
