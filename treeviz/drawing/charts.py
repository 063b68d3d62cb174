"""The small charts on cards. They are drawn from counts, never from rows."""

import math
from collections.abc import Iterator
from datetime import datetime
from functools import cache

import numpy as np

from treeviz.analysis.bins import Bins
from treeviz.drawing.colors import mix
from treeviz.drawing.scene import Bars, Mark, Part, Path, moved
from treeviz.drawing.subject import Subject
from treeviz.drawing.typesetting import TICK, MeasuredLine, Pen, extent, stacked
from treeviz.model import CategorySplit, Feature
from treeviz.model.arrays import Array, Floats, Ints
from treeviz.words.conditions import Phrases
from treeviz.words.figures import VALUE_DIGITS
from treeviz.words.formats import exactly, rounded, with_unit
from treeviz.words.language import Language
from treeviz.words.numbers import count_text, digits_to_tell_apart, number_text

WIDTH = 176
HEIGHT = 54
LEAF_WIDTH, LEAF_HEIGHT = 96, 22
MOST_ROWS = 6
ROW = 14


class Axis:
    """Bins laid along ``length`` pixels, between two round numbers."""

    def __init__(self, bins: Bins, length: float, say: Language, feature: Feature) -> None:
        self.length = length
        first, last = bins.edge(0), bins.edge(bins.size)
        if is_counted := bins.whole and bins.step < 10:
            self._low, self._high, low, high = first, last, first + 0.5, last - 0.5
        else:
            unit = 10.0 ** math.floor(math.log10(bins.step * 2))
            low, high = unit * math.floor(first / unit + 1e-6), unit * math.ceil(last / unit - 1e-6)
            self._low, self._high = low, high
        if low < 0 and not bins.signed:  # an age of −2 would only puzzle
            low, self._low = 0.0, -0.5 * is_counted
            high, self._high = (high, self._high) if self._high > 0 else (bins.step, bins.step)
        digits = digits_to_tell_apart([low, low + bins.step, high], most=12)
        first_end, last_end = (_brief(end, digits, say, feature) for end in (low, high))
        self.ends = "≤ " * bins.open_low + first_end, last_end + "+" * bins.open_high
        steps = np.arange(bins.size + 1) * bins.step + (first - self._low)
        self.edges: Floats = (steps * (length / (self._high - self._low))).clip(0, length)

    def at(self, value: float) -> float:
        return min(max((value - self._low) / (self._high - self._low), 0.0), 1.0) * self.length


class Charts:
    """Draws the charts of one picture, which share their inks, labels and scale of the target."""

    def __init__(self, subject: Subject, pen: Pen) -> None:
        assert subject.summary
        self.subject, self.summary, self.pen = subject, subject.summary, pen
        self.tree, self.say = subject.tree, subject.say
        self.phrases = Phrases(self.tree.schema, self.say)
        self.theme = theme = subject.theme
        self.shades = [mix(theme.card, theme.data, amount) for amount in (0.16, 0.36, 0.62, 0.92)]
        self.outcome_colors = subject.palette.class_colors if self.summary.target else [theme.line]
        self.tick, self.target_axis = cache(self._tick), cache(self._target_axis)

    def of(self, nodes: list[int], is_split: bool) -> Part | None:
        """A split's chart of its feature, or a regression leaf's or fold's chart of the target."""
        node, summary = nodes[0], self.summary
        if not self.subject.options.charts:
            return None
        if not is_split:
            axis = self.target_axis(LEAF_WIDTH)
            return self._of_leaf(nodes, axis) if axis and summary.amounts[nodes].any() else None
        if node not in summary.tally.charts or not summary.amounts[node].any():
            return None
        return self._of_number(node) if self._has_axis(node) else self._of_categories(node)

    def _has_axis(self, node: int) -> bool:
        if node not in self.summary.bins:
            return False
        feature = self.tree.schema[self.tree.splits.feature.item(node)]
        return not (feature.dummies or feature.reads == "flag")

    def _of_number(self, node: int) -> Part:
        """A histogram stacked by class, or the target against the feature; with the cut marked."""
        bins, counts = self.summary.bins[node], self.summary.tally.charts[node]
        feature = self.tree.schema[self.tree.splits.feature.item(node)]
        axis = Axis(bins, WIDTH, self.say, feature)
        target = self.target_axis(HEIGHT)
        counts, missing = counts[:-1], counts[-1].sum().item()
        plot = self._cells(counts, axis, target) if target else self._stacks(counts, axis)
        marks = [*plot, Bars((0, HEIGHT, WIDTH, 1), self.theme.border)]
        if abs(self.tree.splits.cut[node] - bins.anchor) <= 0.5:  # none if it splits on gaps
            marks += self._cut(node, axis.edges.item(-bins.first), target)
        labels, height = self._labels(node, axis)
        marks += labels
        if missing:
            # Where gaps are filled, only the number that counts as missing is left off the axis.
            apart = feature.fill is not None and feature.also_missing
            value = number_text(round(sum(apart) / 2, 9), 7) if apart else ""
            words = self.say("chart.at" if apart else "chart.missing", n=missing, value=value)
            marks += stacked(self.tick(words), WIDTH / 2, height)
            height += TICK.leading
        if not target:
            return Part(WIDTH, height, marks)
        low, high = map(self.tick, target.ends)
        left = max(extent(low)[0], extent(high)[0]) + 4
        marks = moved(marks, left, 0)
        marks += stacked(low, left - 4, HEIGHT - 10, 1) + stacked(high, left - 4, -2, 1)
        return Part(left + WIDTH, height, marks)

    def _of_leaf(self, nodes: list[int], axis: Axis) -> Part:
        """The target among a leaf's rows, on the scale that all leaves share."""
        counts = self.summary.amounts[nodes].sum(axis=0)
        at = np.flatnonzero(counts)
        heights = np.maximum(counts[at] * (LEAF_HEIGHT / counts.max()), 0.6)
        widths = np.diff(axis.edges)[at]
        lefts = axis.edges[at] + widths / 16
        plot = bars(lefts, LEAF_HEIGHT - heights, widths * 7 / 8, heights, self.shades[-1])
        base = Bars((0, LEAF_HEIGHT, LEAF_WIDTH, 1), self.theme.line)
        marks = [plot, base, *self.end_labels(axis, 0, LEAF_HEIGHT + 3)]
        if len(nodes) == 1 and math.isfinite(value := self.prediction(nodes[0])):
            x = axis.at(value)
            marks.append(Path("ML", (x, 0, x, LEAF_HEIGHT + 3), self.theme.accent, 1.8))
        return Part(LEAF_WIDTH, LEAF_HEIGHT + TICK.leading + 1, marks)

    def _of_categories(self, node: int) -> Part:
        """Bars stacked by class, or for regression, strips that show where the target lies."""
        rows = self._rows(node)
        names = [self.tick(name, WIDTH * 0.4) for name, _ in rows]
        sizes = [self.tick(count_text(own.sum().item())) for _, own in rows]
        left = max(extent(name)[0] for name in names) + 5
        room = WIDTH - left - max(extent(size)[0] for size in sizes) - 4
        target = self.target_axis(room)
        largest = max(own.sum().item() for _, own in rows)
        marks: list[Mark] = []
        for at, (_, own) in enumerate(rows):
            edges, colors = np.append(0, own.cumsum()) * (room / largest), self.outcome_colors
            if target:
                edges, colors = target.edges, [self.shades[i - 1] for i in self.shade_of(own)]
            x, top = (left + edges).tolist(), at * ROW
            for i in np.flatnonzero(own).tolist():
                marks.append(Bars((x[i], top + 2, x[i + 1] - x[i], ROW - 4), colors[i]))
            marks += stacked(names[at], left - 5, top, 1) + stacked(sizes[at], x[-1] + 4, top, 0)
        height = len(rows) * ROW
        if not target:
            return Part(WIDTH, height, marks)
        return Part(WIDTH, height + TICK.leading - 2, marks + self.end_labels(target, left, height))

    def _stacks(self, counts: Ints, axis: Axis) -> Iterator[Mark]:
        heights = counts * ((HEIGHT - 2) / (counts.sum(axis=1).max() or 1))
        tops = HEIGHT - heights.cumsum(axis=1)
        widths = axis.edges[1:] - axis.edges[:-1]
        gaps, boxes = np.minimum(widths / 8, 4), np.empty((*counts.T.shape, 4))
        boxes[..., 0], boxes[..., 1] = axis.edges[:-1] + gaps / 2, tops.T
        boxes[..., 2], boxes[..., 3] = widths - gaps, heights.T
        is_seen = heights.T >= 0.05  # less would be written as 0.0
        for at in counts.any(axis=0).nonzero()[0].tolist():
            yield Bars(boxes[at, is_seen[at]].ravel().tolist(), self.outcome_colors[at])

    def _cells(self, counts: Ints, axis: Axis, target: Axis) -> Iterator[Mark]:
        """The more rows in a cell, the darker it is."""
        shades = np.zeros((len(counts), counts.shape[1] + 2), np.intp)
        shades[:, 1:-1] = self.shade_of(counts)
        levels, widths = HEIGHT - target.edges, np.diff(axis.edges)
        for shade, color in enumerate(self.shades, 1):
            # Equal cells above one another make one bar, so more rows do not make a larger file.
            columns, changes = np.nonzero(np.diff(shades == shade))
            column, bottom, top = columns[::2], levels[changes[::2]], levels[changes[1::2]]
            yield bars(axis.edges[column], top, widths[column], bottom - top, color)

    def _cut(self, node: int, x: float, target: Axis | None) -> Iterator[Mark]:
        """The dashed cut, and each side's prediction."""
        yield Path("ML", (x, 0, x, HEIGHT + 3), self.theme.text, dashed=True)
        for child, side in zip(self.tree.shape.children(node), (0, WIDTH), strict=True):
            if target and math.isfinite(value := self.prediction(child)):
                y = HEIGHT - target.at(value)
                yield Path("ML", (x, y, side, y), self.theme.accent, 1.8)

    def _labels(self, node: int, axis: Axis) -> tuple[list[Mark], int]:
        """The two ends, and a pointer at the followed row, whose label wins if they collide."""
        value, ink = self.row_value(node), self.theme.text
        if not math.isfinite(value):
            return self.end_labels(axis, 0, HEIGHT + 3), HEIGHT + TICK.leading + 1
        x, top = axis.at(value), HEIGHT + 7
        marks: list[Mark] = [Path("MLLZ", (x, HEIGHT + 1, x + 4, top, x - 4, top), None, fill=ink)]
        feature = self.tree.splits.feature.item(node)
        text = self.phrases.value(feature, self.subject.traces[0].given[feature], VALUE_DIGITS)
        lines = self.pen.lines(text, TICK._replace(bold=True), ink, WIDTH, most=1)
        half = extent(lines)[0] / 2
        x = min(max(x, half), WIDTH - half)
        marks += stacked(lines, x, top)
        for text, anchor, room in zip(axis.ends, (0, 1), (x, WIDTH - x), strict=True):
            if extent(self.tick(text))[0] + half + 4 <= room:
                marks += stacked(self.tick(text), anchor * WIDTH, top, anchor)
        return marks, top + TICK.leading - 2

    def _rows(self, node: int) -> list[tuple[str, Array]]:
        """Names and counts, in the order of the branches."""
        counts, split, say = self.summary.tally.charts[node], self.tree.splits[node], self.say
        if isinstance(split, CategorySplit):
            rows = [*self._categories(split, counts[:-2]), (say("answer.unseen"), counts[-2])]
        else:
            feature, bins = self.tree.splits.feature.item(node), self.summary.bins[node]
            ones = bins.index(np.ones(1)).item() if bins.edge(bins.size) > 1 else bins.size
            sides = enumerate(np.split(counts[:-1], [ones]))
            rows = [(self.phrases.value(feature, value), own.sum(axis=0)) for value, own in sides]
        return [row for row in [*rows, (say("answer.missing"), counts[-1])] if row[1].any()]

    def _categories(self, split: CategorySplit, counts: Array) -> Iterator[tuple[str, Array]]:
        """Each category if they are few, else each branch, else the commonest and the rest."""
        totals, say = counts.sum(axis=1), self.say
        common = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)].tolist()
        branch = {code: at for at, group in enumerate(split.groups) for code in group}
        branches: dict[int, list[int]] = {}
        for code in common:
            branches.setdefault(branch.get(code, split.unseen), []).append(code)
        groups, rest = [[code] for code in common], []
        if len(common) > MOST_ROWS >= len(branches):
            groups = list(branches.values())
        elif len(common) > MOST_ROWS:
            groups, rest = groups[: MOST_ROWS - 1], common[MOST_ROWS - 1 :]
        for codes in sorted(groups, key=lambda own: (branch.get(own[0], split.unseen), own[0])):
            name = say.value((self.tree.schema[split.feature].categories or ())[codes[0]])
            yield say("chart.branch", name=name) if codes[1:] else name, counts[codes].sum(axis=0)
        yield say("chart.more", n=len(rest)), counts[rest].sum(axis=0)

    def _target_axis(self, length: float) -> Axis | None:
        bins, scale = self.summary.target_bins, Feature("", format=self.subject.answers_format)
        return Axis(bins, length, self.say, scale) if bins else None

    def _tick(self, text: str, room: float = WIDTH) -> list[MeasuredLine]:
        return self.pen.lines(text, TICK, self.theme.muted, room, most=1)

    def end_labels(self, axis: Axis, left: float, top: float) -> list[Mark]:
        low, high = (self.tick(text, axis.length / 2 - 2) for text in axis.ends)
        return [*stacked(low, left, top, 0), *stacked(high, left + axis.length, top, 1)]

    def prediction(self, node: int) -> float:
        """The node's number on the target's scale. A booster's leaves are not on it."""
        on_scale = self.tree.about.leaves == "prediction" and not self.tree.is_classifier
        return float(self.tree.value.item(node, 0)) if on_scale else math.nan

    def row_value(self, node: int) -> float:
        """The followed row's value, if the node's chart can point at it."""
        traces = self.subject.traces
        if len(traces) != 1 or node not in self.subject.route or not self._has_axis(node):
            return math.nan
        return traces[0].encoded[self.tree.splits.feature.item(node)]

    def shade_of(self, counts: Array) -> Array:
        """From 1 to the number of shades, or 0 for an empty cell."""
        shares = counts / (counts.max() or 1)
        return np.asarray(np.ceil(len(self.shades) * np.sqrt(shares)), np.intp)


def bars(x: Array, y: Array | float, width: Array, height: Array | float, color: str) -> Bars:
    numbers = np.empty((len(x), 4))
    numbers[:, 0], numbers[:, 1], numbers[:, 2], numbers[:, 3] = x, y, width, height
    return Bars(numbers.ravel().tolist(), color)


def _brief(number: float, digits: int, say: Language, feature: Feature) -> str:
    """An axis has no room for 14,000,000, nor for the time of day."""
    value = feature.value_of(number)
    if not isinstance(value, float | int):
        return say.value(value.date() if isinstance(value, datetime) and digits < 6 else value)
    for power in 12, 9, 8, 6:
        if 10**power <= abs(number) < 1e15 and say.entries[f"large.e{power}"]:
            large = say(f"large.e{power}", value=number_text(abs(number) / 10**power, digits))
            return with_unit(large, number < 0, feature.format) or rounded(number, feature.format)
    text = number_text(number, digits)
    return exactly(text.replace(",", ""), feature.format) if feature.format else text
