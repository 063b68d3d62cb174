"""What a table looks like at each node, as counts that add up.

Two passes go over the data: a survey that fixes the bins, then a tally. Each works on one batch
at a time and merges, so an array, a file and a cluster share this code.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from treeviz.analysis.data.batches import CHANGED, NO_ROWS, Batch, Data
from treeviz.analysis.data.bins import Bins, Spread
from treeviz.analysis.data.labelled import read_answers
from treeviz.analysis.data.sums import Sums
from treeviz.errors import DataError
from treeviz.model import Target, Tree
from treeviz.model.arrays import Array, Floats, Ints
from treeviz.model.encoding import Rows
from treeviz.model.labels import UNSEEN

FEATURE_BINS = 24
TARGET_BINS = 14


@dataclass(frozen=True)
class Survey:
    n_rows: int
    n_unanswered: int  # rows left out because y is missing
    spreads: dict[int, Spread]  # of each charted node's feature, among that node's rows
    answers: Spread
    with_missing: frozenset[int]  # features
    with_fractions: frozenset[int]
    with_unseen: frozenset[int]
    whole_answers: bool

    def merged(self, other: Self) -> "Survey":
        return Survey(
            self.n_rows + other.n_rows,
            self.n_unanswered + other.n_unanswered,
            {node: spread.merged(other.spreads[node]) for node, spread in self.spreads.items()},
            self.answers.merged(other.answers),
            self.with_missing | other.with_missing,
            self.with_fractions | other.with_fractions,
            self.with_unseen | other.with_unseen,
            self.whole_answers and other.whole_answers,
        )


@dataclass(frozen=True)
class Tally:
    """Counts by outcome. The outcomes are the classes and then any other label, or the bins of a
    numeric target, or a single one if there is no y."""

    ending: Ints  # node × outcome: the rows that end there
    sums: Sums  # of a numeric y, for the rows that end at each node
    # Feature bin × outcome for each charted node. After the bins, or the categories and one row
    # for unseen ones, the last row counts missing values.
    charts: dict[int, Ints]

    def merged(self, other: Self) -> "Tally":
        charts = {node: counts + other.charts[node] for node, counts in self.charts.items()}
        return Tally(self.ending + other.ending, self.sums.merged(other.sums), charts)


@dataclass(frozen=True)
class Summary:
    target: Target | None  # None if there was no y
    survey: Survey
    counts: Ints  # node × outcome: the rows that reach the node
    means: Floats | None  # of a numeric target at each node
    charts: dict[int, Ints]
    bins: dict[int, Bins]
    target_bins: Bins | None


def summarise(tree: Tree, data: Data, target: Target | None, charted: Sequence[int]) -> Summary:
    """Count the rows at every node, and by their feature's bins at the ``charted`` ones."""
    charted = [node for node in charted if tree.splits.feature[node] >= 0]
    job = _Job(tree, target, data.target_name, charted)
    survey = data.reduce(job.survey)
    if not survey.n_rows:
        raise DataError(NO_ROWS)
    for node, spread in survey.spreads.items():
        whole = tree.splits.feature[node] not in survey.with_fractions
        most = min(FEATURE_BINS, 8 + spread.size // 4)  # a few rows in many bins have no shape
        job.bins[node] = Bins.over(spread, most, tree.splits.cut.item(node), whole)
    if target and target.classes is None:
        job.target_bins = Bins.over(survey.answers, TARGET_BINS, whole=survey.whole_answers)
    tally = data.reduce(job.tally)
    counts = tree.shape.totals(tally.ending)
    if counts[0].sum() != survey.n_rows:
        raise DataError(CHANGED)
    if not job.strict and 2 * tally.ending[~tree.shape.is_leaf].sum() > survey.n_rows:
        job.strict = True  # so many mean that the data is wrong, and this pass will say where
        data.reduce(job.survey)
    means = tally.sums.means(tree.shape, counts.sum(axis=1)) if job.target_bins else None
    return Summary(target, survey, counts, means, tally.charts, job.bins, job.target_bins)


class _Job:
    """The two passes over one batch. It is pickled when the batches are on other machines."""

    def __init__(
        self, tree: Tree, target: Target | None, column: str | None, charted: list[int]
    ) -> None:
        self.tree, self.target, self.column, self.charted = tree, target, column, charted
        self.bins: dict[int, Bins] = {}
        self.target_bins: Bins | None = None
        # A library would reject a row with no branch. A bare tree just lists only what it met.
        self.strict = any(size is not None for size in (tree.rows, tree.weight, tree.cover))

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
        return Survey(
            len(order),
            len(rows) - len(order),
            spreads,
            Spread.of(answers),
            frozenset(with_missing),
            frozenset(with_fractions),
            frozenset(with_unseen),
            not (np.floor(answers) < answers).any(),
        )

    def tally(self, batch: Batch) -> Tally:
        rows, ends, answers, order = self._route(batch)
        answers = answers[order]
        if self.target_bins:
            outcomes, width = self.target_bins.index(answers), self.target_bins.size
        else:
            width = self.target.width + 1 if self.target else 1
            outcomes = answers.astype(np.intp) % width  # an unknown label is -1, so it comes last
        charts = {}
        for node, values, span in self._at_nodes(rows, ends, order):
            if node in self.bins:
                bins, size = self.bins[node].index(values), self.bins[node].size
            else:
                size = len(self.tree.schema[self.tree.splits.feature[node]].categories or ()) + 1
                bins = np.where(np.isnan(values), size, values % size).astype(np.intp)
            charts[node] = _count_pairs(bins, outcomes[span], size + 1, width)
        n_nodes = self.tree.n_nodes
        sums = Sums.of(answers, ends, n_nodes) if self.target_bins else Sums({})
        return Tally(_count_pairs(ends, outcomes, n_nodes, width), sums, charts)

    def _route(self, batch: Batch) -> tuple[Rows, Ints, Floats, Ints]:
        """The rows, their sorted end nodes, their answers, and the order that sorts them."""
        rows = self.tree.encode(batch.X, batch.first)
        answers = self._answers(batch)
        ends = self.tree.route(rows, strict=self.strict)
        order = np.argsort(ends.astype(np.min_scalar_type(self.tree.n_nodes)), kind="stable")
        order = order[~np.isnan(answers[order])]
        return rows, ends[order], answers, order

    def _answers(self, batch: Batch) -> Floats:
        X, y, first = batch
        if self.target is None:
            return np.zeros(X.n_rows)
        # A classifier without counts lists only the classes that it predicts.
        is_bare = self.tree.is_classifier and self.tree.rows is None
        try:
            return read_answers(self.target, y, X.n_rows, allow_strangers=is_bare, first=first)
        except DataError as error:
            if self.column is None:
                raise
            raise DataError(f"Column {self.column!r} as {error}") from None

    def _at_nodes(self, rows: Rows, ends: Ints, order: Ints) -> Iterator[tuple[int, Array, slice]]:
        """Each charted node's feature values. Sorted by end node, a subtree's rows are a slice."""
        starts = np.searchsorted(ends, self.charted).tolist()
        stops = np.searchsorted(ends, self.tree.shape.end[self.charted]).tolist()
        for node, start, stop in zip(self.charted, starts, stops, strict=True):
            column = rows.column(self.tree.splits.feature.item(node))
            yield node, column[order[start:stop]], slice(start, stop)


def _count_pairs(first: Ints, second: Ints, height: int, width: int) -> Ints:
    return np.bincount(first * width + second, minlength=height * width).reshape(height, width)
