"""Which columns are numbers, and which are categories."""

import numpy as np
import pandas as pd
import pytest

import treeviz as tv

ROWS = [["晴", 12.5, 3], ["晴", 30.1, 8], ["雨", np.nan, 1], ["雨", 28.3, 12], ["晴", 1e-5, -2]]
Y = ["走", "车", "走", "车", "走"]


def categories(X, **options):
    return tv.TreeClassifier("id3", **options).fit(X, Y).tree_.schema[0].categories


@pytest.mark.parametrize("algorithm", ["id3", "c4.5", "cart"])
@pytest.mark.parametrize("as_text", [np.array, lambda rows: np.array(rows).tolist()])
def test_rows_that_became_text_give_the_tree_of_the_rows(algorithm, as_text):
    typed, text = (tv.TreeClassifier(algorithm).fit(X, Y) for X in (ROWS, as_text(ROWS)))
    assert text.tree_.schema == typed.tree_.schema
    assert text.tree_.to_dict() == typed.tree_.to_dict()
    assert text.predict(as_text([["雨", 99.5, 40], ["晴", np.nan, 0]])).tolist() == (
        typed.predict([["雨", 99.5, 40], ["晴", np.nan, 0]]).tolist()
    )


@pytest.mark.parametrize(
    "column",
    [
        "007 12 13 14 15",
        "01.5 2.5 3.5 4.5 5.5",
        "+86 +44 +1 +33 +49",
        "12E3 1 2 3 4",
        "1234567890123456789 1 2 3 4",
        "1.1 1.10 1.2 1.3 1.4",
        "2 3 4 5 more",
    ],
)
def test_codes_stay_categories(column):
    assert set(categories(np.array(column.split())[:, None])) == set(column.split())


def test_text_in_a_frame_is_numbers_only_if_it_has_fractions():
    assert categories(pd.DataFrame({"a": list("12345")})) == tuple("12345")
    assert categories(pd.DataFrame(np.array(ROWS)[:, 1:])) is None


def test_listed_columns_are_categories_whatever_they_spell():
    assert "12.5" in categories(np.array(ROWS)[:, 1:], categorical_features=[0])


def test_a_word_among_measurements_is_refused():
    with pytest.raises(tv.DataError, match=r"'x0' holds numbers, and also '\?'.*categorical_f"):
        categories([["1.5"], ["?"], ["2.5"], ["3.5"], ["4.5"]])
