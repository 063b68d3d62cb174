"""An Axes with treeviz's fonts and colours, at the sizes of the user's style."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import ConstrainedLayoutEngine, TightLayoutEngine
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

from treeviz.analysis.plane.slices import Span
from treeviz.drawing.colors import THEMES, as_color, contrast, theme_on
from treeviz.drawing.typesetting import typesetter
from treeviz.errors import OptionError
from treeviz.model.labels import label_text
from treeviz.outputs.mpl.axes import checked_axes
from treeviz.outputs.mpl.text import add_fallback_fonts, literal
from treeviz.words.language import Language

ENLARGED = 1.12  # the bundled font looks this much smaller than matplotlib's at one size
MOST_LETTERS = 32
LEGEND_ROWS = 18
MOST_TICKS = 7  # making and lettering ticks is half of the time that a plot takes
GAP = 6  # points
MOST_VECTORS = 5000  # with more shapes, an SVG or PDF holds them as an image
PADS: dict[str, Any] = {"w_pad": 0.12, "h_pad": 0.12}
BESIDE = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "borderaxespad": 0}
PLAIN_LEGEND = {"handlelength": 1.4, "handletextpad": 0.5, "alignment": "left", "frameon": False}
MOST_GIVEN = 0.6  # of the Axes' width or height, to the margins
Side = Literal["left", "right", "bottom"]


def blank_axes(
    theme: str = "light", size: tuple[float, float] = (7.2, 4.6), projection: str | None = None
) -> Axes:
    """Axes on a figure that pyplot knows nothing of. Save it with ``figure_bytes(ax.figure)``."""
    background = THEMES[theme].background
    figure = Figure(size, facecolor=background, layout=ConstrainedLayoutEngine(**PADS))
    return figure.add_subplot(facecolor=background, projection=projection)


def _em(size: float | str) -> float:
    return ENLARGED * FontProperties(size=size).get_size_in_points()


def round_ticks(most: Any, **settings: Any) -> MaxNLocator:
    return MaxNLocator(most, steps=[1, 2, 5, 10], **settings)


def shortened(text: str, most: int = MOST_LETTERS) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 1] + "…"


class Panel:
    def __init__(
        self,
        ax: Any,
        say: Language,
        font: str | None = None,
        title: str | None = None,
        projection: str | None = None,
    ) -> None:
        if ax is None:
            import matplotlib.pyplot as plt

            layout = ConstrainedLayoutEngine(**PADS)
            ax = plt.figure(layout=layout).add_subplot(projection=projection)
        if (checked_axes(ax).name == "3d") != (projection == "3d"):
            made = f"figure.add_subplot({'projection=' + repr(projection) if projection else ''})"
            raise OptionError(f"ax is a {type(ax).__name__}. Pass one made by {made}.")
        self.axes: Axes = ax
        self.ax: Any = ax  # matplotlib's stubs know neither 3-D axes nor its short keywords
        self.say, self._font = say, font
        self.figure = figure = ax.get_figure(root=True)
        page = figure.get_facecolor() if figure.get_facecolor()[3] else "white"
        self.theme = theme_on(ax.get_facecolor() if to_rgba(ax.get_facecolor())[3] else page)
        self._page = theme_on(page)
        makes_room = ConstrainedLayoutEngine | TightLayoutEngine  # for what lies outside the Axes
        self._is_on_its_own = not isinstance(figure.get_layout_engine(), makes_room)
        locator = ax.get_axes_locator()
        self._margins = locator if isinstance(locator, _Margins) else _Margins(ax)
        self.dress(ax)
        add_fallback_fonts(ax, font)
        if title:
            ax.set_title(title, color=self._page.text, **self.text(title, "large", bold=True))

    def text(self, text: str, size: float | str = "medium", bold: bool = False) -> dict[str, Any]:
        """Keyword arguments for a text that shows as typed."""
        return literal(text, size=_em(size), bold=bold, font=self._font)

    def _ink(self, setting: Any, instead: str) -> str:
        """The style's colour, unless it is the default or cannot be seen."""
        color = as_color(mpl.rcParams[setting])
        is_own = color != "#000000" and contrast(color, self._page.background) > 1.5
        return color if is_own else instead

    def dress(self, ax: Any) -> None:
        page = self._page
        if as_color(mpl.rcParams["axes.edgecolor"]) == "#000000":
            ax.spines[:].set_color(page.line)
        marks, words = (self._ink("xtick.color", own) for own in (page.line, page.muted))
        ax.tick_params(which="both", color=marks, labelcolor=words)
        font = self.text("0", mpl.rcParams["xtick.labelsize"])["fontproperties"]
        for axis in ax.xaxis, ax.yaxis, *([ax.zaxis] if ax.name == "3d" else []):
            axis.get_offset_text().set(fontproperties=font, color=page.muted)
            for tick in axis.majorTicks:  # ticks made later copy the first
                for label in tick.label1, tick.label2:
                    label.set_fontproperties(font)

    def open_frame(self, grid: str | None = None) -> None:
        self.ax.spines[["top", "right"]].set_visible(False)
        self.ax.set_axisbelow(True)
        if grid and not mpl.rcParams["axes.grid"]:
            self.ax.grid(axis=grid, color=self.theme.border, linewidth=0.5, alpha=0.7)

    def label(self, axis: Axis, text: str) -> None:
        text = shortened(text, 2 * MOST_LETTERS)
        color = self._ink("axes.labelcolor", self._page.text)
        axis.set_label_text(text, color=color, **self.text(text, mpl.rcParams["axes.labelsize"]))

    def name_ticks(self, axis: Axis, names: Sequence[str]) -> None:
        """A name at each whole number, or at every few if they are many."""
        is_across = axis is self.ax.xaxis
        em = _em(mpl.rcParams["xtick.labelsize"])
        room = self.room()[0 if is_across else 1] / em
        step = math.ceil(len(names) * (0.9 if is_across else 1.15) / room) or 1
        shown = [shortened(name) for name in names[::step]]
        style = self.text("".join(shown), mpl.rcParams["xtick.labelsize"])
        widest = max(map(typesetter(self._font, False).width, shown), default=0)
        each = room / (len(shown) or 1)
        if is_across and widest + 0.3 > each:
            angle = 40 if each >= 1.7 else 90
            slant = {"ha": "right", "rotation_mode": "anchor"} if angle < 90 else {}
            style |= {"rotation": angle, **slant}
            if self._is_on_its_own:
                height = widest * math.sin(math.radians(angle)) + math.cos(math.radians(angle))
                self._margins.keep("bottom", "names", em * (height - 1))
        axis.set_ticks(range(0, len(names), step), shown, **style)
        axis.set_tick_params(length=0, pad=5)
        if not is_across and self._is_on_its_own and self.ax.name != "3d":
            self._margins.keep("left", "names", self._margins["left"] + self._overhang())

    def _overhang(self) -> float:
        """How far the y axis' words reach past the figure's edge or into a neighbour, in points."""
        own, figure = self.ax.bbox, self.ax.figure
        beside = [
            other.get_tightbbox().x1
            for other in figure.axes
            if other.get_visible() and other.bbox.x1 <= own.x0
            if other.bbox.y0 < own.y1 and own.y0 < other.bbox.y1
        ]
        words = self.ax.yaxis.get_tightbbox() or own
        return self._in_points(max([figure.bbox.x0, *beside]) - words.x0) + GAP

    def show_span(self, name: str, span: Span) -> None:
        """Name an axis, "x" or "y", after a feature, and give it the span's limits."""
        axis = getattr(self.ax, f"{name}axis")
        if self._is_on_its_own and self.ax.name != "3d":
            self._margins.share()
        self.label(axis, span.feature.name)
        if span.slots:
            names = [*map(label_text, span.feature.categories or ()), self.say("plot.other")]
            self.name_ticks(axis, names[: span.slots])
        elif span.feature.clock:
            axis.set_major_locator(MaxNLocator(4))
            axis.set_major_formatter(lambda at, _: self.say.value(span.feature.value_of(at), 6))
        elif span.is_whole or (self.ax.name != "3d" and axis.get_scale() == "linear"):
            most = int(min(max(axis.get_tick_space(), 2), MOST_TICKS))
            least = 1 if span.is_whole else 3
            axis.set_major_locator(round_ticks(most, integer=span.is_whole, min_n_ticks=least))
        self.ax.set(**{f"{name}lim": (span.low, span.high)})

    def legend(self, entries: Sequence[tuple[Artist, str]], title: str | None = None) -> None:
        """Beside the Axes, where it hides nothing."""
        if not entries:
            return
        handles, names = [each for each, _ in entries], [shortened(name) for _, name in entries]
        size = FontProperties(size=mpl.rcParams["legend.fontsize"]).get_size_in_points()
        size *= 0.85 if self._is_on_its_own else 1
        style = BESIDE | PLAIN_LEGEND | {"ncols": -(-len(entries) // LEGEND_ROWS), "fontsize": size}
        legend = self.ax.legend(handles, names, title=title and shortened(title), **style)
        for text in legend.get_title(), *legend.get_texts():
            bold = text is legend.get_title()
            text.set(color=self._page.text, **self.text(text.get_text(), size, bold))
        if self._is_on_its_own:
            width = self._in_points(legend.get_window_extent().width)
            self._margins.keep("right", "legend", width - GAP)  # its padding may stick out

    def note(self, sentences: Sequence[str]) -> None:
        """Small print below the Axes, added to any that is there."""
        ax = self.ax
        earlier = next((each for each in ax.texts if each.get_gid() == "note"), None)
        said = [] if earlier is None else earlier.get_label().splitlines()
        sentences = list(dict.fromkeys(filter(None, [*said, *sentences])))
        if not (text := self.say.joined("sentences", sentences)):
            return
        style = self.text(text, "small")
        room = self._in_points(ax.bbox.width) + self._margins["right"]
        lines = typesetter(self._font, False).wrap(text, max(room / _em("small"), 10), 99)
        if earlier:
            earlier.remove()
        if self._is_on_its_own:
            self._margins.keep("bottom", "note", 1.25 * _em("small") * len(lines) + 4)
        under, drop = (ax.xaxis.label, 4) if ax.name != "3d" else ("axes fraction", 12)
        place = {"xycoords": ("axes fraction", under), "textcoords": "offset points", "va": "top"}
        note = ax.annotate("\n".join(lines), (0, 0), (0, -drop), **place, **style)
        note.set(color=self._page.muted, gid="note", label="\n".join(sentences))
        note.set_annotation_clip(False)

    def _in_points(self, pixels: float) -> float:
        return float(pixels * 72 / self.ax.figure.dpi)

    def room(self) -> tuple[float, float]:
        """About the width and height that are left once a legend has its room, in points."""
        share = 0.78 if self._is_on_its_own and not self._margins["right"] else 0.9
        return share * self._in_points(self.ax.bbox.width), self._in_points(self.ax.bbox.height)


class _Margins:
    """Makes room for names, a legend and small print by drawing an Axes smaller than its place.

    As the Axes' locator it survives ``tight_layout``, which would undo a new position.
    """

    def __init__(self, ax: Any) -> None:
        self._ax, self._earlier = ax, ax.get_axes_locator()
        self._points: dict[tuple[Side, str], float] = {}
        self._is_shared = False

    def __getitem__(self, side: Side) -> float:
        asked = (each._points.items() for each in self._peers())
        return max(sum(points for (own, _), points in items if own == side) for items in asked)

    def share(self) -> None:
        """From now on, all in its grid that share take the widest margins, and so are of a size."""
        self._is_shared = True
        self.keep("bottom", "sharing", 0)

    def _peers(self) -> list["_Margins"]:
        grid = self._ax.get_gridspec() if self._is_shared else None
        beside = (ax for ax in self._ax.figure.axes if grid and ax.get_gridspec() is grid)
        locators = (ax.get_axes_locator() for ax in beside)
        return [self, *(own for own in locators if isinstance(own, _Margins) and own._is_shared)]

    def keep(self, side: Side, purpose: str, points: float) -> None:
        """Asked again for one purpose, it replaces what that had."""
        self._points[side, purpose] = max(points, 0)
        self._ax.set_axes_locator(self)
        for each in self._peers():
            each._ax.apply_aspect(each(each._ax, None))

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
