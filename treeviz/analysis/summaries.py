"""What a table looks like at each node, as counts that add up.

Two passes go over the data: a survey that fixes the bins, then a tally. Each works on one batch
at a time and merges, so an array, a file and a cluster share this code.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from treeviz.analysis.bins import Bins, Spread
from treeviz.analysis.patterns import Patterns, PatternSearch
from treeviz.analysis.sums import Sums
from treeviz.data.answers import Answers
from treeviz.data.batches import CHANGED, Additive, Batch, Dataset
from treeviz.errors import DataError
from treeviz.model import Target, Tree
from treeviz.model.arrays import Array, Floats, Ints, stable_order
from treeviz.model.encoding import RowKind, Rows
from treeviz.model.labels import UNSEEN
from treeviz.model.notes import Note

FEATURE_BINS = 24
TARGET_BINS = 14


@dataclass(frozen=True)
class Survey(Additive):
    n_rows: int
    n_unanswered: int  # rows left out because y is missing
    spreads: dict[int, Spread]  # of each charted node's feature, among that node's rows
    answers: Spread
    with_missing: set[int]  # features
    with_fractions: set[int]
    with_unseen: set[int]
    fractional_answers: int
    kind: RowKind  # how the rows are held
    patterns: Patterns


@dataclass(frozen=True)
class Tally(Additive):
    """Counts by outcome. The outcomes are the classes and then any other label, or the bins of a
    numeric target, or a single one if there is no y."""

    ending: Ints  # node × outcome: the rows that end there
    weights: Floats | None  # the same, if the rows have weights
    squared_weights: Floats | None
    sums: Sums  # of a numeric y times any weight, for the rows that end at each node
    squares: Floats  # likewise, of its distance from the prediction
    # Feature bin × outcome for each charted node, by weight. After the bins, or the categories and
    # one row for unseen ones, the last row counts missing values.
    charts: dict[int, Array]

    @property
    def amounts(self) -> Array:
        """The rows that end at each node, by weight if they have any."""
        return self.ending if self.weights is None else self.weights


@dataclass(frozen=True)
class Summary:
    target: Target | None  # None if there was no y
    output: int
    survey: Survey
    tally: Tally
    amounts: Array  # node × outcome: the rows that reach the node, or their weight
    bins: dict[int, Bins]
    target_bins: Bins | None


def summarise(
    tree: Tree, data: Dataset, answers: Answers | None, charted: Sequence[int]
) -> Summary:
    """Count the rows at every node, and by their feature's bins at the ``charted`` ones."""
    job = _Job(tree, answers, [node for node in charted if tree.splits.feature[node] >= 0])
    survey, target = data.reduce(job.survey), answers.target if answers else None
    if answers and (not survey.n_rows or (target and target.classes and survey.answers.high < 0)):
        raise answers.refusal(data)
    for node, spread in survey.spreads.items():
        whole = tree.splits.feature[node] not in survey.with_fractions
        most = min(FEATURE_BINS, 8 + spread.size // 4)  # a few rows in many bins have no shape
        job.bins[node] = Bins.over(spread, most, tree.splits.cut.item(node), whole)
    if target and target.classes is None:
        job.target_bins = Bins.over(
            survey.answers, TARGET_BINS, whole=not survey.fractional_answers
        )
    tally = data.reduce(job.tally)
    if tally.ending.sum() != survey.n_rows:
        raise DataError(CHANGED)
    if not job.strict and 2 * tally.ending[~tree.shape.is_leaf].sum() > survey.n_rows:
        job.strict = True  # so many mean that the data is wrong, and this pass will say where
        data.reduce(job.survey)
    amounts, output = tree.shape.totals(tally.amounts), answers.output if answers else 0
    return Summary(target, output, survey, tally, amounts, job.bins, job.target_bins)


class _Job:
    """The two passes over one batch. It is pickled when the batches are on other machines."""

    def __init__(self, tree: Tree, answers: Answers | None, charted: list[int]) -> None:
        self.tree, self.answers, self.charted = tree, answers, charted
        self.search = PatternSearch(tree.schema, [tree])
        self.bins: dict[int, Bins] = {}
        self.target_bins: Bins | None = None
        # A library would reject a row with no branch. A bare tree just lists only what it met,
        # and a printout leaves out its routes for gaps.
        is_fitted = any(size is not None for size in (tree.rows, tree.weight, tree.cover))
        self.strict = is_fitted and Note("printed") not in tree.about.notes

    def survey(self, batch: Batch) -> Survey:
        rows, ends, answers, order = self._route(batch)
        spreads = {
            node: Spread.of(values)
            for node, values, _ in self._at_nodes(rows, ends, order)
            if node not in self.tree.splits.others
        }
        with_missing, with_fractions, with_unseen = set(), set(), set()
        for feature in self.tree.used_features:
            values = np.ascontiguousarray(rows.column(feature))
            if np.isnan(values).any():
                with_missing.add(feature)
            if (np.floor(values) < values).any():
                with_fractions.add(feature)
            if self.tree.schema[feature].categories is not None and UNSEEN in values:
                with_unseen.add(feature)
        sizes = len(order), len(rows) - len(order)
        features = with_missing, with_fractions, with_unseen
        fractional = int((np.floor(answers) < answers).sum())
        held = rows.kind, self.search.in_batch(batch)
        return Survey(*sizes, spreads, Spread.of(answers), *features, fractional, *held)

    def tally(self, batch: Batch) -> Tally:
        rows, ends, answers, order = self._route(batch)
        answers, weights = answers[order], None if batch.weights is None else batch.weights[order]
        if self.target_bins:
            outcomes, width = self.target_bins.index(answers), self.target_bins.size
        else:
            width = self.answers.target.width + 1 if self.answers else 1
            outcomes = answers.astype(np.intp) % width  # an unknown label is -1, so it comes last
        charts = {}
        for node, values, span in self._at_nodes(rows, ends, order):
            if node in self.bins:
                bins, size = self.bins[node].index(values), self.bins[node].size
            else:
                size = len(self.tree.schema[self.tree.splits.feature[node]].categories or ()) + 1
                bins = np.where(np.isnan(values), size, values % size).astype(np.intp)
            own = None if weights is None else weights[span]
            charts[node] = _count_pairs(bins, outcomes[span], size + 1, width, own)
        n_nodes, sums = self.tree.n_nodes, Sums({})
        squares: Array = np.zeros(0)
        if self.target_bins and self.answers:
            times = 1 if weights is None else weights
            errors = np.nan_to_num(answers - self.tree.value[ends, self.answers.output])
            with np.errstate(over="ignore"):
                squares = np.bincount(ends, times * errors**2, n_nodes)
            sums = Sums.of(times * answers, ends, n_nodes)
        count = partial(_count_pairs, ends, outcomes, n_nodes, width)
        with np.errstate(over="ignore"):
            weighed, squared = (
                (None, None) if weights is None else (count(weights), count(weights**2))
            )
        return Tally(count(), weighed, squared, sums, squares, charts)

    def _route(self, batch: Batch) -> tuple[Rows, Ints, Floats, Ints]:
        """The rows, their sorted end nodes, their answers, and the order that sorts them."""
        rows = self.tree.encode(batch.X, batch.first)
        answers = self.answers(batch) if self.answers else np.zeros(len(rows))
        ends = self.tree.route(rows, strict=self.strict)
        order = stable_order(ends, self.tree.n_nodes)
        order = order[~np.isnan(answers[order])]
        return rows, ends[order], answers, order

    def _at_nodes(self, rows: Rows, ends: Ints, order: Ints) -> Iterator[tuple[int, Array, slice]]:
        """Each charted node's feature values. Sorted by end node, a subtree's rows are a slice."""
        starts = np.searchsorted(ends, self.charted).tolist()
        stops = np.searchsorted(ends, self.tree.shape.end[self.charted]).tolist()
        for node, start, stop in zip(self.charted, starts, stops, strict=True):
            column = rows.column(self.tree.splits.feature.item(node))
            yield node, column[order[start:stop]], slice(start, stop)


def _count_pairs(
    first: Ints, second: Ints, height: int, width: int, weights: Floats | None = None
) -> Array:
    return np.bincount(first * width + second, weights, height * width).reshape(height, width)
