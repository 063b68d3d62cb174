"""GradientBoosting and HistGradientBoosting."""

from dataclasses import replace
from typing import Any

import numpy as np

from treeviz.errors import ModelError
from treeviz.model import About, Combining, Ensemble, Schema, Shape, Splits, Target, Tree
from treeviz.model.arrays import Array, Ints
from treeviz.sources.scikit.categories import bitset_routes, category_split, native_categories
from treeviz.sources.scikit.forests import WITNESSES
from treeviz.sources.scikit.trees import met_missing, read_nodes, schema_of, targets_of

LINKS = {
    "IdentityLink": ("identity", 1.0),
    "LogLink": ("exp", 1.0),
    "LogitLink": ("sigmoid", 1.0),
    "HalfLogitLink": ("sigmoid", 2.0),
    "MultinomialLogit": ("softmax", 1.0),
}


def read_gradient_boosting(booster: Any) -> Ensemble:
    members, schema = booster.estimators_.flatten(), schema_of(booster, {}, ())
    # Under any other loss the leaves are fitted again, and the inner nodes are left behind.
    rate, inner_values_hold = booster.learning_rate, booster.loss == "squared_error"

    def convert(at: int) -> Tree:
        nodes = members[at].tree_
        meant = (nodes.children_left < 0) | inner_values_hold
        value = np.where(meant[:, np.newaxis], rate * nodes.value[:, 0], np.nan)
        tree = read_nodes(members[at], schema, (Target(),), value=value, takes_missing=False)
        return tree.relabelled(about=replace(tree.about, leaves="margin"))

    base, refusal = np.zeros(booster.estimators_.shape[1]), None
    if _starts_from_a_constant(booster.init_):
        base = booster._raw_predict_init(np.zeros((1, len(schema)), np.float32))
    else:
        refusal = (
            f"This {type(booster).__name__} starts from the predictions of a "
            f"{type(booster.init_).__name__}, which its trees do not hold. "
            "Use the model's own predict, or fit it without init."
        )
    rule = replace(_rounds(booster, base, len(members)), tie_to_second=True, refusal=refusal)
    return Ensemble(schema, targets_of(booster), rule, convert, type(booster).__name__)


def _starts_from_a_constant(init: Any) -> bool:
    is_dummy = type(init).__module__ == "sklearn.dummy"
    return isinstance(init, str) or (is_dummy and init.strategy != "stratified")


def read_histogram_boosting(booster: Any) -> Ensemble:
    members = [member for round_ in booster._predictors for member in round_]
    known, source = native_categories(booster), type(booster).__name__
    # The trees number the categorical columns first.
    columns = np.argsort([at not in known for at in range(booster.n_features_in_)], kind="stable")
    witnessed = [columns[_features_with_missing(each.nodes)] for each in members[:WITNESSES]]
    schema = schema_of(booster, known, set(np.concatenate(witnessed).tolist()))

    def convert(at: int) -> Tree:
        return _read_predictor(members[at], schema, columns, About(source, leaves="margin"))

    rule = _rounds(booster, booster._baseline_prediction, len(members))
    return Ensemble(schema, targets_of(booster), rule, convert, source)


def _features_with_missing(nodes: Array) -> Array:
    fields = "left", "right", "count", "missing_go_to_left", "num_threshold"
    met = met_missing(*(nodes[field] for field in fields))
    return np.asarray(nodes["feature_idx"][met & (nodes["is_leaf"] == 0)])


def _read_predictor(predictor: Any, schema: Schema, columns: Ints, about: About) -> Tree:
    nodes = predictor.nodes
    left = np.where(nodes["is_leaf"], -1, nodes["left"].astype(np.intp))
    shape, order = Shape.of_binary(left, nodes["right"])
    nodes = nodes[order]
    feature = np.where(shape.is_leaf, -1, columns[nodes["feature_idx"]])
    missing = 1 - nodes["missing_go_to_left"].astype(np.intp)
    others = {}
    for node in np.flatnonzero(nodes["is_categorical"] & ~shape.is_leaf).tolist():
        words = predictor.raw_left_cat_bitsets[nodes["bitset_idx"][node]]
        routes = bitset_routes(words, len(schema[feature.item(node)].categories or ()))
        stranger = missing.item(node)
        others[node] = category_split(feature.item(node), routes, stranger, stranger)
    return Tree(
        schema,
        (Target(),),
        shape,
        Splits.of_columns(feature, nodes["num_threshold"], missing=missing, others=others),
        # Only the leaves include the learning rate.
        np.where(shape.is_leaf, nodes["value"], np.nan)[:, np.newaxis],
        ids=order,
        rows=nodes["count"].astype(float),
        gain=np.where(shape.is_leaf, np.nan, nodes["gain"]),
        about=about,
    )


def _rounds(booster: Any, base: Array, n_trees: int) -> Combining:
    """Each round has one tree for each column of the raw score."""
    name = type(booster._loss.link).__name__
    if name not in LINKS:
        raise ModelError(
            f"This {type(booster).__name__} has a loss with the link {name}, which treeviz does "
            "not know. Fit it with one of the losses that scikit-learn names."
        )
    link, scale = LINKS[name]
    rounds, columns = np.divmod(np.arange(n_trees), base.size)
    return Combining(
        "sum",
        tuple(base.ravel().tolist()),
        (1.0,) * n_trees,
        columns=tuple(columns.tolist()),
        rounds=tuple(rounds.tolist()),
        link=link,
        scale=scale,
    )
