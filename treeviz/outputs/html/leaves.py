"""The report's table of leaves."""

from dataclasses import replace
from typing import NamedTuple

from treeviz.drawing.subject import Subject
from treeviz.outputs.exports.rules.records import tree_rules
from treeviz.outputs.html.packing import themes_of
from treeviz.words.figures import columns

MOST_LEAVES = 1000
SHOWN = "confidence", "rows", "cover", "data_rows", "data_mean", "data_right"


class LeafRow(NamedTuple):
    id: int
    link: str
    colors: tuple[str, ...]  # light and dark, or none
    figures: list[tuple[str, float | None]]  # the prediction first; each with what it sorts by
    rule: str


class LeafTable(NamedTuple):
    title: str
    columns: list[str]
    rows: list[LeafRow]
    notes: list[str]


def leaf_table(subject: Subject) -> LeafTable:
    """The largest leaves first."""
    tree, say, own = subject.tree, subject.say, subject.at_ends(of_data=False)
    rules, omits_missing = tree_rules(subject, say, of_data=False)
    sizes = subject.palette.flow if tree.rows is None else own.rows
    rules.sort(key=lambda rule: 0 if sizes is None else -sizes[rule.position])
    notes = [say("report.largest", shown=f"{MOST_LEAVES:,}", n=len(rules))] * (
        len(rules) > MOST_LEAVES
    )
    notes += [say("report.missing_left_out")] * omits_missing
    nodes = [rule.position for rule in rules[:MOST_LEAVES]]
    every = columns(subject, say, own, subject.apart and subject.at_ends(of_data=True))
    shown = [
        every[name] for name in SHOWN if name in every and (name != "cover" or tree.rows is None)
    ]
    texts = [column.texts(nodes) for column in shown]
    palettes = [replace(subject, theme=theme).palette for theme in themes_of(subject)]
    member, rows = f"tree={subject.position}&" * bool(subject.ensemble), []
    for at, (rule, node) in enumerate(zip(rules, nodes, strict=False)):
        figures = [(rule.prediction_text, None if tree.is_classifier else own.mean.item(node))]
        for column, cells in zip(shown, texts, strict=True):
            figures.append((cells[at], column.numbers.item(node) if cells[at] else None))
        link = f"#{member}{'leaf' if tree.shape.is_leaf[node] else 'node'}={rule.node}"
        colors = tuple(filter(None, [palette.color(node) for palette in palettes]))
        rows.append(LeafRow(rule.node, link, colors, figures, rule.full_text))
    names = "leaf", tree.about.leaves.replace(" ", "_")
    labels = [*(say(f"column.{name}") for name in names), *(each.label for each in shown)]
    title = say(
        "report.leaves_of_tree" if subject.ensemble else "report.leaves", position=subject.position
    )
    return LeafTable(title, [*labels, say("column.rule")], rows, notes)
