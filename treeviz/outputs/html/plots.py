"""A matplotlib plot as two images, of which the page shows the one for its theme."""

import base64
from collections.abc import Callable
from typing import Any, NamedTuple

from matplotlib.axes import Axes

from treeviz.outputs.mpl.figures import figure_bytes
from treeviz.outputs.plots.panel import blank_axes

SIZE = 5.6, 3.9  # inches: half of the report's width


class Plot(NamedTuple):
    title: str
    light: str  # an SVG file in base64
    dark: str


def in_both_themes(title: str, draw: Callable[[Axes], object]) -> Plot:
    images = []
    for theme in "light", "dark":
        draw(ax := blank_axes(theme, SIZE))
        figure: Any = ax.figure
        images.append(base64.b64encode(figure_bytes(figure, "svg")).decode())
    return Plot(title, *images)
