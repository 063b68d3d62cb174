"""The same awkward inputs go through every public function and command that takes rows."""

import re
from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz as tv
from treeviz.outputs.mpl.figures import figure_bytes
from treeviz.outputs.plots.panel import blank_axes

RANDOM = np.random.default_rng(0)
NAMES = ["$a_1$ <b>", "年龄"]
ROWS = pd.DataFrame(
    {NAMES[0]: RANDOM.normal(size=120).round(2), NAMES[1]: RANDOM.integers(0, 3, 120) * 1.0}
)
AMOUNT = (ROWS.sum(axis=1) + RANDOM.normal(size=120)).round(2)
ROWS = ROWS.mask(RANDOM.random(ROWS.shape) < 0.1)
LABEL = pd.Series(np.where(AMOUNT > 1, "R&D", "=no"))


def plotted(name, projection=None, with_y=True):
    def plot(model, X, y):
        rows = {"X": X, "y": y} if with_y else {"X": X}
        ax = getattr(tv, name)(model, **rows, ax=blank_axes(projection=projection))
        return figure_bytes(ax.figure, "png", 30)

    return plot


FUNCTIONS = {
    "draw": lambda model, X, y: tv.draw(model, X, y, row=[0, 7, -1]).to_svg(),
    "report": lambda model, X, y: tv.report(model, X, y).to_html(),
    "compare": lambda model, X, y: str(tv.compare(model, tv.load(model).pruned(1), X, y)),
    "rules": lambda model, X, y: str(tv.rules(model, X, y)),
    "contributions": lambda model, X, y: str(tv.contributions(model, X)),
    "explain": lambda model, X, y: str(tv.explain(model, 7, X=X)),
    **{
        name: plotted(name)
        for name in ("plot_tree", "plot_boundary", "plot_steps", "plot_leaf_quality")
    },
    "plot_surface": plotted("plot_surface", "3d", with_y=False),
    "plot_leaf_sizes": plotted("plot_leaf_sizes", with_y=False),
    "plot_effect": plotted("plot_effect", with_y=False),
    "surrogate": lambda model, X, y: str(tv.rules(tv.surrogate(model, X), exact=True)),
}
WITHOUT_Y = (
    "contributions",
    "plot_effect",
    "surrogate",
    "explain",
    "plot_surface",
    "plot_leaf_sizes",
)
COMMANDS = {
    "render": "--row 0 --row 7 -o out.svg",
    "report": "-o out.html",
    "export": "-o out.txt",
    "contributions": "-o out.csv",
    "explain": "--row 7",
    "boundary": "--dpi 30 -o out.png",
    "steps": "--dpi 30 -o out.png",
    "effect": "--dpi 30 -o out.png",
    "surrogate": "--max-leaves 4 -o out.svg",
}


@cache
def problem(name):
    """A model without names, and held-out rows with gaps, a missing answer and a new class."""
    is_numeric = name.removeprefix("plot_") in ("steps", "surface")
    kind, y = (DecisionTreeRegressor, AMOUNT) if is_numeric else (DecisionTreeClassifier, LABEL)
    model = kind(max_depth=3, random_state=0).fit(ROWS[:60].to_numpy(), y[:60])
    y = y.mask(y.index == 61) if is_numeric else y.mask(y.index == 61).mask(y.index == 62, "new")
    return model, ROWS[60:].assign(truth=y[60:])


def test_every_function_that_takes_rows_is_tried():
    functions = {name: getattr(tv, name) for name in tv.__all__}
    taking = {name for name, own in functions.items() if "X" in getattr(own, "__annotations__", ())}
    assert taking == set(FUNCTIONS)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_container_gives_the_same_result(name, tmp_path):
    (model, frame), function = problem(name), FUNCTIONS[name]
    expected = function(model, frame[NAMES], frame.truth)
    frame = frame[NAMES] if name in WITHOUT_Y else frame[[NAMES[0], "truth", NAMES[1]]]
    y = None if name in WITHOUT_Y else "truth"
    frame.to_csv(tmp_path / "rows.csv", index=False, sep=";", na_rep="NA")
    frame.to_parquet(tmp_path / "rows.parquet", index=False)
    for X in frame, pl.from_pandas(frame), tmp_path / "rows.csv", str(tmp_path / "rows.parquet"):
        assert function(model, X, y) == expected
    assert function(tv.load(model, feature_names=NAMES), frame.to_dict("records"), y) == expected


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y: (X[:0], y[:0]), "no rows?"),
        (
            lambda X, y: (X.astype(object).assign(年龄="old"), y),
            r"'年龄', row \d+: 'old' is not a number",
        ),
        (lambda X, y: (X.to_numpy()[:, :1], y), "has 1 columns"),
        (lambda X, y: (X, y[1:]), "X has 60 rows, but y"),
        (lambda X, y: (X, "Truth"), "no such column"),
        (lambda X, y: (X, ["what"] * 60), "no class 'what'|'what' is not a number"),
        (lambda X, y: (None, y), "without X"),
    ],
)
def test_every_function_names_the_same_mistake(name, spoil, message):
    model, frame = problem(name)
    X, y = spoil(frame[NAMES], frame.truth)
    if name in WITHOUT_Y and (
        X is None or X.equals(frame[NAMES]) if hasattr(X, "equals") else X is None
    ):
        assert FUNCTIONS[name](model, frame[NAMES], y)  # it does not read y
        return
    with pytest.raises(tv.DataError, match=message):
        FUNCTIONS[name](model, X, y)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_reads_rows_alike_and_spares_them(name, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model, frame = problem(name)
    tv.load(model).save("model.json")
    frame.to_csv("clean.csv", index=False)
    frame.to_csv("indexed.csv", sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n")
    results = []
    for table in "clean.csv", "indexed.csv":
        done = run(
            name, "model.json", "--data", table, "--target", "truth", *COMMANDS[name].split()
        )
        assert done.exit_code == 0, done.stderr
        results.append((done.stdout, [path.read_bytes() for path in tmp_path.glob("out.*")]))
    assert results[0] == results[1]
    for output in tmp_path.glob("out.*"):
        output.write_bytes(table := (tmp_path / "clean.csv").read_bytes())
        done = run(name, "model.json", "--data", output.name, *COMMANDS[name].split())
        assert "is the data itself" in done.stderr
        assert output.read_bytes() == table


def test_a_class_that_training_never_saw_counts_as_wrong():
    model, frame = problem("draw")
    known = frame.dropna(subset="truth")
    accuracy = accuracy_score(known.truth, model.predict(known[NAMES].to_numpy()))
    assert f"{accuracy:.1%}" in tv.report(model, frame, "truth").to_html()
    rules = tv.rules(model, frame, "truth")
    assert sum(r.rows * (r.confidence or 0) for r in rules) / len(known) == pytest.approx(accuracy)
    assert "1 row is of a class that the model never saw" in str(
        tv.draw(model, frame, "truth", language="en")
    )


@pytest.mark.parametrize("name", ["draw", "plot_steps"])
def test_weights_give_the_figures_of_pandas(name, tmp_path):
    model, frame = problem(name)
    frame = frame.dropna(subset="truth").assign(w=lambda own: np.arange(len(own)) % 7 + 0.5)
    leaf = model.apply(frame[NAMES].to_numpy())
    score = (
        frame.truth
        if name == "plot_steps"
        else frame.truth == model.predict(frame[NAMES].to_numpy())
    )
    expected = (score * frame.w).groupby(leaf).sum() / frame.w.groupby(leaf).sum()
    frame.to_csv(tmp_path / "rows.csv", index=False)
    for X, weights in (
        (frame, "w"),
        (frame.drop(columns="w"), frame.w),
        (tmp_path / "rows.csv", "w"),
    ):
        seen = tv.draw(model, X, "truth", sample_weight=weights).subject.seen
        found = seen.mean if name == "plot_steps" else seen.confidence
        np.testing.assert_allclose(found[expected.index], expected)
        assert seen.rows[0] == len(frame)
    with pytest.raises(tv.DataError, match="sample_weight, row 0"):
        tv.rules(model, frame[NAMES], frame.truth, sample_weight=-frame.w)


@pytest.mark.parametrize(
    ("row", "paths"),
    [
        ([0, 1, 2], 3),
        (np.array([5]), 1),
        (range(2), 2),
        (pd.Index([3, 40]), 2),
        ([40, 1], 2),
        ([1, 2], 0),
    ],
)
def test_whole_numbers_are_positions_unless_they_look_like_a_row(row, paths):
    model, frame = problem("draw")
    expected = frame[NAMES].iloc[list(row)] if paths else pd.DataFrame([row], columns=NAMES)
    assert str(tv.draw(model, frame, "truth", row)) == str(tv.draw(model, frame, "truth", expected))


@pytest.mark.needs("scikit-learn>=1.9")  # older trees miscount their own rows with gaps
@pytest.mark.parametrize("given", [False, True])
def test_a_printed_rule_covers_every_row_that_it_counts(given):
    for seed in range(12):
        random = np.random.default_rng(seed)
        X = pd.DataFrame(random.normal(size=(80, 3)).round(1), columns=[*"abc"])
        X = X.mask(random.random(X.shape) < [0.2, 0.05, 0])
        model = DecisionTreeClassifier(max_depth=3, random_state=seed).fit(X, LABEL[:80])
        for rule in tv.rules(model, X if given else None):
            text, _, also = rule.full_text.partition("  [or missing: ")
            met = pd.Series(True, X.index)
            for clause in text.split(" and "):
                name = re.search(r"\b[abc]\b", clause)[0]
                test = clause.strip("()").removesuffix(" or missing")
                test = test.replace("≤", "<=").replace("≥", ">=").replace("−", "-")
                test = test.replace("is missing", f"!= {name}").replace("is present", f"== {name}")
                met &= X.eval(test) | (X[name].isna() & ("missing" in clause or name in also))
            assert (met == (model.apply(X) == rule.node)).all()
            assert met.sum() == rule.rows


def test_clipped_probabilities_are_told_from_shares_even_in_a_saved_file(tmp_path):
    for constraint, basis in (None, "rows"), ([1, 0], "clipped"):
        dice = np.random.default_rng(0)
        X, y = dice.integers(0, 10, (60, 2)), dice.integers(0, 2, 60)
        model = DecisionTreeClassifier(max_depth=3, monotonic_cst=constraint, random_state=0)
        tv.load(model.fit(X, y)).save(tmp_path / "model.json")
        assert {rule.basis for rule in tv.rules(tmp_path / "model.json")} == {basis}
        for said in tv.draw(model), tv.explain(model, X[0]):
            assert ("probability 6" in str(said) or "(probability " in str(said)) == bool(
                constraint
            )


@pytest.mark.parametrize("values", [[0, 0], [0, np.nan], [-0.0, 0.0], [1e-320, 0], [7, 7]])
def test_a_chart_of_one_value(values):
    model = DecisionTreeClassifier().fit([[0.0], [np.nan], [0.5]], [0, 1, 0])
    assert "<svg" in tv.draw(model, np.array(values, float)[:, None], [0, 1]).to_svg()


def test_dates_and_durations_are_shown_as_such(tmp_path):
    days = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=6)})
    for X, shown in (days, "2024-01-03"), (days - days.min(), "2 days"):
        model = DecisionTreeClassifier().fit(X, [0, 0, 0, 1, 1, 1])
        X.to_parquet(tmp_path / "rows.parquet")
        assert f"≤ {shown}" in str(tv.draw(model, X, row=4))
        assert f"≤ {shown}" in str(tv.rules(model, tmp_path / "rows.parquet"))
        explanation = tv.explain(model, X.iloc[4])
        assert f"> {shown}" in str(explanation)
        assert model.predict(pd.DataFrame([explanation.change.values]).astype(X.dtypes)) == [0]


def test_a_model_that_fails_its_check_is_drawn_without_the_rows():
    class Contrary(DecisionTreeClassifier):
        def predict(self, X):
            return np.full(len(X), "R&D")

    model = Contrary(max_depth=2).fit(ROWS, LABEL)
    said = str(tv.draw(model, ROWS, LABEL, row=0, language="en"))
    assert said == str(tv.draw(model, language="en"))
    assert "only drawn" in said
    with pytest.raises(tv.ModelError, match="Contrary"):
        tv.rules(model)


def test_a_saved_model_without_spare_names_still_words_its_conditions_truly(tmp_path):
    X = pd.DataFrame({"k": [*"ABCD"] * 5})
    model = make_pipeline(OneHotEncoder(handle_unknown="ignore"), DecisionTreeClassifier())
    tv.load(model.fit(X, X.k == "A")).save(tmp_path / "model.json")
    assert {rule.text for rule in tv.rules(tmp_path / "model.json")} == {"k = A", "k ≠ A"}
    assert "not A" in str(tv.draw(tmp_path / "model.json"))
    assert "does not know" not in str(tv.explain(tmp_path / "model.json", {"k": "C"}))
