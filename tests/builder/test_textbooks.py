"""Every figure here is printed in a book, or by Weka's J48."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.datasets import load_breast_cancer, load_iris, load_wine, make_moons

import treeviz as tv
from tests.builder.tables import melons_2, split_off_target, textbook
from treeviz.builder.pruning import by_cost

TENNIS = {
    "outlook": {
        "overcast": "yes",
        "sunny": {"humidity": {"high": "no", "normal": "yes"}},
        "rain": {"wind": {"strong": "no", "weak": "yes"}},
    }
}
MELON_GAINS = [0.108125, 0.142675, 0.140781, 0.3805918973682686, 0.28915878284167895, 0.006046]


def figures(working, heading):
    return [line.figures[heading] for line in working.lines]


def leaves(tree):
    """Each leaf's rows, and how many of them it gets wrong."""
    at = tree.shape.is_leaf
    wrong = tree.rows * (1 - tree.value.max(axis=1))
    return list(zip(tree.rows[at].round(2), wrong[at].round(2), strict=True))


def test_fish():
    X, y = textbook("fish")
    model = tv.TreeClassifier("id3", categorical_features="all").fit(X, y)
    assert tv.entropy(y) == approx(0.811278, abs=1e-6)
    assert [tv.gain(X[name], y) for name in X] == approx([0.311278] * 2, abs=1e-6)
    assert model.tree_.to_dict() == {
        "no surfacing": {0: "no", 1: {"flippers": {0: "no", 1: "yes"}}}
    }
    assert (model.get_depth(), model.get_n_leaves()) == (2, 3)


@pytest.mark.parametrize("algorithm", ["id3", "c4.5", "cart"])
def test_loans_tree(algorithm):
    model = tv.TreeClassifier(algorithm, categorical_features="all").fit(*textbook("loans"))
    assert model.tree_.to_dict() == {"F3-HOME": {0: {"F2-WORK": {0: "no", 1: "yes"}}, 1: "yes"}}


def test_loans_figures():
    X, y = textbook("loans")
    assert tv.entropy(y) == approx(0.970951, abs=1e-6)
    assert [tv.gain(X[name], y) for name in X] == approx([0.083, 0.3237, 0.42, 0.363], abs=5e-5)
    working = tv.TreeClassifier(categorical_features="all").fit(X, y).working(X, y)
    assert figures(working, "Gini after") == approx([0.44, 0.32, 0.27, 0.32], abs=5e-3)
    assert tv.gini(y) - tv.gain(X["F3-HOME"], y, criterion="gini") == approx(0.27, abs=5e-3)


@pytest.mark.parametrize("algorithm", ["id3", "c4.5"])
def test_tennis_tree(algorithm):
    tree = tv.TreeClassifier(algorithm).fit(*textbook("tennis")).tree_
    assert tree.to_dict() == TENNIS
    assert (tree.impurity[0], tree.gain[0]) == approx((0.940286, 0.2467), abs=5e-5)
    assert (tree.targets[0].name, tree.about.impurity) == ("play", "entropy")


def test_tennis_figures():
    X, y = textbook("tennis")
    X = X[["outlook", "humidity", "wind", "temperature"]]
    gains, ratios = [0.2467, 0.1518, 0.0481, 0.0292], [0.1564, 0.1518, 0.0488, 0.0188]
    working = tv.TreeClassifier("c4.5").fit(X, y).working(X, y)
    assert figures(working, "gain") == approx(gains, abs=5e-5)
    assert figures(working, "gain ratio") == approx(ratios, abs=5e-5)
    assert [tv.gain_ratio(X[name], y) for name in X] == approx(ratios, abs=5e-5)


def test_it_is_the_two_cases_rule_that_stops_an_identifier():
    X, y = textbook("tennis")
    X["day"] = [f"D{day}" for day in range(14)]
    measured = tv.entropy(X.day), tv.gain(X.day, y), tv.gain_ratio(X.day, y)
    assert measured == approx((3.8074, 0.9403, 0.2470), abs=5e-5)
    assert tv.TreeClassifier("c4.5").fit(X, y).tree_.to_dict() == TENNIS
    unguarded = tv.TreeClassifier("c4.5", min_cases=1, confidence=None).fit(X, y)
    assert list(unguarded.tree_.to_dict()) == ["day"]


def test_watermelon_3():
    X, y = textbook("watermelon")
    model = tv.TreeClassifier("id3").fit(X, y)
    working = model.working(X, y)
    assert tv.entropy(y) == approx(0.9975025463691153) == working.impurity
    assert model.tree_.value[0] == approx([0.529, 0.471], abs=5e-4)
    numbers = [0.2624392604045631, 0.34929372233065203]
    assert figures(working, "gain") == approx(MELON_GAINS + numbers, abs=1e-6)
    assert [working[name].split for name in ("密度", "含糖率")] == ["≤ 0.3815", "≤ 0.126"]
    assert tv.gain(X["密度"], y, threshold=0.3815) == approx(numbers[0])
    assert model.tree_.to_dict() == {
        "纹理": {
            "清晰": {"密度": {"<=0.3815": "否", ">0.3815": "是"}},
            "稍糊": {"触感": {"软粘": "是", "硬滑": "否"}},
            "模糊": "否",
        }
    }
    assert 0.3815 in model.tree_.splits.threshold
    assert model.score(X, y) == 1
    assert dict(zip(model.classes_, model.predict_proba(X)[0], strict=True)) == {"是": 1, "否": 0}


def test_watermelon_2():
    X, y = melons_2()
    ratios = [0.0684, 0.1018, 0.1056, 0.2631, 0.1867, 0.0069]
    assert [tv.gain(X[name], y) for name in X] == approx(MELON_GAINS, abs=1e-6)
    assert [tv.gain_ratio(X[name], y) for name in X] == approx(ratios, abs=5e-5)
    model = tv.TreeClassifier("id3").fit(X, y)
    colour = {"青绿": "是", "乌黑": {"触感": {"硬滑": "是", "软粘": "否"}}, "浅白": "是"}
    assert model.tree_.to_dict()["纹理"]["清晰"] == {
        "根蒂": {"蜷缩": "是", "稍蜷": {"色泽": colour}, "硬挺": "否"}
    }
    assert np.count_nonzero(model.tree_.rows == 0) == 1
    clear = model.working(X, y, node=2, language="en")
    tied = [line for line in clear.lines if line.verdict.startswith(("←", "ties"))]
    assert [line.feature for line in tied] == ["根蒂", "脐部", "触感"]
    assert [line.figures["gain"] for line in tied] == approx([0.4581] * 3, abs=5e-5)


def test_watermelon_2_by_cart():
    X, y = melons_2()
    working = tv.TreeClassifier().fit(X, y).working(X, y, language="en")
    assert (working.winner, working["纹理"].split) == ("纹理", "模糊, 稍糊 | 清晰")
    assert working["纹理"].figures["Gini after"] == approx(0.2859, abs=5e-5)


def test_watermelon_with_missing_values(corpus):
    frame = pd.read_csv(corpus / "tables/watermelon2alpha_missing.txt", index_col=0)
    X, y = split_off_target(frame)
    gains = [0.2520, 0.1712, 0.1448, 0.4236, 0.2888, 0.0057]
    model = tv.TreeClassifier("id3").fit(X, y)
    assert figures(model.working(X, y), "gain") == approx(gains, abs=5e-5)
    assert [tv.gain(X[name], y) for name in X] == approx(gains, abs=5e-5)
    rows = model.tree_.rows[model.tree_.shape.children(0)]
    assert rows == approx([3 + 2 * 3 / 15, 7 + 2 * 7 / 15, 5 + 2 * 5 / 15])


def test_watermelon_pruned_on_the_validation_rows():
    X, y = melons_2()
    X = X[["脐部", "色泽", "根蒂", "敲声", "纹理", "触感"]]
    held = X.index.isin(np.array([4, 5, 8, 9, 11, 12, 13]) - 1)
    model = tv.TreeClassifier("id3").fit(X[~held], y[~held])
    assert model.score(X[held], y[held]) == approx(0.429, abs=5e-4)
    assert model.prune(X[held], y[held]).score(X[held], y[held]) == approx(0.714, abs=5e-4)
    pruned = model.tree_.to_dict()["脐部"]
    assert pruned["凹陷"] == "是"
    assert "色泽" in pruned["稍凹"]["根蒂"]["稍蜷"]  # an equal score does not prune


def test_lenses_as_j48(corpus):
    names = ["age", "prescription", "astigmatic", "tears", "lenses"]
    X, y = split_off_target(pd.read_csv(corpus / "tables/lenses.txt", sep="\t", names=names))
    model = tv.TreeClassifier("c4.5").fit(X, y)
    astigmatic = {"no": "soft", "yes": {"prescription": {"myope": "hard", "hyper": "no lenses"}}}
    assert model.tree_.to_dict() == {
        "tears": {"reduced": "no lenses", "normal": {"astigmatic": astigmatic}}
    }
    assert leaves(model.tree_) == [(6, 1), (3, 1), (3, 0), (12, 0)]
    assert model.score(X, y) == 22 / 24


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_iris_as_j48(dtype):
    X, y = load_iris(return_X_y=True)
    model = tv.TreeClassifier("c4.5").fit(X.astype(dtype), y)
    long = {2: {"<=4.9": 1, ">4.9": {3: {"<=1.5": 2, ">1.5": 1}}}}
    assert model.tree_.to_dict() == {3: {"<=0.6": 0, ">0.6": {3: {"<=1.7": long, ">1.7": 2}}}}
    assert leaves(model.tree_) == [(50, 0), (48, 1), (3, 0), (3, 1), (46, 1)]
    assert model.score(X.astype(dtype), y) == 147 / 150


@pytest.mark.parametrize(("load", "n_leaves"), [(load_wine, 5), (load_breast_cancer, 13)])
def test_numeric_tables_as_j48(load, n_leaves):
    assert tv.TreeClassifier("c4.5").fit(*load(return_X_y=True)).get_n_leaves() == n_leaves


@pytest.mark.parametrize(
    ("name", "target", "left_out", "n_leaves"),
    [
        ("car.data", "Decision", [], 131),
        ("penguins.csv", "species", [], 9),
        ("titanic.csv", "Survived", ["PassengerId", "Name", "Ticket", "Cabin"], 24),
        ("winequality-red.csv", "quality", [], 233),
    ],
)
def test_larger_tables_as_j48_without_subtree_raising(corpus, name, target, left_out, n_leaves):
    frame = pd.read_csv(corpus / "tables" / name, sep=";" if "wine" in name else ",")
    tree = (
        tv.TreeClassifier("c4.5").fit(frame.drop(columns=[target, *left_out]), frame[target]).tree_
    )
    assert np.count_nonzero(tree.rows[tree.shape.is_leaf]) == n_leaves


def test_pruning_by_cost():
    tree = tv.TreeClassifier().fit([[0], [0], [0], [1], [1], [1]], list("aaaabb")).tree_
    assert tree.rows * tree.impurity == approx([2.6667, 0, 1.3333], abs=5e-5)
    assert by_cost(tree, 1.333 / 6).result().n_leaves == 2
    assert by_cost(tree, 1.334 / 6).result().n_leaves == 1


def test_the_tutorials_iris_tree():
    X, y = load_iris(return_X_y=True)
    tree = tv.TreeClassifier(max_depth=2).fit(X[:, 2:], y).tree_
    assert tree.to_dict() == {0: {"<=2.45": 0, ">2.45": {1: {"<=1.75": 1, ">1.75": 2}}}}
    assert tree.rows[tree.shape.is_leaf].tolist() == [50, 54, 46]


def test_the_tutorials_moons():
    X, y = make_moons(100, noise=0.25, random_state=53)
    sizes = [tv.TreeClassifier(min_samples_leaf=n).fit(X, y).get_n_leaves() for n in (1, 4)]
    assert sizes == [13, 11]


def test_the_tutorials_rotation():
    X = np.random.RandomState(6).rand(100, 2) - 0.5
    turned = X @ (np.array([[1, -1], [1, 1]]) / np.sqrt(2))
    sizes = [tv.TreeClassifier().fit(each, X[:, 0] > 0).get_n_leaves() for each in (X, turned)]
    assert sizes == [2, 6]


def test_the_tutorials_regression():
    random = np.random.RandomState(42)
    X = random.rand(200, 1)
    y = (4 * (X - 0.5) ** 2 + random.randn(200, 1) / 10).ravel()
    tree = tv.TreeRegressor(max_depth=3).fit(X, y).tree_
    cuts = [[0.1973], [0.0917, 0.7718], [0.0458, 0.1298, 0.2873, 0.9040]]
    for level, expected in enumerate(cuts):
        assert tree.splits.threshold[tree.shape.level == level] == approx(expected, abs=5e-5)
    means = [0.8539, 0.5522, 0.1106, 0.6146]
    assert tree.value[tree.shape.level == 2, 0] == approx(means, abs=5e-5)
    sizes = [tv.TreeRegressor(min_samples_leaf=n).fit(X, y).get_n_leaves() for n in (1, 10)]
    assert sizes == [200, 15]
