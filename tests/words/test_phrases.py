import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv
from tests.said import phrases_of
from treeviz.model import Feature, Schema
from treeviz.model.conditions import Boundary, Interval, Members, Stated
from treeviz.words.numbers import cut_short

CITIES = ("Oslo", "Bergen", "Rome", "Lima")
SCHEMA = Schema(
    (
        Feature("age"),
        Feature("n", whole=True, has_missing=True),
        Feature("pay", also_missing=(-999.0, -999.0)),
        Feature("city", categories=CITIES),
        Feature("odd", categories=("", "missing", "a, b", " x")),
        Feature("debt", also_missing=(0.0, 0.0), fill=5.0),
        Feature("mean", also_missing=(1 / 3, 1 / 3), fill=5.0),
        Feature("code", categories=(1, 2, 3), also_missing=(9.0, 9.0)),
        Feature("like ours", categories=("other", "not sure", "a or b")),
    )
)
FULL, BRIEF = phrases_of(SCHEMA), phrases_of(SCHEMA, complete=False)


def between(feature, low, high, missing=False):
    ends = (None if end is None else Boundary(end, end) for end in (low, high))
    return Interval(feature, *ends, missing)


def among(*codes, unseen=False, missing=False, feature=3):
    return Members(feature, frozenset(codes), unseen, missing)


@pytest.mark.parametrize(
    ("condition", "clause", "answer"),
    [
        (between(0, None, 2.5), "age ≤ 2.5", "≤ 2.5"),
        (between(0, -2.5, None), "age > −2.5", "> −2.5"),
        (between(0, 18.0, 50.0, True), "18 < age ≤ 50 or missing", "18 < x ≤ 50 or missing"),
        (between(0, None, math.inf), "age is present", "present"),
        (between(0, math.inf, None, True), "age is missing", "missing"),
        (between(0, 5.0, 2.0), "no row can reach this node", "never"),
        (between(1, 2.5, None), "n ≥ 3", "≥ 3"),
        (between(1, -1.5, 2.5), "−1 ≤ n ≤ 2", "−1 ≤ x ≤ 2"),
        (between(1, 1.5, 2.5), "n = 2", "= 2"),
        (between(2, None, 0.0), "pay ≤ 0 (not −999)", "≤ 0 (not −999)"),
        (between(2, None, 0.0, True), "pay ≤ 0 or missing", "≤ 0 or missing"),
        (between(5, None, 9.0), "debt ≤ 9 (not 0) or missing", "≤ 9 (not 0) or missing"),
        (between(5, 9.0, None, True), "debt > 9 or = 0", "> 9 or = 0"),
        (between(5, 2.0, None), "debt > 2 or missing", "> 2 or missing"),
        (between(5, None, 2.0, True), "debt ≤ 2", "≤ 2"),
        (between(5, 9.0, 2.0, True), "debt is 0", "0"),
        (among(1, 2, unseen=True, feature=7), "code ≠ 1 (not 9)", "not 1 (not 9)"),
        (between(2, 0.0, None, True), "pay > 0 or = −999 or missing", "> 0 or = −999 or missing"),
        (among(0), "city = Oslo", "Oslo"),
        (among(0, 1, missing=True), "city in {Oslo, Bergen} or missing", "Oslo, Bergen or missing"),
        (among(0, unseen=True), "city = Oslo or unseen", "Oslo or other"),
        (among(1, 2, 3, unseen=True), "city ≠ Oslo", "not Oslo"),
        (among(2, 3, unseen=True), "city not in {Oslo, Bergen}", "none of Oslo, Bergen"),
        (
            among(1, 2, 3, unseen=True, missing=True),
            "city is missing or not Oslo",
            "missing or not Oslo",
        ),
        (
            among(2, 3, unseen=True, missing=True),
            "city is missing or not in {Oslo, Bergen}",
            "missing or none of Oslo, Bergen",
        ),
        (among(0, 1, 2, 3, unseen=True), "city is present", "any"),
        (among(unseen=True, missing=True), "city is unseen or missing", "other or missing"),
        (Stated("mean by city", "low"), "mean by city: low", "low"),
        (Stated("warm?", ""), "warm?: answer not stated", ""),
    ],
)
def test_complete_phrases(condition, clause, answer):
    assert (FULL.clause(condition), FULL.answer(condition)) == (clause, answer)


def test_brief_phrases_name_only_the_routes_that_are_known_to_matter():
    assert BRIEF.answer(between(0, None, 2.5, True)) == "≤ 2.5"
    assert BRIEF.answer(between(1, None, 2.5, True)) == "≤ 2 or missing"
    assert BRIEF.answer(between(0, math.inf, None, True)) == "missing"
    assert BRIEF.answer(among(0, unseen=True, missing=True)) == "Oslo"
    assert BRIEF.answer(among(unseen=True)) == "other"
    assert BRIEF.answer(between(6, 2.0, None, True)) == "> 2 or missing"
    assert FULL.answer(between(6, 2.0, None, True)) == "> 2 or = 0.3333333333333333 or missing"


def test_a_sentence_brackets_each_or():
    assert FULL.sentence([FULL.phrase(among(0, missing=True))]) == "city = Oslo or missing"
    conditions = [between(0, None, 2.5, True), among(0)]
    assert (
        FULL.sentence([*map(FULL.phrase, conditions)]) == "(age ≤ 2.5 or missing) and city = Oslo"
    )


def test_names_that_could_be_misread_are_quoted():
    assert FULL.clause(among(0, 1, 2, feature=4)) == "odd in {“”, “missing”, “a, b”}"
    assert FULL.clause(among(2, feature=4)) == "odd = a, b"
    assert FULL.clause(among(3, feature=4)) == "odd = “ x”"
    assert FULL.answer(among(0, 1, 2, feature=8)) == "“other”, “not sure”, “a or b”"


def test_shortening():
    short = phrases_of(SCHEMA, room=8, shorten=lambda feature, number: cut_short(number, 3))
    assert short.answer(among(0, 1, 2, 3)) == "4 categories:\nOslo, …"
    assert short.clause(among(0, 1, 2, 3)).endswith("{Oslo and 3 more}")
    assert short.answer(among(0, 1)) == "Oslo, Bergen"
    assert short.answer(between(0, None, -1.23456)) == "≤ −1.23…"


@given(st.integers(-(10**5), 10**5), st.integers(1, 30), st.integers(0, 4))
def test_a_printed_threshold_sides_with_scikit_learn_even_on_itself(low, gap, decimals):
    X = np.array([[low], [low + gap]]) / 10**decimals
    fitted = DecisionTreeRegressor().fit(X, [0, 1])
    tree = tv.load(fitted)
    sign, number = phrases_of(tree.schema, complete=False).answer(tree.condition(1)).split()
    number = float(number.replace("−", "-"))
    assert X[0, 0] < number < X[1, 0]
    assert fitted.predict([[number]])[0] == (sign == "<")
