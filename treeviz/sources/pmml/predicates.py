"""PMML's predicates, which are true, false, or unknown (None) where a value is missing."""

import operator
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from treeviz.errors import ModelError
from treeviz.sources.pmml.fields import EQUALITIES, TESTS, FieldTable, listed_in, typed, values_of

MAX_NESTING = 20
TAGS = {*TESTS, "CompoundPredicate", "True", "False"}
ORDERS = {"lessThan": operator.lt, "lessOrEqual": operator.le}
ORDERS |= {"greaterThan": operator.gt, "greaterOrEqual": operator.ge}
SIGNS = {"lessThan": "<", "lessOrEqual": "≤", "greaterThan": ">", "greaterOrEqual": "≥"}
SIGNS |= {"equal": "=", "notEqual": "≠", "isIn": "∈", "isNotIn": "∉"}


class Predicate(NamedTuple):
    operator: str
    field: str | None = None  # the empty name stands for what cannot be evaluated
    value: Any = None
    parts: tuple["Predicate", ...] = ()

    def tests(self) -> Iterator["Predicate"]:
        """The simple ones within it, in order."""
        yield from [self] * (self.field is not None)
        for part in self.parts:
            yield from part.tests()

    def holds(self, values: Mapping[str, Any]) -> bool | None:
        """A KeyError names the next field that it would have to know."""
        name = self.operator
        if self.field is not None:
            value = values[self.field]
            if name in ("isMissing", "isNotMissing"):
                return (value is None) == (name == "isMissing")
            if value is None:
                return None
            if name in ORDERS:
                return bool(ORDERS[name](value, self.value))
            return (value in self.value) == (name == "isIn")
        if not self.parts:
            return name == "True"
        verdicts = (part.holds(values) for part in self.parts)
        if name == "surrogate":
            return next((own for own in verdicts if own is not None), None)
        found = list(verdicts)
        if name != "xor" and (name == "or") in found:
            return name == "or"
        if None in found:
            return None
        return found.count(True) % 2 == 1 if name == "xor" else name == "and"


def condition_of(node: Element) -> Element:
    return [own for own in node if own.tag in TAGS][0]  # noqa: RUF015 - its lack is an IndexError


def predicate_of(test: Element, fields: FieldTable, room: int = MAX_NESTING) -> Predicate:
    name = test.get("operator") or test.get("booleanOperator") or test.tag
    if not room:
        raise ModelError(f"Predicates nest past treeviz's limit of {MAX_NESTING}. Flatten them.")
    if test.tag not in TESTS:
        parts = tuple(predicate_of(own, fields, room - 1) for own in test if own.tag in TAGS)
        if name not in (("surrogate", "and", "or", "xor") if parts else ("True", "False")):
            raise ValueError(f"{name} is no predicate")
        return Predicate(name, parts=parts)
    field = test.attrib["field"]
    if name in ("isMissing", "isNotMissing"):
        return Predicate(name, field)
    values = [typed(text, fields.kind(field)) for text in values_of(test)]
    if name not in SIGNS:
        raise ValueError(f"{name} is no operator")
    if test.get("operator") in EQUALITIES:
        is_known = all(fields.knows(field, value) for value in values)
        name = "isIn" if name in ("equal", "isIn") else "isNotIn"
        return Predicate(name, field * is_known, frozenset(values))
    if not isinstance(values[0], str):
        return Predicate(name, field, values[0])
    ranks = {text: at for at, text in enumerate(listed_in(fields.declared[field]))}
    passing = (text for text in ranks if ORDERS[name](ranks[text], ranks.get(values[0], 0)))
    return Predicate("isIn", field * (values[0] in ranks), frozenset(passing))


def text_of(test: Element) -> str:
    """For a split that can only be drawn. Its nesting has been checked."""
    name = test.get("operator") or test.get("booleanOperator") or test.tag
    if test.tag in TESTS:
        sign = f"{SIGNS[name]} {', '.join(values_of(test))}" if name in SIGNS else name
        return f"{test.get('field')} {sign}"
    parts = [own for own in test if own.tag in TAGS][: 1 if name == "surrogate" else None]
    texts = (f"({text_of(own)})" if own.tag == test.tag else text_of(own) for own in parts)
    return f" {name} ".join(texts) or name
