"""A PMML node's children as splits.

PMML takes the first child whose predicate is true. So the children that ask about one field are
tried on each kind of value that it can have, and what they leave goes on to the later children.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from typing import Any
from xml.etree.ElementTree import Element

from treeviz.errors import ModelError
from treeviz.model import REFUSE, STOP, CategorySplit, NumericSplit, OpaqueSplit, Split
from treeviz.model.splits import StandIn
from treeviz.sources.derived import INVALID, in_raw_units
from treeviz.sources.pmml.fields import FieldTable
from treeviz.sources.pmml.predicates import ORDERS, Predicate, condition_of, predicate_of, text_of

MAX_CHILDREN = 1000
STRICT = "lessThan", "greaterOrEqual"  # the threshold itself goes with the higher values
Child = tuple[Element, Predicate]


@dataclass
class NodePart:
    """A node of the file, or what is left of it once some of its children have been tried."""

    node: Element
    children: Sequence[Child] | None = None  # those still to try; None until they are read
    is_whole: bool = False
    split: Split | None = None  # a numeric one names its field by its place
    branches: Sequence["NodePart"] = ()
    stand_ins: list[StandIn] = field(default_factory=list)


def children_of(node: Element, fields: FieldTable) -> list[Child]:
    if len(nodes := node.findall("Node")) > MAX_CHILDREN:
        raise ModelError(
            f"A node has more than {MAX_CHILDREN:,} children, which is treeviz's limit. "
            "Group the categories, and fit the tree again."
        )
    return [(own, predicate_of(condition_of(own), fields)) for own in nodes]


class Division:
    """The first split among a part's children.

    A goal is a position in ``run``, the one past its end for what it leaves, STOP or REFUSE.
    """

    def __init__(self, part: NodePart, tree: Element, fields: FieldTable) -> None:
        self._part, self._fields, self._children = part, fields, part.children or ()
        names = [next((t.field for t in own.tests()), None) for _, own in self._children]
        self._name = next((name for name in names if name is not None), None)
        self._run = self._children[: len([*takewhile(lambda n: n in (None, self._name), names)])]
        self._strategy = tree.get("missingValueStrategy") or "none"
        self._last = STOP if "score" in part.node.attrib else REFUSE
        returns_last = tree.get("noTrueChildStrategy") == "returnLastPrediction"
        has_more = len(self._run) < len(self._children)
        self._otherwise = len(self._run) if has_more else self._last if returns_last else REFUSE

    def part(self) -> NodePart:
        try:
            if self._name is None:
                found = self._branch(goal) if (goal := self._goal({})) >= 0 else None
            else:
                is_number = self._fields.read[self._name].table is None
                found = (self._on_numbers if is_number else self._on_categories)(self._name)
        except KeyError:
            found = None
        if not found:
            nodes = [node for node, _ in self._children]
            asked = (own.get("field") for node in nodes for own in condition_of(node).iter())
            found = NodePart(self._part.node, branches=[NodePart(n, is_whole=True) for n in nodes])
            found.split = OpaqueSplit(
                ", ".join(dict.fromkeys(filter(None, asked))),
                tuple(text_of(condition_of(node)) for node in nodes),
                "its predicates are not one column's ranges or categories. Use a PMML evaluator.",
            )
        found.is_whole |= self._part.is_whole and found.node is self._part.node
        return found

    def _goal(self, values: Mapping[str, Any]) -> int:
        if INVALID in values.values():
            return REFUSE
        for at, (_, predicate) in enumerate(self._run):
            try:
                verdict = predicate.holds(values)
            except TypeError:  # an unseen value has no order
                return REFUSE
            if verdict:
                return at
            if verdict is None and self._strategy != "none":
                if self._strategy != "defaultChild":
                    return self._last if self._strategy == "lastPrediction" else REFUSE
                ids = [own.get("id") for own, _ in self._run]
                usual = self._part.node.get("defaultChild", "")
                return ids.index(usual) if usual in ids else REFUSE
        return self._otherwise

    def _branch(self, goal: int) -> NodePart:
        if goal < len(self._run):
            return NodePart(self._run[goal][0], is_whole=True)
        return NodePart(self._part.node, self._children[goal:])

    def _cuts(self, name: str) -> dict[float, tuple[float, bool]]:
        """The largest value below each threshold, in the order met, with how it is stated."""
        tests = (t for _, own in self._run for t in own.tests() if t.field == name)
        stated = [(t.value, t.operator in STRICT) for t in tests if t.operator in ORDERS]
        return {math.nextafter(own[0], -math.inf) if own[1] else own[0]: own for own in stated}

    def _goals(self, name: str, known: Mapping[str, Any]) -> list[int]:
        """Of each stretch of numbers, or of each category and then an unseen one."""
        values = self._fields.read[name].table or [*sorted(self._cuts(name)), math.inf]
        return [self._goal_or_refusal({**known, name: value}) for value in values]

    def _goal_or_refusal(self, values: Mapping[str, Any]) -> int:
        try:
            return self._goal(values)
        except KeyError:
            if len(values) == 1 and None not in values.values():
                raise  # it is not a gap that leads to another field
            return REFUSE

    def _gap(self, name: str) -> tuple[int, list[tuple[str, list[int]]]]:
        """The goal of a row that lacks every value asked for, and the surrogates on the way."""
        read, surrogates = self._fields.read, list[tuple[str, list[int]]]()
        known = {name: read[name].gap}
        while True:
            try:
                return self._goal(known), surrogates
            except KeyError as error:
                if (name := error.args[0]) not in read:
                    return REFUSE, surrogates
                surrogates.append((name, self._goals(name, known)))
                known[name] = read[name].gap

    def _stand_ins(self, name: str, branches: Sequence[int]) -> list[StandIn]:
        routes = {goal: branch for branch, goal in enumerate(branches)} | {STOP: STOP}
        (gap, surrogates), found = self._gap(name), []
        for name, goals in surrogates:
            read, cuts = self._fields.read[name], None
            if read.table is None:
                stated = [own for _, own in sorted(self._cuts(name).items())]
                sides = [own[0] for own in stated], [own[1] for own in stated]
                cuts = tuple(in_raw_units([read], [0] * len(stated), *sides, 0, {}).cut.tolist())
            found.append(StandIn(read.feature, tuple(routes.get(g, REFUSE) for g in goals), cuts))
        return [*found[:-1], *(own._replace(missing=routes.get(gap, REFUSE)) for own in found[-1:])]

    def _on_categories(self, name: str) -> NodePart | None:
        *known, unseen = self._goals(name, {})
        feature, node = self._fields.read[name].feature, self._part.node
        is_closed = self._fields.features[feature].is_closed
        counts = [float(own.get("recordCount", "nan")) for own in (node, *node.findall("Node"))]
        is_shared_out = len(counts) > 2 and math.isclose(counts[0], sum(counts[1:]))
        if STOP in known and not (is_shared_out and (is_closed or unseen == STOP)):
            self._otherwise = len(self._run)  # the node's score is really a leaf's
            *known, unseen = self._goals(name, {})
        # Categories that take no branch can only be left unlisted, to go the way of unseen ones.
        unseen = REFUSE if REFUSE in known else STOP if STOP in known else unseen
        gap, surrogates = self._gap(name)
        gap = REFUSE if surrogates else gap
        goals = sorted({*known, unseen, gap} - {STOP, REFUSE})
        if len({*known, unseen, gap}) == 1 or not goals:
            return self._branch(gap) if goals else None
        groups = tuple(tuple(c for c, own in enumerate(known) if own == goal) for goal in goals)
        ways = (goals.index(own) if own >= 0 else own for own in (gap, unseen))
        split, branches = CategorySplit(feature, groups, *ways), [*map(self._branch, goals)]
        return NodePart(node, (), False, split, branches, self._stand_ins(name, goals))

    def _on_numbers(self, name: str) -> NodePart | None:
        """More than two ranges become a split within a split, in the order of the predicates."""
        if STOP in (goals := self._goals(name, {})):
            self._otherwise = len(self._run)  # the node's score is really a leaf's
            goals = self._goals(name, {})
        cuts, (gap, surrogates) = self._cuts(name), self._gap(name)
        gap = REFUSE if surrogates else gap
        sides = dict(zip(sorted(cuts), pairwise(goals), strict=True))
        joins = [(cuts[at], *sides[at]) for at in cuts if sides[at][0] != sides[at][1]]
        if min(goals) < 0 or len(joins) >= len(set(goals)):
            return None
        if gap not in goals and (gap >= 0 or not joins):  # a branch that only gaps can take
            spare = [gap] if gap >= 0 else sorted({*range(len(self._run))} - {*goals})
            if not spare:
                return None
            joins.insert(0, ((math.inf, False), goals[-1], spare[0]))
        held = {goal: (self._branch(goal), {goal}) for goal in {*goals, *(j[2] for j in joins)}}
        for (threshold, strict), below, above in reversed(joins):
            (low, lows), (high, highs) = held[below], held[above]
            missing = 0 if gap in lows else 1 if gap in highs else REFUSE
            split = NumericSplit(self._fields.places[name], threshold, strict, missing=missing)
            both = NodePart(self._part.node, split=split, branches=[low, high]), lows | highs
            held |= dict.fromkeys(lows | highs, both)
        top = held[goals[0]][0]
        if isinstance(top.split, NumericSplit) and gap < 0:
            top.split = top.split._replace(missing=gap)
            top.stand_ins = self._stand_ins(name, joins[0][1:]) if len(joins) == 1 else []
        return top
