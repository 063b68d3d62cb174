import math
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.said import ENGLISH
from treeviz.words.numbers import (
    count_text,
    cut_short,
    digits_to_tell_apart,
    number_text,
    share_text,
)

FINITE = st.floats(allow_nan=False, allow_infinity=False)


@pytest.mark.parametrize(
    ("count", "text"),
    [
        (0, "0"),
        (1234, "1,234"),
        (7.9321, "7.93"),
        (123.456, "123.5"),
        (1234.5678, "1,235"),
        (3 - 1e-12, "3"),
        (0.004, "0.004"),
    ],
)
def test_counts(count, text):
    assert count_text(count) == text


def test_nouns_agree_with_their_counts():
    assert [ENGLISH("count.leaves", n=n) for n in (0, 1, 1.5)] == [
        "0 leaves",
        "1 leaf",
        "1.5 leaves",
    ]
    assert ENGLISH("count.rows", n=2000) == "2,000 rows"


@given(st.floats(1e-9, 1 - 1e-9))
def test_a_share_is_all_or_nothing_only_when_it_is(share):
    assert share_text(share) not in ("0%", "100%")


def test_shares():
    shares = 0, 0.005, 0.0051, 0.5, 0.9949, 0.995, 1 - 1e-15, 1
    assert list(map(share_text, shares)) == [
        "0%",
        "<1%",
        "1%",
        "50%",
        "99%",
        ">99%",
        "100%",
        "100%",
    ]


@pytest.mark.parametrize(
    ("number", "text"),
    [
        (-0.0, "0"),
        (2.5, "2.5"),
        (-1 / 3, "−0.3333"),
        (9999.6, "10,000"),
        (123456.7, "123,457"),
        (-123456.7, "−123,457"),
        (-1e-7, "−1e-07"),
        (1e-7, "1e-07"),
        (1e20, "1e+20"),
        (-math.inf, "−inf"),
    ],
)
def test_numbers(number, text):
    assert number_text(number) == text


@given(st.floats(-1e300, 1e300))
def test_a_number_reads_back_to_four_digits(number):
    text = number_text(number).replace("−", "-").replace(",", "")
    assert float(text) == pytest.approx(number, rel=5.01e-4)


def test_digits_grow_until_numbers_differ():
    assert digits_to_tell_apart([1.0, 2.0, 2.0, math.nan]) == 4
    assert digits_to_tell_apart([100.001, 100.002]) == 6
    assert digits_to_tell_apart([0.1 + 0.2, 0.3]) == 4


@pytest.mark.parametrize(
    ("number", "text"),
    [
        ("2.45", "2.45"),
        ("0.123456789", "0.1234…"),
        ("-2.999999", "-2.999…"),
        ("52345.6789", "52345.6…"),
        ("123456789", "123456789"),
        ("1.2345678e-09", "1.234…e-9"),
    ],
)
def test_long_thresholds_are_cut_and_never_rounded(number, text):
    assert cut_short(number, 4) == text


@given(FINITE)
def test_a_cut_number_keeps_its_first_digits(number):
    short = Decimal(cut_short(repr(number), 4).replace("…", ""))
    assert abs(Decimal(repr(number))) * Decimal("0.999") <= abs(short) <= abs(Decimal(repr(number)))
