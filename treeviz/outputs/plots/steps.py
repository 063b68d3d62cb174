"""Regression along one feature, as the step function that it is."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from treeviz.analysis.plane.slices import padded
from treeviz.drawing.color.colors import CLASS_COLORS
from treeviz.drawing.color.theme import Colors, target_colors
from treeviz.drawing.words.numbers import DIGITS, cut_short
from treeviz.errors import OptionError
from treeviz.model import Target, Tree
from treeviz.outputs.exports.wording import phrases_for_fractions
from treeviz.outputs.plots import marks
from treeviz.outputs.plots.marks import View
from treeviz.outputs.plots.palette import Entry
from treeviz.outputs.plots.panel import Panel

DASHES: list[Any] = ["-", (0, (4, 1.5)), (0, (1, 1.5)), (0, (5, 1.5, 1, 1.5))]
LABEL_GAP = 0.035  # of the axis
HEADROOM = 0.2  # for the cuts' labels


def draw_steps(
    panel: Panel,
    views: Sequence[View],
    labels: Sequence[str | None],
    colors: Colors | None,
    depths: int,
    legend: bool,
) -> None:
    """Lines that an earlier call drew on the Axes keep their colours and their legend."""
    ax, first = panel.ax, views[0]
    if isinstance(colors, list | tuple) and len(colors) < len(views):
        raise OptionError(f"colors must list {len(views)} colours, one for each model.")
    models = Target(None, tuple(range(len(views))))
    given = None if colors is None else target_colors(models, panel.theme, colors)
    earlier = [line for line in ax.lines if line.get_gid() == "steps"]
    has_labels = bool(depths and first.regions.cuts and not first.plane.spans[0].slots)
    _frame(panel, views, bool(earlier), HEADROOM * has_labels)
    for at, (view, label) in enumerate(zip(views, labels, strict=True)):
        turn = len(earlier) + at
        color = given[at] if given else CLASS_COLORS[turn % len(CLASS_COLORS)]
        _line(panel, view, label or "prediction", color, turn)
    cuts = _cuts(panel, first, depths)
    notes = marks.slice_notes(*views)
    has_rows = any(each.get_gid() in ("points", "counts") for each in ax.collections)
    notes += [] if earlier and has_rows else _rows(panel, views)
    entries = [(line, line.get_label()) for line in ax.lines if line.get_gid() == "steps"]
    if legend and (len(entries) > 1 or cuts or any(labels)):
        panel.legend([*entries, *cuts])
    panel.note(notes)


def _frame(panel: Panel, views: Sequence[View], keep: bool, headroom: float) -> None:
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
    panel.label(ax.yaxis, first.name or ("target" if len(truth) else "prediction"))
    panel.open_frame()
    ax.set_ylim(low, high)


def _line(panel: Panel, view: View, label: str, color: str, turn: int) -> None:
    """Later lines are thinner, so that each shows where they run together."""
    boxes = view.regions.boxes[:, 0]
    order = np.argsort(boxes[:, 0])
    xs, ys = boxes[order], np.repeat(view.regions.value[order, np.newaxis], 2, axis=1)
    if view.plane.spans[0].slots:  # nothing lies between categories
        gap = np.full((len(xs), 1), np.nan)
        xs, ys = np.hstack([xs + np.array([0.06, -0.06]), gap]), np.hstack([ys, gap])
    width = np.interp(len(boxes), [30, 200], [2.8, 1.2]) * max(0.68**turn, 0.4)
    panel.ax.plot(
        xs.ravel(),
        ys.ravel(),
        color=color,
        lw=max(width, 1.1),
        ls="-",
        marker="",
        label=label,
        gid="steps",
        zorder=4,
        solid_capstyle="butt",
        solid_joinstyle="miter",
    )


def _cuts(panel: Panel, view: View, depths: int) -> list[Entry]:
    """The cuts of the first few depths, each depth in its own style. Gives their legend."""
    tree, span, theme = view.plane.model, view.plane.spans[0], panel.theme
    if not isinstance(tree, Tree):
        return []
    phrases = phrases_for_fractions(tree.schema)  # a line at 5.5 must not read "≤ 5"
    phrases = replace(phrases, complete=False, shorten=lambda _, n: cut_short(n, DIGITS))
    entries: list[Entry] = []
    labelled: list[float] = []
    for rank, depth in enumerate(sorted({cut.depth for cut in view.regions.cuts})[:depths]):
        style = {"color": theme.muted, "lw": max(1.3 * 0.8**rank, 0.6)}
        style["ls"] = DASHES[rank % len(DASHES)]
        entries.append((Line2D([], [], **style), f"cut at depth {depth}"))  # type: ignore[arg-type]
        for cut in (cut for cut in view.regions.cuts if cut.depth == depth):
            x = cut.box[0][0]
            panel.ax.axvline(x, zorder=2, marker="", gid=f"depth {depth}", **style)
            room = min(abs(x - other) for other in [span.low, *labelled]) / (span.high - span.low)
            if room > LABEL_GAP and not span.slots:
                labelled.append(x)
                _label(panel, x, phrases.answer(tree.condition(cut.node + 1)))
    return entries


def _label(panel: Panel, x: float, text: str) -> None:
    panel.ax.annotate(
        text,
        (x, 1),
        xycoords=("data", "axes fraction"),
        xytext=(-1.5, -4),
        textcoords="offset points",
        rotation=90,
        ha="right",
        va="top",
        color=panel.theme.muted,
        path_effects=[withStroke(linewidth=2.5, foreground=panel.theme.background)],
        zorder=5,
        **panel.text(text, "small"),
    )


def _rows(panel: Panel, views: Sequence[View]) -> list[str]:
    """Draw the data, and give its notes."""
    view, points, theme = views[0], views[0].points, panel.theme
    if points is None or points.truth is None:
        return []
    places, slots = np.column_stack([points.places, points.truth]), [view.plane.spans[0].levels, 0]
    notes, grey = marks.point_notes(points), to_rgba(theme.muted, 0.7 if theme.is_dark else 0.5)
    if view.binned:
        return [*notes, marks.draw_counts(panel, places, slots, None, lambda kinds: grey)]
    places, said = marks.spread_out(places, views)
    marks.draw_points(panel, places, grey, points, theme.background)
    return notes + said
