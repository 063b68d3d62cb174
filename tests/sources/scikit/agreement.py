"""Comparing a loaded model with the library that fitted it."""

import warnings

import numpy as np
from sklearn.pipeline import Pipeline

import treeviz as tv
from tests.said import phrases_of


def library_leaves(model, X):
    """The library's own leaf ids, with a column for each tree."""
    model = getattr(model, "best_estimator_", model)
    if isinstance(model, Pipeline):
        return library_leaves(model[-1], model[:-1].transform(X))
    if hasattr(model, "support_"):
        return library_leaves(model.estimator_, model.transform(X))
    if hasattr(model, "_predictors"):
        return _histogram_leaves(model, model._preprocess_X(X, reset=False))
    if hasattr(model, "booster_"):
        return model.predict(X, pred_leaf=True)
    if hasattr(model, "calc_leaf_indexes"):
        return model.calc_leaf_indexes(X)
    if isinstance(getattr(model, "tree_", None), tv.Tree):
        return model.tree_.apply(X)
    if hasattr(model, "apply"):
        return model.apply(X if not hasattr(model, "init_") else np.asarray(X))
    columns = getattr(model, "estimators_features_", [slice(None)] * len(model.estimators_))
    pairs = zip(model.estimators_, columns, strict=True)
    return np.column_stack([member.apply(np.asarray(X)[:, own]) for member, own in pairs])


def _histogram_leaves(model, X):
    """It has no apply, so its own predictor is run on nodes whose values are their ids."""
    known, places = model._bin_mapper.make_known_categories_bitsets()
    leaves = []
    for member in (member for round_ in model._predictors for member in round_):
        nodes = member.nodes.copy()
        nodes["value"] = np.arange(len(nodes))
        twin = type(member)(nodes, member.binned_left_cat_bitsets, member.raw_left_cat_bitsets)
        leaves.append(twin.predict(np.asarray(X, float), known, places, 1))
    return np.column_stack(leaves)


def assert_agrees(loaded, model, X, tolerance=1e-12):
    with warnings.catch_warnings(action="ignore"):
        leaves, predictions = library_leaves(model, X), model.predict(X)
        shares = model.predict_proba(X) if hasattr(model, "predict_proba") else None
    flat = len(predictions), -1
    np.testing.assert_array_equal(loaded.apply(X).reshape(flat), leaves.reshape(flat))
    if loaded.is_classifier:
        assert loaded.predict(X).tolist() == predictions.tolist()
    else:
        np.testing.assert_allclose(loaded.predict(X), predictions, tolerance, tolerance)
    if shares is not None:
        ours = loaded.predict_proba(X)
        if isinstance(shares, list):
            ours, shares = np.hstack(ours), np.hstack(shares)
        np.testing.assert_allclose(ours, shares, tolerance, tolerance)


def assert_exact(case, folder, tolerance=1e-12):
    """On hard rows, as loaded and again after saving."""
    loaded = tv.load(case.model)
    rows = case.probes(loaded)
    assert_agrees(loaded, case.model, rows, tolerance)
    loaded.save(folder / "model.json")
    again = tv.load(folder / "model.json")
    assert_agrees(again, case.model, rows, tolerance)
    return loaded, again


def answers(tree, complete=False):
    """Each branch's condition in words, in preorder."""
    phrases = phrases_of(tree.schema, complete=complete)
    return [phrases.clause(tree.condition(node)) for node in range(1, tree.n_nodes)]
