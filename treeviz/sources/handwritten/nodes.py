"""Nodes with named fields, be they objects or dicts."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from treeviz.model.labels import label_text
from treeviz.model.notes import Note
from treeviz.sources.handwritten.drafts import (
    Branch,
    Draft,
    FeatureName,
    Groups,
    NodeFault,
    Threshold,
    Unstated,
    WrittenFacts,
    feature_of,
    is_scalar,
    label_of,
    number_of,
    shown,
)
from treeviz.sources.handwritten.edges import (
    answered_test,
    comparison,
    keyed_test,
    members_of,
    parts_of,
    written_test,
)
from treeviz.sources.handwritten.facts import facts_of, prediction_of
from treeviz.sources.handwritten.fields import Field, Fields, fields_of, roles_of

Asked = tuple[Threshold | Groups | Unstated, Sequence[Branch]]

QUESTION_ROLES = ("feature", "feature"), ("threshold", "value"), ("threshold", "threshold")
FIRST_SIDES = ("left", "true", "yes", "0")
NAME_THE_FIELDS = "name its fields with treeviz.from_nodes."
SET_LEFT_WHEN = "Load its source with left_when (--left-when) set to <, <=, > or >=."
NO_TEST = "the source gives words, not a test. Draw the tree, or write it with features and values."


def read_node(
    node: Any, fields: Fields, left_when: str | None, find: Callable[[Any], Fields] = fields_of
) -> Draft:
    """Roles are taken out of ``fields`` as they are used, so the rest describe the rows."""
    if not fields and (is_scalar(node) or not roles_of(node)):
        return Draft(WrittenFacts(_bare_label(node)), is_bare=True)
    is_pruned = any(fields[role].value is True for role in ("is leaf", "leaf") if role in fields)
    children = _children(fields.get("children"))
    if "edge threshold" in fields:
        fields.pop("value", None)  # it is the side of the parent's threshold
    if is_pruned or not (children or "left" in fields or "right" in fields):
        return Draft(_leaf_facts(node, fields))
    if "left" in fields or "right" in fields:
        asked = _two_way(fields, *_pair(fields), left_when)
    elif len(children) == 2 and "threshold" in fields and _are_sides(fields, children):
        children.sort(key=lambda child: _name_of(child).lower() not in FIRST_SIDES)
        asked = _two_way(fields, children[0], children[1], left_when)
    else:
        asked = _many_way(fields, children, find)
    return Draft(facts_of(fields, is_leaf=False), *asked)


def _bare_label(node: Any) -> Any:
    prediction = prediction_of(node)
    if prediction is not None:
        return prediction
    if node is None or is_scalar(node) or (isinstance(node, Mapping | list | tuple) and not node):
        raise NodeFault(f"is empty: it is {shown(node)}. Give it a label or a split.")
    raise NodeFault(
        f"is {shown(node)}, which is not a label or a node that treeviz knows. "
        f"Write it as {{feature: {{answer: subtree}}}}, or {NAME_THE_FIELDS}"
    )


def _leaf_facts(node: Any, fields: Fields) -> WrittenFacts:
    facts = facts_of(fields, is_leaf=True)
    if "name" in fields and fields.keys() <= {"name", "value", "children", "rows"}:
        words = (fields[role].value for role in ("name", "value") if role in fields)
        if isinstance(node, Mapping) or "children" in roles_of(node):
            return facts._replace(prediction=": ".join(label_text(label_of(w)) for w in words))
    if facts.prediction is not None:
        return facts
    if isinstance(node, Mapping) and len(node) == 1 and "leaf" in fields:
        return WrittenFacts(_bare_label(fields["leaf"].value))
    raise NodeFault(
        f"is cut off: this {type(node).__name__} has no children and no prediction. "
        f"Give it one or the other, or {NAME_THE_FIELDS}"
    )


def _children(field: Field | None) -> list[Branch]:
    if field and isinstance(field.value, Mapping):
        return [Branch((field.name, key), child) for key, child in field.value.items()]
    if field and isinstance(field.value, list | tuple | np.ndarray):
        return [Branch((field.name, at), child) for at, child in enumerate(field.value)]
    return []


def _pair(fields: Fields) -> tuple[Branch, Branch]:
    pair = [Branch((fields[r].name,), fields[r].value) for r in ("left", "right") if r in fields]
    if len(pair) < 2:
        raise NodeFault(f"is cut off: it has {pair[0].keys[0]!r} but no other child. Give it both.")
    return pair[0], pair[1]


def _are_sides(fields: Fields, children: list[Branch]) -> bool:
    """Whether the keys of two children are mere names, as opposed to tests such as '<=3'."""
    return number_of(fields["threshold"].value) is not None and not any(
        parts_of(child.keys[-1]) for child in children
    )


def _feature(fields: Fields) -> FeatureName | None:
    field = fields.get("feature") or fields.pop("label", None)
    return None if field is None else feature_of(field.value)


def _two_way(fields: Fields, first: Branch, second: Branch, left_when: str | None) -> Asked:
    names = tuple(_name_of(branch) for branch in (first, second))
    question = fields.get("question", Field("", None)).value
    if question is not None and not is_scalar(question):
        own = fields_of(question)
        for role, inside in QUESTION_ROLES:
            fields |= {role: own[inside]} if inside in own else {}
    feature = _feature(fields)
    operand = fields.get("threshold") or fields.pop("value", None)
    if feature is None:
        words = _words(fields, "question", "name")
        test = written_test(words, first, second) if "true" in names[0].lower() else None
        return test or (Unstated(None, words, names, NO_TEST), (first, second))
    if operand is None:
        refusal = f"it has no threshold that treeviz can find. Give it one, or {NAME_THE_FIELDS}"
        return Unstated(feature, "", names, refusal), (first, second)
    number = number_of(operand.value)
    sign = "==" if number is None else left_when or (">" if operand.name == "spVal" else None)
    if sign == "==":
        return comparison(feature, sign, members_of(operand.value), first, second)
    if sign:
        return comparison(feature, sign, number, first, second)
    cause = f"does not say which values go to the child {names[0]!r}. {SET_LEFT_WHEN}"
    words = f", {operand.name} {label_text(number)}"
    note = Note("side_unknown", names[:1])
    return Unstated(feature, words, names, f"it {cause}", note), (first, second)


def _name_of(branch: Branch) -> str:
    return label_text(label_of(branch.keys[-1]))


def _many_way(fields: Fields, children: list[Branch], find: Callable[[Any], Fields]) -> Asked:
    fields.pop("value", None)  # as likely the edge that leads here as a prediction
    feature = _feature(fields)
    is_keyed = isinstance(fields["children"].value, Mapping)
    if is_keyed:
        keys = [child.keys[-1] for child in children]
    else:
        own = [find(child.node) for child in children]
        is_tutorial = fields["children"].name == "node" or "edge threshold" in roles_of(
            children[0].node
        )
        keys = [_edge_of(each, is_tutorial) for each in own]
    if feature is not None and (is_keyed or all(key is not None for key in keys)):
        return keyed_test(feature, keys, children)
    answers = tuple("" if key is None else label_text(label_of(key)) for key in keys)
    words = _words(fields, "name", "question") if feature is None else ""
    test = answered_test(words, keys, children)
    return test or (Unstated(feature, words, answers, NO_TEST), children)


def _edge_of(child: Fields, is_tutorial: bool) -> Any:
    """The key that a child in a list carries for itself."""
    if "edge" in child or not is_tutorial or "value" not in child:
        return child["edge"].value if "edge" in child else None
    if "edge threshold" not in child:
        return child["value"].value
    number, side = number_of(child["edge threshold"].value), child["value"].value
    if number is None or not is_scalar(side) or side not in (0, 1):
        raise NodeFault("has a child whose splitevalue is no number, or whose value is not 0 or 1.")
    return f"{'>=' if side else '<'}{number!r}"


def _words(fields: Fields, *roles: str) -> str:
    for role in roles:
        if role in fields and is_scalar(fields[role].value):
            return label_text(label_of(fields[role].value))
    raise NodeFault(f"has children but no feature. Give it one, or {NAME_THE_FIELDS}")
