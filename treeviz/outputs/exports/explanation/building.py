"""Working out an explanation."""

import math
from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from treeviz.analysis.events import Event
from treeviz.analysis.explaining.blocks import BlockedEnsemble
from treeviz.analysis.explaining.change import applied, smallest_change
from treeviz.analysis.explaining.contributions import Inputs, NoContributions, Shapley
from treeviz.analysis.explaining.crossing import small_change
from treeviz.analysis.explaining.scores import Score, predicted_codes
from treeviz.analysis.overview import trees_of
from treeviz.analysis.paths import Merged, narrowed
from treeviz.analysis.study import Study
from treeviz.data import Binding
from treeviz.errors import DataError, OptionError
from treeviz.model import STOP, Ensemble, Model, OpaqueSplit, Tree
from treeviz.model.conditions import Stated
from treeviz.model.encoding import Rows
from treeviz.model.labels import as_label
from treeviz.outputs.exports.code import column_name, gives_anomaly_scores
from treeviz.outputs.exports.explanation.answer import (
    ROOM,
    UNSMOOTH,
    Answer,
    chance_text,
    threshold_text,
)
from treeviz.outputs.exports.explanation.records import Change, Explanation, Reason
from treeviz.outputs.exports.explanation.wording import score_name
from treeviz.words.conditions import Phrases
from treeviz.words.figures import prediction_text, target_name
from treeviz.words.language import Language
from treeviz.words.numbers import digits_to_tell_apart, number_text, share_text


class Outcome(NamedTuple):
    """What the model says about one target."""

    prediction: Any
    text: str
    confidence: float | None = None
    code: int = 0


def explanation_of(
    binding: Binding[Model], say: Language, target: int, event: Event | None, fixed: Any
) -> Explanation:
    model, rows = binding.model, binding.model.encode(binding.followed, binding.first)
    if len(rows) != 1:
        raise DataError(f"row holds {len(rows)} rows. Pass exactly one.")
    if event and event.threshold is not None and not Score(model).is_probability:
        raise OptionError("threshold is a probability, but this model gives none. Leave it out.")
    if isinstance(model, Ensemble):
        binding = replace(binding, model=(model := BlockedEnsemble.of(model)))
    held = _features_named(model, fixed)
    study = Study(binding, model) if isinstance(model, Tree) else None
    outcomes = [_outcome(model, rows, at, event) for at in range(len(model.targets))]
    own = outcomes[target]
    score = _score(model, rows, target, event, own.code)
    try:
        parts: Shapley | None = score.parts(rows)
    except NoContributions:
        parts = None
    if score.model is not model and model.has_further_step:
        parts = None  # the median's tree is in other units than the answer
    ranked, reasons = _ranked(model, parts), _reasons(model, rows, say)
    if isinstance(model, Ensemble):
        reasons.sort(key=lambda reason: -abs(ranked.get(reason.feature, 0)))
    answer = (
        Answer.of(binding, rows, score, parts, own.code, event, say) if parts and ranked else None
    )
    said = _predictions(study or model, outcomes, event, say)
    if answer and not model.is_classifier and len(outcomes) == 1:
        said = answer.against(said) if score.link not in UNSMOOTH else said
    headline, verdict = _headline(study or model, rows, said, say), ""
    if answer and answer.is_share and len(outcomes) == 1:
        headline, verdict = answer.against(answer.chance), headline
    change = _change(
        answer.score if answer else score._replace(model=model), rows, event, held, say
    )
    is_stuck = model.is_classifier and not change and (fixed or (event and event.threshold))
    return Explanation(
        prediction=own.prediction if len(outcomes) == 1 else tuple(o.prediction for o in outcomes),
        confidence=own.confidence,
        leaf=model.apply(rows).item() if isinstance(model, Tree) else None,
        reasons=tuple(reasons),
        score=_known(score.of(rows).item()),
        baseline=parts.baseline.item() if parts else None,
        contributions=ranked,
        change=change,
        steps=answer.steps() if answer else None,
        headline=headline,
        verdict=verdict,
        score_name=score_name(score._replace(target=target), say),
        notes=(say("explanation.no_change"),) * bool(is_stuck) + _notes(study or model, rows, say),
        say=say,
    )


def _features_named(model: Model, names: Any) -> set[int]:
    names = [names] if isinstance(names, str | int) else () if names is None else names
    of_feature = Inputs.of(model.schema).of_feature
    sets = {own.dummies.name: own.dummies.features for own in model.schema.features if own.dummies}
    named = of_feature[
        [at for name in names for at in sets.get(name) or [model.schema.index(name)]]
    ]
    return set(np.flatnonzero(np.isin(of_feature, named)).tolist())


def _outcome(model: Model, rows: Rows, at: int, event: Event | None) -> Outcome:
    target = model.targets[at]
    if target.classes is None:
        number = as_label(model.predict(rows).reshape(-1)[at])
        return Outcome(number, prediction_text(target, number, 6))
    score = Score(model, at, predicted_codes(model, rows, at, event).item())
    confidence = _known(score.answers(rows).item()) if score.is_probability else None
    return Outcome(
        target.classes[score.code], target.class_names[score.code], confidence, score.code
    )


def _score(model: Model, rows: Rows, target: int, event: Event | None, predicted: int) -> Score:
    """The score that the attributes tell of."""
    if isinstance(model, Ensemble) and model.combining.method == "median":
        leaves = np.array([tree.predict(rows).item() for tree in model])
        return Score(model[int(abs(leaves - model.predict_raw(rows).item()).argmin())])
    score = Score(model, target, predicted)
    if isinstance(model, Ensemble) and score.link == "sort":
        return Score(model, np.argsort(model.predict_raw(rows)[0]).item(target))
    code = event.position if event else 1 if score.has_one_column else predicted
    return score._replace(code=code)


def _ranked(model: Model, parts: Shapley | None) -> dict[str, float]:
    if parts is None:
        return {}
    amounts: dict[str, float] = {}
    for at in Inputs.of(model.schema).features(model.used_features):
        amounts[parts.names[at]] = amounts.get(parts.names[at], 0.0) + parts.values.item(at)
    return dict(sorted(amounts.items(), key=lambda item: -abs(item[1])))


def _known(number: float) -> float | None:
    return None if math.isnan(number) else number


def _reasons(model: Model, rows: Rows, say: Language) -> list[Reason]:
    merged: Merged = {}
    ends = model.ends_of(rows) if isinstance(model, BlockedEnsemble) else model.route(rows).tolist()
    for tree, end in zip(trees_of(model), ends, strict=True):
        for node in tree.shape.path(end)[1:]:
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


def _predictions(
    of: Study | Model, outcomes: list[Outcome], event: Event | None, say: Language
) -> str:
    basis = of.own.basis if isinstance(of, Study) else "rows"
    targets, texts = (of.tree if isinstance(of, Study) else of).targets, []
    for index, own in enumerate(outcomes):
        text = own.text
        if event and event.threshold is not None:
            text = say(
                "explanation.at_threshold", label=text, threshold=threshold_text(event.threshold)
            )
        elif own.confidence is not None:
            share = say(f"share.{basis}", share=share_text(own.confidence))
            text = say("node.with_share", prediction=text, share=share)
        texts.append(f"{target_name(targets, index, say)} = " * (len(outcomes) > 1) + text)
    return say.joined("parts", texts)


def _headline(of: Study | Model, rows: Rows, said: str, say: Language) -> str:
    if not isinstance(of, Study):
        return say("explanation.of_trees", prediction=said, n=len(trees_of(of)))
    headline = say(f"explanation.{of.tree.about.leaves.replace(' ', '_')}", prediction=said)
    count, key = (
        of.own.rows.item(of.tree.route(rows).item()),
        "distinct_" * (of.own.basis == "draws"),
    )
    if math.isnan(count):
        return headline
    return say(f"explanation.from_{key}rows", headline=headline, n=count)


def _change(
    score: Score, rows: Rows, event: Event | None, fixed: Collection[int], say: Language
) -> Change | None:
    model, target, _ = score
    if not model.is_classifier:
        return None
    if isinstance(model, Tree):
        values = smallest_change(model, rows, target, event, fixed)
    else:
        assert isinstance(model, BlockedEnsemble)
        splits = (split for block in model.blocks for split in block.splits.others.values())
        is_opaque = any(isinstance(split, OpaqueSplit) for split in splits)
        # Changing one dummy alone could give the row two levels at once.
        fixed = {*fixed, *(at for at in model.used_features if model.schema[at].dummies)}
        values = None if is_opaque else small_change(model, rows, target, event, fixed)
    if values is None:
        return None
    changed = applied(model, rows, values)
    own, code = model.targets[target], predicted_codes(model, changed, target, event).item()
    by_column, clauses, phrases = {}, [], Phrases(model.schema, say)
    for at, value in values.items():
        feature = model.schema[at]
        by_column[column_name(feature)] = own_value = (
            feature.value_of(value) if feature.clock and value is not None else value
        )
        old, new = (phrases.value(at, each) for each in (rows.given(0, at), own_value))
        clauses.append(say("explanation.instead", feature=feature.title, new=new, old=old))
    label, changes = own.class_names[code], say.joined("and", clauses)
    if score.is_probability and (event or isinstance(model, Ensemble)):
        chance = chance_text(score, score.answers(changed).item(), event, say)
        label = say("node.with_share", prediction=label, share=chance)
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
        notes += [say.note(of.formula)] * (rule.link in UNSMOOTH)
        notes += map(say.note, of.further_notes)
        if gives_anomaly_scores(of) and of.is_binary:
            numbers = rule.linked(np.array([of.predict_raw(rows).item(), rule.threshold])).tolist()
            score, offset = (number_text(each, digits_to_tell_apart(numbers)) for each in numbers)
            label = of.targets[0].class_names[0]
            notes.append(say("explanation.anomaly", score=score, offset=offset, label=label))
        notes += [say("explanation.median")] * (rule.method == "median")
    return tuple(filter(None, notes))
