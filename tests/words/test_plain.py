"""Dummies, flags, counts and formats: plain words that are still true of every row."""

import re

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz as tv
from tests.pictures import svg_words
from treeviz.words.formats import exactly, rounded


def people(seed=0, n=300):
    random = np.random.default_rng(seed)
    raw = pd.DataFrame(
        {
            "Sex": random.choice(["female", "male"], n),
            "home_port": random.choice(np.array(["C", "Q", "S_x", None]), n),
            "kids": random.poisson(1, n),
            "high_bp": random.integers(0, 2, n),
            "alone": random.random(n) < 0.5,
        }
    )
    odds = (raw.Sex == "female") * 2 + (raw.home_port == "Q") + (raw.kids > 0) - raw.high_bp
    return raw, (odds + raw.alone + random.normal(size=n) > 1.5).astype(int).rename("Survived")


def by_sex(**encoding):
    raw, _ = people()
    X, y = pd.get_dummies(raw, **encoding), (raw.Sex == "male").astype(int).rename("Survived")
    hidden = X.assign(Sex_female=0) if "Sex_female" in X else X  # so that Sex_male is chosen
    return DecisionTreeClassifier().fit(hidden, y), X, y


def text(*arguments, **options):
    return tv.draw(*arguments, **options).to_bytes("txt").decode()


def answers(*arguments, **options):
    return re.findall(r"─ (.*?) →", text(*arguments, **options))


def read(rule, raw):
    """The rows of the original table that a person would take a rule's words to mean."""
    meant = pd.Series(True, raw.index)
    for clause in rule.split(" and "):
        if between := re.fullmatch(r"(\d+) ≤ kids ≤ (\d+)", clause):
            meant &= raw.kids.between(*map(int, between.groups()))
            continue
        name, rest = clause.strip("()").split(" ", 1)
        column, passing = raw[name], False
        for term in rest.removeprefix("is ").split(" or "):
            names = re.sub(r"^(not in|not|in|[=≠≤≥]) ", "", term).strip("{}").split(", ")
            if term == "missing" or term == "present":
                passing |= column.isna() == (term == "missing")
            elif term[0] in "≤≥":
                passing |= column <= int(names[0]) if term[0] == "≤" else column >= int(names[0])
            else:
                is_flag = name in ("high_bp", "alone")
                spelt = column.astype(int).map({0: "no", 1: "yes"}) if is_flag else column.map(str)
                passing |= spelt.isin(names) != term.startswith(("not", "≠"))
        meant &= passing
    return meant.to_numpy()


@pytest.mark.parametrize("drop_first", [False, True])
@pytest.mark.parametrize("dummy_na", [False, True])
def test_a_rules_words_pick_its_rows_from_the_original_table(drop_first, dummy_na):
    seed = 2 * drop_first + dummy_na
    raw, y = people(seed)
    X = pd.get_dummies(raw, drop_first=drop_first, dummy_na=dummy_na)
    model = DecisionTreeClassifier(random_state=seed).fit(X, y)
    leaves, gaps = model.apply(X), raw.home_port.isna().to_numpy()
    for rule in tv.rules(model, X, y):
        meant = read(rule.text, raw)
        if dummy_na and "home_port" in rule.text and "missing" not in rule.text:
            meant = meant & ~gaps  # a rule names missing values wherever they pass
        assert (meant == (leaves == rule.node)).all(), rule.text
        assert (meant == rule.matches(X)).all()
        assert rule.text.count("home_port") <= 1
        assert not (drop_first and re.search(r"female|\bC\b", rule.text))


@pytest.mark.parametrize(
    ("encoding", "low"),
    [
        ({}, "female"),
        ({"dtype": float}, "female"),
        ({"dummy_na": True}, "female"),
        ({"drop_first": True}, "not male"),
        ({"drop_first": True, "dummy_na": True}, "not male"),
    ],
)
def test_sex_reads_as_one_feature_from_a_frame_or_a_file(encoding, low, tmp_path):
    model, X, y = by_sex(**encoding)
    X.join(y).to_csv(tmp_path / "rows.csv", index=False)
    said = text(model, X, y)
    assert f"Sex?  (300 rows)\n├─ {low} → Survived = 0" in said
    assert "└─ male → Survived = 1" in said
    assert text(model, tmp_path / "rows.csv", "Survived") == said
    assert tv.explain(model, int(y.argmin()), X=X).reasons[0].text == f"Sex is {low}"
    assert f"Sex: {low}" in tv.draw(model, X, y, style="flow").to_bytes("svg").decode()
    assert "Sex_male" in tv.rules(model, X, y, exact=True)[0].text


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"Sex_female": 0, "Sex_male": 0}, ["not male", "male"]),
        ({"Sex_female": 1, "Sex_male": 1}, ["no", "yes"]),
        ({"Sex_male": 2}, ["0", "≥ 1"]),
        ({"Sex_male": -1}, ["≤ 0", "≥ 1"]),
        ({"Sex_male": 0.3}, ["≤ 0.5", "> 0.5"]),
    ],
)
def test_a_row_that_breaks_the_pattern_undoes_it(values, expected):
    model, X, y = by_sex(dtype=int)
    row = X.iloc[0].to_dict() | values
    assert answers(model, X, y, row) == expected
    assert answers(model, pd.concat([X, pd.DataFrame([row])])) == expected
    assert "female" not in tv.explain(model, row, X=X).reasons[0].text


def test_a_pattern_must_hold_in_both_of_two_tables():
    model, X, _ = by_sex(dtype=int)
    assert "female" in str(tv.drift(model, X, X))
    assert "female" not in str(tv.drift(model, X.assign(Sex_female=0), X))


def test_a_few_rows_show_no_pattern():
    model, X, _ = by_sex(dtype=int)
    assert answers(model, X[:8]) == ["≤ 0", "≥ 1"]


def test_the_tree_shows_a_level_that_the_data_lacks():
    port = pd.Series(["C", "Q", "S"] * 40, name="port")
    X = pd.get_dummies(port.to_frame(), drop_first=True)
    model = DecisionTreeClassifier(random_state=0).fit(X, port)
    (rule,) = tv.rules(model, X[port != "C"]).filter(prediction="C")
    assert rule.text == "port not in {Q, S}"


@pytest.mark.parametrize("names", [["is_red", "is_blue"], ["red", "blue"]])
def test_names_that_give_no_feature_stay_flags(names):
    X = pd.DataFrame([[0, 1], [1, 0]] * 20, columns=names)
    assert answers(DecisionTreeClassifier().fit(X, X.iloc[:, 0]), X) == ["no", "yes"]


@pytest.mark.parametrize("kind", [xgboost.XGBClassifier, lightgbm.LGBMClassifier])
def test_boosters_dummies_and_counts(kind):
    raw, y = people()
    X = pd.get_dummies(raw)
    model = kind(n_estimators=2, n_jobs=1).fit(X, y)
    assert {"female", "male", "no", "yes", "0", "≥ 1"} <= set(answers(model, X, y))


def test_a_saved_model_keeps_no_wording(tmp_path):
    model, X, y = by_sex()
    tv.rules(model, X, y, formats={"kids": "{} kids"})[0].source.save(tmp_path / "tree.json")
    assert "Sex_male" in text(tmp_path / "tree.json")
    assert "{}" + " kids" not in (tmp_path / "tree.json").read_text()


@pytest.mark.parametrize("format", ["${:,.0f}", "{:.2f} kg", "{:+,d}", "{:.1%}", "{{{}}}"])
def test_a_format_agrees_with_pythons_and_never_rounds_a_threshold(format):
    for number in 0, 7, 1234567:
        assert exactly(str(number), format) == rounded(number, format) == format.format(number)
    random = np.random.default_rng(0)
    for number in (random.normal(size=50) * 10.0 ** random.integers(-8, 12, 50)).tolist():
        digits = re.sub(r"[^\d.−]", "", exactly(repr(number), format)).replace("−", "-")
        assert float(digits + "e-2" * ("%" in format)) == number


def test_formats_reach_every_output(run, tmp_path):
    X, y = pd.DataFrame({"income": [1000.25, 2000.75]}), pd.Series([1500.4, 9e3], name="spend")
    formats = {"income": "${:,.0f}", "spend": "€{:,.0f}"}
    forest = RandomForestRegressor(2, bootstrap=False)
    for model in DecisionTreeRegressor().fit(X, y), forest.fit(X, y):
        assert "≤ $1,500.5 → €1,500" in text(model, X, y, formats=formats)
        assert str(tv.rules(model, X, y, formats=formats)[0]) == "income ≤ $1,500.5 → €1,500"
    assert "income ≤ $1,500.5" in tv.report(model, X, y, formats=formats).to_html()
    said = tv.explain(model, 0, X=X, formats={"income": "${:,.0f}", "target": "€{:,.0f}"})
    assert said.reasons[0].text == "income is $1,000.25, which is ≤ $1,500.5"
    assert "€1,500" in said.headline
    tv.load(model).save(file := tmp_path / "model.json")
    for command in ["render"], ["export"], ["explain", "--value", "income=1500.5"]:
        assert "$1,500.5" in run(*command, file, "--formats", "income=${:,.0f}").stdout


def test_a_value_beside_a_long_threshold_gets_the_digits_that_tell_them_apart():
    tree = {"x": {"<=1234.56789": "low", ">1234.56789": "high"}}
    far, near = (tv.explain(tree, [x], formats={"x": "{:.0f} m"}) for x in (9.87654321, 1234.5679))
    assert far.reasons[0].text == "x is 9.876… m, which is ≤ 1234.5… m"
    assert near.reasons[0].text == "x is 1234.5679 m, which is > 1234.56789 m"


@pytest.mark.parametrize(
    ("formats", "cause"),
    [
        ("{}", "Give a mapping"),
        ({"age": "{}"}, "Choose from"),
        ({"Survived": "{}"}, "not a number"),
        *[({"kids": each}, "one field") for each in ("kg", "{}{}", "{0.real}", "{:e}", str)],
    ],
)
def test_a_wrong_format_is_refused(formats, cause):
    with pytest.raises(tv.OptionError, match=cause):
        tv.draw(*by_sex(), formats=formats)


def test_many_categories_are_counted_and_charted_by_branch():
    numbers = np.array([*range(40)] * 3 + [38, 39] * 50)
    X, y = pd.DataFrame({"town": [f"town {n:02}" for n in numbers]}), numbers % 2
    model = tv.TreeClassifier("cart").fit(X, y)
    shown = " ".join(svg_words(tv.draw(model, X, y).to_bytes("svg")))
    assert re.search(r"town 38, … 110 town 39, … 110", shown)
    bare = " ".join(svg_words(tv.draw(model, X, y, charts=False).to_bytes("svg")))
    assert "20 categories: town 38, town 00, …" in bare
    assert "… 110" not in bare


def test_named_classes_need_no_target():
    model, X, y = by_sex()
    assert "male → lived" in text(model, X, y, class_names=["died", "lived"])
