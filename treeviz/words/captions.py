"""The words around a picture: what it shows, and what it leaves out."""

from collections.abc import Iterator
from typing import NamedTuple

from treeviz.analysis.paths import conditions_to
from treeviz.analysis.study import Study, Trace
from treeviz.analysis.view import View
from treeviz.model import Tree
from treeviz.words.conditions import Phrases
from treeviz.words.drift import drift_heading
from treeviz.words.figures import VALUE_DIGITS, Figures, prediction_text
from treeviz.words.language import Language
from treeviz.words.nodes import CATEGORY_ROOM
from treeviz.words.numbers import number_text, score_text
from treeviz.words.rates import rate_notes, rate_title


class Caption(NamedTuple):
    title: str
    lines: list[str]


def caption(study: Study, view: View, say: Language, title: str | None = None) -> Caption:
    if study.shift:
        usual, lines = drift_heading(study, say)
        return Caption(usual if title is None else title, lines)
    tree, root, kind = study.tree, view.nodes[0], say(f"kind.{kind_of(study.tree)}")
    is_named = len(tree.targets) == 1 and tree.about.leaves == "prediction"
    title = rate_title(study, say) if title is None and study.rates else title
    title = (is_named and tree.targets[0].name) or kind if title is None else title
    facts = [kind] * (title != kind)
    if (rows := study.own.rows.item(root)) >= 0:
        facts.append(say(f"count.{'distinct_' * (study.own.basis == 'draws')}rows", n=rows))
    size = [say("count.leaves", n=study.leaves_below.item(root))]
    if folded := sum(map(len, view.folds.values())):
        size.append(say("caption.folded", n=folded))
    facts += say.joined("parts", size), say.member(tree.about.caption)
    lines = [" · ".join(filter(None, facts)), *map(say.note, study.tree.notes)]
    if root:
        phrases = Phrases(tree.schema, say, False, frozenset(), room=2 * CATEGORY_ROOM)
        rule = phrases.sentence([*map(phrases.phrase, conditions_to(tree, root).values())])
        lines.append(say("caption.branch", id=tree.ids[root], rule=rule))
    # The first line stays under a picture's title.
    lines = [*_standing(tree, say), *rate_notes(study, say, root), *lines]
    if tree.cover is not None and tree.mass is None:
        lines.append(say("caption.cover"))
    lines += _on_the_data(study, view, say)
    if study.traces:
        where = "" if root in study.route else "_outside"
        row = trace_text(study, study.traces[0], view, say)
        lines.append(say(f"caption.paths{where}", n=len(study.traces), row=row))
    return Caption(title, lines)


def _standing(tree: Tree, say: Language) -> Iterator[str]:
    """That the tree is not the model, but a part of it or a likeness."""
    for kind, values in (*tree.about.caption, *tree.about.notes):
        if kind == "member" and isinstance(count := dict(enumerate(values)).get(1), int):
            label = dict(tree.about.caption).get("class")
            summed = "caption.summed_for" if label else "caption.summed"
            key = summed if tree.about.leaves == "margin" else "caption.combined"
            yield from [say(key, n=count, label=label and label[0])] * (count > 1)
        elif kind.startswith("fidelity") and values[1:]:
            yield say("caption.approximation", share=values[1])


def _on_the_data(study: Study, view: View, say: Language) -> Iterator[str]:
    if study.apart and not (study.rates and study.rates.is_observed):
        key = "caption.weighted_data" if study.apart.basis == "weight" else "caption.data"
        yield say(key, n=study.apart.rows.item(view.nodes[0]))
    if study.own.basis == "clipped" or (study.own.basis == "weight" and not study.apart):
        yield from [say(f"basis.{study.own.basis}")] * (study.tree.has_shares and not study.rates)
    if (marking := study.marking) and study.seen and marking.rows:
        key, score = "rmse", number_text(marking.score)
        if study.tree.is_classifier:
            key, score = "accuracy", f"{score_text(marking.score, 1, 100)}%"
        yield say(f"marking.{key}_by_{study.seen.basis}", score=score, n=marking.rows)
        if study.summary and (halted := study.summary.tally.ending[~study.tree.is_end].sum()):
            yield from [say("marking.halted", n=int(halted))] * study.tree.is_classifier
    if study.apart and study.worse[view.nodes].any():
        yield say("caption.worse")
    if (
        study.summary
        and study.seen
        and study.seen.shares is not None
        and study.tree.rows is not None
    ):
        strangers = study.summary.tally.ending[:, -1].sum().item()
        yield from [say("caption.strangers", n=strangers)] * bool(strangers)
    if study.summary and study.summary.survey.n_unanswered:
        yield say("caption.unanswered", n=study.summary.survey.n_unanswered)


def trace_text(study: Study, trace: Trace, view: View, say: Language) -> str:
    """``flipper length = 196, bill length = 50 → Chinstrap``"""
    schema, whole = study.tree.schema, study.binding.model.targets[0]
    pairs = Phrases(schema, say).values(trace.given, VALUE_DIGITS)
    figures, values = Figures(study, say, view.nodes), say.joined("parts", pairs)
    prediction = figures.prediction(trace.path[-1], say.entries["join.list"])
    if study.tree.about.is_unobserved:
        prediction = say(f"explanation.{study.tree.about.leaves}", prediction=prediction)
    key, verdict = "caption.row_in_member" if study.ensemble else "caption.row", ""
    if trace.verdict is not None:
        key, verdict = "caption.row_in_model", prediction_text(whole, trace.verdict)
    return say(key, values=values, prediction=prediction, whole=verdict).lstrip()


def kind_of(tree: Tree) -> str:
    if tree.about.is_surrogate:
        return "surrogate"
    if tree.about.is_unobserved:
        return tree.about.leaves
    if not tree.predicts_alone:
        return "boosted" if tree.about.leaves == "margin" else "isolation"
    is_partial = any(note.kind == "printed_in_part" for note in tree.about.notes)
    if is_partial or (not tree.used_features and tree.n_nodes > 1):
        return "decision"
    return "classification" if tree.is_classifier else "regression"
