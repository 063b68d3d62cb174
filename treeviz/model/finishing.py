"""What a wrapper does after the trees: calibration, a cut-off, or undoing a target's transform."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from treeviz.model.arrays import Floats, Ints
from treeviz.model.notes import Note


def softmax(raw: Floats) -> Floats:
    powers = np.exp(raw - raw.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


def _box_cox(x: Floats, power: float) -> Floats:
    return np.exp(np.log1p(power * x) / power if power else x)


def _yeo_johnson(x: Floats, power: float) -> Floats:
    return np.where(x >= 0, _box_cox(x, power) - 1, 1 - _box_cox(-x, 2 - power))


# Each with how many numbers it takes. The power transforms are the inverse ones.
STEPS: dict[str, tuple[int | None, Callable[..., Floats]]] = {
    "linear": (2, lambda x, factor, offset: x * factor + offset),
    "exp": (0, np.exp),
    "expm1": (0, np.expm1),
    "square": (0, np.square),
    "sinh": (0, np.sinh),
    "sigmoid": (0, lambda x: 1 / (1 + np.exp(-x))),
    "log": (1, lambda p, tiny: np.log(p + tiny)),
    "logit": (1, lambda p, tiny: np.log(p + tiny) - np.log(1 - p + tiny)),
    "clip": (2, np.clip),
    "box-cox": (1, _box_cox),
    "yeo-johnson": (1, _yeo_johnson),
    "isotonic": (None, lambda x, *knots: np.interp(x, knots[::2], knots[1::2])),
}


class FinalStep(NamedTuple):
    kind: str  # among STEPS
    numbers: tuple[float, ...] = ()

    @property
    def is_valid(self) -> bool:
        if self.kind not in STEPS or not np.isfinite(self.numbers).all():
            return False
        if (needed := STEPS[self.kind][0]) is not None:
            return len(self.numbers) == needed
        rises = bool((np.diff(self.numbers[::2]) > 0).all())
        return rises and len(self.numbers) > 0 and len(self.numbers) % 2 == 0


Curve = tuple[FinalStep, ...]  # applied in order


def along(curves: Sequence[Curve], columns: Floats) -> Floats:
    """Each column through its own curve."""
    results = []
    with np.errstate(all="ignore"):
        for curve, x in zip(curves, columns.T, strict=True):
            for kind, numbers in curve:
                x = STEPS[kind][1](x, *numbers)
            results.append(x)
    return np.column_stack(results)


class Calibration(NamedTuple):
    """From a classifier's answers to probabilities. Two classes have one curve, the second's."""

    curves: tuple[Curve, ...]
    reads: Literal["probability", "score"] = "probability"
    softmax: bool = False  # whether more classes' results become shares so, or by their sum

    def of(self, answers: Floats) -> Floats:
        found = along(self.curves, answers[:, -len(self.curves) :])
        if len(self.curves) == 1:
            return np.hstack([1 - found, found])
        if self.softmax:
            return softmax(found)
        total, even = found.sum(axis=1, keepdims=True), np.full_like(found, 1 / len(self.curves))
        return np.asarray(np.divide(found, total, out=even, where=total != 0))


class Fold(NamedTuple):
    """A run of an ensemble's trees that is a classifier in itself, and is calibrated by itself."""

    size: int
    base: tuple[float, ...]
    calibration: Calibration
    scale: float = 1.0
    divisor: int = 1


class Cutoff(NamedTuple):
    """Of two classes, the one at ``position`` is predicted from this probability of it upwards."""

    position: int
    probability: float
    score: float | None = None  # the same point as that class's score, if this decides

    def chosen(self, answers: Floats) -> Ints:
        """``answers`` are both classes' probabilities, or the second's score if that decides."""
        if self.score is None:
            passes = answers[:, self.position] >= self.probability
        else:
            passes = answers[:, 0] * (2 * self.position - 1) >= self.score
        return np.where(passes, self.position, 1 - self.position)

    def note(self, class_names: Sequence[str]) -> Note:
        return Note("cutoff", (class_names[self.position], self.probability))
