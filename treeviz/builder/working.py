"""Showing the working: what each feature offered at a node, and which won."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from treeviz.builder.batch import NodeBatch, descend
from treeviz.builder.candidates import Candidates
from treeviz.builder.examples import Examples
from treeviz.builder.recipe import Recipe
from treeviz.data import bind
from treeviz.errors import DataError, OptionError
from treeviz.model import CategorySplit, NumericSplit, Split, Tree
from treeviz.model.conditions import Members
from treeviz.words.conditions import Phrases
from treeviz.words.language import Language, language_of
from treeviz.words.terminal import aligned

MOST_CATEGORIES = 6  # to name in a line of the table
OTHER_ROWS = (
    "These are not the rows that the tree was fitted on. Pass the same X, y and sample_weight."
)


class Offer(NamedTuple):
    feature: str
    split: str  # empty if the feature cannot split these rows
    figures: dict[str, float]  # by the table's English headings
    verdict: str


@dataclass(frozen=True, repr=False)
class Working:
    """One node's table. It prints itself."""

    node: int
    rows: float
    measure: str
    impurity: float
    lines: tuple[Offer, ...]
    winner: str | None  # None at a leaf
    say: Language

    def __getitem__(self, feature: str) -> Offer:
        return {line.feature: line for line in self.lines}[feature]

    def __repr__(self) -> str:
        say, measure = self.say, self.say.measure(self.measure)
        names = dict.fromkeys(name for line in self.lines for name in line.figures)
        gain = "information_gain" if self.measure == "entropy" else "gain"
        keys = {f"{self.measure} after": "after", "gain": gain}
        headings = ["feature", "split", *(keys.get(name, name).replace(" ", "_") for name in names)]
        rows = [[*(say(f"working.{key}", measure=measure) for key in headings), ""]]
        for feature, split, figures, verdict in self.lines:
            cells = [_figure(figures[name]) if figures else "" for name in names]
            rows.append([feature, split, *cells, verdict])
        key = "working.leaf" if self.winner is None else "working.node"
        title = say(key, id=self.node, n=self.rows, measure=measure, value=_figure(self.impurity))
        table = aligned(list(zip(*rows, strict=True)), range(2, len(headings)))
        return "\n".join([title, *(f"  {line}" for line in table)])


def show_working(
    tree: Tree, examples: Examples, recipe: Recipe, node: int, language: str | None
) -> Working:
    """Send the training rows down to a node, and weigh its candidates again."""
    node, say = tree.node_with_id(node), language_of(bind(tree), language)
    batch = _rows_at(tree, examples.in_order_of(tree.schema), recipe, node)
    candidates = Candidates(batch, recipe)
    before = candidates.impurity.item()
    winner, measure = tree.splits.feature.item(node), tree.about.impurity
    names = [feature.name for feature in tree.schema.features]
    lines = [Offer(name, "", {}, say("working.cannot_split")) for name in names]
    able = np.flatnonzero(np.isfinite(candidates.gain[:, 0]))
    splits, verdicts = candidates.splits(able, np.zeros_like(able)), _verdicts(candidates, winner)
    phrases = Phrases(tree.schema, say, False, frozenset(), "fractions")
    for at, feature in enumerate(able.tolist()):
        verdict = verdicts[feature] and say(f"working.{verdicts[feature]}")
        figures = _figures(candidates, feature, measure, before)
        lines[feature] = Offer(names[feature], _describe(splits[at], phrases), figures, verdict)
    name = names[winner] if winner >= 0 else None
    return Working(tree.ids.item(node), batch.rows.item(), measure, before, tuple(lines), name, say)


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
    if not candidates.recipe.method.multiway or measure == "Gini":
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
        verdicts[candidates.is_best(possible)] = "tie"
        if recipe.method.guarded:
            verdicts[~candidates.has_fair_gain(possible)] = "below_average"
    verdicts[~possible] = "below_charge"
    return ["chosen" if at == winner else text for at, text in enumerate(verdicts[:, 0])]


def _describe(split: Split | None, phrases: Phrases) -> str:
    if isinstance(split, NumericSplit):
        sides = range(1 + bool(np.isinf(split.threshold)))
        return " | ".join(phrases.answer(split.condition(at, phrases.schema)) for at in sides)
    assert isinstance(split, CategorySplit)
    if sum(map(len, split.groups)) > MOST_CATEGORIES:
        sizes, n = " | ".join(str(len(group)) for group in split.groups), len(split.groups)
        return phrases.say("working.categories" if n == 2 else "working.branches", sizes=sizes, n=n)
    groups = enumerate(map(frozenset, split.groups))
    members = (Members(split.feature, own, False, at == split.missing) for at, own in groups)
    return " | ".join(map(phrases.answer, members))


def _figure(number: float) -> str:
    """Four decimals, as the books print them, unless that would hide a small number."""
    return f"{number:.4f}" if abs(number) >= 1e-3 or not number else f"{number:.2e}"
