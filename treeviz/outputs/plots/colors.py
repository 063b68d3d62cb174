"""Predictions as colours and shapes, the same as in the tree's picture."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path

from treeviz.analysis.plane.predictors import Predictor
from treeviz.drawing.colors import THEMES
from treeviz.drawing.palette import ColorMap, Colors
from treeviz.model import Tree
from treeviz.model.arrays import Array, Floats
from treeviz.outputs.plots.panel import Panel

# Each with the scale at which it looks as large as the circle.
MARKERS = {"o": 1, "s": 0.88, "^": 1.1, "D": 0.8, "v": 1.1, "P": 1.15, "X": 1.15, "p": 1.1,
           "<": 1.1, "*": 1.45, ">": 1.1, "h": 1.05}  # fmt: skip
MOST_LISTED = 30
BEYOND = 0.7  # how much lighter or darker a value past the end of a scale is
Entry = tuple[Artist, str]


@cache
def _shape_of(code: int) -> Path:
    marker, scale = list(MARKERS.items())[code % len(MARKERS)]
    style = MarkerStyle(marker).scaled(scale)
    return style.get_path().transformed(style.get_transform())


def shape_by_class(dots: Any, codes: Array) -> None:
    dots.set_paths([_shape_of(code) for code in codes.astype(int).tolist()])


def value_name(panel: Panel, model: Predictor, name: str | None, usual: str = "prediction") -> str:
    """What to call the model's answer on an axis or a key."""
    if isinstance(model, Tree) and model.about.leaves != "prediction":
        return panel.say(f"plot.{model.about.leaves.replace(' ', '_')}")
    return name or panel.say(f"plot.{usual}")


class PlotColors:
    """The colour map as matplotlib takes it. ``shown`` is its range, unless the model is a tree."""

    def __init__(
        self, panel: Panel, model: Predictor, output: int, shown: Floats, colors: Colors | None
    ) -> None:
        self._panel, self._model, self.target = panel, model, model.targets[output]
        spanned = model if isinstance(model, Tree) else shown
        colormap = ColorMap.of(self.target, spanned, panel.theme, colors, output)
        self.is_classes = colormap.scale is None
        # A scale of numbers is mostly light, whatever the theme.
        self.ink = (panel.theme if self.is_classes else THEMES["light"]).text
        self.names = [*self.target.class_names, panel.say("list.other_labels")]
        if (scale := colormap.scale) is None:
            self._classes = to_rgba_array(colormap.classes)
            return
        room = 0 if scale.high > scale.low else max(abs(scale.low) / 100, 0.5)
        low, high = to_rgba_array([scale.stops[0], scale.stops[-1]])[:, :3]
        under = float(low.sum() > high.sum())  # the lighter end goes on to white, the other black
        below, above = low + BEYOND * (under - low), high + BEYOND * (1 - under - high)
        plain = LinearSegmentedColormap.from_list("treeviz", scale.stops)
        ramp = plain.with_extremes(under=tuple(below), over=tuple(above))
        self._ends = scale.low - room, scale.high + room
        self._scale = ScalarMappable(Normalize(*self._ends), ramp)

    def beyond(self, values: Floats) -> tuple[int, int]:
        """How many of the values lie below the scale, and how many above."""
        if self.is_classes:
            return 0, 0
        return int((values < self._ends[0]).sum()), int((values > self._ends[1]).sum())

    def solid(self, values: Floats) -> Floats:
        """RGBA for each value; clear where there is none."""
        if not self.is_classes:
            return np.asarray(self._scale.to_rgba(values))
        colors: Floats = self._classes[np.nan_to_num(values).astype(np.intp)]
        return np.where(np.isnan(values)[:, np.newaxis], 0, colors)

    def tinted(self, values: Floats, confidence: Floats) -> Floats:
        """Pale enough for points to show on, and paler where the model is less sure."""
        theme, chance = self._panel.theme, 1 / max(self.target.width, 2)
        sureness = np.nan_to_num((confidence - chance) / (1 - chance), nan=0.8).clip(0, 1)
        amount = (0.07 + 0.23 * sureness + 0.08 * theme.is_dark)[:, np.newaxis]
        colors, background = self.solid(values), to_rgba_array(theme.background)
        if self.is_classes:
            colors[:, :3] = (background + amount * (colors - background))[:, :3]
        return colors

    def key(self, name: str | None, values: Floats, more: Sequence[Entry] = ()) -> None:
        """A legend of the classes among these values, or a colour bar."""
        panel, ax, names = self._panel, self._panel.ax, self.names
        if not self.is_classes:
            below, above = map(bool, self.beyond(values))
            extend = ("neither", "min", "max", "both")[below + 2 * above]
            bar = ax.figure.colorbar(self._scale, ax=ax, pad=0.025, aspect=28, extend=extend)
            bar.outline.set(visible=below or above, edgecolor=panel.theme.line, linewidth=0.5)
            panel.dress(bar.ax)
            panel.label(bar.ax.yaxis, value_name(panel, self._model, name))
            return
        present = np.unique(values[~np.isnan(values)]).astype(int).tolist()
        codes = sorted(present, key=lambda code: code % len(names))
        entries = [(self._marker(code), names[code]) for code in codes[:MOST_LISTED]]
        if unlisted := codes[MOST_LISTED:]:
            entries.append((Line2D([], [], ls=""), panel.say("list.more", n=len(unlisted))))
        panel.legend([*entries, *more], name)

    def _marker(self, code: int) -> Artist:
        marker, scale = list(MARKERS.items())[code % len(MARKERS)]
        color = tuple(self._classes[code])
        return Line2D([], [], ls="", marker=marker, ms=7.5 * scale, color=color, mew=0)
