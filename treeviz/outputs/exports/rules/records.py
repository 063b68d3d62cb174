"""The rules of one tree."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import repeat
from typing import Any

import numpy as np

from treeviz.analysis.paths import endings
from treeviz.drawing.words.numbers import digits_of_each, number_text
from treeviz.drawing.words.phrases import Phrases, joined
from treeviz.errors import ModelError
from treeviz.model import Tree
from treeviz.model.arrays import Bools, Floats, Ints
from treeviz.model.conditions import Condition, Interval, Stated
from treeviz.outputs.exports.wording import phrases_for_fractions, to_the_digit


@dataclass(frozen=True, slots=True)
class Rule:
    """What a row must satisfy to end at one node, and what the tree says there."""

    node: int  # the source's id, as ``apply`` gives it
    text: str
    prediction: Any  # as ``predict`` gives it; a tuple if there are several targets
    prediction_text: str
    confidence: float | None  # the predicted class's share; the lowest if there are several
    rows: float | None  # training rows that end here
    support: float | None  # their share of all rows
    tree: int | None  # which member of an ensemble
    conditions: tuple[Condition, ...] = field(repr=False)  # exact, whatever ``text`` leaves out
    position: int = field(repr=False)  # the node's place in preorder
    source: Tree = field(repr=False, compare=False)

    def __str__(self) -> str:
        return f"{self.text} → {self.prediction_text}"

    def matches(self, X: Any) -> Bools:
        """Which rows satisfy the rule."""
        rows = self.source.encode(X)
        matching = np.ones(len(rows), np.bool_)
        for condition in self.conditions:
            if isinstance(condition, Stated):
                raise ModelError(
                    f"The rule for node {self.node} asks {condition.question!r}, which treeviz "
                    "cannot evaluate. Use the model's own library to follow rows."
                )
            matching &= condition.holds(rows.column(condition.feature))
        return matching


class Clauses(dict[Condition, str]):
    """Words each condition once. Unless ``exact``, leaves out routes that no row is known to use.

    That only ever narrows a rule, so no row satisfies two of them.
    """

    def __init__(self, phrases: Phrases, exact: bool) -> None:
        usual = replace(phrases, long_sentinels=False)
        self._phrases = phrases_for_fractions(phrases.schema) if exact else usual
        self._exact, self.omits_missing = exact, False

    def __missing__(self, condition: Condition) -> str:
        self[condition] = clause = self._phrases.clause(self._as_shown(condition))
        return clause

    def _as_shown(self, condition: Condition) -> Condition:
        if self._exact:
            return to_the_digit(condition) if isinstance(condition, Interval) else condition
        if isinstance(condition, Stated) or not condition.missing:
            return condition
        feature = self._phrases.schema[condition.feature]
        is_empty = condition.is_empty if isinstance(condition, Interval) else not condition.codes
        if is_empty or feature.has_missing or feature.also_missing:
            return condition
        self.omits_missing = True
        return condition._replace(missing=False)


def tree_rules(tree: Tree, clauses: Clauses, member: int | None = None) -> Iterator[Rule]:
    """A rule for each leaf, then one for each split at which rows can stop."""
    found = [(node, tuple(merged.values())) for node, merged in endings(tree)]
    is_leaf = tree.shape.is_leaf.tolist()
    found.sort(key=lambda ending: not is_leaf[ending[0]])
    nodes = np.array([node for node, _ in found], np.intp)
    counts = tree.weight if tree.rows is None else tree.rows
    total = counts[0] if counts is not None and counts[0] > 0 else math.nan
    yield from map(
        Rule,
        tree.ids[nodes].tolist(),
        (joined([clauses[each] for each in conditions]) or "always" for _, conditions in found),
        *_predictions(tree, nodes),
        _known(_confidence(tree, nodes)),
        _known(_ending(tree, tree.rows)[nodes]),
        _known(_ending(tree, counts)[nodes] / total),
        repeat(member),
        (conditions for _, conditions in found),
        nodes.tolist(),
        repeat(tree),
    )


def _predictions(tree: Tree, nodes: Ints) -> tuple[list[Any], list[str]]:
    values, texts = [], []
    for index, target in enumerate(tree.targets):
        if target.classes is None:
            own = tree.value_of(index)[nodes, 0].tolist()
            digits = digits_of_each(own)
            texts.append([number_text(number, digits[number]) for number in own])
        else:
            codes = tree.class_of(index)[nodes].tolist()
            own = [target.classes[code] for code in codes]
            texts.append([target.class_names[code] for code in codes])
        values.append(own)
    if len(values) == 1:
        return values[0], texts[0]
    return list(zip(*values, strict=True)), list(map(", ".join, zip(*texts, strict=True)))


def _confidence(tree: Tree, nodes: Ints) -> Floats:
    if not tree.is_classifier:
        return np.full(len(nodes), np.nan)
    targets = range(len(tree.targets))
    shares = [tree.value_of(index)[nodes, tree.class_of(index)[nodes]] for index in targets]
    return np.asarray(np.min(shares, axis=0))


def _ending(tree: Tree, counts: Floats | None) -> Floats:
    """How much of each node's count goes to none of its children."""
    if counts is None:
        return np.full(tree.n_nodes, np.nan)
    left = counts - np.bincount(tree.shape.parent[1:], counts[1:], tree.n_nodes)
    return np.where(left < 1e-9 * counts, 0.0, left)


def _known(numbers: Floats) -> list[float | None]:
    return [None if math.isnan(number) else number for number in numbers.tolist()]
