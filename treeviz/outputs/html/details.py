"""What the side panel says about each card, by column, and what the search box can find."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from treeviz.analysis.paths import Merged, conditions_to, narrowed
from treeviz.analysis.view import View
from treeviz.drawing.subject import Subject
from treeviz.model import OpaqueSplit
from treeviz.model.arrays import Array
from treeviz.model.conditions import Stated
from treeviz.model.labels import label_text
from treeviz.words.conditions import Phrases
from treeviz.words.figures import Figures, columns
from treeviz.words.numbers import count_text, share_text

Clause = tuple[int, str, str | int, str]  # as templates/viewer/types.d.ts describes


def clauses(subject: Subject, view: View) -> tuple[list[Clause], list[Clause | int]]:
    """The clauses that hold at the view's root, and the one that each card adds or narrows."""
    tree, may_hide_gaps = subject.tree, subject.may_hide_gaps
    phrases = Phrases(tree.schema, subject.say, all_missing=False)
    phrase = cache(phrases.phrase)

    def clause(key: int, merged: Merged) -> Clause:
        said = phrase(merged[key])
        if said.levels:  # a set of dummies has one clause
            fellows = said.levels.dummies.features
            others = [phrase(merged[at]) for at in fellows if at in merged]
            key, said = fellows[0], phrases.merged([said, *others])[0]
        alone, among, is_impossible, _, unsaid = said[:5]
        among_others = -1 if is_impossible else among if among != alone else 0
        return key, alone, among_others, unsaid * may_hide_gaps

    path: list[Merged] = [conditions_to(tree, subject.root)]
    above = [clause(key, path[0]) for key in path[0]]
    own: list[Clause | int] = [0]
    levels = (tree.shape.level[view.nodes] - tree.shape.level[subject.root]).tolist()
    for node, level in zip(view.nodes[1:], levels[1:], strict=True):
        condition = tree.condition(node)
        path[level:] = [merged := narrowed(path[level - 1], condition)]
        key = next(reversed(merged)) if isinstance(condition, Stated) else condition.feature
        own.append(clause(key, merged))
    return above, own


def statistics(subject: Subject, view: View) -> Iterator[tuple[str, list[str]]]:
    """A label, and each card's figure as text: empty where the model does not know it."""
    tree, say = subject.tree, subject.say
    if tree.about.leaves == "prediction":
        figures = Figures(subject, say, view.nodes)
        is_title = tree.shape.is_leaf & (subject.rates is None)
        said = (subject.own.predicts & ~is_title).tolist()
        texts = [figures.prediction(node) if said[node] else "" for node in view.nodes]
        yield say("column.would_predict"), texts
    for name, column in columns(subject, say, subject.own, subject.apart).items():
        if name not in ("confidence", "data_right"):  # the table of classes has those
            yield column.label, column.texts(view.nodes)


def class_table(subject: Subject, view: View) -> tuple[list[str], list[list[list[int | str]]]]:
    """The columns' names, and for each card a row for each class that is present there."""
    own, say, nodes = subject.own, subject.say, view.nodes
    found: list[tuple[str, Array, Callable[[float], str]]] = []
    if own.shares is not None:
        shares, is_clipped = own.shares[nodes], own.basis == "clipped"
        if np.isfinite(own.mass).all() and not is_clipped:
            name = say(f"column.{'rows' if own.basis == 'resampled' else own.basis}")
            found.append((name, shares * own.mass[nodes, np.newaxis], cache(count_text)))
        name = say("confidence.clipped" if is_clipped else "column.share")
        found.append((name, shares, cache(share_text)))
    data = subject.apart if found else subject.seen
    if subject.summary and data and data.shares is not None:
        found.append((say("column.data"), subject.summary.amounts[nodes, :-1], cache(count_text)))
    table: list[list[list[int | str]]] = [[] for _ in view.nodes]
    if found:
        cards, classes = np.nonzero(np.any([values > 0 for _, values, _ in found], axis=0))
        cells = [map(write, values[cards, classes].tolist()) for _, values, write in found]
        for card, *row in zip(cards.tolist(), classes.tolist(), *cells, strict=True):
            table[card].append(row)
    return [name for name, *_ in found], table


def terms(subject: Subject, view: View) -> dict[str, list[int]]:
    """A feature finds its splits, a category the branches that it takes, a class its leaves."""
    tree, found = subject.tree, defaultdict(list)
    features, others = tree.splits.feature.tolist(), tree.splits.others
    parents, is_leaf = tree.shape.parent.tolist(), tree.shape.is_leaf.tolist()
    outputs = [at for at, target in enumerate(tree.targets) if target.classes]
    targets = [(tree.targets[at].class_names, tree.class_of(at).tolist()) for at in outputs]
    for card, node in enumerate(view.nodes):
        names = []
        if is_leaf[node]:
            names += [classes[chosen[node]] for classes, chosen in targets if chosen[node] >= 0]
        elif isinstance(split := others.get(node), OpaqueSplit):
            names.append(subject.say.question(split))
        else:
            names.append(tree.schema[features[node]].name)
            names.append(tree.schema[features[node]].title)
        above = others.get(parents[node]) if card else None
        if isinstance(above, OpaqueSplit):
            names.append(above.answers[tree.shape.branch.item(node)])
        elif above:
            categories = tree.schema[above.feature].categories or ()
            codes = above.condition(tree.shape.branch.item(node), tree.schema).codes
            names += [label_text(categories[code]) for code in sorted(codes)]
        for name in dict.fromkeys(filter(None, names)):
            found[name].append(card)
    return found
