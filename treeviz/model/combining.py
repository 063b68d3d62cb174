"""How an ensemble turns its trees' leaves into one prediction."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Literal

import numpy as np

from treeviz.model.arrays import Floats
from treeviz.model.finishing import Curve, Cutoff, Fold, softmax
from treeviz.model.notes import Note

LINKS: dict[str, Callable[[Floats], Floats]] = {
    "identity": lambda raw: raw,
    "sigmoid": lambda raw: np.exp(-np.logaddexp(0, -raw)),
    "softmax": softmax,
    "exp": np.exp,
    "softplus": lambda raw: np.logaddexp(0, raw),
    "signed square": lambda raw: raw * np.abs(raw),
    "step": lambda raw: (raw > 0).astype(np.float64),
    "sort": lambda raw: np.sort(raw, axis=1),
    "isolation": lambda raw: -np.exp2(-raw),
}


@dataclass(frozen=True)
class Combining:
    """``output = link(scale × raw / divisor)``; ``raw`` is ``base`` plus each tree's part.

    Under "sum" a tree contributes its weight times its leaf's value, so a mean is a sum with
    divisor n. Under "vote" it gives its weight to its leaf's class and takes as much, in equal
    parts, from the others. Under "median", ``raw`` is the weighted median of the leaves instead:
    the least at which the weights reach half.
    """

    method: Literal["sum", "vote", "median"]
    base: tuple[float, ...]  # one for each column of raw
    weights: tuple[float, ...]  # one for each tree
    columns: tuple[int, ...] | None = None  # the column that each tree feeds; None for all
    rounds: tuple[int, ...] | None = None  # each tree's boosting round, from 0
    link: str = "identity"
    scale: float = 1.0
    # With two classes and one column, the second class is predicted when raw passes this.
    threshold: float = 0.0
    tie_to_second: bool = False
    refusal: str | None = None  # why the trees cannot be combined, with the remedy
    # Unlike the scale, this comes before the choice of the largest class. Dividing can round two
    # sums to one number, and then the first class wins.
    divisor: int = 1
    # What a wrapper does next. With several folds, raw is the sum of their own raw scores.
    folds: tuple[Fold, ...] = ()  # the probability is the mean of their calibrated ones
    cutoff: Cutoff | None = None  # chooses the class, in place of all else
    inverse: tuple[Curve, ...] = ()  # for each output, what undoes the target's transform

    def linked(self, raw: Floats) -> Floats:
        return LINKS[self.link](raw / self.divisor * self.scale)

    def response(self, raw: Floats) -> Floats:
        """A classifier's score as scikit-learn's ``decision_function`` gives it."""
        if self.method != "vote":
            return raw
        votes: Floats = raw * (self.scale * (raw.shape[1] - 1))
        return np.diff(votes, axis=1) if raw.shape[1] == 2 else votes

    def by_fold(self) -> list[tuple[range, "Combining"]]:
        """Each fold's trees, and how they combine before it is calibrated."""
        plain, parts = replace(self, folds=(), cutoff=None), []
        for fold, end in zip(self.folds, accumulate(own.size for own in self.folds), strict=True):
            own = slice(end - fold.size, end)
            rule = replace(
                plain,
                base=fold.base,
                scale=fold.scale,
                divisor=fold.divisor,
                weights=self.weights[own],
                columns=self.columns and self.columns[own],
                rounds=self.rounds and self.rounds[own],
            )
            parts.append((range(own.start, end), rule))
        return parts

    def notes(self, at: int, is_margin: bool, formula: Note) -> list[Note]:
        """What a reader of one tree must know about its part in the whole."""
        weight = float(self.weights[at])
        if self.method != "sum":
            share = float(f"{100 * weight / (sum(self.weights) or 1):.3g}")
            return [Note(f"{self.method}_share", (share,))]
        if not is_margin:
            return []
        notes = [Note("leaf_weight", (weight,))] * (weight != 1)
        if self.refusal:
            return notes
        base = self.base[self.columns[at] :][:1] if self.columns else self.base
        return [Note("base_score", (tuple(map(float, base)),)), formula, *notes]


def weighted_median(values: Floats, weights: Floats) -> Floats:
    """The weighted median of each row of ``values``."""
    order = np.argsort(values, axis=1)
    running = np.cumsum(weights[order], axis=1)
    middle = (running >= running[:, -1:] / 2).argmax(axis=1)
    rows = np.arange(len(values))
    return np.asarray(values[rows, order[rows, middle]])
