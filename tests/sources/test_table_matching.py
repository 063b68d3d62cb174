import numpy as np
import pandas as pd
import pytest

from treeviz import DataError
from treeviz.data.files import ModelData
from treeviz.model import CategorySplit, Feature, NumericSplit, Schema, Shape, Splits, Target, Tree
from treeviz.sources.tables import TableFile


def stump(schema, split, target=None):
    return Tree(
        schema,
        (Target(target, ("no", "yes")),),
        Shape([-1, 0, 0]),
        Splits.of([split, None, None]),
        np.array([[0.5, 0.5], [1, 0], [0, 1]]),
        np.arange(3),
    )


def on_second_column(names=None, target=None):
    return stump(Schema.of_columns(2, names and list(names)), NumericSplit(1, 5.5), target)


def first_row(data):
    return next(iter(data))[0][:1]


@pytest.fixture
def rows(tmp_path):
    def save(text, **options):
        (tmp_path / "rows.csv").write_text(text)
        return TableFile(tmp_path / "rows.csv", **options)

    return save


@pytest.mark.parametrize(
    ("model", "text", "given", "target"),
    [
        (on_second_column("ab", "y"), "y,b,a,c\nyes,9,1,1\n", None, "y"),
        (on_second_column("ab"), "y,b,a\nyes,9,1\n", None, "y"),
        (on_second_column("ab"), "id,b,a,y\n1,9,1,yes\n", None, "y"),
        (on_second_column("ab"), "id,y,a,b\n1,yes,1,9\n", None, None),
        (on_second_column("ab"), "A,B\n1,9\n", None, None),
        (on_second_column("ab"), "1,9.5,yes\n", None, "x2"),
        (on_second_column(), "p,q,y\n1,9,yes\n", None, "y"),
        (on_second_column(), "p,q\n1,9\n", None, None),
        (on_second_column(), "y,p,q\nyes,1,9\n", "Y", "y"),
        (on_second_column(), "yes,1,9.5\n", "0", "x0"),
    ],
)
def test_the_target_and_the_features_are_found(rows, model, text, given, target):
    data = ModelData(model, rows(text), given)
    [(X, y)] = data
    assert data.target == target
    assert data.model.predict(X).tolist() == ["yes"]
    assert y is None if target is None else y.tolist() == ["yes"]


def test_categories_are_spelled_as_the_model_has_them(rows):
    feature = Feature("work", "work", 0, ("7", "007", "?", " Private"))
    model = stump(Schema((feature,)), CategorySplit(0, ((0,), (1, 2, 3)), missing=0))
    [(X, _)] = ModelData(model, rows("work,y\n7,no\n007,no\n?,no\n Private,no\nNA,no\n"))
    assert model.predict(X).tolist() == ["no", "yes", "yes", "yes", "no"]
    assert pd.isna(X["work"][4])


def test_mismatches_are_named(rows):
    with pytest.raises(DataError, match=r"rows\.csv.*no column 'b'"):
        ModelData(on_second_column("ab"), rows("a,c,y\n1,2,no\n"))
    with pytest.raises(DataError, match="with 'y' as the target: The data has 3 columns"):
        ModelData(on_second_column(), rows("id,p,q,y\n1,2,3,no\n"))
    assert ModelData(on_second_column("ab"), rows("a,b\n1,2\n")).target is None


@pytest.mark.parametrize(
    "text",
    [
        ",p,q\n0,1,9\n",
        ",0,1\n7,1,9\n",
        "Unnamed: 0,p,q\n0,1,9\n",
        ",Unnamed: 0,p,q,y\n0,0,1,9,yes\n",
        ",,p,q\n0,0,1,9\n",
        "index,p,q\n0,1,9\n",
        '"","p","q"\n"Fiat",1,9\n',
        '"p" "q"\n"1" 1 9\n"2" 1 9\n',
        "p,q,y\nFiat,1,9,yes\nVolvo,1,9,yes\n",
    ],
)
def test_an_index_column_does_not_shift_the_features(rows, text):
    model = on_second_column()
    data = ModelData(model, rows(text))
    assert first_row(data).to_numpy().tolist() == [[9]]
    assert data.target == ("y" if "y" in text else None)


@pytest.mark.parametrize("header", ["", "n,p,q\n"])
def test_a_counter_that_may_be_a_feature_is_asked_about(rows, header):
    text = header + "".join(f"{n},1.5,9\n" for n in range(6))
    with pytest.raises(DataError, match="--row-names"):
        ModelData(on_second_column(), rows(text))
    for row_names, value in (True, 9), (False, 1.5):
        data = ModelData(on_second_column(), rows(text, row_names=row_names))
        assert first_row(data).to_numpy().item() == value


def test_a_model_that_was_fitted_on_the_index_gets_it(rows):
    data = ModelData(on_second_column(["a", "Unnamed: 0"]), rows(",a\n9,1\n"))
    assert first_row(data).to_dict("list") == {"Unnamed: 0": [9]}
