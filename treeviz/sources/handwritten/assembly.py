"""From drafts to a Tree: numbering the features and their categories."""

from collections.abc import Sequence

import numpy as np

from treeviz.model import (
    REFUSE,
    STOP,
    About,
    CategorySplit,
    Feature,
    NumericSplit,
    OpaqueSplit,
    Schema,
    Shape,
    Split,
    Splits,
    Tree,
)
from treeviz.model.labels import Label
from treeviz.sources.handwritten.drafts import Draft, FeatureName, Groups, Threshold, Unstated
from treeviz.sources.handwritten.leaf_counts import with_counts
from treeviz.sources.handwritten.outcomes import outcomes_of, statistic
from treeviz.sources.handwritten.walk import Walked


def assemble(walked: Walked, source: str) -> Tree:
    drafts = with_counts(walked.drafts)
    order, shape = np.array(walked.order, np.intp), Shape(walked.parent)
    outcomes = outcomes_of(drafts, order, shape)
    features = Features(drafts)
    splits = list(map(features.split_of, drafts, outcomes.is_stated))
    facts = [draft.facts for draft in drafts]
    notes = (draft.test.note for draft in drafts if isinstance(draft.test, Unstated))
    return Tree(
        features.schema(),
        outcomes.targets,
        shape,
        Splits.of(splits).take(order),
        outcomes.value,
        ids=np.arange(len(order)),
        chosen=outcomes.chosen,
        rows=outcomes.rows,
        impurity=statistic([own.impurity for own in facts], order),
        gain=statistic([draft.facts.gain if draft.test else None for draft in drafts], order),
        about=About(
            source,
            impurity=next((own.measure for own in facts if own.measure), "impurity"),
            notes=tuple(filter(None, notes))[:1],
        ),
    )


class Features:
    """A name that is read both as a number and as a category makes two features."""

    def __init__(self, drafts: Sequence[Draft]) -> None:
        self._index: dict[tuple[FeatureName, bool], int] = {}
        self._codes: list[dict[Label, int]] = []
        names = {draft.test.feature for draft in drafts if draft.test} - {None}
        # JSON turns column numbers into text. Four digits are more likely a year.
        self._are_numbered = all(
            isinstance(name, int) or (str(name).isdecimal() and len(str(name)) < 4)
            for name in names
        )

    def split_of(self, draft: Draft, has_prediction: bool) -> Split | None:
        test = draft.test
        if isinstance(test, Threshold):
            return NumericSplit(self._number(test.feature, False), test.number, test.strict)
        if isinstance(test, Groups):
            feature = self._number(test.feature, True)
            codes = self._codes[feature]
            groups = tuple(
                tuple(codes.setdefault(label, len(codes)) for label in dict.fromkeys(group))
                for group in test.groups
            )
            otherwise = STOP if has_prediction else REFUSE
            missing = REFUSE if test.missing is None else test.missing
            return CategorySplit(
                feature, groups, missing, otherwise if test.unseen is None else test.unseen
            )
        if test is None or test.feature is None:
            return test and OpaqueSplit(test.words, test.answers, test.refusal)
        question = _feature(self._known_as(test.feature), None).name + test.words
        return OpaqueSplit(question, test.answers, test.refusal, self._number(test.feature, False))

    def _known_as(self, name: FeatureName) -> FeatureName:
        return int(name) if self._are_numbered else name

    def _number(self, name: FeatureName, is_category: bool) -> int:
        index = self._index.setdefault((self._known_as(name), is_category), len(self._index))
        if index == len(self._codes):
            self._codes.append({})
        return index

    def schema(self) -> Schema:
        return Schema(
            tuple(
                _feature(name, tuple(codes) if is_category else None)
                for (name, is_category), codes in zip(self._index, self._codes, strict=True)
            )
        )


def _feature(name: FeatureName, categories: tuple[Label, ...] | None) -> Feature:
    if isinstance(name, int):
        return Feature(f"x{name}", column=name, categories=categories)
    return Feature(name, key=name, categories=categories)
