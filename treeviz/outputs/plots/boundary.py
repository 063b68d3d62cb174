"""A model's regions on a plane, or on a strip for one feature."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba, to_rgba_array
from matplotlib.lines import Line2D

from treeviz.analysis.plane.points import Points, spread
from treeviz.analysis.plane.regions import Regions
from treeviz.analysis.plane.views import SliceView
from treeviz.drawing.palette import Colors
from treeviz.model.arrays import Floats
from treeviz.outputs.plots import marks
from treeviz.outputs.plots.colors import Entry, PlotColors
from treeviz.outputs.plots.panel import MOST_VECTORS, Panel, shortened
from treeviz.words.language import Language

EMPTY = np.empty(0)
MOST_NAMED = 4


def draw_boundary(
    panel: Panel, view: SliceView, colors: Colors | None, legend: bool = True
) -> None:
    regions, points = view.regions, view.points
    palette = PlotColors(panel, view.plane.model, view.output, regions.value, colors)
    truth = None if points is None or not palette.is_classes else points.truth
    for name, span in zip("xy", view.plane.spans, strict=False):
        panel.show_span(name, span)
    slots = [span.levels for span in view.plane.spans]
    places = None if points is None else points.places
    if len(slots) == 1:
        lanes = _lanes(panel, palette, truth)
        slots.append(round(np.ptp(panel.ax.get_ylim())))
        if places is not None:
            lanes = np.broadcast_to(lanes, len(places))
            places = np.column_stack([places, lanes if view.binned else spread(lanes, EMPTY, 1)])
    panel.ax.grid(False)
    _fill(panel, regions, palette.tinted(regions.value, regions.confidence))
    _outline(panel, regions, palette)
    notes = marks.slice_notes(panel.say, view) + _absent_classes(panel.say, view, palette, truth)
    sure = regions.confidence[~np.isnan(regions.confidence)]
    notes += [panel.say("plot.weaker")] * bool(len(sure) and np.ptp(sure) > 0.1)
    notes += marks.point_notes(panel.say, points)
    if points is not None and places is not None:
        if view.binned:
            plain = to_rgba(palette.ink, 0.55)
            color_of = palette.solid if truth is not None else lambda kinds: plain
            notes.append(marks.draw_counts(panel, places, slots, truth, color_of))
        else:
            places, said = marks.spread_out(panel.say, places, [view])
            notes += said + _scatter(panel, palette, points, places)
    if legend:
        is_coloured = points is not None and (palette.is_classes or not view.binned)
        own = points.truth if points is not None and is_coloured else None
        values = np.append(regions.value, EMPTY if own is None else own)
        palette.key(view.name, values, _ring(panel, points))
    panel.note(notes)


def _absent_classes(
    say: Language, view: SliceView, palette: PlotColors, truth: Floats | None
) -> list[str]:
    """A slice can miss a class altogether, which would look like a fault of the model."""
    if truth is None or not view.regions.held:
        return []
    codes = np.setdiff1d(truth, view.regions.value).astype(int)
    names = [shortened(palette.target.class_names[code]) for code in codes if code >= 0]
    key = "plot.no_region" if len(names) <= MOST_NAMED else "plot.no_regions"
    return [say(key, names=say.joined("list", names), n=len(names))] * bool(names)


def _lanes(panel: Panel, palette: PlotColors, truth: Floats | None) -> Floats:
    """A strip has a lane for each true class. Gives each point's."""
    if truth is None or not len(truth):
        panel.ax.set(ylim=(-0.5, 0.5), yticks=[])
        return np.zeros(1)
    codes, lanes = np.unique(truth.astype(int), return_inverse=True)
    panel.label(panel.ax.yaxis, panel.say("plot.true_class"))
    panel.name_ticks(panel.ax.yaxis, [palette.names[code] for code in codes])
    panel.ax.set_ylim(-0.5, len(codes) - 0.5)
    return lanes.astype(np.float64)


def _on_plane(panel: Panel, boxes: Floats) -> Floats:
    """A strip's boxes reach from bottom to top."""
    if boxes.shape[1] == 2:
        return boxes
    return np.stack(np.broadcast_arrays(boxes[:, 0], np.array(panel.ax.get_ylim())), axis=1)


def _fill(panel: Panel, regions: Regions, colors: Floats) -> None:
    style = {"gid": "regions", "zorder": 0.5, "rasterized": len(colors) > MOST_VECTORS}
    if len(regions.edges) == 2:
        across, up = regions.edges
        image = colors.reshape(len(across) - 1, len(up) - 1, 4).swapaxes(0, 1)
        panel.ax.pcolormesh(across, up, image, **style)
        return
    boxes = _on_plane(panel, regions.boxes)
    corners: Any = np.stack([boxes[:, 0, [0, 1, 1, 0]], boxes[:, 1, [0, 0, 1, 1]]], axis=-1)
    tiles = PolyCollection(corners, facecolors=colors, linewidths=0, antialiaseds=False)
    tiles.set(**style)
    panel.ax.add_collection(tiles, autolim=False)


def _outline(panel: Panel, regions: Regions, palette: PlotColors) -> None:
    """A tree's cuts, the first the boldest; on a grid, the borders between classes."""
    if regions.cuts:
        boxes = np.array([cut.box for cut in regions.cuts])
        _, order, counts = np.unique(
            [cut.depth for cut in regions.cuts], return_inverse=True, return_counts=True
        )
        rank = np.maximum(order, np.log2(counts[order]) - 1)  # a split on categories has many lines
        widths, strengths = np.maximum(1.7 * 0.72**rank, 0.5), np.maximum(0.9 * 0.82**rank, 0.35)
    elif regions.edges and palette.is_classes:
        boxes = _borders(regions)
        widths, strengths = np.array([0.7]), np.array([0.65])
    else:
        return
    colors = to_rgba_array(palette.ink, strengths)
    lines = LineCollection(
        list(_on_plane(panel, boxes).swapaxes(1, 2)), linewidths=widths, colors=colors, zorder=2
    )
    lines.set(gid="cuts", capstyle="butt", rasterized=len(boxes) > MOST_VECTORS)
    panel.ax.add_collection(lines, autolim=False)


def _borders(regions: Regions) -> Floats:
    shape = [len(edges) - 1 for edges in regions.edges]
    classes, found = regions.value.reshape(shape), []
    for axis in range(len(shape)):
        first = classes.take([0], axis)
        sides = regions.boxes[(np.diff(classes, axis=axis, prepend=first) != 0).ravel()]
        sides[:, axis, 1] = sides[:, axis, 0]
        found.append(sides)
    return np.concatenate(found)


def _scatter(panel: Panel, palette: PlotColors, points: Points, places: Floats) -> list[str]:
    """Gives its note."""
    theme = panel.theme
    colors = theme.muted if points.truth is None else palette.solid(points.truth)
    rim = theme.background if palette.is_classes else palette.ink
    marks.draw_points(panel, places, colors, points, rim, palette.is_classes)
    if points.truth is None or not (n_beyond := sum(palette.beyond(points.truth))):
        return []
    return [panel.say("plot.beyond", n=n_beyond)]


def _ring(panel: Panel, points: Points | None) -> list[Entry]:
    if points is None or not points.wrong.any():
        return []
    ring = Line2D([], [], ls="", marker="o", ms=9, mfc="none", mec=panel.theme.text, mew=0.9)
    return [(ring, panel.say("plot.misclassified"))]
