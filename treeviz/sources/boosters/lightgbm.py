"""What a LightGBM model means, whichever form it came in."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from treeviz.errors import ModelError
from treeviz.model import CategorySplit, Combining, Ensemble, Feature, Schema, Shape, Splits
from treeviz.model.arrays import Floats, Ints
from treeviz.model.notes import Note
from treeviz.sources.boosters import common
from treeviz.sources.boosters.common import MemberNodes, Wrapper, require
from treeviz.sources.boosters.lightgbm_names import SavedColumn, names_by_column

ZERO = 1.0000000180025095e-35  # LightGBM reads anything this small as 0
# A split's decision type: two flags, then what counts as missing.
CATEGORICAL, DEFAULT_LEFT, ZERO_IS_MISSING, NAN_IS_MISSING = 1, 2, 4, 8
READING = CATEGORICAL | ZERO_IS_MISSING  # the flags that change how a column is read

_OBJECTIVES = {
    "identity": "regression regression_l1 huber fair quantile mape lambdarank rank_xendcg custom",
    "sigmoid": "binary multiclassova cross_entropy xentropy",
    "softmax": "multiclass",
    "exp": "poisson gamma tweedie",
    "softplus": "cross_entropy_lambda xentlambda",
}
LINKS = common.by_objective(_OBJECTIVES)
CLASSIFYING = ("binary", "multiclass", "multiclassova")


class SavedTree(NamedTuple):
    """One tree in preorder, in LightGBM's own terms."""

    shape: Shape
    column: Ints  # -1 at a leaf
    threshold: Floats
    decision: Ints
    codes: dict[int, list[int]]  # what each categorical split sends left
    value: Floats
    ids: Ints
    statistics: dict[str, Floats]


@dataclass(frozen=True)
class SavedBooster:
    """What the text and the dump both hold."""

    header: dict[str, Any]
    columns: list[SavedColumn]
    category_lists: list[list[Any]]  # pandas' categories, without their columns' names
    decisions: set[tuple[int, int]]  # every column and decision type that a split has
    codes: dict[int, set[int]]  # every code that a split lists, by column
    is_linear: bool
    n_trees: int
    tree: Callable[[int], SavedTree]


def read(saved: SavedBooster, wrapper: Wrapper | None = None) -> Ensemble:
    if saved.is_linear:
        raise ModelError(
            "This LightGBM model has linear trees, whose leaves are formulas and not values, so "
            "treeviz does not read it. Fit it with linear_tree=False."
        )
    width = common.bounded(saved.header["num_tree_per_iteration"], "outputs")
    require(saved.n_trees % width == 0, "its last round lacks trees")
    objective, *words = saved.header.get("objective", "custom").split()
    options = dict(word.partition(":")[::2] for word in words)
    link = "signed square" if "sqrt" in options else LINKS.get(objective)
    refusal = (
        f"This LightGBM model's objective is {objective}, so treeviz cannot reproduce its output. "
        "Save it with save_model, or predict with LightGBM."
    )
    is_forest = saved.header.get("average_output", False) is not False
    rule = Combining(
        "sum",
        (0.0,) * width,
        tuple(width / saved.n_trees if is_forest else 1.0 for _ in range(saved.n_trees)),
        columns=tuple(at % width for at in range(saved.n_trees)),
        rounds=tuple(at // width for at in range(saved.n_trees)),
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
    schema, second_readings = _schema(saved)

    def nodes_of(at: int) -> MemberNodes:
        tree = saved.tree(at)
        notes = (Note("first_round"),) * (at < width and not is_forest)
        splits = _splits(tree, schema, second_readings)
        return MemberNodes(tree.shape, splits, tree.value, tree.ids, tree.statistics, notes)

    source = wrapper.name if wrapper else "LightGBM model"
    return common.ensemble(source, schema, common.targets_of(width, classes, False), rule, nodes_of)


def _schema(saved: SavedBooster) -> tuple[Schema, dict[tuple[int, int], int]]:
    """The features, and the extra ones of columns that continued training read in a new way."""
    names = [column.name for column in saved.columns]
    are_named = names != [f"Column_{at}" for at in range(len(names))]
    plain = Schema.of_columns(len(names), names if are_named else None)
    labels, refusal = names_by_column(saved.columns, saved.category_lists)
    features = list(plain.features)
    for column, own in labels.items():
        features[column] = replace(features[column], categories=own)
    has_nan = {column for column, decision in saved.decisions if decision & NAN_IS_MISSING}
    second_readings: dict[tuple[int, int], int] = {}
    previous = None
    for column, reading in sorted({(c, decision & READING) for c, decision in saved.decisions}):
        require(0 <= column < len(plain), "a split is on a column that it lacks")
        feature = replace(plain[column], has_missing=column in has_nan)
        if column in labels:
            features[column] = replace(feature, categories=labels[column])
            continue
        if reading & CATEGORICAL:
            codes = saved.codes[column].union(saved.columns[column].codes or ())
            feature = replace(feature, categories=tuple(sorted(codes)), rounding="trunc")
        elif reading:
            feature = replace(feature, also_missing=(-ZERO, ZERO))
        if column == previous:
            second_readings[column, reading] = len(features)
            features.append(feature)
        else:
            features[column], previous = feature, column
    schema = Schema(tuple(features), len(names), refusal=refusal, rounds_integers=True)
    return replace(schema, spaces_lost=are_named and "_" in "".join(names)), second_readings


def _splits(tree: SavedTree, schema: Schema, second_readings: dict[tuple[int, int], int]) -> Splits:
    feature, decision, threshold = tree.column.copy(), tree.decision, tree.threshold
    for (column, reading), index in second_readings.items():
        feature[(tree.column == column) & (decision & READING == reading)] = index
    # A column that had no missing values reads one as 0.
    has_default = decision & (ZERO_IS_MISSING | NAN_IS_MISSING) > 0
    missing = np.where(has_default, decision & DEFAULT_LEFT == 0, threshold < 0).astype(np.intp)
    others = {}
    for node in np.flatnonzero(feature >= 0).tolist():
        index = feature.item(node)
        if node in tree.codes:
            others[node] = CategorySplit(index, (_left(schema[index], tree.codes[node]), ()), 1, 1)
        elif (names := schema[index].categories) is not None:  # ordered, so split on their codes
            goes_right = np.arange(len(names)) > threshold[node]
            if decision[node] & ZERO_IS_MISSING:
                goes_right[0] = missing[node]
            groups = tuple(tuple(np.flatnonzero(goes_right == side).tolist()) for side in (0, 1))
            others[node] = CategorySplit(index, groups, missing.item(node), missing.item(node))
    at_zero = np.abs(threshold) <= ZERO
    below_zero = at_zero & (threshold < 0)
    return Splits.of_columns(
        feature,
        np.where(at_zero, 0.0, threshold),
        strict=below_zero,
        missing=missing,
        cut=np.where(below_zero, math.nextafter(-ZERO, -1), np.where(at_zero, ZERO, threshold)),
        others=others,
    )


def _left(feature: Feature, codes: Sequence[int]) -> tuple[int, ...]:
    return tuple(int(feature.codes[code]) for code in codes) if feature.rounding else tuple(codes)
