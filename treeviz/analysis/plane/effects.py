"""Partial dependence: the model's answers when one feature is set alike in every row."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treeviz.analysis.plane.predictors import (
    AnyModel,
    BlackBox,
    has_route,
    outputs_of,
    outputs_of_nodes,
    outputs_of_raw,
    predictions,
)
from treeviz.analysis.plane.regions import edges_along, middles_of
from treeviz.analysis.plane.slices import Limits, Slice, Span, readers_of, span_of
from treeviz.analysis.plane.views import require_free_features, sampled_rows
from treeviz.data import Binding
from treeviz.model import Ensemble, Model, Tree
from treeviz.model.arrays import Bools, Floats, Ints
from treeviz.model.encoding import Rows, encode_column

MOST_STEPS = 512
MOST_ASKED = 48  # steps, where each costs a prediction of every row
MOST_CATEGORIES = 20
MOST_CLASSES = 12
BAND = 0.1, 0.9
TAIL = 0.01  # of the rows at each end, which the axis need not reach
CELLS_AT_ONCE = 6_000_000
BINS, FEW_VALUES = 40, 12


class Effect(NamedTuple):
    """The places are the steps between ``edges``, and after them those that are ``named``."""

    model: AnyModel
    output: int
    span: Span
    edges: Floats  # empty for categories
    named: Floats  # categories' codes, UNSEEN, or NaN for a missing value
    columns: list[int]  # the classes, by position; [0] for a number
    mean: Floats  # by place and column; NaN where some row would have no route
    band: Floats | None  # by end and place, if there is one column
    average: Floats  # of the rows as they are, by column
    bins: Floats  # their edges; empty for categories
    counts: Ints  # the rows in each
    named_counts: Ints
    is_exact: bool
    n_rows: int
    n_unplaced: int  # rows beyond the axis, or of a category that has no place
    n_unrouted: int
    n_all: int


def effect_of(
    binding: Binding[AnyModel],
    feature: int,
    most_rows: int,
    event: int | None = None,
    output: int = 0,
    limits: Limits = None,
    least: int = 1,  # rows of a category that has a place
) -> Effect:
    require_free_features(binding.model)
    model, rows = sampled_rows(binding, most_rows, [feature])
    kept, values = has_route(model, rows), _as_given(model, rows, feature)
    if 2 * kept.sum() < len(rows):
        predictions(model, rows, output)  # fails, and names a row and the cause
    readers = readers_of(model, feature)
    read = sorted({*model.used_features, feature})
    rows, values = Rows(rows.values[kept], rows.position).by_column(read), values[kept]
    is_swept = _can_be_swept(model)
    span, edges, is_exact = _span(model, feature, values, limits), np.empty(0), True
    if not span.slots:
        plane = Slice(model, (span,), {})
        edges, is_exact = edges_along(plane, span, MOST_STEPS if is_swept else MOST_ASKED)
        if span.levels:  # a step right on a whole number would not show which side it is on
            edges = np.unique(np.floor(edges) + 0.5)
    firsts, sizes = _named(values, span, least)
    middles = middles_of(np.column_stack([edges[:-1], edges[1:]]))
    if isinstance(model, BlackBox) and span.is_whole:
        middles = middles.round()
    settings = {}
    for reader in readers:  # a named place is read as a row that holds it is
        steps = middles if span.slots else encode_column(model.schema[reader], middles)
        settings[reader] = np.append(steps, rows.column(reader)[firsts])
    average = outputs_of(model, rows, output).mean(axis=0)
    likeliest = sorted(np.argsort(-average, kind="stable")[:MOST_CLASSES].tolist())
    columns = [event] if event is not None else [1] if len(average) == 2 else likeliest

    total, curves = np.zeros((len(middles) + len(firsts), len(columns))), []
    width = len(columns) if _is_linear(model) else sum(each.width for each in model.targets)
    for block in _blocks(rows, len(total) * width):
        if is_swept and not isinstance(model, BlackBox):
            answers = _swept(model, block, settings, middles, output, columns)
        else:
            answers = _asked(model, block, settings, output)[..., columns]
        total += answers.sum(axis=1)
        curves += [answers[..., 0]] * (len(columns) == 1)
    band = np.quantile(np.hstack(curves), BAND, axis=1) if curves else None
    bins = _bins(span, values)
    counts = np.histogram(values, bins)[0] if len(bins) else sizes[:0]
    return Effect(
        model=model,
        output=output,
        span=span,
        edges=edges,
        named=values[firsts],
        columns=columns,
        mean=total / len(rows),
        band=band,
        average=average[columns],
        bins=bins,
        counts=counts,
        named_counts=sizes,
        is_exact=is_exact,
        n_rows=len(rows),
        n_unplaced=len(rows) - int(counts.sum() + sizes.sum()),
        n_unrouted=len(kept) - len(rows),
        n_all=binding.data.count() if binding.data else 0,
    )


def _can_be_swept(model: AnyModel) -> bool:
    """The trees must add up, and rounding in that sum must not tip a tie between bare labels."""
    if isinstance(model, BlackBox) or any(tree.splits.stand_ins for tree in model.trees):
        return False
    if isinstance(model, Tree):
        return True
    return model.gives_probabilities if model.is_classifier else model.combining.method != "median"


def _is_linear(model: AnyModel) -> bool:
    """Whether each class's probability is a sum by itself, so that the others can be left out."""
    if not isinstance(model, Ensemble):
        return isinstance(model, Tree)
    is_whole = not (model.is_binary or model.combining.columns or model.targets[1:])
    return model.gives_probabilities and model.is_plain_sum and is_whole


def _as_given(model: AnyModel, rows: Rows, feature: int) -> Floats:
    """A feature's values, with the gaps that the model fills and without those that it makes."""
    assert rows.source and rows.located
    plain = replace(model.schema[feature], fill=None, also_missing=None)
    return encode_column(plain, rows.source.read(rows.located[feature]))


def _span(model: AnyModel, feature: int, values: Floats, limits: Limits) -> Span:
    """A few far values would squeeze the rest into a corner."""
    finite = values[np.isfinite(values)]
    span = span_of(model, feature, finite, limits)
    if span.levels or not len(finite):
        return span
    low, high = np.quantile(finite, [TAIL, 1 - TAIL], method="nearest")
    if 0 < high - low < 0.6 * np.ptp(finite):
        finite = finite[(low <= finite) & (finite <= high)]
    return span_of(model, feature, finite, limits)


def _bins(span: Span, values: Floats) -> Floats:
    """Rounded values lie on a grid. Bins of unequal parts of it would show false gaps and peaks.

    ``Bins`` would not do: it has only a summary of the values, and puts far ones in its end bins.
    """
    distinct = np.unique(values[(span.low <= values) & (values <= span.high)])
    if span.levels or len(distinct) < FEW_VALUES:
        return np.linspace(span.low, span.high, 0 if span.slots else 1 + (span.levels or BINS))
    grid = np.quantile(np.diff(distinct), 0.5, method="lower")
    even = (span.high - span.low) / BINS
    size = max(even - even % grid, grid)
    edges = np.arange(distinct[0] - grid / 2, span.high + size, size)
    return np.unique(edges.clip(span.low, span.high))


def _named(values: Floats, span: Span, least: int) -> tuple[Ints, Ints]:
    """For the commonest categories and then for gaps: a row that has it, and how many do."""
    codes, firsts, sizes = np.unique(values, return_index=True, return_counts=True)
    is_gap = np.isnan(codes)
    eligible = np.flatnonzero(~is_gap & (sizes >= least) & bool(span.slots))
    commonest = eligible[np.argsort(-sizes[eligible], kind="stable")[:MOST_CATEGORIES]]
    order = np.append(commonest[np.argsort(span.places(codes[commonest]))], np.flatnonzero(is_gap))
    return firsts[order], sizes[order]


def _blocks(rows: Rows, cells_a_row: int) -> Iterator[Rows]:
    size = max(1, CELLS_AT_ONCE // max(cells_a_row, 1))
    for start in range(0, len(rows), size):
        yield Rows(rows.values[start : start + size], rows.position)


def _asked(model: AnyModel, rows: Rows, settings: dict[int, Floats], output: int) -> Floats:
    """The answers by place, row and column, from one prediction for each place."""
    answers = []
    for setting in zip(*settings.values(), strict=True):
        values = rows.values.copy("F")
        values[:, rows.position[list(settings)]] = setting
        answers.append(outputs_of(model, Rows(values, rows.position), output))
    return np.array(answers).reshape(-1, len(rows), model.targets[output].width)


def _swept(
    model: Model,
    rows: Rows,
    settings: dict[int, Floats],
    middles: Floats,
    output: int,
    wanted: list[int],
) -> Floats:
    """The same answers. A row is sent down a tree again only at a place where its leaf changes."""
    n_places = len(next(iter(settings.values())))
    # Past a place that is read as a category or a gap, no cut tells where a leaf changes.
    is_odd = np.ones(n_places + 1, bool)
    is_odd[: len(middles)] = np.any(
        [own[: len(middles)] != middles for own in settings.values()], 0
    )
    odd, places = np.flatnonzero(is_odd), np.arange(n_places)
    furthest = np.where(is_odd[:-1], places + 1, odd[np.searchsorted(odd, places)])
    base, parts = _parts(model, output, wanted)
    changes, lost = np.zeros((n_places + 1, len(rows), len(base))), np.zeros(n_places + 1)
    changes[0] = base
    by_row = np.ascontiguousarray(rows.values)
    for tree, columns, values in parts:
        values = np.nan_to_num(values)
        is_asked, until = _reach(tree, list(settings))
        until_place = np.searchsorted(middles, until, side="right")
        active, place = np.arange(len(rows) * bool(n_places)), np.zeros(len(rows), np.intp)
        before = np.zeros((len(rows), values.shape[1]))
        while len(active):
            changed = Rows(by_row.take(active, axis=0), rows.position)
            for reader, own in settings.items():
                changed.values[:, rows.position[reader]] = own[place]
            ends = tree.route(changed, strict=False)
            now = values.take(ends, axis=0)
            changes[place, active, columns] += now - before
            ahead = until_place[ends].clip(place + 1, furthest[place])
            ahead[~is_asked[ends]] = n_places
            if not tree.shape.is_leaf[ends].all():
                refused = tree.refused(changed)
                np.add.at(lost, place[refused], 1)
                np.add.at(lost, ahead[refused], -1)
            going = np.flatnonzero(ahead < n_places)
            active, place, before = active[going], ahead[going], now[going]
    answers = np.cumsum(changes, axis=0, out=changes)[:-1]
    if isinstance(model, Ensemble) and not _is_linear(model):
        flat = answers.reshape(-1, len(base))
        flat = outputs_of_raw(model, flat, output)[:, wanted] if n_places else flat
        answers = flat.reshape(n_places, len(rows), len(wanted))
    answers[np.cumsum(lost)[:-1] > 0] = np.nan
    return answers


def _parts(
    model: Model, output: int, wanted: list[int]
) -> tuple[Floats, Iterator[tuple[Tree, slice, Floats]]]:
    """Where the scores start, and for each tree the columns that it feeds and what nodes add."""
    if isinstance(model, Tree):
        values = outputs_of_nodes(model, output)[:, wanted]
        return np.zeros(len(wanted)), iter([(model, slice(None), values)])
    if _is_linear(model):
        linked, added = model.combining.linked, map(model.contribution, range(len(model)))
        shares = (
            (tree, slice(None), linked(own[:, wanted]))
            for tree, (_, own) in zip(model, added, strict=True)
        )
        return linked(np.take(model.combining.base, wanted)), shares
    folds, width = model.folds if model.folds[1:] else [model], len(model.combining.base)

    def parts() -> Iterator[tuple[Tree, slice, Floats]]:
        for turn, fold in enumerate(folds):  # side by side, as in ``raw_by_fold``
            for at, tree in enumerate(fold):
                fed, values = fold.contribution(at)
                yield tree, slice(turn * width + fed.start, turn * width + fed.stop), values

    return np.concatenate([fold.combining.base for fold in folds]), parts()


def _reach(tree: Tree, readers: list[int]) -> tuple[Bools, Floats]:
    """For each node: whether the way there reads the column, and the most that it lets through."""
    is_asked, until = np.zeros(tree.n_nodes, bool), np.full(tree.n_nodes, np.inf)
    end = tree.shape.end
    for node in np.flatnonzero(np.isin(tree.splits.feature, readers)).tolist():
        is_asked[node : end[node]] = True
        low_side = until[node + 1 : end[node + 1]]
        np.fmin(low_side, tree.splits.cut[node], out=low_side)
    return is_asked, until
