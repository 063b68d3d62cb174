"""Calibration and inverse transforms as SQL. Each gives NULL for NULL."""

from collections.abc import Sequence
from itertools import pairwise

from treeviz.model.finishing import Calibration, Curve, FinalStep
from treeviz.outputs.exports.sql.dialects import Dialect

# Several engines raise an error where EXP would overflow or underflow.
EXP = "EXP(CASE WHEN {0} > 700 THEN 700 WHEN {0} < -700 THEN -700 ELSE {0} END)"
SIGMOID = f"1 / (1 + {EXP.format('-{0}')})"
FORMS = {
    "linear": "{0} * {1} + {2}",
    "exp": EXP,
    "expm1": f"{EXP} - 1",
    "square": "{0} * {0}",
    "sinh": "(EXP({0}) - EXP(-{0})) / 2",
    "sigmoid": SIGMOID,
    "log": "LN({0} + {1})",
    "logit": "LN(({0} + {1}) / (1 - {0} + {1}))",
    "clip": "CASE WHEN {0} < {1} THEN {1} WHEN {0} > {2} THEN {2} ELSE {0} END",
}


def along(curve: Curve, x: str, dialect: Dialect) -> str:
    for step in curve:
        x = f"({_stepped(step, x, dialect)})"
    return x


def calibrated(calibration: Calibration, answers: Sequence[str], dialect: Dialect) -> list[str]:
    """Each class's probability."""
    found = [along(own, x, dialect) for own, x in zip(calibration.curves, answers, strict=True)]
    if len(found) == 1:
        return [f"(1 - {found[0]})", found[0]]
    if calibration.softmax:
        return [f"1 / ({' + '.join(EXP.format(f'{x} - {own}') for x in found)})" for own in found]
    total, even = " + ".join(found), dialect.double(1 / len(found))
    # Where the total is 0 the classes share evenly, and a NULL stays one.
    return [f"COALESCE({own} / NULLIF({total}, 0), {even} + 0 * {answers[0]})" for own in found]


def _stepped(step: FinalStep, x: str, dialect: Dialect) -> str:
    kind, numbers = step
    if kind in FORMS:
        return FORMS[kind].format(x, *map(dialect.double, numbers))
    if kind == "isotonic":
        return _interpolated(x, numbers, dialect)
    upper = _box_cox(x, numbers[0], dialect)
    if kind == "box-cox":
        return upper
    lower = _box_cox(f"-{x}", 2 - numbers[0], dialect)
    return f"CASE WHEN {x} >= 0 THEN {upper} - 1 ELSE 1 - {lower} END"


def _box_cox(x: str, power: float, dialect: Dialect) -> str:
    if not power:
        return f"EXP({x})"
    base = f"1 + {dialect.double(power)} * {x}"
    return f"CASE WHEN {base} > 0 THEN POWER({base}, {dialect.double(1 / power)}) END"


def _interpolated(x: str, numbers: Sequence[float], dialect: Dialect) -> str:
    knots, double = list(zip(numbers[::2], numbers[1::2], strict=True)), dialect.double
    lines = [f"CASE WHEN {x} < {double(knots[0][0])} THEN {double(knots[0][1])}"]
    for (left, low), (right, high) in pairwise(knots):
        rise = f"{double((high - low) / (right - left))} * ({x} - {double(left)}) + "
        lines.append(f"WHEN {x} < {double(right)} THEN {rise * (high != low)}{double(low)}")
    return "\n".join([*lines, f"WHEN {x} IS NOT NULL THEN {double(knots[-1][1])} END"])
