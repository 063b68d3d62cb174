"""A tree's branching alone: who is whose child, in preorder, so a subtree is a slice."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from treeviz.errors import ModelError
from treeviz.model.arrays import Array, Bools, Ints

MAX_NODES = 5_000_000
MAX_DEPTH = 100_000
QUICKLY_WALKED = 63  # nodes


def check_size(n_nodes: int, depth: int = 0) -> None:
    if n_nodes > MAX_NODES or depth > MAX_DEPTH:
        limit = f"{MAX_NODES:,} nodes" if n_nodes > MAX_NODES else f"{MAX_DEPTH:,} levels"
        raise ModelError(
            f"The tree has more than {limit}, which is treeviz's limit. "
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
        check_size(0, self.depth)
        self.n_children: Ints = np.bincount(self.parent[1:], minlength=len(self.parent))
        self.is_leaf: Bools = self.n_children == 0

    @classmethod
    def of_binary(cls, left: ArrayLike, right: ArrayLike) -> tuple["Shape", Ints]:
        """Read child arrays, negative at leaves. Also gives the source's index of each node."""
        left, right = np.asarray(left), np.asarray(right)
        if left.size > QUICKLY_WALKED and (found := _if_in_preorder(left, right)):
            parents, end = found
            nodes = np.arange(len(end))
            # The nodes before one are its ancestors, unless their subtrees have ended.
            shape = cls(parents, nodes - np.bincount(end)[:-1].cumsum())
            shape.end = end
            return shape, nodes
        lefts, rights = left.tolist(), right.tolist()
        size = min(len(lefts), len(rights))
        check_size(size)
        visited: list[tuple[int, int, int]] = []
        seen = bytearray(size)
        stack = [(0, -1, 0)]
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
    def depth(self) -> int:
        return int(self.level.max())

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
        for _ in range(self.depth.bit_length()):  # each pass doubles the reach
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

    def of_children(self, amounts: Array) -> Array:
        """Sum the amounts of each node's children."""
        return np.bincount(self.parent[1:], amounts[1:], len(self))

    def totals(self, amounts: Array) -> Array:
        """Sum each subtree's amounts, along the first axis."""
        running = np.cumsum(amounts, axis=0)
        return np.asarray(running[self.end - 1] - running + amounts)


def _if_in_preorder(left: Array, right: Array) -> tuple[Ints, Ints] | None:
    """Each node's parent and its subtree's end. Most of scikit-learn's trees need no walk."""
    if left.shape != right.shape or left.ndim != 1 or right.dtype.kind != "i":
        return None
    inner, size = np.flatnonzero(left >= 0), len(left)
    first, later = inner + 1, right.take(inner)
    if not ((left.take(inner) == first) & (first < later) & (later < size)).all():
        return None
    last, parent = np.arange(size), np.full(size, -1)
    last[inner], parent[first], parent[later] = later, inner, inner
    while ((further := last.take(last)) != last).any():  # each pass doubles the reach
        last = further
    is_tree = last[0] == size - 1 and (last.take(first) + 1 == later).all()
    return (parent, last + 1) if is_tree else None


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
