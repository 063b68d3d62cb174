"""The colour of each node, and how much flows into it."""

from typing import TYPE_CHECKING

import numpy as np

from treeviz.analysis.view import View
from treeviz.drawing.color.colors import mix
from treeviz.drawing.color.theme import Scale, target_colors
from treeviz.model import Target
from treeviz.model.arrays import Floats

if TYPE_CHECKING:
    from treeviz.drawing.subject import Subject

MOST_BANDS = 24
Bands = list[tuple[str, float]]  # colours and their shares, which sum to 1


class Palette:
    """Cards wear the model's prediction. Bars and ribbons show the data's rows, if it is given."""

    def __init__(self, subject: "Subject") -> None:
        tree, summary, self._theme = subject.tree, subject.summary, subject.theme
        self._tree, colors = tree, subject.options.colors
        own = tree.targets[0] if len(tree.targets) == 1 else None
        self.classes: Target | None = next(
            (each for each in (own, summary and summary.target) if each and each.classes), None
        )
        self.class_colors = target_colors(self.classes, self._theme, colors) if self.classes else []
        self.scale: Scale | None = None
        # One picture has one meaning for colour, so the data's classes leave none for margins.
        if own and not self.classes:
            values = tree.value[tree.shape.is_leaf]
            # A first round that holds the starting score lies all on one side of zero.
            signed = tree.about.leaves == "margin" and bool(values.min() < 0 < values.max())
            self.scale = Scale.over(values, self._theme, colors, signed=signed)
        self._chosen = tree.class_of() if own and own.classes else None
        self._knows_shares = subject.knows_shares

        amounts = (subject.data_rows, tree.rows, tree.weight, tree.cover)
        self.flow: Floats | None = next(
            (
                each
                for each in amounts
                if each is not None and np.isfinite(each).all() and each[subject.root] > 0
            ),
            None,
        )
        self._shares: Floats | None = None  # node × class
        if summary and summary.target and summary.target.classes and subject.data_rows is not None:
            self._shares = summary.counts[:, :-1] / np.maximum(subject.data_rows, 1)[:, np.newaxis]
        elif own and self._knows_shares and (summary is None or subject.data_is_training):
            self._shares = np.nan_to_num(tree.value)

    @property
    def has_bands(self) -> bool:
        return self._shares is not None

    def color(self, node: int) -> str | None:
        """The colour of the node's prediction, if it has one."""
        if self._chosen is not None:
            chosen = self._chosen.item(node)
            return self.class_colors[chosen] if chosen >= 0 else None
        value = self._tree.value.item(node, 0)
        return self.scale(value) if self.scale and value == value else None

    def leaf(self, node: int) -> tuple[str, str]:
        """A leaf's fill and outline. The surer the prediction, the stronger the fill."""
        theme, color = self._theme, self.color(node)
        if color is None:
            return theme.folded, theme.line
        strength = 0.24
        if self.scale:
            strength = 0.22 if theme.is_dark or theme.grey else 0.3
        elif self._knows_shares and self._chosen is not None:
            share = self._tree.value.item(node, self._chosen.item(node))
            strength = round(0.04 + 0.23 * min(share, 1), 2) if share >= 0 else strength
        outline = theme.text if theme.grey else mix(color, theme.text, 0.22 if self.scale else 0)
        return mix(theme.card, color, strength), outline

    def bands(self, nodes: list[int]) -> Bands:
        """The classes of these nodes' rows together. Small and unknown shares form a grey band."""
        if self._shares is None or (len(nodes) > 1 and self.flow is None):
            return []
        if self.flow is not None and not any(map(self.flow.item, nodes)):
            return []
        if len(nodes) == 1 or self.flow is None:
            shares = self._shares[nodes[0]]
        else:
            shares = self.flow[nodes] @ self._shares[nodes] / self.flow[nodes].sum()
        if len(shares) > MOST_BANDS and np.count_nonzero(shares) > MOST_BANDS:
            shares = np.where(shares > np.sort(shares)[-MOST_BANDS - 1], shares, 0)
        bands = [
            pair for pair in zip(self.class_colors, shares.tolist(), strict=True) if pair[1] > 0
        ]
        rest = 1 - sum([share for _, share in bands])
        return [*bands, (self._theme.border, rest)] if rest > 1e-6 else bands

    def legend_order(self, view: View) -> list[int]:
        """The classes: those that the view's leaves predict, then the commonest."""
        rank = np.zeros(len(self.class_colors))
        if self._shares is not None:
            rank -= self._shares[view.nodes[0]]
        if self._chosen is not None:
            nodes = np.array(view.nodes)
            rank[self._chosen[nodes[self._tree.shape.is_leaf[nodes]]]] -= 2
        return [int(at) for at in np.argsort(rank, kind="stable")]
