"""The record of a tree while it grows, and its conversion to a ``Tree``."""

from collections.abc import Sequence

import numpy as np

from treeviz.builder.batch import Batch
from treeviz.builder.candidates import impurity
from treeviz.builder.descent import Test, count_branches
from treeviz.builder.examples import Examples
from treeviz.builder.recipe import Recipe
from treeviz.model import About, Shape, Splits, Tree
from treeviz.model.arrays import Floats, Ints
from treeviz.model.shape import check_size


class Sapling:
    """Nodes are numbered as they are made, so that siblings have consecutive numbers."""

    def __init__(self, examples: Examples, recipe: Recipe) -> None:
        self._examples, self._recipe = examples, recipe
        self.n_nodes = 1
        self._splits: dict[int, Test] = {}
        self._children: dict[int, range] = {}
        self._gains: dict[int, float] = {}
        self._numbers: list[Ints] = []
        self._figures: list[Floats] = []

    @property
    def n_leaves(self) -> int:
        return self.n_nodes - len(self._splits)

    def add_nodes(self, batch: Batch) -> None:
        figures = batch.rows, batch.weight, impurity(batch, self._recipe), batch.value
        self._numbers.append(batch.nodes)
        self._figures.append(np.column_stack(figures))

    def add_splits(self, nodes: Ints, splits: Sequence[Test], missing: Ints, gains: Floats) -> None:
        self._gains.update(zip(nodes.tolist(), gains.tolist(), strict=True))
        each = nodes.tolist(), splits, missing.tolist(), count_branches(splits).tolist()
        for node, split, route, n_branches in zip(*each, strict=True):
            self._splits[node] = split._replace(missing=route)
            self._children[node] = range(self.n_nodes, self.n_nodes + n_branches)
            self.n_nodes += n_branches
        check_size(self.n_nodes)

    def to_tree(self) -> Tree:
        order, parent = self._preorder()
        figures = np.zeros((self.n_nodes, self._figures[0].shape[1]))
        figures[np.concatenate(self._numbers)] = np.concatenate(self._figures)
        rows, weight, impurity = figures[order, :3].T.copy()
        # A branch that no row took predicts what its parent does.
        value = figures[np.where(rows > 0, order, np.take(order, parent)), 3:]
        return Tree(
            self._examples.schema,
            (self._examples.target,),
            Shape(parent),
            Splits.of([self._splits.get(node) for node in order]),
            value,
            ids=np.arange(self.n_nodes),
            rows=rows,
            weight=weight if self._examples.is_weighted else None,
            impurity=impurity,
            gain=np.array([self._gains.get(node, np.nan) for node in order]),
            about=About(self._recipe.method.name, impurity=self._recipe.measure.replace("_", " ")),
        )

    def _preorder(self) -> tuple[list[int], list[int]]:
        """The nodes' numbers in preorder, and each one's parent as a place in that order."""
        order: list[int] = []
        parent = []
        stack = [(0, -1)]
        while stack:
            node, above = stack.pop()
            stack += [(child, len(order)) for child in reversed(self._children.get(node, ()))]
            order.append(node)
            parent.append(above)
        return order, parent
