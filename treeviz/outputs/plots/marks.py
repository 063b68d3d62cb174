"""What the plots of a slice share: their points, their counts and their small print."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.colors import to_rgba_array

from treeviz.analysis.points import Points, counted_on_grid
from treeviz.analysis.predictors import BlackBox
from treeviz.analysis.regions import Regions
from treeviz.analysis.slices import Slice, twins
from treeviz.drawing.numbers import counted
from treeviz.model import Tree
from treeviz.model.arrays import Floats
from treeviz.model.labels import is_missing, label_text
from treeviz.outputs.plots.palette import shape_of
from treeviz.outputs.plots.panel import Panel, shortened

BINS = 32, 22
MOST_STATED = 8
FAINT = 0.35


@dataclass(frozen=True)
class View:
    """A model across a slice, with the rows to show on it."""

    plane: Slice
    regions: Regions
    points: Points | None
    output: int
    name: str  # of what is predicted
    binned: bool = False


def point_area(count: int) -> float:
    """In square points: the more there are, the smaller."""
    return float(np.interp(math.log10(max(count, 1)), [1.5, 2.3, 3.3, 4.5], [70, 36, 12, 3]))


def spread(places: Floats, slots: Sequence[int]) -> Floats:
    """Points scattered within their category's slot, so that they do not hide each other."""
    noise = np.random.default_rng(0).uniform(-0.3, 0.3, places.shape)
    return np.asarray(places + noise * (np.array(slots) > 0))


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


def slice_notes(view: View) -> list[str]:
    """What a reader must know to trust the model's part of the plot."""
    model, regions = view.plane.model, view.regions
    notes = [f"{model.about.caption}."] if isinstance(model, Tree) and model.about.caption else []
    held = list(regions.held)
    held = [f for at, f in enumerate(held) if not twins(model.schema, f, held[:at])]
    if held:
        stated = [_stated(model.schema[f].name, view.plane.held[f]) for f in held]
        n_shown = max(MOST_STATED, view.plane.n_given)
        rest = f" and {len(held) - n_shown:,} more at their medians or modes"
        notes.append(f"Slice at {', '.join(stated[:n_shown])}{rest * (len(held) > n_shown)}.")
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
    shown, n_placed = len(points.places), points.n_rows - points.n_unplaced
    notes = [f"A sample of {shown:,} of {n_placed:,} rows."] * (shown < n_placed)
    if not points.in_slice.all():
        notes.append("Faint points lie outside the slice.")
    if points.n_unplaced:
        notes.append(f"Not shown: {counted(points.n_unplaced, 'row')} missing or out of range.")
    return notes


def _stated(name: str, value: Any) -> str:
    text = "missing" if is_missing(value) else shortened(label_text(value))
    sign = text.replace("-", "−", 1) if isinstance(value, float) and value < 0 else text
    return f"{shortened(name)}\u00a0=\u00a0{sign}"
