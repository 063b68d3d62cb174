"""Tests that are written as text or as keys: ``'<=3'``, ``'sex = male'``, ``('a', 'b')``."""

import math
import re
from collections.abc import Sequence
from typing import Any

from treeviz.model.labels import Label, is_missing, label_text
from treeviz.sources.handwritten.drafts import (
    Branch,
    Fault,
    FeatureName,
    Groups,
    Threshold,
    label_of,
    shown,
)

Test = tuple[Threshold | Groups, Sequence[Branch]]

SIGN = re.compile(r"<=|>=|==|!=|[<>=≤≥≠]")
NUMBER = re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|inf)", re.IGNORECASE)
SPELLINGS = {"≤": "<=", "≥": ">=", "≠": "!=", "=": "=="}
OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
TRUTHS = dict.fromkeys(("1", "true", "yes", "y", "t", "是"), True)
TRUTHS |= dict.fromkeys(("0", "false", "no", "n", "f", "否"), False)


def comparison(feature: FeatureName, sign: str, operand: Any, holds: Branch, fails: Branch) -> Test:
    """``feature sign operand``. For "==" and "!=" the operand is a group of categories."""
    if sign in ("==", "!="):
        groups = [operand, ()] if sign == "==" else [(), operand]
        return Groups(feature, groups, unseen=int(sign == "==")), (holds, fails)
    if math.isnan(operand):
        raise Fault("has a threshold that is not a number. Give it one.")
    branches = (holds, fails) if sign[0] == "<" else (fails, holds)
    return Threshold(feature, operand, strict=sign in ("<", ">=")), branches


def parts_of(text: Any) -> tuple[str, str, Any] | None:
    """What stands before the sign, the sign, and the operand as ``comparison`` takes it."""
    found = SIGN.search(text) if isinstance(text, str) else None
    if not found:
        return None
    sign = SPELLINGS.get(found[0], found[0])
    before, after = text[: found.start()].strip(), text[found.end() :].strip()
    if sign not in ("==", "!="):
        return (before, sign, float(after)) if NUMBER.fullmatch(after) else None
    is_quoted = len(after) > 1 and after[0] == after[-1] and after[0] in "'\""
    return before, sign, (after[1:-1] if is_quoted else after,)


def written_test(text: Any, holds: Branch, fails: Branch) -> Test | None:
    """A whole test, such as ``'km <= 2.5'``."""
    parts = parts_of(text.rstrip("?？ ") if isinstance(text, str) else None)
    return comparison(*parts, holds, fails) if parts and parts[0] else None


def truth_of(key: Any) -> bool | None:
    return TRUTHS.get(label_text(label_of(key)).lower()) if not isinstance(key, tuple) else None


def keyed_test(feature: FeatureName, keys: Sequence[Any], branches: Sequence[Branch]) -> Test:
    """A feature with a key on each edge.

    Signs count only if together they make a test: "<=30", "31…40" and ">40" are categories.
    """
    if isinstance(keys[0], str) and SIGN.search(keys[0]):
        parts = [parts_of(key) for key in keys]
        signed = [part[1:] for part in parts if part and part[0] in ("", str(feature))]
        if len(signed) == len(keys) == 2 and signed[1] == (OPPOSITES[signed[0][0]], signed[0][1]):
            return comparison(feature, *signed[0], *branches)
        if len(signed) == len(keys) and all(sign == "==" for sign, _ in signed):
            keys = [operand for _, operand in signed]
    return _grouped(feature, keys), branches


def members_of(key: Any) -> list[Label]:
    if isinstance(key, set | frozenset):
        return sorted(map(label_of, key), key=repr)
    return list(map(label_of, key)) if isinstance(key, tuple | list) else [label_of(key)]


def _grouped(feature: FeatureName, keys: Sequence[Any]) -> Groups:
    """None takes the values that no key lists, and NaN the missing ones."""
    groups: list[list[Label]] = []
    branch_of: dict[Label, int] = {}
    for branch, key in enumerate(keys):
        groups.append([])
        for label in dict.fromkeys(members_of(key)):
            if not is_missing(label):
                groups[-1].append(label)
            elif label is not None:
                label = math.nan  # one object, so that it equals itself as a key
            if branch_of.setdefault(label, branch) != branch:
                raise Fault(f"sends {shown(label)} down two branches. Keep one of them.")
    default = branch_of.get(None)
    return Groups(feature, groups, default, branch_of.get(math.nan, default))
