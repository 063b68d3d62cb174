"""How well a model predicts some rows, as counts that add up."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from treeviz.analysis.bins import Bins, Spread
from treeviz.analysis.plane.predictors import predictions
from treeviz.data.answers import Answers
from treeviz.data.batches import Additive, Batch, Dataset
from treeviz.errors import DataError
from treeviz.model import Model
from treeviz.model.arrays import Floats, Ints

RESIDUAL_BINS = 24
PREDICTION_BINS = 24


@dataclass(frozen=True)
class Confusion(Additive):
    """Rows by true class and predicted class. A label that the model lacks is the class -1."""

    counts: Counter[tuple[int, int]]

    @classmethod
    def of(cls, model: Model, answers: Answers, batch: Batch) -> Self:
        true, predicted = (each.astype(np.intp) for each in _compared(model, answers, batch))
        width = answers.target.width
        pairs, counts = np.unique(np.maximum(true, -1) * width + predicted, return_counts=True)
        keys = (divmod(pair, width) for pair in pairs.tolist())
        return cls(Counter(dict(zip(keys, counts.tolist(), strict=True))))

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


@dataclass(frozen=True)
class Errors(Additive):
    """A residual is the true value minus the prediction."""

    answers: Spread
    predictions: Spread
    residuals: Spread
    absolute: float  # the sum of the residuals' sizes

    @classmethod
    def of(cls, model: Model, answers: Answers, batch: Batch) -> "Errors":
        true, predicted = _compared(model, answers, batch)
        residuals = true - predicted
        spreads = Spread.of(true), Spread.of(predicted), Spread.of(residuals)
        return cls(*spreads, float(np.abs(residuals).sum()))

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
class Residuals(Additive):
    errors: Errors
    across: Bins  # of the prediction
    up: Bins  # of the residual, with an edge at 0
    counts: Ints  # across × up

    @classmethod
    def of(cls, model: Model, answers: Answers, errors: Errors, batch: Batch) -> Self:
        across = Bins.over(errors.predictions, PREDICTION_BINS)
        up = Bins.over(errors.residuals, RESIDUAL_BINS, cut=0.0)
        true, predicted = _compared(model, answers, batch)
        cells = across.index(predicted) * up.size + up.index(true - predicted)
        counts = np.bincount(cells, minlength=across.size * up.size)
        return cls(errors, across, up, counts.reshape(across.size, up.size))

    def merged(self, other: Self) -> "Residuals":
        return Residuals(self.errors, self.across, self.up, self.counts + other.counts)


def fit_of(model: Model, data: Dataset, answers: Answers) -> Confusion | Residuals:
    """One pass over the data for classes, two for numbers. Rows without an answer are left out."""
    if answers.target.classes is not None:
        confusion = data.reduce(partial(Confusion.of, model, answers))
        if all(true < 0 for true, _ in confusion.counts):
            raise answers.refusal(data)
        return confusion
    if not (errors := data.reduce(partial(Errors.of, model, answers))).n_rows:
        raise answers.refusal(data)
    return data.reduce(partial(Residuals.of, model, answers, errors))


def _compared(model: Model, answers: Answers, batch: Batch) -> tuple[Floats, Floats]:
    """The true and the predicted number, or class position, of each row that has an answer."""
    if answers.n_outputs > 1 and np.asarray(batch.y).ndim == 1:
        raise DataError(
            f"y has 1 column, but the model predicts {answers.n_outputs}. "
            "Give one for each output, or leave y out."
        )
    true = answers(batch)
    said = predictions(model, model.encode(batch.X, batch.first), answers.output)
    return true[~np.isnan(true)], said[~np.isnan(true)]
