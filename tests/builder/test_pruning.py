import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn.datasets import load_diabetes
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv
from tests.builder.tables import mixed, textbook
from treeviz.builder.pruning import by_cost, cost_complexity_path, cut_back, expected_errors

seeds = st.integers(0, 10_000)


def test_the_path_of_a_scikit_learn_tree():
    X, y = load_diabetes(return_X_y=True)
    model = DecisionTreeRegressor(min_samples_leaf=5, random_state=0).fit(X, y)
    path, expected = cost_complexity_path(tv.load(model)), model.cost_complexity_pruning_path(X, y)
    assert path.ccp_alphas == approx(expected.ccp_alphas)
    assert path.impurities == approx(expected.impurities)
    for alpha, n_leaves in zip(path.ccp_alphas[::8], path.n_leaves[::8], strict=True):
        assert model.set_params(ccp_alpha=alpha + 1e-6).fit(X, y).get_n_leaves() == n_leaves


@given(seeds, st.sampled_from(["id3", "cart"]))
def test_each_alpha_gives_the_tree_that_the_path_says(seed, algorithm):
    tree = tv.TreeClassifier(algorithm).fit(*mixed(seed, n=40)).tree_
    path = cost_complexity_path(tree)
    assert path.n_leaves[[0, -1]].tolist() == [tree.n_leaves, 1]
    is_last_of_its_alpha = np.diff(path.ccp_alphas, append=np.inf) > 1e-9
    for alpha, impurity, n_leaves in np.transpose(path)[is_last_of_its_alpha]:
        pruned = by_cost(tree, alpha).result()
        assert pruned.n_leaves == n_leaves
        assert (pruned.rows * pruned.impurity)[pruned.shape.is_leaf].sum() / 40 == approx(impurity)
        assert np.isnan(pruned.gain).tolist() == pruned.shape.is_leaf.tolist()


def test_a_single_leaf_has_a_path():
    path = cost_complexity_path(tv.TreeClassifier().fit([[1], [1]], [0, 1]).tree_)
    assert np.ravel(path).tolist() == [0, 0.5, 1]


def test_a_tree_without_impurities_has_no_path():
    with pytest.raises(tv.ModelError, match="needs every node's impurity"):
        cost_complexity_path(tv.load({"a": {0: "no", 1: "yes"}}))


def test_expected_errors_in_quinlans_example():
    """C4.5: Programs for Machine Learning, chapter 4: U(0, 6), U(0, 9) and U(0, 1)."""
    cases = np.array([6.0, 9, 1])
    assert expected_errors(cases, np.zeros(3), 0.25) / cases == approx(
        [0.206, 0.143, 0.75], abs=5e-4
    )


def test_lower_confidence_prunes_more():
    X, y = mixed(0, n=400)
    sizes = [
        tv.TreeClassifier("c4.5", confidence=each).fit(X, y).get_n_leaves()
        for each in (None, 0.25, 0.001)
    ]
    assert sizes[0] > sizes[1] > sizes[2]


@given(seeds, st.sampled_from([0, 3]))
def test_no_further_cut_helps_on_the_validation_rows(seed, classes):
    model = tv.TreeClassifier("id3") if classes else tv.TreeRegressor()
    X, y = mixed(seed + 1, classes=classes)
    X.loc[::7, "town"] = "elsewhere"

    def loss(tree):
        miss = tree.predict(X) - y
        return (miss != 0).sum() if classes else (miss**2).sum()

    before = loss(model.fit(*mixed(seed, n=30, classes=classes)).tree_)
    tree = model.prune(X, y).tree_
    after = loss(tree)
    assert after <= before
    for node in np.flatnonzero(~tree.shape.is_leaf):
        assert loss(cut_back(tree, np.arange(tree.n_nodes) == node)) >= after - 1e-6


def test_validation_rows_with_other_labels_are_refused():
    X, y = textbook("tennis")
    with pytest.raises(tv.DataError, match="none of the tree's classes"):
        tv.TreeClassifier().fit(X, y).prune(X, y.str.upper())


def test_an_infinite_validation_answer_is_refused():
    X = [[1], [2], [3]]
    with pytest.raises(tv.DataError, match="y, row 1: the value is infinite"):
        tv.TreeRegressor().fit(X, [1, 2, 3]).prune(X, [1, np.inf, 3])
