"""A small change to a row that takes an ensemble's answer across its threshold.

The smallest would need a search of all trees at once. So one column moves at a time, wherever it
gains most, and once the answer has changed each is drawn back as far as it can go.
"""

import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from treeviz.analysis.events import Event
from treeviz.analysis.explaining.change import is_whole, sharing_columns, sides
from treeviz.analysis.explaining.scores import Routed, codes_of
from treeviz.errors import DataError
from treeviz.model import Ensemble
from treeviz.model.arrays import Bools, Floats
from treeviz.model.encoding import encode_column

MOST_TRIED = 40  # columns: those that the row's paths ask about most
MOST_CHANGED = 6
FINE, COARSE = 200, 20  # values tried for a column when it is drawn back, and before that
JUMP = 0.5  # the distance to another category, or from a missing value
State = dict[int, int]  # for each changed column's first feature, which of its values it has


class Choices(NamedTuple):
    """The values that a column may take."""

    values: list[Any]
    distances: Floats  # the share of the model's splits on the column that are crossed
    encoded: dict[int, Floats]  # for each feature that reads the column


def small_change(
    routed: Routed, target: int, event: Event | None, fixed: Collection[int]
) -> dict[int, Any] | None:
    """New values by feature. The model has been seen to give the changed row another answer."""
    search = _Search(routed, target, event, fixed)
    state = search.crossed()
    if state is None:
        return None
    before = None
    while state != before:
        before = state
        for column in sorted(state, key=lambda own: -search.distance({own: before[own]})):
            state = search.drawn_back(state, column)
    return {column: search.choices[column].values[at] for column, at in state.items()}


class _Search:
    def __init__(
        self, routed: Routed, target: int, event: Event | None, fixed: Collection[int]
    ) -> None:
        model, row = routed.model, routed.rows.by_column(routed.model.used_features)
        assert isinstance(model, Ensemble), "a tree's smallest change is found exactly"
        self._model, self._row, self._target, self._event = model, row, target, event
        self._own = routed.codes(target, event).item()
        ends = zip(model, routed.ends, strict=True)
        asked = [tree.splits.feature[tree.shape.path(end.item())] for tree, end in ends]
        times = np.bincount(np.concatenate(asked) + 1, minlength=len(model.schema) + 1)[1:]
        groups = {tuple(own) for own in sharing_columns(model).values() if {*own}.isdisjoint(fixed)}
        ranked = sorted(groups, key=lambda own: (-times[list(own)].sum(), own))[:MOST_TRIED]
        features = np.concatenate([tree.splits.feature for tree in model])
        cuts = np.concatenate([tree.splits.cut for tree in model])
        self.choices: dict[int, Choices] = {}
        for group in ranked:
            first = min(group, key=lambda at: model.schema[at].categories is None)
            # Another feature may be unable to read the first one's categories as numbers.
            with suppress(DataError):
                own = cuts.compress(features == first)
                self.choices[first] = _choices(model, first, group, row.column(first).item(), own)

    def distance(self, state: State) -> float:
        return sum(self.choices[column].distances.item(at) for column, at in state.items())

    def crossed(self) -> State | None:
        state: State = {}
        for _ in range(2 * MOST_CHANGED):
            columns = self.choices if len(state) < MOST_CHANGED else state
            trials = [state, *(state | {own: at} for own in columns for at in self._coarse(own))]
            has_crossed, progress = self._tried(trials)
            if has_crossed.any():
                return self._nearest(trials, has_crossed)
            gains, distances = progress - progress[0], np.array([*map(self.distance, trials)])
            if not gains.max() > 0:
                break
            # Going far for the last little gain would leave an outlandish value.
            merits = gains / gains.max() - 0.5 * (distances - distances[0])
            state = trials[np.where(gains > 0, merits, -np.inf).argmax()]
        return None

    def drawn_back(self, state: State, column: int) -> State:
        distances = self.choices[column].distances
        nearer = np.flatnonzero(distances < distances[state[column]]).tolist()
        without = {own: at for own, at in state.items() if own != column}
        trials = [state, without, *(state | {column: at} for at in nearer)]
        return self._nearest(trials, self._tried(trials)[0])

    def _nearest(self, trials: list[State], has_crossed: Bools) -> State:
        found = (trials[at] for at in np.flatnonzero(has_crossed))
        return min(found, key=lambda state: (len(state), self.distance(state)))

    def _coarse(self, column: int) -> list[int]:
        values = self.choices[column].values
        is_ordered = self._model.schema[column].categories is None
        return _spread(len(values), COARSE if is_ordered else FINE)

    def _tried(self, trials: list[State]) -> tuple[Bools, Floats]:
        """Which trials get another answer, and a score that rises towards that."""
        model, values = self._model, np.tile(self._row.values, (len(trials), 1))
        for own, state in zip(values, trials, strict=True):
            for column, at in state.items():
                for feature, encoded in self.choices[column].encoded.items():
                    own[self._row.position[feature]] = encoded[at]
        rows, is_answered = replace(self._row, values=values), np.ones(len(trials), bool)
        try:
            raw = model.raw_by_fold(rows)
        except DataError:  # some meet a split that has no branch for them
            is_answered[model.refused(rows)] = False
            values[~is_answered] = self._row.values
            raw = model.raw_by_fold(rows)
        codes = codes_of(model, raw, self._target, self._event)
        has_crossed = sides(codes, self._event) != sides(np.array(self._own), self._event)
        return has_crossed, np.where(is_answered, self._progress(raw), -np.inf)

    def _progress(self, raw: Floats) -> Floats:
        """From the raw scores, since probabilities are flat far from the threshold."""
        model, own = self._model, self._own
        pooled = raw.reshape(len(raw), -1, len(model.combining.base)).sum(axis=1)
        scores = pooled[:, model.columns_of(self._target)]
        if model.is_binary:
            return np.asarray(-scores[:, 0] if own else scores[:, 0])
        code = self._event.position if self._event else own
        lead = scores[:, code] - np.delete(scores, code, axis=1).max(axis=1, initial=-1e300)
        return np.asarray(-lead if code == own else lead)


def _choices(
    model: Ensemble, first: int, group: Sequence[int], now: float, cuts: Floats
) -> Choices:
    if (categories := model.schema[first].categories) is None:
        values, distances = _numbers(model, first, now, cuts)
    else:
        values, distances = list(categories), np.full(len(categories), JUMP)
    column = np.fromiter(values, object, len(values))
    return Choices(values, distances, {at: encode_column(model.schema[at], column) for at in group})


def _numbers(model: Ensemble, feature: int, now: float, cuts: Floats) -> tuple[list[Any], Floats]:
    """Short numbers just across the model's cuts, and how far each is."""
    cuts = np.sort(cuts[abs(cuts) < 1e38])
    if not len(cuts):
        return [], cuts
    size = np.ptp(np.quantile(cuts, [0.1, 0.9])) or abs(cuts).max()
    places = 2 - math.floor(math.log10(size)) if size > 1e-30 else 2
    if is_whole(model, feature, now):
        places = 0 if model.schema[feature].clock else min(places, 0)
    some = np.unique(cuts)
    some = some if len(some) <= FINE else cuts[_spread(len(cuts), FINE)]
    steps = np.floor(some * 10.0**places) + ~(some < now)
    steps = np.append(steps, steps[:1] - 1) if math.isnan(now) else steps
    numbers = np.unique([round(step / 10.0**places, places) for step in steps.tolist()])
    start = len(cuts) / 2 if math.isnan(now) else np.searchsorted(cuts, now)
    distances = abs(np.searchsorted(cuts, numbers) - start) / len(cuts) + JUMP * math.isnan(now)
    return [int(own) if own.is_integer() else own for own in numbers.tolist()], distances


def _spread(count: int, most: int) -> list[int]:
    """Evenly spaced positions, with the first and the last."""
    return list(np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist())
