"""The report's table of leaves."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treeviz.drawing.subject import Subject
from treeviz.drawing.words.numbers import count_text, number_text, share_text
from treeviz.drawing.words.phrases import Phrases
from treeviz.model.arrays import Ints
from treeviz.outputs.exports.rules.records import Clauses, Rule, tree_rules
from treeviz.outputs.html.packing import themes_of

MOST_LEAVES = 1000
VALUES = {"prediction": "Prediction", "margin": "To the margin", "path length": "Path length"}
MISSING_LEFT_OUT = "A rule mentions missing values only for features that are known to have them."


class Figure(NamedTuple):
    text: str
    key: float | None  # what it is sorted by


class Leaf(NamedTuple):
    id: int
    link: str
    prediction: Figure
    colors: tuple[str, ...]  # light and dark, or none
    figures: list[Figure]
    rule: str


class Leaves(NamedTuple):
    columns: list[str]  # of the prediction and the figures
    rows: list[Leaf]
    notes: list[str]
    of_tree: str  # ends the heading, if the tree is one of many


def leaf_table(subject: Subject) -> Leaves:
    """The largest leaves first."""
    clauses = Clauses(Phrases(subject.tree.schema), exact=False)
    tree, every = subject.tree, list(tree_rules(subject.tree, clauses))
    sizes = subject.palette.flow if tree.rows is None else None
    rules = sorted(every, key=lambda r: -((r.rows or 0) if sizes is None else sizes[r.position]))
    notes = [MISSING_LEFT_OUT] * clauses.omits_missing
    if len(rules) > MOST_LEAVES:
        notes.insert(0, f"These are the {MOST_LEAVES:,} largest of {len(rules):,}.")
        del rules[MOST_LEAVES:]
    columns = {}
    for name, write, number_of in _columns(subject):
        figures = [_figure(number_of(rule), write) for rule in rules]
        if any(figure.text for figure in figures):
            columns[name] = figures
    palettes = [replace(subject, theme=theme).palette for theme in themes_of(subject)]
    member = f"tree={subject.siblings.position}&" if subject.siblings else ""
    of_tree = f" in tree {subject.siblings.position}" if subject.siblings else ""
    rows = [
        Leaf(
            rule.node,
            f"#{member}{'leaf' if tree.shape.is_leaf[rule.position] else 'node'}={rule.node}",
            Figure(rule.prediction_text, None if tree.is_classifier else _value(rule)),
            tuple(filter(None, [palette.color(rule.position) for palette in palettes])),
            [column[at] for column in columns.values()],
            rule.text,
        )
        for at, rule in enumerate(rules)
    ]
    return Leaves([VALUES[tree.about.leaves], *columns], rows, notes, of_tree)


def _figure(number: float | None, write: Callable[[float], str]) -> Figure:
    return (
        Figure("", None) if number is None or math.isnan(number) else Figure(write(number), number)
    )


def _value(rule: Rule) -> float:
    return float(rule.source.value[rule.position, 0])


Column = tuple[str, Callable[[float], str], Callable[[Rule], float | None]]


def _columns(subject: Subject) -> list[Column]:
    tree, summary = subject.tree, subject.summary
    columns: list[Column] = [
        ("Confidence", share_text, lambda rule: rule.confidence if subject.knows_shares else None),
        ("Distinct rows" if tree.about.weight == "draws" else "Rows", count_text, lambda r: r.rows),
    ]
    if (cover := tree.cover) is not None and tree.rows is None:
        columns.append(("Cover", count_text, lambda rule: cover.item(rule.position)))
    if summary is None or subject.data_is_training:
        return columns

    def ending(rule: Rule) -> Ints:
        """The data's rows that end at the rule's node, by outcome."""
        below = summary.counts[tree.shape.children(rule.position)].sum(axis=0)
        return np.asarray(summary.counts[rule.position] - below)

    def right(rule: Rule) -> float:
        counts = ending(rule)
        return counts.item(chosen[rule.position]) / (int(counts.sum()) or math.nan)

    columns.append(("Rows in the data", count_text, lambda rule: int(ending(rule).sum())))
    if (means := summary.means) is not None:
        own = np.where(tree.shape.is_leaf, means, np.nan)
        columns.append(("Mean in the data", number_text, lambda rule: own.item(rule.position)))
    elif summary.target and tree.is_classifier:
        chosen = tree.class_of()
        columns.append(("Right in the data", share_text, right))
    return columns
