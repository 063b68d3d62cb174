"""The colours of everything that is not data, and the one map from predictions to colours."""

from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from treeviz.drawing.color.colors import (
    DIVERGING,
    SEQUENTIAL,
    SEQUENTIAL_ON_DARK,
    along,
    as_color,
    class_colors,
    luminance,
    mix,
)
from treeviz.errors import OptionError, listed
from treeviz.model import Target
from treeviz.model.arrays import Array

Colors = Sequence[Any] | Mapping[Any, Any]


@dataclass(frozen=True)
class Theme:
    background: str
    card: str
    folded: str
    border: str
    line: str
    text: str
    muted: str
    ribbon: float  # how much of its class's colour a ribbon takes
    grey: bool = False

    @cached_property
    def is_dark(self) -> bool:
        return luminance(self.background) < 0.18

    @property
    def alert(self) -> str:
        return self.text if self.grey else "#ffb3ab" if self.is_dark else "#9c1c14"

    def on(self, background: str) -> "Theme":
        return replace(self, background=background)


THEMES = {
    "light": Theme(
        "#ffffff", "#ffffff", "#f4f6f8", "#c9d0d9", "#9aa5b1", "#1c2733", "#434e5b", 0.45
    ),
    "dark": Theme(
        "#14181f", "#1f2630", "#1a2028", "#465160", "#6c7888", "#f0f3f7", "#c8d0da", 0.82
    ),
    "print": Theme(
        "#ffffff", "#ffffff", "#ffffff", "#555555", "#555555", "#000000", "#222222", 0.6, True
    ),
}


def theme_on(background: Any) -> Theme:
    """The light or dark theme, whichever suits a matplotlib background."""
    theme = THEMES["light"].on(as_color(background))
    return THEMES["dark"].on(theme.background) if theme.is_dark else theme


def target_colors(target: Target, theme: Theme, colors: Colors | None = None) -> list[str]:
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
    def over(
        cls, values: Array, theme: Theme, colors: Colors | None = None, *, signed: bool = False
    ) -> "Scale":
        """A ``signed`` scale is centred on zero. ``colors`` lists its stops, from low to high."""
        finite = values[np.isfinite(values)]
        low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
        if signed:
            low, high = -max(-low, high), max(-low, high)
        colors = _listed(colors, None)
        if colors is None:
            stops = DIVERGING if signed else SEQUENTIAL_ON_DARK if theme.is_dark else SEQUENTIAL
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
