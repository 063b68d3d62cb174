import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn import ensemble, tree
from sklearn.datasets import load_wine

import treeviz as tv
from treeviz.analysis.overview import importance, sizes

X, Y = load_wine(return_X_y=True)


@pytest.mark.parametrize(
    "estimator",
    [
        tree.DecisionTreeClassifier(class_weight={0: 5}),
        tree.DecisionTreeClassifier(criterion="entropy"),
        tree.DecisionTreeRegressor(criterion="absolute_error", max_depth=3),
        ensemble.RandomForestClassifier(5),
        ensemble.ExtraTreesRegressor(5),
        ensemble.AdaBoostClassifier(n_estimators=5),
        ensemble.AdaBoostRegressor(n_estimators=5),
        ensemble.GradientBoostingClassifier(n_estimators=4, subsample=0.7),
        ensemble.GradientBoostingRegressor(n_estimators=4),
    ],
    ids=repr,
)
def test_importance_equals_scikit_learns(estimator):
    shares, measure = importance(tv.load(estimator.set_params(random_state=0).fit(X, Y)))
    assert measure == "impurity decrease"
    np.testing.assert_allclose(shares, estimator.feature_importances_, atol=1e-12)


@pytest.mark.parametrize(
    "estimator",
    [
        xgboost.XGBClassifier(n_estimators=3, n_jobs=1, importance_type="total_gain"),
        lightgbm.LGBMClassifier(n_estimators=3, n_jobs=1, importance_type="gain", verbose=-1),
    ],
    ids=["xgboost", "lightgbm"],
)
def test_importance_equals_a_boosters_total_gain(estimator):
    shares, measure = importance(tv.load(estimator.fit(X, Y)))
    expected = estimator.feature_importances_
    assert measure == "total gain"
    np.testing.assert_allclose(shares, expected / expected.sum(), atol=1e-5)


def test_without_statistics_splits_are_counted():
    model = tv.load({"a": {0: {"b": {0: 0, 1: 1}}, 1: {"b": {0: 1, 1: 0}}}})
    assert (importance(model).shares.tolist(), importance(model).measure) == (
        [1 / 3, 2 / 3],
        "splits",
    )
    assert [own.tolist() for own in sizes(model)] == [[7], [4], [2]]


def test_a_lone_leaf_has_no_important_feature():
    estimator = tree.DecisionTreeClassifier().fit(X, Y * 0)
    assert importance(tv.load(estimator)).shares.tolist() == estimator.feature_importances_.tolist()
