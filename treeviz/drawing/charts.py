"""The small charts on cards. They are drawn from counts, never from rows."""

import math
from collections.abc import Iterator

import numpy as np

from treeviz.analysis.bins import Bins
from treeviz.drawing.colors import mix
from treeviz.drawing.facts import value_text
from treeviz.drawing.numbers import count_text, digits_to_tell_apart, number_text
from treeviz.drawing.pen import TICK, Pen, Style, extent, stacked
from treeviz.drawing.scene import Bars, Mark, Part, Path, moved
from treeviz.drawing.subject import Subject
from treeviz.model.arrays import Array, Floats, Ints
from treeviz.model.labels import label_text

WIDTH, HEIGHT = 168, 54  # of a split's plot
LEAF_WIDTH, LEAF_HEIGHT = 96, 22
SHADES = (0.16, 0.36, 0.62, 0.92)
MOST_CATEGORIES = 6
ROW = 14
MARKED = Style(TICK.size, TICK.leading, True)


class Charts:
    def __init__(self, subject: Subject, pen: Pen) -> None:
        assert subject.summary
        self._subject, self._summary, self._pen = subject, subject.summary, pen
        self._tree, self._theme = subject.tree, subject.theme
        self._ink = (
            self._theme.muted
            if self._theme.grey
            else "#5aa2dc"
            if self._theme.is_dark
            else "#2b74b5"
        )
        labelled = self._summary.target is not None
        self._colors = (
            [*subject.palette.class_colors, self._theme.border] if labelled else [self._theme.line]
        )
        # A booster's leaves are not on the target's scale.
        self._predicts = self._tree.about.leaves == "prediction" and not self._tree.is_classifier

    def of(self, nodes: list[int], kind: str) -> Part | None:
        node, summary = nodes[0], self._summary
        if not summary.counts[nodes].any():
            return None
        if kind != "split":
            return self._distribution(nodes, summary.target_bins) if summary.target_bins else None
        if node not in summary.charts:
            return None
        return self._numeric(node) if node in summary.bins else self._categories(node)

    def marks_row(self, node: int) -> bool:
        """Whether the node's chart points at the followed row's value."""
        return node in self._summary.bins and math.isfinite(self._row_value(node))

    def _row_value(self, node: int) -> float:
        traces = self._subject.traces
        if len(traces) != 1 or node not in self._subject.route:
            return math.nan
        return traces[0].encoded[self._tree.splits.feature.item(node)]

    def _numeric(self, node: int) -> Part:
        bins, counts, theme = self._summary.bins[node], self._summary.charts[node], self._theme
        target = self._summary.target_bins
        ticks = (
            [self._pen.lines(text, TICK, theme.muted, WIDTH) for text in _Axis(target, HEIGHT).ends]
            if target
            else []
        )
        left = max((extent(tick)[0] + 4 for tick in ticks), default=0)
        axis = _Axis(bins, WIDTH)
        edges = axis.edges()
        marks = (
            [*self._cells(counts[:-1], edges, _Axis(target, HEIGHT))]
            if target
            else [*self._stacks(counts[:-1], edges)]
        )
        marks.append(Bars((0, HEIGHT, WIDTH, 1), theme.border))
        cut = (
            float(edges[-bins.first])
            if math.isfinite(self._tree.splits.cut[node]) and 0 < -bins.first < bins.size
            else None
        )
        if cut is not None:
            marks.append(Path("ML", (cut, 0, cut, HEIGHT + 3), theme.text, dashed=True))
        if cut is not None and target and self._predicts:
            for child, start, end in zip(
                self._tree.shape.children(node), (0, cut), (cut, WIDTH), strict=True
            ):
                if math.isfinite(value := self._tree.value.item(child, 0)):
                    y = HEIGHT - _Axis(target, HEIGHT).at(value)
                    marks.append(Path("ML", (start, y, end, y), self._accent, 1.8))
        labels, height = self._axis_labels(node, axis)
        marks += labels
        if missing := int(counts[-1].sum()):
            lines = self._pen.lines(f"{count_text(missing)} missing", TICK, theme.muted, WIDTH)
            marks += stacked(lines, WIDTH / 2, height)
            height += TICK.leading
        marks = moved(Part(WIDTH, height, marks), left, 0) if left else marks
        for tick, top in zip(ticks, (HEIGHT - 10, -2), strict=False):
            marks += stacked(tick, left - 4, top, 1)
        return Part(left + WIDTH, height, marks)

    @property
    def _accent(self) -> str:
        return self._theme.text if self._theme.grey else "#e07b1f"

    def _axis_labels(self, node: int, axis: "_Axis") -> tuple[list[Mark], int]:
        """The two ends, and a pointer at the followed row, whose label wins if they collide."""
        theme, top = self._theme, HEIGHT + 3
        marks: list[Mark] = []
        free_until, free_from = float(WIDTH), 0.0
        if self.marks_row(node):
            x, top = axis.at(self._row_value(node)), HEIGHT + 7
            marks.append(
                Path("MLLZ", (x, HEIGHT + 1, x + 4, top, x - 4, top), None, fill=theme.text)
            )
            given = self._subject.traces[0].given[self._tree.splits.feature.item(node)]
            lines = self._pen.lines(value_text(given), MARKED, theme.text, WIDTH, most=1)
            half = extent(lines)[0] / 2
            x = min(max(x, half), WIDTH - half)
            marks += stacked(lines, x, top)
            free_until, free_from = x - half - 4, x + half + 4
        low, high = (
            self._pen.lines(text, TICK, theme.muted, WIDTH / 2 - 2, most=1) for text in axis.ends
        )
        marks += stacked(low, 0, top, 0) if extent(low)[0] <= free_until else []
        marks += stacked(high, WIDTH, top, 1) if WIDTH - extent(high)[0] >= free_from else []
        return marks, top + TICK.leading - 2

    def _stacks(self, counts: Ints, edges: Floats) -> Iterator[Mark]:
        """A histogram, stacked by class."""
        heights = counts * ((HEIGHT - 2) / max(counts.sum(axis=1).max(), 1))
        tops = HEIGHT - heights.cumsum(axis=1)
        width = edges[1] - edges[0]
        gap = min(width / 8, 4)
        for outcome in np.flatnonzero(counts.any(axis=0)):
            at = np.flatnonzero(heights[:, outcome] >= 0.05)
            yield _bars(
                edges[at] + gap / 2,
                tops[at, outcome],
                width - gap,
                heights[at, outcome],
                self._colors[outcome],
            )

    def _cells(self, counts: Ints, edges: Floats, target: "_Axis") -> Iterator[Mark]:
        """Target against feature: the more rows in a cell, the darker it is."""
        shades = np.ceil(len(SHADES) * np.sqrt(counts / max(counts.max(), 1)))
        levels = HEIGHT - target.edges()
        for shade, strength in enumerate(SHADES, 1):
            # Equal cells above one another make one bar, so more rows do not make a larger file.
            change = np.diff(np.pad(shades == shade, ((0, 0), (1, 1))).astype(np.int8))
            (column, start), (_, stop) = np.nonzero(change > 0), np.nonzero(change < 0)
            color = mix(self._theme.card, self._ink, strength)
            yield _bars(
                edges[column],
                levels[stop],
                edges[1] - edges[0],
                levels[start] - levels[stop],
                color,
            )

    def _distribution(self, nodes: list[int], target: Bins) -> Part:
        """The target among a leaf's rows, on the scale that all leaves share."""
        theme, axis = self._theme, _Axis(target, LEAF_WIDTH)
        counts, edges = self._summary.counts[nodes].sum(axis=0), axis.edges()
        at = np.flatnonzero(counts)
        heights = np.maximum(counts[at] * (LEAF_HEIGHT / counts.max()), 0.6)
        color = mix(theme.card, self._ink, SHADES[-1])
        marks: list[Mark] = [
            _bars(
                edges[at] + 0.4, LEAF_HEIGHT - heights, edges[1] - edges[0] - 0.8, heights, color
            ),
            Bars((0, LEAF_HEIGHT, LEAF_WIDTH, 1), theme.line),
        ]
        if (
            self._predicts
            and len(nodes) == 1
            and math.isfinite(value := self._tree.value.item(nodes[0], 0))
        ):
            marks.append(
                Path("ML", (axis.at(value), 0, axis.at(value), LEAF_HEIGHT + 3), self._accent, 1.8)
            )
        for text, anchor in zip(axis.ends, (0, 1), strict=True):
            lines = self._pen.lines(text, TICK, theme.muted, LEAF_WIDTH / 2, most=1)
            marks += stacked(lines, anchor * LEAF_WIDTH, LEAF_HEIGHT + 3, anchor)
        return Part(LEAF_WIDTH, LEAF_HEIGHT + TICK.leading + 1, marks)

    def _categories(self, node: int) -> Part:
        """A bar for each of the commonest categories, in the order of the branches."""
        counts, theme = self._summary.charts[node], self._theme
        split, totals = self._tree.splits.others[node], counts.sum(axis=1)
        categories = self._tree.schema[self._tree.splits.feature[node]].categories or ()
        common = np.argsort(-totals[:-2], kind="stable")[: np.count_nonzero(totals[:-2])].tolist()
        kept = common if len(common) <= MOST_CATEGORIES else common[: MOST_CATEGORIES - 1]
        branch = {
            code: at for at, group in enumerate(getattr(split, "groups", ())) for code in group
        }
        kept.sort(key=lambda code: (branch.get(code, getattr(split, "unseen", 0)), code))
        rows = [(label_text(categories[code]), counts[code]) for code in kept]
        rest = common[len(kept) :]
        rows += [
            (f"{len(rest):,} more", counts[rest].sum(axis=0)),
            ("other", counts[-2]),
            ("missing", counts[-1]),
        ]
        rows = [(name, own) for name, own in rows if own.any()]
        names = [self._pen.lines(name, TICK, theme.muted, WIDTH / 2, most=1) for name, _ in rows]
        sizes = [
            self._pen.lines(count_text(int(own.sum())), TICK, theme.muted, WIDTH) for _, own in rows
        ]
        left = max(extent(name)[0] for name in names) + 5
        room = WIDTH - left - max(extent(size)[0] for size in sizes) - 4
        largest, target = max(int(own.sum()) for _, own in rows), self._summary.target_bins
        marks: list[Mark] = []
        for at, (_, own) in enumerate(rows):
            top, present = at * ROW, np.flatnonzero(own)
            if target:
                edges, end = left + _Axis(target, room).edges(), float(left + room)
                spans = [
                    (
                        edges[i],
                        edges[1] - edges[0],
                        mix(
                            theme.card,
                            self._ink,
                            SHADES[math.ceil(len(SHADES) * own[i] / own.max()) - 1],
                        ),
                    )
                    for i in present
                ]
            else:
                edges = left + np.append(0, own.cumsum()) * (room / largest)
                spans = [(edges[i], edges[i + 1] - edges[i], self._colors[i]) for i in present]
                end = float(edges[-1])
            marks += [
                Bars((float(x), top + 2, float(width), ROW - 4), color) for x, width, color in spans
            ]
            marks += stacked(names[at], left - 5, top, 1) + stacked(sizes[at], end + 4, top, 0)
        height = len(rows) * ROW
        if target:
            for text, anchor in zip(_Axis(target, room).ends, (0, 1), strict=True):
                marks += stacked(
                    self._pen.lines(text, TICK, theme.muted, room / 2, most=1),
                    left + anchor * room,
                    height,
                    anchor,
                )
            height += TICK.leading - 2
        return Part(WIDTH, height, marks)


class _Axis:
    """Bins laid along ``length`` pixels, between two round numbers."""

    def __init__(self, bins: Bins, length: float) -> None:
        self._bins, self._length = bins, length
        low, high = bins.edge(0), bins.edge(bins.size)
        if bins.whole:
            self._low, self._high, ends = low, high, (low + 0.5, high - 0.5)
        else:
            unit = 10.0 ** math.floor(math.log10(bins.step * 2))
            self._low, self._high = ends = (
                unit * math.floor(low / unit + 1e-6),
                unit * math.ceil(high / unit - 1e-6),
            )
        digits = digits_to_tell_apart([*ends, ends[0] + bins.step], most=12)
        self.ends = (
            "≤ " * bins.open_low + number_text(ends[0], digits),
            number_text(ends[1], digits) + "+" * bins.open_high,
        )

    def at(self, value: float) -> float:
        return min(max((value - self._low) / (self._high - self._low), 0.0), 1.0) * self._length

    def edges(self) -> Floats:
        bins = self._bins
        return np.linspace(self.at(bins.edge(0)), self.at(bins.edge(bins.size)), bins.size + 1)


def _bars(x: Array, y: Array, width: Array | float, height: Array, color: str) -> Bars:
    numbers = np.empty((len(x), 4))
    numbers[:, 0], numbers[:, 1], numbers[:, 2], numbers[:, 3] = x, y, width, height
    return Bars(numbers.ravel().tolist(), color)
