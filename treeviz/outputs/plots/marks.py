"""What the plots of a slice share: their points, their counts and their small print."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.colors import to_rgba_array

from treeviz.analysis.plane.points import Points, counted_on_grid, spread
from treeviz.analysis.plane.predictors import BlackBox
from treeviz.analysis.plane.regions import Regions, borders_along
from treeviz.analysis.plane.slices import MOST_LEVELS, Slice, twins
from treeviz.drawing.words.numbers import counted, share_text
from treeviz.model import Tree
from treeviz.model.arrays import Floats
from treeviz.model.labels import is_missing, label_text
from treeviz.outputs.plots.palette import shape_of
from treeviz.outputs.plots.panel import Panel, shortened
from treeviz.words.notes import caption_text

BINS = 32, 22
MOST_STATED = 8
FAINT = 0.35
CROWDED = 3  # rows for each whole number


@dataclass(frozen=True)
class View:
    """A model across a slice, with the rows to show on it."""

    plane: Slice
    regions: Regions
    points: Points | None
    output: int
    name: str  # of what is predicted
    binned: bool = False
    notes: tuple[str, ...] = ()  # on where the rows come from


def point_area(count: int) -> float:
    """In square points: the more there are, the smaller."""
    return float(np.interp(math.log10(max(count, 1)), [1.5, 2.3, 3.3, 4.5], [70, 36, 12, 3]))


def spread_out(places: Floats, views: Sequence[View]) -> tuple[Floats, list[str]]:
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
            notes = ["Points are spread around whole numbers."]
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
    return f"A mark's area counts the rows in its cell, up\u00a0to\u00a0{int(nested.max()):,}."


def slice_notes(*views: View) -> list[str]:
    """What a reader must know to trust the models' part of the plot."""
    models = (view.plane.model for view in views)
    notes = [
        f"{caption_text(m.about.caption)}."
        for m in models
        if isinstance(m, Tree) and m.about.caption
    ]
    if stated := list(dict.fromkeys(each for view in views for each in _held(view))):
        n_shown = max(MOST_STATED, views[0].plane.n_given)
        rest = f" and {len(stated) - n_shown:,} more at their medians or modes"
        notes.append(f"Slice at {', '.join(stated[:n_shown])}{rest * (len(stated) > n_shown)}.")
    return [*notes, *(note for view in views for note in _region_notes(view)), *views[0].notes]


def _held(view: View) -> list[str]:
    schema, held = view.plane.model.schema, view.regions.held
    own = [f for at, f in enumerate(held) if not twins(schema, f, held[:at])]
    return [_stated(schema[f].name, view.plane.held[f]) for f in own]


def _region_notes(view: View) -> list[str]:
    model, regions, notes = view.plane.model, view.regions, []
    if not regions.is_exact:
        grid = " × ".join(f"{len(edges) - 1:,}" for edges in regions.edges)
        how = "Sampled on a grid of" if isinstance(model, BlackBox) else "Cuts thinned to"
        notes.append(f"{how} {grid} cells.")
    if np.isnan(regions.value).any():
        notes.append("Blank: the model has no route.")
    return notes


def point_notes(points: Points | None) -> list[str]:
    if points is None:
        return []
    shown, n_placed = len(points.places), points.n_rows - points.n_unplaced - points.n_unrouted
    notes = [f"A sample of {shown:,} of {n_placed:,} rows."] * (shown < n_placed)
    if points.n_outside:
        some = f"{points.n_outside:,} of {counted(points.n_judged, 'row')}"
        if points.n_judged < n_placed:
            some = f"about {share_text(points.n_outside / points.n_judged)} of the rows"
        notes.append(f"Outside the slice{' and faint' * (not points.in_slice.all())}: {some}.")
    causes = {
        "missing or out of range": points.n_unplaced,
        "that the model has no route for": points.n_unrouted,
    }
    if left_out := [f"{counted(n, 'row')} {cause}" for cause, n in causes.items() if n]:
        notes.append(f"Not shown: {'; '.join(left_out)}.")
    return notes


def _stated(name: str, value: Any) -> str:
    text = "missing" if is_missing(value) else shortened(label_text(value))
    sign = text.replace("-", "−", 1) if isinstance(value, float) and value < 0 else text
    return f"{shortened(name)}\u00a0=\u00a0{sign}"
