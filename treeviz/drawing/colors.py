"""Colours as ``#rrggbb`` text: mixing, contrast, the colours of classes, and the themes."""

import colorsys
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from treeviz.errors import OptionError

# The first eight stay apart under the common colour deficiencies.
CLASS_COLORS = (
    "#d9782d", "#2b7bba", "#1f9e89", "#e3b92e", "#7d3585",
    "#74c0e8", "#a8323e", "#4f535a", "#ee9bb8", "#8fb339",
)  # fmt: skip
FADE = 0.45  # how far a card off the followed row's path sinks into the background


def channels(color: str) -> list[float]:
    return [part / 255 for part in bytes.fromhex(color[1:])]


def _hex(parts: Sequence[float]) -> str:
    return "#" + bytes(round(255 * part) for part in parts).hex()


def as_color(color: Any) -> str:
    """Any colour that matplotlib understands."""
    from matplotlib.colors import to_hex

    try:
        return to_hex(color)
    except (TypeError, ValueError):
        raise OptionError(
            f"colors: {color!r} is not a colour. Use a name such as 'teal', or '#1f9e89'."
        ) from None


@lru_cache(maxsize=4096)
def mix(base: str, color: str, amount: float) -> str:
    """``base`` at amount 0, ``color`` at 1."""
    pairs = zip(channels(base), channels(color), strict=True)
    return _hex([a + (b - a) * amount for a, b in pairs])


def luminance(color: str) -> float:
    """Relative luminance, as WCAG defines it."""
    red, green, blue = (
        part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4
        for part in channels(color)
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def contrast(first: str, second: str) -> float:
    dark, light = sorted((luminance(first), luminance(second)))
    return (light + 0.05) / (dark + 0.05)


def class_colors(count: int) -> list[str]:
    """Past the fixed colours, hues step by the golden angle so that neighbours differ."""
    extra = (
        _hex(colorsys.hls_to_rgb(at * 0.381966 % 1, (0.38, 0.52, 0.66)[at % 3], 0.5 + at % 7 / 40))
        for at in range(len(CLASS_COLORS), count)
    )
    return [*CLASS_COLORS[:count], *extra]


def along(stops: Sequence[str], position: float) -> str:
    """The colour at a position from 0 to 1 along evenly spaced stops."""
    scaled = min(max(position, 0.0), 1.0) * (len(stops) - 1)
    at = max(min(int(scaled), len(stops) - 2), 0)
    return mix(stops[at], stops[min(at + 1, len(stops) - 1)], round(scaled - at, 2))


class Theme(NamedTuple):
    background: str
    card: str
    folded: str
    border: str
    line: str
    text: str
    muted: str
    ribbon: float  # how much of its class's colour a ribbon takes
    alert: str = "#9c1c14"
    data: str = "#2b74b5"  # for counts that belong to no class
    accent: str = "#e07b1f"  # for the model's predictions, over such counts
    rising: tuple[str, ...] = ("#f3e9a6", "#9fd6ae", "#45aebe", "#2b74b5", "#2b3d8f")
    signed: tuple[str, ...] = ("#c8641b", "#efb783", "#c6cbd3", "#8dbbe0", "#1f6bb0")
    rates: tuple[str, ...] = ("#f6bc82", "#ee9450", "#dc6a2e", "#bb4123", "#8c1d1d")
    is_dark: bool = False
    grey: bool = False


LIGHT = Theme("#ffffff", "#ffffff", "#f4f6f8", "#c9d0d9", "#9aa5b1", "#1c2733", "#434e5b", 0.45)
_DARK = Theme("#14181f", "#1f2630", "#1a2028", "#465160", "#6c7888", "#f0f3f7", "#c8d0da", 0.82)
_PRINT = Theme("#ffffff", "#ffffff", "#ffffff", "#555555", "#555555", "#000000", "#222222", 0.6)
_ON_DARK = (*LIGHT.rising[:3], "#3f82cf", "#6659cf")  # navy would vanish
_GLOWING = "#6f5a4e", "#9c6342", "#c56a38", "#e77032", "#ff7a33"
DARK = _DARK._replace(
    rates=_GLOWING, alert="#ffb3ab", data="#5aa2dc", rising=_ON_DARK, is_dark=True
)
PRINT = _PRINT._replace(alert=_PRINT.text, data=_PRINT.muted, accent=_PRINT.text, grey=True)
THEMES = {"light": LIGHT, "dark": DARK, "print": PRINT}


@lru_cache(maxsize=4096)
def visible(color: str, theme: Theme) -> str:
    """The colour, deepened if a thin line of it would be lost on the background."""
    steps = (mix(color, theme.text, step / 25) for step in range(26))
    return next((own for own in steps if contrast(own, theme.background) >= 1.6), theme.text)


def theme_on(background: Any) -> Theme:
    """The light or dark theme, whichever suits a matplotlib background."""
    color = as_color(background)
    return (DARK if luminance(color) < 0.18 else LIGHT)._replace(background=color)
