"""An ensemble's trees laid end to end, so that one NumPy call serves many of them.

With a few rows, a call for each level of each tree would cost far more than the work in it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from treeviz.model import Ensemble, Model, Tree
from treeviz.model.arrays import Array, Floats, Ints
from treeviz.model.encoding import RowKind, Rows
from treeviz.model.routing import Router
from treeviz.model.shape import Shape
from treeviz.model.splits import NumericSplit, Splits

NODES = 1 << 14  # in a block, unless one tree has more
FEW_ROWS = 1000  # with more, it is as quick to route a tree at a time


class ForestShape(Shape):
    """Several trees' shapes, one after another. Each root's parent is -1."""

    def __init__(self, parent: Ints, level: Ints) -> None:
        self.parent, self.level = np.where(level, parent, -1), level
        self.n_children = np.bincount(self.parent + 1, minlength=len(level) + 1)[1:]
        self.is_leaf = self.n_children == 0

    @cached_property
    def child_list(self) -> Ints:
        return np.argsort(self.parent, kind="stable")[np.count_nonzero(self.level == 0) :]


class ForestRouter(Router):
    def ends(self, roots: Ints, rows: Rows) -> Ints:
        """Where each row ends in each tree, as trees by rows. With no branch, it stays."""
        flat, column = rows.values.ravel("F"), len(rows) * rows.position
        ends = state = np.repeat(4 * roots, len(rows))
        active, row = np.arange(len(ends)), np.tile(np.arange(len(rows)), len(roots))
        for level in range(1, self._depth + 1):
            at = column.take(self._splits.feature.take(state >> 2)) + row
            before, state = state, self._step(state, flat.take(at, mode="clip"), rows.has_gaps)
            if level % 6 == 0:
                ends[active], moving = state, np.flatnonzero(state != before)
                active, row, state = active.take(moving), row.take(moving), state.take(moving)
                if not len(active):
                    break
        ends[active] = state
        return ends.reshape(len(roots), len(rows)) >> 2


class Block:
    """Some trees that feed the same columns of the raw score. Nodes are numbered throughout."""

    def __init__(self, model: Model, members: list[int]) -> None:
        self.members, self.trees = members, [model.trees[at] for at in members]
        self.sizes = np.array([tree.n_nodes for tree in self.trees])
        self.roots: Ints = np.cumsum(self.sizes) - self.sizes
        self._routers: dict[RowKind, ForestRouter] = {}
        if isinstance(model, Tree):
            self.columns, self.added = slice(0, model.value.shape[1]), model.value
        else:
            columns, added = zip(*map(model.contribution, members), strict=True)
            self.columns, self.added = columns[0], np.concatenate(added)

    @cached_property
    def shape(self) -> Shape:
        if len(self.trees) == 1:
            return self.trees[0].shape
        parent = np.concatenate([tree.shape.parent for tree in self.trees])
        level = np.concatenate([tree.shape.level for tree in self.trees])
        return ForestShape(parent + np.repeat(self.roots, self.sizes), level)

    @cached_property
    def splits(self) -> Splits:
        return self._joined([tree.splits for tree in self.trees])

    def _joined(self, splits: Sequence[Splits]) -> Splits:
        if len(splits) == 1:
            return splits[0]
        columns: dict[str, Array] = {
            name: np.concatenate([getattr(own, name) for own in splits])
            for name in NumericSplit._fields
        }
        pairs = zip(self.roots.tolist(), splits, strict=True)
        others = {root + node: split for root, own in pairs for node, split in own.others.items()}
        return Splits(**columns, others=others, variants=())

    def router(self, kind: RowKind) -> ForestRouter:
        if kind not in self._routers:
            trees = [tree.for_kind(kind) for tree in self.trees] if any(kind) else self.trees
            splits = self._joined([tree.splits for tree in trees]) if any(kind) else self.splits
            self._routers[kind] = ForestRouter(trees[0].schema, self.shape, splits)
        return self._routers[kind]

    def turns(self, rows: Rows) -> Ints:
        return (self.router(rows.kind) if self.trees[1:] else self.trees[0]).turns(rows)

    def route(self, rows: Rows) -> Ints:
        """The node at which each row ends in each tree, as trees by rows."""
        ends = self.router(rows.kind).ends(self.roots, rows)
        for at in np.flatnonzero(~self.shape.is_leaf.take(ends).all(axis=1)).tolist():
            self.trees[at].route(rows)  # refuses the row, unless the split says that it stops
        return ends


def blocks_of(model: Model, most_nodes: int = NODES) -> Iterator[Block]:
    """Each column of the raw score gets its trees in their own order."""
    columns = model.combining.columns if isinstance(model, Ensemble) else None
    members: list[int] = []
    n_nodes = last = 0
    for column, at in sorted((columns[at] if columns else 0, at) for at in range(len(model.trees))):
        size = model.trees[at].n_nodes
        if members and (column != last or n_nodes + size > most_nodes):
            yield Block(model, members)
            members, n_nodes = [], 0
        members.append(at)
        n_nodes, last = n_nodes + size, column
    yield Block(model, members)


class BlockedEnsemble(Ensemble):
    """The same model, for work that asks it about a few rows again and again."""

    @classmethod
    def of(cls, model: Ensemble) -> Self:
        parts = {own.name: getattr(model, own.name) for own in fields(model) if own.init}
        return cls(**parts | {"convert": list(model).__getitem__})

    def _member(self, at: int) -> Tree:
        return self.convert(at)

    @cached_property
    def blocks(self) -> list[Block]:
        return list(blocks_of(self))

    @cached_property
    def _known_ends(self) -> dict[Any, list[Ints]]:
        return {}

    def _ends(self, rows: Rows) -> list[Ints]:
        """For each block. A single row is routed only once."""
        rows = rows.by_column(self.used_features)
        if len(rows) > 1:
            return [block.route(rows) for block in self.blocks]
        key = rows.kind, rows.values[0, rows.position[self.used_features]].tobytes()
        if key not in self._known_ends:
            self._known_ends[key] = [block.route(rows) for block in self.blocks]
        return self._known_ends[key]

    def ends_of(self, row: Rows) -> list[int]:
        """The node at which one row ends in each tree."""
        ends = np.zeros(len(self), np.intp)
        for block, own in zip(self.blocks, self._ends(row), strict=True):
            ends[block.members] = own[:, 0] - block.roots
        return list(ends.tolist())

    def predict_raw(self, X: Any) -> Floats:
        rule, rows = self.combining, self.encode(X)
        if rule.refusal or rule.method == "median" or len(rows) > FEW_ROWS:
            return super().predict_raw(rows)
        raw = np.full((len(rows), len(rule.base)), rule.base, np.float64)
        for block, ends in zip(self.blocks, self._ends(rows), strict=True):
            added = block.added.take(ends, axis=0)
            added[0] += raw[:, block.columns]
            raw[:, block.columns] = added.cumsum(axis=0)[-1]  # in order, so that ties stay ties
        return raw
