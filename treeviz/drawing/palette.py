"""The one map from predictions to colours, for cards, plots and pages."""

from collections.abc import Mapping, Sequence, Sized
from typing import Any, NamedTuple, Self, cast

import numpy as np

from treeviz.analysis.events import Event
from treeviz.analysis.rates import averaged
from treeviz.analysis.study import Study
from treeviz.analysis.view import View
from treeviz.drawing.colors import Theme, along, as_color, class_colors, mix, visible
from treeviz.errors import OptionError, listed
from treeviz.model import Target, Tree
from treeviz.model.arrays import Array, Floats

Colors = Sequence[Any] | Mapping[Any, Any] | None  # a colormap's name is a sequence too
MOST_BANDS = 24


class ColorMap(NamedTuple):
    """A colour for each class, or else a scale for numbers."""

    classes: Sequence[str] = ()  # a last one stands for any class that the model lacks
    scale: "Scale | None" = None

    @classmethod
    def of(
        cls, target: Target, shown: Tree | Array, theme: Theme, colors: Colors, output: int = 0
    ) -> Self:
        """The scale spans a tree's leaves, or else the numbers ``shown``."""
        if target.classes is not None:
            return cls([*_of_classes(target, theme, colors), theme.line])
        values = shown.value_of(output)[shown.shape.is_leaf] if isinstance(shown, Tree) else shown
        # A first round that holds the starting score lies all on one side of zero.
        is_margin = isinstance(shown, Tree) and shown.about.leaves in ("margin", "effect")
        signed = is_margin and bool(values.min() < 0 < values.max())
        return cls(scale=Scale.over(values, theme, colors, signed))

    @classmethod
    def of_rates(
        cls, target: Target, event: Event, rates: Floats, theme: Theme, colors: Colors
    ) -> Self:
        """A scale from nought to the largest of the ``rates``. Only the event's class has colour.

        ``colors`` are the classes' if they name them, or if the event was not asked for.
        """
        if colors is not None and (isinstance(colors, Mapping) or not event.is_asked):
            own = _of_classes(target, theme, colors)[event.position]
            colors, theme = None, theme._replace(rates=(mix(theme.card, own, 0.25), own))
        scale = Scale.over(np.append(rates, 0), theme._replace(rising=theme.rates), colors, False)
        scale = scale._replace(high=scale.high or 1.0)
        classes = [mix(theme.card, theme.line, 0.55)] * target.width
        classes[event.position] = along(scale.stops, 0.75)
        return cls([*classes, theme.line], scale)


def _of_classes(target: Target, theme: Theme, colors: Colors) -> list[str]:
    """Each class's colour. ``colors`` lists them in order, or maps some classes to theirs."""
    count = target.width
    colors = _listed(colors, count)
    chosen = class_colors(count)
    if theme.grey:
        chosen = [mix("#c4c4c4", "#1a1a1a", at / max(count - 1, 1)) for at in range(count)]
    if isinstance(colors, Mapping):
        known = {name: at for at, name in enumerate(target.class_names)}
        known |= {str(label): at for at, label in enumerate(target.classes or ())}
        if strangers := [label for label in colors if str(label) not in known]:
            raise OptionError(
                f"colors names {listed(strangers)}, but the classes are "
                f"{listed(target.class_names)}. Use those as its keys."
            )
        for label, color in colors.items():
            chosen[known[str(label)]] = as_color(color)
    elif colors is not None and len(colors) < count:
        raise OptionError(f"colors must list {count} colours, one for each class. Add the rest.")
    elif colors is not None:
        chosen = [as_color(color) for color in colors[:count]]
    return chosen


def _listed(colors: Any, count: int | None) -> Colors:
    """A matplotlib colormap, or its name, as ``count`` classes' colours or a scale's stops."""
    if isinstance(colors, list) and len(colors) == 1 and count != 1:  # as the command line gives it
        colors = colors[0]
    if colors is None or (isinstance(colors, Sized) and not isinstance(colors, str)):
        return cast(Colors, colors)
    from matplotlib import colormaps

    try:
        colormap = colormaps.get_cmap(colors)
    except (TypeError, ValueError):
        raise OptionError(
            f"colors is {colors!r}. Name a colormap, or list {count or 'two or more'} colours."
        ) from None
    is_palette = count is not None and count <= colormap.N <= 20
    return list(colormap(np.arange(count or 0) if is_palette else np.linspace(0, 1, count or 9)))


class Scale(NamedTuple):
    """Colours for numbers from ``low`` to ``high``."""

    low: float
    high: float
    stops: tuple[str, ...]

    @classmethod
    def over(cls, values: Array, theme: Theme, colors: Colors, signed: bool) -> Self:
        """A ``signed`` scale is centred on zero. ``colors`` lists its stops, from low to high."""
        finite = values[np.isfinite(values)]
        low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
        if signed:
            low, high = -max(-low, high), max(-low, high)
        colors = _listed(colors, None)
        if colors is None:
            stops = theme.signed if signed else theme.rising
            return cls(low, high, ("#d9d9d9", "#1a1a1a") if theme.grey else stops)
        if isinstance(colors, Mapping) or len(colors) < 2:
            raise OptionError(
                "colors must list two or more colours, from low to high, for a scale of "
                "numbers or rates. Try ['white', 'teal']."
            )
        return cls(low, high, tuple(map(as_color, colors)))

    def position(self, value: float) -> float:
        span = self.high / 2 - self.low / 2  # halved so that it cannot overflow
        return min(max((value / 2 - self.low / 2) / span, 0.0), 1.0) if span else 0.5

    def __call__(self, value: float) -> str:
        return along(self.stops, self.position(value))


class NodeColors:
    """Cards wear the model's prediction. Bars and ribbons show the data's rows, if it is given.

    With an event, all of them carry its rate.
    """

    def __init__(self, study: Study, theme: Theme, colors: Colors, root: int) -> None:
        tree, own, seen = study.tree, study.own, study.seen
        self._tree, self._theme, self._own, self._outcome = tree, theme, own, study.outcome
        # One picture has one meaning for colour, so the data's classes leave none for margins.
        single = tree.targets if len(tree.targets) == 1 else ()
        given = [study.summary.target] if study.summary and study.summary.target else []
        self.classes = next((each for each in (*single, *given) if each.classes), None)
        target = self.classes or next(iter(single), None)
        self._chosen = own.chosen[:, 0] if single and own.chosen is not None else None
        # What a rate, or a figure of drift, is taken over.
        self._measured = (
            study.shift.after.share if study.shift else study.rates.mass if study.rates else None
        )
        self.values = tree.value[:, 0]  # what the scale is of
        if target and study.event and study.rates:
            self._chosen, self.values = None, study.rates.rate
            leaves = self.values[tree.shape.is_leaf]
            colormap = ColorMap.of_rates(target, study.event, leaves, theme, colors)
        elif study.shift:
            self._chosen, self.values = None, study.shift.after.value
            colormap = ColorMap(
                scale=Scale.over(self.values[tree.shape.is_leaf], theme, colors, False)
            )
        else:
            colormap = ColorMap.of(target, tree, theme, colors) if target else ColorMap()
        self.class_colors, self.scale = colormap
        amounts = (*([seen.mass] if seen else []), own.rows, own.weight, own.cover)
        known = (each for each in amounts if each[root] > 0 and np.isfinite(each).all())
        self.flow: Floats | None = next(known, None)
        self.shares = study.apart.shares if study.apart else own.shares
        self.shares = seen.shares if seen and self.shares is None else self.shares
        if self._measured is not None:
            self.shares = None

    def color(self, node: int) -> str | None:
        """The colour of the node's prediction, if it has one."""
        if self._chosen is not None:
            chosen = self._chosen.item(node)
            return self.class_colors[chosen] if chosen >= 0 else None
        value = self.values.item(node)
        return self.scale(value) if self.scale and value == value else None

    def color_of(self, nodes: list[int]) -> str | None:
        """The colour of what the leaves below these nodes predict, on the whole."""
        if self._measured is not None and self.scale:
            value = averaged(self.values, self._measured, [nodes]).item()
            return self.scale(value) if np.isfinite(value) else None
        if len(self._tree.targets) > 1:
            return None
        outcome = self._outcome(nodes)
        if self._chosen is not None:
            return self.class_colors[outcome.main] if outcome.main >= 0 else None
        return self.scale(outcome.mean) if self.scale and np.isfinite(outcome.mean) else None

    def leaf(self, node: int) -> tuple[str, str]:
        """A leaf's fill and outline. The surer the prediction, the stronger the fill."""
        share = 0 if self.scale else self._own.confidence.item(node)
        return self._tinted(self.color(node), share)

    def _tinted(self, color: str | None, share: float) -> tuple[str, str]:
        theme = self._theme
        if color is None:
            return theme.folded, theme.line
        strength = 0.24
        if self.scale:
            strength = 0.22 if theme.is_dark or theme.grey else 0.3
        elif share >= 0:
            strength = round(0.04 + 0.23 * min(share, 1), 2)
        outline = theme.text if theme.grey else mix(color, theme.text, 0.22 if self.scale else 0)
        return mix(theme.card, color, strength), outline

    def fold(self, nodes: list[int]) -> tuple[str, str]:
        """A folded card's fill and outline: paler than a leaf's, as its leaves may differ."""
        theme = self._theme
        if (color := self.color_of(nodes)) is None:
            return theme.folded, theme.line
        outline = theme.line if theme.grey else mix(theme.border, color, 0.7)
        return mix(theme.card, color, 0.2 if self.scale else 0.13), outline

    def ribbon(self, ink: str, thin: bool, followed: bool | None, faded: bool, deep: bool) -> str:
        """A thin one needs more colour to be seen as well. With no row, ``followed`` is None."""
        theme = self._theme
        strength = min(theme.ribbon + 0.3 * thin, 1)
        if followed is not None:
            strength = min(strength + 0.25, 1) if followed else strength * 0.55
        color = mix(theme.background, ink, strength * (0.3 if faded else 1))
        return visible(color, theme) if deep and followed is not False else color

    def bands(self, nodes: list[int]) -> list[tuple[str, float]]:
        """Colours and shares of these nodes' classes. Small and unknown shares form a grey band."""
        flow = self.flow
        if self.shares is None:
            return []
        if len(nodes) == 1 and (flow is None or flow.item(nodes[0])):
            shares = self.shares[nodes[0]]
        elif flow is not None and flow[nodes].any():
            shares = flow[nodes] @ self.shares[nodes] / flow[nodes].sum()
        else:
            return []
        classes: Sequence[int] = range(len(shares))
        if len(shares) > MOST_BANDS:
            present = np.flatnonzero(shares > 0)
            if len(present) > MOST_BANDS:
                present = np.flatnonzero(shares > np.sort(shares[present])[-MOST_BANDS - 1])
            classes, shares = present.tolist(), shares[present]
        bands, total = [], 0.0
        for at, share in zip(classes, shares.tolist(), strict=True):
            if share > 0:
                bands.append((self.class_colors[at], share))
                total += share
        return [*bands, (self.class_colors[-1], 1 - total)] if 1 - total > 1e-6 else bands

    def legend_order(self, view: View) -> list[int]:
        """The classes: those that the view's leaves predict, then the commonest."""
        rank = np.zeros(len(self.class_colors) - 1)
        if self.shares is not None:
            rank -= self.shares[view.nodes[0]]
        if self._chosen is not None:
            nodes = np.array(view.nodes)
            rank[self._chosen[nodes[self._tree.shape.is_leaf[nodes]]]] -= 2
        return [int(at) for at in np.argsort(rank, kind="stable")]
