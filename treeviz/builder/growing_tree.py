"""The record of a tree while it grows, and its conversion to a ``Tree``."""

from typing import NamedTuple

import numpy as np

from treeviz.builder.batch import NodeBatch
from treeviz.builder.descent import count_branches
from treeviz.builder.examples import Examples
from treeviz.builder.recipe import Recipe
from treeviz.builder.runs import Runs
from treeviz.model import REFUSE, About, Shape, Splits, Tree
from treeviz.model.arrays import Floats, Ints
from treeviz.model.shape import check_size


class _Fork(NamedTuple):
    """Some nodes that were split together."""

    nodes: Ints
    splits: Splits
    gains: Floats
    children: slice
    siblings: Runs  # divides the children among the nodes


class GrowingTree:
    """Nodes are numbered as they are made, and put in preorder at the end."""

    def __init__(self, examples: Examples, recipe: Recipe) -> None:
        self._examples, self._recipe = examples, recipe
        self.n_nodes = self.n_leaves = 1
        self._figures: list[tuple[Ints, Floats]] = []
        self._forks: list[_Fork] = []

    def add_nodes(self, batch: NodeBatch) -> None:
        figures = batch.rows, batch.weight, batch.impurity(self._recipe.measure.cost), batch.value
        self._figures.append((batch.nodes, np.column_stack(figures)))

    def add_splits(self, nodes: Ints, splits: Splits, gains: Floats) -> None:
        siblings = Runs(count_branches(splits))
        n_new = siblings.ends.item(-1)
        children = slice(self.n_nodes, self.n_nodes + n_new)
        self._forks.append(_Fork(nodes, splits, gains, children, siblings))
        self.n_nodes += n_new
        self.n_leaves += n_new - len(nodes)
        check_size(self.n_nodes)

    def to_tree(self) -> Tree:
        place = self._preorder()
        parent, gain = np.full(self.n_nodes, -1), np.full(self.n_nodes, np.nan)
        for fork in self._forks:
            parent[place[fork.children]] = fork.siblings.spread(place[fork.nodes])
            gain[place[fork.nodes]] = fork.gains
        figures = np.zeros((self.n_nodes, 3 + self._examples.target.width))
        for nodes, own in self._figures:
            figures[place[nodes]] = own
        rows, weight, impurity = figures[:, :3].T.copy()
        value = figures[:, 3:].copy()
        value[rows == 0] = value[parent[rows == 0]]  # a branch that no row took follows its parent
        return Tree(
            self._examples.schema,
            (self._examples.target,),
            Shape(parent),
            self._splits(place),
            value,
            ids=np.arange(self.n_nodes),
            rows=rows,
            weight=weight if self._examples.is_weighted else None,
            impurity=impurity,
            gain=gain,
            about=About(
                self._recipe.method.name, impurity=self._recipe.measure.name, lists_gaps=True
            ),
        )

    def _preorder(self) -> Ints:
        """A node's place is after its parent and the subtrees of its elder siblings."""
        size, place = np.ones(self.n_nodes, np.intp), np.zeros(self.n_nodes, np.intp)
        for fork in reversed(self._forks):
            size[fork.nodes] += fork.siblings.sum(size[fork.children])
        for nodes, _, _, children, siblings in self._forks:
            elders = siblings.running_sum(size[children]) - size[children]
            place[children] = siblings.spread(place[nodes]) + 1 + elders
        return place

    def _splits(self, place: Ints) -> Splits:
        blanks = {"feature": -1, "threshold": np.nan, "float32": False, "missing": REFUSE}
        columns = {name: np.full(self.n_nodes, blank) for name, blank in blanks.items()}
        others = {}
        for fork in self._forks:
            places = place[fork.nodes]
            others.update({places.item(at): split for at, split in fork.splits.others.items()})
            for name, column in columns.items():
                column[places] = getattr(fork.splits, name)
        return Splits.of_columns(**columns, others=others)
