import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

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


def test_the_largest_branches_open_first():
    tree = tv.load(noise()[0])
    view = select(tree, 0, 32)
    opened = [view.nodes[card] for card in set(view.parents) - {-1}]
    assert len(ends(view)) == 32
    assert tree.rows[opened].min() >= max(tree.rows[nodes[0]] for nodes in view.folds.values())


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
