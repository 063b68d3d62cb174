"""Printouts that the real programs wrote, against those programs' own answers."""

import random
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, export_graphviz, export_text

import treeviz as tv
from treeviz.errors import DataError, ModelError, TreevizError

FILES = Path(__file__).parent / "files"
HELD = pd.read_csv(FILES / "held.csv", keep_default_na=False)
ANSWERS = pd.read_csv(FILES / "answers.csv")
NAMES = [name for name in ANSWERS if " " not in name]
WINE, KINDS = load_wine(return_X_y=True, as_frame=True)
KINDS = np.array(["barolo", 'a "b"', "葡萄"])[KINDS]


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "tree").write_bytes(text.encode(encoding))
        return tv.load(tmp_path / "tree")

    return load


def printout(name):
    if name.startswith("export"):
        export = export_text if name == "export_text" else export_graphviz
        return export(DecisionTreeClassifier(max_depth=3, random_state=0).fit(WINE, KINDS))
    return (FILES / f"{name}.txt").read_text("utf-8")


def rows_for(name):
    if name.startswith("spark"):
        codes = {c: pd.factorize(HELD[c], sort=True)[0] for c in ("city", "band")}
        return HELD.assign(**codes).iloc[:, :4].to_numpy(float)
    if name == "c5":
        long = "time in job, a name so long that subtrees are printed apart"
        return HELD.replace("北京", "Beijing").rename(columns={"time in job": long})
    return HELD


@pytest.mark.parametrize("name", NAMES)
def test_answers_are_the_programs_own(name):
    tree, rows = tv.load(FILES / f"{name}.txt"), rows_for(name)
    assert tree.is_classifier != name.endswith("numbers")
    if not tree.is_classifier:
        assert tree.predict(rows) == pytest.approx(ANSWERS[name], abs=0.006)
        return
    answers = ANSWERS
    if name == "randomtree":  # it has no answer where no training row went
        refused = tree.refused(tree.encode(rows))
        assert len(refused) < 4
        rows, answers = rows.drop(refused), answers.drop(refused)
    assert tree.predict(rows).tolist() == answers[name].tolist()
    if (shares := answers.get(f"{name} share")) is not None:
        counted = tree.rows[tree.route(rows)] > 0
        own = np.fmax.reduce(tree.predict_proba(rows), axis=1)
        assert own[counted] == pytest.approx(shares[counted], abs=0.001)
    assert tree.rows is None if name == "spark" else tree.rows[0] == 400


@pytest.mark.parametrize("name", NAMES)
def test_nothing_is_invented_for_gaps_and_pictures_say_what_they_show(name):
    tree = tv.load(FILES / f"{name}.txt")
    assert "predicts as printed" in tv.draw(tree).to_text()
    assert (tree.splits.missing == -1).all()
    if name in ("j48", "rpart", "ctree"):
        with pytest.raises(DataError, match="Paris"):
            tree.predict(HELD.assign(city="Paris"))


def test_shares_that_are_not_printed_stay_unknown():
    tree = tv.load(FILES / "j48-leaf.txt")
    assert tree.value.tolist() == [[pytest.approx(169 / 400)]]
    assert not tv.load(FILES / "spark.txt").has_shares
    assert not tv.load(FILES / "rpart-costs.txt").has_shares  # whose column is whose cannot be told


@pytest.mark.parametrize(
    ("name", "words"),
    [("adaboost", "Weka ensemble"), ("c5", "boosted"), ("lmtree", "partykit"), ("spark", "Spark")],
)
def test_ensembles_and_model_trees_are_refused_by_name(name, words):
    with pytest.raises(ModelError, match=words):
        tv.load(FILES / f"refused-{name}.txt")


@pytest.mark.parametrize(("weights", "spacing"), [(False, 3), (True, 3), (True, 1), (False, 6)])
def test_export_text(load, weights, spacing):
    model = DecisionTreeClassifier(random_state=0, min_samples_leaf=4).fit(WINE[::2], KINDS[::2])
    options = {"show_weights": weights, "spacing": spacing, "decimals": 6}
    tree = load(export_text(model, feature_names=WINE.columns, **options))
    assert tree.predict(WINE).tolist() == model.predict(WINE).tolist()
    assert (tree.rows, tree.has_shares) == (None, weights)  # weights need not be rows
    if weights:
        assert tree.predict_proba(WINE) == pytest.approx(model.predict_proba(WINE))
        assert tree.weight == pytest.approx(model.tree_.weighted_n_node_samples)


@pytest.mark.parametrize("targets", ["hue", ["hue", "ash"]])
@pytest.mark.parametrize("export", [export_text, export_graphviz])
def test_regression(load, targets, export):
    X = WINE.to_numpy()[:, :2]
    model = DecisionTreeRegressor(max_depth=3).fit(X, WINE[targets])
    tree = load(export(model, **{"decimals" if export is export_text else "precision": 9}))
    assert tree.predict(X) == pytest.approx(model.predict(X))


@pytest.mark.parametrize("label", ["all", "root", "none"])
def test_every_option_of_export_graphviz(load, label):
    model = DecisionTreeClassifier(max_leaf_nodes=6, random_state=0, class_weight="balanced")
    X = WINE.rename(columns={"proline": 'pro "line" <= 3'})
    model.fit(X, KINDS)
    looks = "filled", "leaves_parallel", "rotate", "rounded"
    switches = "impurity", "node_ids", "proportion", "special_characters", "names"
    for chosen in product([False, True], repeat=len(switches)):
        options = dict(zip(switches, chosen, strict=True)) | dict.fromkeys(looks, sum(chosen) > 2)
        if has_names := options.pop("names"):
            options |= {"feature_names": X.columns, "class_names": model.classes_}
        tree = load(export_graphviz(model, label=label, precision=7, **options))
        answers = tree.predict(X) if has_names else model.classes_[tree.predict(X)]
        assert answers.tolist() == model.predict(X).tolist()
        assert tree.apply(X).tolist() == model.apply(X).tolist()
        assert tree.predict_proba(X) == pytest.approx(model.predict_proba(X), abs=1e-6)
        if options["proportion"]:
            assert tree.mass is None
        else:
            assert tree.rows.tolist() == model.tree_.n_node_samples[tree.ids].tolist()
            assert tree.weight == pytest.approx(model.tree_.weighted_n_node_samples[tree.ids])
        if options["impurity"]:
            assert tree.impurity == pytest.approx(model.tree_.impurity[tree.ids], abs=1e-6)


@pytest.mark.parametrize("export", [export_text, export_graphviz])
def test_many_classes_of_which_some_are_never_named(load, export):
    y = np.arange(len(WINE)) // 5 + 100
    model = DecisionTreeClassifier(max_depth=3, random_state=0).fit(WINE, y)
    own = {"show_weights": True, "decimals": 7} if export is export_text else {"precision": 7}
    tree = load(export(model, class_names=model.classes_.astype(str), **own))
    assert tree.predict(WINE).tolist() == model.predict(WINE).astype(str).tolist()
    assert tree.predict_proba(WINE) == pytest.approx(model.predict_proba(WINE))
    assert all(n in (str(100 + at), f"y[{at}]") for at, n in enumerate(tree.targets[0].classes))


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor])
@pytest.mark.parametrize("export", [export_text, export_graphviz])
def test_a_truncated_tree_draws_and_does_not_predict(load, kind, export):
    tree = load(export(kind(random_state=0).fit(WINE, np.arange(len(WINE)) // 30), max_depth=1))
    text = tv.draw(tree).to_text()
    assert "leaves out deeper branches" in text and "Classification" not in text
    for use in (lambda: tree.predict(WINE)), (lambda: tv.to_sql(tree)):
        with pytest.raises(ModelError, match="larger max_depth"):
            use()


def test_a_split_of_gaps_from_values(load):
    X = np.array([[1], [2], [np.nan], [np.nan]])
    model = DecisionTreeClassifier().fit(X, [5, 5, 7, 7])
    assert load(export_text(model)).predict(X).tolist() == [5, 5, 7, 7]


@pytest.mark.sklearn_1_10
def test_scikit_learn_does_not_print_its_categories(load):
    X = pd.DataFrame({"c": pd.Categorical(list("abcabc"))})
    model = DecisionTreeClassifier(categorical_features=["c"]).fit(X, [0, 1, 1] * 2)
    with pytest.raises(ModelError, match="which categories"):
        load(export_text(model)).predict([[0]])


def each_line(form):
    return lambda text: "".join(form.format(line) for line in text.splitlines())


PASTES = {
    "knitr": each_line("    ## {}\n"),
    "reprex": each_line("#> {}\n"),
    "comment": each_line("//{}\n"),
    "windows": each_line("{} \t\r\n"),
    "spaced": each_line("\t{}\n\n"),
    "coloured": lambda text: text.replace("\n", "\n\x1b[0;32m", 9),
    "web": lambda text: text.replace("  ", "\xa0 "),
    "fenced": lambda text: f"My tree:\n\n```\n>>> print(tree)\n{text}\n```\n\nAccuracy: 0.9\n",
    "shown": lambda text: f"Out[3]: {text!r}",
    "repr": repr,
    "json": lambda text: pd.Series([text]).to_json(orient="values")[1:-1],
    "stored": lambda text: "".join(f"    {line!r},\n" for line in text.splitlines(True)),
}


@pytest.mark.parametrize("name", [*NAMES, "export_text", "export_graphviz"])
def test_pasted_as_it_comes(load, name):
    text = printout(name)
    wanted = load(text).to_json()
    for way, paste in PASTES.items():
        assert load(paste(text)).to_json() == wanted, way
    for encoding in "utf-8-sig", "utf-16":
        assert load(text, encoding).to_json() == wanted


@pytest.mark.parametrize(
    "name", ["j48", "rpart", "ctree", "spark", "export_text", "export_graphviz"]
)
def test_two_trees_or_half_a_tree_are_refused(load, name):
    lines = printout(name).splitlines(True)
    for text in "".join([*lines, "\n", *lines]), "".join(lines[:12]):
        with pytest.raises(ModelError, match=r"Line \d+ .* one tree"):
            load(text)


def test_fuzzed(load):
    chance = random.Random(0)
    pieces = [*"|:,()[]{}<=>/ \n\\\"'0-.e٣", "", "1e999", "9" * 5000, "inf", "[S1]", "\\ud800"]
    texts = list(map(printout, [*NAMES, "export_text", "export_graphviz"]))
    opened = 0
    for _ in range(900):
        lines = chance.choice(texts).split("\n")
        for _ in range(chance.randint(1, 2)):
            line = lines[at := chance.randrange(len(lines))]
            cut = chance.randint(0, len(line))
            changed = line[:cut] + chance.choice(pieces) + line[cut + chance.randrange(4) :]
            lines[at] = chance.choice([changed, changed, changed, "", chance.choice(lines)])
        try:
            opened += bool(load("\n".join(lines)).to_json().encode())
        except TreevizError as error:
            assert "\n" not in str(error)
    assert 100 < opened < 800


@pytest.mark.parametrize("name", ["j48", "rpart", "party-numbers"])
def test_rows_with_gaps_are_counted_where_they_stop(name):
    tree, rows = tv.load(FILES / f"{name}.txt"), pd.read_csv(FILES / "held.csv")
    asked = tree.schema[tree.splits.feature[0]].name
    rows.loc[:2, asked] = None
    assert "no branch for 3 rows" in tv.draw(tree, rows, language="en").to_text()
    with pytest.raises(tv.DataError, match="row 0: the value is missing"):
        tree.predict(rows)


def test_a_row_that_cannot_pass_is_not_marked_right():
    tree, rows = tv.load(FILES / "rpart.txt"), HELD.replace({"city": {"Zone 1": None}})
    known = rows[rows.city.notna()]
    accuracy = (tree.predict(known) == known.risk).sum() / len(rows)
    assert f"{accuracy:.1%}" in tv.draw(tree, rows, "risk", language="en").to_text()
