"""A tree's branching alone: who is whose child, in preorder, so a subtree is a slice."""

from contextlib import suppress
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from treeviz.errors import ModelError
from treeviz.model.arrays import Array, Bools, Ints

MAX_NODES = 5_000_000
MAX_DEPTH = 100_000
QUICKLY_WALKED = 255  # nodes


def check_size(n_nodes: int, depth: int = 0) -> None:
    for count, limit, what in (n_nodes, MAX_NODES, "nodes"), (depth, MAX_DEPTH, "levels"):
        if count > limit:
            raise ModelError(
                f"The tree has more than {limit:,} {what}, which is treeviz's limit. "
                "Prune it, or load one branch of it."
            )


class Shape:
    """Made from each node's parent. Node 0 is the root, and its parent is -1."""

    def __init__(self, parent: ArrayLike, level: ArrayLike | None = None) -> None:
        """A walk that has found the ``level`` of each node has also checked their order."""
        self.parent: Ints = np.array(parent, np.intp)
        if self.parent.ndim != 1 or not len(self.parent) or self.parent[0] != -1:
            raise ModelError("The tree has no root. Give it at least one node, with parent -1.")
        check_size(len(self.parent))
        self.level = _levels(self.parent) if level is None else np.array(level, np.intp)
        check_size(0, int(self.level.max()))
        self.n_children: Ints = np.bincount(self.parent[1:], minlength=len(self.parent))
        self.is_leaf: Bools = self.n_children == 0

    @classmethod
    def of_binary(cls, left: ArrayLike, right: ArrayLike, root: int = 0) -> tuple["Shape", Ints]:
        """Read child arrays, negative at leaves. Also gives the source's index of each node."""
        left, right = np.asarray(left), np.asarray(right)
        if left.size > QUICKLY_WALKED:
            with suppress(ModelError):  # the walk below finds the order, or names the fault
                shape = cls(_parents_in_preorder(left, right, root))
                return shape, np.arange(len(shape))
        lefts, rights = left.tolist(), right.tolist()
        size = min(len(lefts), len(rights))
        check_size(size)
        visited: list[tuple[int, int, int]] = []
        seen = bytearray(size)
        stack = [(root, -1, 0)]
        while stack:
            node, _, level = visit = stack.pop()
            if not 0 <= node < size or seen[node]:
                raise ModelError(
                    f"Node {node} is absent or is reached twice, so this is not a tree. "
                    "Save the model again from its library."
                )
            seen[node] = True
            if lefts[node] >= 0:
                place = len(visited)
                stack += (rights[node], place, level + 1), (lefts[node], place, level + 1)
            visited.append(visit)
        order, parent, levels = zip(*visited, strict=True)
        return cls(parent, levels), np.array(order, np.intp)

    def __len__(self) -> int:
        return len(self.parent)

    @cached_property
    def child_list(self) -> Ints:
        """All nodes but the root, grouped by parent. A node's group starts at ``first_child``."""
        return np.argsort(self.parent, kind="stable")[1:]

    @cached_property
    def first_child(self) -> Ints:
        return np.cumsum(self.n_children) - self.n_children

    @cached_property
    def branch(self) -> Ints:
        """Which of its parent's branches each node is."""
        branch = np.zeros(len(self), np.intp)
        starts = self.first_child[self.parent[self.child_list]]
        branch[self.child_list] = np.arange(len(starts)) - starts
        return branch

    @cached_property
    def end(self) -> Ints:
        """The subtree of a node is ``node:end[node]``."""
        last = np.arange(len(self))
        inner = ~self.is_leaf
        last[inner] = self.child_list[(self.first_child + self.n_children - 1)[inner]]
        for _ in range(int(self.level.max()).bit_length()):  # each pass doubles the reach
            last = last[last]
        return last + 1

    def children(self, node: int) -> list[int]:
        start = self.first_child.item(node)
        children: list[int] = self.child_list[start : start + self.n_children.item(node)].tolist()
        return children

    def path(self, node: int) -> list[int]:
        """The nodes from the root down to this one."""
        path = [int(node)]
        while path[-1]:
            path.append(self.parent.item(path[-1]))
        return path[::-1]

    def totals(self, amounts: Array) -> Array:
        """Sum each subtree's amounts, along the first axis."""
        running = np.cumsum(amounts, axis=0)
        return np.asarray(running[self.end - 1] - running + amounts)


def _parents_in_preorder(left: Array, right: Array, root: int) -> Ints:
    """scikit-learn's large trees need no walk. Arrays in any other order give no parents."""
    if root or left.shape != right.shape or left.ndim != 1 or right.dtype.kind != "i":
        return np.empty(0, np.intp)
    inner = np.flatnonzero(left == np.arange(1, len(left) + 1))
    later, parent = right[inner], np.full(len(left), -1)
    is_full = 2 * len(inner) + 1 == len(left) and len(inner) == np.count_nonzero(left >= 0)
    if not (is_full and ((inner + 1 < later) & (later < len(left))).all()):
        return parent[:0]
    parent[inner + 1] = parent[later] = inner
    return parent


def _levels(parent: Ints) -> Ints:
    """Each node's level. In preorder, its parent is the last node before it on the level above."""
    nodes = np.arange(len(parent))
    is_placed = (parent >= 0) & (parent < nodes)
    above, level = parent * is_placed, is_placed.astype(np.intp)
    while above.any():  # each pass doubles the reach
        level += level.take(above)
        above = above.take(above)
    places = level * len(parent) + nodes
    in_order = np.sort(places)
    before = in_order.take(in_order.searchsorted(places - len(parent)) - 1)
    is_placed &= before == (level - 1) * len(parent) + parent
    is_placed[1:] &= level[1:] <= level[:-1] + 1
    if not is_placed[1:].all():
        node = 1 + is_placed[1:].argmin()
        raise ModelError(
            f"Node {node} has parent {parent[node]}, which is not on the path before it. "
            "List the nodes in preorder: each node, then its subtrees in turn."
        )
    return level
