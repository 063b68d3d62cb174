"""An ensemble's trees laid end to end, so that one NumPy call serves many of them.

With a few rows, a call for each level of each tree would cost far more than the work in it.
"""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from treeviz.model import Ensemble, Model, Tree
from treeviz.model.arrays import Floats
from treeviz.model.encoding import RowKind
from treeviz.model.routing import runs_of


class Block:
    """Some trees that feed the same columns of the raw score. Nodes are numbered throughout."""

    def __init__(self, model: Model, members: tuple[int, ...], kind: RowKind) -> None:
        self.trees = [model.trees[at] for at in members]
        self.router = router = model.router_of(members, kind, keep=False)
        self.roots, self.parent, self.is_leaf = router.roots, router.parent, router.is_leaf
        self.level = np.concatenate([tree.shape.level for tree in self.trees])
        self.added: Floats
        if isinstance(model, Tree):
            self.first_column, self.added = 0, model.value
        else:
            columns, added = zip(*map(model.contribution, members), strict=True)
            self.first_column, self.added = columns[0].start, np.concatenate(added)

    @property
    def stops(self) -> list[int]:
        """The splits at which a row can stay, and get their prediction."""
        pairs = zip(self.roots.tolist(), self.trees, strict=True)
        return [root + node for root, tree in pairs for node in tree.splits.stops]


def blocks_of(model: Model, column: int | None, kind: RowKind, load: int) -> Iterator[Block]:
    """Of the trees that feed a ``column``, or of all. Each node takes ``load`` places in a router.

    Trees that are bare leaves are kept apart.
    """
    columns = model.combining.columns if isinstance(model, Ensemble) else None
    sizes = [tree.n_nodes for tree in model.trees]

    def sort(at: int) -> tuple[int, bool]:
        return columns[at] if columns else 0, sizes[at] == 1

    for (first, _), group in groupby(sorted(range(len(sizes)), key=sort), sort):
        alike = list(group)
        fed = range(first, first + model.trees[alike[0]].value.shape[1])
        if columns and column not in (None, *fed):
            continue
        for members in runs_of((at, sizes[at] * load) for at in alike):
            yield Block(model, members, kind)
