"""From a user's arguments to the subject of a picture."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from treeviz.analysis.data.batches import Batches, Data, Table
from treeviz.analysis.data.spark_frames import SparkData, is_spark_frame
from treeviz.analysis.data.summaries import Summary, summarise
from treeviz.analysis.plane.predictors import named_after
from treeviz.analysis.trace import MOST_ROWS, Trace, trace
from treeviz.analysis.view import sizes
from treeviz.drawing.color.theme import THEMES
from treeviz.drawing.options import Options
from treeviz.drawing.subject import Siblings, Subject
from treeviz.drawing.words.numbers import number_text
from treeviz.errors import DataError, OptionError, TreevizError
from treeviz.model import Ensemble, Model, Tree
from treeviz.model.data import Columns, as_table, columns_of
from treeviz.model.ensemble import member
from treeviz.sources.loading import load

LOAD_OPTIONS = ("feature_names", "class_names", "left_when", "trust", "encoding")
MOST_CHARTS = 500  # besides those in the picture, for the page to unfold
MOST_MEMBERS_WITH_DATA = 10
MOST_ROWS_FOR_MEMBERS = 100_000

AnyModel = TypeVar("AnyModel", bound=Model)


def subject_of(source: Any, X: Any = None, y: Any = None, row: Any = None, **given: Any) -> Subject:
    loading = {name: given.pop(name) for name in LOAD_OPTIONS if name in given}
    options, model = Options.of(**given), load(source, **loading)
    if X is None and y is not None:
        raise DataError("y was given without X. Pass the rows too.")
    if options.path_only and row is None:
        raise OptionError("path_only needs a row to follow. Give one as row.")
    tree, data = member(model, options.tree), None
    if X is not None:
        tree, data = data_of(tree, X, y)
    traces = []
    if row is not None:
        row = row if isinstance(row, _Followed) else _follow(model, row, data)
        traces = row.through(tree)
    subject = Subject(tree, options, THEMES[options.theme or "light"], None, traces)
    if data is not None:
        target = model.targets[0] if data.has_answers and len(model.targets) == 1 else None
        if tree.about.leaves == "path length":
            target = None
        summary = summarise(tree, data, target, _charted(subject))
        subject = replace(
            subject, tree=_informed(subject, summary, data.target_name), summary=summary
        )
    for own in traces:
        subject = replace(subject, tree=_admitting(subject.tree, own.encoded))
    if isinstance(model, Ensemble):
        is_small = isinstance(data, Table | Batches) and data.count() <= MOST_ROWS_FOR_MEMBERS
        most = len(model) if data is None else MOST_MEMBERS_WITH_DATA if is_small else 1
        again = partial(subject_of, model, X, y, row, **given | {"root": None})
        siblings = Siblings(model.position(options.tree or 0), len(model), most, again)
        subject = replace(subject, siblings=siblings)
    subject.root, subject.palette  # noqa: B018 - a wrong root or colour is reported here, not on saving
    return subject


def data_of(model: AnyModel, X: Any, y: Any = None) -> tuple[AnyModel, Data]:
    """The model, with the table's names for its features if it had none, and the rows."""
    if isinstance(X, Data):
        return model, X
    if is_spark_frame(X):
        frame = SparkData(model, X, y)
        return cast(AnyModel, frame.model), frame
    table = Table(columns_of(X, absent=np.nan if model.schema.sparse_is_missing else 0.0), y)
    return cast(AnyModel, named_after(model, None if table.X.are_records else table.X.names)), table


class _Followed(NamedTuple):
    """The rows to follow, worked out once for all of an ensemble's members."""

    table: Any
    first: int  # the row's number, for messages
    verdicts: list[str]

    def through(self, tree: Tree) -> list[Trace]:
        try:
            traces = trace(tree, self.table, self.first)
        except DataError as error:
            raise DataError(f"The row to follow: {error}") from None
        verdicts = self.verdicts or [""] * len(traces)
        return [replace(own, verdict=said) for own, said in zip(traces, verdicts, strict=True)]


def _follow(model: Model, row: Any, data: Data | None) -> _Followed:
    first = 0
    if isinstance(row, Integral):
        if data is None:
            raise DataError(
                f"row is {row}, but there is no table in X to take it from. Pass the row's values."
            )
        row, first = data.rows([int(row)]), int(row)
    elif not isinstance(row, Columns) and len(getattr(row, "shape", ())) != 2:
        is_several = (
            isinstance(row, list)
            and row
            and isinstance(row[0], Mapping | list | tuple | np.ndarray)
        )
        row = row if is_several else as_table(row)
    return _Followed(row, first, _verdicts(model, row) if isinstance(model, Ensemble) else [])


def _verdicts(model: Ensemble, table: Any) -> list[str]:
    """Nothing, if the ensemble cannot be combined or the rows hold only one tree's features."""
    target = model.targets[0]
    with suppress(TreevizError):
        if len(model.targets) > 1 or columns_of(table).n_rows > MOST_ROWS:
            return []
        predicted = model.predict(table).tolist()
        if target.classes is None:
            return [number_text(number) for number in predicted]
        return [target.class_names[target.classes.index(label)] for label in predicted]
    return []


def _charted(subject: Subject) -> list[int]:
    if subject.options.style != "cards":
        return []
    inner = np.flatnonzero(~subject.tree.shape.is_leaf)
    largest = inner[np.argsort(-sizes(subject.tree)[inner], kind="stable")[:MOST_CHARTS]]
    return sorted({*largest.tolist(), *subject.picture_view.nodes})


def _informed(subject: Subject, summary: Summary, target_name: str | None) -> Tree:
    """The tree with what the data has shown: which features are whole, or have missing values."""
    tree, survey, changes = subject.tree, summary.survey, {}
    # A few whole rows prove little. Thresholds at halves show that the training rows were too.
    thresholds = np.where(np.isfinite(tree.splits.threshold), tree.splits.threshold, 0)
    fractional = set(tree.splits.feature[np.abs((2 * thresholds + 0.5) % 1 - 0.5) > 1e-4].tolist())
    for feature in tree.used_features:
        known = tree.schema[feature]
        changes[feature] = {
            "whole": feature not in survey.with_fractions
            and (known.whole or feature not in fractional),
            "has_missing": known.has_missing or feature in survey.with_missing,
        }
    targets = tree.targets
    if len(targets) == 1 and targets[0].name is None:
        targets = (replace(targets[0], name=target_name),)
    return tree.relabelled(schema=tree.schema.updated(changes), targets=targets)


def _admitting(tree: Tree, values: dict[int, float]) -> Tree:
    """The conditions on a followed row's path must hold for it, even with a gap or a fraction."""
    changes: dict[int, dict[str, bool]] = {}
    for feature, value in values.items():
        if np.isnan(value):
            changes[feature] = {"has_missing": True}
        elif not value.is_integer():
            changes[feature] = {"whole": False}
    return tree.relabelled(schema=tree.schema.updated(changes))
