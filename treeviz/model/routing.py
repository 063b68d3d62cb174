"""Sending rows down trees, a whole level at a time."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from treeviz.errors import DataError
from treeviz.model.arrays import Array, Bools, Ints
from treeviz.model.encoding import Rows
from treeviz.model.nodes import Nodes
from treeviz.model.sieve import Branching, Sieve, suits_sieve
from treeviz.model.splits import REFUSE, CategorySplit, StandIn, followable

BLOCK = 8192  # walks at a time, so that the working arrays stay in the processor's cache
NODES_AT_ONCE, TREES_AT_ONCE = 49_152, 384  # in one router
SWEEP = 4  # levels between removals of the rows that have arrived
FEW_ROWS, MANY_WALKS = 512, 16_384  # from which a sieve repays its making

Lookup = Callable[[Ints], Ints]


class Router:
    """Some trees as one state machine, whose states are their nodes, tree after tree.

    ``_next`` has two entries for each node: for low and high numbers, or for unlisted and missing
    categories. A row that has nowhere to go keeps its state.
    """

    def __init__(self, trees: Sequence[Nodes | Branching]) -> None:
        self._trees = [Branching(tree.schema, tree.shape, tree.splits) for tree in trees]
        self.is_leaf = np.concatenate([tree.shape.is_leaf for tree in trees])
        sizes = [len(tree.shape) for tree in trees]
        self.roots = np.cumsum(sizes) - sizes
        self._depth = max(tree.shape.depth for tree in trees)
        self.feature = np.concatenate([tree.splits.feature for tree in trees])
        self._cut = np.concatenate([tree.splits.cut for tree in trees])
        self.parent = np.concatenate([tree.shape.parent for tree in trees])
        self.parent += np.repeat(self.roots, sizes)
        self.parent[self.roots] = -1
        self._next = _numeric_routes(self.parent, is_numeric := ~np.isnan(self._cut))
        features = trees[0].schema.features
        self._stride = 1 + max((len(own.categories or ()) for own in features), default=0)
        listed: list[tuple[int, int]] = []
        for root, tree in zip(self.roots.tolist(), trees, strict=True):
            for node, split in tree.splits.others.items():
                if isinstance(split, CategorySplit):
                    state, ways = root + node, [root + way for way in tree.shape.children(node)]
                    for outcome, route in enumerate([split.unseen, split.missing]):
                        self._next[2 * state + outcome] = ways[route] if route >= 0 else state
                    for group, way in zip(split.groups, ways, strict=True):
                        listed += [(state * self._stride + code, way) for code in group]
        listed.sort()
        listed.append((np.iinfo(np.intp).max, 0))  # keeps every search inside the table
        self._keys, self._listed_next = np.array(listed, np.intp).T.copy()
        self._is_category = ~is_numeric & (self.feature >= 0)
        self._has_categories = bool(self._is_category.any())
        self._asks = bool((self.feature >= 0).any())
        self._stand_ins = {  # with the state for each route; the negative ones stay
            root + node: (own, root + np.array([*tree.shape.children(node), node, node]))
            for root, tree in zip(self.roots.tolist(), trees, strict=True)
            for node, own in tree.splits.stand_ins.items()
        }

    @cached_property
    def _sieve(self) -> Sieve:
        return Sieve(self._trees)

    @cached_property
    def _gap_routes(self) -> tuple[Bools, Bools | None]:
        """Where a gap takes the second entry, and where it stays, if it does at any split."""
        route = np.concatenate([tree.splits.missing for tree in self._trees])
        stays = (route < 0) & ~np.isnan(self._cut)
        return (route == 1) | self._is_category, stays if stays.any() else None

    def __call__(self, rows: Rows, strict: bool) -> Iterable[Ints]:
        """For each tree, the node at which each row ends."""
        are_many = len(rows) > FEW_ROWS and len(rows) * len(self._trees) >= MANY_WALKS
        is_suited = are_many and all(suits_sieve(tree, rows.has_gaps) for tree in self._trees)
        if is_suited and (sifted := self._sieve(rows)):
            return sifted
        if is_suited and self._trees[1:]:  # so many rows' walks must not all be held at once
            return chain.from_iterable(Router([tree])(rows, strict) for tree in self._trees)
        states = self._walk(rows)
        ends = list(states - self.roots[:, np.newaxis])
        for at in np.flatnonzero(~self.is_leaf.take(states).all(axis=1)).tolist():
            if len(refused := _refused(self._trees[at], rows, ends[at])) and strict:
                raise _refusal(self._trees[at], rows, refused.item(0), ends[at])
        return ends

    def refused(self, rows: Rows) -> Ints:
        """The rows for which some tree has no answer."""
        pairs = zip(self._trees, self(rows, strict=False), strict=True)
        return np.unique(np.concatenate([_refused(tree, rows, ends) for tree, ends in pairs]))

    def _walk(self, rows: Rows) -> Ints:
        roots = self.roots
        ends = np.repeat(roots[:, np.newaxis], len(rows), axis=1)
        if len(rows) and self._asks:
            values = rows.values if rows.values.flags.forc else np.ascontiguousarray(rows.values)
            down, across = (1, len(rows)) if values.flags.f_contiguous else (values.shape[1], 1)
            column, flat = self._column(across * rows.position, len(rows)), values.ravel("K")
            step = max(BLOCK // len(roots), 1)
            for start in range(0, len(rows), step):
                offset = down * np.arange(start, min(start + step, len(rows)))
                walks = np.repeat(roots, len(offset)), np.tile(offset, len(roots))
                states = self._descend(*walks, flat, column, rows.has_gaps)
                ends[:, start : start + step] = states.reshape(len(roots), -1)
            if self._stand_ins and rows.has_gaps:
                states, walking = ends.ravel(), np.arange(ends.size)
                while len(walking := self._stand_in(states, walking, rows)):
                    offset = down * (walking % len(rows))
                    states[walking] = self._descend(states[walking], offset, flat, column, True)
        return ends

    def _column(self, starts: Ints, n_rows: int) -> Lookup:
        """Where each state's feature starts among the values. A few rows visit few nodes."""
        if n_rows * len(self.roots) * self._depth < len(self.feature):
            return lambda state: starts.take(self.feature.take(state))
        return starts.take(self.feature).take

    def _stand_in(self, states: Ints, walks: Ints, rows: Rows) -> Ints:
        """Take on the walks that a gap has halted, where stand-ins can. Gives those that moved."""
        walks = walks[np.isin(states[walks], list(self._stand_ins))]
        asked = rows.position[self.feature[states[walks]]]
        walks = walks[np.isnan(rows.values[walks % len(rows), asked])]
        walks = walks[np.argsort(states[walks])]
        before = states[walks]
        halts, starts = np.unique(before, return_index=True)
        for state, some in zip(halts.tolist(), np.split(walks, starts)[1:], strict=True):
            own, following = self._stand_ins[state]
            states[some] = following[_stood_in(own, rows, some % len(rows))]
        return walks[states[walks] != before]

    def _descend(
        self, state: Ints, offset: Ints, flat: Array, column: Lookup, has_gaps: bool
    ) -> Ints:
        active, ends = np.arange(len(state)), state.copy()
        for level in range(1, self._depth + 1):
            at = column(state)
            at += offset
            before, state = state, self._step(state, flat.take(at), has_gaps)
            if level % SWEEP == 0 and level + 1 < self._depth:
                moving = np.flatnonzero(state != before)
                if len(moving) < 0.8 * len(active):
                    ends[active] = state
                    active, offset, state = active[moving], offset[moving], state[moving]
                    if not len(active):
                        break
        ends[active] = state
        return ends

    def _step(self, state: Ints, values: Array, has_gaps: bool) -> Ints:
        is_second, stays = values > self._cut.take(state), None
        if has_gaps:
            is_gap, (goes_second, stays) = np.isnan(values), self._gap_routes
            is_second |= is_gap & goes_second.take(state)
        entry = state << 1
        entry += is_second
        following = self._next.take(entry)
        if stays is not None:
            following = np.where(is_gap & stays.take(state), state, following)
        if self._has_categories:
            asked = np.flatnonzero(self._is_category.take(state) & ~np.isnan(values))
            keys = state[asked] * self._stride + values[asked].astype(np.intp)
            found = np.searchsorted(self._keys, keys)
            is_listed = self._keys[found] == keys
            following[asked] = np.where(is_listed, self._listed_next[found], following[asked])
        return following

    def turns(self, rows: Rows, splits: Ints) -> Ints:
        """Where each row would go from these nodes, as nodes by rows. With no branch, it stays."""
        turns, step = np.empty((len(splits), len(rows)), np.intp), max(2 * BLOCK // len(rows), 1)
        for start in range(0, len(splits), step):
            some = splits[start : start + step]
            values = rows.values.T[rows.position.take(self.feature.take(some))]
            states = self._step(before := some.repeat(len(rows)), values.ravel(), rows.has_gaps)
            if self._stand_ins and rows.has_gaps:
                self._stand_in(states, np.flatnonzero(states == before), rows)
            turns[start : start + step] = states.reshape(values.shape)
        return turns


def _stood_in(stand_ins: Sequence[StandIn], rows: Rows, some: Ints) -> Ints:
    """The routes of these rows, each by the first stand-in that has one for it."""
    routes, is_open = np.full(len(some), REFUSE), np.ones(len(some), bool)
    for each in stand_ins:
        values = rows.column(each.feature)[some]
        routes = np.where(is_open, each.routes(values), routes)
        is_open &= np.isnan(values) & (routes == REFUSE)
    return routes


def runs_of(sizes: Iterable[tuple[int, int]]) -> list[tuple[int, ...]]:
    """Which trees share a router, from each one's position and its number of nodes."""
    runs: list[list[int]] = []
    room = 0
    for at, n_nodes in sizes:
        size = max(n_nodes, NODES_AT_ONCE // TREES_AT_ONCE)
        if size > room:
            runs.append([])
            room = NODES_AT_ONCE
        runs[-1].append(at)
        room -= size
    return list(map(tuple, runs))


def runs_for(trees: Iterable[Nodes], are_many: bool, has_gaps: bool) -> list[tuple[int, ...]]:
    """Trees go together, unless many rows must be walked through each."""
    sizes = (
        NODES_AT_ONCE if are_many and not suits_sieve(tree, has_gaps) else len(tree.shape)
        for tree in trees
    )
    return runs_of(enumerate(sizes))


def _numeric_routes(parent: Ints, is_numeric: Bools) -> Ints:
    """Each node's entries, as if only numeric splits led anywhere."""
    nodes, routes = np.arange(len(parent)), np.empty((len(parent), 2), np.intp)
    np.add(nodes, is_numeric, out=routes[:, 0])  # a first child comes next
    routes[:, 1] = nodes
    second = np.flatnonzero(~is_numeric[:-1] & is_numeric.take(parent[1:])) + 1
    routes[:, 1][parent.take(second)] = second
    return routes.ravel()


def _refused(tree: Branching, rows: Rows, ends: Ints) -> Ints:
    """The rows that ended at an inner node although its split does not say that they stop."""
    halted = np.flatnonzero(~tree.shape.is_leaf[ends])
    if not len(halted):
        return halted
    nodes = ends[halted]
    unseen = np.full(len(tree.shape), REFUSE)
    for node in np.unique(nodes).tolist():
        if isinstance(split := followable(tree.splits[node]), CategorySplit):
            unseen[node] = split.unseen
    missing = np.isnan(rows.values[halted, rows.position[tree.splits.feature[nodes]]])
    routes = np.where(missing, tree.splits.missing[nodes], unseen[nodes])
    for node in tree.splits.stand_ins.keys() & set(nodes[missing].tolist()):
        waiting = missing & (nodes == node)
        routes[waiting] = _stood_in(tree.splits.stand_ins[node], rows, halted[waiting])
    return halted.compress(routes == REFUSE)


def _refusal(tree: Branching, rows: Rows, row: int, ends: Ints) -> DataError:
    feature = tree.splits.feature.item(ends[row])
    place = f"Column {tree.schema[feature].name!r}, row {rows.first + row}"
    if np.isnan(rows.column(feature)[row]):
        return DataError(
            f"{place}: the value is missing, and the model has no route for that. "
            "Fill it in, or leave the row out."
        )
    return DataError(
        f"{place}: the model has no branch for {rows.given(row, feature)!r}. "
        "Use a category that the tree lists there, or leave the row out."
    )
