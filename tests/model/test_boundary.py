import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.model.samples import goes_low
from treeviz.model.conditions import Boundary, exact_cut

LARGEST = float(np.finfo(np.float32).max)
AWKWARD = [0.0, -0.0, 1e-45, -1e-45, 5e-324, 0.1, 2.45, 2.0**24, LARGEST, -LARGEST, 1e300, -1e300]


def check_cut(threshold, strict, float32):
    """The comparison is monotonic, so the cut and the next number settle every other."""
    cut = float(exact_cut(threshold, strict, float32))
    assert goes_low(cut, threshold, strict, float32)
    if cut < math.inf:
        assert not goes_low(math.nextafter(cut, math.inf), threshold, strict, float32)


@pytest.mark.parametrize("float32", [False, True])
@pytest.mark.parametrize("strict", [False, True])
def test_cut_is_the_last_number_to_go_low(strict, float32):
    rng = np.random.default_rng(0)
    singles = rng.integers(0, 2**32, 400, np.uint32).view(np.float32)
    singles = singles[np.isfinite(singles)]
    midpoints = singles.astype(float) / 2 + np.nextafter(singles, np.float32(0)).astype(float) / 2
    for threshold in [*AWKWARD, math.inf, *singles.tolist(), *midpoints.tolist()]:
        check_cut(threshold, strict, float32)


@settings(max_examples=200)
@given(st.floats(allow_nan=False, allow_infinity=False), st.booleans(), st.booleans())
def test_cut_for_any_threshold(threshold, strict, float32):
    check_cut(threshold, strict, float32)


@given(st.floats(-1e9, 1e9), st.booleans(), st.booleans())
def test_the_stated_number_lies_on_the_stated_side(threshold, strict, float32):
    boundary = Boundary(float(exact_cut(threshold, strict, float32)), threshold, float32)
    number, is_below = boundary.stated()
    assert goes_low(float(number), threshold, strict, float32) == is_below
    assert float(number) == pytest.approx(threshold, rel=3e-7, abs=1e-44)


def test_a_rounded_midpoint_is_stated_as_people_write_it():
    threshold = (float(np.float32(1.9)) + 3) / 2
    boundary = Boundary(float(exact_cut(threshold, False, True)), threshold, True)
    assert boundary.stated() == ("2.45", False)


@given(st.floats(1e5, 1e15), st.sampled_from([1, -1]), st.booleans(), st.booleans())
def test_the_stated_number_is_true_for_the_whole_numbers_around_it(size, sign, strict, rounded):
    threshold = sign * (float(f"{size:.5g}") + 0.5 if rounded else size)
    boundary = Boundary(exact_cut(threshold, strict, True).item(), threshold, True)
    text, is_below = boundary.stated()
    for centre in math.floor(boundary.cut), math.floor(float(text)):
        for x in range(centre - 2, centre + 3):
            said_low = x <= float(text) if is_below else x < float(text)
            assert said_low == goes_low(x, threshold, strict, True)
