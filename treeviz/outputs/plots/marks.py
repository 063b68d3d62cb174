"""What the plots of a slice share: their points, their counts and their small print."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.colors import to_rgba_array

from treeviz.analysis.plane.predictors import BlackBox
from treeviz.analysis.plane.regions import borders_along
from treeviz.analysis.plane.slices import MOST_LEVELS, twins
from treeviz.analysis.plane.views import Points, SliceView, counted_on_grid, spread
from treeviz.model import Tree
from treeviz.model.arrays import Floats
from treeviz.outputs.plots.colors import shape_by_class
from treeviz.outputs.plots.panel import Panel, shortened
from treeviz.words.language import Language
from treeviz.words.numbers import share_text

BINS = 32, 22
MOST_STATED = 8
FAINT = 0.35
CROWDED = 3  # rows for each whole number


def point_area(count: int) -> float:
    """In square points: the more there are, the smaller."""
    return float(np.interp(math.log10(max(count, 1)), [1.5, 2.3, 3.3, 4.5], [70, 36, 12, 3]))


def corners_of(boxes: Floats) -> Any:
    return np.stack([boxes[:, 0, [0, 1, 1, 0]], boxes[:, 1, [0, 0, 1, 1]]], axis=-1)


def draw_rows(
    panel: Panel, views: Sequence[SliceView], places: Floats, colors: Any, rim: str, by_class: bool
) -> list[str]:
    """A point for each row: faint from outside the slice, and ringed if wrong. Gives its notes.

    Points are scattered around their category or crowded whole number.
    """
    points, places, notes = views[0].points, places.astype(np.float64), []
    if points is None or not len(places):
        return []
    for axis, span in enumerate(views[0].plane.spans):
        along = places[:, axis]
        is_few = span.is_whole and span.high - span.low <= MOST_LEVELS
        if span.slots:
            places[:, axis] = spread(along, np.empty(0), axis)
        elif is_few and len(along) > CROWDED * len(np.unique(along)):
            borders = [borders_along(view.plane, view.regions, axis) for view in views]
            places[:, axis] = spread(along, np.unique(np.concatenate(borders)), axis)
            notes = [panel.say("plot.spread")]
    faces, rims = (np.resize(to_rgba_array(each), (len(places), 4)) for each in (colors, rim))
    faces[~points.in_slice, 3] *= FAINT
    rims[~points.in_slice, 3] *= FAINT
    area, scatter = point_area(len(places)), panel.ax.scatter
    dots = scatter(*places.T, s=area, c=faces, ec=rims, lw=area**0.5 / 10, zorder=3, gid="points")
    if by_class and points.truth is not None:
        shape_by_class(dots, points.truth)
    if len(wrong := places[points.wrong]):
        ring = {"marker": "o", "fc": "none", "ec": panel.theme.text, "lw": area**0.5 / 6.5}
        strength = 0.9 if len(wrong) < 60 else 0.55
        scatter(*wrong.T, s=3.4 * area, alpha=strength, zorder=4, gid="mistakes", **ring)
    return notes


def draw_counts(
    panel: Panel, places: Floats, slots: Sequence[int], groups: Floats | None, color_of: Any
) -> list[str]:
    """A mark in each cell, its area the cell's rows, one group inside the other. Gives its note."""
    if not len(places):
        return []
    limits = panel.ax.get_xlim(), panel.ax.get_ylim()
    sides = [own or usual for own, usual in zip(slots, BINS, strict=True)]
    edges = [np.linspace(a, b, side + 1) for (a, b), side in zip(limits, sides, strict=True)]
    middles, kinds, counts = counted_on_grid(places, edges, groups)
    running = np.cumsum(counts)
    starts = np.append(True, (middles[1:] != middles[:-1]).any(axis=1))
    nested = (running - np.maximum.accumulate(np.where(starts, running - counts, 0)))[::-1]
    widest = min(0.95 * np.divide(panel.room(), sides).min(), 44, 7 * nested.max() ** 0.5)
    areas, colors = np.maximum(widest**2 * nested / nested.max(), 1.5), color_of(kinds[::-1])
    dots = panel.ax.scatter(*middles[::-1].T, areas, color=colors, marker="o", lw=0, zorder=3)
    dots.set_gid("counts")
    if groups is not None:
        shape_by_class(dots, kinds[::-1])
    return [panel.say("plot.area", n=int(nested.max()))]


def slice_notes(say: Language, *views: SliceView) -> list[str]:
    """What a reader must know to trust the models' part of the plot."""
    notes = [note for view in views for note in member_note(say, view.plane.model)]
    if stated := list(dict.fromkeys(each for view in views for each in _held(say, view))):
        n_shown = max(MOST_STATED, views[0].plane.n_given)
        key, values = "plot.slice_and_more" if stated[n_shown:] else "plot.slice", stated[:n_shown]
        notes.append(say(key, values=say.joined("parts", values), n=len(stated) - n_shown))
    for view in views:
        if not view.regions.is_exact:
            grid = " × ".join(f"{cells:,}" for cells in view.regions.grid.shape)
            is_asked = isinstance(view.plane.model, BlackBox)
            notes.append(say("plot.sampled_grid" if is_asked else "plot.thinned", grid=grid))
        notes += [say("plot.blank")] * bool(np.isnan(view.regions.value).any())
    if sample := views[0].sample:
        notes.append(say("plot.all_from_sample", shown=f"{sample[0]:,}", n=sample[1]))
    return notes


def member_note(say: Language, model: object) -> list[str]:
    parts = model.about.caption if isinstance(model, Tree) else ()
    return [say("plot.member", member=say.member(parts))] * bool(parts)


def _held(say: Language, view: SliceView) -> Iterator[str]:
    schema, held = view.plane.model.schema, view.regions.held
    for at, feature in enumerate(held):
        if not twins(schema, feature, held[:at]):
            value = view.plane.held[feature]
            text = say.value(schema[feature].value_of(value) if isinstance(value, float) else value)
            yield f"{shortened(schema[feature].name)}\u00a0=\u00a0{shortened(text)}"


def point_notes(say: Language, points: Points | None) -> list[str]:
    if points is None:
        return []
    shown, n_placed = len(points.places), points.n_rows - points.n_unplaced - points.n_unrouted
    notes = [say("plot.sample", shown=f"{shown:,}", n=n_placed)] * (shown < n_placed)
    if points.n_outside:
        has_faint, is_sampled = not points.in_slice.all(), points.n_judged < n_placed
        key = "plot.outside" + "_faint" * has_faint + "_about" * is_sampled
        share = share_text(points.n_outside / points.n_judged)
        notes.append(say(key, some=f"{points.n_outside:,}", n=points.n_judged, share=share))
    left_out = {"plot.unplaced": points.n_unplaced, "plot.unrouted": points.n_unrouted}
    return notes + [say(key, n=count) for key, count in left_out.items() if count]
