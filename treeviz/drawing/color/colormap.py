"""The one map from predictions to colours, for cards, plots and pages."""

from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass, field
from typing import Any, Self, cast

import numpy as np

from treeviz.drawing.color import colors as inks
from treeviz.drawing.color.colors import along, as_color, class_colors, mix
from treeviz.drawing.color.theme import Theme
from treeviz.errors import OptionError, listed
from treeviz.model import Target, Tree
from treeviz.model.arrays import Array

Colors = Sequence[Any] | Mapping[Any, Any]  # a colormap's name is a sequence too


@dataclass(frozen=True)
class ColorMap:
    """A colour for each class, or else a scale for numbers."""

    classes: list[str] = field(
        default_factory=list
    )  # a last one stands for any class that the model lacks
    scale: "Scale | None" = None

    @classmethod
    def of(
        cls,
        target: Target,
        shown: Tree | Array,
        theme: Theme,
        colors: Colors | None,
        output: int = 0,
    ) -> Self:
        """The scale spans a tree's leaves, or else the numbers ``shown``."""
        if target.classes is not None:
            return cls([*_of_classes(target, theme, colors), theme.line])
        values = shown.value_of(output)[shown.shape.is_leaf] if isinstance(shown, Tree) else shown
        # A first round that holds the starting score lies all on one side of zero.
        is_margin = isinstance(shown, Tree) and shown.about.leaves == "margin"
        signed = is_margin and bool(values.min() < 0 < values.max())
        return cls(scale=Scale.over(values, theme, colors, signed))


def _of_classes(target: Target, theme: Theme, colors: Colors | None) -> list[str]:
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
    elif colors is not None:
        if len(colors) < count:
            raise OptionError(
                f"colors must list {count} colours, one for each class. Add the rest."
            )
        chosen = [as_color(color) for color in colors[:count]]
    return chosen


def _listed(colors: Any, count: int | None) -> Colors | None:
    """A matplotlib colormap, or its name, as ``count`` classes' colours or a scale's stops."""
    if isinstance(colors, list) and len(colors) == 1 and count != 1:  # as the command line gives it
        colors = colors[0]
    if colors is None or (isinstance(colors, Sized) and not isinstance(colors, str)):
        return cast(Colors | None, colors)
    from matplotlib import colormaps

    try:
        colormap = colormaps.get_cmap(colors)
    except (TypeError, ValueError):
        raise OptionError(
            f"colors is {colors!r}. Name a colormap, or list {count or 'two or more'} colours."
        ) from None
    is_palette = count is not None and count <= colormap.N <= 20
    return list(colormap(np.arange(count or 0) if is_palette else np.linspace(0, 1, count or 9)))


@dataclass(frozen=True)
class Scale:
    """Colours for numbers from ``low`` to ``high``."""

    low: float
    high: float
    stops: tuple[str, ...]

    @classmethod
    def over(cls, values: Array, theme: Theme, colors: Colors | None, signed: bool) -> Self:
        """A ``signed`` scale is centred on zero. ``colors`` lists its stops, from low to high."""
        finite = values[np.isfinite(values)]
        low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
        if signed:
            low, high = -max(-low, high), max(-low, high)
        colors = _listed(colors, None)
        if colors is None:
            rising = inks.SEQUENTIAL_ON_DARK if theme.is_dark else inks.SEQUENTIAL
            stops = inks.DIVERGING if signed else rising
            return cls(low, high, ("#d9d9d9", "#1a1a1a") if theme.grey else stops)
        if isinstance(colors, Mapping) or len(colors) < 2:
            raise OptionError(
                "colors must list two or more colours, from low to high, as the model predicts "
                "numbers. Try ['white', 'teal']."
            )
        return cls(low, high, tuple(map(as_color, colors)))

    def position(self, value: float) -> float:
        span = self.high / 2 - self.low / 2  # halved so that it cannot overflow
        return min(max((value / 2 - self.low / 2) / span, 0.0), 1.0) if span else 0.5

    def __call__(self, value: float) -> str:
        return along(self.stops, self.position(value))
