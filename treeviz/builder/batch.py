"""Some nodes of a growing tree, with the rows that reach them, and those rows' way down.

NumPy is slow on a few rows and fast on many, so each step of the algorithm handles a batch of
nodes at once. To follow the algorithm, think of a batch as a single node.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from treeviz.builder.examples import Examples
from treeviz.builder.measures import ROWS, SUMS, TIE, WEIGHT, Cost
from treeviz.builder.runs import Runs
from treeviz.errors import DataError
from treeviz.model import CategorySplit, Splits
from treeviz.model.arrays import Array, Bools, Floats, Ints, stable_order

SIZE = 2**16  # values to handle at once, so that the work stays in the processor's cache
MAX_FRACTIONS = 50_000_000


@dataclass(frozen=True)
class NodeBatch:
    examples: Examples
    depth: int
    nodes: Ints  # their numbers, in the order that they were made
    runs: Runs  # which part of ``row`` and ``share`` belongs to each node
    row: Ints
    share: Floats  # how much of the row is here: 1, unless a missing value shared it out

    @classmethod
    def root(cls, examples: Examples) -> Self:
        n = len(examples)
        return cls(examples, 0, np.array([0]), Runs(np.array([n])), np.arange(n), np.ones(n))

    def __len__(self) -> int:
        return len(self.nodes)

    def only(self, wanted: Bools) -> Self:
        return self if wanted.all() else self._take(wanted, self.runs.spread(wanted))

    def _take(self, nodes: Bools | slice, rows: Bools | slice) -> Self:
        runs, row, share = Runs(self.runs.sizes[nodes]), self.row[rows], self.share[rows]
        return replace(self, nodes=self.nodes[nodes], runs=runs, row=row, share=share)

    def parts(self, size: int) -> Iterator[Self]:
        """Smaller batches of about this many rows. A node is never divided."""
        starts, sizes = self.runs.starts, self.runs.sizes
        is_first = (np.diff(starts // size, prepend=-1) > 0) | (sizes > size)
        for first, end in pairwise([*np.flatnonzero(is_first), len(self)]):
            yield self._take(slice(first, end), slice(starts[first], self.runs.ends[end - 1]))

    @cached_property
    def y(self) -> Floats:
        return self.examples.y[self.row]

    @cached_property
    def row_weight(self) -> Floats:
        return self.examples.weight[self.row] * self.share

    @cached_property
    def rows(self) -> Floats:
        return self.runs.sum(self.share)

    @cached_property
    def weight(self) -> Floats:
        return self.runs.sum(self.row_weight)

    @cached_property
    def range(self) -> Floats:
        """How far each node's answers spread: 0 if they all agree."""
        return np.asarray(self.runs.max(self.y) - self.runs.min(self.y))

    @cached_property
    def value(self) -> Floats:
        """What each node would predict: a line of class shares, or of one mean."""
        if self.examples.target.classes is not None:
            return np.asarray(self.tally[SUMS] / self.tally[SUMS].sum(axis=0)).T
        least = self.runs.min(self.y)  # measuring from here keeps a pure node's mean exact
        above = self.runs.sum(self.row_weight * (self.y - self.runs.spread(least)))
        return np.asarray(least + above / self.weight)[:, np.newaxis]

    @cached_property
    def row_tallies(self) -> Floats:
        """Each row's own tally.

        All nodes are put on one scale, so that rounding cannot drown a small one: weights
        average 1, and numeric answers span 1 about a mean of 0.
        """
        classes, spread = self.examples.target.classes, self.runs.spread
        weight = self.row_weight / spread(self.weight_unit)
        if classes is None:
            y = (self.y - spread(self.value[:, 0])) / spread(np.where(self.range, self.range, 1))
            return np.array([self.share, weight, weight * y])
        tallies = np.zeros((2 + len(classes), len(self.row)))
        tallies[ROWS], tallies[WEIGHT] = self.share, weight
        tallies[SUMS][self.y.astype(np.intp), np.arange(len(self.row))] = weight
        return tallies

    @cached_property
    def is_plain(self) -> bool:
        """Whether each row counts as 1, so that its rows and weight need no adding up."""
        return bool((self.row_tallies[: WEIGHT + 1] == 1).all())

    @cached_property
    def row_grains(self) -> tuple[Array, float]:
        """The tallies to add up, as whole numbers of some grain: their sums are exact and fast."""
        tallies = self.row_tallies[SUMS] if self.is_plain else self.row_tallies
        if self.is_plain and self.examples.target.classes:
            return tallies.astype(np.int32), 1.0
        grain = 2.0 ** (len(self.row).bit_length() - 62)  # the finest that 64 bits allow
        return np.rint(tallies / grain).astype(np.int64), grain

    @cached_property
    def tally(self) -> Floats:
        return self.runs.sum(self.row_tallies)

    def impurity(self, cost: Cost) -> Floats:
        if self.examples.target.classes is None:
            errors = self.y - self.runs.spread(self.value[:, 0])
            return np.asarray(self.runs.sum(self.row_weight * errors**2) / self.weight)
        impurity: Floats = np.maximum(cost(self.tally), 0) / self.tally[WEIGHT]
        return np.where(self.range > 0, impurity, 0)

    @cached_property
    def sort_keys(self) -> Ints:
        """Each row's node and position in one integer, with room between for a value's rank."""
        n = len(self.row)
        node_shift = n.bit_length() + len(self.examples).bit_length()
        return self.runs.owners() << node_shift | np.arange(n)

    @property
    def weight_unit(self) -> Floats:
        """The true weight that 1 stands for in each node's tallies."""
        return self.weight / self.runs.sizes

    @property
    def impurity_unit(self) -> Floats:
        """The true impurity that 1 stands for in each node's tallies."""
        return np.ones(len(self)) if self.examples.target.classes else self.range**2


def count_branches(splits: Splits) -> Ints:
    counts = np.full(len(splits.feature), 2)
    for at, split in _on_categories(splits):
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

    order = stable_order(child, n_children)
    sizes = np.bincount(child)
    nodes, runs = first_number + np.flatnonzero(sizes), Runs(sizes[sizes > 0])
    below = NodeBatch(batch.examples, batch.depth + 1, nodes, runs, row[order], share[order])
    others = {at: own._replace(missing=missing.item(at)) for at, own in _on_categories(splits)}
    return below, replace(splits, missing=missing, others=dict(others))


def _on_categories(splits: Splits) -> list[tuple[int, CategorySplit]]:
    return [(at, split) for at, split in splits.others.items() if isinstance(split, CategorySplit)]


def _branches(batch: NodeBatch, splits: Splits, node: Ints) -> Ints:
    """Each row's branch, or -1 if its value is missing."""
    values, cut = batch.examples.values[splits.feature[node], batch.row], splits.cut[node]
    branch = np.where(np.isnan(values), -1, values > cut)
    stride = len(batch.examples)  # more than any category's code
    routes = sorted(
        (at * stride + code, number)
        for at, split in _on_categories(splits)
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
    child = copies.spread(children.starts[node[lost]] - copies.starts) + np.arange(copies.ends[-1])
    return copies.spread(lost)[portion[child] > 0], child[portion[child] > 0]
