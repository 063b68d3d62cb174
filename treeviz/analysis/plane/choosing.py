"""Choosing a slice in which most rows lie, so that its regions speak for the points on them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import numpy as np

from treeviz.analysis.plane.predictors import BlackBox, has_route, predictions
from treeviz.analysis.plane.slices import Slice, by_importance, span_of, twins, typical
from treeviz.errors import DataError
from treeviz.model import Feature, Model, Tree
from treeviz.model.arrays import Array, Bools, Floats
from treeviz.model.encoding import Rows, encode_column
from treeviz.model.labels import Label, label_array

NEAR = 0.05  # of the predictions' range: an ensemble's rows hardly ever match a slice exactly
MOST_ROWS = 300
MOST_TRIED = 6  # features for the axes, features to hold elsewhere, and categories of each
WORTH = 0.03  # of the rows, which a change from the usual choice must gain
Held = dict[int, Label]


def fullest(plane: Slice, rows: Rows, output: int, may_turn: bool) -> Slice:
    """With other held values, and if it ``may_turn`` other axes, where they suit more rows."""
    model, axes = plane.model, [span.index for span in plane.spans]
    if isinstance(model, BlackBox) or not plane.held:
        return plane
    drawn = np.random.default_rng(0).choice(len(rows), min(len(rows), MOST_ROWS), replace=False)
    some = Rows(rows.values[drawn], rows.position)
    some = Rows(some.values[has_route(model, some)], rows.position)
    if not len(some):
        return plane
    ranked, used = by_importance(model), model.used_features
    columns = {own: [own, *twins(model.schema, own, used)] for own in ranked[: 2 * MOST_TRIED]}
    free = [own for own in columns if own not in plane.given]

    def holding(feature: int, value: Label) -> Held:
        return dict.fromkeys(columns[feature], value)

    def tuned(held: Held) -> Held:
        # Only so many, since the plot must state each one that is moved.
        most = max(MOST_TRIED - len(plane.given), 0)
        for feature in [own for own in free if own in held][:most]:
            values = _alternatives(model.schema[feature], some.column(feature))
            options = [held, *(held | holding(feature, value) for value in values)]
            held = options[_best(model, some, options, output)]
        return held

    with suppress(DataError):  # an ensemble has no route for some value that was tried
        usual = dict(plane.held)
        held = tuned(usual)
        if may_turn and set(axes) <= set(free):
            for axis in axes:
                usual = holding(axis, typical(model.schema[axis], rows.column(axis))) | usual
            pairs = [axes, *map(list, combinations(free[:MOST_TRIED], len(axes)))]
            plotted = [{each for axis in pair for each in columns[axis]} for pair in pairs]
            options = [{f: usual[f] for f in usual if f not in own} for own in plotted]
            if best := _best(model, some, options, output):
                rival = tuned(options[best])
                if _best(model, some, [held, rival], output):
                    axes, held = pairs[best], rival
        spans = {span.index: span for span in plane.spans}
        turned = tuple(spans.get(axis) or span_of(model, axis, rows, None) for axis in axes)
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


def _best(model: Model, rows: Rows, options: Sequence[Held], output: int) -> int:
    """The first, unless another treats clearly more rows as their own values do."""
    values = np.tile(rows.values.astype(np.float64), (1 + len(options), 1, 1))
    for own, held in zip(values[1:], options, strict=True):
        for feature in held.keys() & model.used_features:
            code = encode_column(model.schema[feature], label_array([held[feature]]))
            own[:, rows.position[feature]] = code
    moved = Rows(values.reshape(-1, values.shape[-1]), rows.position)
    if isinstance(model, Tree):
        ends = model.route(moved, strict=False).reshape(len(values), -1)
        answers = model.class_of(output) if model.is_classifier else model.value_of(output)[:, 0]
        # A region of the wrong colour misleads more than one of another leaf.
        kept = (ends[1:] == ends[0]) / 3 + _alike(model, answers[ends]) * 2 / 3
    else:
        kept = 1.0 * _alike(model, predictions(model, moved, output).reshape(len(values), -1))
    shares = kept.mean(axis=1)
    return int(shares.argmax()) if shares.max() >= shares[0] + WORTH else 0


def _alike(model: Model, answers: Array) -> Bools:
    """Whether each later line of answers matches the first."""
    slack = 0 if model.is_classifier else NEAR * np.ptp(answers[0])
    return np.asarray(np.abs(answers[1:] - answers[0]) <= slack)
