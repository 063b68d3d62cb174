"""What a LightGBM model means, whichever form it came in."""

import math
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from treeviz.errors import ModelError
from treeviz.model import CategorySplit, Combining, Ensemble, Schema, Shape, Splits
from treeviz.model.arrays import Floats, Ints
from treeviz.model.notes import Note
from treeviz.sources.boosters import common
from treeviz.sources.boosters.common import MemberNodes, Wrapper, require
from treeviz.sources.boosters.lightgbm_names import SavedColumn, names_by_column

# A tree under the text form's keys, and under "codes" what each categorical split sends left.
Fields = dict[str, Any]
Readings = dict[tuple[int, int], int]  # a feature, by its column and how that is read

ZERO = 1.0000000180025095e-35  # LightGBM reads anything this small as 0
# A split's decision type: two flags, then what counts as missing.
CATEGORICAL, DEFAULT_LEFT, ZERO_IS_MISSING, NAN_IS_MISSING = 1, 2, 4, 8
READING = CATEGORICAL | ZERO_IS_MISSING  # the flags that change how a column is read

LINKS = {
    "identity": "regression regression_l1 huber fair quantile mape lambdarank rank_xendcg custom",
    "sigmoid": "binary multiclassova cross_entropy xentropy",
    "softmax": "multiclass",
    "exp": "poisson gamma tweedie",
    "softplus": "cross_entropy_lambda xentlambda",
}
CLASSIFYING = ("binary", "multiclass", "multiclassova")


def words(tree: Fields, key: str) -> Any:
    """Text is split only when it is needed."""
    found = tree.get(key, "")
    return found.split() if isinstance(found, str) else found


def read(
    header: Fields,
    trees: list[Fields],
    columns: list[SavedColumn],
    category_lists: list[list[Any]] | None,
    wrapper: Wrapper | None = None,
) -> Ensemble:
    if any(int(tree.get("is_linear", 0)) for tree in trees):
        raise ModelError(
            "This LightGBM model has linear trees, whose leaves are formulas and not values, so "
            "treeviz does not read it. Fit it with linear_tree=False."
        )
    width = common.bounded(header["num_tree_per_iteration"], "outputs")
    require(len(trees) % width == 0, "its last round lacks trees")
    objective, *settings = header.get("objective", "custom").split()
    options = dict(word.partition(":")[::2] for word in settings)
    link = "signed square" if "sqrt" in options else common.link_of(objective, LINKS)
    refusal = (
        f"This LightGBM model's objective is {objective}, so treeviz cannot reproduce its output. "
        "Save it with save_model, or predict with LightGBM."
    )
    is_forest = header.get("average_output", False) is not False
    rule = Combining(
        "sum",
        (0.0,) * width,
        tuple(width / len(trees) if is_forest else 1.0 for _ in range(len(trees))),
        columns=tuple(at % width for at in range(len(trees))),
        rounds=tuple(at // width for at in range(len(trees))),
        link=link or "identity",
        scale=float(options.get("sigmoid", 1)),
        refusal=None if link else refusal,
    )
    numbered = tuple(range(max(width, 2))) if objective in CLASSIFYING else None
    # With an objective of the user's own, even LGBMClassifier returns raw scores.
    classes = wrapper.classes if wrapper and objective != "custom" else numbered
    if classes and width == 1 and link not in ("sigmoid", None):  # it compares the output with ½
        halves = {"identity": 0.5, "exp": math.log(0.5), "softplus": math.log(math.expm1(0.5))}
        rule = replace(rule, threshold=halves.get(rule.link, math.sqrt(0.5)))
    schema, second_readings = _schema(trees, columns, category_lists or [])

    def nodes_of(at: int) -> MemberNodes:
        notes = (Note("first_round"),) * (at < width and not is_forest)
        return _nodes(trees[at], schema, second_readings)._replace(notes=notes)

    source = wrapper.name if wrapper else "LightGBM model"
    return common.ensemble(source, schema, common.targets_of(width, classes, False), rule, nodes_of)


def _schema(trees: list[Fields], columns: list[SavedColumn], lists: Any) -> tuple[Schema, Readings]:
    """The features, and the extra ones of columns that continued training read in a new way."""
    stated: set[tuple[Any, Any]] = set()
    listed: dict[int, set[int]] = defaultdict(set)
    for tree in trees:
        own = words(tree, "split_feature")
        stated.update(zip(own, words(tree, "decision_type"), strict=True))
        for split, left in tree["codes"].items():
            listed[int(own[split])].update(left)
    decisions = {(int(column), int(decision)) for column, decision in stated}
    for at, codes in listed.items():
        if columns[at] == SavedColumn(columns[at].name):  # older dumps describe no column
            columns[at] = columns[at]._replace(codes=frozenset(codes))
    names = [column.name for column in columns]
    are_named = names != [f"Column_{at}" for at in range(len(names))]
    plain = Schema.of_columns(len(names), names if are_named else None)
    labels, refusal, doubt = names_by_column(columns, lists)
    features = list(plain.updated({at: {"categories": own} for at, own in labels.items()}).features)
    has_nan = {column for column, decision in decisions if decision & NAN_IS_MISSING}
    second_readings: Readings = {}
    previous = None
    for column, reading in sorted({(c, decision & READING) for c, decision in decisions}):
        require(0 <= column < len(plain), "a split is on a column that it lacks")
        feature = replace(plain[column], has_missing=column in has_nan)
        if column in labels:
            features[column] = replace(feature, categories=labels[column])
            continue
        if reading & CATEGORICAL:
            codes = listed[column].union(columns[column].codes or ())
            feature = replace(feature, categories=tuple(sorted(codes)), rounding="trunc")
        elif reading:
            feature = replace(feature, also_missing=(-ZERO, ZERO))
        if column == previous:
            second_readings[column, reading] = len(features)
            features.append(feature)
        else:
            features[column], previous = feature, column
    schema = Schema(tuple(features), len(names), refusal=refusal, doubt=doubt, rounds_integers=True)
    return replace(schema, spaces_lost=are_named and "_" in "".join(names)), second_readings


def _nodes(tree: Fields, schema: Schema, second_readings: Readings) -> MemberNodes:
    n_leaves = len(words(tree, "leaf_value"))
    require(n_leaves == int(tree["num_leaves"]), "its leaves are miscounted")
    n_splits = n_leaves - 1

    def joined(of_splits: str, of_leaves: str = "", absent: float = np.nan) -> Floats:
        """A value for each split, and one for each leaf, in preorder."""
        values = np.full(n_splits + n_leaves, absent, np.float64)
        for part, key in (values[:n_splits], of_splits), (values[n_splits:], of_leaves):
            if own := words(tree, key):
                require(len(own) == len(part), "its nodes are miscounted")
                part[:] = list(map(float, own))
        return values[order]

    children = np.full((2, n_splits + n_leaves), -1)
    own = np.array([words(tree, "left_child"), words(tree, "right_child")], np.intp)
    children[:, :n_splits] = np.where(own < 0, n_splits + ~own, own).reshape(2, n_splits)
    shape, order = Shape.of_binary(*children)
    require(len(order) == n_splits + n_leaves, "a node is never reached")
    feature = joined("split_feature", absent=-1).astype(np.intp)
    decision = joined("decision_type", absent=0).astype(np.intp)
    for (column, reading), index in second_readings.items():
        feature[(feature == column) & (decision & READING == reading)] = index
    codes = [tree["codes"].get(node) for node in order.tolist()]
    splits = _splits(schema, feature, decision, joined("threshold"), codes)
    statistics = {
        "rows": joined("internal_count", "leaf_count"),
        "cover": joined("internal_weight", "leaf_weight"),
        "gain": joined("split_gain"),
    }
    ids = np.where(shape.is_leaf, order - n_splits, order)
    return MemberNodes(shape, splits, joined("", "leaf_value"), ids, statistics)


def _splits(schema: Schema, feature: Ints, decision: Ints, threshold: Floats, codes: Any) -> Splits:
    # A column that had no missing values reads one as 0.
    has_default = decision & (ZERO_IS_MISSING | NAN_IS_MISSING) > 0
    missing = np.where(has_default, decision & DEFAULT_LEFT == 0, threshold < 0).astype(np.intp)
    others = {}
    for node in np.flatnonzero(feature >= 0).tolist():
        index = feature.item(node)
        if codes[node] is not None:
            own = schema[index]
            left = tuple(int(own.codes[code]) if own.rounding else code for code in codes[node])
            others[node] = CategorySplit(index, (left, ()), 1, 1)
        elif (names := schema[index].categories) is not None:  # ordered, so split on their codes
            goes_right = np.arange(len(names)) > threshold[node]
            if decision[node] & ZERO_IS_MISSING:
                goes_right[0] = missing[node]
            groups = tuple(tuple(np.flatnonzero(goes_right == side).tolist()) for side in (0, 1))
            others[node] = CategorySplit(index, groups, missing.item(node), missing.item(node))
    at_zero = np.abs(threshold) <= ZERO
    below_zero = at_zero & (threshold < 0)
    cut = np.where(below_zero, math.nextafter(-ZERO, -1), np.where(at_zero, ZERO, threshold))
    shown = np.where(at_zero, 0.0, threshold)
    return Splits.of_columns(
        feature, shown, strict=below_zero, missing=missing, cut=cut, others=others
    )
