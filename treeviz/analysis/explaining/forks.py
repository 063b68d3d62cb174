"""The splits of some trees, sorted so that one NumPy call serves a whole level of them."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from treeviz.analysis.explaining.blocks import Block
from treeviz.model.arrays import Array, Bools, Floats, Ints, stable_order

NEVER = 1e-100  # the share of a branch that no training row took, since shares are divided by
BUCKETS = 16  # a power of two; each fork knows the nearest branch on a column of each bucket


class Forks:
    """A fork is a node with a split, and also stands for the branch into it.

    Every row takes the branch into a root, so fork 0 is what links lead to when there is nothing.
    """

    def __init__(self, block: Block, asked: Ints, counts: Floats) -> None:
        """``asked`` is the column that each feature reads. ``counts`` need only be the leaves'."""
        self.block, self.nodes = block, np.flatnonzero(~block.is_leaf)
        self._sort()
        self.column = asked.take(block.router.feature.take(self.nodes))
        self.entered_by = self.column.take(self.parent)
        self.earlier = self._earlier()  # the nearest branch, its own included, on a fork's column
        self.n_columns = self.down(np.add, (self.earlier == 0).astype(np.intp))
        self.widest = int(self.n_columns.max())
        self.leaves = np.flatnonzero(block.is_leaf)
        self.owner = self.rank.take(block.parent.take(self.leaves))
        self.share, self.leaf_share = self._shares(counts.take(self.leaves))
        self.z = np.maximum(self.along_column(np.multiply, self.share), NEVER)

    def __len__(self) -> int:
        return len(self.nodes)

    def _sort(self) -> None:
        """By level, and within it into runs in which no two forks have the same parent."""
        block, places = self.block, np.arange(len(self))
        level = block.level.take(self.nodes)
        nodes = self.nodes.take(stable_order(level, int(level.max())))
        level, parent = block.level.take(nodes), block.parent.take(nodes)
        is_eldest = np.append(True, parent[1:] != parent[:-1]) | (level == 0)
        sibling = places - np.maximum.accumulate(places * is_eldest)
        run = level * (sibling.max() + 1) + sibling
        self.nodes, run = nodes.take(order := stable_order(run, int(run.max()))), run.take(order)
        self.rank = np.zeros(len(block.parent), np.intp)  # of each fork among them
        self.rank[self.nodes] = places
        self.parent = self.rank.take(block.parent.take(self.nodes))
        self.parent[: len(block.trees)] = 0
        self.levels, self.runs = self._slices(level), self._slices(run)

    def _slices(self, keys: Ints) -> list[tuple[slice, Ints]]:
        """Each stretch of equal keys after the roots', with its parents."""
        starts = (1 + np.flatnonzero(keys[1:] != keys[:-1])).tolist()
        return [(slice(a, b), self.parent[a:b]) for a, b in pairwise([*starts, len(keys)])]

    def _earlier(self) -> Ints:
        places, bucket = np.arange(len(self)), self.column & (BUCKETS - 1)
        nearest = np.zeros((len(self), BUCKETS), np.int32)
        flat, cells = nearest.ravel(), places * BUCKETS + bucket.take(self.parent)
        for level, parents in self.levels:
            nearest[level] = nearest.take(parents, axis=0)
            flat[cells[level]] = places[level]
        found = flat.take(places * BUCKETS + bucket).astype(np.intp)
        wrong = np.flatnonzero((self.entered_by.take(found) != self.column) & (found > 0))
        while len(wrong):  # these met another column of their bucket, and go on from there
            found[wrong] = at = flat.take(self.parent[found[wrong]] * BUCKETS + bucket[wrong])
            wrong = wrong.compress((self.entered_by[at] != self.column[wrong]) & (at > 0))
        return found

    def _shares(self, counts: Floats) -> tuple[Floats, Floats]:
        """Each fork's and each leaf's share of its parent's data: an even one, if that has none."""
        whole = self.up(np.bincount(self.owner, counts, len(self)))
        with np.errstate(divide="ignore", invalid="ignore"):
            shares = whole / whole.take(self.parent), counts / whole.take(self.owner)
        if not whole.all():
            roots = len(self.block.trees)
            ways = np.bincount(np.append(self.parent[roots:], self.owner), minlength=len(self))
            for own, parents in zip(shares, (self.parent, self.owner), strict=True):
                np.copyto(own, 1 / ways[parents], where=whole[parents] == 0)
        shares[0][: len(self.block.trees)] = 1
        return shares

    @cached_property
    def reach(self) -> Floats:
        """Each fork's share of its tree's data."""
        return self.down(np.multiply, self.share.copy())

    def of_leaves(self, value: Floats) -> Array:
        """For each fork, the sum of its own leaves' values, each times its share."""
        return np.bincount(self.owner, self.leaf_share * value.take(self.leaves), len(self))

    def taken(self, turns: Array) -> Bools:
        """Whether each row would take the branch into each fork, if it came to the parent."""
        taken: Bools = turns.take(self.parent, axis=0) == self.nodes[:, np.newaxis]
        taken[: len(self.block.trees)] = True
        return taken

    def down(self, combine: np.ufunc, values: Array) -> Array:
        """Combine each fork's entry with all those above it, in place."""
        for level, parents in self.levels:
            own = values[level]
            combine(own, values.take(parents, 0), own)
        return values

    def up(self, values: Array) -> Array:
        """Add to each fork's entry all those below it, in place."""
        for run, parents in reversed(self.runs):
            sums = values.take(parents, 0)
            sums += values[run]
            values[parents] = sums
        return values

    def along_column(self, combine: np.ufunc, values: Array) -> Array:
        """Combine each branch's entry with those of the branches above it on the same column."""
        for link in self._links:
            values = combine(values, values.take(link, axis=0))
        return values

    @cached_property
    def _links(self) -> list[Ints]:
        links = [self.earlier.take(self.parent)]
        while (further := links[-1].take(links[-1])).any():  # each pass doubles the reach
            links.append(further)
        return links
