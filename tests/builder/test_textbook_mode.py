"""The trees here are the figures in chapter 4 of Zhou's book and chapter 5 of Li's."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from sklearn.base import clone

import treeviz as tv
from tests.builder.tables import DATA, held_out_melons, melons_2, mixed, split_off_target, textbook


def by_hand(algorithm="id3", **options):
    return tv.TreeClassifier(algorithm, textbook=True, **options)


def test_the_watermelon_tree_has_the_books_branches_in_its_order():
    colour = {"青绿": "是", "乌黑": {"触感": {"硬滑": "是", "软粘": "否"}}, "浅白": "是"}
    clear = {"根蒂": {"蜷缩": "是", "稍蜷": {"色泽": colour}, "硬挺": "否"}}
    book = {"纹理": {"清晰": clear, "稍糊": {"触感": {"硬滑": "否", "软粘": "是"}}, "模糊": "否"}}
    assert repr(by_hand().fit(*melons_2()).tree_.to_dict()) == repr(book)


def test_the_watermelon_tree_unpruned_and_pruned_both_ways():
    train, held = held_out_melons()

    def book(sunken, dark):
        curled = {"色泽": {"青绿": "是", "乌黑": dark, "浅白": "是"}}
        slight = {"根蒂": {"蜷缩": "否", "稍蜷": curled, "硬挺": "是"}}
        return {"脐部": {"凹陷": sunken, "稍凹": slight, "平坦": "否"}}

    model = by_hand().fit(*train)
    colour = {"色泽": {"青绿": "是", "乌黑": "是", "浅白": "否"}}
    texture = {"纹理": {"清晰": "否", "稍糊": "是", "模糊": "是"}}
    assert (model.tree_.to_dict(), model.score(*held)) == (book(colour, texture), 3 / 7)
    assert (model.prune(*held).tree_.to_dict(), model.score(*held)) == (book("是", "是"), 5 / 7)
    stump = model.fit(*train).pre_prune(*held)
    assert stump.tree_.to_dict() == {"脐部": {"凹陷": "是", "稍凹": "是", "平坦": "否"}}
    assert stump.score(*held) == 5 / 7


def test_a_fraction_of_a_row_gets_a_branch(corpus):
    frame = pd.read_csv(corpus / "tables/watermelon2alpha_missing.txt", index_col=0)
    tree = by_hand().fit(*split_off_target(frame)).tree_.to_dict()
    assert tree["纹理"]["模糊"] == {"色泽": {"浅白": "否", "乌黑": "是", "青绿": "否"}}


@pytest.mark.parametrize("algorithm", ["id3", "c4.5", "cart"])
def test_the_loan_tree(algorithm):
    model = by_hand(algorithm, categorical_features="all").fit(*textbook("loans"))
    assert model.tree_.to_dict() == {"F3-HOME": {0: {"F2-WORK": {0: "no", 1: "yes"}}, 1: "yes"}}


def test_the_gain_ratio_is_the_plain_one_at_midpoints():
    X, y = textbook("watermelon")
    model = by_hand("c4.5").fit(X, y)
    sugar = model.working(X, y)["含糖率"]
    assert (sugar.split, sugar.figures["gain ratio"]) == ("≤ 0.126", approx(0.3997, abs=5e-5))
    assert (next(iter(model.tree_.to_dict())), model.score(X, y)) == ("含糖率", 1)


def test_nothing_stops_an_identifier():
    X, y = textbook("tennis")
    X["day"] = [f"D{day}" for day in range(14)]
    assert list(by_hand("c4.5").fit(X, y).tree_.to_dict()["day"]) == list(X.day)


def test_multiway_gini():
    X, y = melons_2()
    working = by_hand(criterion="gini").fit(X, y).working(X, y)
    for name in X:
        parts = [
            len(own) * (1 - (own.value_counts(True) ** 2).sum()) for _, own in y.groupby(X[name])
        ]
        assert working[name].figures["Gini after"] == approx(sum(parts) / 17)
    assert working[working.winner].split == "清晰 | 稍糊 | 模糊"


def test_cart_sets_one_category_against_the_rest():
    X, y = pd.DataFrame({"town": list("aabbccddd")}), list("xxxxyyyyy")
    assert tv.TreeClassifier().fit(X, y).tree_.splits[0].groups == ((0, 1), (2, 3))
    assert by_hand("cart").fit(X, y).tree_.splits[0].groups == ((0, 1, 2), (3,))


@pytest.mark.parametrize("is_textbook", [False, True])
def test_an_ordered_categorical_orders_branches_and_ties(is_textbook):
    sizes, grades = ["small", "unused", "medium", "large"], ["poor", "good"]
    size, grade = ["large", "medium", "small", "small"], ["good", "poor", "good", "poor"]
    in_pandas = (
        pd.DataFrame({"size": pd.Categorical(size, sizes, True)}),
        pd.Categorical(grade, grades, True),
    )
    in_polars = (
        pl.DataFrame({"size": pl.Series(size, dtype=pl.Enum(sizes))}),
        pl.Series(grade, dtype=pl.Enum(grades)),
    )
    for X, y in in_pandas, in_polars:
        model = tv.TreeClassifier("id3", textbook=is_textbook).fit(X, y)
        branches = model.tree_.to_dict()["size"]
        assert list(branches.items()) == [("small", "poor"), ("medium", "poor"), ("large", "good")]
        assert list(model.classes_) == ["good", "poor"]


def test_ties_survive_saving_and_working_takes_the_rows_in_any_order(tmp_path):
    (X, y), held = held_out_melons()
    model = by_hand().fit(X, y).pre_prune(*held)
    model.tree_.save(tmp_path / "model.json")
    assert tv.load(tmp_path / "model.json").to_dict() == model.tree_.to_dict()
    assert model.working(X[::-1], y[::-1])["脐部"] == model.working(X, y)["脐部"]


@pytest.mark.parametrize("seed", range(3))
def test_pre_pruning_is_stopping_wherever_a_split_does_not_help(seed):
    (X, y), held = mixed(seed, 150, gaps=0.1), mixed(seed + 9, 150, gaps=0.1)
    full = tv.TreeClassifier().fit(X, y).tree_
    leaves, waiting = {0}, [0]

    def right(leaves):
        return (full.pruned(leaves).predict(held[0]) == held[1]).sum()

    for node in waiting:
        children = full.shape.children(node)
        if children and right(split := leaves - {node} | {*children}) > right(leaves):
            leaves = split
            waiting += children
    pruned = tv.TreeClassifier().fit(X, y).pre_prune(*held).tree_
    assert pruned.to_dict() == full.pruned(leaves).to_dict()


def test_estimators_pickled_by_the_first_release_still_work(tmp_path):
    X, y = textbook("watermelon")
    for model in pickle.loads(Path(__file__).with_name("estimators-v1.pkl").read_bytes()):
        answers = y if hasattr(model, "classes_") else X["密度"]
        fresh = clone(model).fit(X, answers)
        assert np.array_equal(model.predict(X), fresh.predict(X))
        assert str(model.working(X, answers)) == str(fresh.working(X, answers))
        model.prune(X, answers).tree_.save(tmp_path / "model.json")
        assert np.array_equal(tv.load(tmp_path / "model.json").predict(X), fresh.predict(X))


def test_options_that_would_do_nothing_are_refused(run):
    with pytest.raises(tv.OptionError, match="textbook sets no minimum"):
        by_hand("c4.5", min_cases=5).fit(*melons_2())
    assert "--validation" in run("build", DATA / "tennis.csv", "--pre-prune").stderr
    assert "0.3997" in run("build", DATA / "watermelon.csv", "--textbook", "--node", "0").stdout
