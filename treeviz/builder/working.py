"""Showing the working: what each feature offered at a node, and which won."""

import io
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from treeviz.builder.batch import NodeBatch
from treeviz.builder.candidates import Candidates
from treeviz.builder.descent import descend
from treeviz.builder.examples import Examples
from treeviz.builder.recipe import Recipe
from treeviz.errors import DataError, OptionError
from treeviz.model import CategorySplit, Feature, NumericSplit, Split, Tree
from treeviz.model.labels import label_text

MOST_CATEGORIES = 6  # to name in a line of the table
OTHER_ROWS = (
    "These are not the rows that the tree was fitted on. Pass the same X, y and sample_weight."
)


class Line(NamedTuple):
    feature: str
    split: str  # empty if the feature cannot split these rows
    figures: dict[str, float]  # by the table's headings
    verdict: str


@dataclass(frozen=True, repr=False)
class Working:
    """One node's table. It prints itself."""

    node: int
    rows: float
    measure: str
    impurity: float
    lines: tuple[Line, ...]
    winner: str | None  # None at a leaf

    def __getitem__(self, feature: str) -> Line:
        return {line.feature: line for line in self.lines}[feature]

    def __repr__(self) -> str:
        from rich import box
        from rich.console import Console
        from rich.table import Column, Table

        headings = list(dict.fromkeys(name for line in self.lines for name in line.figures))
        numeric = (Column(heading, justify="right") for heading in headings)
        table = Table("feature", "best split", *numeric, "", box=box.SIMPLE_HEAD, show_edge=False)
        for feature, split, figures, verdict in self.lines:
            cells = [_figure(figures[name]) if figures else "" for name in headings]
            table.add_row(feature, split, *cells, verdict)
        text = io.StringIO()
        Console(
            file=text,
            width=10_000,
            markup=False,
            emoji=False,
            color_system=None,
            force_jupyter=False,
        ).print(table)
        rows = label_text(round(self.rows, 2))
        title = f"Node {self.node}: {rows} rows, {self.measure} {_figure(self.impurity)}"
        title += ", left as a leaf" * (self.winner is None)
        return "\n".join([title, *map(str.rstrip, text.getvalue().splitlines())])


def show_working(tree: Tree, examples: Examples, recipe: Recipe, node: int = 0) -> Working:
    """Send the training rows down to a node, and weigh its candidates again."""
    node = tree.node_with_id(node)
    batch = _rows_at(tree, examples, recipe, node)
    candidates = Candidates(batch, recipe)
    before = candidates.impurity.item()
    winner, measure = tree.splits.feature.item(node), tree.about.impurity
    lines = [Line(each.name, "", {}, "cannot split these rows") for each in tree.schema.features]
    able = np.flatnonzero(np.isfinite(candidates.gain[:, 0]))
    splits, verdicts = candidates.splits(able, np.zeros_like(able)), _verdicts(candidates, winner)
    for at, feature in enumerate(able.tolist()):
        words = _describe(splits[at], tree.schema[feature])
        figures = _figures(candidates, feature, measure, before)
        lines[feature] = Line(tree.schema[feature].name, words, figures, verdicts[feature])
    name = tree.schema[winner].name if winner >= 0 else None
    return Working(tree.ids.item(node), batch.rows.item(), measure, before, tuple(lines), name)


def _rows_at(tree: Tree, examples: Examples, recipe: Recipe, node: int) -> NodeBatch:
    assert tree.rows is not None
    if not tree.rows[node]:
        raise OptionError(f"No training row reaches node {node}. Ask about its parent instead.")
    batch = NodeBatch.root(examples)
    if (examples.schema, examples.target.classes) != (tree.schema, tree.targets[0].classes):
        raise DataError(OTHER_ROWS)
    for child in tree.shape.path(node)[1:]:
        split = tree.splits.take(tree.shape.parent[[child]])
        children, _ = descend(batch, split, 0, recipe.method.shares_missing)
        batch = children.only(children.nodes == tree.shape.branch[child])
        if not len(batch):
            raise DataError(OTHER_ROWS)
    if not np.allclose([*batch.rows, *batch.value[0]], [tree.rows[node], *tree.value[node]]):
        raise DataError(OTHER_ROWS)
    return batch


def _figures(candidates: Candidates, feature: int, measure: str, before: float) -> dict[str, float]:
    gain = candidates.gain.item(feature, 0)
    if not candidates.recipe.method.multiway:
        return {f"{measure} after": max(before - gain, 0.0), "gain": gain}
    if not candidates.recipe.method.by_ratio:
        return {"gain": gain}
    charges = {"cut charge": candidates.charge.item(feature, 0)} if candidates.charge.any() else {}
    split_information = candidates.split_information.item(feature, 0)
    ratio = candidates.ratio.item(feature, 0)
    return {"gain": gain, **charges, "split info": split_information, "gain ratio": ratio}


def _verdicts(candidates: Candidates, winner: int) -> list[str]:
    recipe, possible = candidates.recipe, candidates.is_possible
    verdicts = np.full(possible.shape, "", dtype=object)
    # Which features were drawn is not kept, so with ``max_features`` the rivals are unknown.
    if winner >= 0 and recipe.features_to_try(len(possible)) == len(possible):
        verdicts[candidates.is_best(possible)] = "ties, but comes later"
        if recipe.method.by_ratio:
            verdicts[~candidates.has_fair_gain(possible)] = "gain below the average"
    verdicts[~possible] = "gain below the charge"
    return ["← chosen" if at == winner else text for at, text in enumerate(verdicts[:, 0])]


def _describe(split: Split | None, feature: Feature) -> str:
    if isinstance(split, NumericSplit):
        if np.isinf(split.threshold):
            return "present | missing"
        number = float(str(np.float32(split.threshold))) if split.float32 else split.threshold
        return f"≤ {label_text(number)}" + " or missing" * (split.missing == 0)
    assert isinstance(split, CategorySplit)
    labels = feature.categories or ()
    if sum(map(len, split.groups)) > MOST_CATEGORIES:
        sizes = " | ".join(str(len(group)) for group in split.groups)
        return f"{sizes} categories" if len(split.groups) == 2 else f"{len(split.groups)} branches"
    return " | ".join(
        ", ".join(
            [*(label_text(labels[code]) for code in group), *["missing"] * (at == split.missing)]
        )
        for at, group in enumerate(split.groups)
    )


def _figure(number: float) -> str:
    """Four decimals, as the books print them, unless that would hide a small number."""
    return f"{number:.4f}" if abs(number) >= 1e-3 or not number else f"{number:.2e}"
