"""Showing the working: what each feature offered at a node, and which won."""

from dataclasses import replace

import numpy as np

from treeviz.analysis.paths import conditions_to
from treeviz.builder.batch import NodeBatch, descend
from treeviz.builder.candidates import Candidates
from treeviz.builder.examples import Examples
from treeviz.builder.recipe import Recipe
from treeviz.builder.runs import Runs
from treeviz.builder.searches import ValueTables, cut_costs
from treeviz.data import bind
from treeviz.drawing.subject import Look, Subject
from treeviz.errors import DataError, OptionError
from treeviz.model import CategorySplit, NumericSplit, Split, Splits, Tree
from treeviz.model.conditions import Members
from treeviz.outputs.lessons import Working
from treeviz.words.conditions import Phrases
from treeviz.words.language import Language
from treeviz.words.nodes import CATEGORY_ROOM
from treeviz.words.working import NodeSums, Offer, WorkedBranch

MOST_CATEGORIES = 6  # to name in a line of the table
MOST_CUTS = 200  # to plot for one number
OTHER_ROWS = (
    "These are not the rows that the tree was fitted on. Pass the same X, y and sample_weight."
)


def show_working(tree: Tree, examples: Examples, recipe: Recipe, node: int, look: Look) -> Working:
    subject, examples = Subject.of(bind(tree), look), examples.in_order_of(tree.schema)
    return Working(subject, _sums(tree, examples, recipe, tree.node_with_id(node), subject.say))


def topmost_sums(
    tree: Tree, examples: Examples, recipe: Recipe, say: Language, most: int
) -> list[NodeSums]:
    """Those of the splits nearest the root, in the order of the books' recursion."""
    inner, examples = np.flatnonzero(~tree.shape.is_leaf), examples.in_order_of(tree.schema)
    topmost = inner[np.argsort(tree.shape.level[inner], kind="stable")[:most]]
    return [_sums(tree, examples, recipe, node, say) for node in sorted(topmost.tolist() or [0])]


def _sums(tree: Tree, examples: Examples, recipe: Recipe, node: int, say: Language) -> NodeSums:
    """Send the training rows down to a node, and weigh its candidates again."""
    batch = _rows_at(tree, examples, recipe, node)
    candidates = Candidates(batch, recipe)
    whole = _branches(batch, recipe, [""])[0]
    winner, measure = tree.splits.feature.item(node), tree.about.impurity
    names = [feature.name for feature in tree.schema.features]
    lines = [Offer(name, "", {}, say("working.cannot_split")) for name in names]
    able = np.flatnonzero(np.isfinite(candidates.gain[:, 0]))
    splits, verdicts = candidates.splits(able, np.zeros_like(able)), _verdicts(candidates, winner)
    phrases = Phrases(tree.schema, say, False, frozenset(), "fractions", CATEGORY_ROOM)
    for at, feature in enumerate(able.tolist()):
        verdict = verdicts[feature] and say(f"working.{verdicts[feature]}")
        figures = _figures(candidates, feature, measure, whole.impurity)
        offer = Offer(names[feature], _describe(splits[at], phrases), figures, verdict)
        lines[feature] = _in_detail(offer, candidates, splits.take(np.array([at])), phrases)
    phrases = replace(phrases, numbers="usual", room=None)
    conditions = [*map(phrases.phrase, conditions_to(tree, node).values())]
    rule, labels = phrases.sentence(conditions) if node else "", tree.targets[0].class_names
    classes = {at: labels[at] for at in examples.class_order or range(len(labels))}
    name, rows = names[winner] if winner >= 0 else None, batch.rows.item()
    return NodeSums(
        tree.ids.item(node), rule, rows, whole, classes, measure, tuple(lines), name, say
    )


def _in_detail(offer: Offer, candidates: Candidates, splits: Splits, phrases: Phrases) -> Offer:
    """With its branches and, for a number, every cut."""
    batch, recipe, split = candidates.batch, candidates.recipe, splits[0]
    assert isinstance(split, NumericSplit | CategorySplit)
    is_known = ~np.isnan(batch.examples.values[split.feature, batch.row])
    if recipe.method.shares_missing and not is_known.all():
        row, share = batch.row[is_known], batch.share[is_known]
        batch = replace(batch, runs=Runs(np.array([len(row)])), row=row, share=share)
        offer = offer._replace(known=_branches(batch, recipe, [""])[0])
    children, _ = descend(batch, splits, 0, False)
    answers = [
        phrases.answer(split.condition(at, phrases.schema)) for at in children.nodes.tolist()
    ]
    offer = offer._replace(branches=_branches(children, recipe, answers))
    if isinstance(split, CategorySplit):
        return offer
    return offer._replace(cuts=_cuts(candidates, split), cut=split.threshold)


def _branches(batch: NodeBatch, recipe: Recipe, answers: list[str]) -> tuple[WorkedBranch, ...]:
    amounts = batch.value * (batch.weight[:, np.newaxis] if recipe.classify else 1)
    impurities = batch.impurity(recipe.measure.cost).tolist()
    return tuple(
        map(WorkedBranch, answers, batch.weight.tolist(), map(tuple, amounts.tolist()), impurities)
    )


def _cuts(candidates: Candidates, best: NumericSplit) -> tuple[tuple[float, float], ...]:
    """Each allowed cut and its gain. Of very many, an even spread and the best."""
    feature = np.array([best.feature])
    tables = ValueTables(candidates.batch, feature, candidates.recipe, candidates.impurity)
    gains, values = tables.gain(cut_costs(tables)[0])[:-1], tables.cell_values
    cuts = candidates.cuts(feature.repeat(len(gains)), values[:-1], values[1:])
    allowed = np.flatnonzero(np.isfinite(gains) & np.isfinite(cuts))
    spread = np.linspace(0, len(allowed) - 1, min(len(allowed), MOST_CUTS)).round().astype(np.intp)
    shown = np.union1d(allowed[spread], allowed[cuts[allowed] == best.threshold])
    return tuple(zip(cuts[shown].tolist(), gains[shown].tolist(), strict=True))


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
    charge = candidates.charge.item(feature, 0)
    charges = {"cut charge": charge, "net gain": gain - charge} if candidates.charge.any() else {}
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
