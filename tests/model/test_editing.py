from dataclasses import replace

import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv
from tests.model.samples import naive_route, random_rows, random_tree
from treeviz.model import REFUSE, STOP

X, y = load_breast_cancer(return_X_y=True)


def reopened(tree, tmp_path):
    tree.save(tmp_path / "tree.json")
    return tv.load(tmp_path / "tree.json")


@pytest.mark.parametrize("seed", range(40))
def test_a_simplified_tree_answers_as_before(seed, tmp_path):
    tree = random_tree(seed, otherwise=(STOP, REFUSE))
    value = 1.0 * (np.random.default_rng(seed).random(tree.value.shape) < 0.2)
    tree = replace(tree, value=value)
    rows = [row for row in random_rows(seed) if naive_route(tree, row) is not None]
    simple = reopened(tree.simplified(), tmp_path)
    assert simple.simplified().n_nodes == simple.n_nodes <= tree.n_nodes
    assert not rows or simple.predict(rows).tolist() == tree.predict(rows).tolist()


def test_simplifying_leaves_no_split_with_one_answer():
    model = DecisionTreeClassifier(min_samples_leaf=8, random_state=0).fit(X, y)
    tree = tv.load(model)
    simple = tree.simplified()
    assert simple.n_leaves < tree.n_leaves == model.get_n_leaves()
    assert (simple.predict(X) == model.predict(X)).all()
    assert (model.tree_.n_node_samples[simple.ids] == simple.rows).all()
    for node in np.flatnonzero(~simple.shape.is_leaf):
        below = slice(node, simple.shape.end[node])
        assert len(set(simple.class_of()[below][simple.shape.is_leaf[below]])) == 2


def test_pruning_at_a_depth_gives_the_nodes_own_shares():
    model = DecisionTreeClassifier(random_state=0).fit(X, y)
    tree = tv.load(model)
    small = tree.pruned(tree.ids[tree.shape.level >= 2])
    assert (small.depth, tree.depth) == (2, model.get_depth())
    assert model.decision_path(X).toarray()[np.arange(len(X)), small.apply(X)].all()
    assert np.allclose(small.predict_proba(X), model.tree_.value[small.apply(X), 0])
    assert "pruned" in tv.draw(small).to_bytes("svg").decode()


def test_a_pipelines_cuts_for_float32_survive(tmp_path):
    model = make_pipeline(StandardScaler(), DecisionTreeClassifier(min_samples_leaf=8)).fit(X, y)
    tree, single = tv.load(model), X.astype("float32")
    assert tree.splits.variants
    assert (reopened(tree.simplified(), tmp_path).predict(single) == model.predict(single)).all()
    assert reopened(tree.pruned(1), tmp_path).n_leaves < tree.n_leaves


@pytest.mark.parametrize("kind", [xgboost.XGBRegressor, lightgbm.LGBMRegressor])
def test_a_boosters_node_gets_the_mean_of_its_rows(kind):
    X, y = load_diabetes(return_X_y=True)
    tree = tv.load(kind(n_estimators=1, max_depth=4, n_jobs=1).fit(X, y))[0]
    for node in np.flatnonzero(~tree.shape.is_leaf):
        small = tree.pruned(tree.ids[node])
        inside = small.route(X) == node
        assert np.allclose(small.predict(X)[inside], tree.predict(X)[inside].mean())
        assert (small.predict(X)[~inside] == tree.predict(X)[~inside]).all()
        assert len(set(small.apply(X))) == small.n_leaves


def test_a_hand_written_tree_is_cut_only_where_the_answer_is_known():
    tree = tv.load({"a": {"p": {"b": {"x": "yes", "y": "yes"}}, "q": "no"}})
    short = {"a": {"p": "yes", "q": "no"}}
    assert tree.simplified().to_dict() == tree.pruned(1).to_dict() == short
    with pytest.raises(tv.OptionError, match="Node 0 has no prediction"):
        tree.pruned([0])
    for absent in 99, "1", [1.5], None, [True]:
        with pytest.raises(tv.OptionError, match="has no node"):
            tree.pruned(absent)


def test_a_tree_that_failed_its_check_stays_refused():
    class Contrary(DecisionTreeClassifier):
        def predict(self, X):
            return 1 - super().predict(X)

    tree = tv.load(Contrary(max_depth=3).fit(X, y))
    for smaller in tree.pruned(1), tree.simplified():
        with pytest.raises(tv.ModelError, match="other answers"):
            smaller.predict(X)
