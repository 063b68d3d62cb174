"""Choosing which nodes to show. Nothing is worded or measured until this is done."""

import heapq
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from treeviz.analysis.overview import decreases, gains
from treeviz.model import Tree
from treeviz.model.arrays import Array, Floats, Ints

FEWEST_ON_A_ROUTE = 4  # children shown beside a row's route, however little room is left
MOST_WEIGHED = 1000  # splits whose promise counts what lies below them


@dataclass(frozen=True)
class View:
    """The cards of a picture, in preorder."""

    nodes: list[int]  # the tree's node on each card
    parents: list[int]  # each card's parent among the cards; -1 for the first
    # The cards that are folded, and the subtrees that each stands for: one, or several siblings
    # when their parent has too many children to show.
    folds: dict[int, list[int]] = field(default_factory=dict)

    @cached_property
    def groups(self) -> list[list[int]]:
        """The nodes that each card stands for."""
        return [self.folds.get(card, [node]) for card, node in enumerate(self.nodes)]

    @cached_property
    def ends(self) -> list[int]:
        """The cards with none below them: leaves and folds."""
        return sorted(set(range(len(self.nodes))) - set(self.parents))

    @cached_property
    def end_groups(self) -> list[list[int]]:
        return [self.groups[card] for card in self.ends]


def leaf_counts(tree: Tree) -> Ints:
    return tree.shape.totals(tree.shape.is_leaf.astype(np.intp))


def amounts(tree: Tree) -> Array | None:
    """Each node's rows, weight or cover."""
    for size in tree.rows, tree.weight, tree.cover:
        if size is not None and np.isfinite(size).all() and size[0] > 0:
            return size
    return None


def sizes(tree: Tree) -> Array:
    """How large each node is: by its amount, or else by its leaves."""
    return leaf_counts(tree) if (known := amounts(tree)) is None else known


def worths(tree: Tree) -> Floats:
    """What each split tells: its impurity decrease or gain, or if those are unknown, its size."""
    inner = ~tree.shape.is_leaf
    for measure in decreases, gains:
        if (own := measure(tree)) is not None and np.isfinite(own[inner]).all():
            return np.where(inner, np.maximum(own, 0), 0.0)
    return np.where(inner, sizes(tree), 0.0)


def promises(tree: Tree, worth: Floats, root: int, max_depth: int | None) -> Floats:
    """The most worth for each further leaf that opening a node can lead to.

    A weak split takes in the best groups of splits below it for as long as they raise its mean.
    Opening nodes in this order undoes cost-complexity pruning, step by step.
    """
    shape, end = tree.shape, tree.shape.end.item(root)
    costs = np.maximum(shape.n_children - 1, 1)
    if max_depth is not None:
        worth = np.where(shape.level < shape.level[root] + max_depth, worth, 0)
    promise, totals = worth / costs, shape.totals(worth)
    nodes = root + np.flatnonzero(totals[root:end] > 0)
    nodes = np.sort(nodes[np.argsort(-totals[nodes], kind="stable")[:MOST_WEIGHED]])
    below: dict[int, list[tuple[float, float, int]]] = {}  # heaps of groups: −mean, worth, cost
    for node in reversed(nodes.tolist()):
        groups, total, cost = below.pop(node, []), worth.item(node), costs.item(node)
        heapq.heapify(groups)
        while groups and -groups[0][0] > total / cost:
            _, more, dearer = heapq.heappop(groups)
            total, cost = total + more, cost + dearer
        promise[node] = total / cost
        below.setdefault(shape.parent.item(node), []).extend(
            [*groups, (-total / cost, total, cost)]
        )
    return np.asarray(promise)


def told(tree: Tree, worth: Floats, view: View) -> float:
    """The worth of the view's splits. One with bundled children counts in part."""
    cards, shown = np.unique(view.parents[1:], return_counts=True)
    nodes = [view.nodes[card] for card in cards.tolist()]
    return float(worth[nodes] @ (shown / tree.shape.n_children[nodes]))


def select(
    tree: Tree,
    root: int = 0,
    max_leaves: int | None = None,
    max_depth: int | None = None,
    keep: Collection[int] = (),
    order: Floats | None = None,
) -> View:
    """Open branches below ``root`` until ``max_leaves`` cards end the picture.

    Those highest in ``order`` open first, and then the largest.
    The nodes in ``keep``, a route down from the root, are shown whatever the limits.
    """
    shape = tree.shape
    end = shape.end.item(root)
    too_wide = max_leaves is not None and shape.is_leaf[root:end].sum() > max_leaves
    if not too_wide and max_depth is None:
        return View(list(range(root, end)), [-1, *(shape.parent[root + 1 : end] - root).tolist()])
    depth = end if max_depth is None else max_depth
    shown = _open(tree, root, max_leaves or end, depth, set(keep), order)
    view = View([], [])
    stack = [([root], -1)]
    while stack:
        group, parent = stack.pop()
        card, node = len(view.nodes), group[0]
        view.nodes.append(node)
        view.parents.append(parent)
        if node in shown and len(group) == 1:
            rest = [child for child in shape.children(node) if child not in shown[node]]
            groups = [[child] for child in sorted(shown[node])] + [rest] * bool(rest)
            stack += [(each, card) for each in reversed(groups)]
        elif len(group) > 1 or not shape.is_leaf[node]:
            view.folds[card] = group
    return view


def _open(
    tree: Tree, root: int, budget: int, max_depth: int, keep: set[int], order: Floats | None
) -> dict[int, set[int]]:
    """The nodes to open, each with the children that get cards of their own."""
    shape = tree.shape
    size = sizes(tree)

    def rank(node: int, by: Array | None = order) -> tuple[bool, float, float, int]:
        return node not in keep, 0 if by is None else -by.item(node), -size.item(node), node

    shown: dict[int, set[int]] = {}
    room, waiting = budget - 1, [rank(root)]
    while waiting:
        *_, node = heapq.heappop(waiting)
        children, forced = shape.children(node), node in keep
        if not children or (not forced and shape.level[node] - shape.level[root] >= max_depth):
            continue
        if len(children) - 1 > room:
            if not forced and (room < 1 or len(children) <= budget):
                continue
            count = max(room, len(keep.intersection(children)), FEWEST_ON_A_ROUTE * forced)
            if count < len(children) - 1:  # otherwise the bundle would hold one child
                children = heapq.nsmallest(count, children, key=lambda child: rank(child, None))
        shown[node] = set(children)
        room -= min(len(children), shape.n_children.item(node) - 1)
        for child in children:
            heapq.heappush(waiting, rank(child))
    return shown
