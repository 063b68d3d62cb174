"""Node summaries against scikit-learn's own routes, and against exact arithmetic."""

import pickle
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz as tv
from tests.models.scikit import cases, fitted
from treeviz.analysis.facts import Facts
from treeviz.analysis.summaries import summarise
from treeviz.data import bind
from treeviz.data.batches import Batches
from treeviz.model import NumericSplit, Schema, Shape, Splits, Target, Tree

FEATURES = [
    lambda random, n: random.normal(size=n),
    lambda random, n: random.normal(size=n).round(1),
    lambda random, n: random.integers(-3, 9, n),
    lambda random, n: 100 * (random.random(n) < 0.02),
    lambda random, n: random.lognormal(0, 6, n),
    lambda random, n: 1.7e9 + random.integers(0, 5000, n),
    lambda random, n: np.full(n, 0.1),
]


@st.composite
def problems(draw):
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    makers = draw(st.lists(st.sampled_from(FEATURES), min_size=1, max_size=3))
    X = np.column_stack([make(random, 200) for make in makers]).astype(float)
    X[random.random(X.shape) < draw(st.sampled_from([0, 0.2]))] = np.nan
    is_numeric = draw(st.booleans())
    y = random.normal(size=200).round(2) if is_numeric else random.integers(0, 3, 200)
    kind = DecisionTreeRegressor if is_numeric else DecisionTreeClassifier
    model = kind(max_depth=4, random_state=0).fit(X[:100], y[:100])
    for feature, threshold in zip(model.tree_.feature, model.tree_.threshold, strict=True):
        if feature >= 0 and np.isfinite(threshold):
            ties = np.nextafter(threshold, [-np.inf, threshold, np.inf])
            X[random.integers(100, 200, 3), feature] = ties
    return model, X, y


def means(tree, summary):
    return Facts.of_data(tree, summary).mean


def summary_of(tree, X, y, size=None):
    data = bind(tree, X, y).data
    if size:
        pairs = [(X[at : at + size], y[at : at + size]) for at in range(0, len(X), size)]
        data = Batches(pairs[::-1], True, None)
    return summarise(tree, data, bind(tree, data).answers(), range(tree.n_nodes))


def reached_in(model, X):
    """The rows at each node. In scikit-learn 1.6, decision_path differs from apply on NaN."""
    tree = model.tree_
    reached = np.arange(tree.node_count)[:, np.newaxis] == model.apply(X)
    for node in np.flatnonzero(tree.children_left > 0)[::-1]:
        reached[node] = reached[tree.children_left[node]] | reached[tree.children_right[node]]
    return reached


def stump(threshold):
    splits = Splits.of([NumericSplit(0, threshold, missing=1), None, None])
    values = np.array([[0.5], [0], [1]])
    return Tree(Schema.of_columns(1), (Target(),), Shape([-1, 0, 0]), splits, values, np.arange(3))


def exact_mean(values):
    return float(sum(map(Fraction, values)) / len(values)) if len(values) else np.nan


@given(problems())
def test_counts_and_means_are_those_of_the_librarys_paths(problem):
    model, X, y = problem
    tree = tv.load(model)
    summary, reached = summary_of(tree, X, y), reached_in(model, X)[tree.ids]
    assert summary.amounts.sum(axis=1).tolist() == reached.sum(axis=1).tolist()
    for node, rows in enumerate(reached):
        if tree.is_classifier:
            assert summary.amounts[node].tolist() == np.bincount(y[rows], minlength=4).tolist()
        else:
            np.testing.assert_equal(means(tree, summary)[node], exact_mean(y[rows]))
        if children := tree.shape.children(node):
            assert (summary.amounts[children].sum(axis=0) == summary.amounts[node]).all()


@given(problems())
def test_the_bins_on_each_side_of_a_cut_hold_that_childs_rows(problem):
    model, X, y = problem
    tree = tv.load(model)
    summary, reached = summary_of(tree, X, y), reached_in(model, X)[tree.ids]
    assert set(summary.bins) == set(np.flatnonzero(~tree.shape.is_leaf))
    for node, bins in summary.bins.items():
        chart, missing = summary.tally.charts[node], np.isnan(X[:, tree.splits.feature[node]])
        assert (chart.sum(axis=0) == summary.amounts[node]).all()
        assert chart[-1].sum() == (reached[node] & missing).sum()
        left, right = (reached[tree.shape.children(node)] & ~missing).sum(axis=1)
        at = -bins.first if np.isfinite(model.tree_.threshold[tree.ids[node]]) else bins.size
        assert (chart[:at].sum(), chart[at:-1].sum()) == (left, right)


@given(problems(), st.integers(3, 150))
def test_the_size_and_order_of_batches_change_nothing(problem, size):
    model, X, y = problem
    whole, parts = summary_of(tv.load(model), X, y), summary_of(tv.load(model), X, y, size)
    assert (whole.bins, whole.target_bins) == (parts.bins, parts.target_bins)
    tree = tv.load(model)
    np.testing.assert_equal(*([s.amounts, means(tree, s), s.tally.charts] for s in (whole, parts)))


@given(
    st.lists(st.tuples(st.floats(), st.floats(allow_nan=False, allow_infinity=False)), min_size=1),
    st.floats(-1e299, 1e299),
)
def test_numbers_of_any_size_are_counted_and_drawn(rows, threshold):
    (x, y), tree = np.array(rows).T, stump(threshold)
    summary = summary_of(tree, x[:, None], y, 2)
    chart, at = summary.tally.charts[0].sum(axis=1), -summary.bins[0].first
    assert [chart[:at].sum(), chart[at:-1].sum()] == [sum(x <= threshold), sum(x > threshold)]
    assert summary.bins[0].size <= 27
    assert means(tree, summary)[0] == exact_mean(y)
    picture = tv.draw(tree, x[:, None], y).to_svg()
    assert "nan" not in picture.replace("dominant", "")


@pytest.mark.parametrize("scale", [1e-250, 1, 1e250])
def test_bins_follow_the_scale_of_the_values(scale):
    x = np.linspace(-1, 1, 101) * scale
    summary = summary_of(stump(0.0), x[:, None], x, 7)
    assert summary.bins[0].step / scale == pytest.approx(0.1)
    assert summary.tally.charts[0].sum(axis=1).max() <= 6


def test_an_axis_says_when_infinite_or_far_values_share_its_end_bin():
    x = np.linspace(-1, 1, 1000)
    for extra, expected in (0, (False, False)), (np.inf, (False, True)), (-1e6, (True, False)):
        bins = summary_of(stump(0.0), np.append(x, extra)[:, None], np.zeros(1001), 99).bins[0]
        assert (bins.open_low, bins.open_high) == expected


def test_a_huge_answer_in_one_leaf_does_not_blur_the_mean_of_another():
    X, y = np.array([[0.0], [0], [1], [1]]), np.array([1e300, 1e300, 0.25, 0.5])
    assert means(stump(0.5), summary_of(stump(0.5), X, y))[1:].tolist() == [1e300, 0.375]


def test_rows_without_an_answer_are_left_out_and_counted():
    X, y = np.array([[0.0], [0], [1]]), np.array([1, np.nan, np.nan])
    summary = summary_of(stump(0.5), X, y, 1)
    assert (summary.survey.n_rows, summary.survey.n_unanswered) == (1, 2)
    np.testing.assert_equal(means(stump(0.5), summary), [1, 1, np.nan])


@pytest.mark.parametrize("name", cases())
def test_every_kind_of_model_is_summarised_and_its_tree_pickles(name):
    model, X, y, *_ = fitted(name)
    subject = tv.draw(model, X, y).subject
    tree, counts = subject.tree, subject.summary.amounts
    ends = tree.route(X)
    assert (tree.shape.totals(np.bincount(ends, minlength=len(counts))) == counts.sum(1)).all()
    for node, chart in subject.summary.tally.charts.items():
        assert (chart.sum(axis=0) == counts[node]).all()
    assert (pickle.loads(pickle.dumps(tree)).route(X) == ends).all()


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_evenly_spread_decimals_give_an_even_histogram(kind):
    X = np.tile(np.arange(10, 26) / 10, 10).astype(kind).reshape(-1, 1)
    model = DecisionTreeClassifier(max_depth=1).fit(X, X[:, 0] > 1.75)
    assert tv.draw(model, X).subject.summary.tally.charts[0][:-1, 0].tolist() == [10] * 16
