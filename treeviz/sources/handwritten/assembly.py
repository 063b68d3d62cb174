"""From nodes to a Tree: visiting them without recursion, and numbering their features."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from treeviz.errors import ModelError, listed
from treeviz.model import REFUSE, STOP, About, Feature, Schema, Shape, Tree
from treeviz.model.labels import Label
from treeviz.model.shape import check_size
from treeviz.model.splits import CategorySplit, NumericSplit, OpaqueSplit, Split, Splits
from treeviz.sources.handwritten.edges import FeatureName, Groups, Threshold, Unstated
from treeviz.sources.handwritten.fields import unknown_names
from treeviz.sources.handwritten.nodes import NAME_THE_FIELDS, Draft
from treeviz.sources.handwritten.outcomes import outcomes_of, statistic, with_counts
from treeviz.sources.handwritten.values import FieldFault, NodeFault, shown


def walk(root: Any, read: Callable[[Any], Draft]) -> tuple[list[Draft], list[int], list[int]]:
    """A draft for each different node; then, in preorder, each node's draft and its parent."""
    drafts, children = _read_all(root, read)
    if keyed := {draft.facts.prediction for draft in drafts if draft.is_keyed}:
        asked = (draft.test.feature for draft in drafts if draft.test)
        for name in (name for name in asked if isinstance(name, str) and name in keyed):
            raise ModelError(f"A node asks {shown(name)} but is cut off there. Give it branches.")
    order: list[int] = []
    parent: list[int] = []
    stack = [(0, -1)]
    while stack:
        draft, above = stack.pop()
        if children[draft]:
            here = len(order)
            stack += [(child, here) for child in reversed(children[draft])]
        order.append(draft)
        parent.append(above)
    return drafts, order, parent


def _read_all(root: Any, read: Callable[[Any], Draft]) -> tuple[list[Draft], list[list[int]]]:
    """Each different node and its children. The size is known before any sharing is undone."""
    drafts: list[Draft] = []
    children: list[list[int]] = []
    sizes: list[int] = []  # 0 until the whole subtree is read
    known: dict[int, int] = {}  # by identity; the drafts keep the nodes alive
    path: list[int] = []

    def enter(node: Any) -> int:
        at = known.setdefault(id(node), len(drafts))
        if at < len(drafts) and not sizes[at]:
            raise NodeFault("leads back to a node above it, which makes a cycle. Remove that link.")
        if at == len(drafts):
            drafts.append(_draft(node, read))
            children.append([])
            sizes.append(0 if drafts[at].branches else 1)
            if not sizes[at]:
                path.append(at)
        return at

    n_nodes = 1
    try:
        enter(root)
        while path:
            own, branches = children[path[-1]], drafts[path[-1]].branches
            if len(own) < len(branches):
                own.append(enter(branches[len(own)].node))
                n_nodes += sizes[own[-1]] or 1
                check_size(n_nodes, len(path))
            else:
                sizes[path.pop()] = 1 + sum(sizes[child] for child in own)
    except NodeFault as fault:
        # The last node on the path has yet to list the child that failed.
        taken = [drafts[at].branches[len(children[at]) - (at != path[-1])] for at in path]
        raise ModelError(f"{_place([key for b in taken for key in b.keys])} {fault}") from None
    return drafts, children


def _draft(node: Any, read: Callable[[Any], Draft]) -> Draft:
    try:
        return read(node)
    except FieldFault as fault:
        names = listed(name[:40] for name in unknown_names(node))
        unknown = f"treeviz does not know the names {names}, so" if names else "Or"
        raise NodeFault(f"{fault} {unknown} {NAME_THE_FIELDS}") from None


def _place(keys: list[Any]) -> str:
    steps = [shown(key) for key in (keys if len(keys) <= 10 else keys[:4] + keys[-4:])]
    if len(keys) > 10:
        steps.insert(4, f"({len(keys) - 8:,} more)")
    return f"The node at {' → '.join(steps)}" if keys else "The tree"


def assemble(drafts: Sequence[Draft], preorder: list[int], parent: list[int], source: str) -> Tree:
    drafts, order, shape = with_counts(drafts), np.array(preorder, np.intp), Shape(parent)
    outcomes = outcomes_of(drafts, order, shape)
    features = Features(drafts)
    splits = list(map(features.split_of, drafts, outcomes.is_stated))
    notes = (draft.test.note for draft in drafts if isinstance(draft.test, Unstated))
    measure = next((draft.facts.measure for draft in drafts if draft.facts.measure), "impurity")
    return Tree(
        features.schema(),
        outcomes.targets,
        shape,
        Splits.of(splits).take(order),
        outcomes.value,
        ids=np.arange(len(order)),
        chosen=outcomes.chosen,
        rows=outcomes.rows,
        impurity=statistic([draft.facts.impurity for draft in drafts], order),
        gain=statistic([draft.facts.gain if draft.test else None for draft in drafts], order),
        about=About(source, impurity=measure, notes=tuple(filter(None, notes))[:1]),
    )


class Features:
    """A name that is read both as a number and as a category makes two features."""

    def __init__(self, drafts: Sequence[Draft]) -> None:
        self._index: dict[tuple[FeatureName, bool], int] = {}
        self._codes: dict[int, dict[Label, int]] = {}  # of each feature's categories
        names = {draft.test.feature for draft in drafts if draft.test} - {None}
        # JSON turns column numbers into text. Four digits are more likely a year.
        texts = [name for name in names if isinstance(name, str)]
        self._are_numbered = all(name.isdecimal() and len(name) < 4 for name in texts)

    def split_of(self, draft: Draft, has_prediction: bool) -> Split | None:
        test = draft.test
        if test is None or test.feature is None:
            return OpaqueSplit(test.words, test.answers, test.refusal) if test else None
        name = int(test.feature) if self._are_numbered else test.feature
        feature = self._index.setdefault((name, isinstance(test, Groups)), len(self._index))
        if isinstance(test, Threshold):
            return NumericSplit(feature, test.number, test.strict)
        if isinstance(test, Unstated):
            question = _feature(name, None).name + test.words
            return OpaqueSplit(question, test.answers, test.refusal, feature)
        codes = self._codes.setdefault(feature, {})
        groups = tuple(
            tuple(codes.setdefault(label, len(codes)) for label in dict.fromkeys(group))
            for group in test.groups
        )
        unseen = (STOP if has_prediction else REFUSE) if test.unseen is None else test.unseen
        return CategorySplit(feature, groups, test.missing, unseen)

    def schema(self) -> Schema:
        codes = map(self._codes.get, self._index.values())
        return Schema(tuple(map(_feature, (name for name, _ in self._index), codes)))


def _feature(name: FeatureName, codes: dict[Label, int] | None) -> Feature:
    categories = None if codes is None else tuple(codes)
    if isinstance(name, int):
        return Feature(f"x{name}", column=name, categories=categories)
    return Feature(name, key=name, categories=categories)
