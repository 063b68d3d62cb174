"""The rules of a tree or an ensemble, with what a reader must know to use them."""

from collections.abc import Sequence
from typing import Any

from treeviz.drawing.words.numbers import number_text
from treeviz.drawing.words.phrases import Phrases
from treeviz.model import Ensemble, Model, Tree
from treeviz.model.ensemble import member
from treeviz.outputs.exports.rules.records import Clauses, tree_rules
from treeviz.outputs.exports.rules.table import Rules
from treeviz.words.notes import caption_text, note_text


def rules_of(model: Model, *, exact: bool = False, tree: Any = None) -> Rules:
    """The rules of a tree, or of one or every member of an ensemble."""
    clauses = Clauses(Phrases(model.schema), exact)
    if isinstance(model, Ensemble) and tree is None:
        rules = tuple(r for at, own in enumerate(model) for r in tree_rules(own, clauses, at))
        notes = _combining(model)
        notes += (note_text(note) for at in range(len(model)) for note in model.own_notes(at))
    else:
        at = None if isinstance(model, Tree) else model.position(tree)
        own = member(model, tree)
        rules, notes = (
            tuple(tree_rules(own, clauses, at)),
            [caption_text(own.about.caption), *map(note_text, own.about.notes)],
        )
    if clauses.omits_missing:
        notes.append("Rows with missing values have a rule too: exact=True (--exact) says which.")
    return Rules(rules, model, tuple(dict.fromkeys(filter(None, notes))))


def _combining(model: Ensemble) -> list[str]:
    rule = model.combining
    if rule.refusal:
        return [rule.refusal]
    parts = "class shares" if model[0].is_classifier else "values"
    score = {
        "sum": f"the sum of their {parts}",
        "vote": "the sum of their votes, each of which takes equally from the other classes",
        "median": "the weighted median of their values",
    }[rule.method]
    base = f"{_numbers(rule.base)} + " * any(rule.base)
    notes = [f"A row satisfies one rule in each tree. Score = {base}{score}."]
    if set(rule.weights) != {1}:
        notes.append(f"The trees have these weights: {_numbers(rule.weights)}.")
    if rule.columns and len(rule.base) > 1:
        notes.append(f"The entry of the score that each tree feeds: {_numbers(rule.columns)}.")
    return [*notes, note_text(model.formula)]


def _numbers(numbers: Sequence[float]) -> str:
    texts = [number_text(number, 7) for number in numbers]
    return texts[0] if len(texts) == 1 else f"[{', '.join(texts)}]"
