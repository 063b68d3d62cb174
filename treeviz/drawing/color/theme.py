"""The colours of everything that is not a prediction."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from treeviz.drawing.color.colors import as_color, luminance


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

    @property
    def data(self) -> str:
        """For counts that belong to no class."""
        return self.muted if self.grey else "#5aa2dc" if self.is_dark else "#2b74b5"

    @property
    def accent(self) -> str:
        """For the model's predictions, over such counts."""
        return self.text if self.grey else "#e07b1f"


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
    theme = replace(THEMES["light"], background=as_color(background))
    return replace(THEMES["dark"], background=theme.background) if theme.is_dark else theme
