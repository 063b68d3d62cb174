"""How far two models agree on some rows, and the largest groups of rows on which they do not."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np

from treeviz.analysis.comparing.structure import ROUNDING, class_keys
from treeviz.analysis.paths import conditions_to
from treeviz.analysis.plane.predictors import outcomes_of_nodes, predictions
from treeviz.data import Binding, bind
from treeviz.data.answers import Answers
from treeviz.data.batches import Additive, Batch, Dataset, InMemory
from treeviz.errors import ModelError, listed
from treeviz.model import REFUSE, STOP, Model, Schema, Target, Tree
from treeviz.model.arrays import Array, Bools, Floats, Ints
from treeviz.model.conditions import Condition
from treeviz.model.data import Columns
from treeviz.model.encoding import RowKind, Rows
from treeviz.model.labels import UNSEEN
from treeviz.model.rowkinds import schema_for
from treeviz.model.times import Clock

MOST_GROUPS = 5
SAMPLE = 20_000  # the rows in which the groups of ensembles are looked for
NO_ANSWER = -1
Grower = Callable[[Columns, Array, bool], Tree]  # from X and y, and whether y holds classes
# What is summed over each cell's rows. A loss is 1 for a wrong class, or a squared error.
ROWS, DIFFERING, SUM_A, SUM_B, DISTANCE, SCORED, LOSS_A, LOSS_B, KNOWN = range(9)


@dataclass(frozen=True)
class Rivals:
    """Two models that read one table, each by its own columns. To a file, they are one model."""

    a: Model
    b: Model
    # Rows in memory as b reads them: to some libraries, an absent sparse entry is missing.
    data_of_b: InMemory | None = None

    @cached_property
    def schema(self) -> Schema:
        first, second = self.a.schema, self.b.schema
        width = first.n_columns or second.n_columns
        return replace(first, features=first.features + second.features, n_columns=width)

    @cached_property
    def targets(self) -> tuple[Target, ...]:
        """One, with the first model's classes and then those that only the second has."""
        first, second = self.a.targets[0], self.b.targets[0]
        if first.classes is None or second.classes is None:
            return (first,)
        extra = np.flatnonzero(self.classes_of_b >= first.width).tolist()
        labels = first.classes + tuple(second.classes[at] for at in extra)
        names = first.class_names + tuple(second.class_names[at] for at in extra)
        return (Target(first.name or second.name, labels, names),)

    @cached_property
    def classes_of_b(self) -> Ints:
        first, second = class_keys(self.a.targets[0], self.b.targets[0])
        both = first + [key for key in second if key not in first]
        return np.array([both.index(key) for key in second], np.intp)

    @property
    def used_features(self) -> list[int]:
        return self.a.used_features + [len(self.a.schema) + at for at in self.b.used_features]

    def renamed(self, feature_names: Any) -> Self:
        return replace(self, a=self.a.renamed(feature_names), b=self.b.renamed(feature_names))

    def for_data(self, X: Any) -> Self:
        return self  # each model does that as it reads a batch

    def encoded(self, batch: Batch) -> tuple[Rows, Rows]:
        second, first = batch, batch.first
        if self.data_of_b:
            second = self.data_of_b.whole.cut(slice(first, first + batch.X.n_rows))
        return self.a.encode(batch.X, first), self.b.encode(second.X, first)

    def answers(self, rows: tuple[Rows, Rows]) -> tuple[Floats, Floats]:
        """Each one's numbers, or positions among the classes of both; NaN where it has none."""
        first, second = _answers(self.a, rows[0]), _answers(self.b, rows[1])
        if self.a.is_classifier:
            known = ~np.isnan(second)
            second[known] = self.classes_of_b[second[known].astype(np.intp)]
        return first, second


def bind_both(a: Model, b: Model, X: Any, y: Any) -> Binding[Rivals]:
    first, second = bind(a, X, y), bind(b, X, y)  # each takes the table's names by itself
    rivals = Rivals(first.model, second.model)
    if first.data and (len(a.targets) + len(b.targets) > 2 or a.is_classifier != b.is_classifier):
        raise ModelError(
            "To be compared on rows, both models must predict one class, or both one number. "
            "Leave X and y out to compare their trees alone."
        )
    targets = a.targets[0], b.targets[0]
    keys = class_keys(*targets)
    if first.data and min(map(len, keys)) > 1 and set(keys[0]).isdisjoint(keys[1]):
        mine, theirs = (listed(own.class_names) for own in targets)
        raise ModelError(
            f"The models share no class: one has {mine}, and the other {theirs}. "
            "Name them alike with class_names."
        )
    if isinstance(second.data, InMemory):
        return Binding(replace(rivals, data_of_b=second.data), first.data)
    return Binding(rivals) if X is None else bind(rivals, X, y)


def _answers(model: Model, rows: Rows) -> Floats:
    if not isinstance(model, Tree):
        return predictions(model, rows, 0)
    ends = model.route(rows, strict=False)
    if not model.shape.is_leaf[ends].all():
        ends[model.refused(rows)] = NO_ANSWER
    return outcomes_of_nodes(model, ends, 0).value


def _differ(first: Floats, second: Floats) -> Bools:
    return ~np.isclose(first, second, ROUNDING, 0, equal_nan=True)


def _columns(rivals: Rivals, rows: tuple[Rows, Rows]) -> tuple[Columns, dict[str, Clock | None]]:
    """The columns that either model reads, as they were given. Dates are counts of their clocks."""
    found, clocks = {}, {}
    for model, own in zip((rivals.a, rivals.b), rows, strict=True):
        schema = schema_for(model.schema, own.kind)
        for feature, at in (own.located or {}).items():
            assert own.source
            name, clock = schema[feature].name, schema[feature].clock
            found[name], clocks[name] = own.column(feature) if clock else own.source.read(at), clock
    return Columns(len(rows[0]), len(found), [*found.values()].__getitem__, [*found]), clocks


@dataclass(frozen=True)
class _Cells(Additive):
    # By the two answers, if they are classes, and the end in each of the dividing trees.
    sums: dict[tuple[int, ...], Floats]
    # The features, each with its dividing tree, in which there were such values.
    with_gaps: set[tuple[int, int]]
    with_unseen: set[tuple[int, int]]
    kinds: tuple[RowKind, ...]  # how the rows are held, on which a tree's cuts may depend

    @classmethod
    def of(cls, rivals: Rivals, trees: list[Tree], answers: Answers | None, batch: Batch) -> Self:
        rows, size = rivals.encoded(batch), batch.X.n_rows
        said, is_class = rivals.answers(rows), rivals.a.is_classifier
        read = rows if len(trees) == 2 else [own.encode(_columns(rivals, rows)[0]) for own in trees]
        keys = [np.where(np.isnan(own), NO_ANSWER, own * is_class).astype(np.intp) for own in said]
        keys += [tree.route(own, strict=False) for tree, own in zip(trees, read, strict=True)]
        true = answers(batch) if answers else np.full(size, np.nan)
        is_scored = ~np.isnan(true if is_class else true + said[0] + said[1])
        losses = [
            np.where(is_scored, own != true if is_class else own - true, 0) ** 2 for own in said
        ]
        distance, is_known = np.abs(said[0] - said[1]), is_scored & ~(is_class & (true == UNSEEN))
        amounts = np.ones(size), _differ(*said), *said, distance, is_scored, *losses, is_known
        cell = np.zeros(size, np.intp)
        for key in keys:
            cell = cell * (key.max() + 2) + key + 1
            _, firsts, cell = np.unique(cell, return_index=True, return_inverse=True)
        sums = np.array([np.bincount(cell, np.asarray(own, np.float64)) for own in amounts]).T
        names = map(tuple, np.column_stack(keys)[firsts].tolist())
        used = [
            (at, f, read[at].column(f)) for at, own in enumerate(trees) for f in own.used_features
        ]
        return cls(
            dict(zip(names, sums, strict=True)),
            {(at, feature) for at, feature, values in used if np.isnan(values).any()},
            {(at, feature) for at, feature, values in used if (values == UNSEEN).any()},
            tuple(own.kind for own in read),
        )


class Segment(NamedTuple):
    """Rows that meet the conditions of each dividing tree, and to which the models say different
    things. ``answers`` are classes' positions or mean numbers, and NaN for none."""

    conditions: list[list[Condition]]
    answers: tuple[float, float]
    n_rows: int
    n_met: int  # all the rows that meet the conditions


class Agreement(NamedTuple):
    n_rows: int
    n_differing: int
    n_scored: int
    distance: float  # the mean, between two numbers
    scores: tuple[float, float] | None  # accuracy, or root mean squared error
    segments: list[Segment]
    schemas: list[Schema]  # of the dividing trees, which now know which features have gaps
    with_unseen: list[frozenset[int]]
    n_sampled: int | None  # the rows from which the conditions were chosen, if not from all


def agreement(rivals: Rivals, data: Dataset, grow: Grower) -> Agreement:
    """Two trees divide the rows exactly, by their pairs of leaves. For ensembles, a small tree is
    grown on a sample to tell where they differ. Either way, every row is counted."""
    trees, n_sampled = [own for own in (rivals.a, rivals.b) if isinstance(own, Tree)], None
    if len(trees) < 2:
        trees, n_sampled = (
            _dividing_tree(rivals, data, grow),
            SAMPLE if data.count() > SAMPLE else None,
        )
    answers = Binding(rivals, data).answers()
    cells = data.reduce(partial(_Cells.of, rivals, trees, answers))
    trees = [tree.for_kind(kind) for tree, kind in zip(trees, cells.kinds, strict=False)]
    total = np.nansum([cells.sums[key] for key in sorted(cells.sums)], axis=0)
    scores = None
    if answers:
        if not total[KNOWN]:
            raise answers.refusal(data)
        losses = total[[LOSS_A, LOSS_B]] / total[SCORED]
        scores = tuple((1 - losses if rivals.a.is_classifier else np.sqrt(losses)).tolist())
    measured = sum(own[ROWS] for key, own in cells.sums.items() if NO_ANSWER not in key[:2])
    schemas = [
        tree.schema.updated({f: {"has_missing": True} for own, f in cells.with_gaps if own == at})
        for at, tree in enumerate(trees)
    ]
    unseen = [frozenset(f for own, f in cells.with_unseen if own == at) for at in range(len(trees))]
    distance, counts = total[DISTANCE] / (measured or np.nan), total[[ROWS, DIFFERING, SCORED]]
    segments = _segments(cells, trees, rivals.a.is_classifier)
    n_rows, n_differing, n_scored = map(int, counts)
    return Agreement(
        n_rows, n_differing, n_scored, distance, scores, segments, schemas, unseen, n_sampled
    )


def _dividing_tree(rivals: Rivals, data: Dataset, grow: Grower) -> list[Tree]:
    sample = data.sample(SAMPLE)
    second_sample = rivals.data_of_b.sample(SAMPLE) if rivals.data_of_b else sample
    rows = rivals.a.encode(sample.X), rivals.b.encode(second_sample.X)
    first, second = rivals.answers(rows)
    y, (columns, clocks) = np.nan_to_num(first - second), _columns(rivals, rows)
    if rivals.a.is_classifier:
        pair = np.nan_to_num(first + 2) * (rivals.targets[0].width + 2) + np.nan_to_num(second + 2)
        y = (pair * _differ(first, second)).astype(np.intp)
    if not columns.width:
        return []
    tree = grow(columns, y, rivals.a.is_classifier)
    dated = {at: {"clock": clock} for at, clock in enumerate(clocks.values())}
    return [tree.relabelled(schema=tree.schema.updated(dated))]


def _segments(cells: _Cells, trees: list[Tree], is_class: bool) -> list[Segment]:
    """The largest first. Numbers count by their sum of differences, and classes by their rows,
    the less so the more other rows meet the same conditions."""
    totals: dict[tuple[int, ...], float] = defaultdict(float)
    for key, sums in cells.sums.items():
        totals[key[2:]] += sums[ROWS]
    # Two trees' conditions tell even the rows that stop at a split from those that it refuses.
    met = {
        key: own[ROWS] if len(trees) == 2 else totals[key[2:]] for key, own in cells.sums.items()
    }
    ranked = []
    for key, sums in cells.sums.items():
        size = np.nan_to_num(abs(sums[SUM_A] - sums[SUM_B]), nan=np.inf)
        size = sums[ROWS] ** 2 / met[key] if is_class else size
        ranked += [(-size, key)] * bool(sums[DIFFERING])
    segments = []
    for _, key in sorted(ranked)[:MOST_GROUPS]:
        sums, conditions = cells.sums[key], []
        for tree, end, answer in zip(trees, key[2:], key, strict=False):
            conditions.append([*conditions_to(tree, end).values()])
            if split := tree.splits[end]:
                route = REFUSE if answer == NO_ANSWER else STOP
                conditions[-1].append(split.condition(route, tree.schema))
        first, second = (sums[[SUM_A, SUM_B]] / sums[ROWS]).tolist()
        segments.append(Segment(conditions, (first, second), int(sums[ROWS]), int(met[key])))
    return segments
