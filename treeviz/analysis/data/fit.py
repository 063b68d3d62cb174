"""How well a model predicts some rows, as counts that add up."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from treeviz.analysis.data.batches import Batch, Data
from treeviz.analysis.data.bins import Bins, Spread
from treeviz.analysis.data.labelled import read_answers
from treeviz.analysis.overview import trees_of
from treeviz.errors import DataError
from treeviz.model import Model
from treeviz.model.arrays import Floats, Ints

RESIDUAL_BINS = 24
PREDICTION_BINS = 24


@dataclass(frozen=True)
class Confusion:
    """Rows by true class and predicted class. A label that the model lacks is the class -1."""

    counts: Counter[tuple[int, int]]

    @classmethod
    def of(cls, model: Model, output: int, batch: Batch) -> Self:
        true, predicted = (each.astype(np.intp) for each in _compared(model, output, batch))
        width = model.targets[output].width
        pairs, counts = np.unique(np.maximum(true, -1) * width + predicted, return_counts=True)
        keys = (divmod(pair, width) for pair in pairs.tolist())
        return cls(Counter(dict(zip(keys, counts.tolist(), strict=True))))

    def merged(self, other: Self) -> "Confusion":
        return Confusion(self.counts + other.counts)

    @property
    def n_rows(self) -> int:
        return self.counts.total()

    @property
    def accuracy(self) -> float:
        return sum(rows for (true, said), rows in self.counts.items() if true == said) / self.n_rows

    def totals(self, side: int) -> Counter[int]:
        """The rows of each true class (side 0), or of each predicted one (side 1)."""
        totals: Counter[int] = Counter()
        for pair, rows in self.counts.items():
            totals[pair[side]] += rows
        return totals


class Errors(NamedTuple):
    """A residual is the true value minus the prediction."""

    answers: Spread
    predictions: Spread
    residuals: Spread
    absolute: float  # the sum of the residuals' sizes

    @classmethod
    def of(cls, model: Model, output: int, batch: Batch) -> "Errors":
        true, predicted = _compared(model, output, batch)
        residuals = true - predicted
        spreads = Spread.of(true), Spread.of(predicted), Spread.of(residuals)
        return cls(*spreads, float(np.abs(residuals).sum()))

    def merged(self, other: "Errors") -> "Errors":
        return Errors(
            self.answers.merged(other.answers),
            self.predictions.merged(other.predictions),
            self.residuals.merged(other.residuals),
            self.absolute + other.absolute,
        )

    @property
    def n_rows(self) -> int:
        return self.residuals.size

    @property
    def rmse(self) -> float:
        return math.hypot(*_mean_and_deviation(self.residuals))

    @property
    def mae(self) -> float:
        return self.absolute / self.n_rows

    @property
    def r_squared(self) -> float:
        """NaN if the true value never varies."""
        ratio = self.rmse / (_mean_and_deviation(self.answers)[1] or math.nan)
        return 1 - ratio * ratio


def _mean_and_deviation(spread: Spread) -> tuple[float, float]:
    width = spread.high - spread.low
    return spread.low + width * spread.mean, width * math.sqrt(spread.squares / spread.size)


@dataclass(frozen=True)
class Residuals:
    errors: Errors
    across: Bins  # of the prediction
    up: Bins  # of the residual, with an edge at 0
    counts: Ints  # across × up

    @classmethod
    def of(cls, model: Model, output: int, errors: Errors, batch: Batch) -> Self:
        across = Bins.over(errors.predictions, PREDICTION_BINS)
        up = Bins.over(errors.residuals, RESIDUAL_BINS, cut=0.0)
        true, predicted = _compared(model, output, batch)
        cells = across.index(predicted) * up.size + up.index(true - predicted)
        counts = np.bincount(cells, minlength=across.size * up.size)
        return cls(errors, across, up, counts.reshape(across.size, up.size))

    def merged(self, other: Self) -> "Residuals":
        return Residuals(self.errors, self.across, self.up, self.counts + other.counts)


def fit_of(model: Model, data: Data, output: int = 0) -> Confusion | Residuals:
    """One pass over the data for classes, two for numbers. Rows without an answer are left out."""
    if model.targets[output].classes is not None:
        confusion = data.reduce(partial(Confusion.of, model, output))
        _require_rows(confusion.n_rows)
        return confusion
    errors = data.reduce(partial(Errors.of, model, output))
    _require_rows(errors.n_rows)
    return data.reduce(partial(Residuals.of, model, output, errors))


def _require_rows(count: int) -> None:
    if not count:
        raise DataError("y: no row has an answer. Give the true answers, or leave y out.")


def _compared(model: Model, output: int, batch: Batch) -> tuple[Floats, Floats]:
    """The true and the predicted number, or class position, of each row that has an answer."""
    target, n_rows, n_targets = model.targets[output], batch.X.n_rows, len(model.targets)
    given = np.reshape(np.asarray(batch.y), (n_rows, -1))
    if given.shape[1] != n_targets:
        raise DataError(
            f"y has {given.shape[1]} column(s), but the model predicts {n_targets}. "
            "Give one for each output, or leave y out."
        )
    is_hand_written = trees_of(model)[0].rows is None and trees_of(model)[0].is_classifier
    true = read_answers(
        target, given[:, output], n_rows, allow_strangers=is_hand_written, first=batch.first
    )
    said = model.predict(model.encode(batch.X, batch.first)).reshape(n_rows, -1)[:, output]
    answered = ~np.isnan(true)
    return true[answered], read_answers(target, said, n_rows)[answered]
