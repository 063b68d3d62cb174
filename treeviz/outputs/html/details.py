"""What the side panel says about each card, by column."""

import math
from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np

from treeviz.analysis.paths import Merged, conditions_to, narrowed
from treeviz.analysis.view import View
from treeviz.drawing.subject import Subject
from treeviz.drawing.words.facts import Facts
from treeviz.drawing.words.numbers import count_text, number_text, share_text
from treeviz.drawing.words.phrases import Phrases, joined
from treeviz.model.arrays import Array
from treeviz.model.conditions import Condition, Stated
from treeviz.outputs.exports.rules.records import Clauses

Clause = tuple[int, str] | tuple[int, str, str]
Column = tuple[str, list[str]]


def clauses(subject: Subject, view: View) -> tuple[list[Clause], list[Clause | int]]:
    """The clauses that hold at the view's root, and the one that each card adds or narrows."""
    tree = subject.tree
    texts = Clauses(Phrases(tree.schema), exact=False)

    def clause(key: int, condition: Condition) -> Clause:
        alone = texts[condition]
        among = joined([alone, ""]).removesuffix(" and ")
        return (key, alone) if among == alone else (key, alone, among)

    path: list[Merged] = [conditions_to(tree, subject.root)]
    above = [clause(key, condition) for key, condition in path[0].items()]
    own: list[Clause | int] = [0]
    levels = (tree.shape.level[view.nodes] - tree.shape.level[subject.root]).tolist()
    for node, level in zip(view.nodes[1:], levels[1:], strict=True):
        condition = tree.condition(node)
        path[level:] = [merged := narrowed(path[level - 1], condition)]
        key = next(reversed(merged)) if isinstance(condition, Stated) else condition.feature
        own.append(clause(key, merged[key]))
    return above, own


def statistics(subject: Subject, view: View) -> Iterator[Column]:
    """A label, and each card's figure as text: empty where the model does not know it."""
    tree, summary, is_leaf = subject.tree, subject.summary, subject.tree.shape.is_leaf
    if tree.about.leaves == "prediction":
        facts = Facts(subject, view)
        known = tree.class_of() >= 0 if tree.is_classifier else np.isfinite(tree.value[:, 0])
        said = (known & ~is_leaf).tolist()  # a leaf's prediction is its title
        yield "Would predict", [facts.prediction(n) if said[n] else "" for n in view.nodes]
    rows, figure = tree.rows, partial(number_text, digits=4)
    has_data = summary is not None and not subject.data_is_training
    columns: list[tuple[str, Array | None, Callable[[float], str]]] = [
        ("Distinct rows" if tree.about.weight == "draws" else "Rows", rows, count_text),
        ("Share of all rows", rows / rows[0] if rows is not None and rows[0] else None, share_text),
        (tree.about.weight.capitalize(), tree.weight, count_text),
        ("Cover", tree.cover, count_text),
        (tree.about.impurity[:1].upper() + tree.about.impurity[1:], tree.impurity, figure),
        ("Gain", None if tree.gain is None else np.where(is_leaf, np.nan, tree.gain), figure),
        ("Rows in the data", subject.data_rows if has_data else None, count_text),
        ("Mean in the data", summary.means if summary and has_data else None, figure),
        ("Leaves below", np.where(is_leaf, np.nan, subject.leaves_below), count_text),
        ("Depth", tree.shape.level, count_text),
    ]
    for label, column, write in columns:
        if column is not None:
            distinct, which = np.unique(column[view.nodes], return_inverse=True)
            texts = [write(each) if math.isfinite(each) else "" for each in distinct.tolist()]
            yield label, [texts[at] for at in which.tolist()]


def class_table(subject: Subject, view: View) -> tuple[list[str], list[list[list[int | str]]]]:
    """The columns' names, and for each card a row for each class that is present there."""
    tree, summary = subject.tree, subject.summary
    columns: list[tuple[str, Array, Callable[[float], str]]] = []
    if subject.knows_shares and len(tree.targets) == 1:
        shares = np.nan_to_num(tree.value[view.nodes])
        total = tree.mass
        if total is not None and np.isfinite(total).all():
            name = "Rows" if tree.weight is None else tree.about.weight.capitalize()
            columns.append((name, shares * total[view.nodes, np.newaxis], cache(count_text)))
        columns.append(("Share", shares, cache(share_text)))
    is_labelled = summary and summary.target and summary.target.classes
    if summary and is_labelled and not (columns and subject.data_is_training):
        columns.append(("In the data", summary.counts[view.nodes, :-1], cache(count_text)))
    table: list[list[list[int | str]]] = [[] for _ in view.nodes]
    if columns:
        cards, classes = np.nonzero(np.any([values > 0 for _, values, _ in columns], axis=0))
        cells = [map(write, values[cards, classes].tolist()) for _, values, write in columns]
        for card, *row in zip(cards.tolist(), classes.tolist(), *cells, strict=True):
            table[card].append(row)
    return [name for name, *_ in columns], table
