"""Sending the training rows of some nodes down their new branches."""

from dataclasses import replace

import numpy as np

from treeviz.builder.batch import NodeBatch
from treeviz.builder.measures import TIE
from treeviz.builder.runs import Runs
from treeviz.errors import DataError
from treeviz.model import CategorySplit, Splits
from treeviz.model.arrays import Floats, Ints

MAX_FRACTIONS = 50_000_000


def count_branches(splits: Splits) -> Ints:
    counts = np.full(len(splits.feature), 2)
    for at, split in _on_categories(splits).items():
        counts[at] = len(split.groups)
    return counts


def descend(
    batch: NodeBatch, splits: Splits, first_number: int, shares_missing: bool
) -> tuple[NodeBatch, Splits]:
    """The children that get any rows, and the splits with their route for missing values.

    That route, for prediction, is the branch that CART found best, and otherwise the heaviest.
    """
    children, node = Runs(count_branches(splits)), batch.runs.owners()
    n_children = int(children.ends[-1])
    branch = _branches(batch, splits, node)
    is_known = branch >= 0
    child = children.starts[node] + branch
    weight = np.bincount(child[is_known], batch.row_weight[is_known], n_children)
    portion = weight / children.spread(children.sum(weight))
    heaviest = children.first_least(-portion, TIE) - children.starts
    missing = np.where(splits.missing >= 0, splits.missing, heaviest)

    row, share = batch.row, batch.share
    if shares_missing and not is_known.all():
        # A row with no value goes down every branch, in the proportions of those that have one.
        lost, copy_child = _copies(np.flatnonzero(~is_known), node, children, portion)
        row = np.append(row[is_known], row[lost])
        share = np.append(share[is_known], share[lost] * portion[copy_child])
        child = np.append(child[is_known], copy_child)
    else:
        child = np.where(is_known, child, (children.starts + missing)[node])

    order = np.argsort(child.astype(np.min_scalar_type(n_children)), kind="stable")
    sizes = np.bincount(child)
    nodes, runs = first_number + np.flatnonzero(sizes), Runs(sizes[sizes > 0])
    below = NodeBatch(batch.examples, batch.depth + 1, nodes, runs, row[order], share[order])
    others = {
        at: split._replace(missing=missing.item(at)) for at, split in _on_categories(splits).items()
    }
    return below, replace(splits, missing=missing, others=others)


def _on_categories(splits: Splits) -> dict[int, CategorySplit]:
    return {at: split for at, split in splits.others.items() if isinstance(split, CategorySplit)}


def _branches(batch: NodeBatch, splits: Splits, node: Ints) -> Ints:
    """Each row's branch, or -1 if its value is missing."""
    values, cut = batch.examples.values[splits.feature[node], batch.row], splits.cut[node]
    branch = np.where(np.isnan(values), -1, values > cut)
    stride = len(batch.examples)  # more than any category's code
    routes = sorted(
        (at * stride + code, number)
        for at, split in _on_categories(splits).items()
        for number, group in enumerate(split.groups)
        for code in group
    )
    if routes:
        keys, numbers = np.array(routes).T
        asked = np.isnan(cut) & (branch >= 0)
        wanted = node[asked] * stride + values[asked].astype(np.intp)
        branch[asked] = numbers[np.searchsorted(keys, wanted)]
    return branch


def _copies(lost: Ints, node: Ints, children: Runs, portion: Floats) -> tuple[Ints, Ints]:
    """Pair each of these rows with every child of its node that has a portion."""
    copies = Runs(children.sizes[node[lost]])
    if copies.ends[-1] > MAX_FRACTIONS:
        raise DataError(
            f"Sharing out the rows with missing values makes over {MAX_FRACTIONS:,} fractions of "
            "rows. Use CART, or leave out the columns with many categories and many gaps."
        )
    child = copies.spread(children.starts[node[lost]]) + copies.places()
    return copies.spread(lost)[portion[child] > 0], child[portion[child] > 0]
