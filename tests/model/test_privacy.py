"""A file or an export names no category that routing does not need."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv
from tests.model.samples import naive_route, random_rows, random_tree
from treeviz.model.format import from_document

PEOPLE = pd.DataFrame({"age": np.arange(300) % 7, "name": [f"Person{i % 30}x" for i in range(300)]})


def named_in(text):
    return {name for name in PEOPLE["name"] if name in text}


def one_hot(final):
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_pipeline(
        make_column_transformer((encoder, ["name"]), remainder="passthrough"), final
    )


@pytest.mark.parametrize(
    ("source", "needed"),
    [
        (tv.TreeRegressor(), set()),
        (one_hot(DecisionTreeRegressor()), set()),
        (one_hot(DecisionTreeRegressor()), {"Person3x"}),
        (one_hot(RandomForestRegressor(3, random_state=0)), {"Person3x", "Person4x"}),
        (
            HistGradientBoostingRegressor(
                max_iter=1, max_leaf_nodes=4, min_samples_leaf=2, categorical_features=["name"]
            ),
            set(),
        ),
    ],
)
def test_only_needed_names_are_written(source, needed):
    source.fit(PEOPLE, (PEOPLE["age"] > 3) + 5.0 * PEOPLE["name"].isin(needed))
    text = tv.load(source).to_json()
    for each in (
        text,
        tv.to_sql(source),
        tv.to_python(source),
        tv.to_c(source),
        tv.to_javascript(source),
    ):
        assert named_in(each) == needed
    rows = pd.concat([PEOPLE, pd.DataFrame({"age": [1], "name": ["stranger"]})])
    saved = from_document(json.loads(text))
    np.testing.assert_allclose(saved.predict(rows), source.predict(rows))
    assert saved.schema[1].has_unlisted


def test_a_steps_unused_outputs_lose_their_names():
    words = make_column_transformer((CountVectorizer(lowercase=False), "name"))
    source = make_pipeline(words, DecisionTreeRegressor()).fit(PEOPLE, PEOPLE["name"] == "Person3x")
    assert named_in(tv.load(source).to_json()) == {"Person3x"}


def test_every_row_ends_where_it_did():
    n_shortened = 0
    for seed in range(150):
        tree, rows = random_tree(seed), random_rows(seed, 60)
        fewer = tree.without_spare_names()
        n_shortened += fewer is not tree
        assert fewer.route(rows).tolist() == [naive_route(tree, row) for row in rows]
    assert n_shortened > 10
