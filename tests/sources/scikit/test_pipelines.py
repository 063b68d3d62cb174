import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from hypothesis import given
from hypothesis import strategies as st
from lightgbm import LGBMClassifier
from sklearn import preprocessing
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from xgboost import XGBClassifier

import treeviz as tv
from tests.models.probes import probe_rows
from tests.models.scikit import MIXED, NUMBERS, WORDS, Fitted, Recipe, fit, fitted, people, prepared
from tests.outputs import engines
from tests.said import notes_of
from tests.sources.scikit.agreement import answers, assert_agrees, assert_exact

SCALERS = [
    StandardScaler,
    preprocessing.MinMaxScaler,
    preprocessing.RobustScaler,
    preprocessing.MaxAbsScaler,
]


def stump(X, y, *steps):
    return make_pipeline(*steps, DecisionTreeClassifier(max_depth=1)).fit(pd.DataFrame(X), y)


@given(
    st.sampled_from(SCALERS),
    st.integers(0, 1000),
    st.sampled_from([1e-3, 1, 1e6]),
    st.sampled_from([0, 100, -1.7e9]),
)
def test_scaled_trees_route_as_the_pipeline_does(scaler, seed, size, centre):
    random = np.random.default_rng(seed)
    X = centre + size * random.normal(size=(30, 3)).round(1)
    model = make_pipeline(scaler(), DecisionTreeRegressor()).fit(X, random.random(30))
    tree = tv.load(model)
    assert_agrees(tree, model, probe_rows(tree, X))


@given(st.sampled_from(SCALERS), st.integers(0, 1000), st.sampled_from([0, -40, 1_700_000_000]))
def test_thresholds_are_the_midpoints_that_people_would_write(scaler, seed, start):
    random = np.random.default_rng(seed)
    X = start + random.integers(0, 80, (40, 1))
    if scaler is preprocessing.MaxAbsScaler:  # uncentred, float32 cannot tell these apart
        X %= 1000
    tree = tv.load(make_pipeline(scaler(), DecisionTreeRegressor()).fit(X, random.random(40)))
    values = np.unique(X)
    assert sorted(tree.splits.threshold[~tree.shape.is_leaf]) == list(
        (values[1:] + values[:-1]) / 2
    )


def test_a_scaled_column_keeps_its_name_and_units():
    model = stump({"age": [20, 50, 51, 77]}, [0, 0, 1, 1], StandardScaler())
    expected = [["age ≤ 50.5", "age > 50.5"], ["age < 50.5", "age ≥ 50.5"]]
    assert answers(tv.load(model)) == expected[model.predict(pd.DataFrame({"age": [50.5]}))[0]]


def test_bins_are_shown_by_their_edges():
    bins = preprocessing.KBinsDiscretizer(3, encode="ordinal", strategy="uniform")
    model = stump({"age": [10, 20, 40, 79]}, [0, 0, 1, 1], bins)
    assert answers(tv.load(model)) == ["age < 33", "age ≥ 33"]


def test_one_hot_columns_become_one_feature():
    X, y = {"city": ["Oslo", "Rome", "Lima", "Oslo"]}, [1, 0, 0, 1]
    lenient = tv.load(stump(X, y, OneHotEncoder(handle_unknown="ignore")))
    assert answers(lenient) == ["city ≠ Oslo", "city = Oslo"]
    strict = tv.load(stump(X, y, OneHotEncoder()))
    assert answers(strict, complete=True) == ["city in {Lima, Rome}", "city = Oslo"]
    with pytest.raises(tv.DataError, match="'Paris'"):
        strict.predict([{"city": "Paris"}])


def test_the_schema_is_that_of_the_raw_rows():
    schema = tv.load(fitted("one-hot").model).schema
    assert [feature.key for feature in schema.features] == [*NUMBERS, *WORDS]


def test_a_missing_value_goes_the_way_of_its_fill():
    model = stump({"age": [10, 60, 70, 80, np.nan]}, [0, 1, 1, 1, 1], SimpleImputer())
    assert answers(tv.load(model)) == ["age ≤ 32.5", "age > 32.5 or missing"]


@pytest.mark.filterwarnings("ignore:Skipping features")
def test_an_imputer_drops_an_empty_column_and_adds_indicators():
    X = pd.DataFrame({"empty": np.nan, "age": [1, 2, 3, np.nan]})
    model = stump(X, [0, 0, 0, 1], SimpleImputer(add_indicator=True))
    tree = tv.load(model)
    assert answers(tree) == ["age is present", "age is missing"]
    assert_agrees(tree, model, probe_rows(tree, X))


@pytest.mark.parametrize("gap", ["?", np.nan])
@pytest.mark.parametrize("add_indicator", [False, True])
def test_text_that_is_imputed(gap, add_indicator):
    X = pd.DataFrame({"city": ["Oslo", "Oslo", "Rome", gap, "Lima"]}, dtype=object)
    imputer = SimpleImputer(
        missing_values=gap, strategy="most_frequent", add_indicator=add_indicator
    )
    encoder = OneHotEncoder(handle_unknown="ignore")
    model = make_pipeline(imputer, encoder, DecisionTreeRegressor()).fit(X, range(5))
    tree = tv.load(model)
    assert_agrees(tree, model, probe_rows(tree, X, missing=gap != "?"))


def test_none_is_a_category_to_an_encoder():
    X = pd.DataFrame({"city": ["Oslo", None, np.nan, "Rome"]}, dtype=object)
    model = make_pipeline(OneHotEncoder(), DecisionTreeRegressor()).fit(X, range(4))
    assert_agrees(tv.load(model), model, X)


def test_a_column_that_is_read_in_two_ways(tmp_path):
    steps = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), [0]),
        (StandardScaler(), [0, 1]),
        ("drop", [2]),
    )
    model = make_pipeline("passthrough", steps, DecisionTreeRegressor(max_depth=6, random_state=0))
    loaded, _ = assert_exact(fit(Recipe(model, "array", "number")), tmp_path)
    assert [feature.column for feature in loaded.schema.features] == [0, 1, 2, 0]


def test_searches_and_pipelines_inside_each_other(tmp_path):
    inner = make_pipeline(StandardScaler(), DecisionTreeClassifier())
    search = GridSearchCV(inner, {"decisiontreeclassifier__max_depth": [2, 3]}, cv=2)
    assert_exact(fit(Recipe(make_pipeline(SimpleImputer(), search), "gaps")), tmp_path)


FINALS = {
    "xgboost": lambda: XGBClassifier(n_estimators=3, max_depth=4, n_jobs=1),
    "lightgbm": lambda: LGBMClassifier(n_estimators=3, min_child_samples=5, n_jobs=1, verbose=-1),
    "catboost": lambda: CatBoostClassifier(
        iterations=3, depth=4, thread_count=1, verbose=False, allow_writing_files=False
    ),
    "treeviz": lambda: tv.TreeClassifier(algorithm="c4.5"),
}


@pytest.mark.parametrize("final", FINALS)
def test_any_final_model(final, tmp_path):
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    model = prepared(OneHotEncoder(handle_unknown="ignore"), numbers, FINALS[final]())
    assert_exact(fit(Recipe(model, MIXED, "two")), tmp_path, tolerance=1e-6)


@pytest.mark.parametrize(
    "numbers", ["passthrough", preprocessing.MinMaxScaler(), SimpleImputer(strategy="constant")]
)
def test_zeros_in_a_sparse_matrix_are_missing_to_xgboost(numbers, tmp_path):
    encoder = OneHotEncoder(handle_unknown="ignore")
    model = prepared(encoder, numbers, FINALS["xgboost"](), sparse_threshold=1)
    assert_exact(fit(Recipe(model, MIXED, "two")), tmp_path, tolerance=1e-6)


def test_zeros_in_a_sparse_matrix_are_zeros_to_lightgbm():
    model = prepared(OneHotEncoder(), SimpleImputer(), FINALS["lightgbm"](), sparse_threshold=1)
    assert_agrees(tv.load(fit(Recipe(model, MIXED, "two")).model), model, people(gaps=True)[0])


SPARSE_NUMBERS = {
    "mean": [SimpleImputer()],
    "mean, scaled": [SimpleImputer(), StandardScaler()],
    "median, scaled": [SimpleImputer(strategy="median"), StandardScaler()],
    "median, centred on it": [SimpleImputer(strategy="median"), preprocessing.RobustScaler()],
    "from the least": [SimpleImputer(), preprocessing.MinMaxScaler()],
    "scaled first": [preprocessing.MaxAbsScaler(), SimpleImputer(strategy="most_frequent")],
    "indicator": [SimpleImputer(add_indicator=True)],
}


def sparse_pipeline(numbers):
    X, score = people(gaps=True)
    X["income"] = X.income.mask(X.index % 4 == 0, 0)
    X["height"] = X.height.mask(X.index % 9 == 0)
    y = score + 3 * (X.income == 0) > 1.5
    final = XGBClassifier(n_estimators=4, max_depth=4, n_jobs=1)
    words = OneHotEncoder(handle_unknown="ignore")
    model = prepared(words, make_pipeline(*SPARSE_NUMBERS[numbers]), final, sparse_threshold=1)
    return Fitted(model.fit(X, y), X, y, True, True)


@pytest.mark.parametrize("numbers", SPARSE_NUMBERS)
def test_filled_gaps_and_sparse_zeros_each_have_their_own_route(numbers, tmp_path):
    case = sparse_pipeline(numbers)
    loaded, _ = assert_exact(case, tmp_path, tolerance=1e-6)
    assert {loaded.schema[at].name for at in loaded.used_features} <= set(case.X)
    rows = case.probes(loaded, most_splits=40)
    columns = engines.with_nulls({name: rows[name].tolist() for name in rows})
    expected = pytest.approx(case.model.predict_proba(rows)[:, 1], abs=1e-6)
    shares = engines.module_of(loaded)["predict_proba"]
    assert [shares(row)[1] for row in engines.records(columns)] == expected
    for engine in engines.sqlite, engines.duck:
        with engine() as database:
            database.fill(columns)
            assert database.select(loaded, select="probability") == expected


def test_an_edge_says_where_zeros_and_filled_gaps_go():
    X = pd.DataFrame({"debt": [0, 1, 2, np.nan, 9, 9] * 10, "city": list("abcde") * 12})
    steps = make_column_transformer(
        (SimpleImputer(strategy="median"), ["debt"]),
        (OneHotEncoder(), ["city"]),
        sparse_threshold=1,
    )
    model = make_pipeline(steps, XGBClassifier(n_estimators=1, max_depth=1, n_jobs=1))
    tree = tv.load(model.fit(X, X.debt.isin([0, 9])))[0]
    assert answers(tree) == ["debt < 9 (not 0) or missing", "debt ≥ 9 or = 0"]
    assert "10 at 0" in tv.draw(model, X, X.debt.isin([0, 9])).to_svg()


def test_xgboosts_usual_way_is_not_claimed_for_encoded_columns():
    X, _ = people()
    model = prepared(OneHotEncoder(handle_unknown="ignore"), final=FINALS["xgboost"]())
    tree = tv.load(model.fit(X, X.city == "Oslo"))[0]
    assert tree.splits[0].missing == 0 and answers(tree) == ["city ≠ Oslo", "city = Oslo"]
    assert notes_of(tree)[2].startswith("Except in encoded columns, missing values go")


def test_a_selector_that_rejects_gaps_still_passes_sparse_zeros():
    X, score = people()
    X["income"] = X.income.clip(0)
    steps = prepared(OneHotEncoder(), sparse_threshold=1)[0], SelectKBest(k="all")
    model = make_pipeline(*steps, FINALS["xgboost"]()).fit(X, score > 1)
    assert_agrees(tv.load(model), model, X, tolerance=1e-6)


def test_a_final_model_that_reads_text_itself(tmp_path):
    steps = make_column_transformer(
        (SimpleImputer(strategy="most_frequent"), WORDS), (StandardScaler(), NUMBERS)
    ).set_output(transform="pandas")
    loaded, _ = assert_exact(
        fit(Recipe(make_pipeline(steps, FINALS["treeviz"]()), MIXED)), tmp_path
    )
    assert "Oslo" in loaded.schema[loaded.schema.index("city")].categories


@pytest.mark.parametrize("final", [DecisionTreeClassifier(), RandomForestClassifier(2)])
def test_a_file_never_routes_rows_past_a_step_that_cannot_be_undone(final, tmp_path):
    case = fit(Recipe(make_pipeline(StandardScaler(), PCA(), final)))
    tv.load(case.model).save(tmp_path / "model.json")
    for loaded in tv.load(case.model), tv.load(tmp_path / "model.json"):
        tree = loaded if isinstance(loaded, tv.Tree) else loaded[0]
        assert {tree.schema[at].name for at in tree.used_features} == {"pca0", "pca1", "pca2"}
        assert notes_of(tree) == ("All splits are on outputs of PCA, not on the raw columns.",)
    for model in loaded, tree:
        with pytest.raises(tv.ModelError, match=r"PCA.*pipeline\[-1\]"):
            model.predict(case.X)


def test_other_columns_keep_their_units_beside_such_a_step():
    X, score = people(NUMBERS)
    steps = make_column_transformer(
        (FunctionTransformer(np.sin, feature_names_out="one-to-one"), ["height"]),
        (make_pipeline(PCA(1), StandardScaler()), ["income", "height"]),
        (StandardScaler(), ["age"]),
    )
    tree = tv.load(make_pipeline(steps, DecisionTreeRegressor(max_depth=6)).fit(X, score))
    names = {tree.schema[at].name for at in tree.used_features}
    assert names == {"age", "height (transformed)", "pca0"}
    assert "Some splits are on outputs of FunctionTransformer and PCA → St" in notes_of(tree)[0]
    assert (tree.splits.threshold[tree.splits.feature == 0] > 18).all()


def test_a_tree_that_uses_no_such_output_still_predicts():
    X, _ = people(NUMBERS)
    steps = make_column_transformer((PCA(), ["income", "height"]), remainder="passthrough")
    model = stump(X, X.age > 50, steps)
    assert_agrees(tv.load(model), model, X)


def test_words_of_a_text():
    model = make_pipeline(CountVectorizer(), DecisionTreeClassifier())
    tree = tv.load(model.fit(["good film", "film"], [1, 0]))
    assert answers(tree) == ["good ≤ 0.5", "good > 0.5"]


def test_a_subclass_of_a_scaler_is_asked_what_it_does():
    class Flipped(StandardScaler):
        def transform(self, X):
            return -super().transform(X)

    tree = tv.load(stump({"age": [1, 2]}, [0, 1], Flipped()))
    assert answers(tree) == ["age < 1.5", "age ≥ 1.5"]
    assert tree.predict([[1], [2]]).tolist() == [0, 1]


def test_fitting_again_does_not_change_what_was_loaded():
    X, score = people(NUMBERS)
    steps = preprocessing.PowerTransformer(), RandomForestClassifier(2, max_depth=2)
    model = make_pipeline(*steps).fit(X, score > 0)
    loaded, expected = tv.load(model), model.predict_proba(X)
    model.fit(X + 100, score > 1)
    np.testing.assert_array_equal(loaded.predict_proba(X), expected)


def test_feature_names_name_the_raw_columns_only():
    steps = make_column_transformer((PCA(1), [1, 2]), (StandardScaler(), [0]))
    case = fit(Recipe(make_pipeline(steps, DecisionTreeClassifier()), "array"))
    tree = tv.load(case.model, feature_names=NUMBERS)
    assert {tree.schema[at].name for at in tree.used_features} == {"age", "pca0"}
