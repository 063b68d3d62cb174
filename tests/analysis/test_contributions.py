import numpy as np
import pytest
import xgboost
from sklearn.datasets import load_diabetes
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv
from tests.models import boosters
from treeviz.analysis.explaining.contributions import contributions


@pytest.mark.parametrize("name", ["xgboost regressor", "xgboost binary", "xgboost multiclass"])
def test_they_are_xgboosts_approximate_contributions(name):
    fitted, X = boosters.fitted(name)
    model, rows = tv.load(fitted), xgboost.DMatrix(X[:10])
    expected = fitted.get_booster().predict(rows, pred_contribs=True, approx_contribs=True)
    for row, own in zip(X, expected, strict=False):
        found = contributions(model, model.encode([row]))
        table = np.vstack([found.by_feature, found.baseline]).T
        np.testing.assert_allclose(table, np.atleast_2d(own), rtol=1e-4, atol=1e-4)


def test_they_are_the_steps_between_scikit_learns_node_means():
    X, y = load_diabetes(return_X_y=True)
    fitted = DecisionTreeRegressor(max_depth=5).fit(X, y, sample_weight=1 + np.arange(len(y)) % 3)
    tree, inner = tv.load(fitted), fitted.tree_
    for row in X[:10]:
        path = fitted.decision_path([row]).indices
        means = inner.value[path, 0, 0]
        found = contributions(tree, tree.encode([row]))
        steps = np.bincount(inner.feature[path[:-1]], np.diff(means), X.shape[1])
        assert found.baseline[0] == pytest.approx(means[0])
        assert found.by_feature[:, 0] == pytest.approx(steps)
