import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import entropy
from sklearn.metrics import mutual_info_score

import treeviz as tv


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 3)), min_size=1))
def test_against_scipy_and_scikit_learn(rows):
    values, labels = zip(*rows, strict=True)
    assert tv.entropy(labels) == approx(entropy(np.bincount(labels), base=2))
    assert tv.gini(labels) == approx(np.not_equal.outer(labels, labels).mean())
    assert tv.gain(values, labels) == approx(mutual_info_score(values, labels) / np.log(2))
    assert 0 <= tv.gain_ratio(values, labels) <= 1 + 1e-9


def test_weights_count_as_repeats():
    assert tv.entropy(["a", "b"], weights=[3, 1]) == approx(tv.entropy(list("aaab")))
    weighted = tv.gain_ratio(list("xxy"), list("abb"), weights=[2, 1, 1])
    assert weighted == approx(tv.gain_ratio(list("xxxy"), list("aabb")))


def test_missing_values_discount_the_gain_and_count_as_a_branch():
    values, labels = [1, 2, None, np.nan], list("abab")
    assert tv.gain(values, labels) == approx(0.5) == tv.gain(values, labels, threshold=1.5)
    assert tv.gain_ratio(values, labels) == approx(0.5 / 1.5)
    assert tv.gain([None, None], ["a", "b"]) == 0


@pytest.mark.parametrize(
    "call",
    [
        lambda: tv.entropy([]),
        lambda: tv.entropy([["a", "b"]]),
        lambda: tv.gain([1, 2], ["a"]),
        lambda: tv.gain(["x"], ["a"], threshold=1),
        lambda: tv.gain([1], ["a"], criterion="chi"),
    ],
)
def test_bad_input(call):
    with pytest.raises(tv.TreevizError):
        call()
