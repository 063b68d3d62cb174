"""Charts along a numeric axis: a split's feature, or a leaf's target."""

import math
from collections.abc import Iterator

import numpy as np

from treeviz.analysis.bins import Bins
from treeviz.drawing.charts.canvas import WIDTH, Axis, Canvas, bars
from treeviz.drawing.scene import Bars, Mark, Part, Path, moved
from treeviz.drawing.text.pen import TICK, extent, stacked
from treeviz.model.arrays import Floats, Ints
from treeviz.words.figures import VALUE_DIGITS
from treeviz.words.numbers import number_text

HEIGHT = 54
LEAF_WIDTH, LEAF_HEIGHT = 96, 22


def number_chart(canvas: Canvas, node: int) -> Part:
    """A histogram stacked by class, or the target against the feature; with the cut marked."""
    bins, counts = canvas.summary.bins[node], canvas.summary.tally.charts[node]
    feature = canvas.tree.schema[canvas.tree.splits.feature.item(node)]
    axis = Axis(bins, WIDTH, canvas.say, feature)
    target = canvas.axis(canvas.summary.target_bins, HEIGHT) if canvas.summary.target_bins else None
    plot = (
        _cells(canvas, counts[:-1], axis.edges, target)
        if target
        else _stacks(canvas, counts[:-1], axis.edges)
    )
    marks = [*plot, Bars((0, HEIGHT, WIDTH, 1), canvas.theme.border)]
    if abs(canvas.tree.splits.cut[node] - bins.anchor) <= 0.5:  # a split on missingness has no cut
        marks += _cut(canvas, node, axis.edges.item(-bins.first), target)
    labels, height = _labels(canvas, node, axis)
    marks += labels
    if missing := counts[-1].sum().item():
        # Where gaps are filled, only the number that counts as missing is left off the axis.
        apart = feature.fill is not None and feature.also_missing
        value = number_text(round(sum(apart) / 2, 9), 7) if apart else ""
        words = canvas.say("chart.at" if apart else "chart.missing", n=missing, value=value)
        marks += stacked(canvas.tick(words), WIDTH / 2, height)
        height += TICK.leading
    if not target:
        return Part(WIDTH, height, marks)
    low, high = map(canvas.tick, target.ends)
    left = max(extent(low)[0], extent(high)[0]) + 4
    marks = moved(marks, left, 0)
    marks += stacked(low, left - 4, HEIGHT - 10, 1) + stacked(high, left - 4, -2, 1)
    return Part(left + WIDTH, height, marks)


def leaf_chart(canvas: Canvas, nodes: list[int], target: Bins) -> Part:
    """The target among a leaf's rows, on the scale that all leaves share."""
    axis, counts = canvas.axis(target, LEAF_WIDTH), canvas.summary.amounts[nodes].sum(axis=0)
    at = np.flatnonzero(counts)
    heights = np.maximum(counts[at] * (LEAF_HEIGHT / counts.max()), 0.6)
    widths = np.diff(axis.edges)[at]
    marks: list[Mark] = [
        bars(
            axis.edges[at] + widths / 16,
            LEAF_HEIGHT - heights,
            widths * 7 / 8,
            heights,
            canvas.shades[-1],
        ),
        Bars((0, LEAF_HEIGHT, LEAF_WIDTH, 1), canvas.theme.line),
        *canvas.end_labels(axis, 0, LEAF_HEIGHT + 3),
    ]
    if len(nodes) == 1 and math.isfinite(value := canvas.prediction(nodes[0])):
        x = axis.at(value)
        marks.append(Path("ML", (x, 0, x, LEAF_HEIGHT + 3), canvas.theme.accent, 1.8))
    return Part(LEAF_WIDTH, LEAF_HEIGHT + TICK.leading + 1, marks)


def _stacks(canvas: Canvas, counts: Ints, edges: Floats) -> Iterator[Mark]:
    heights = counts * ((HEIGHT - 2) / (counts.sum(axis=1).max() or 1))
    tops = HEIGHT - heights.cumsum(axis=1)
    gaps = np.minimum(np.diff(edges) / 8, 4)
    lefts, widths = edges[:-1] + gaps / 2, np.diff(edges) - gaps
    for outcome in np.flatnonzero(counts.any(axis=0)):
        at = np.flatnonzero(heights[:, outcome] >= 0.05)  # less would be written as 0.0
        color = canvas.outcome_colors[outcome]
        yield bars(lefts[at], tops[at, outcome], widths[at], heights[at, outcome], color)


def _cells(canvas: Canvas, counts: Ints, edges: Floats, target: Axis) -> Iterator[Mark]:
    """The more rows in a cell, the darker it is."""
    shades = np.zeros((len(counts), counts.shape[1] + 2), np.intp)
    shades[:, 1:-1] = canvas.shade_of(counts)
    levels, widths = HEIGHT - target.edges, np.diff(edges)
    for shade, color in enumerate(canvas.shades, 1):
        # Equal cells above one another make one bar, so more rows do not make a larger file.
        columns, changes = np.nonzero(np.diff(shades == shade))
        column, bottom, top = columns[::2], levels[changes[::2]], levels[changes[1::2]]
        yield bars(edges[column], top, widths[column], bottom - top, color)


def _cut(canvas: Canvas, node: int, x: float, target: Axis | None) -> Iterator[Mark]:
    """The dashed cut, and each side's prediction."""
    yield Path("ML", (x, 0, x, HEIGHT + 3), canvas.theme.text, dashed=True)
    for child, side in zip(canvas.tree.shape.children(node), (0, WIDTH), strict=True):
        if target and math.isfinite(value := canvas.prediction(child)):
            y = HEIGHT - target.at(value)
            yield Path("ML", (x, y, side, y), canvas.theme.accent, 1.8)


def _labels(canvas: Canvas, node: int, axis: Axis) -> tuple[list[Mark], int]:
    """The two ends, and a pointer at the followed row, whose label wins if they collide."""
    value, ink = canvas.row_value(node), canvas.theme.text
    if not math.isfinite(value):
        return canvas.end_labels(axis, 0, HEIGHT + 3), HEIGHT + TICK.leading + 1
    x, top = axis.at(value), HEIGHT + 7
    marks: list[Mark] = [Path("MLLZ", (x, HEIGHT + 1, x + 4, top, x - 4, top), None, fill=ink)]
    given = canvas.subject.traces[0].given[canvas.tree.splits.feature.item(node)]
    lines = canvas.pen.lines(
        canvas.say.value(given, VALUE_DIGITS), TICK._replace(bold=True), ink, WIDTH, most=1
    )
    half = extent(lines)[0] / 2
    x = min(max(x, half), WIDTH - half)
    marks += stacked(lines, x, top)
    for text, anchor, room in zip(axis.ends, (0, 1), (x, WIDTH - x), strict=True):
        if extent(canvas.tick(text))[0] + half + 4 <= room:
            marks += stacked(canvas.tick(text), anchor * WIDTH, top, anchor)
    return marks, top + TICK.leading - 2
