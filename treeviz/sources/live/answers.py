"""A live model's own answers, and whether they differ from treeviz's by more than rounding."""

import copy
from importlib import import_module
from typing import Any

import numpy as np

from treeviz.model import Ensemble, Model, Tree
from treeviz.model.arrays import Array, Floats
from treeviz.model.encoding import Rows
from treeviz.model.labels import as_label, spelling
from treeviz.sources.lineage import libraries_of, library_of, lineage

# By what was asked: "predict", "predict_proba", or of a bare booster its "output" or "margin".
Answers = dict[str, Any]
MOST_TIED = 16


def own_answers(source: Any, table: Any, model: Model) -> Any:
    """A bare booster predicts numbers where its wrapper predicts classes."""
    kinds = set(lineage(source))
    if "pyspark" in libraries_of(source):
        return import_module("treeviz.sources.spark").answers(source, table, model)
    wrappers = {("catboost", "CatBoostClassifier"), ("catboost", "CatBoostRegressor")}
    if ("catboost", "CatBoost") in kinds and not kinds & wrappers:
        return {"margin": source.predict(table)}
    if ("xgboost", "Booster") in kinds:
        table = import_module("xgboost").DMatrix(table, enable_categorical=True)
    if ("econml", "_SingleTreeInterpreter") in kinds:  # it has no predict of its own
        source = source.tree_model_
    if ("sklearn", "ForestClassifier") in kinds and library_of(type(source)) == "sklearn":
        # Its predict starts from its predict_proba, which need not run twice.
        shares, source = source.predict_proba(table), copy.copy(source)
        source.predict_proba = lambda *_, **__: shares
    answer = source.predict(table)
    if kinds & {("xgboost", "Booster"), ("lightgbm", "Booster")}:
        is_class = (
            answer.ndim == 1 and isinstance(model, Ensemble) and len(model.combining.base) > 1
        )
        return {"predict" if is_class else "output": answer}
    has_shares = model.has_shares if isinstance(model, Tree) else model.is_classifier
    if has_shares and hasattr(source, "predict_proba"):
        return {"predict": answer, "predict_proba": source.predict_proba(table)}
    return {"predict": answer}


def differing(
    ours: dict[str, list[Any]], theirs: Answers, has_classes: bool, rounding: float
) -> str | None:
    """The method whose answers are not among the acceptable ones."""
    for method, answer in theirs.items():
        found, choices = _columns(answer), [_columns(each) for each in ours[method]]
        if method == "predict_proba" and 2 * found.shape[1] == choices[0].shape[1]:
            choices = [each[:, 1::2] for each in choices]  # only each label's "yes" is given
        if found.shape != choices[0].shape or not (
            _is_among(found, choices)
            if method == "predict" and has_classes
            else _is_between(found, choices, rounding)
        ):
            return method if method == "predict_proba" else "predict"
    return None


def acceptable_answers(model: Model, rows: Rows, rounding: float) -> dict[str, list[Any]]:
    """The model's answers, and as far as they may move if each addition is off by ``rounding``."""
    if isinstance(model, Tree):
        nodes = model.route(rows)
        return {"predict": [model.prediction(nodes)], "predict_proba": [model.value[nodes]]}
    raw, rule = model.raw_by_fold(rows), model.combining
    size = np.abs(raw).max(axis=1, keepdims=True) + np.abs(rule.base).max() + model.is_classifier
    largest = [np.fmax.reduce(np.abs(tree.value), axis=None) for tree in model]
    swing = np.abs(rule.weights) @ largest  # the running sum may have been larger than its end
    slack = rounding * ((len(model) + 4) * size + len(model) ** 0.5 * swing)
    steps = (step for fold in rule.folds for step in fold.calibration.curves[0])
    if rule.link != "identity" and any(step.kind == "logit" for step in steps):
        # A probability near 1 has lost digits of its score, which a logit does not bring back.
        odds = rule.scale * np.ptp(np.c_[raw, np.zeros(len(raw))], axis=1, keepdims=True)
        slack = slack + np.minimum(rounding * np.exp(odds), 1)
    # All columns move together, or one of the largest moves against the rest.
    ranks = np.tile(np.argsort(np.argsort(-raw[:, : len(rule.base)])), len(rule.folds) or 1)
    moves = [np.ones(1), *(2 * (ranks == at) - 1 for at in range(min(len(rule.base), MOST_TIED)))]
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


def _is_among(labels: Array, choices: list[Array]) -> bool:
    if labels.tolist() == choices[0].tolist():
        return True
    spelt = np.vectorize(lambda label: spelling(as_label(label)), [object])
    theirs = spelt(labels)
    return bool(np.any([theirs == spelt(each) for each in choices], axis=0).all())


def _is_between(numbers: Array, choices: list[Floats], rounding: float) -> bool:
    if numbers.dtype == np.float32:
        rounding = max(rounding, float(np.finfo(np.float32).eps))
    try:
        numbers = numbers.astype(np.float64)
    except (TypeError, ValueError):
        return False
    low, high = np.min(choices, axis=0), np.max(choices, axis=0)
    # One share is often worked out as 1 less the other, so it is only as fine as 1 is.
    are_shares = low.min() >= 0 and high.max() <= 1
    give = 8 * rounding * np.maximum(np.abs(numbers), are_shares)
    is_outside = (numbers < low - give) | (numbers > high + give)
    return not (is_outside | (np.isnan(numbers) & ~np.isnan(low))).any()
