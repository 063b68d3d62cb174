"""The class of interest, and the probability from which it is predicted."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from treeviz.data import Binding
from treeviz.data.answers import Answers
from treeviz.data.batches import Additive, Batch
from treeviz.errors import OptionError, listed
from treeviz.model import Target, Tree
from treeviz.model.arrays import Floats, Ints
from treeviz.model.labels import Codes, as_label, spelling

RARE = 0.2  # a class with less than this share of the data is what a reader looks for


@dataclass(frozen=True)
class Event:
    position: int  # among the target's classes
    threshold: float | None = None  # None leaves the choice of a class to the model
    is_asked: bool = True  # false if it was taken for being the rarer class

    def predicted(self, probabilities: Floats, usual: Ints | None = None) -> Ints:
        """Each row's class, by position: the event from the threshold up, else the likeliest other.

        Without a threshold, or without probabilities, it is ``usual``: the model's own choice.
        """
        known = np.nan_to_num(probabilities, nan=-1.0)
        usual = known.argmax(axis=1) if usual is None else usual
        if self.threshold is None:
            return usual
        own = probabilities[:, self.position]
        known[:, self.position] = -np.inf
        chosen = np.where(own >= self.threshold, self.position, known.argmax(axis=1))
        return np.where(np.isnan(own), usual, chosen)


def event_of(
    binding: Binding[Any],
    event: Any = None,
    threshold: float | None = None,
    *,
    automatic: bool = False,
    sizes: Floats | None = None,  # of the classes in the data, if they are counted already
) -> Event | None:
    """What the options ``event`` and ``threshold`` mean for a model.

    A threshold alone is for the class 1 or True. With ``automatic``, a model of two classes takes
    the rarer one unasked, where a view by classes would hide it. ``event=""`` prevents that.
    """
    targets = binding.model.targets
    if isinstance(event, str) and not event and "" not in targets[0].class_names:
        event, automatic = None, False
    if event is None and threshold is None:
        rarer = _rarer(binding, sizes) if automatic else None
        return None if rarer is None else Event(rarer, is_asked=False)
    option = "threshold" if event is None else "event"
    if targets[0].classes is None or len(targets) > 1:
        cause = "predicts numbers" if targets[0].classes is None else "has several targets"
        raise OptionError(f"{option} was given, but the model {cause}. Leave it out.")
    if threshold is not None and isinstance(binding.model, Tree):
        binding.model.require_shares()
    position = _positive(targets[0]) if event is None else class_position(targets[0], event)
    return Event(position, None if threshold is None else float(threshold))


def class_position(target: Target, label: Any) -> int:
    """Find a class by its label or by the name that it is shown under."""
    for known in target.classes or (), target.class_names:
        if (code := Codes(known)[as_label(label)]) >= 0:
            return int(code)
    raise OptionError(f"There is no class {label!r}. Choose from {listed(target.class_names)}.")


def _positive(target: Target) -> int:
    labels = [spelling(label) for label in target.classes or ()]
    if sorted(labels) not in (["0", "1"], ["-1", "1"]):
        raise OptionError(
            "threshold is a cut-off for one class's probability. "
            f"Name that class with event, from {listed(target.class_names)}."
        )
    return labels.index("1")


@dataclass(frozen=True)
class _ClassSizes(Additive):
    amounts: Floats

    @classmethod
    def of(cls, answers: Answers, batch: Batch) -> Self:
        codes = answers(batch)
        weights = np.ones(len(codes)) if batch.weights is None else batch.weights
        return cls(np.array([weights[codes == code].sum() for code in (0, 1)]))


def _rarer(binding: Binding[Any], sizes: Floats | None) -> int | None:
    model, amounts = binding.model, np.zeros(2)
    if len(model.targets) > 1 or model.targets[0].width != 2:
        return None
    if sizes is not None:
        amounts = sizes
    elif binding.data and (answers := binding.answers()):
        amounts = binding.data.reduce(partial(_ClassSizes.of, answers)).amounts
    elif isinstance(model, Tree) and model.about.is_surrogate:
        amounts = model.value[0]
    if 0 < amounts.min() < RARE * amounts.sum():
        return int(amounts.argmin())
    if isinstance(model, Tree) and model.n_leaves > 1 and (model.has_shares or amounts.any()):
        predicted = np.unique(model.class_of()[model.shape.is_leaf])
        if len(predicted) == 1:
            return int(amounts.argmin()) if amounts.all() else 1 - int(predicted[0])
    return None
