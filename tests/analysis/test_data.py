"""Arrays, frames and batches give the same picture, the same sample and the same errors."""

import subprocess
import sys
from importlib.metadata import requires

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz as tv
from tests.analysis.drawn import KINDS, example, svg
from treeviz.data import batches as data_module
from treeviz.data import bind
from treeviz.data.batches import Batches


def in_batches(frame, size):
    parts = [frame[:0], *(frame[at : at + size] for at in range(0, len(frame), size)), frame[:0]]
    return Batches([(part.drop(columns="label"), part.label) for part in parts], True, "label")


@pytest.mark.parametrize("kind", KINDS)
def test_batches_of_any_size_give_the_same_picture(kind, monkeypatch):
    model, frame = example(kind)
    frame, names = frame[:400], {"feature_names": frame.columns[:-1]}
    expected = svg(model, frame.drop(columns="label"), frame.label, row=-3)
    assert expected == svg(model, frame, "label", row=397)
    assert expected == svg(model, pl.from_pandas(frame), "label", row=397)
    for size in 3, 77, 400:
        assert expected == svg(model, in_batches(frame, size), row=397, **names)
    monkeypatch.setattr(data_module, "BATCH_ROWS", 64)
    assert expected == svg(model, frame, "label", row=397)
    assert expected == svg(model, frame.to_numpy()[:, :-1], frame.label, row=397, **names)


def test_the_order_of_the_rows_does_not_change_a_mean_that_lies_on_a_tie():
    """These answers' mean is 0.12345 to within rounding, and floats add up to either side."""
    X, y = np.zeros((40, 1)), np.random.default_rng(0).normal(size=40).round(3)
    y[-1] += 40 * 0.12345 - y.sum()
    orders = [np.random.default_rng(seed).permutation(y) for seed in range(20)]
    assert len({f"{own.cumsum()[-1] / 40:.4g}" for own in orders}) == 2
    model = DecisionTreeRegressor().fit([[0], [1]], [0, 1])
    assert len({svg(model, X, own) for own in orders}) == 1


def test_y_may_name_any_column_of_a_frame_or_of_records():
    model, frame = example("unnamed")
    expected = svg(model, frame, "label")
    assert "income" in expected
    assert expected == svg(model, frame[["age", "label", "income", "height"]], "label")
    model, frame = example("classifier")
    assert svg(model, frame, "label") == svg(model, frame.to_dict("records"), "label")


def test_a_sample_is_even_seeded_and_the_same_from_batches():
    model, frame = example("regressor")
    frame = frame.assign(label=np.arange(600.0))
    tree = tv.load(model)
    data = bind(tree, frame, "label").data
    X, y = data.sample(100)[:2]
    assert (len(y), X.n_rows) == (100, 100)
    assert (np.diff(y) > 0).all()
    assert np.histogram(y, 4, (0, 600))[0].min() > 15
    assert (tree.predict(X) == model.predict(frame.iloc[y.astype(int), :3])).all()
    for size in 7, 600:
        own_X, own_y = in_batches(frame, size).sample(100)[:2]
        assert (own_y == y).all()
        assert (tree.predict(own_X) == tree.predict(X)).all()
    assert (data.sample(10**6)[1] == frame.label).all()
    assert bind(tree, frame).data.sample(5)[1] is None


def test_a_sparse_matrix_is_sampled_and_drawn_like_a_dense_one():
    X = sparse.random(200, 30, 0.3, random_state=0, format="csr")
    y = np.arange(200) % 2
    tree = tv.load(DecisionTreeClassifier(max_depth=3).fit(X, y))
    assert svg(tree, X, y) == svg(tree, X.toarray(), y)
    own, dense = (bind(tree, each, y).data.sample(50)[:2] for each in (X, X.toarray()))
    assert svg(tree, *own) == svg(tree, *dense)


@pytest.mark.parametrize(("cells", "passes"), [(10**6, 1), (100, 2)])
def test_only_a_small_table_is_kept_between_passes(cells, passes, monkeypatch):
    class Counted(list):
        starts = 0

        def __iter__(self):
            self.starts += 1
            return super().__iter__()

    monkeypatch.setattr(data_module, "KEPT_CELLS", cells)
    model, frame = example("classifier")
    pairs = Counted([(frame[:300], None), (frame[300:], None)])
    tv.draw(model, Batches(pairs, False, None))
    assert pairs.starts == passes


def test_data_that_changes_between_passes_is_refused(monkeypatch):
    class Shrinking(list):
        def __iter__(self):
            self.pop()
            return super().__iter__()

    monkeypatch.setattr(data_module, "KEPT_CELLS", 0)
    model, frame = example("classifier")
    for use in lambda data: tv.draw(model, data), lambda data: data.sample(50)[:2]:
        with pytest.raises(tv.DataError, match="other rows when it was read again"):
            use(Batches(Shrinking([(frame, None)] * 3), False, None))


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_the_size_of_a_picture_does_not_grow_with_the_rows(kind):
    random = np.random.default_rng(0)
    X = random.normal(size=(1_000_000, 4))
    y = X.sum(axis=1) + random.normal(size=len(X))
    y = np.digitize(y, [-1, 1]) if kind is DecisionTreeClassifier else y
    model = kind(max_depth=3, random_state=0).fit(X[-500:], y[-500:])
    small, large = (len(svg(model, X[:n], y[:n])) for n in (1000, len(X)))
    assert 0.8 < large / small < 1.25


def spoilt(frame, column, row, value):
    frame = frame.astype({column: object})
    frame.loc[row, column] = value
    return frame


@pytest.mark.parametrize(
    ("kind", "column", "value", "message"),
    [
        ("classifier", "age", "old", "Column 'age', row 555: 'old' is not a number"),
        ("regressor", "label", "high", "Column 'label' as y, row 555: 'high' is not a number"),
        ("regressor", "label", np.inf, "Column 'label' as y, row 555: the value is infinite"),
        ("categories", "city", "Mars", "Column 'city', row 555: .* no branch for 'Mars'"),
    ],
)
def test_a_bad_value_is_placed_in_the_whole_data(kind, column, value, message):
    model, frame = example(kind)
    frame = spoilt(frame.assign(age=60, income=0), column, 555, value)
    for arguments in (frame, "label"), (in_batches(frame, 100),):
        with pytest.raises(tv.DataError, match=message):
            tv.draw(model, *arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (lambda f: (f.drop(columns="age"), "label"), "no column 'age'"),
        (lambda f: (f.to_numpy()[:, :2], f.label), "has 2 columns, but the model reads 3"),
        (lambda f: (f, f.label[:-1]), r"X has 600 rows, but y has shape \(599,\)"),
        (lambda f: (f, f[["label", "age"]]), r"y has shape \(600, 2\)"),
        (lambda f: (f, 3), r"y has shape \(\)"),
        (lambda f: (f, "Label"), "no such column. Choose from 'age'"),
        (lambda f: (f.to_numpy(), "label"), "X has no column names"),
        (lambda f: (f, np.zeros(600)), "y: the model has no class 0.0"),
        (lambda f: (f[:0], "label"), "no rows"),
        (lambda f: (in_batches(f[:0], 1),), "no rows"),
        (lambda f: (f, [None] * 600), "no rows"),
        (lambda f: (None, f.label), "without X"),
        (lambda f: (None, None, 3), "no table"),
        (lambda f: (f, None, 600), "no row 600. Choose from 0 to 599"),
        (lambda f: (f, None, -601), "no row -601"),
        (lambda f: (in_batches(f, 100), None, 10**30), "Choose from 0 to 599"),
    ],
)
def test_data_that_does_not_fit_is_refused(arguments, message):
    model, frame = example("classifier")
    with pytest.raises(tv.DataError, match=message):
        tv.draw(model, *arguments(frame))


def test_the_plain_install_neither_needs_nor_imports_pyspark():
    script = (
        "import sys, treeviz as tv;"
        "tv.draw({'a': {'x': 'no', 'y': 'yes'}}, [{'a': 'x', 'b': 'no'}], 'b').to_svg();"
        "print('pyspark' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
    needs = [line for line in requires("treeviz") if "pyspark" in line]
    assert all("extra ==" in line for line in needs)
