"""Room for names, a legend and small print, on a figure whose layout makes none."""

from typing import Any, Literal

from matplotlib.transforms import Bbox

Side = Literal["left", "right", "bottom"]
MOST_GIVEN = 0.6  # of the Axes' width or height


class Margins:
    """Draws an Axes smaller than its place, as a colour bar does.

    As the Axes' locator it survives ``tight_layout``, which would undo a new position.
    """

    def __init__(self, ax: Any) -> None:
        self._ax, self._earlier = ax, ax.get_axes_locator()
        self._points: dict[tuple[Side, str], float] = {}

    @classmethod
    def of(cls, ax: Any) -> "Margins":
        own = ax.get_axes_locator()
        return own if isinstance(own, cls) else cls(ax)

    def __getitem__(self, side: Side) -> float:
        return sum(points for (own, _), points in self._points.items() if own == side)

    def keep(self, side: Side, purpose: str, points: float) -> None:
        """Asked again for one purpose, it replaces what that had."""
        self._points[side, purpose] = max(points, 0)
        self._ax.set_axes_locator(self)
        self._ax.apply_aspect(self(self._ax, None))

    def get_subplotspec(self) -> Any:
        return self._ax.get_subplotspec()

    def __call__(self, ax: Any, renderer: Any) -> Bbox:
        place = self._earlier(ax, renderer) if self._earlier else ax.get_position(original=True)
        wide, high = ax.figure.bbox.size * 72 / ax.figure.dpi
        left, right = self["left"] / wide, self["right"] / wide
        granted = min(1, MOST_GIVEN * place.width / (left + right or 1))
        bottom = min(self["bottom"] / high, MOST_GIVEN * place.height)
        return Bbox.from_extents(
            place.x0 + granted * left, place.y0 + bottom, place.x1 - granted * right, place.y1
        )
