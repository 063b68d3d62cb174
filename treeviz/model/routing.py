"""Sending rows down a tree, a whole level at a time."""

from typing import Any

import numpy as np

from treeviz.errors import DataError, ModelError
from treeviz.model.arrays import Array, Ints
from treeviz.model.encoding import Rows
from treeviz.model.schema import Schema
from treeviz.model.shape import Shape
from treeviz.model.splits import REFUSE, CategorySplit, OpaqueSplit, Splits

BLOCK = 8192  # rows at a time, so that the working arrays stay in the processor's cache
SWEEP = 4  # levels between removals of the rows that have arrived
# Asking all rows every question beats walking, up to this many splits for each level.
SPLITS_A_LEVEL = 10
MANY_ROWS = 4096
LOW, HIGH, MISSING, UNLISTED = range(4)


class Router:
    """A tree as a state machine. A row's state is four times its node; adding the outcome of
    the node's test gives the entry of ``_next`` that holds its next state. A row that has
    nowhere to go keeps its state."""

    def __init__(self, schema: Schema, shape: Shape, splits: Splits) -> None:
        self._schema, self._shape, self._splits = schema, shape, splits
        self._depth = int(shape.level.max())
        self._cut = np.repeat(splits.cut, 4)
        self._stride = 1 + max((len(f.categories or ()) for f in schema.features), default=0)
        routes = np.full((len(shape), 4), REFUSE)
        routes[~np.isnan(splits.cut), : HIGH + 1] = LOW, HIGH
        routes[:, MISSING] = splits.missing
        listed = []
        for node, split in splits.others.items():
            if isinstance(split, CategorySplit):
                routes[node, UNLISTED] = split.unseen
                listed += [(node, c, b) for b, group in enumerate(split.groups) for c in group]
        self._is_category = np.repeat(np.isnan(splits.cut) & (splits.feature >= 0), 4)
        self._next = self._follow(np.arange(len(shape))[:, np.newaxis], routes).ravel()
        nodes, codes, branches = np.array(sorted(listed), np.intp).reshape(-1, 3).T
        # The sentinel keeps every search inside the table.
        self._keys = np.append(4 * nodes * self._stride + codes, np.iinfo(np.intp).max)
        self._listed_next = np.append(self._follow(nodes, branches), 0)
        self._has_categories = bool(self._is_category.any())

    def _follow(self, nodes: Ints, routes: Ints) -> Ints:
        children = np.append(self._shape.child_list, 0)
        at = np.where(routes >= 0, self._shape.first_child[nodes] + routes, -1)
        return 4 * np.where(routes >= 0, children[at], nodes)

    def __call__(self, rows: Rows, strict: bool) -> Ints:
        """The node at which each row ends."""
        if self._suits_asking_all(rows):
            return self._ask_all(rows)
        ends = np.zeros(len(rows), np.intp)
        if len(rows) and (self._splits.feature >= 0).any():
            values = rows.values if rows.values.flags.forc else np.ascontiguousarray(rows.values)
            down, across = (1, len(rows)) if values.flags.f_contiguous else (values.shape[1], 1)
            column = np.repeat(across * rows.position[np.maximum(self._splits.feature, 0)], 4)
            flat = values.ravel("K")
            for start in range(0, len(rows), BLOCK):
                offset = down * np.arange(start, min(start + BLOCK, len(rows)))
                states = self._descend(flat, offset, column, rows.has_gaps)
                ends[start : start + BLOCK] = states >> 2
        if len(refused := self.refused(rows, ends)) and strict:
            row = refused.item(0)
            raise self._refusal(rows, row, self._splits.feature.item(ends[row]))
        return ends

    def _suits_asking_all(self, rows: Rows) -> bool:
        splits, inner = self._splits, ~self._shape.is_leaf
        return bool(
            len(rows) >= MANY_ROWS
            and rows.values.flags.f_contiguous
            and rows.values.dtype == np.float64
            and not splits.others
            and 1 < len(inner) <= min(2 * SPLITS_A_LEVEL * self._depth, 255)
            and ((splits.missing[inner] >= 0).all() or not rows.has_gaps)
        )

    def _ask_all(self, rows: Rows) -> Ints:
        """A small binary tree from its leaves up, in bytes, which are far quicker than look-ups."""
        ends: list[Any] = []  # for each subtree that awaits its parent, where each row would end
        for node in reversed(range(len(self._shape))):
            if (feature := self._splits.feature.item(node)) < 0:
                ends.append(np.uint8(node))
                continue
            values, cut = rows.column(feature), self._splits.cut[node]
            is_high = ~(values <= cut) if self._splits.missing[node] == HIGH else values > cut
            low, high = ends.pop(), ends.pop()
            ends.append(low + is_high.view(np.uint8) * (high - low))
        return np.asarray(ends[0], np.intp)

    def _descend(self, flat: Array, offset: Ints, column: Ints, has_missing: bool) -> Ints:
        active = np.arange(len(offset))
        state = np.zeros(len(offset), np.intp)
        ends = state.copy()
        for level in range(1, self._depth + 1):
            at = column.take(state)
            at += offset
            before, state = state, self._step(state, flat.take(at), has_missing)
            if level % SWEEP == 0 and level + 1 < self._depth:
                moving = np.flatnonzero(state != before)
                if len(moving) < 0.8 * len(active):
                    ends[active] = state
                    active, offset, state = active[moving], offset[moving], state[moving]
                    if not len(active):
                        break
        ends[active] = state
        return ends

    def _step(self, state: Ints, values: Array, has_missing: bool) -> Ints:
        entry = state + (values > self._cut.take(state))
        if has_missing:
            entry += MISSING * np.isnan(values)
        following = self._next.take(entry)
        if self._has_categories:
            asked = np.flatnonzero(self._is_category.take(state) & ~np.isnan(values))
            keys = state[asked] * self._stride + values[asked].astype(np.intp)
            found = np.searchsorted(self._keys, keys)
            unlisted = self._next.take(state[asked] + UNLISTED)
            is_listed = self._keys[found] == keys
            following[asked] = np.where(is_listed, self._listed_next[found], unlisted)
        return following

    def turns(self, rows: Rows) -> Ints:
        """Where each row would go from each split, as splits by rows. With no branch, it stays."""
        splits = np.flatnonzero(~self._shape.is_leaf)
        values = rows.values.T[rows.position[self._splits.feature[splits]]]
        states = self._step(np.repeat(4 * splits, len(rows)), values.ravel(), rows.has_gaps)
        return states.reshape(values.shape) >> 2

    def refused(self, rows: Rows, ends: Ints) -> Ints:
        """The rows that ended at an inner node although its split does not say that they stop."""
        halted = np.flatnonzero(~self._shape.is_leaf[ends])
        if not len(halted):
            return halted
        nodes = ends[halted]
        unseen = np.full(len(self._shape), REFUSE)
        for node in np.unique(nodes).tolist():
            split = self._splits[node]
            if isinstance(split, OpaqueSplit):
                raise ModelError(
                    f"The split on {split.question!r} cannot be followed: {split.refusal}"
                )
            if isinstance(split, CategorySplit):
                unseen[node] = split.unseen
        features = self._splits.feature[nodes]
        missing = np.isnan(rows.values[halted, rows.position[features]])
        routes = np.where(missing, self._splits.missing[nodes], unseen[nodes])
        return halted.compress(routes == REFUSE)

    def _refusal(self, rows: Rows, row: int, feature: int) -> DataError:
        place = f"Column {self._schema[feature].name!r}, row {rows.first + row}"
        if np.isnan(rows.column(feature)[row]):
            return DataError(
                f"{place}: the value is missing, and the model has no route for that. "
                "Fill it in, or leave the row out."
            )
        return DataError(
            f"{place}: the model has no branch for {rows.given(row, feature)!r}. "
            "Use a category that the tree lists there, or leave the row out."
        )
