"""Charts along a numeric axis: a split's feature, or a leaf's target."""

import math
from collections.abc import Iterator

import numpy as np

from treeviz.analysis.data.bins import Bins
from treeviz.drawing.charts.kit import WIDTH, Axis, Kit, bars
from treeviz.drawing.scene import Bars, Mark, Part, Path, moved
from treeviz.drawing.text.pen import TICK, extent, stacked
from treeviz.drawing.words.facts import value_text
from treeviz.drawing.words.numbers import count_text, number_text
from treeviz.model.arrays import Floats, Ints

HEIGHT = 54
LEAF_WIDTH, LEAF_HEIGHT = 96, 22


def number_chart(kit: Kit, node: int) -> Part:
    """A histogram stacked by class, or the target against the feature; with the cut marked."""
    bins, counts = kit.summary.bins[node], kit.summary.charts[node]
    axis = Axis(bins, WIDTH)
    target = kit.axis(kit.summary.target_bins, HEIGHT) if kit.summary.target_bins else None
    plot = (
        _cells(kit, counts[:-1], axis.edges, target)
        if target
        else _stacks(kit, counts[:-1], axis.edges)
    )
    marks = [*plot, Bars((0, HEIGHT, WIDTH, 1), kit.theme.border)]
    if abs(kit.tree.splits.cut[node] - bins.anchor) <= 0.5:  # a split on missingness has no cut
        marks += _cut(kit, node, axis.edges.item(-bins.first), target)
    labels, height = _labels(kit, node, axis)
    marks += labels
    if missing := int(counts[-1].sum()):
        feature = kit.tree.schema[kit.tree.splits.feature.item(node)]
        # Where gaps are filled, only the number that counts as missing is left off the axis.
        apart = feature.fill is not None and feature.also_missing
        what = f"at {number_text(round(sum(apart) / 2, 9), 7)}" if apart else "missing"
        marks += stacked(kit.tick(f"{count_text(missing)} {what}"), WIDTH / 2, height)
        height += TICK.leading
    if not target:
        return Part(WIDTH, height, marks)
    low, high = map(kit.tick, target.ends)
    left = max(extent(low)[0], extent(high)[0]) + 4
    marks = moved(marks, left, 0)
    marks += stacked(low, left - 4, HEIGHT - 10, 1) + stacked(high, left - 4, -2, 1)
    return Part(left + WIDTH, height, marks)


def leaf_chart(kit: Kit, nodes: list[int], target: Bins) -> Part:
    """The target among a leaf's rows, on the scale that all leaves share."""
    axis, counts = kit.axis(target, LEAF_WIDTH), kit.summary.counts[nodes].sum(axis=0)
    at = np.flatnonzero(counts)
    heights = np.maximum(counts[at] * (LEAF_HEIGHT / counts.max()), 0.6)
    widths = np.diff(axis.edges)[at]
    marks: list[Mark] = [
        bars(
            axis.edges[at] + widths / 16,
            LEAF_HEIGHT - heights,
            widths * 7 / 8,
            heights,
            kit.shades[-1],
        ),
        Bars((0, LEAF_HEIGHT, LEAF_WIDTH, 1), kit.theme.line),
        *kit.end_labels(axis, 0, LEAF_HEIGHT + 3),
    ]
    if len(nodes) == 1 and math.isfinite(value := kit.prediction(nodes[0])):
        x = axis.at(value)
        marks.append(Path("ML", (x, 0, x, LEAF_HEIGHT + 3), kit.accent, 1.8))
    return Part(LEAF_WIDTH, LEAF_HEIGHT + TICK.leading + 1, marks)


def _stacks(kit: Kit, counts: Ints, edges: Floats) -> Iterator[Mark]:
    heights = counts * ((HEIGHT - 2) / max(int(counts.sum(axis=1).max()), 1))
    tops = HEIGHT - heights.cumsum(axis=1)
    gaps = np.minimum(np.diff(edges) / 8, 4)
    lefts, widths = edges[:-1] + gaps / 2, np.diff(edges) - gaps
    for outcome in np.flatnonzero(counts.any(axis=0)):
        at = np.flatnonzero(heights[:, outcome] >= 0.05)  # less would be written as 0.0
        color = kit.outcome_colors[outcome]
        yield bars(lefts[at], tops[at, outcome], widths[at], heights[at, outcome], color)


def _cells(kit: Kit, counts: Ints, edges: Floats, target: Axis) -> Iterator[Mark]:
    """The more rows in a cell, the darker it is."""
    shades = np.zeros((len(counts), counts.shape[1] + 2), np.intp)
    shades[:, 1:-1] = kit.shade_of(counts)
    levels, widths = HEIGHT - target.edges, np.diff(edges)
    for shade, color in enumerate(kit.shades, 1):
        # Equal cells above one another make one bar, so more rows do not make a larger file.
        columns, changes = np.nonzero(np.diff(shades == shade))
        column, bottom, top = columns[::2], levels[changes[::2]], levels[changes[1::2]]
        yield bars(edges[column], top, widths[column], bottom - top, color)


def _cut(kit: Kit, node: int, x: float, target: Axis | None) -> Iterator[Mark]:
    """The dashed cut, and each side's prediction."""
    yield Path("ML", (x, 0, x, HEIGHT + 3), kit.theme.text, dashed=True)
    for child, side in zip(kit.tree.shape.children(node), (0, WIDTH), strict=True):
        if target and math.isfinite(value := kit.prediction(child)):
            y = HEIGHT - target.at(value)
            yield Path("ML", (x, y, side, y), kit.accent, 1.8)


def _labels(kit: Kit, node: int, axis: Axis) -> tuple[list[Mark], int]:
    """The two ends, and a pointer at the followed row, whose label wins if they collide."""
    value, ink = kit.row_value(node), kit.theme.text
    if not math.isfinite(value):
        return kit.end_labels(axis, 0, HEIGHT + 3), HEIGHT + TICK.leading + 1
    x, top = axis.at(value), HEIGHT + 7
    marks: list[Mark] = [Path("MLLZ", (x, HEIGHT + 1, x + 4, top, x - 4, top), None, fill=ink)]
    given = kit.subject.traces[0].given[kit.tree.splits.feature.item(node)]
    lines = kit.pen.lines(value_text(given), TICK._replace(bold=True), ink, WIDTH, most=1)
    half = extent(lines)[0] / 2
    x = min(max(x, half), WIDTH - half)
    marks += stacked(lines, x, top)
    for text, anchor, room in zip(axis.ends, (0, 1), (x, WIDTH - x), strict=True):
        if extent(kit.tick(text))[0] + half + 4 <= room:
            marks += stacked(kit.tick(text), anchor * WIDTH, top, anchor)
    return marks, top + TICK.leading - 2
