"""The words above a picture: what it shows, and what it leaves out."""

from typing import NamedTuple

from treeviz.analysis.paths import conditions_to
from treeviz.analysis.trace import Trace
from treeviz.analysis.view import View
from treeviz.drawing.subject import Subject
from treeviz.drawing.words.facts import WORSE, Facts, value_text
from treeviz.drawing.words.numbers import counted
from treeviz.drawing.words.phrases import Phrases
from treeviz.drawing.words.wording import CATEGORY_ROOM
from treeviz.words.notes import caption_text, note_text


class Caption(NamedTuple):
    title: str
    lines: list[str]


def caption(subject: Subject, view: View) -> Caption:
    tree, root, summary = subject.tree, subject.root, subject.summary
    kind = _kind(subject)
    name = (
        tree.targets[0].name
        if len(tree.targets) == 1 and tree.about.leaves == "prediction"
        else None
    )
    title = subject.options.title if subject.options.title is not None else name or kind
    facts = [kind] * (title != kind)
    if tree.rows is not None and tree.rows[root] >= 0:
        facts.append(
            counted(tree.rows.item(root), "distinct row" if tree.about.weight == "draws" else "row")
        )
    size = counted(subject.leaves_below.item(root), "leaf", "leaves")
    if folded := sum(map(len, view.folds.values())):
        size += f", {counted(folded, 'branch', 'branches')} folded"
    lines = [" · ".join(filter(None, [*facts, size, caption_text(tree.about.caption)]))]
    lines += map(note_text, tree.about.notes)
    if root:
        phrases = Phrases(tree.schema, complete=False, room=2 * CATEGORY_ROOM)
        where = phrases.sentence(list(conditions_to(tree, root).values()))
        lines.append(f"The branch at node {tree.ids[root]}, where {where}")
    if summary and subject.data_rows is not None and not subject.data_is_training:
        lines.append(
            f"Charts and ribbons show the data given: {counted(subject.data_rows[root], 'row')}"
        )
    elif tree.weight is not None and subject.knows_shares and tree.about.weight == "weight":
        lines.append("Class shares are by weight")
    if summary and not subject.data_is_training and _any_worse(subject, view):
        lines.append("▼ marks a leaf that does clearly worse on this data than in training")
    if summary and summary.survey.n_unanswered:
        lines.append(
            f"Left out for a missing target: {counted(summary.survey.n_unanswered, 'row')}"
        )
    if len(subject.traces) == 1:
        lines.append(f"One row's path: {trace_text(subject, subject.traces[0])}")
    elif subject.traces:
        lines.append(f"The paths of {len(subject.traces)} rows")
    if subject.traces and root not in subject.route:
        lines[-1] += ", outside this branch"
    if subject.options.style == "flow" and subject.palette.flow is None:
        lines.append("The tree has no counts, so widths show numbers of leaves")
    return Caption(title, lines)


def trace_text(subject: Subject, trace: Trace) -> str:
    """``flipper length 196, bill length 50 → Chinstrap``"""
    schema, end = subject.tree.schema, trace.path[-1]
    values = ", ".join(
        f"{schema[at].name} = {value_text(value)}" for at, value in trace.given.items()
    )
    prediction = Facts(subject, subject.picture_view).prediction(end).replace("\n", ", ")
    if subject.siblings:
        prediction += " in this tree"
    if trace.verdict:
        prediction += f"; the whole model predicts {trace.verdict}"
    return f"{values} → {prediction}".lstrip()


def _any_worse(subject: Subject, view: View) -> bool:
    facts, is_leaf = Facts(subject, view), subject.tree.shape.is_leaf
    leaves = (node for node in view.nodes if is_leaf[node])
    return any(line.endswith(WORSE) for leaf in leaves for line in facts.of_leaf(leaf))


def _kind(subject: Subject) -> str:
    tree = subject.tree
    if tree.about.leaves != "prediction":
        return "Boosted tree" if tree.about.leaves == "margin" else "Isolation tree"
    if not tree.used_features and tree.n_nodes > 1:
        return "Decision tree"
    return "Classification tree" if tree.is_classifier else "Regression tree"
