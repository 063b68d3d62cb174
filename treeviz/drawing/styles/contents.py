"""What the table style says of a tree: its columns, and one figure for each split."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from treeviz.analysis.facts import Facts
from treeviz.analysis.rates import added_up
from treeviz.analysis.view import View
from treeviz.drawing.styles.columns import BarColumn, Column, SharesColumn, TextColumn
from treeviz.drawing.subject import Subject
from treeviz.model import Tree
from treeviz.model.arrays import Floats
from treeviz.words.figures import Figures, Line, columns
from treeviz.words.formats import exactly
from treeviz.words.numbers import count_text

SIZES = "rows", "weight", "cover"


class Contents(NamedTuple):
    columns: Sequence[Column]  # each with an entry for each of the view's ``ends``
    figure: Callable[[int], str]  # under the name on a split's card, by the tree's node
    remarks: Callable[[int], Sequence[Line]]  # under that figure, such as ``Figures.remarks``
    notes: Sequence[str] = ()  # on how to read the columns


def contents_of(subject: Subject, view: View) -> Contents:
    tree, own, say = subject.tree, subject.own, subject.say
    figures = Figures(subject, say, view.nodes, subject.options.show)
    groups = view.end_groups
    is_number = len(tree.targets) == 1 and not tree.is_classifier
    is_mean = is_number and tree.about.leaves == "prediction"
    predictions = [
        figures.outcome(group) if card in view.folds else figures.prediction(group[0])
        for card, group in zip(view.ends, groups, strict=True)
    ]
    label = say(f"column.{tree.about.leaves.replace(' ', '_')}")
    found: list[Column] = [TextColumn(label, predictions, strong=True, anchor=int(is_number))]
    notes = []
    if is_number:
        found.append(scale := _scale(subject, view, is_mean))
        notes += [say("table.spread")] * any(low < high for low, high in scale.intervals)
    if any(bands := [subject.palette.bands(group) for group in groups]):
        of_data = subject.apart and subject.apart.shares is not None
        found.append(SharesColumn(say("table.data_shares" if of_data else "table.shares"), bands))
    if tree.survival is not None:
        medians = ["" if group[1:] else figures.median(group[0]) for group in groups]
        found.append(TextColumn(say("column.median_time"), medians))
    found += _figures(subject, view)
    found += last_columns(subject, view, figures)

    def figure(node: int) -> str:
        if is_mean and own.predicts[node]:
            return figures.output(node)
        return "".join(line.text for line in figures.size([node])[:1])

    return Contents(found, figure, figures.remarks, notes)


def row_colors(subject: Subject, view: View) -> list[str]:
    return [subject.palette.color_of(group) or subject.theme.line for group in view.end_groups]


def whole_line(subject: Subject, view: View, values: Floats) -> tuple[float, str] | None:
    """The reference on a column of bars: the value at the view's root, and its name."""
    whole, label = values.item(view.nodes[0]), "table.branch" if view.nodes[0] else "table.all"
    return (whole, subject.say(label)) if math.isfinite(whole) else None


def tick_writer(format: str | None) -> Callable[[float], str] | None:
    return (lambda tick: exactly(f"{tick:.15g}", format)) if format else None


def written(numbers: Iterable[float], write: Callable[[float], str]) -> list[str]:
    return [write(float(number)) if math.isfinite(number) else "" for number in numbers]


def _scale(subject: Subject, view: View, is_mean: bool) -> BarColumn:
    own, groups, colors = subject.own, view.end_groups, row_colors(subject, view)
    values = [subject.outcome(group).mean for group in groups]
    if not is_mean:
        return BarColumn(values, colors)
    spreads = [own.spread.item(group[0]) if len(group) == 1 else math.nan for group in groups]
    intervals = [(mean - sd, mean + sd) for mean, sd in zip(values, spreads, strict=True)]
    reference = whole_line(subject, view, own.mean)
    write = tick_writer(subject.tree.targets[0].format)
    return BarColumn(values, colors, intervals, reference, write=write, dots=True)


def _figures(subject: Subject, view: View) -> Iterator[TextColumn]:
    """The model's figures, then the data's."""
    known = columns(subject, subject.say, subject.own, subject.apart)
    size, groups = next((name for name in SIZES if name in known), ""), view.end_groups
    nodes, folded = [group[0] for group in groups], [card in view.folds for card in view.ends]
    worse = set(np.flatnonzero(subject.worse[nodes]).tolist())
    if "confidence" in known and len(subject.tree.targets) == 1:
        label, numbers, write = known["confidence"]
        shares = numbers[nodes].tolist()
        for row in np.flatnonzero(folded).tolist():
            shares[row] = subject.outcome(groups[row]).share
        yield TextColumn(label, written(shares, write))
    ends = subject.at_ends(of_data=True) if "data_right" in known and view.folds else None
    for name in filter(known.__contains__, (size, "data_right", "data_mean", "data_rows")):
        label, numbers, write = column = known[name]
        if name in (size, "data_rows"):
            yield TextColumn(label, written(added_up(numbers, groups), write))
            continue
        texts = column.texts(nodes)
        for row, group in enumerate(groups):
            if ends and folded[row] and name == "data_right":
                share = _right_below(subject.tree, ends, group)
                texts[row] = write(share) if share >= 0 else ""
            elif group[1:]:
                texts[row] = ""
        texts = [text + "\u00a0▼" * (row in worse) for row, text in enumerate(texts)]
        yield TextColumn(label, texts, marked=worse)


def _right_below(tree: Tree, ends: Facts, nodes: list[int]) -> float:
    """The share of the given rows that the hidden leaves get right."""
    below = np.concatenate([np.arange(node, tree.shape.end[node]) for node in nodes])
    mass, right = ends.mass[below], np.nan_to_num(ends.confidence[below])
    return float(right @ mass / mass.sum()) if mass.sum() > 0 else math.nan


def last_columns(subject: Subject, view: View, figures: Figures) -> Iterator[TextColumn]:
    """How many leaves each row hides, and what ``show`` asks for."""
    groups = view.end_groups
    if view.folds:
        folded = [card in view.folds for card in view.ends]
        counts = (int(subject.leaves_below[group].sum()) for group in groups)
        texts = [count_text(n) if hides else "" for n, hides in zip(counts, folded, strict=True)]
        yield TextColumn(subject.say("table.folded"), texts)
    asked = [figures.remarks(group[0]) if len(group) == 1 else [] for group in groups]
    if subject.options.show and any(asked):
        texts = [" · ".join(line.text for line in lines) for lines in asked]
        yield TextColumn("", texts, anchor=0)
