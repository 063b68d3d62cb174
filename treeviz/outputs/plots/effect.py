"""One feature's effect: the average answer, a band for the rows, and where the rows lie."""

import math
from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from treeviz.analysis.plane.effects import Effect
from treeviz.analysis.plane.slices import padded
from treeviz.drawing.palette import ColorMap, Colors
from treeviz.model import Target
from treeviz.model.arrays import Floats
from treeviz.model.labels import UNSEEN
from treeviz.outputs.plots import marks
from treeviz.outputs.plots.panel import Panel, round_ticks, shortened
from treeviz.outputs.plots.steps import SHARP_LINE
from treeviz.words.language import Language

STRIP = 0.1  # of the height, for the rows' histogram
APART = 0.05, 0.13  # of the axis: the gap before the place of missing values, and its width
SLOT = 0.72


def draw_effect(
    panel: Panel,
    effect: Effect,
    name: str | None = None,
    colors: Colors | None = None,
    legend: bool = True,
    limits: tuple[float, float] | None = None,
) -> None:
    """Plots that share ``limits`` are explained once, by their page."""
    ax, say, theme, target = panel.ax, panel.say, panel.theme, effect.model.targets[effect.output]
    slots = _axis_across(panel, effect)
    steps = np.column_stack([effect.edges[:-1], effect.edges[1:]])
    # A break before each slot, since nothing lies between it and its neighbour.
    xs = np.append(steps, np.column_stack([np.full(len(slots), np.nan), slots]))
    places = np.repeat(range(len(effect.mean)), [2] * len(steps) + [3] * len(slots))
    named = target if target.classes else Target(None, (0,))
    classes = ColorMap.of(named, np.empty(0), theme, colors, effect.output).classes
    is_plain = target.classes is None and colors is None
    inks = [theme.data if is_plain else classes[column] for column in effect.columns]
    width = np.interp(len(steps), [30, 200], [2.6, 1.8])
    for means, ink in zip(effect.mean.T, inks, strict=True):
        ax.plot(xs, means[places], color=ink, lw=width, gid="effect", zorder=4, **SHARP_LINE)
    names = [target.class_names[at] for at in effect.columns if target.classes]
    if effect.band is not None:
        tint: dict[str, Any] = {"color": inks[0], "alpha": 0.17 + 0.1 * theme.is_dark, "lw": 0}
        ax.fill_between(xs, *effect.band[:, places], gid="band", **tint)
        dashes = {"color": theme.muted, "lw": 0.9, "ls": (0, (3, 2)), "marker": ""}
        ax.axhline(effect.average.item(), zorder=3, gid="average", **dashes)
    _axis_up(panel, effect, limits or range_of(effect), names, name)
    _where_rows_lie(panel, effect, slots)
    if legend and effect.band is None:
        lines = [Line2D([], [], color=ink, lw=2.4) for ink in inks]
        panel.legend([*zip(lines, names, strict=True)], name)
    panel.note([*[how_to_read(say, effect)] * (legend and not limits), *_notes(say, effect)])


def range_of(*effects: Effect) -> tuple[float, float]:
    """Of all that these effects show."""
    parts = (own for e in effects for own in (e.mean, e.band, e.average) if own is not None)
    values = np.concatenate([own.ravel() for own in parts])
    return float(np.nanmin(values)), float(np.nanmax(values))


def how_to_read(say: Language, effect: Effect) -> str:
    return say("effect.lines" if effect.band is None else "effect.line_and_band")


def _axis_across(panel: Panel, effect: Effect) -> Floats:
    """Gives the two ends of each named place."""
    ax, span, say = panel.ax, effect.span, panel.say
    if span.slots:
        words = {UNSEEN: say("plot.other")} | dict(enumerate(span.feature.categories or ()))
        names = [say.value(words.get(code)) for code in effect.named.tolist()]
        panel.label(ax.xaxis, span.feature.name)
        panel.name_ticks(ax.xaxis, names)
        ax.set_xlim(-0.5, max(len(names), 1) - 0.5)
        return np.add.outer(np.arange(len(names), dtype=np.float64), [-SLOT / 2, SLOT / 2])
    panel.show_span("x", span)
    if not len(effect.named):
        return np.empty((0, 2))
    slot = span.high + (span.high - span.low) * np.cumsum(APART)
    ticks = [at for at in ax.get_xticks() if span.low <= at <= span.high - 0.3 * np.ptp(slot)]
    formatter = ax.xaxis.get_major_formatter()
    if hasattr(formatter, "set_scientific"):  # a fixed label has no place for an offset
        ax.ticklabel_format(axis="x", style="plain", useOffset=False)
    texts = [*formatter.format_ticks(ticks), say("answer.missing")]
    ax.set_xticks([*ticks, slot.mean()], texts)
    ax.spines["bottom"].set_bounds(span.low, span.high)
    ax.set_xlim(span.low, slot[1])
    return np.array([slot])


def _axis_up(
    panel: Panel, effect: Effect, shown: tuple[float, float], classes: list[str], name: str | None
) -> None:
    ax, (low, high) = panel.ax, padded(*shown)
    ticks = round_ticks(6)
    label = marks.value_name(panel, effect.model, None)
    if classes:
        low, high = 0 if low < 0.3 * high else low, min(high, 1.02)
        key = "effect.probability" if effect.model.gives_probabilities else "effect.share"
        own = shortened(classes[0])
        own = f"{shortened(name)} = {own}" if name else own
        label = panel.say(f"{key}_of", label=own) if len(classes) == 1 else panel.say(key)
    elif name and label == panel.say("plot.prediction"):
        label = panel.say("effect.predicted", name=name)
    places = [at for at in ticks.tick_values(low, high) if low <= at <= high]
    ax.set(yticks=places, ylim=(low - 1.3 * STRIP * (high - low), high))
    if classes:
        decimals = max(0, -math.floor(math.log10(100.1 * np.ptp(places[:2]) or 1)))
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals))
    panel.label(ax.yaxis, label)
    panel.open_frame("y")


def _where_rows_lie(panel: Panel, effect: Effect, slots: Floats) -> None:
    edges, widths = effect.bins, 0.86 * np.diff(effect.bins)
    middles = np.append((edges[:-1] + edges[1:]) / 2, slots.mean(axis=1))
    widths = np.append(widths, np.minimum(np.ptp(slots, axis=1), max(widths, default=SLOT)))
    counts = np.append(effect.counts, effect.named_counts)
    heights = STRIP * counts / counts.max(initial=1)
    style = {"transform": panel.ax.get_xaxis_transform(), "color": panel.theme.muted, "lw": 0}
    sides = middles[:, np.newaxis] + np.outer(widths, [-0.5, -0.5, 0.5, 0.5])
    tops = np.outer(heights, [0, 1, 1, 0])
    panel.ax.fill(sides.ravel(), tops.ravel(), alpha=0.35, gid="rows", **style)


def _notes(say: Language, effect: Effect) -> list[str]:
    notes, n_taken = marks.member_note(say, effect.model), effect.n_rows + effect.n_unrouted
    if 1 < len(effect.columns) < (n_classes := effect.model.targets[effect.output].width):
        notes.append(say("effect.likeliest", shown=len(effect.columns), n=n_classes))
    if not effect.is_exact:
        notes.append(marks.grid_note(say, effect.model, [len(effect.edges) - 1]))
    notes += [say("plot.blank")] * bool(np.isnan(effect.mean).any())
    if n_taken < effect.n_all:
        notes.append(say("plot.all_from_sample", shown=f"{n_taken:,}", n=effect.n_all))
    unplaced = "effect.rare" if effect.span.slots else "effect.beyond"
    left_out = {unplaced: effect.n_unplaced, "plot.unrouted": effect.n_unrouted}
    return notes + [say(key, n=count) for key, count in left_out.items() if count]
