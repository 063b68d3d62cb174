"""Regression along one feature, as the step function that it is."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from treeviz.analysis.plane.predictors import AnyModel
from treeviz.analysis.plane.slices import padded
from treeviz.analysis.plane.views import SliceView
from treeviz.drawing.palette import ColorMap, Colors
from treeviz.errors import OptionError
from treeviz.model import Ensemble, Target, Tree
from treeviz.outputs.plots import marks
from treeviz.outputs.plots.marks import Entry, value_name
from treeviz.outputs.plots.panel import Panel
from treeviz.words.conditions import Phrases
from treeviz.words.language import Language
from treeviz.words.numbers import DIGITS, cut_short

DASHES: list[Any] = ["-", (0, (4, 1.5)), (0, (1, 1.5)), (0, (5, 1.5, 1, 1.5))]
SHARP_LINE = {"ls": "-", "marker": "", "solid_capstyle": "butt", "solid_joinstyle": "miter"}
UP_THE_LINE = {"textcoords": "offset points", "rotation": 90, "va": "top"}
CUT_DEPTHS = 3
LABEL_WIDTH = 1.25  # ems
LEGEND = 50  # points, that it may yet take from the axis
HEADROOM = 0.2  # for the cuts' labels
Stretch = tuple[float, float]


def draw_steps(
    panel: Panel,
    views: Sequence[SliceView],
    labels: Sequence[str] | None = None,
    colors: Colors | None = None,
    depths: int | None = None,
    legend: bool = True,
) -> None:
    """Lines that an earlier call drew on the Axes keep their colours and their legend."""
    ax, say, first = panel.ax, panel.say, views[0]
    if isinstance(colors, list | tuple) and len(colors) < len(views):
        raise OptionError(f"colors must list {len(views)} colours, one for each model.")
    earlier = [line for line in ax.lines if line.get_gid() == "steps"]
    skipped = len(earlier) * (colors is None)
    models = Target(None, tuple(range(skipped + len(views))))
    inks = ColorMap.of(models, np.empty(0), panel.theme, colors).classes[skipped:]
    depths = CUT_DEPTHS * (len(views) == 1) if depths is None else depths
    has_labels = bool(depths and first.regions.cuts and not first.plane.spans[0].slots)
    _frame(panel, views, bool(earlier), HEADROOM * has_labels)
    for at, view in enumerate(views):
        usual = _described(say, view.plane.model) if len(views) > 1 else say("plot.prediction")
        _line(panel, view, str(labels[at]) if labels else usual, inks[at], len(earlier) + at)
    cuts = _cuts(panel, first, depths)
    notes = marks.slice_notes(say, *views)
    has_rows = any(each.get_gid() in ("points", "counts") for each in ax.collections)
    notes += [] if earlier and has_rows else _rows(panel, views)
    entries = [(line, line.get_label()) for line in ax.lines if line.get_gid() == "steps"]
    if legend and (len(entries) > 1 or cuts or labels):
        panel.legend([*entries, *cuts])
    panel.note(notes)


def _described(say: Language, model: AnyModel) -> str:
    if isinstance(model, Tree):
        return say("plot.tree", depth=model.depth, n=model.n_leaves)
    return model.source if isinstance(model, Ensemble) else type(model.estimator).__name__


def _frame(panel: Panel, views: Sequence[SliceView], keep: bool, headroom: float) -> None:
    ax, first = panel.ax, views[0]
    points = first.points
    truth = np.empty(0) if points is None or points.truth is None else points.truth
    values = np.concatenate([truth, *(view.regions.value for view in views)])
    values = values[np.isfinite(values)]
    low, high = padded(*((values.min(), values.max()) if len(values) else (0, 1)))
    high += headroom * (high - low)
    if keep:
        low, high = min(low, ax.get_ylim()[0]), max(high, ax.get_ylim()[1])
    panel.show_span("x", first.plane.spans[0])
    usual = "target" if len(truth) else "prediction"
    panel.label(ax.yaxis, value_name(panel, first.plane.model, first.name, usual))
    panel.open_frame()
    ax.set_ylim(low, high)


def _line(panel: Panel, view: SliceView, label: str, color: str, turn: int) -> None:
    """Later lines are thinner, so that each shows where they run together."""
    boxes = view.regions.boxes[:, 0]
    order = np.argsort(boxes[:, 0])
    xs, ys = boxes[order], np.repeat(view.regions.value[order, np.newaxis], 2, axis=1)
    if view.plane.spans[0].slots:  # nothing lies between categories
        gap = np.full((len(xs), 1), np.nan)
        xs, ys = np.hstack([xs + np.array([0.06, -0.06]), gap]), np.hstack([ys, gap])
    width = np.interp(len(boxes), [30, 200], [2.8, 1.2]) * max(0.68**turn, 0.4)
    style = {"color": color, "lw": max(width, 1.1), "label": label, "gid": "steps", "zorder": 4}
    panel.ax.plot(xs.ravel(), ys.ravel(), **style, **SHARP_LINE)


def _cuts(panel: Panel, view: SliceView, depths: int) -> list[Entry]:
    """The cuts of the first few depths, each depth in its own style. Gives their legend."""
    tree, span, theme = view.plane.model, view.plane.spans[0], panel.theme
    if not isinstance(tree, Tree):
        return []
    # A line at 5.5 must not read "≤ 5".
    phrases = Phrases(tree.schema, panel.say, False, numbers="fractions", shorten=_shorten)
    entries: list[Entry] = []
    depths_shown = sorted({cut.depth for cut in view.regions.cuts})[:depths]
    lines = [cut.box[0][0] for cut in view.regions.cuts if cut.depth in depths_shown]
    em = panel.text("0", "small")["fontproperties"].get_size_in_points()
    reach = LABEL_WIDTH * em * (span.high - span.low) / max(panel.room()[0] - LEGEND, LEGEND)
    taken = [(-np.inf, span.low), (span.high, np.inf)]
    for rank, depth in enumerate(depths_shown):
        dashes, width = DASHES[rank % len(DASHES)], max(1.3 * 0.8**rank, 0.6)
        style = {"color": theme.muted, "lw": width, "ls": dashes}
        entries.append((Line2D([], [], **style), panel.say("plot.cut", depth=depth)))
        for cut in (cut for cut in view.regions.cuts if cut.depth == depth):
            x = cut.box[0][0]
            panel.ax.axvline(x, zorder=2, marker="", gid=f"depth {depth}", **style)
            if not span.slots and (room := _room_beside(x, reach, taken, lines, insists=not rank)):
                taken.append(room)
                _label(panel, x, phrases.answer(tree.condition(cut.node + 1)), room[0] < x)
    return entries


def _room_beside(
    x: float, reach: float, taken: list[Stretch], lines: list[float], insists: bool
) -> Stretch | None:
    """Left of a line or else right of it, clear of other labels, and of other lines if it can."""
    sides = (x - reach, x), (x, x + reach)
    free = [(a, b) for a, b in sides if all(b <= low or high <= a for low, high in taken)]
    clear = [(a, b) for a, b in free if not any(a < line < b for line in lines)]
    return next(iter(clear or free * insists), None)


def _shorten(feature: int, threshold: str) -> str:
    return cut_short(threshold, DIGITS)


def _label(panel: Panel, x: float, text: str, is_left: bool) -> None:
    halo = withStroke(linewidth=2.5, foreground=panel.theme.background)
    style = panel.text(text, "small") | UP_THE_LINE | {"ha": "right" if is_left else "left"}
    shift = -1.5 if is_left else 2.5, -4
    label = panel.ax.annotate(text, (x, 1), shift, ("data", "axes fraction"), **style)
    label.set(color=panel.theme.muted, path_effects=[halo], zorder=5)


def _rows(panel: Panel, views: Sequence[SliceView]) -> list[str]:
    """Draw the data, and give its notes."""
    view, points, theme = views[0], views[0].points, panel.theme
    if points is None or points.truth is None:
        return []
    places, slots = np.column_stack([points.places, points.truth]), [view.plane.spans[0].levels, 0]
    notes = marks.point_notes(panel.say, points)
    grey = to_rgba(theme.muted, 0.7 if theme.is_dark else 0.5)
    if view.binned:
        return notes + marks.draw_counts(panel, places, slots, None, lambda kinds: grey)
    return notes + marks.draw_rows(panel, views, places, grey, theme.background, by_class=False)
