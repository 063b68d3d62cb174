"""Shapes in which the keys say everything: ``{feature: {answer: subtree}}`` and its kin."""

from collections.abc import Mapping
from typing import Any

from treeviz.sources.handwritten.drafts import (
    Branch,
    Draft,
    NodeFault,
    WrittenFacts,
    feature_of,
    is_scalar,
    shown,
)
from treeviz.sources.handwritten.edges import Test, keyed_test, written_test
from treeviz.sources.handwritten.facts import facts_of
from treeviz.sources.handwritten.fields import fields_of, is_statistic, roles_of

NO_FACTS = WrittenFacts()


def is_pair(node: Any) -> bool:
    """Whether this is ``(feature, {answer: subtree})``."""
    return (
        type(node) in (tuple, list)
        and len(node) == 2
        and is_scalar(node[0])
        and isinstance(node[1], Mapping)
    )


def read_nested(node: Any) -> Draft | None:
    """The node if it is a split in one of these shapes."""
    if is_pair(node):
        # JSON spells None as "null".
        edges = {None if key == "null" else key: child for key, child in node[1].items()}
        return Draft(
            NO_FACTS, *_read_edges(node[0], edges if len(edges) == len(node[1]) else node[1])
        )
    if not isinstance(node, Mapping):
        return None
    real = [key for key, own in node.items() if _holds_branches(key, own, len(node) == 1)]
    if len(real) > 1:
        raise NodeFault(
            f"has the keys {shown(real[0])} and {shown(real[1])}, but a node asks one question. "
            "Write it as {feature: {answer: subtree}}."
        )
    if not real:
        return None
    key, edges = real[0], node[real[0]]
    if isinstance(edges, Mapping) and (
        stray := {n: edges[n] for n in edges if is_statistic(n, edges[n])}
    ):
        edges = {name: child for name, child in edges.items() if name not in stray}
        node = {**stray, **node, key: edges}
    facts = _facts_beside(key, node) if len(node) > 1 else NO_FACTS
    if isinstance(edges, Mapping):
        return Draft(facts, *_read_edges(key, edges))
    if len(edges) != 2:
        raise NodeFault(f"has a list of {len(edges)} under {shown(key)}. List two: yes, then no.")
    test = written_test(key, Branch((key, 0), edges[0]), Branch((key, 1), edges[1]))
    if not test:
        raise NodeFault(
            f"has a list under {shown(key)}, which is not a test. Write it like 'x <= 3'."
        )
    return Draft(facts, *test)


def _holds_branches(key: Any, value: Any, is_alone: bool) -> bool:
    """Class counts and vectors are containers too, and are known by their names."""
    if isinstance(value, list | tuple):
        return not roles_of({key: value}) & {"counts", "prediction", "value", "rows"}
    if not isinstance(value, Mapping):
        return False
    return is_alone or "counts" not in roles_of({key: value})


def _facts_beside(key: Any, node: Mapping[Any, Any]) -> WrittenFacts:
    notes = {name: note for name, note in node.items() if name is not key}
    repeat_below = isinstance(node[key], Mapping) and any(name in node[key] for name in notes)
    if repeat_below or roles_of(notes) & {"feature", "left", "right"}:
        raise NodeFault(
            f"has the fields {shown(list(node))}, which treeviz does not know together. "
            "Name them with treeviz.from_nodes."
        )
    return facts_of(fields_of(notes), is_leaf=False)


def _read_edges(question: Any, edges: Mapping[Any, Any]) -> Test:
    if not edges:
        raise NodeFault(f"asks {shown(question)} but is cut off there. Give it its branches.")
    branches = [Branch((question, key), child) for key, child in edges.items()]
    return keyed_test(feature_of(question), list(edges), branches)
