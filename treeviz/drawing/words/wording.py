"""What each card and edge says. Pictures, DOT, Mermaid and text all use these words."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from treeviz.analysis.paths import Merged, narrowed
from treeviz.analysis.view import View
from treeviz.drawing.subject import Subject
from treeviz.drawing.words.facts import Facts
from treeviz.drawing.words.numbers import DIGITS, counted, cut_short
from treeviz.drawing.words.phrases import Phrases
from treeviz.model import OpaqueSplit, Schema, Split
from treeviz.model.boundary import Boundary
from treeviz.model.conditions import Condition, Interval, Stated

CATEGORY_ROOM = 44  # characters
SHORT_DIGITS = 6


class Words(NamedTuple):
    kind: Literal["split", "leaf", "fold"]
    answer: str  # on the edge that leads here
    title: str
    details: list[str]
    tooltip: str = ""  # the whole answer, if it had to be shortened


def word(subject: Subject, view: View, *, shorten: bool = True) -> Iterator[Words]:
    """The words of each card of the view. Unless ``shorten``, category lists are given whole."""
    tree = subject.tree
    facts, phrases = Facts(subject, view), picture_phrases(subject, view, shorten)
    whole = Phrases(tree.schema, complete=False)
    features, others = tree.splits.feature[view.nodes].tolist(), tree.splits.others
    branches = tree.shape.branch[view.nodes].tolist()
    splits: dict[int, Split] = {}
    trail = _Trail(tree.schema)
    for card, (node, parent) in enumerate(zip(view.nodes, view.parents, strict=True)):
        answer = tooltip = ""
        hidden = view.folds.get(card)
        if hidden and len(hidden) > 1:
            answer = counted(len(hidden), "other branch", "other branches")
        elif parent >= 0:
            condition = splits[parent].condition(branches[card], tree.schema)
            answer = phrases.answer(condition)
            if possible := trail.narrow(card, parent, condition):
                answer = min(answer, phrases.answer(possible), key=len)
            if " more" in answer:
                tooltip = whole.clause(condition)
        if hidden:
            title = counted(int(subject.leaves_below[hidden].sum()), "more leaf", "more leaves")
            yield Words("fold", answer, title, facts.of_fold(hidden), tooltip)
        elif features[card] >= 0 or node in others:
            split = tree.splits[node]
            assert split is not None
            splits[card] = split
            title = (
                split.question
                if isinstance(split, OpaqueSplit)
                else tree.schema[split.feature].name
            )
            yield Words("split", answer, title, facts.of_split(node), tooltip)
        else:
            yield Words("leaf", answer, facts.prediction(node), facts.of_leaf(node), tooltip)


class _Trail:
    """What the edges above a card have ruled out, so that its own edge need not mention it."""

    def __init__(self, schema: Schema) -> None:
        self._watched = [f.has_missing or f.categories is not None for f in schema.features]
        self._known: Merged = {}
        self._undo: list[tuple[int, int, Condition | None]] = []  # card, feature, what was known

    def narrow(self, card: int, parent: int, condition: Condition) -> Condition | None:
        """The part of the condition that rows can still meet, if that is less than all of it."""
        while self._undo and self._undo[-1][0] > parent:  # in preorder, these are not ancestors
            _, feature, before = self._undo.pop()
            del self._known[feature]
            self._known |= {feature: before} if before else {}
        if isinstance(condition, Stated) or not self._watched[condition.feature]:
            return None
        before = self._known.get(condition.feature)
        self._undo.append((card, condition.feature, before))
        self._known |= narrowed({condition.feature: before} if before else {}, condition)
        now = self._known[condition.feature]
        if isinstance(condition, Interval) and isinstance(now, Interval):
            now = condition._replace(missing=now.missing)  # an edge states its own bound only
        return None if now == condition else now


def picture_phrases(subject: Subject, view: View, shorten: bool = True) -> Phrases:
    """Phrases whose thresholds have just the digits that tell them apart."""
    splits = subject.tree.splits
    shown = [node for card, node in enumerate(view.nodes) if card not in view.folds]
    nodes = np.array(shown, np.intp)
    nodes = nodes[np.isfinite(splits.cut[nodes])]
    columns = splits.feature, splits.cut, splits.threshold, splits.float32
    numbers: dict[int, set[str]] = defaultdict(set)
    for feature, *boundary in zip(*(column[nodes].tolist() for column in columns), strict=True):
        numbers[feature].add(Boundary(*boundary).stated()[0])
    short = {
        feature: _shortened(
            own, [t.encoded[feature] for t in subject.traces if feature in t.encoded]
        )
        for feature, own in numbers.items()
    }
    room = CATEGORY_ROOM if shorten else None
    return Phrases(
        subject.tree.schema,
        complete=False,
        room=room,
        shorten=lambda feature, text: short[feature][text],
        with_unseen=subject.with_unseen,
    )


def _shortened(numbers: set[str], beside: list[float]) -> dict[str, str]:
    """One feature's thresholds: whole if all are short, else cut where they differ from their
    neighbours and from the values of the rows that are being followed."""
    if all(len(number.strip("-0.").replace(".", "")) <= SHORT_DIGITS for number in numbers):
        return {number: number for number in numbers}
    ordered = sorted(numbers | {repr(value) for value in beside if math.isfinite(value)}, key=float)
    short = {}
    for before, number, after in zip(["", *ordered], ordered, [*ordered[1:], ""], strict=False):
        digits = DIGITS
        while (text := cut_short(number, digits)) != number and (
            before.startswith(stem := text.partition("…")[0]) or after.startswith(stem)
        ):
            digits += 1
        short[number] = text
    return short
