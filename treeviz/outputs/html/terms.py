"""What the search box can find: features, categories and classes, each with its cards."""

from collections import defaultdict

from treeviz.analysis.view import View
from treeviz.model import CategorySplit, OpaqueSplit, Tree
from treeviz.model.labels import label_text


def terms(tree: Tree, view: View) -> dict[str, list[int]]:
    """A feature finds its splits, a category the branches that it takes, a class its leaves."""
    found: dict[str, list[int]] = defaultdict(list)
    features, others = tree.splits.feature.tolist(), tree.splits.others
    parents, is_leaf = tree.shape.parent.tolist(), tree.shape.is_leaf.tolist()
    targets = [
        (target.class_names, tree.class_of(at).tolist())
        for at, target in enumerate(tree.targets)
        if target.classes
    ]
    for card, node in enumerate(view.nodes):
        names = []
        if is_leaf[node]:
            names += [classes[chosen[node]] for classes, chosen in targets if chosen[node] >= 0]
        elif isinstance(split := others.get(node), OpaqueSplit):
            names.append(split.question)
        else:
            names.append(tree.schema[features[node]].name)
        if card and (above := others.get(parents[node])):
            names += _answers(tree, above, tree.shape.branch.item(node))
        for name in dict.fromkeys(filter(None, names)):
            found[name].append(card)
    return found


def _answers(tree: Tree, split: CategorySplit | OpaqueSplit, branch: int) -> list[str]:
    if isinstance(split, OpaqueSplit):
        return [split.answers[branch]]
    categories = tree.schema[split.feature].categories or ()
    codes = split.condition(branch, tree.schema).codes
    return [label_text(categories[code]) for code in sorted(codes)]
