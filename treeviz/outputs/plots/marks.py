"""What the plots of a slice share: their points, their counts and their small print."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.colors import to_rgba_array

from treeviz.analysis.plane.points import Points, counted_on_grid, spread
from treeviz.analysis.plane.predictors import BlackBox
from treeviz.analysis.plane.regions import borders_along
from treeviz.analysis.plane.slices import MOST_LEVELS, twins
from treeviz.analysis.plane.views import SliceView
from treeviz.model import Tree
from treeviz.model.arrays import Floats
from treeviz.outputs.plots.colors import shape_of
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


def spread_out(
    say: Language, places: Floats, views: Sequence[SliceView]
) -> tuple[Floats, list[str]]:
    """Points scattered around their category or crowded whole number, and a note of it.

    Columns of ``places`` past the slice's own axes are left alone.
    """
    places, notes = places.astype(np.float64), []
    for axis, span in enumerate(views[0].plane.spans):
        along = places[:, axis]
        if span.slots:
            places[:, axis] = spread(along, np.empty(0), axis)
        elif span.is_whole and span.high - span.low <= MOST_LEVELS and _is_crowded(along):
            borders = [borders_along(view.plane, view.regions, axis) for view in views]
            places[:, axis] = spread(along, np.unique(np.concatenate(borders)), axis)
            notes = [say("plot.spread")]
    return places, notes


def _is_crowded(along: Floats) -> bool:
    return len(along) > CROWDED * len(np.unique(along))


def draw_points(
    panel: Panel, places: Floats, colors: Any, points: Points, rim: str, by_class: bool = False
) -> None:
    """Rows from outside the slice are faint, and mistakes are ringed."""
    if not len(places):
        return
    area = point_area(len(places))
    faces, rims = (np.resize(to_rgba_array(each), (len(places), 4)) for each in (colors, rim))
    faces[~points.in_slice, 3] *= FAINT
    rims[~points.in_slice, 3] *= FAINT
    dots = panel.ax.scatter(
        *places.T, s=area, c=faces, edgecolors=rims, lw=area**0.5 / 10, zorder=3, gid="points"
    )
    if by_class and points.truth is not None:
        dots.set_paths([shape_of(code) for code in points.truth.astype(int).tolist()])
    if points.wrong.any():
        panel.ax.scatter(
            *places[points.wrong].T,
            s=3.4 * area,
            marker="o",
            facecolors="none",
            edgecolors=panel.theme.text,
            lw=area**0.5 / 6.5,
            alpha=0.9 if points.wrong.sum() < 60 else 0.55,
            zorder=4,
            gid="mistakes",
        )


def draw_counts(
    panel: Panel, places: Floats, slots: Sequence[int], groups: Floats | None, color_of: Any
) -> str:
    """A mark in each cell, its area the cell's rows, one group inside the other. Gives its note."""
    if not len(places):
        return ""
    limits = panel.ax.get_xlim(), panel.ax.get_ylim()
    sides = [own or usual for own, usual in zip(slots, BINS, strict=True)]
    edges = [np.linspace(a, b, side + 1) for (a, b), side in zip(limits, sides, strict=True)]
    middles, kinds, counts = counted_on_grid(places, edges, groups)
    running = np.cumsum(counts)
    starts = np.append(True, (middles[1:] != middles[:-1]).any(axis=1))
    nested = (running - np.maximum.accumulate(np.where(starts, running - counts, 0)))[::-1]
    widest = min(0.95 * panel.cell_points(*sides), 44, 7 * nested.max() ** 0.5)
    dots = panel.ax.scatter(
        *middles[::-1].T,
        s=np.maximum(widest**2 * nested / nested.max(), 1.5),
        color=color_of(kinds[::-1]),
        marker="o",
        lw=0,
        zorder=3,
        gid="counts",
    )
    if groups is not None:
        dots.set_paths([shape_of(code) for code in kinds[::-1].tolist()])
    return panel.say("plot.area", n=int(nested.max()))


def slice_notes(say: Language, *views: SliceView) -> list[str]:
    """What a reader must know to trust the models' part of the plot."""
    notes = [note for view in views for note in member_note(say, view.plane.model)]
    if stated := list(dict.fromkeys(each for view in views for each in _held(say, view))):
        n_shown = max(MOST_STATED, views[0].plane.n_given)
        key, values = "plot.slice_and_more" if stated[n_shown:] else "plot.slice", stated[:n_shown]
        notes.append(say(key, values=say.joined("parts", values), n=len(stated) - n_shown))
    for view in views:
        if not view.regions.is_exact:
            grid = " × ".join(f"{len(edges) - 1:,}" for edges in view.regions.edges)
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
        key = (
            "plot.outside"
            + "_faint" * (not points.in_slice.all())
            + "_about" * (points.n_judged < n_placed)
        )
        share = share_text(points.n_outside / points.n_judged)
        notes.append(say(key, some=f"{points.n_outside:,}", n=points.n_judged, share=share))
    left_out = {"plot.unplaced": points.n_unplaced, "plot.unrouted": points.n_unrouted}
    return notes + [say(key, n=count) for key, count in left_out.items() if count]
