"""The figures that the ``show`` option adds to a card. What the model lacks is left out."""

import math
from collections.abc import Iterator

import numpy as np

from treeviz.drawing.subject import Subject
from treeviz.drawing.words.numbers import count_text, number_text, share_text
from treeviz.model import Tree
from treeviz.model.arrays import Array

MOST_LISTED = 6  # outputs of one leaf, or classes of one count


def at_node(column: Array | None, node: int) -> float:
    return math.nan if column is None else float(column.item(node))


def statistics(subject: Subject, node: int) -> Iterator[str]:
    tree, show = subject.tree, subject.options.show
    rows = tree.rows if tree.rows is not None else subject.data_rows
    if "percent" in show and at_node(rows, 0) > 0 and at_node(rows, node) >= 0:
        yield f"{share_text(at_node(rows, node) / at_node(rows, 0))} of all rows"
    if at_node(tree.rows, node) == 0:
        show -= {"counts", "impurity"}
    if "counts" in show and len(tree.targets) == 1 and subject.knows_shares:
        yield from _counts(tree, node)
    # In the absence of rows, weight or cover is on every card already, as draws always are.
    weight = tree.weight if tree.about.weight == "weight" else None
    for name, column in ("weight", weight), ("cover", tree.cover):
        if name in show and tree.rows is not None and at_node(column, node) >= 0:
            yield f"{name} {count_text(at_node(column, node))}"
    if "impurity" in show and math.isfinite(impurity := at_node(tree.impurity, node)):
        yield f"{tree.about.impurity} {number_text(impurity, 3)}"
    gain = math.nan if tree.shape.is_leaf[node] else at_node(tree.gain, node)
    if "gain" in show and math.isfinite(gain):
        yield f"gain {number_text(gain, 3)}"
    if "id" in show:
        yield f"node {tree.ids[node]}"


def _counts(tree: Tree, node: int) -> Iterator[str]:
    total = at_node(tree.mass, node)
    shares, names = np.nan_to_num(tree.value[node]), tree.targets[0].class_names
    present = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
    unit = (
        ""
        if tree.weight is None
        else {"draws": " draws", "weight": " by weight"}[tree.about.weight]
    )
    for at in sorted(present[:MOST_LISTED]):
        share = shares.item(at)
        amount = count_text(share * total) + unit if total >= 0 else share_text(share)
        yield f"{names[at]}: {amount}"
    if len(present) > MOST_LISTED:
        yield f"and {len(present) - MOST_LISTED:,} more"
