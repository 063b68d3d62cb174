"""The one loop that grows ID3, C4.5 and CART trees.

    1. A node whose rows all agree, or that has met a limit, stays a leaf.    ``_may_split``
    2. Otherwise tally its rows by each feature's values,                     tables.py
    3. find each feature's best split,                                        cuts.py, categories.py
    4. choose the best of those,                                              candidates.py
    5. and send the rows down its branches, where it all starts again.        descent.py

recipe.py lists where the three algorithms differ, and pruning.py cuts the grown tree back.
"""

import heapq
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from treeviz.builder.batch import SIZE, NodeBatch
from treeviz.builder.candidates import Candidates
from treeviz.builder.descent import count_branches, descend
from treeviz.builder.examples import Examples
from treeviz.builder.growing_tree import GrowingTree
from treeviz.builder.pruning import prune_by_cost, prune_by_error
from treeviz.builder.recipe import Recipe
from treeviz.builder.tables import SLACK
from treeviz.model import Splits, Tree
from treeviz.model.arrays import Bools, Floats

Progress = Callable[[float], object]  # told now and then what share of the work is done


class Plan(NamedTuple):
    """Splits that wait to be made. In a heap, those that remove most impurity come first."""

    minus_saving: float
    first_node: int
    batch: NodeBatch
    splits: Splits
    gains: Floats


def build(examples: Examples, recipe: Recipe, progress: Progress | None = None) -> Tree:
    """Grow a tree and prune it."""
    tree = grow(examples, recipe, progress)
    if recipe.method.prunes and recipe.confidence is not None:
        assert tree.mass is not None
        tree = prune_by_error(tree, tree.mass * examples.cases_per_weight, recipe.confidence)
    return prune_by_cost(tree, recipe.ccp_alpha) if recipe.ccp_alpha else tree


def grow(examples: Examples, recipe: Recipe, progress: Progress | None = None) -> Tree:
    growing, random = GrowingTree(examples, recipe), np.random.default_rng(recipe.random_state)
    waiting: list[Plan] = []

    def welcome(batch: NodeBatch) -> int:
        """Record new nodes and plan their splits. Gives the work that this adds."""
        growing.add_nodes(batch)
        plans = list(_plans(batch, recipe, random))
        for plan in plans:
            heapq.heappush(waiting, plan)
        return sum(_work(plan.batch, recipe) for plan in plans)

    all_work = work_left = welcome(NodeBatch.root(examples))
    while waiting:
        _, _, batch, splits, gains = heapq.heappop(waiting)
        n_leaves = growing.n_leaves + (count_branches(splits) - 1).sum()
        if n_leaves <= (recipe.max_leaf_nodes or math.inf):
            children, splits = descend(batch, splits, growing.n_nodes, recipe.method.shares_missing)
            growing.add_splits(batch.nodes, splits, gains)
            work_left += welcome(children)
        work_left -= _work(batch, recipe)
        if progress:
            progress(1 - work_left / all_work)
    return growing.to_tree()


def _plans(batch: NodeBatch, recipe: Recipe, random: np.random.Generator) -> Iterator[Plan]:
    """Choose a split for each node that should have one."""
    # When leaves are rationed, nodes compete for them, so each needs a plan of its own.
    size = 1 if recipe.max_leaf_nodes else SIZE
    for part in batch.only(_may_split(batch, recipe)).parts(size):
        candidates = Candidates(part, recipe)
        winners = candidates.winners(random)
        nodes = np.flatnonzero(winners >= 0)
        if len(nodes):
            splits = candidates.splits(winners[nodes], nodes)
            gains = candidates.gain[winners[nodes], nodes]
            saving = float(gains @ part.weight[nodes])
            yield Plan(-saving, part.nodes.item(0), part.only(winners >= 0), splits, gains)


def _may_split(batch: NodeBatch, recipe: Recipe) -> Bools:
    is_mixed = batch.range**2 > 0
    is_large = batch.rows >= max(recipe.min_samples_split, 2 * recipe.min_samples_leaf) - SLACK
    return np.asarray(is_mixed & is_large & (batch.depth != recipe.max_depth))


def _work(batch: NodeBatch, recipe: Recipe) -> int:
    """A guess at what it takes to finish some nodes: their rows times the levels below them."""
    levels = np.minimum(np.log2(batch.rows), (recipe.max_depth or math.inf) - batch.depth)
    return round(float(batch.rows @ levels))
