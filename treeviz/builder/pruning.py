"""Cutting a grown tree back: by cost-complexity, by expected errors or on a validation set."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import replace
from statistics import NormalDist
from typing import Any, Literal, NamedTuple

import numpy as np

from treeviz.builder.examples import read_answers
from treeviz.builder.measures import TIE
from treeviz.data.answers import Answers
from treeviz.data.batches import Batch
from treeviz.errors import DataError, ModelError, listed
from treeviz.model import Tree
from treeviz.model.arrays import Bools, Floats, Ints
from treeviz.model.data import Columns
from treeviz.model.editing import is_below, with_leaves_at
from treeviz.model.labels import UNSEEN

Kind = Literal["cost", "error", "pre", "post"]


class Decision(NamedTuple):
    node: int
    before: float  # the score as things stood
    after: float  # the score with the node cut or, in pre-pruning, split
    is_cut: bool


class Pruning(NamedTuple):
    """What one pruning weighed at each node, kept so that it can be shown."""

    kind: Kind
    full: Tree
    as_leaf: Floats  # losses
    as_split: Floats
    is_leaf: Bools  # afterwards
    n_rows: int = 0  # of a validation table

    def result(self) -> Tree:
        return cut_back(self.full, self.is_leaf)

    @property
    def is_kept(self) -> Bools:
        """The nodes that lie under no cut."""
        return ~is_below(self.full.shape, self.is_leaf)

    def decisions(self) -> Iterator[Decision]:
        """In the books' order, level by level. On validation rows, the whole tree is scored."""
        shape, is_pre = self.full.shape, self.kind == "pre"
        nodes = np.flatnonzero(~shape.is_leaf & (self.is_kept | (not is_pre)))
        nodes = nodes[np.argsort(shape.level[nodes] * (1 if is_pre else -1), kind="stable")]
        saving = self.as_leaf - self.as_split
        total = self.as_leaf[0] if is_pre else self.as_split[0]
        total -= 0 if is_pre else saving[nodes[nodes > 0]] @ self.is_leaf[nodes[nodes > 0]]
        for node in nodes.tolist():
            is_cut, before, after = self.is_leaf.item(node), self.as_split[node], self.as_leaf[node]
            if self.n_rows:
                changed = total + (-saving[node] if is_pre else saving[node])
                before, after = self._score(total), self._score(changed)
                total = changed if is_cut != is_pre else total
            yield Decision(node, float(before), float(after), is_cut)

    def _score(self, loss: float) -> float:
        """Accuracy, or the root mean squared error."""
        mean = max(loss, 0) / self.n_rows
        return 1 - mean if self.full.is_classifier else math.sqrt(mean)


class PruningPath(NamedTuple):
    """The whole tree, then what is left after each cut. Cuts that tie repeat an alpha."""

    ccp_alphas: Floats  # in scikit-learn's units: the cost of a leaf, per training row
    impurities: Floats  # the leaves' impurities, averaged by weight
    n_leaves: Ints


class _Link(NamedTuple):
    """A place to cut. A heap of these gives the strongest first."""

    minus_alpha: float
    node: int
    saving: float  # the impurity that the splits here remove
    leaves: int  # the leaves that they add


def cost_complexity_path(tree: Tree) -> PruningPath:
    """Cut the weakest link again and again, until only the root is left (Breiman et al., 1984)."""
    links = _weakest_links(tree)
    whole = _costs(tree)[tree.shape.is_leaf].sum()
    return PruningPath(
        np.array([0.0, *(-link.minus_alpha for link in links)]),
        np.cumsum([whole, *(link.saving for link in links)]),
        np.cumsum([tree.n_leaves, *(-link.leaves for link in links)]),
    )


def by_cost(tree: Tree, alpha: float) -> Pruning:
    """The smallest subtree with the least ``impurity + alpha * leaves``."""
    cost = _costs(tree) + alpha
    return _from_below("cost", tree, cost, np.zeros(tree.n_nodes), TIE * alpha + 1e-14 * cost)


def _weakest_links(tree: Tree) -> list[_Link]:
    """A link's alpha is its saving for each leaf. Stronger links below it fall along with it."""
    cost = _costs(tree).tolist()
    heaps: dict[int, list[_Link]] = {}
    for node in reversed(np.flatnonzero(~tree.shape.is_leaf).tolist()):
        children = tree.shape.children(node)
        *smaller, below = sorted((heaps.pop(child, []) for child in children), key=len)
        for link in (link for heap in smaller for link in heap):
            heapq.heappush(below, link)
        saving = max(cost[node] - sum(cost[child] for child in children), 0.0)
        leaves = len(children) - 1
        while below and -below[0].minus_alpha * leaves >= saving * (1 - TIE):
            stronger = heapq.heappop(below)
            saving, leaves = saving + stronger.saving, leaves + stronger.leaves
        heapq.heappush(below, _Link(-saving / max(leaves, 1), node, saving, leaves))
        heaps[node] = below
    return sorted(heaps.get(0, []), reverse=True)


def _costs(tree: Tree) -> Floats:
    """What each node would add to the tree's impurity, were it a leaf."""
    weight = tree.mass
    if weight is None or tree.impurity is None or np.isnan(weight * tree.impurity).any():
        raise ModelError(
            "Cost-complexity pruning needs every node's impurity and rows, which this tree "
            "lacks. Use a tree fitted by scikit-learn or by treeviz."
        )
    return np.asarray(weight / weight[0] * tree.impurity)


def by_error(tree: Tree, cases: Floats, confidence: float) -> Pruning:
    """C4.5's pruning: a subtree stays only if fewer errors are expected of it than of a leaf."""
    errors = cases * (1 - tree.value.max(axis=1))
    expected = expected_errors(cases, errors, confidence)
    # The margins are Quinlan's. The first drops the subtrees that correct no training error.
    in_leaves = tree.shape.totals(errors * tree.shape.is_leaf)
    margin = np.where(errors <= in_leaves + 1e-3, np.inf, 0.1)
    return _from_below("error", tree, expected, np.zeros(tree.n_nodes), margin)


def expected_errors(cases: Floats, errors: Floats, confidence: float) -> Floats:
    """The upper confidence limit of a leaf's errors, given those that it makes in training."""
    z = NormalDist().inv_cdf(1 - confidence)
    n = np.maximum(cases, TIE)

    def normal_limit(errors: Floats) -> Floats:
        rate = np.minimum((errors + 0.5) / n, 1)
        spread = z * np.sqrt(rate * (1 - rate) / n + z**2 / (4 * n**2))
        return np.asarray(n * (rate + z**2 / (2 * n) + spread) / (1 + z**2 / n))

    # The normal approximation fails below one error, but the limit for none is known exactly.
    for_none, for_one = n * (1 - confidence ** (1 / n)), np.maximum(normal_limit(n * 0 + 1), 1)
    return np.where(errors < 1, for_none + errors * (for_one - for_none), normal_limit(errors))


def on_validation(tree: Tree, X: Any, y: Any, *, pre: bool = False) -> Pruning:
    """A subtree goes if a leaf does strictly better on these rows, or in ``pre``-pruning unless
    its first split does. No split depends on those below it, so that too can follow the growth.
    """
    node = tree.route(X)
    truth, parent, n_rows = encode_answers(tree, y, len(node)), tree.shape.parent, len(node)
    stopped = np.bincount(node, losses(tree, node, truth), tree.n_nodes).astype(np.float64)
    as_leaf = np.zeros(tree.n_nodes)
    while len(node):  # every row climbs from where it ended to the root
        np.add.at(as_leaf, node, losses(tree, node, truth))
        node, truth = parent[node[node > 0]], truth[node > 0]
    if not pre:
        return _from_below("post", tree, as_leaf, stopped, -TIE * as_leaf)._replace(n_rows=n_rows)
    as_split = stopped + np.bincount(parent[1:], as_leaf[1:], tree.n_nodes)
    return Pruning("pre", tree, as_leaf, as_split, as_split >= as_leaf * (1 - TIE), n_rows)


def encode_answers(tree: Tree, y: Any, n_rows: int) -> Floats:
    """Numbers, or the codes of the tree's classes."""
    target, rows = tree.targets[0], Batch(Columns(n_rows, 0, np.empty), read_answers(y, n_rows))
    codes = Answers(target, output=0, n_outputs=1, column=None)(rows)
    if target.classes and (codes == UNSEEN).all():
        raise DataError(
            f"y holds none of the tree's classes, {listed(target.classes)}. "
            "Label the validation rows as the training rows are."
        )
    return codes


def losses(tree: Tree, nodes: Ints, truth: Floats) -> Floats:
    """The loss of each row if it ends at its node: 1 for a wrong class, or the squared error."""
    if tree.is_classifier:
        return np.asarray(tree.class_of()[nodes] != truth, np.float64)
    return np.asarray((tree.value[nodes, 0] - truth) ** 2)


def _from_below(
    kind: Kind, tree: Tree, as_leaf: Floats, stopped: Floats, margin: Floats
) -> Pruning:
    """Cut each node whose loss as a leaf is below that of its pruned subtree plus a margin.

    ``stopped`` is the loss on rows that end at a node because it has no branch for them.
    """
    is_leaf, parent = tree.shape.is_leaf.tolist(), tree.shape.parent.tolist()
    as_split, margins = stopped.tolist(), margin.tolist()
    for node, loss in reversed(list(enumerate(as_leaf.tolist()))):
        is_leaf[node] |= loss < as_split[node] + margins[node]
        if node:
            as_split[parent[node]] += loss if is_leaf[node] else as_split[node]
    return Pruning(kind, tree, as_leaf, np.array(as_split), np.array(is_leaf))


def cut_back(tree: Tree, leaves: Bools) -> Tree:
    """The tree with these nodes made into leaves, and its nodes numbered afresh."""
    smaller = with_leaves_at(tree, leaves)
    return replace(smaller, ids=np.arange(smaller.n_nodes))
