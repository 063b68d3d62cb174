"""What a picture says, held against what the model does."""

import operator
import re

import numpy as np
import pandas as pd
import pytest
import xgboost
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import colormaps
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz as tv
from tests.pictures import iris, noise, words

SIGNS = {"≤": operator.le, "<": operator.lt}


def said(*arguments, **options):
    return words(tv.draw(*arguments, **options).scene)


def stump(values, answers):
    return DecisionTreeClassifier(max_depth=1).fit(np.reshape(values, (-1, 1)), answers)


def test_the_iris_tree_in_full():
    assert tv.draw(iris()[0]).to_text().splitlines() == [
        "Classification tree",
        "150 rows · 3 leaves",
        "",
        "petal length (cm)?  (150 rows)",
        "├─ < 2.45 → setosa  (100% of 50 rows)",
        "└─ ≥ 2.45 → petal width (cm)?  (100 rows)",
        "   ├─ ≤ 1.75 → versicolor  (91% of 54 rows)",
        "   └─ > 1.75 → virginica  (98% of 46 rows)",
    ]


@given(st.integers(-9999, 9999), st.integers(1, 50), st.sampled_from([1, 10, 100]))
def test_a_printed_threshold_is_true_for_the_number_printed(low, gap, scale):
    model = stump([low / scale, (low + gap) / scale], [0, 1])
    sign, number = re.search(r"─ ([≤<]) (\S+)", tv.draw(model).to_text()).groups()
    if "…" not in number:
        value = float(number.replace("−", "-"))
        assert SIGNS[sign](value, value) == (model.predict([[value]])[0] == 0)
    assert float(number.replace("−", "-").replace("…", "")) == pytest.approx(
        (low + gap / 2) / scale, rel=1e-3
    )


def test_long_thresholds_are_cut_visibly_and_stay_apart():
    X = np.array([[0.123451234], [0.123461234], [0.123471234], [0.987654321]])
    text = tv.draw(DecisionTreeClassifier().fit(X, [0, 1, 2, 3])).to_text()
    assert sorted(re.findall(r"[≤<] (\S+)", text)) == ["0.12345…", "0.12346…", "0.5555…"]


def test_whole_numbers_need_evidence():
    X, y = np.array([[1], [2], [3], [4]]), [0, 0, 1, 1]
    model = stump(X, y)
    assert {"≤ 2.5", "> 2.5"} <= set(said(model))
    assert {"≤ 2", "≥ 3"} <= set(said(model, X, y))
    assert {"≤ 2.5", "> 2.5"} <= set(said(model, X, y, row=[2.2]))


@pytest.mark.parametrize("side", [0, 1])
def test_missing_is_written_on_the_edge_that_takes_it(side):
    values = [1, 9, 9, 9, 9] if side == 0 else [1, 1, 1, 1, 9]
    model = stump([*values, np.nan], [*(int(value > 5) for value in values), side])
    edge = next(line for line in tv.draw(model).to_text().splitlines() if "or missing" in line)
    assert f"→ {model.predict([[np.nan]])[0]}" in edge


def test_missing_is_not_mentioned_until_it_occurs():
    model, X, _ = iris()
    assert "missing" not in tv.draw(model).to_text()
    assert "or missing" in tv.draw(model, row=[np.nan, 1.0]).to_text()
    assert "or missing" in tv.draw(model, X.mask(X > 6.5)).to_text()


def test_weight_is_kept_apart_from_rows():
    _, X, y = iris()
    model = DecisionTreeClassifier(max_depth=2, class_weight={"setosa": 5}).fit(X, y)
    assert (
        "setosa  (100% by weight; 50 rows; weight 250)" in tv.draw(model, show="weight").to_text()
    )


def test_a_forest_member_tells_draws_from_rows():
    forest = RandomForestClassifier(3, max_depth=1, random_state=0).fit(*iris()[1:])
    text = tv.draw(forest, tree=2).to_text()
    assert f"150 draws; {forest[2].tree_.n_node_samples[0]} distinct rows" in text
    assert "Tree 2 of 3" in text


def test_a_boosters_leaf_is_a_contribution_and_the_datas_mean_is_labelled():
    X = np.arange(40.0).reshape(-1, 1)
    y = 100 + X[:, 0]
    model = xgboost.XGBRegressor(n_estimators=2, max_depth=1).fit(X, y)
    text = tv.draw(model, X, y, tree=1).to_text()
    for leaf in re.findall(r"leaf=(\S+)", model.get_booster().get_dump()[1]):
        assert f"{float(leaf):+.4g}  (to the score".replace("-", "−") in text
    assert "data: mean" in text and "base score of 119.5" in text and "▼" not in text


def test_a_booster_tree_is_chosen_by_round_and_class():
    _, X, y = iris()
    model = xgboost.XGBClassifier(n_estimators=2, max_depth=1).fit(X, y.factorize()[0])
    text = tv.draw(model, tree=(1, "b"), class_names=["a", "b", "c"]).to_text()
    assert "Tree 4 of 6" in text and "round 1, class b" in text


def test_a_pipeline_shows_original_units():
    X = pd.DataFrame({"age": [20, 30, 50, 51, 70]})
    model = make_pipeline(StandardScaler(), DecisionTreeClassifier()).fit(X, [0, 0, 0, 1, 1])
    assert re.search(r"age\?.*\n├─ [≤<] 50\.5 ", tv.draw(model).to_text())


def test_a_bare_tree_claims_no_figures_until_data_gives_some():
    tree = {"sky": {"rain": "bus", "clear": "walk"}}
    assert not re.search("%|row", tv.draw(tree).to_text())
    X = pd.DataFrame({"sky": ["rain", "rain", "clear", "rain"]})
    assert "bus  (67% of 3 rows)" in tv.draw(tree, X, ["bus", "taxi", "walk", "bus"]).to_text()


def test_a_leaf_that_fails_on_new_rows_stands_out():
    model, X, y = iris()
    assert "data:" not in tv.draw(model, X, y).to_text()
    text = tv.draw(model, X, y.replace("setosa", "virginica")).to_text()
    assert "setosa  (100% of 50 rows; data: 0% of 50 rows\u00a0▼)" in text
    assert "virginica  (98% of 46 rows)" in text


def test_every_output_of_a_leaf_is_given():
    model = DecisionTreeRegressor().fit([[0], [1]], [[1, 20], [3, 40]])
    assert {"y0: 1", "y1: 20", "y0: 3", "y1: 40"} <= set(said(model))


def test_a_regression_leaf_gives_its_spread():
    model = DecisionTreeRegressor(max_depth=1).fit([[0], [0], [1]], [1, 5, 100.1])
    assert {"3", "SD 2 · 2 rows", "100.1", "1 row"} <= set(said(model))


def test_a_long_category_set_is_shortened_with_a_count():
    levels = [f"level{at}" for at in range(100)]
    picture = tv.draw({"kind": {tuple(levels[::2]): "even", tuple(levels[1::2]): "odd"}})
    assert "50 categories: level0, level2, …" in " ".join(words(picture.scene))
    assert all(
        "level98" in text for text in (picture.to_svg(), picture.to_text(), picture.to_dot())
    )


def test_a_big_tree_folds_and_says_so():
    model = noise()[0]
    picture, total = tv.draw(model), model.get_n_leaves()
    texts = words(picture.scene)
    hidden = [int(text.split()[0]) for text in texts if text.endswith("more leaves")]
    assert sum(hidden) + sum("% of" in text for text in texts) == total
    assert f"3,000 rows · {total} leaves, {len(hidden)} branches folded" in texts
    assert picture.to_text().count("% of") == picture.to_dot().count("% of") == total


def test_a_branch_states_the_way_there():
    text = tv.draw(iris()[0], root=2, show="id").to_text()
    assert "where petal length (cm) ≥ 2.45" in text
    assert "node 2" in text and "setosa" not in text


def test_a_followed_row_stays_unfolded():
    model, X, y = noise()
    row = int(np.argmax(model.decision_path(X).sum(axis=1)))
    text = tv.draw(model, X, y, row=row, path_only=True, show="id").to_text()
    followed = [int(node) for node in re.findall(r"node (\d+).*◀", text)]
    assert followed == model.decision_path(X[[row]]).indices.tolist()
    assert text.count("─") == 2 * (len(followed) - 1)


def test_statistics_equal_the_models():
    model = iris()[0]
    lines = said(model, show=["impurity", "counts", "percent"])
    assert f"Gini {model.tree_.impurity[3]:.3g}" in lines
    assert {"versicolor: 49", "virginica: 5", "36% of all rows"} <= set(lines)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"colour": "red"}, "no option 'colour'"),
        ({"theme": "neon"}, "Choose from 'light'"),
        ({"max_leaves": 0}, "whole number, 1 or more"),
        ({"max_depth": "2"}, "whole number"),
        ({"show": ["gini2"]}, "Choose from 'id'"),
        ({"root": 99}, "no node 99"),
        ({"tree": 3}, "single tree"),
        ({"colors": ["red"]}, "3 colours"),
        ({"colors": ["red", "x", "blue"]}, "'x' is not a colour"),
        ({"colors": {"rose": "red"}}, "classes are 'setosa'"),
        ({"font": "No Such Font"}, "no family called"),
        ({"class_names": ["a"]}, "has 3 classes"),
        ({"feature_names": ["a"]}, "reads 2 columns"),
        ({"path_only": True}, "needs a row"),
        ({"colors": "no such map"}, "Name a colormap"),
        ({"class_names": ["virginica", "setosa", "versicolor"]}, "in another order"),
        ({"feature_names": ["petal width (cm)", "petal length (cm)"]}, "in another order"),
    ],
)
def test_wrong_options_are_named(options, message):
    with pytest.raises(tv.OptionError, match=message):
        tv.draw(iris()[0], **options).to_svg()


def test_a_branch_that_no_row_took_claims_no_share():
    X = pd.DataFrame({"a": list("ppppqqqq"), "b": list("uuuvuuvw")})
    model = tv.TreeClassifier("id3").fit(X, list("yyynnnnn"))
    assert "w → y  (0 rows)" in tv.draw(model, show="counts").to_text()


def test_an_edge_admits_the_unseen_category_that_takes_it():
    X = pd.DataFrame({"g": list("aabb")})
    model = make_pipeline(OneHotEncoder(handle_unknown="ignore"), DecisionTreeClassifier())
    model.fit(X, [1, 1, 0, 0])
    assert {"a", "b"} <= set(said(model))
    other = "b" if model.predict(pd.DataFrame({"g": ["z"]}))[0] else "a"
    assert f"not {other}" in said(model, row={"g": "z"})
    assert f"not {other}" in said(model, pd.DataFrame({"g": list("abz")}))


def test_an_edge_leaves_out_what_the_path_has_ruled_out():
    model = DecisionTreeClassifier().fit([[np.nan]] * 5 + [[1], [2], [2]], [2] * 5 + [0, 1, 1])
    assert tv.draw(model).to_text().count("missing") == 1
    tree = {"c": {("a", "b"): {"c": {("a", "z"): 1, "b": 2}}, "z": {"c": {("a", "z"): 3, "b": 4}}}}
    assert re.findall(r"(\S+) → [13]", tv.draw(tree).to_text()) == ["a", "z"]
    assert "a, z" not in tv.draw(tree).to_text()


def test_a_weighted_tree_is_not_blamed_for_its_own_rows():
    _, X, y = iris()
    model = DecisionTreeClassifier(max_depth=2, class_weight={"virginica": 20}).fit(X, y)
    text = tv.draw(model, X, y).to_text()
    assert "▼" not in text and "data: 150 rows" not in text


def test_a_members_answer_is_not_passed_off_as_the_forests():
    _, X, y = iris()
    forest = RandomForestClassifier(25, max_depth=2, random_state=0).fit(X, y)
    own = tv.load(forest)[0].predict(X)
    row = int(np.argmax(own != forest.predict(X)))
    ending = f"→ {own[row]} in this tree; the whole model predicts {forest.predict(X)[row]}"
    assert own[row] != forest.predict(X)[row] and ending in tv.draw(forest, X, row=row).to_text()


def test_a_median_is_called_one():
    model = DecisionTreeRegressor(criterion="absolute_error").fit([[0]] * 3, [1, 2, 90])
    assert {"2", "median of 3 rows"} <= set(said(model))


def test_a_flow_without_counts_says_what_its_widths_are():
    assert (
        "widths show numbers of leaves"
        in tv.draw({"a": {1: 1, 2: 2}}, style="flow").scene.description
    )


def test_large_axis_numbers_are_whole():
    X, y = np.arange(100).reshape(-1, 1), np.linspace(1e6, 13.9e6, 100)
    texts = said(DecisionTreeRegressor(max_depth=1).fit(X, y), X, y)
    assert "14M" in texts and not any("…" in text for text in texts)


def test_a_lopsided_tree_folds_to_the_shape_of_a_slide():
    model = DecisionTreeClassifier().fit(np.arange(300).reshape(-1, 1), np.arange(300) % 2)
    assert tv.draw(model).scene.height < 1400


def test_the_legend_has_the_classes_on_the_leaves():
    tree = DecisionTreeClassifier(max_leaf_nodes=12).fit(*noise(2000, 200)[1:])
    legend = [
        mark.text for mark in tv.draw(tree).scene.parts[-1].part.marks if hasattr(mark, "text")
    ]
    assert set(map(str, tree.predict(noise(2000, 200)[1]))) <= set(legend)


@pytest.mark.parametrize("colors", ["viridis", ["viridis"], colormaps["viridis"]])
def test_a_colormap_gives_colours(colors):
    assert "#440154" in tv.draw(iris()[0], colors=colors).to_svg()
    assert (
        "#440154"
        in tv.draw(DecisionTreeRegressor().fit([[0], [1]], [0, 1]), colors=colors).to_svg()
    )


def test_near_misses_for_a_model_are_named():
    model, X, _ = iris()
    with pytest.raises(tv.ModelError, match="Pass the estimator"):
        tv.draw(model.tree_)
    with pytest.raises(tv.ModelError, match="is a table"):
        tv.draw(X)


def test_rows_without_a_branch_are_counted_unless_they_are_most():
    tree = {"sky": {"rain": "bus", "clear": "walk"}}
    X = pd.DataFrame({"sky": ["rain", "clear", "rain", "snow", None]})
    assert "sky?  (5 rows; no branch for 2 rows)" in tv.draw(tree, X).to_text()
    with pytest.raises(tv.DataError, match="row 0: the model has no branch for 'RAIN'"):
        tv.draw(tree, X.assign(sky=X.sky.str.upper()))
    with pytest.raises(tv.DataError, match="row 3: the model has no branch for 'snow'"):
        tv.draw(tree, X, row=3)
