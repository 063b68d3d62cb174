"""Everything that a picture is about: the tree, the data over it, and how it should look."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from treeviz.analysis.data.summaries import Summary
from treeviz.analysis.trace import Trace
from treeviz.analysis.view import View, leaf_counts, select
from treeviz.drawing.color.palette import Palette
from treeviz.drawing.color.theme import Theme
from treeviz.drawing.options import AUTO, Options
from treeviz.model import Tree
from treeviz.model.arrays import Floats, Ints
from treeviz.model.labels import UNSEEN

LEAVES_IN_A_PICTURE = {"cards": 32, "classic": 32, "flow": 5000}
LEVELS_WHEN_FOLDED = 8  # or a lopsided tree would spend its leaves on one long spine


class Siblings(NamedTuple):
    """The ensemble that a tree belongs to, so that a page can offer its other members."""

    position: int  # the tree's own
    total: int
    most: int  # how many members are worth drawing, as each goes through the data again
    subject: Callable[..., "Subject"]  # takes ``tree=position``


@dataclass(frozen=True)
class Subject:
    tree: Tree
    options: Options
    theme: Theme
    summary: Summary | None = None
    traces: list[Trace] = field(default_factory=list)
    siblings: Siblings | None = None

    @cached_property
    def root(self) -> int:
        return 0 if self.options.root is None else self.tree.node_with_id(self.options.root)

    @cached_property
    def route(self) -> frozenset[int]:
        """The nodes that the given rows pass through."""
        return frozenset(node for trace in self.traces for node in trace.path)

    @cached_property
    def with_unseen(self) -> frozenset[int]:
        """The features in which the given rows hold a category that the model does not list."""
        followed = {f for own in self.traces for f, code in own.encoded.items() if code == UNSEEN}
        return frozenset(followed).union(self.summary.survey.with_unseen if self.summary else ())

    @cached_property
    def palette(self) -> Palette:
        return Palette(self)

    @cached_property
    def leaves_below(self) -> Ints:
        return leaf_counts(self.tree)

    @cached_property
    def data_rows(self) -> Floats | None:
        return None if self.summary is None else self.summary.counts.sum(axis=1, dtype=np.float64)

    @cached_property
    def knows_shares(self) -> bool:
        """A hand-written leaf names a class without claiming that all its rows are of it."""
        return self.tree.is_classifier and bool(np.isfinite(self.tree.value).any())

    @cached_property
    def data_is_training(self) -> bool:
        """Whether the data's figures repeat the model's own, and so need not be said twice."""
        tree, summary, rows = self.tree, self.summary, self.data_rows
        if summary is None or rows is None or tree.rows is None or (rows != tree.rows).any():
            return False
        if summary.target is None:
            return True
        if tree.about.leaves != "prediction":
            return False
        found = (
            summary.counts[:, :-1] / np.maximum(rows, 1)[:, None]
            if summary.means is None
            else summary.means[:, None]
        )
        return bool(
            np.allclose(
                found[rows > 0], tree.value[rows > 0], 1e-6, 1e-9 * np.nanmax(np.abs(tree.value))
            )
        )

    def view(self, auto: int | None) -> View:
        """The nodes to show. ``auto`` is the limit on leaves if the user set none."""
        options = self.options
        limit = auto if options.max_leaves == AUTO else options.max_leaves
        assert not isinstance(limit, str)
        depth = 0 if options.path_only else options.max_depth
        is_folded = options.max_leaves == AUTO and auto and self.leaves_below[self.root] > auto
        if depth is None and is_folded and options.style != "flow":
            depth = LEVELS_WHEN_FOLDED
        return select(self.tree, self.root, limit, depth, self.route)

    @cached_property
    def picture_view(self) -> View:
        return self.view(LEAVES_IN_A_PICTURE[self.options.style])
