"""The rules of a tree or an ensemble, with what a reader must know to use them."""

from collections.abc import Sequence
from typing import Any

from treeviz.drawing.numbers import number_text
from treeviz.drawing.phrases import Phrases
from treeviz.model import Ensemble, Model, Tree
from treeviz.outputs.rules.records import Clauses, tree_rules
from treeviz.outputs.rules.table import Rules
from treeviz.outputs.wording import link_text


def rules_of(model: Model, *, exact: bool = False, tree: Any = None) -> Rules:
    """The rules of a tree, or of one or every member of an ensemble."""
    clauses = Clauses(Phrases(model.schema), exact)
    if isinstance(model, Tree):
        rules = tuple(tree_rules(model, clauses))
        notes = [model.about.caption, *model.about.notes]
    else:
        members = range(len(model)) if tree is None else [model.position(tree)]
        rules = tuple(rule for at in members for rule in tree_rules(model[at], clauses, at))
        notes = [model[tree].about.caption if tree is not None else "", *_combining(model)]
        first, *others = (model[at].about.notes for at in members)
        notes += (note for note in first if all(note in own for own in others))
    if clauses.omits_missing:
        notes.append("Rows with missing values have a rule too: exact=True (--exact) says which.")
    return Rules(rules, model, tuple(dict.fromkeys(filter(None, notes))))


def _combining(model: Ensemble) -> list[str]:
    rule = model.combining
    if rule.refusal:
        return [rule.refusal]
    weights = _numbers(rule.weights[:1] if len(set(rule.weights)) == 1 else rule.weights)
    parts = "class shares" if model[0].is_classifier else "values"
    score = {
        "sum": f"{_numbers(rule.base)} + the weighted sum of their {parts}",
        "vote": f"{_numbers(rule.base)} + their weighted votes",
        "median": "the weighted median of their values",
    }[rule.method]
    notes = [
        f"A row satisfies one rule in each tree. Score = {score}.",
        f"Tree weights: {weights}.",
    ]
    if rule.columns and len(rule.base) > 1:
        notes.append(f"The entry of the score that each tree feeds: {_numbers(rule.columns)}.")
    return [
        *notes,
        f"{'Probability' if model.is_classifier else 'Prediction'} = {link_text(rule)}.",
    ]


def _numbers(numbers: Sequence[float]) -> str:
    texts = [number_text(number, 7) for number in numbers]
    return texts[0] if len(texts) == 1 else f"[{', '.join(texts)}]"
