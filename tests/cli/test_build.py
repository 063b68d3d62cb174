import subprocess
import sys

import pandas as pd
import pytest
from PIL import Image

import treeviz as tv
from tests.builder.tables import DATA, mixed

TENNIS, MELONS = DATA / "tennis.csv", DATA / "watermelon.csv"


@pytest.fixture
def build(run, tmp_path):
    """The tree that the command saves, and what it says."""

    def build(*arguments):
        result = run("build", *arguments, "-o", tmp_path / "tree.json")
        assert (result.exit_code, result.stdout) == (0, ""), result.output
        return tv.load(tmp_path / "tree.json"), result.stderr

    return build


@pytest.fixture
def table(tmp_path):
    def table(frame, name="rows.csv"):
        pd.DataFrame(frame).to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return table


def test_it_prints_the_tree_and_says_what_it_took(run):
    result = run("build", MELONS, "--algorithm", "id3")
    assert "≤ 0.3815" in result.stdout and "Target" not in result.stdout
    assert result.stderr.splitlines() == [
        "Target: '好瓜', classification into '否', '是'",
        "Numbers: '密度', '含糖率'",
        "Categories: '色泽', '根蒂', '敲声', '纹理', '脐部', '触感'",
        "ID3: 5 leaves, depth 2, 17 of 17 training rows right",
    ]


def test_pictures(run, tmp_path):
    run("build", TENNIS, "-o", tmp_path / "tree.png")
    assert Image.open(tmp_path / "tree.png").format == "PNG"
    assert "gain 0.247" in run("build", TENNIS, "--show", "gain").stdout


def test_working(run):
    text = run("build", TENNIS, "--working").stdout
    assert text.count("← chosen") == 3
    assert "Where outlook = sunny\nNode 5: 5 rows, entropy 0.9710" in text
    assert run("build", TENNIS, "--node", 5).stdout.count("← chosen") == 1


@pytest.mark.parametrize(
    ("answers", "options", "source"),
    [
        ([0, 1, 2] * 10, [], "C4.5"),
        ([0, 1, 2] * 10, ["--task", "regress"], "regression"),
        ([0, 1, 2] * 10, ["--criterion", "entropy"], "CART"),
        ([0.5, 1.5] * 15, [], "regression"),
        (range(30), [], "regression"),
        (range(30), ["--algorithm", "ID3"], "ID3"),
    ],
)
def test_the_task_and_algorithm(build, table, answers, options, source):
    tree, _ = build(table({"x": [n / 7 for n in range(30)], "y": answers}), *options)
    assert (tree.about.source if tree.is_classifier else "regression") == source


def test_choosing_columns(build, table):
    X, y = mixed(0)
    path = table(X.assign(y=y, id=range(60), name=[f"n{i}" for i in range(60)], w=2))

    def features(*options):
        tree, said = build(path, "--target", "y", "--weight", "w", *options)
        assert tree.weight[0] == 120
        return {each.name: each.categories for each in tree.schema.features}, said

    used, said = features()
    assert list(used) == list(X) and "identifiers: 'id', 'name'" in said
    used, _ = features("--keep", "id", "--ignore", "town,FINE", "--categorical", "coarse")
    assert used == {"coarse": (0, 1, 2, 3), "colour": ("b", "g", "r"), "id": None}
    assert list(features("--ignore", ",".join(X))[0]) == ["id", "name"]


def test_an_index_is_no_feature(build, tmp_path):
    X, y = mixed(0)
    X.assign(y=y).sample(frac=1, random_state=0).to_csv(tmp_path / "rows.csv")
    tree, said = build(tmp_path / "rows.csv")
    assert [each.name for each in tree.schema.features] == list(X) and "'Unnamed: 0'" in said


def test_options_reach_the_builder(build, table):
    X, y = mixed(0, n=200)
    flags = "--max-depth 4 --max-leaves 9 --min-split 20 --min-leaf 4 --max-features 0.5 --seed 3"
    tree, _ = build(table(X.assign(y=y)), "--algorithm", "cart", *flags.split())
    options = {"max_depth": 4, "max_leaf_nodes": 9, "min_samples_split": 20, "min_samples_leaf": 4}
    expected = tv.TreeClassifier(max_features=2, random_state=3, **options).fit(X, y).tree_
    assert tree.to_dict() == expected.to_dict()
    assert build(MELONS, "--unpruned")[0].n_leaves > build(MELONS, "--confidence", 1e-4)[0].n_leaves


def test_rows_without_an_answer_are_left_out(build, table):
    tree, said = build(table({"x": [0.1, 0.2, 0.3], "y": ["a", None, "b"]}))
    assert tree.rows[0] == 2 and "with no y: 1 of the rows" in said


def test_validation(build, table):
    frame = pd.read_csv(MELONS)[["脐部", "色泽", "根蒂", "敲声", "纹理", "触感", "好瓜"]]
    held = [3, 4, 7, 8, 10, 11, 12]
    validation = table(frame.loc[held], "held.csv")
    _, said = build(table(frame.drop(held)), "--algorithm", "id3", "--validation", validation)
    assert "11 leaves, depth 4, 3 of 7 validation" in said
    assert "7 leaves, depth 3, 5 of 7 validation" in said


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--target nope", "no column 'nope'"),
        ("-o tree.xyz", "End it in one of .json, .png"),
        ("--task regress", "not all numbers"),
        ("--target 密度 --algorithm id3", "taken as amounts"),
        ("--algorithm id3 --unpruned", "belong to C4.5"),
        ("--algorithm c4.5 --criterion gini", "--criterion for C4.5 is 'gini'"),
        ("--max-leaves 0", "--max-leaves is 0"),
        ("--max-features 0", "--max-features is 0"),
        ("--max-features many", "--max-features"),
        ("--weight 色泽", "色泽, row 0"),
        ("--theme neon", "neon"),
        ("--node 99", "no node 99"),
        ("--ignore 0,1,2,3,4,5,6,7", "No column is left"),
    ],
)
def test_mistakes(run, options, message):
    result = run("build", MELONS, *options.split())
    assert result.exit_code and not result.stdout
    assert message in result.stderr.splitlines()[-1]


def test_a_target_of_names_is_refused(run, table):
    path = table({"x": [0, 1] * 15, "name": [f"n{i}" for i in range(30)]})
    assert "'name' differs on every row" in run("build", path).stderr


def test_dates_are_categories(build, tmp_path):
    frame = pd.DataFrame({"on": pd.to_datetime(["2020-01-01", "2021-06-01"] * 3), "y": [*"ab"] * 3})
    frame.to_parquet(tmp_path / "rows.parquet")
    assert build(tmp_path / "rows.parquet")[0].predict(frame).tolist() == frame.y.tolist()


def test_the_table_is_not_overwritten(run, table):
    path = table(pd.read_csv(TENNIS), "rows.txt")
    assert "the table itself" in run("build", path, "-o", path).stderr
    assert len(pd.read_csv(path)) == 14


def test_scikit_learn_is_not_imported():
    command = [sys.executable, "-X", "importtime", "-m", "treeviz", "build", TENNIS]
    imports = subprocess.run(command, capture_output=True, check=True).stderr
    assert b"treeviz.builder.growth" in imports and b" sklearn" not in imports


def test_every_encoding_gives_the_books_tree(build, corpus):
    expected = build(MELONS, "--algorithm", "id3")[0].to_dict()
    for kind in "utf8", "gbk", "bom_crlf":
        tree, _ = build(corpus / f"tables/watermelon3_{kind}.csv", "--algorithm", "id3")
        assert tree.to_dict() == expected


def test_every_table_builds_a_sensible_tree(build, corpus):
    targets = {"titanic": "Survived", "penguins": "species", "tennis_target_in_middle": "play"}
    paths = sorted((corpus / "tables").iterdir())
    assert len(paths) >= 18
    for path in paths:
        # Seven rows are too few for C4.5 to trust any split.
        options = ["--algorithm", "id3"] * (path.stem == "watermelon2_valid")
        tree, _ = build(path, "--target", targets.get(path.stem, "-1"), *options)
        assert 2 <= tree.n_leaves <= tree.rows[0], path.name
        assert not {"编号", "ID", "PassengerId", "Name"} & {f.name for f in tree.schema.features}


def test_near_identifiers_do_not_crowd_out_the_features(build, corpus):
    tree, said = build(corpus / "tables/titanic.csv", "--target", "Survived")
    assert {"Sex", "Pclass", "Age"} <= {tree.schema[at].name for at in tree.used_features}
    assert "identifiers: 'PassengerId', 'Name', 'Ticket', 'Cabin'" in said


def test_it_names_an_encoding_other_than_utf_8(build, tmp_path):
    (tmp_path / "rows.csv").write_bytes(MELONS.read_text("utf-8").encode("gbk"))
    assert build(tmp_path / "rows.csv")[1].count("Encoding: gb") == 1


@pytest.mark.parametrize(("column", "last"), [("x", "inf,3"), ("y", "3,-inf")])
def test_an_infinite_cell_is_named_by_its_row_in_the_file(run, column, last):
    result = run("build", "-", input=f"x,y\n1.5,\n2.5,0.5\n{last}\n")
    assert f"column '{column}', row 2: the value is infinite" in result.stderr


XOR = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": [0, 1, 1, 0]}


@pytest.mark.parametrize("spelling", [{0: 0, 1: 1}, {0: "no", 1: "yes"}])
def test_a_lone_leaf_comes_with_options_that_split_it(build, table, spelling):
    path = table(pd.DataFrame(XOR).map(spelling.get))
    tree, said = build(path)
    assert tree.n_leaves == 1 and "one leaf, as pruning removed every split" in said
    for options in "--algorithm cart", "--unpruned --min-cases 1":
        tree, after = build(path, *options.split())
        assert options in said and tree.n_leaves == 4 and "one leaf" not in after


def test_other_reasons_for_a_lone_leaf(build, table):
    said = build(table(XOR), "--algorithm", "cart", "--min-leaf", 3)[1]
    assert "no split is within the limits. To split it, leave out --min-leaf." in said
    assert "no column tells the rows apart" in build(table({"a": ["u"] * 4, "y": XOR["y"]}))[1]
    assert "one leaf" not in build(table(XOR | {"y": ["u"] * 4}))[1]
