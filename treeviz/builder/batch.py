"""Some nodes of a growing tree, with the rows that reach them.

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
from treeviz.builder.measures import ROWS, SUMS, WEIGHT, Cost
from treeviz.builder.runs import Runs
from treeviz.model.arrays import Array, Bools, Floats, Ints

SIZE = 2**16  # values to handle at once, so that the work stays in the processor's cache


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
        if wanted.all():
            return self
        kept, runs = self.runs.spread(wanted), Runs(self.runs.sizes[wanted])
        nodes, row, share = self.nodes[wanted], self.row[kept], self.share[kept]
        return replace(self, nodes=nodes, runs=runs, row=row, share=share)

    def parts(self, size: int) -> Iterator[Self]:
        """Smaller batches of about this many rows. A node is never divided."""
        starts, sizes = self.runs.starts, self.runs.sizes
        is_first = (np.diff(starts // size, prepend=-1) > 0) | (sizes > size)
        for first, end in pairwise([*np.flatnonzero(is_first), len(self)]):
            kept, runs = slice(starts[first], self.runs.ends[end - 1]), Runs(sizes[first:end])
            nodes, row, share = self.nodes[first:end], self.row[kept], self.share[kept]
            yield replace(self, nodes=nodes, runs=runs, row=row, share=share)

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
    def row_grains(self) -> tuple[Array, float]:
        """``row_tallies`` as whole numbers of some grain: their running sums are exact and fast."""
        if self.examples.target.classes and (self.row_tallies[: WEIGHT + 1] == 1).all():
            return self.row_tallies.astype(np.int8), 1.0  # plain counts
        grain = 2.0 ** (len(self.row).bit_length() - 62)  # the finest that 64 bits allow
        return np.rint(self.row_tallies / grain).astype(np.int64), grain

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
