"""What each card and edge says. Pictures, DOT, Mermaid and text all use these words."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from treeviz.analysis.paths import Merged, narrowed
from treeviz.analysis.study import Study
from treeviz.analysis.view import View
from treeviz.model import OpaqueSplit, Schema, Split
from treeviz.model.conditions import Boundary, Condition, Interval, Stated
from treeviz.words.conditions import Phrases
from treeviz.words.drift import DriftFigures
from treeviz.words.figures import Figures, Line
from treeviz.words.language import Language
from treeviz.words.numbers import DIGITS, cut_short
from treeviz.words.rates import RateFigures

CATEGORY_ROOM = 44  # characters
SHORT_DIGITS = 6


class Words(NamedTuple):
    kind: Literal["split", "leaf", "fold"]
    answer: str  # on the edge that leads here
    title: str
    details: list[Line]
    tooltip: str = ""  # the whole answer, if it had to be shortened
    condition: Condition | None = None  # that the answer words


def word(
    study: Study, view: View, say: Language, show: Collection[str] = (), room: int | None = None
) -> Iterator[Words]:
    """The words of each card of the view. ``room`` is for a list of categories, in characters."""
    kind = DriftFigures if study.shift else RateFigures if study.rates else Figures
    tree, figures = study.tree, kind(study, say, view.nodes, show)
    whole = Phrases(tree.schema, say, False, study.with_unseen)
    phrases = replace(picture_phrases(study, view, say), room=room)
    features, others = tree.splits.feature[view.nodes].tolist(), tree.splits.others
    branches = tree.shape.branch[view.nodes].tolist()
    names = {at: whole.title(at) for at in set(features) - {-1}}
    splits: dict[int, Split] = {}
    trail = _Trail(tree.schema)
    for card, (node, parent) in enumerate(zip(view.nodes, view.parents, strict=True)):
        answer, tooltip, condition, hidden = "", "", None, view.folds.get(card)
        if hidden and len(hidden) > 1:
            answer = say("node.other_branches", n=len(hidden))
        elif parent >= 0:
            condition = splits[parent].condition(branches[card], tree.schema)
            counts = (
                study.rows_by_category(above) if (above := view.nodes[parent]) in others else None
            )
            phrase = phrases.phrase(condition, "answer", counts)
            tooltip = whole.clause(condition) if phrase.is_shortened else ""
            if trail.is_needed and (possible := trail.narrow(card, parent, condition)):
                brief = phrases.phrase(possible, "answer", counts)
                if len(brief.text) < len(phrase.text) or brief.is_shortened & phrase.is_shortened:
                    phrase, condition, tooltip = brief, possible, tooltip * brief.is_shortened
            answer = phrase.text
            if isinstance(condition, Interval) and not phrase.is_comparison:
                condition = Stated(names[condition.feature], answer)
        if hidden:
            more = say("node.more_leaves", n=sum(map(study.leaves_below.item, hidden)))
            outcome = figures.outcome(hidden)
            lines = [Line(more)] * bool(outcome) + figures.of_fold(hidden)
            yield Words("fold", answer, outcome or more, lines, tooltip, condition)
        elif features[card] >= 0 or node in others:
            split = tree.splits[node]
            assert split is not None
            splits[card] = split
            title = say.question(split) if isinstance(split, OpaqueSplit) else names[features[card]]
            yield Words("split", answer, title, figures.of_split(node), tooltip, condition)
        else:
            title = figures.title(node)
            yield Words("leaf", answer, title, figures.of_leaf(node), tooltip, condition)


class _Trail:
    """What the edges above a card have ruled out, so that its own edge need not mention it."""

    def __init__(self, schema: Schema) -> None:
        self._watched = [f.has_missing or f.categories is not None for f in schema.features]
        self.is_needed = any(self._watched)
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


def picture_phrases(study: Study, view: View, say: Language) -> Phrases:
    """Phrases whose thresholds have just the digits that tell them apart."""
    splits = study.tree.splits
    shown = [node for card, node in enumerate(view.nodes) if card not in view.folds]
    nodes = np.array(shown, np.intp)
    nodes = nodes[np.isfinite(splits.cut[nodes])]
    columns = splits.feature, splits.cut, splits.threshold, splits.float32
    numbers: dict[int, set[str]] = defaultdict(set)
    for feature, *boundary in zip(*(column[nodes].tolist() for column in columns), strict=True):
        numbers[feature].add(Boundary(*boundary).stated()[0])
    followed = {f: [t.encoded[f] for t in study.traces if f in t.encoded] for f in numbers}
    short = {feature: _shortened(own, followed[feature]) for feature, own in numbers.items()}
    schema, unseen = study.tree.schema, study.with_unseen
    return Phrases(schema, say, False, unseen, "usual", CATEGORY_ROOM, lambda f, n: short[f][n])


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
