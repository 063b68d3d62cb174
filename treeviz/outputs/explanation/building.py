"""Working out an explanation."""

import math
from typing import Any, NamedTuple

import numpy as np

from treeviz.analysis.change import smallest_change
from treeviz.analysis.contributions import contributions
from treeviz.analysis.paths import Merged, narrowed
from treeviz.drawing.numbers import counted, number_text, share_text
from treeviz.model import STOP, Ensemble, Model, Tree
from treeviz.model.conditions import Stated
from treeviz.model.data import as_table
from treeviz.model.encoding import Rows
from treeviz.model.labels import as_label
from treeviz.outputs.code import column_name
from treeviz.outputs.explanation.reasons import Wording, value_text
from treeviz.outputs.explanation.records import Change, Explanation, Reason
from treeviz.outputs.wording import link_text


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
    own, found = outcomes[target], contributions(model, rows)
    reasons = _reasons(model, rows)
    amounts: dict[str, float] = {}
    for reason in reasons:
        amount = found.by_feature.item(reason.condition.feature, own.column)
        amounts[reason.feature] = amounts.get(reason.feature, 0.0) + amount
    baseline = found.baseline.item(own.column)
    is_known = not math.isnan(baseline + sum(amounts.values()))
    ranked = dict(sorted(amounts.items(), key=lambda item: -abs(item[1]))) if is_known else {}
    if isinstance(model, Ensemble):
        reasons.sort(key=lambda reason: -abs(ranked.get(reason.feature, 0)))
    is_tree = isinstance(model, Tree)
    return Explanation(
        prediction=own.prediction if len(outcomes) == 1 else tuple(o.prediction for o in outcomes),
        confidence=own.confidence,
        leaf=model.apply(rows).item() if is_tree else None,
        reasons=tuple(reasons),
        score=None if math.isnan(own.score) else own.score,
        baseline=baseline if is_known else None,
        contributions=ranked,
        change=_change(model, rows, target),
        headline=_headline(model, rows, outcomes),
        score_name=own.score_name,
        notes=_notes(model, rows),
    )


def _outcomes(model: Model, rows: Rows) -> list[Outcome]:
    """Each target's prediction, and the score that decided it."""
    is_tree, outcomes, start = isinstance(model, Tree), [], 0
    raw = model.value[model.route(rows)] if isinstance(model, Tree) else model.predict_raw(rows)
    predictions = model.predict(rows).reshape(-1)
    is_binary = isinstance(model, Ensemble) and model.is_binary
    for index, target in enumerate(model.targets):
        prediction, column = as_label(predictions[index]), start
        start += 1 if is_binary else target.width
        if target.classes is None:
            if isinstance(model, Ensemble) and model.combining.link == "sort":
                column = np.argsort(raw[0]).item(index)
            text, share = number_text(predictions.item(index), 6), math.nan
            name = "the prediction" if _is_plain(model) else "the score"
        else:
            code = target.classes.index(prediction)
            shares = model.predict_proba(rows)
            share = (shares[index] if isinstance(shares, list) else shares).item(code)
            column += 0 if is_binary else code
            text, favoured = (target.class_names[at] for at in (code, 1 if is_binary else code))
            kind = "share of" if is_tree else "probability of" if _is_plain(model) else "score for"
            name = f"the {kind} {favoured}"
        if len(model.targets) > 1:
            name += f" ({_target_name(model, index)})"
        confidence = None if math.isnan(share) else share
        outcomes.append(Outcome(prediction, text, confidence, column, raw.item(column), name))
    return outcomes


def _is_plain(model: Model) -> bool:
    return isinstance(model, Tree) or link_text(model.combining) == "score"


def _target_name(model: Model, index: int) -> str:
    return model.targets[index].name or f"target {index}"


def _reasons(model: Model, rows: Rows) -> list[Reason]:
    merged: Merged = {}
    for tree in [model] if isinstance(model, Tree) else model:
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
        output = "Probability" if model.is_classifier else "Prediction"
        notes = [f"{output} = {link_text(model.combining)}."] * (not _is_plain(model))
        median = "The contributions are those of the tree that gives the median."
        return (*notes, *[median] * (model.combining.method == "median"))
    stopped = not model.shape.is_leaf[model.route(rows).item()]
    notes = ["No branch takes this row further, so the split's own answer is used."] * stopped
    return tuple(filter(None, (*notes, model.about.caption, *model.about.notes)))
