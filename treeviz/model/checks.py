"""A tree is checked once, when it is made, so that nothing after needs to."""

from typing import TYPE_CHECKING

import numpy as np

from treeviz.errors import ModelError
from treeviz.model.arrays import Bools
from treeviz.model.splits import STOP, CategorySplit

if TYPE_CHECKING:
    from treeviz.model.tree import Tree

REMEDY = "Mend the model, or save it again from its source."


def check_tree(tree: "Tree") -> None:
    _check_sizes(tree)
    shape, splits = tree.shape, tree.splits

    def refuse(faulty: Bools, cause: str) -> None:
        if faulty.any():
            raise ModelError(f"Node {tree.ids[faulty.argmax()]} {cause}. {REMEDY}")

    refuse(splits.feature >= len(tree.schema), "splits on a feature that the model lacks")
    numeric = splits.feature >= 0
    branches = 2 * numeric.astype(np.intp)
    stops = splits.missing == STOP
    for node, split in splits.others.items():
        numeric[node] = False
        if isinstance(split, CategorySplit):
            _check_groups(tree, node, split)
            stops[node] |= split.unseen == STOP
        elif split.subject >= len(tree.schema):
            raise ModelError(
                f"Node {tree.ids[node]} names a feature that the model lacks. {REMEDY}"
            )
        branches[node] = len(split.groups if isinstance(split, CategorySplit) else split.answers)
        if not branches[node]:
            raise ModelError(f"Node {tree.ids[node]} has a split with no branches. {REMEDY}")
    is_unknown = np.isnan(splits.cut) | np.isnan(splits.threshold)
    refuse(numeric & is_unknown, "has a threshold that is not a number")
    refuse(branches != shape.n_children, "does not have one child for each branch of its split")
    refuse(
        (splits.missing < STOP) | (splits.missing >= branches),
        "sends missing values to a branch that it lacks",
    )
    for feature in set(splits.feature[numeric].tolist()):
        if tree.schema[feature].categories is not None:
            refuse(numeric & (splits.feature == feature), "has a threshold on a category")
    for index, target in enumerate(tree.targets):
        if target.classes is None:
            absent = np.isnan(tree.value_of(index)[:, 0])
        else:
            chosen = tree.class_of(index)
            refuse(
                (chosen < -1) | (chosen >= target.width), "predicts a class that the model lacks"
            )
            absent = chosen < 0
        refuse(absent & (shape.is_leaf | stops), "has no prediction")
    for count in tree.rows, tree.weight:
        if count is not None:
            refuse(np.isinf(count), "has an infinite count")


def _check_sizes(tree: "Tree") -> None:
    size = len(tree.shape)
    if not tree.targets or not all(target.width for target in tree.targets):
        raise ModelError(f"The tree has no target, or a target with no classes. {REMEDY}")
    if len({target.classes is None for target in tree.targets}) > 1:
        raise ModelError(f"The tree predicts both classes and numbers. {REMEDY}")
    expected = {
        "value": (size, sum(target.width for target in tree.targets)),
        "chosen": (size, len(tree.targets)),
    }
    for name, column in (vars(tree) | vars(tree.splits)).items():
        if isinstance(column, np.ndarray) and column.shape != expected.get(name, (size,)):
            raise ModelError(
                f"The tree's column {name!r} has shape {column.shape}, "
                f"not {expected.get(name, (size,))}. {REMEDY}"
            )


def _check_groups(tree: "Tree", node: int, split: CategorySplit) -> None:
    categories = tree.schema[split.feature].categories if split.feature >= 0 else None
    codes = [code for group in split.groups for code in group]
    if categories is None or not all(0 <= code < len(categories) for code in codes):
        cause = "lists a category that its feature lacks"
    elif len(set(codes)) < len(codes):
        cause = "sends one category down two branches"
    elif not STOP <= split.unseen < len(split.groups):
        cause = "sends unseen categories to a branch that it lacks"
    else:
        return
    raise ModelError(f"Node {tree.ids[node]} {cause}. {REMEDY}")
