"""Working out an explanation."""

import math
from typing import Any, NamedTuple

import numpy as np

from treeviz.analysis.explaining.change import smallest_change
from treeviz.analysis.explaining.contributions import contributions
from treeviz.analysis.overview import trees_of
from treeviz.analysis.paths import Merged, narrowed
from treeviz.drawing.words.numbers import counted, digits_to_tell_apart, number_text, share_text
from treeviz.model import STOP, Ensemble, Model, Tree
from treeviz.model.arrays import Floats
from treeviz.model.conditions import Stated
from treeviz.model.data import as_table
from treeviz.model.encoding import Rows
from treeviz.model.labels import as_label
from treeviz.outputs.exports.code import column_name, gives_anomaly_scores
from treeviz.outputs.exports.explanation.reasons import Wording, value_text
from treeviz.outputs.exports.explanation.records import Change, Explanation, Reason
from treeviz.words.notes import caption_text, note_text


class Outcome(NamedTuple):
    """What the model says about one target."""

    prediction: Any
    text: str
    confidence: float | None
    column: int  # of a tree's value, or of an ensemble's raw score
    score: float
    score_name: str


def explanation_of(model: Model, row: Any, target: int = 0, first: int = 0) -> Explanation:
    """``first`` is the row's number in its table, for messages."""
    rows = model.encode(as_table(row), first)
    outcomes = _outcomes(model, rows)
    own = outcomes[target]
    baselines, by_feature = (_as_reported(model, part) for part in contributions(model, rows))
    reasons = _reasons(model, rows)
    amounts: dict[str, float] = {}
    for reason in reasons:
        amount = by_feature.item(reason.condition.feature, own.column)
        amounts[reason.feature] = amounts.get(reason.feature, 0.0) + amount
    baseline = baselines.item(own.column)
    is_known = not math.isnan(baseline + sum(amounts.values()))
    ranked = dict(sorted(amounts.items(), key=lambda item: -abs(item[1]))) if is_known else {}
    if isinstance(model, Ensemble):
        reasons.sort(key=lambda reason: -abs(ranked.get(reason.feature, 0)))
    return Explanation(
        prediction=own.prediction if len(outcomes) == 1 else tuple(o.prediction for o in outcomes),
        confidence=own.confidence,
        leaf=model.apply(rows).item() if isinstance(model, Tree) else None,
        reasons=tuple(reasons),
        score=_known(own.score),
        baseline=baseline if is_known else None,
        contributions=ranked,
        change=_change(model, rows, target),
        headline=_headline(model, rows, outcomes),
        score_name=own.score_name,
        notes=_notes(model, rows),
    )


def _outcomes(model: Model, rows: Rows) -> list[Outcome]:
    """Each target's prediction, and the score that decided it."""
    raw = model.value[model.route(rows)] if isinstance(model, Tree) else model.predict_raw(rows)
    scores, predictions = _as_reported(model, raw)[0], model.predict(rows).reshape(-1)
    is_binary = isinstance(model, Ensemble) and model.is_binary
    is_sorted = isinstance(model, Ensemble) and model.combining.link == "sort"
    shares, outcomes, start = _shares(model, rows), [], 0
    for index, target in enumerate(model.targets):
        prediction, confidence = as_label(predictions[index]), None
        if target.classes is None:
            column = np.argsort(scores).item(index) if is_sorted else start
            text = number_text(predictions.item(index), 6)
            name = "the prediction" if _is_plain(model) else "the score"
        else:
            code = target.classes.index(prediction)
            column, text = start + (0 if is_binary else code), target.class_names[code]
            confidence = _known(shares[index].item(code)) if shares else None
            kind = "probability of" if _is_plain(model) else "score for"
            name = f"the {kind} {target.class_names[1 if is_binary else code]}"
            name = "the score (the total path length)" if gives_anomaly_scores(model) else name
        name += f" ({_target_name(model, index)})" * (len(model.targets) > 1)
        outcomes.append(Outcome(prediction, text, confidence, column, scores.item(column), name))
        start += 1 if is_binary else target.width
    return outcomes


def _shares(model: Model, rows: Rows) -> list[Floats]:
    if not model.is_classifier or gives_anomaly_scores(model) or _is_bare_margin(model):
        return []
    if isinstance(model, Tree) and not model.has_shares:
        return []
    shares = model.predict_proba(rows)
    return shares if isinstance(shares, list) else [shares]


def _known(number: float) -> float | None:
    return None if math.isnan(number) else number


def _is_plain(model: Model) -> bool:
    """Whether the output is a multiple of the raw score, so that it can be shared out itself."""
    if isinstance(model, Tree):
        return True
    return model.combining.link == "identity" and not _is_bare_margin(model)


def _is_bare_margin(model: Model) -> bool:
    """A booster without its link, such as XGBoost's logitraw, gives no probability."""
    return isinstance(model, Ensemble) and model.is_binary and model.combining.link == "identity"


def _as_reported(model: Model, raw: Floats) -> Floats:
    return model.combining.linked(raw) if isinstance(model, Ensemble) and _is_plain(model) else raw


def _target_name(model: Model, index: int) -> str:
    return model.targets[index].name or f"target {index}"


def _reasons(model: Model, rows: Rows) -> list[Reason]:
    merged: Merged = {}
    for tree in trees_of(model):
        *path, end = tree.shape.path(tree.route(rows).item())
        for node in [*path, end][1:]:
            merged = narrowed(merged, tree.condition(node))
        if (split := tree.splits[end]) is not None:
            merged = narrowed(merged, split.condition(STOP, tree.schema))
    wording, reasons = Wording(model.schema), []
    for index, condition in merged.items():
        assert not isinstance(condition, Stated), "a row cannot pass an opaque split"
        given = rows.given(0, index)
        text = wording.reason(condition, given, rows.column(index).item())
        reasons.append(Reason(model.schema[index].name, given, text, condition))
    return reasons


def _headline(model: Model, rows: Rows, outcomes: list[Outcome]) -> str:
    texts = [
        f"{_target_name(model, index)} = " * (len(outcomes) > 1)
        + own.text
        + (f" ({share_text(own.confidence)})" if own.confidence is not None else "")
        for index, own in enumerate(outcomes)
    ]
    if isinstance(model, Ensemble):
        return f"Prediction: {', '.join(texts)}, from {counted(len(model), 'tree')}"
    node = model.route(rows).item()
    kind = "Prediction" if model.about.leaves == "prediction" else model.about.leaves.capitalize()
    count = math.nan if model.rows is None else model.rows.item(node)
    basis = "" if math.isnan(count) else f", from {counted(count, 'training row')}"
    return f"{kind}: {', '.join(texts)}{basis}"


def _change(model: Model, rows: Rows, target: int) -> Change | None:
    if isinstance(model, Ensemble) or not model.is_classifier:
        return None
    if (found := smallest_change(model, rows, target)) is None:
        return None
    values, node = found
    own, code = model.targets[target], model.class_of(target).item(node)
    clauses = [
        f"{model.schema[index].name} were {value_text(value)} "
        f"instead of {value_text(rows.given(0, index))}"
        for index, value in values.items()
    ]
    return Change(
        {column_name(model.schema[index]): value for index, value in values.items()},
        (own.classes or ())[code],
        f"It would be {own.class_names[code]} if {' and '.join(clauses)}.",
    )


def _notes(model: Model, rows: Rows) -> tuple[str, ...]:
    if isinstance(model, Ensemble):
        notes = [note_text(model.formula)] * (model.combining.link != "identity")
        if gives_anomaly_scores(model) and model.is_binary:
            notes.append(_against_offset(model, rows))
        median = "The contributions are those of the tree that gives the weighted median."
        return (*notes, *[median] * (model.combining.method == "median"))
    stopped = not model.shape.is_leaf[model.route(rows).item()]
    notes = ["No branch takes this row further, so the split's own answer is used."] * stopped
    return tuple(
        filter(
            None, (*notes, caption_text(model.about.caption), *map(note_text, model.about.notes))
        )
    )


def _against_offset(model: Ensemble, rows: Rows) -> str:
    rule = model.combining
    numbers = rule.linked(np.array([model.predict_raw(rows).item(), rule.threshold])).tolist()
    score, offset = (number_text(each, digits_to_tell_apart(numbers)) for each in numbers)
    return (
        f"This row's anomaly score is {score}. Below the offset, {offset}, "
        f"the prediction is {model.targets[0].class_names[0]}."
    )
