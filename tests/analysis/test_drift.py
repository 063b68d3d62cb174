import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz as tv
from tests.analysis.loans import fitted, loans
from tests.pictures import iris, words
from treeviz.analysis.chance import LEVEL, Estimate, p_values

BEFORE, AFTER = loans(4000, 1), loans(3000, 2)
SEGMENTS = np.arange(14.0)[:, np.newaxis]
LADDER = tv.load(DecisionTreeClassifier().fit(SEGMENTS, np.arange(14) % 2))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("measure", ["rate", "mean"])
def test_the_figures_are_those_of_pandas(measure, weighted):
    model, tables, expected = fitted("balanced"), [], []
    if measure == "mean":
        model = DecisionTreeRegressor(max_leaf_nodes=5).fit(BEFORE[0], BEFORE[0].score)
    for X, y in BEFORE, AFTER:
        y, value = (y, y == "default") if measure == "rate" else (X.score, X.score)
        weights = 1 + X.used * weighted
        tables.append((X, y, weights) if weighted else (X, y))
        sums = pd.DataFrame({"w": weights, "y": weights * value}).groupby(model.apply(X)).sum()
        expected.append((sums.w / sums.w.sum(), sums.y / sums.w))
    found = tv.drift(model, *tables)
    frame = found.to_frame().set_index("node").sort_index()
    for when, (shares, values) in zip(("before", "after"), expected, strict=True):
        np.testing.assert_allclose(frame[f"share_{when}"], shares)
        np.testing.assert_allclose(frame[f"{measure}_{when}"], values)
    first, second = (shares for shares, _ in expected)
    assert found.psi == pytest.approx(stats.entropy(first, second) + stats.entropy(second, first))
    assert dict(frame.rule) == {rule.node: rule.text for rule in tv.rules(model, AFTER[0])}


def test_a_p_value_is_fishers_times_the_leaves_and_its_leaf_is_marked():
    X, y = AFTER
    leaf = np.bincount(fitted().apply(X)).argmax()
    y = y.mask((fitted().apply(X) == leaf) & (X.index % 25 == 0), "default")
    found = tv.drift(fitted(), BEFORE, (X, y), periods=(2025, 2026))
    table = [
        own[fitted().apply(X) == leaf].value_counts().sort_index() for X, own in (BEFORE, (X, y))
    ]
    expected = 7 * 2 * stats.fisher_exact(table, "less").pvalue
    assert found.to_frame().set_index("node").p_value[leaf] == pytest.approx(expected)
    assert found.flagged == [leaf]
    said = words(found.scene)
    assert "2026" in said and sum(text.startswith("▲") for text in said) == 1
    assert "(1 marked)" in str(tv.drift(fitted(), BEFORE, (X, y), max_leaves=1))
    assert "▼\u00a0" in str(tv.drift(fitted(), (X, y), BEFORE))


def population(random, sizes, rates, weight=None):
    X, y = np.repeat(SEGMENTS, sizes, axis=0), random.random(sum(sizes)) < np.repeat(rates, sizes)
    return (X, y * 1) if weight is None else (X, y * 1, np.where(y, weight, 1))


@pytest.mark.parametrize("weight", [None, 20])
def test_unchanged_populations_are_seldom_marked(weight):
    random, rates = np.random.default_rng(0), np.geomspace(0.005, 0.4, 14)
    sizes = np.geomspace(600, 20, 14).astype(int)
    tables = [population(random, sizes, rates, weight) for _ in range(201)]
    marked = [bool(tv.drift(LADDER, *tables[at : at + 2]).flagged) for at in range(200)]
    assert np.mean(marked) < 0.05


def test_a_tripled_rate_is_always_marked():
    random, sizes = np.random.default_rng(0), [3000] + [100] * 13
    for _ in range(100):
        tables = (population(random, sizes, [rate] + [0.1] * 13) for rate in (0.02, 0.06))
        assert LADDER.apply([[0]]).item() in tv.drift(LADDER, *tables).flagged


@pytest.mark.parametrize("sizes", [(2, 2), (15, 400), (400, 400)])
@pytest.mark.parametrize("skew", [0.01, 1.0])
def test_unchanged_means_are_seldom_marked(sizes, skew):
    random = np.random.default_rng(0)
    tables = [random.lognormal(0, skew, (200, 14, size)) for size in sizes]
    marked = []
    for pair in zip(*tables, strict=True):
        each = (Estimate(y.mean(axis=1), np.full(14, y.shape[1]), y.var(axis=1)) for y in pair)
        marked.append((p_values(*each, np.ones(14, bool)) < LEVEL).any())
    assert np.mean(marked) < 0.05


def test_on_many_rows_the_test_of_means_is_welchs():
    X, random = np.zeros((5000, 1)), np.random.default_rng(0)
    first, second = random.normal(7, 2, 5000), random.normal(7.1, 2, 5000)
    frame = tv.drift(DecisionTreeRegressor().fit(X, X[:, 0]), (X, first), (X, second)).to_frame()
    expected = stats.ttest_ind(first, second, equal_var=False).pvalue
    assert frame.p_value.item() == pytest.approx(expected, rel=0.02)


def test_means_take_their_format():
    X, y = np.zeros((40, 1)), pd.Series([1000.0, 1010] * 20, name="price")
    model, formats = DecisionTreeRegressor().fit(X, y), {"price": "${:,.0f}"}
    said = str(tv.drift(model, (X, y), (X, y + 250), formats=formats))
    assert "$1,005, then $1,255  (▲\u00a0+$250" in said


def test_without_answers_shares_are_compared_and_an_empty_leaf_is_finite():
    model, X, y = iris()
    found = tv.drift(model, (X, y), X[50:])
    assert "Share of rows" in str(found) and 1 < found.psi < 3
    assert found.flagged == [model.apply(X[:1]).item()]
    assert "<svg" in tv.drift(model, (X, y), (X[50:], y[50:]), event="setosa").to_svg()


def test_many_classes_are_compared_by_accuracy():
    model, X, y = iris()
    found = tv.drift(model, (X, y), (X, y.replace("setosa", "virginica")))
    assert f"{model.score(X, y):.1%} in 150 rows" in str(found)
    assert found.to_frame().query("flagged").accuracy_after.tolist() == [0]


def test_both_tables_are_matched_by_name_and_worded_truly():
    model = DecisionTreeClassifier(max_depth=2).fit(BEFORE[0].to_numpy(), BEFORE[1])
    expected = str(tv.drift(model, BEFORE, AFTER))
    for X in AFTER[0].iloc[:, ::-1], AFTER[0].to_numpy():
        assert str(tv.drift(model, BEFORE, (X, AFTER[1]))) == expected
    gaps = BEFORE[0].mask(BEFORE[0].score < 600)
    assert "missing" in str(tv.drift(model, (gaps, BEFORE[1]), AFTER))


def test_files_and_the_command_give_the_same(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tv.load(fitted()).save("model.json")
    BEFORE[0].assign(y=BEFORE[1], w=2).to_csv("old.csv", sep=";", decimal=",", encoding="utf-16")
    AFTER[0].assign(y=AFTER[1], w=1).to_parquet("new.parquet")
    expected = tv.drift(fitted(), (*BEFORE, [2] * 4000), (*AFTER, [1] * 3000), periods=["a", "b"])
    given = "drift model.json old.csv new.parquet --target y --sample-weight w --periods a,b"
    assert run(*given.split()).stdout == str(expected)
    assert run(*given.split(), "-o", "drift.svg").exit_code == 0
    assert (tmp_path / "drift.svg").read_text("utf-8") == expected.to_svg()


@pytest.mark.parametrize(
    ("after", "options", "message"),
    [
        (AFTER[0], {"event": "default"}, "answers of both tables"),
        ((AFTER[0], AFTER[1][1:]), {}, "The table after: X has 3,000 rows"),
        ((*AFTER, [0] * 3000), {}, "0 in every row"),
        (None, {}, "The table after: it is no table"),
        (AFTER, {"periods": "ab"}, "Give two names"),
        (AFTER, {"event": "bad"}, "no class 'bad'"),
    ],
)
def test_mistakes_are_named(after, options, message):
    with pytest.raises(tv.TreevizError, match=message):
        tv.drift(fitted(), BEFORE, after, **options)


def test_an_svg_needs_no_scipy(tmp_path):
    LADDER.save(tmp_path / "model.json")
    code = (
        "import sys, treeviz as tv; rows = [[0], [1]] * 9, [0, 1] * 9; model = sys.argv[1];"
        "tv.drift(model, rows, rows).to_svg(); tv.draw(model, *rows, event=1).to_svg();"
        "sys.exit(bool({'scipy', 'pandas', 'matplotlib'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "model.json"], check=True)
