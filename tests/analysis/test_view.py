from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz as tv
from tests.pictures import dict_trees, noise
from treeviz.analysis.view import leaf_counts, select


def ends(view):
    return sorted(set(range(len(view.nodes))) - set(view.parents))


@given(dict_trees, st.integers(1, 12), st.none() | st.integers(0, 4))
def test_every_leaf_is_shown_or_counted_once(source, budget, depth):
    tree = tv.load(source)
    view, counts = select(tree, 0, budget, depth), leaf_counts(tree)
    assert len(ends(view)) <= budget
    behind = [counts[view.folds.get(card, view.nodes[card])].sum() for card in ends(view)]
    assert sum(behind) == tree.n_leaves
    assert depth is None or tree.shape.level[view.nodes].max() <= depth
    for card in range(1, len(view.nodes)):
        assert view.nodes[view.parents[card]] == tree.shape.parent[view.nodes[card]]


def test_without_an_order_the_largest_branches_open_first():
    tree = tv.load(noise()[0])
    view = select(tree, 0, 32)
    opened = [view.nodes[card] for card in set(view.parents) - {-1}]
    assert len(ends(view)) == 32
    assert tree.rows[opened].min() >= max(tree.rows[nodes[0]] for nodes in view.folds.values())


def test_folding_keeps_nearly_the_most_impurity_decrease_that_it_could():
    X, y = load_digits(return_X_y=True)
    model = DecisionTreeClassifier(random_state=0).fit(X, y)
    own = model.tree_
    left, right, mass = own.children_left, own.children_right, own.n_node_samples * own.impurity

    @cache
    def least(node, leaves):
        if leaves == 1 or left[node] < 0:
            return mass[node]
        return min(least(left[node], n) + least(right[node], leaves - n) for n in range(1, leaves))

    for leaves in 6, 12, 17, 32:
        view = tv.draw(model, max_leaves=leaves).subject.picture_view
        kept = mass[0] - mass[[view.nodes[card] for card in ends(view)]].sum()
        assert kept >= 0.98 * (mass[0] - least(0, leaves))


def test_a_weak_split_opens_for_the_strong_ones_below_it():
    random = np.random.default_rng(0)
    X = random.integers(2, size=(4000, 5))
    y = np.where(X[:, 0], 10 + 3 * (X[:, 1] ^ X[:, 2]), X[:, 3] + 0.5 * X[:, 4])
    X[X[:, 0] == 1, 3:] = 0
    model = DecisionTreeRegressor(random_state=0).fit(X, y)
    text = tv.draw(model, max_leaves=5).to_text()
    assert "x1" in text and "x2" in text and "x3" not in text


def test_a_fold_says_what_its_rows_are_given_and_then_what_it_hides():
    model, X, _ = noise(500, 3)
    subject = tv.draw(model, max_leaves=8).subject
    view, reached, given = subject.picture_view, model.decision_path(X).toarray(), model.predict(X)
    for card, words in enumerate(subject.words(view)):
        if card in view.folds:
            rows = reached[:, view.nodes[card]] > 0
            counts = np.bincount(given[rows])
            if (counts == counts.max()).sum() == 1:
                assert words.title == f"mainly {counts.argmax()}"
            assert words.details[0].text == f"{len(set(model.apply(X[rows])))} more leaves"


@pytest.mark.parametrize(
    ("leaves", "title"), [("aa", "a"), ("ab", "a or b"), ("abcd", "4 classes")]
)
def test_a_fold_without_counts_claims_no_majority(leaves, title):
    tree = {"f": {f"v{at}": leaf for at, leaf in enumerate(leaves)}}
    assert tv.draw(tree, max_depth=0).to_text().splitlines()[-1].startswith(f"{title}  (")


def test_too_many_children_are_bundled():
    view = select(tv.load({"id": {f"v{at}": at % 3 for at in range(5000)}}), 0, 32)
    assert len(ends(view)) == 32
    assert [len(hidden) for hidden in view.folds.values()] == [5000 - 31]


@pytest.mark.parametrize("limits", [(2, None), (None, 0), (1, 1)])
def test_a_kept_route_is_never_folded(limits):
    tree = tv.load(noise()[0])
    path = tree.shape.path(np.argmax(tree.shape.level))
    view = select(tree, 0, *limits, keep=path)
    shown = {node for card, node in enumerate(view.nodes) if card not in view.folds}
    assert shown >= set(path)
