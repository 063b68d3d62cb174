"""Regression on two features, as terraces in three dimensions."""

from typing import Any

import numpy as np
from matplotlib.colors import to_rgba
from mpl_toolkits.mplot3d.art3d import Poly3DCollection

from treeviz.analysis.plane.regions import Regions
from treeviz.analysis.plane.slices import padded
from treeviz.analysis.plane.views import SliceView
from treeviz.drawing.palette import Colors
from treeviz.model.arrays import Floats
from treeviz.outputs.plots import marks
from treeviz.outputs.plots.marks import PlotColors, value_name
from treeviz.outputs.plots.panel import Panel, round_ticks

MOST_CELLS = 64  # along each axis
WALL_LIGHT = 0.74, 0.88  # for walls across each axis


class Terraces(Poly3DCollection):  # type: ignore[misc]
    """Faces painted from the far cell to the near one, which is exact for columns on a grid.

    matplotlib's own order, by each face's mean depth, puts tall walls in front of what hides them.
    """

    def __init__(self, faces: Floats, cells: Floats, colors: Floats) -> None:
        super().__init__(faces, facecolors=colors, edgecolors=colors, linewidths=0.35)
        self.set_gid("surface")
        self._terraces = faces, cells, colors

    def do_3d_projection(self) -> Any:
        nearest = super().do_3d_projection()
        faces, cells, colors = self._terraces
        turn = np.radians(self.axes.azim)
        order = np.argsort(cells @ np.sign([np.cos(turn), np.sin(turn)]), kind="stable")
        flat = np.dstack([faces[order], np.ones(faces.shape[:2])]) @ self.axes.M.T
        super(Poly3DCollection, self).set_verts(flat[..., :2] / flat[..., 3:])
        self._facecolors2d = self._edgecolors2d = colors[order]
        return nearest


def draw_surface(panel: Panel, view: SliceView, colors: Colors | None) -> None:
    ax, regions, theme = panel.ax, view.regions, panel.theme
    low, high = padded(float(regions.value.min()), float(regions.value.max()), 0.1)
    palette = PlotColors(panel, view.plane.model, view.output, regions.value, colors)
    ax.add_collection(Terraces(*_faces(regions, palette.solid(regions.value), low)), autolim=False)
    for axis in ax.xaxis, ax.yaxis, ax.zaxis:
        axis.set_major_locator(round_ticks(5))
        axis.set_pane_color(to_rgba(theme.border, 0.15))
        axis.labelpad = 8
        axis.line.set_color(theme.line)
    for name, span in zip("xy", view.plane.spans, strict=True):
        panel.show_span(name, span)
    panel.label(ax.zaxis, value_name(panel, view.plane.model, view.name))
    ax.set_zlim(low, high)
    ax.grid(False)
    ax.set_proj_type("ortho")
    ax.set_box_aspect((4, 4, 2.6), zoom=0.95)
    ax.view_init(28, _facing_the_low_side(regions))
    panel.note(marks.slice_notes(panel.say, view))


def _facing_the_low_side(regions: Regions) -> float:
    """The angle from which high terraces hide the least."""
    sides = np.diff(regions.boxes)[..., 0]
    area, middles = sides.prod(axis=1), regions.boxes.mean(axis=2)
    rise = (area * (regions.value - np.average(regions.value, weights=area))) @ middles
    across, up = np.where(rise > 0, -1, 1)
    return float(np.degrees(np.arctan2(up * 1.4, across)))


def _faces(regions: Regions, colors: Floats, floor: float) -> tuple[Floats, Floats, Floats]:
    """Each cell's top, and the walls between cells: their corners, grid places and colours."""
    cells = np.indices(regions.grid.shape).reshape(2, -1).T.astype(np.float64)
    boxes, tops = regions.boxes, regions.value
    corners = np.dstack([marks.corners_of(boxes), np.tile(tops, (4, 1)).T])
    parts = [(corners, cells, colors)]
    around = np.pad(regions.grid, 1, constant_values=floor)
    for axis, end in np.ndindex(2, 2):
        beside = np.roll(around, 1 - 2 * end, axis)[1:-1, 1:-1].ravel()
        taller = tops > beside
        wall = np.empty((taller.sum(), 4, 3))
        wall[..., axis] = boxes[taller, axis, end, np.newaxis]
        wall[..., 1 - axis] = boxes[taller, 1 - axis][:, [0, 1, 1, 0]]
        wall[..., 2] = np.column_stack([beside, beside, tops, tops])[taller]
        shaded = colors[taller] * [*[WALL_LIGHT[axis]] * 3, 1]
        parts.append((wall, cells[taller] + np.eye(2)[axis] * (end - 0.5), shaded))
    faces, places, shades = map(np.concatenate, zip(*parts, strict=True))
    return faces, places, shades
