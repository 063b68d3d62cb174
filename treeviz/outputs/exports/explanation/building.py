"""Working out an explanation."""

import math
from typing import Any, NamedTuple

import numpy as np

from treeviz.analysis.explaining.change import smallest_change
from treeviz.analysis.explaining.contributions import NoContributions, shapley
from treeviz.analysis.overview import trees_of
from treeviz.analysis.paths import Merged, narrowed
from treeviz.analysis.study import Study
from treeviz.data import Binding
from treeviz.errors import DataError
from treeviz.model import STOP, Ensemble, Model, Tree
from treeviz.model.arrays import Floats
from treeviz.model.conditions import Stated
from treeviz.model.encoding import Rows
from treeviz.model.labels import as_label
from treeviz.outputs.exports.code import column_name, gives_anomaly_scores
from treeviz.outputs.exports.explanation.records import Change, Explanation, Reason
from treeviz.words.conditions import Phrases
from treeviz.words.figures import prediction_text, target_name
from treeviz.words.language import Language
from treeviz.words.numbers import digits_to_tell_apart, number_text, share_text

ROOM = 60  # characters for a list of categories


class Outcome(NamedTuple):
    """What the model says about one target."""

    prediction: Any
    text: str
    confidence: float | None
    column: int  # of a tree's value, or of an ensemble's raw score
    score: float
    score_name: str


def explanation_of(binding: Binding[Model], say: Language, target: int = 0) -> Explanation:
    model, rows = binding.model, binding.model.encode(binding.followed, binding.first)
    if len(rows) != 1:
        raise DataError(f"row holds {len(rows)} rows. Pass exactly one.")
    study = Study(binding, model) if isinstance(model, Tree) else None
    outcomes = _outcomes(model, rows, say)
    own = outcomes[target]
    reasons = _reasons(model, rows, say)
    baseline, ranked = _contributions(model, rows, own.column)
    if isinstance(model, Ensemble):
        reasons.sort(key=lambda reason: -abs(ranked.get(reason.feature, 0)))
    return Explanation(
        prediction=own.prediction if len(outcomes) == 1 else tuple(o.prediction for o in outcomes),
        confidence=own.confidence,
        leaf=model.apply(rows).item() if isinstance(model, Tree) else None,
        reasons=tuple(reasons),
        score=_known(own.score),
        baseline=baseline,
        contributions=ranked,
        change=_change(model, rows, target, say),
        headline=_headline(study or model, rows, outcomes, say),
        score_name=own.score_name,
        notes=_notes(study or model, rows, say),
        say=say,
    )


def _contributions(model: Model, rows: Rows, column: int) -> tuple[float | None, dict[str, float]]:
    if isinstance(model, Ensemble) and model.combining.method == "median":
        median = model.predict_raw(rows).item()
        model = next(tree for tree in model if tree.predict(rows).item() == median)
    try:
        names, baseline, values = shapley(model, rows, column)
    except NoContributions:
        return None, {}
    used = {model.schema[feature].name for feature in model.used_features}
    parts = (part for part in zip(names, values.ravel().tolist(), strict=True) if part[0] in used)
    return baseline.item(), dict(sorted(parts, key=lambda part: -abs(part[1])))


def _outcomes(model: Model, rows: Rows, say: Language) -> list[Outcome]:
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
            name = say("score.prediction" if _is_plain(model) else "score.raw")
        else:
            code = target.classes.index(prediction)
            column = start + (0 if is_binary else code)
            confidence = _known(shares[index].item(code)) if shares else None
            kind = "probability" if _is_plain(model) else "class"
            kind = "path" if gives_anomaly_scores(model) else kind
            name = say(f"score.{kind}", label=target.class_names[1 if is_binary else code])
        if len(model.targets) > 1:
            name = say("score.of_output", score=name, output=target_name(model.targets, index, say))
        text = prediction_text(target, prediction, 6)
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
    is_linear = model.combining.link == "identity" and not model.has_further_step
    return is_linear and not _is_bare_margin(model)


def _is_bare_margin(model: Model) -> bool:
    """A booster without its link, such as XGBoost's logitraw, gives no probability."""
    return isinstance(model, Ensemble) and model.is_binary and model.combining.link == "identity"


def _as_reported(model: Model, raw: Floats) -> Floats:
    return model.combining.linked(raw) if isinstance(model, Ensemble) and _is_plain(model) else raw


def _reasons(model: Model, rows: Rows, say: Language) -> list[Reason]:
    merged: Merged = {}
    for tree in trees_of(model):
        *path, end = tree.shape.path(tree.route(rows).item())
        for node in [*path, end][1:]:
            merged = narrowed(merged, tree.condition(node))
        if (split := tree.splits[end]) is not None:
            merged = narrowed(merged, split.condition(STOP, tree.schema))
    phrases, reasons = Phrases(model.schema, say, room=ROOM), []
    for index, condition in merged.items():
        assert not isinstance(condition, Stated), "a row cannot pass an opaque split"
        given = rows.given(0, index)
        text = phrases.reason(condition, given, rows.column(index).item())
        reasons.append(Reason(model.schema[index].name, given, text, condition))
    return reasons


def _headline(of: Study | Model, rows: Rows, outcomes: list[Outcome], say: Language) -> str:
    basis = of.own.basis if isinstance(of, Study) else "rows"
    targets, texts = (of.tree if isinstance(of, Study) else of).targets, []
    for index, own in enumerate(outcomes):
        text = own.text
        if own.confidence is not None:
            share = say(f"share.{basis}", share=share_text(own.confidence))
            text = say("node.with_share", prediction=text, share=share)
        texts.append(f"{target_name(targets, index, say)} = " * (len(outcomes) > 1) + text)
    said = say.joined("parts", texts)
    if not isinstance(of, Study):
        return say("explanation.of_trees", prediction=said, n=len(trees_of(of)))
    headline = say(f"explanation.{of.tree.about.leaves.replace(' ', '_')}", prediction=said)
    count, key = of.own.rows.item(of.tree.route(rows).item()), "distinct_" * (basis == "draws")
    if math.isnan(count):
        return headline
    return say(f"explanation.from_{key}rows", headline=headline, n=count)


def _change(model: Model, rows: Rows, target: int, say: Language) -> Change | None:
    if isinstance(model, Ensemble) or not model.is_classifier:
        return None
    if (found := smallest_change(model, rows, target)) is None:
        return None
    values, node = found
    own, code = model.targets[target], model.class_of(target).item(node)
    by_column, clauses = {}, []
    for at, value in values.items():
        feature, old = model.schema[at], say.value(rows.given(0, at))
        new = feature.value_of(value) if feature.clock and value is not None else value
        by_column[column_name(feature)] = new
        clauses += [say("explanation.instead", feature=feature.name, new=say.value(new), old=old)]
    label, changes = own.class_names[code], say.joined("and", clauses)
    text = say("explanation.change", label=label, changes=changes)
    return Change(by_column, (own.classes or ())[code], text)


def _notes(of: Study | Model, rows: Rows, say: Language) -> tuple[str, ...]:
    notes = []
    if isinstance(of, Study):
        notes += [say("explanation.stopped")] * (not of.tree.shape.is_leaf[of.tree.route(rows)[0]])
        notes += [say("basis.clipped")] * (of.own.basis == "clipped")
        notes += say.member(of.tree.about.caption), *map(say.note, of.tree.notes)
    elif isinstance(of, Ensemble):
        rule = of.combining
        notes += [say.note(of.formula)] * (rule.link != "identity" or of.has_further_step)
        notes += map(say.note, of.further_notes)
        if gives_anomaly_scores(of) and of.is_binary:
            numbers = rule.linked(np.array([of.predict_raw(rows).item(), rule.threshold])).tolist()
            score, offset = (number_text(each, digits_to_tell_apart(numbers)) for each in numbers)
            label = of.targets[0].class_names[0]
            notes.append(say("explanation.anomaly", score=score, offset=offset, label=label))
        notes += [say("explanation.median")] * (rule.method == "median")
    return tuple(filter(None, notes))
