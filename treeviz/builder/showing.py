"""A tree's pruning as one picture, and its whole growth as a lesson."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import numpy as np

from treeviz.builder.examples import Examples
from treeviz.builder.pruning import Decision, Pruning
from treeviz.builder.recipe import Recipe
from treeviz.builder.working import topmost_sums
from treeviz.data import bind
from treeviz.drawing.noted import NotedSubject, Remark
from treeviz.drawing.subject import Look
from treeviz.errors import ModelError, OptionError
from treeviz.model import Tree
from treeviz.model.labels import Label
from treeviz.options import Orientation
from treeviz.outputs.lessons import Lesson, Slide, screen_for
from treeviz.outputs.picture import Picture
from treeviz.words.captions import Caption
from treeviz.words.figures import VALUE_DIGITS, Figures, Line
from treeviz.words.language import Language
from treeviz.words.numbers import digits_to_tell_apart, number_text, score_text

MOST_STEPS = 200
MOST_ROWS = 24


def show_lesson(
    tree: Tree,
    prunings: Sequence[Pruning],
    examples: Examples,
    recipe: Recipe,
    look: Look,
    with_rows: bool,
) -> Lesson:
    if look.size is not None:
        raise OptionError("A lesson fills the window that it is shown in. Leave out size.")
    subject = _subject(prunings[0].full if prunings else tree, replace(look, root=None))
    steps = topmost_sums(subject.tree, examples, recipe, subject.say, MOST_STEPS)
    was_cut = tree.n_nodes < subject.tree.n_nodes
    opening = [_table(examples, subject.say)] if with_rows else []
    return Lesson(subject, opening, steps, _widescreen_pruning(prunings, look) if was_cut else None)


def _widescreen_pruning(prunings: Sequence[Pruning], look: Look) -> Picture:
    """The pruning, turned whichever way is larger on a wide screen."""
    ways = [look.orientation] if look.orientation else get_args(Orientation)
    pictures = (show_pruning(prunings, replace(look, orientation=way)) for way in ways)
    return min(pictures, key=lambda each: screen_for([each.scene]))


def _table(examples: Examples, say: Language) -> Slide:
    features, target = examples.schema.features, examples.target
    columns = [(own.name, own.categories, examples.values[at]) for at, own in enumerate(features)]
    columns += [(say("column.weight"), None, examples.weight)] * examples.is_weighted
    columns.append((target.name or say("plot.target"), target.classes, examples.y))

    def cell(value: float, labels: Sequence[Label] | None) -> str:
        return say.value(labels[int(value)] if labels and value == value else value, VALUE_DIGITS)

    texts = [
        [name, *(cell(v, labels) for v in own[:MOST_ROWS].tolist())]
        for name, labels, own in columns
    ]
    key = "lesson.first_rows" if len(examples) > MOST_ROWS else "lesson.rows"
    return Slide(say(key, shown=MOST_ROWS, n=len(examples)), table=list(zip(*texts, strict=True)))


def show_pruning(prunings: Sequence[Pruning], look: Look) -> Picture:
    """The tree as it was grown. Where it was pruned twice, a node shows the later decision."""
    if not prunings:
        raise ModelError(
            "This tree has no record of pruning. Prune it on validation rows (--validation), "
            "or grow it with C4.5's confidence or with ccp_alpha."
        )
    subject = _subject(prunings[0].full, look)
    tree, say, notes = subject.tree, subject.say, []
    kept, remarks, count = np.arange(tree.n_nodes), {}, 0
    figures = Figures(subject, say, kept.tolist())
    for pruning in prunings:
        for decision in pruning.decisions():
            node, count = kept.item(decision.node), count + 1
            feature = tree.schema[tree.splits.feature.item(node)].name
            verb = "cut" if decision.is_cut else "kept"
            key = f"pruning.{'pre_' * (pruning.kind == 'pre')}{verb}"
            verdict = say(key, step=count, feature=feature)
            said = Line(verdict, "warning" if decision.is_cut else "followed")
            lines: tuple[Line, ...] = said, Line(_scores(pruning, decision), "followed")
            leaf = Remark(lines, figures.prediction(node), "leaf")
            remarks[node] = leaf if decision.is_cut else Remark(lines)
        score = say("pruning.accuracy" if tree.is_classifier else "pruning.rmse")
        notes.append(say(f"pruning.{pruning.kind}", score=score, n=pruning.n_rows))
        kept = kept[pruning.is_kept]
    faded = frozenset(range(tree.n_nodes)) - {*kept.tolist()}
    for node in faded:  # formats that cannot fade must say it too
        lines = remarks.get(node, Remark()).lines
        remarks[node] = Remark((*lines, Line(say("pruning.gone"))))
    n_leaves = int(prunings[-1].is_leaf[prunings[-1].is_kept].sum())
    title = say("pruning.title", before=f"{tree.n_leaves:,}", n=n_leaves)
    heading = Caption(title if look.title is None else look.title, notes)
    return Picture(replace(subject, remarks=remarks, heading=heading, faded=faded))


def _subject(tree: Tree, look: Look) -> NotedSubject:
    if look.drawn_style != "cards":
        raise OptionError(
            f"Pruning and lessons are drawn as cards. Leave out style {look.style!r}."
        )
    subject = NotedSubject.of(bind(tree), replace(look, style="cards"))
    return replace(subject, event=None)  # decisions are about classes, however rare one is


def _scores(pruning: Pruning, decision: Decision) -> str:
    scores = decision.before, decision.after
    if pruning.n_rows and pruning.full.is_classifier:
        places = max(1, len(str(pruning.n_rows)) - 2)  # so that one row shows
        before, after = (f"{score_text(score, places, 100)}%" for score in scores)
    else:
        before, after = (number_text(score, digits_to_tell_apart(scores)) for score in scores)
    return f"{before} → {after}"
