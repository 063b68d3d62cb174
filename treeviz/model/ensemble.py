"""Many trees and the rule that combines them."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any, Self, overload

import numpy as np

from treeviz.errors import ModelError, OptionError
from treeviz.model.arrays import Array, Floats, Ints
from treeviz.model.codec import codec_of
from treeviz.model.combining import Combining, weighted_median
from treeviz.model.encoding import RowKind, Rows
from treeviz.model.finishing import Cutoff, along
from treeviz.model.labels import label_array
from treeviz.model.notes import Note
from treeviz.model.predictor import Predictor
from treeviz.model.privacy import fewer_names
from treeviz.model.routing import FEW_ROWS, Router, runs_for
from treeviz.model.rowkinds import schema_for
from treeviz.model.schema import Schema, Target
from treeviz.model.tree import Tree
from treeviz.model.verdict import TRUSTED, Verdict
from treeviz.model.writing import Targets, write_tree


class NoSuchTree(OptionError, IndexError):
    """An index past an ensemble's last tree."""


@dataclass(frozen=True, eq=False, repr=False)
class Ensemble(Predictor, Sequence[Tree]):
    """A sequence of trees. Each is converted from its source when it is first asked for."""

    schema: Schema
    targets: tuple[Target, ...]
    combining: Combining
    convert: Callable[[int], Tree]
    source: str  # such as "RandomForestClassifier"
    verdict: Verdict = TRUSTED
    _members: dict[int, Tree] = field(default_factory=dict, init=False)

    def __repr__(self) -> str:
        return f"<Ensemble: {len(self):,} trees from {self.source}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """An importer's ``convert`` cannot be pickled, so the trees go in its place."""
        parts = self.schema, self.targets, self.combining, list(self).__getitem__
        return Ensemble, (*parts, self.source, self.verdict)

    def __len__(self) -> int:
        return len(self.combining.weights)

    def __iter__(self) -> Iterator[Tree]:
        return map(self._member, range(len(self)))

    @overload
    def __getitem__(self, index: int | tuple[int, Any]) -> Tree: ...
    @overload
    def __getitem__(self, index: slice) -> list[Tree]: ...
    def __getitem__(self, index: int | tuple[int, Any] | slice) -> Tree | list[Tree]:
        """A tree by its position, or by ``(round, class)``; both count from 0."""
        if isinstance(index, slice):
            return [self._member(at) for at in range(len(self))[index]]
        return self._member(self.position(index))

    def position(self, index: int | tuple[int, Any]) -> int:
        if isinstance(index, tuple) and len(index) == 2:
            return self._position_of(*index)
        if not hasattr(index, "__index__") or getattr(index, "ndim", False):
            raise OptionError(f"tree is {index!r}. Give a whole number, or (round, class).")
        if not -len(self) <= operator.index(index) < len(self):
            raise NoSuchTree(
                f"There is no tree {index}: the model has {len(self):,}. "
                f"Choose from 0 to {len(self) - 1}."
            )
        return index % len(self)

    def _position_of(self, round_: int, label: Any) -> int:
        pairs = zip(self.combining.rounds or (), self.combining.columns or (), strict=False)
        for at, (own_round, column) in enumerate(pairs):
            if own_round == round_ and str(label) in self._names_of_column(column):
                return at
        raise NoSuchTree(
            f"There is no tree for round {round_} and class {label!r}. "
            f"Choose another pair, or a position from 0 to {len(self) - 1}."
        )

    def _names_of_column(self, column: int) -> tuple[str, ...]:
        """What a column of the raw score stands for: first as shown, then as predicted."""
        target = self.targets[min(column, len(self.targets) - 1)]
        if target.classes is None or len(self.targets) > 1:
            return target.name or str(column), str(column)
        at = 1 if self.is_binary else column
        return target.class_names[at], str(target.classes[at])

    def _member(self, at: int) -> Tree:
        if at not in self._members:
            self._members[at] = self._new_member(at)
        return self._members[at]

    def _new_member(self, at: int) -> Tree:
        tree = self.convert(at)
        added = self._part_notes(at, tree.about.leaves == "margin")
        # A tree that was a member before has them, and its cut-off may use old class names.
        earlier = [note for note in tree.about.notes if note.kind != "cutoff"]
        notes = tuple(dict.fromkeys(added + earlier))
        about = replace(tree.about, caption=self._caption(at), notes=notes)
        targets = self.targets if tree.is_classifier else tree.targets
        if 1 < len(tree.targets) == self.targets[0].width and not tree.is_classifier:
            targets = tuple(map(Target, self.targets[0].class_names))  # a margin for each class
        elif tree.about.leaves == "prediction" and any(own.format for own in self.targets):
            pairs = zip(targets, self.targets, strict=True)
            targets = tuple(replace(own, format=whole.format) for own, whole in pairs)
        shared = {"schema": self.schema, "verdict": self.verdict}
        return tree.relabelled(targets=targets, about=about, **shared)

    def own_notes(self, at: int) -> tuple[Note, ...]:
        """A member's notes, without those on its part in the whole."""
        about = self[at].about
        added = self._part_notes(at, about.leaves == "margin")
        return tuple(note for note in about.notes if note not in added)

    def _part_notes(self, at: int, is_margin: bool) -> list[Note]:
        rule, formula = self.combining, self.formula
        for trees, own in self._fold_rules:
            if at in trees:
                rule, at = own, at - trees.start
                formula = Note("uncalibrated_formula", (own.link, float(own.scale), own.divisor))
                break
        return [*rule.notes(at, is_margin, formula), *self.further_notes]

    @property
    def further_notes(self) -> list[Note]:
        """What follows the link, and any cut-off."""
        rule = self.combining
        notes = [Note("folds", (len(rule.folds),))] * bool(rule.folds)
        notes += [Note("inverse")] * bool(rule.inverse)
        return notes + ([rule.cutoff.note(self.targets[0].class_names)] if rule.cutoff else [])

    def _caption(self, at: int) -> tuple[Note, ...]:
        rule = self.combining
        parts = [Note("member", (at, len(self), self.source))]
        if len(rule.folds) > 1:
            parts += (Note("fold", (n,)) for n, own in enumerate(self._fold_rules) if at in own[0])
        if rule.rounds:
            parts.append(Note("round", (rule.rounds[at],)))
        if rule.columns and (self.is_classifier or len(rule.base) > 1):
            kind = "class" if self.is_classifier and len(self.targets) == 1 else "output"
            parts.append(Note(kind, self._names_of_column(rule.columns[at])[:1]))
        return tuple(parts)

    @cached_property
    def formula(self) -> Note:
        """What the output is, in terms of the raw score."""
        rule = self.combining
        is_share = self.is_classifier and not (self.is_binary and rule.link in ("identity", "step"))
        output = "probability" if is_share else "output" if self.is_classifier else "prediction"
        output = "anomaly" if rule.link == "isolation" else output
        if self.has_further_step:
            output = (
                "transformed" if rule.inverse else "pooled" if rule.folds[1:] else "uncalibrated"
            )
        return Note(f"{output}_formula", (rule.link, float(rule.scale), rule.divisor))

    @property
    def trees(self) -> Self:
        return self

    @property
    def cutoff(self) -> Cutoff | None:
        return self.combining.cutoff

    @property
    def has_further_step(self) -> bool:
        return bool(self.combining.folds or self.combining.inverse)

    @property
    def gives_probabilities(self) -> bool:
        link = self.combining.link
        is_bare = link == "isolation" or (self.is_binary and link in ("identity", "step"))
        return self.is_classifier and (bool(self.combining.folds) or not is_bare)

    @property
    def is_plain_sum(self) -> bool:
        rule = self.combining
        return rule.method == "sum" and rule.link == "identity" and not self.has_further_step

    @cached_property
    def _fold_rules(self) -> list[tuple[range, Combining]]:
        return self.combining.by_fold()

    @cached_property
    def folds(self) -> list[Self]:
        """The classifiers whose answers are calibrated and averaged."""
        return [
            replace(self, combining=rule, convert=partial(self._member_among, trees))
            for trees, rule in self._fold_rules
        ]

    def _member_among(self, trees: range, at: int) -> Tree:
        return self[trees[at]].with_about(notes=self.own_notes(trees[at]))

    @property
    def is_binary(self) -> bool:
        """Whether each target has two classes that one column of the raw score decides."""
        has_two = self.is_classifier and self.targets[0].width == 2
        return has_two and len(self.combining.base) == len(self.targets)

    def for_kind(self, kind: RowKind) -> Self:
        if (schema := schema_for(self.schema, kind)) is self.schema:
            return self
        return replace(self, schema=schema, convert=lambda at: self[at].for_kind(kind, schema))

    def _routers_for(self, rows: Rows) -> list[Router]:
        key = rows.kind, (are_many := len(rows) > FEW_ROWS), are_many and rows.has_gaps
        if key not in self._routers:
            runs = runs_for(self.for_kind(rows.kind) if any(rows.kind) else self, *key[1:])
            self._routers[key] = [self.router_of(run, rows.kind) for run in runs]
        routers: list[Router] = self._routers[key]
        return routers

    def routes(self, X: Any) -> Iterator[Ints]:
        """What ``route`` gives for each tree in turn."""
        rows = self.encode(X).by_column(self.used_features)
        return chain.from_iterable(own(rows, strict=True) for own in self._routers_for(rows))

    def refused(self, rows: Rows) -> Ints:
        """The positions of the rows that some tree would refuse."""
        return np.unique(np.concatenate([own.refused(rows) for own in self._routers_for(rows)]))

    def apply(self, X: Any) -> Ints:
        """Each row's leaf id in each tree: a row for a row, a column for a tree."""
        pairs = zip(self, self.routes(X), strict=True)
        return np.column_stack([tree.ids[ends] for tree, ends in pairs])

    def contribution(self, at: int) -> tuple[slice, Floats]:
        """The columns of the raw score that a tree feeds, and what each of its nodes adds."""
        tree, rule = self._member(at), self.combining
        value, weight = tree.value, rule.weights[at]
        if rule.method == "vote":
            chosen = tree.class_of()[:, np.newaxis] == np.arange(len(rule.base))
            value = np.where(chosen, 1.0, -1 / max(len(rule.base) - 1, 1))
        start = rule.columns[at] if rule.columns else 0
        return slice(start, start + value.shape[1]), value if weight == 1 else weight * value

    def predict_raw(self, X: Any) -> Floats:
        """The score before the link, with a column for each class or output."""
        rule = self.combining
        if rule.refusal:
            raise ModelError(rule.refusal)
        routes = enumerate(self.routes(rows := self.encode(X)))
        if rule.method == "median":
            leaves = np.column_stack([self[at].prediction(ends) for at, ends in routes])
            return weighted_median(leaves, np.array(rule.weights))[:, np.newaxis]
        raw = np.full((len(rows), len(rule.base)), rule.base, np.float64)
        for at, ends in routes:
            columns, added = self.contribution(at)
            raw[:, columns] += added.take(ends, axis=0)
        return raw

    def columns_of(self, target: int) -> range:
        """The columns of the raw score that belong to a target."""
        widths = [1 if self.is_binary else each.width for each in self.targets]
        return range(sum(widths[:target]), sum(widths[: target + 1]))

    def _by_target(self, columns: Floats) -> list[Floats]:
        starts = [self.columns_of(target).start for target in range(1, len(self.targets))]
        return np.split(columns, starts, axis=1)

    def raw_by_fold(self, X: Any) -> Floats:
        """What ``prediction`` and ``probabilities`` take: the raw score, or several folds' own."""
        if len(self.folds) < 2:
            return self.predict_raw(X)
        rows = self.encode(X).by_column(self.used_features)
        return np.hstack([fold.predict_raw(rows) for fold in self.folds])

    def predict(self, X: Any) -> Array:
        return self.prediction(self.raw_by_fold(X))

    def prediction(self, raw: Floats) -> Array:
        """What the model predicts for these raw scores."""
        rule = self.combining
        if not self.is_classifier:
            output = along(rule.inverse, rule.linked(raw)) if rule.inverse else rule.linked(raw)
            return output[:, 0] if output.shape[1] == 1 else output
        if rule.cutoff or rule.folds:
            by_score = rule.cutoff and rule.cutoff.score is not None
            answers = rule.response(raw) if by_score else np.asarray(self.probabilities(raw))
            chosen = rule.cutoff.chosen(answers) if rule.cutoff else answers.argmax(axis=1)
            return label_array(self.targets[0].classes or ())[chosen]
        passes, columns = np.greater_equal if rule.tie_to_second else np.greater, []
        for target, own in zip(self.targets, self._by_target(raw), strict=True):
            if self.is_binary:
                chosen = passes(own[:, 0], rule.threshold).astype(np.intp)
            else:
                chosen = (own / rule.divisor).argmax(axis=1)
            columns.append(label_array(target.classes or ())[chosen])
        return columns[0] if len(columns) == 1 else np.column_stack(columns)

    def predict_proba(self, X: Any) -> Floats | list[Floats]:
        """Class probabilities; a list of them if there are several targets."""
        if not self.is_classifier:
            raise ModelError(
                "This model predicts numbers, so it has no probabilities. Use predict."
            )
        if self.combining.link == "isolation":
            raise ModelError(
                "An isolation forest gives scores, not probabilities. Use predict, or "
                "model.combining.linked(model.predict_raw(X)) for the scores."
            )
        return self.probabilities(self.raw_by_fold(X))

    def probabilities(self, raw: Floats) -> Floats | list[Floats]:
        if self.folds:
            return self._calibrated(raw)
        shares = self._by_target(self.combining.linked(raw))
        if self.is_binary:
            shares = [np.hstack([1 - second, second]) for second in shares]
        return shares[0] if len(shares) == 1 else shares

    def _calibrated(self, raw: Floats) -> Floats:
        rule = self.combining
        assert raw.shape[1] == len(rule.folds) * len(rule.base), "it takes raw_by_fold's scores"
        total = np.zeros((len(raw), self.targets[0].width))
        parts = zip(self.folds, rule.folds, np.hsplit(raw, len(rule.folds)), strict=True)
        for model, (_, _, calibration, *_), own in parts:
            read = model.combining.response if calibration.reads == "score" else model.probabilities
            total += calibration.of(np.asarray(read(own)))
        return total / len(rule.folds)

    def relabelled(self, **changes: Any) -> Self:
        """A copy with some fields changed. If its trees route alike, it shares the routers."""
        twin = replace(self, **changes)
        if twin.schema is self.schema and changes.keys() <= {"schema", "targets", "verdict"}:
            vars(twin)["_routers"] = self._routers
        return twin

    def with_verdict(self, verdict: Verdict) -> Self:
        """A verdict keeps the model that it judges, so the two convert each tree only once."""
        twin = replace(self, verdict=verdict, convert=self.__getitem__)
        vars(twin)["_routers"] = self._routers
        vars(twin)["_new_member"] = lambda at: self._member(at).relabelled(verdict=verdict)
        return twin

    def without_spare_names(self) -> Self:
        trees = fewer_names(self.schema, list(self))
        return replace(self, schema=trees[0].schema, convert=trees.__getitem__)

    def _written(self) -> dict[str, Any]:
        """The ensemble gives its members their captions, some notes, and their classes."""
        trees = []
        for at, tree in enumerate(self):
            own = {} if tree.is_classifier else {"targets": codec_of(Targets).write(tree.targets)}
            about = replace(tree.about, caption=(), notes=self.own_notes(at))
            trees.append(own | write_tree(tree, about))
        rule = codec_of(Combining).write(self.combining)
        return {"source": self.source, "combining": rule, "trees": trees}


Model = Tree | Ensemble
Member = int | tuple[int, Any] | None


def member(model: Model, tree: Member) -> Tree:
    """The tree that the option ``tree`` names: the first, if it names none."""
    if isinstance(model, Ensemble):
        return model[0 if tree is None else tree]
    if tree not in (None, 0):
        raise OptionError(f"tree is {tree!r}, but the model is a single tree. Leave it out.")
    return model
