"""Choosing a slice in which most rows lie, so that its regions speak for the points on them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import numpy as np

from treeviz.analysis.plane.predictors import BlackBox, has_route, outcomes_of_nodes, predictions
from treeviz.analysis.plane.slices import Slice, by_importance, readers_of, span_of, typical
from treeviz.errors import DataError
from treeviz.model import Feature, Model, Tree
from treeviz.model.arrays import Floats, Ints
from treeviz.model.encoding import Rows, encode_column
from treeviz.model.labels import Label, label_array

NEAR = 0.05  # of the predictions' range: an ensemble's rows hardly ever match a slice exactly
MOST_ROWS = 300
MOST_TRIED = 6  # features for the axes, features to hold elsewhere, and categories of each
WORTH = 0.03  # of the rows, which a change from the usual choice must gain
Held = dict[int, Label]


def best_slice(plane: Slice, rows: Rows, output: int, may_turn: bool) -> Slice:
    """With other held values, and if it ``may_turn`` other axes, where they suit more rows."""
    model, axes = plane.model, [span.index for span in plane.spans]
    if isinstance(model, BlackBox) or not plane.held:
        return plane
    drawn = np.random.default_rng(0).choice(len(rows), min(len(rows), MOST_ROWS), replace=False)
    some = Rows(rows.values[drawn], rows.position)
    some = Rows(some.values[has_route(model, some)], rows.position)
    if not len(some):
        return plane
    columns = {own: readers_of(model, own) for own in by_importance(model)[: 2 * MOST_TRIED]}
    free = [own for own in columns if own not in plane.given]

    def holding(feature: int, value: Label) -> Held:
        return dict.fromkeys(columns[feature], value)

    def tuned(held: Held) -> Held:
        # Only so many, since the plot must state each one that is moved.
        most = max(MOST_TRIED - len(plane.given), 0)
        for feature in [own for own in free if own in held][:most]:
            values = _alternatives(model.schema[feature], some.column(feature))
            options = [held, *(held | holding(feature, value) for value in values)]
            held = options[trial.best(options)]
        return held

    with suppress(DataError):  # an ensemble has no route for some value that was tried
        trial, usual = _Trial(model, some, output), dict(plane.held)
        held = tuned(usual)
        if may_turn and set(axes) <= set(free):
            for axis in axes:
                usual = holding(axis, typical(model.schema[axis], rows.column(axis))) | usual
            pairs = [axes, *map(list, combinations(free[:MOST_TRIED], len(axes)))]
            plotted = [{each for axis in pair for each in columns[axis]} for pair in pairs]
            options = [{f: usual[f] for f in usual if f not in own} for own in plotted]
            if best := trial.best(options):
                rival = tuned(options[best])
                if trial.best([held, rival]):
                    axes, held = pairs[best], rival
        spans = {span.index: span for span in plane.spans}
        turned = tuple(spans.get(axis) or span_of(model, axis, rows.column(axis)) for axis in axes)
        first = {feature: held[feature] for feature in plane.given}
        return replace(plane, spans=turned, held=first | held)
    return plane


def _alternatives(feature: Feature, values: Floats) -> list[Label]:
    """The commonest categories, or the middle of each third of the numbers."""
    if feature.categories is None:
        thirds = np.array_split(np.sort(values[np.isfinite(values)]), 3)
        return [typical(feature, third) for third in thirds if len(third)]
    codes, counts = np.unique(values[values >= 0].astype(np.intp), return_counts=True)
    commonest = codes[np.argsort(-counts, kind="stable")][:MOST_TRIED]
    return [feature.categories[code] for code in commonest]


class _Trial:
    """Tries held values on some rows, to see how many keep the answers of their own values."""

    def __init__(self, model: Model, rows: Rows, output: int) -> None:
        self._model, self._rows, self._output = model, rows, output
        self._ends, self._answers = self._ask(rows)
        self._slack = 0 if model.is_classifier else NEAR * np.ptp(self._answers)
        self._shares: dict[tuple[tuple[int, Label], ...], float] = {}

    def best(self, options: Sequence[Held]) -> int:
        """The first, unless another suits clearly more rows."""
        keys = [tuple(held.items()) for held in options]
        if self._shares.get(keys[0], 0) + WORTH > 1:
            return 0
        if new := [key for key in dict.fromkeys(keys) if key not in self._shares]:
            self._shares.update(zip(new, self._kept([*map(dict, new)]).tolist(), strict=True))
        shares = np.array([self._shares[key] for key in keys])
        return int(shares.argmax()) if shares.max() >= shares[0] + WORTH else 0

    def _kept(self, options: Sequence[Held]) -> Floats:
        model, rows = self._model, self._rows
        values = np.tile(rows.values.astype(np.float64), (len(options), 1, 1))
        for own, held in zip(values, options, strict=True):
            for feature in held.keys() & model.used_features:
                code = encode_column(model.schema[feature], label_array([held[feature]]))
                own[:, rows.position[feature]] = code
        ends, answers = self._ask(Rows(values.reshape(-1, values.shape[-1]), rows.position))
        kept = 1.0 * (np.abs(answers - self._answers) <= self._slack)
        if ends is not None:  # a region of the wrong colour misleads more than one of another leaf
            kept = (ends == self._ends) / 3 + kept * 2 / 3
        return np.asarray(kept.mean(axis=1))

    def _ask(self, rows: Rows) -> tuple[Ints | None, Floats]:
        """A lone tree's leaves, and the answers. Each has a line for each copy of the rows."""
        model, shape = self._model, (-1, len(self._rows))
        if not isinstance(model, Tree):
            return None, predictions(model, rows, self._output).reshape(shape)
        ends = model.route(rows, strict=False)
        answers = outcomes_of_nodes(model, ends, self._output).value
        return ends.reshape(shape), answers.reshape(shape)
