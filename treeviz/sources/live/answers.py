"""Telling a model that answers differently from one that only rounds differently."""

from typing import Any

import numpy as np

from treeviz.model import Ensemble, Model, Tree
from treeviz.model.arrays import Array, Bools, Floats
from treeviz.model.encoding import Rows
from treeviz.model.labels import as_label, spelling

# By what was asked: "predict", "predict_proba", or of a bare booster its "output" or "margin".
Answers = dict[str, Any]
MOST_TIED = 16


def estimator_answers(estimator: Any, table: Any, model: Model) -> Answers:
    has_shares = model.has_shares if isinstance(model, Tree) else model.is_classifier
    asked = ["predict", *["predict_proba"] * (has_shares and hasattr(estimator, "predict_proba"))]
    return {method: getattr(estimator, method)(table) for method in asked}


def differing(model: Model, rows: Rows, answers: Answers, rounding: float) -> str | None:
    """The method whose answers are not the model's. One addition may be off by ``rounding``."""
    if isinstance(model, Tree):
        nodes = model.route(rows)
        found = {"predict": [model.prediction(nodes)], "predict_proba": [model.value[nodes]]}
    else:
        found = _within_rounding(model, rows, rounding)
    for method, answer in answers.items():
        theirs, choices = _columns(answer), [_columns(each) for each in found[method]]
        if method == "predict_proba" and 2 * theirs.shape[1] == choices[0].shape[1]:
            choices = [each[:, 1::2] for each in choices]  # only each label's "yes" is given
        is_label = method == "predict" and model.is_classifier
        matches = _is_among if is_label else _is_between
        if theirs.shape != choices[0].shape or not matches(theirs, choices, rounding).all():
            return method if method == "predict_proba" else "predict"
    return None


def _within_rounding(model: Ensemble, rows: Rows, rounding: float) -> dict[str, list[Any]]:
    """The answers for the raw scores as they are, and as far as rounding might have moved them."""
    raw, rule = model.predict_raw(rows), model.combining
    size = np.abs(raw).max(axis=1, keepdims=True) + np.abs(rule.base).max() + model.is_classifier
    swing = sum(np.nanmax(np.abs(model.contribution(at)[1])) for at in range(len(model)))
    slack = rounding * ((len(model) + 4) * size + len(model) ** 0.5 * swing)
    # All columns move together, or one of the largest moves against the rest.
    ranks = np.argsort(np.argsort(-raw))
    moves = [np.ones(1), *(2 * (ranks == at) - 1 for at in range(min(raw.shape[1], MOST_TIED)))]
    raws = [raw, *(raw + sign * move * slack for move in moves for sign in (1, -1))]
    return {
        "margin": raws,
        "output": list(map(rule.linked, raws)),
        "predict": list(map(model.prediction, raws)),
        "predict_proba": list(map(model.probabilities, raws)) if model.is_classifier else [],
    }


def _columns(answer: Any) -> Array:
    is_several = isinstance(answer, list) and answer and np.ndim(answer[0]) == 2
    array = np.hstack(answer) if is_several else np.atleast_1d(np.asarray(answer))
    return array.reshape(len(array), -1)


def _is_among(labels: Array, choices: list[Array], rounding: float) -> Bools:
    if labels.dtype.kind in "OUiufb" and (same := labels.astype(object) == choices[0]).all():
        return np.asarray(same)
    spelt = np.vectorize(lambda label: spelling(as_label(label)), [object])
    theirs = spelt(labels)
    return np.asarray(np.any([theirs == spelt(each) for each in choices], axis=0))


def _is_between(numbers: Array, choices: list[Floats], rounding: float) -> Bools:
    if numbers.dtype == np.float32:
        rounding = max(rounding, float(np.finfo(np.float32).eps))
    try:
        numbers = numbers.astype(np.float64)
    except (TypeError, ValueError):
        return np.array([False])
    low, high = np.min(choices, axis=0), np.max(choices, axis=0)
    # One share is often worked out as 1 less the other, so it is only as fine as 1 is.
    are_shares = low.min() >= 0 and high.max() <= 1
    give = 8 * rounding * np.maximum(np.abs(numbers), are_shares)
    return np.asarray(~((numbers < low - give) | (numbers > high + give)) & ~np.isnan(numbers))
