"""Ensembles whose trees average, vote or isolate."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treeviz.errors import ModelError
from treeviz.model import Combining, Ensemble, Schema, Target, Tree
from treeviz.model.arrays import Array, Floats, Ints
from treeviz.model.notes import Note
from treeviz.sources.scikit.bisection import last_true
from treeviz.sources.scikit.categories import native_categories
from treeviz.sources.scikit.trees import features_with_missing, read_nodes, schema_of, targets_of

# Trees searched for signs of missing values. Searching all would make picking one slow.
WITNESSES = 32


def read_forest(forest: Any) -> Ensemble:
    members, targets = list(forest.estimators_), targets_of(forest)
    schema = schema_of(forest, native_categories(forest), _had_missing(forest))
    # Class weights that are balanced for each sample multiply the draws.
    counts_draws = forest.bootstrap and forest.class_weight != "balanced_subsample"

    def convert(at: int) -> Tree:
        tree = read_nodes(members[at], schema, targets)
        return _with_draws(tree) if counts_draws else tree

    return _mean(forest, schema, targets, convert)


def read_bagging(bagging: Any) -> Ensemble:
    members, schema = _trees_of(bagging), _joint_schema(bagging)
    targets = targets_of(bagging if hasattr(bagging, "classes_") else members[0])
    columns, counts_draws = list(bagging.estimators_features_), bagging.bootstrap

    def convert(at: int) -> Tree:
        value = _shares(members[at], targets[0]) if targets[0].classes else None
        tree = read_nodes(members[at], schema, targets, columns=columns[at], value=value)
        if not counts_draws:
            return tree
        return _resampled(tree) if tree.weight is None else _with_draws(tree)

    return _mean(bagging, schema, targets, convert)


def read_adaboost(booster: Any) -> Ensemble:
    members, targets, schema = _trees_of(booster), targets_of(booster), _joint_schema(booster)
    weights, width = booster.estimator_weights_[: len(members)].tolist(), targets[0].width

    def convert(at: int) -> Tree:
        tree = read_nodes(members[at], schema, targets, takes_missing=False)
        return tree if tree.is_classifier else _resampled(tree)

    rule = Combining("median", (0.0,) * width, tuple(weights))
    if targets[0].classes:
        scale = 1 / (sum(weights) * max(width - 1, 1))
        rule = replace(rule, method="vote", link="softmax", scale=scale)
    return Ensemble(schema, targets, rule, convert, type(booster).__name__)


def read_isolation_forest(forest: Any) -> Ensemble:
    from sklearn.ensemble._iforest import _average_path_length

    members, columns = list(forest.estimators_), list(forest.estimators_features_)
    schema = schema_of(forest, {}, _had_missing(forest))
    levels, remaining = forest._decision_path_lengths, forest._average_path_length_per_tree
    counts_draws = forest.bootstrap

    def convert(at: int) -> Tree:
        is_leaf = members[at].tree_.children_left < 0
        value = np.where(is_leaf, levels[at] + remaining[at] - 1.0, np.nan)[:, np.newaxis]
        tree = read_nodes(members[at], schema, (Target(),), columns=columns[at], value=value)
        # The trees are fitted to random numbers, so their impurity means nothing.
        about = replace(tree.about, leaves="path length", impurity="impurity")
        tree = replace(tree, impurity=None, gain=None, about=about)
        return _with_draws(tree) if counts_draws else tree

    usual = len(members) * _average_path_length([forest._max_samples]).item()
    base, usual = (0.0, usual) if usual else (1.0, 1.0)  # trees of one row score everything -0.5
    # The offset is often a training row's own score, so the boundary must be exact.
    outlying = last_true(lambda total: -(2 ** -(total / usual)) < forest.offset_).item()
    weights = (1.0,) * len(members)
    rule = Combining("sum", (base,), weights, link="isolation", scale=1 / usual, threshold=outlying)
    target = Target(classes=(-1, 1), shown_as=("outlier", "inlier"))
    return Ensemble(schema, (target,), rule, convert, type(forest).__name__)


def _mean(
    model: Any, schema: Schema, targets: tuple[Target, ...], convert: Callable[[int], Tree]
) -> Ensemble:
    size, width = len(model.estimators_), sum(target.width for target in targets)
    rule = Combining("sum", (0.0,) * width, (1.0,) * size, divisor=size)
    return Ensemble(schema, targets, rule, convert, type(model).__name__)


def _with_draws(tree: Tree) -> Tree:
    return tree.relabelled(about=replace(tree.about, weight="draws"))


def _resampled(tree: Tree) -> Tree:
    """A tree that was given a copy of each row drawn, so that its distinct rows are unknown."""
    return tree.relabelled(about=replace(tree.about, notes=(Note("resampled"),)))


def _shares(member: Any, target: Target) -> Floats:
    """A bagged tree's classes are positions among the ensemble's, and it may lack some."""
    shares = np.zeros((member.tree_.node_count, target.width))
    shares[:, member.classes_.astype(np.intp)] = member.tree_.value[:, 0]
    return shares


def _trees_of(model: Any) -> list[Any]:
    first = model.estimators_[0]
    if not hasattr(getattr(first, "tree_", None), "children_left"):
        raise ModelError(
            f"This {type(model).__name__} is made of {type(first).__name__} models, not of "
            "scikit-learn's trees. If they hold trees, pass one of them: model.estimators_[0]."
        )
    return list(model.estimators_)


def _columns_of(model: Any) -> Sequence[Ints]:
    """The columns that each member was fitted on."""
    everything = [np.arange(model.n_features_in_)] * len(model.estimators_)
    return getattr(model, "estimators_features_", everything)


def _had_missing(model: Any) -> set[int]:
    witnesses = zip(model.estimators_[:WITNESSES], _columns_of(model), strict=False)
    return {
        column
        for member, columns in witnesses
        for column in columns[features_with_missing(member.tree_)].tolist()
    }


def _joint_schema(model: Any) -> Schema:
    """The schema of an ensemble whose members each encode categories for themselves."""
    known: dict[int, Array] = {}
    numeric: set[int] = set()
    if getattr(model.estimators_[0], "categorical_features", None) is not None:
        for member, columns in zip(model.estimators_, _columns_of(model), strict=True):
            own = native_categories(member)
            numeric.update(np.delete(columns, list(own)).tolist())
            for at, values in own.items():
                column = columns.item(at)
                known[column] = np.unique(np.append(known.get(column, values), values))
    if mixed := numeric & set(known):
        raise ModelError(
            f"Column {min(mixed)} is a category to some trees of this {type(model).__name__} and "
            "a number to others. Give every tree all the columns, or pass one of model.estimators_."
        )
    return schema_of(model, known, _had_missing(model))
