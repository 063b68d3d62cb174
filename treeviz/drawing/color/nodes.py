"""The colour of each node, and how much flows into it."""

import numpy as np

from treeviz.analysis.study import Study
from treeviz.analysis.view import View
from treeviz.drawing.color.colormap import ColorMap, Colors
from treeviz.drawing.color.colors import mix
from treeviz.drawing.color.theme import Theme
from treeviz.model.arrays import Floats

MOST_BANDS = 24
Bands = list[tuple[str, float]]  # colours and their shares, which sum to 1


class NodeColors:
    """Cards wear the model's prediction. Bars and ribbons show the data's rows, if it is given."""

    def __init__(self, study: Study, theme: Theme, colors: Colors | None, root: int) -> None:
        tree, own, seen = study.tree, study.own, study.seen
        self._tree, self._theme, self._own = tree, theme, own
        # One picture has one meaning for colour, so the data's classes leave none for margins.
        single = tree.targets if len(tree.targets) == 1 else ()
        given = [study.summary.target] if study.summary and study.summary.target else []
        self.classes = next((each for each in (*single, *given) if each.classes), None)
        target = self.classes or next(iter(single), None)
        colormap = ColorMap.of(target, tree, theme, colors) if target else ColorMap()
        self.class_colors, self.scale = colormap.classes, colormap.scale
        self._chosen = own.chosen[:, 0] if single and own.chosen is not None else None
        amounts = (*([seen.mass] if seen else []), own.rows, own.weight, own.cover)
        known = (each for each in amounts if each[root] > 0 and np.isfinite(each).all())
        self.flow: Floats | None = next(known, None)
        self._shares = study.apart.shares if study.apart else own.shares
        self._shares = seen.shares if seen and self._shares is None else self._shares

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
        elif (share := self._own.confidence.item(node)) >= 0:
            strength = round(0.04 + 0.23 * min(share, 1), 2)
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
            pair for pair in zip(self.class_colors, shares.tolist(), strict=False) if pair[1] > 0
        ]
        rest = 1 - sum([share for _, share in bands])
        return [*bands, (self.class_colors[-1], rest)] if rest > 1e-6 else bands

    def legend_order(self, view: View) -> list[int]:
        """The classes: those that the view's leaves predict, then the commonest."""
        rank = np.zeros(len(self.class_colors) - 1)
        if self._shares is not None:
            rank -= self._shares[view.nodes[0]]
        if self._chosen is not None:
            nodes = np.array(view.nodes)
            rank[self._chosen[nodes[self._tree.shape.is_leaf[nodes]]]] -= 2
        return [int(at) for at in np.argsort(rank, kind="stable")]
