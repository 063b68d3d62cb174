"""Leaving out of a file or an export the names from its training rows that it does not need."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from treeviz.model.arrays import Bools
from treeviz.model.labels import is_missing, spelling
from treeviz.model.nodes import Nodes
from treeviz.model.schema import Schema
from treeviz.model.splits import CategorySplit, OpaqueSplit, Splits

Own = TypeVar("Own", bound=Nodes)


def fewer_names(schema: Schema, trees: list[Own]) -> list[Own]:
    """The trees under a schema with fewer names. Every row still ends where it did."""
    needed = {at: set[int]() for at, each in enumerate(schema.features) if each.categories}
    whole = set().union(*(tree.splits.stand_in_features for tree in trees))
    needed = {at: own for at, own in needed.items() if not (at in whole or schema[at].is_closed)}
    asked = {feature for tree in trees for feature in tree.used_features}
    for tree in trees:
        _add_needed(tree, needed)
        asked |= {s.subject for s in tree.splits.others.values() if isinstance(s, OpaqueSplit)}
    # A step's output is named after what it counts: a category, or a word.
    changes: dict[int, dict[str, object]] = {
        at: {"name": f"unused {at}"}
        for at, each in enumerate(schema.features)
        if at not in asked and each.key is None and each.column is None and schema.refusal
    }
    codes = {}
    for at, own in needed.items():
        labels = schema[at].categories or ()
        # Left out, a gap would take the route for gaps, and "1" would pass for 1.
        alike = {spelling(labels[code]) for code in own}
        kept = [c for c, each in enumerate(labels) if is_missing(each) or spelling(each) in alike]
        if len(kept) < len(labels):
            codes[at] = {old: new for new, old in enumerate(kept)}
            names = tuple(labels[code] for code in kept)
            if not names and at in asked and not all(type(each) in (int, float) for each in labels):
                names = ("",)  # a query that only looks for gaps must still know that this is text
            changes[at] = changes.get(at, {}) | {"categories": names, "has_unlisted": True}
    if not changes:
        return trees
    schema = schema.updated(changes)
    return [replace(each, schema=schema, splits=recoded(each.splits, codes)) for each in trees]


def _add_needed(tree: Nodes, needed: dict[int, set[int]]) -> None:
    """A category is needed if it ever leaves the way of unseen values, or alone names a branch."""
    reached: dict[int, Bools] = {}  # by feature: the nodes at which an unseen value may arrive
    for node, split in sorted(tree.splits.others.items()):
        if not isinstance(split, CategorySplit) or split.feature not in needed:
            continue
        if split.feature not in reached:
            reached[split.feature] = np.ones(len(tree.shape), bool)
        is_open = reached[split.feature]
        for branch, child in enumerate(tree.shape.children(node)):
            leaves_them = is_open[node] and branch != split.unseen
            if leaves_them or len(split.groups[branch]) == 1:
                needed[split.feature].update(split.groups[branch])
            if leaves_them:
                is_open[child : tree.shape.end[child]] = False


def recoded(splits: Splits, codes: dict[int, dict[int, int]]) -> Splits:
    others = dict(splits.others)
    for node, split in others.items():
        if isinstance(split, CategorySplit) and split.feature in codes:
            new = codes[split.feature]
            groups = (tuple(new[code] for code in own if code in new) for own in split.groups)
            others[node] = split._replace(groups=tuple(groups))
    return replace(splits, others=others)
