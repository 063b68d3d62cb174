"""``treeviz export`` and ``treeviz explain``."""

import pytest
from sklearn.datasets import load_iris
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv

IRIS = load_iris(as_frame=True)
MODEL = tv.load(DecisionTreeClassifier(max_depth=3, random_state=0).fit(IRIS.data, IRIS.target))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    MODEL.save("model.json")
    IRIS.frame.to_csv("rows.csv", index=False)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("", lambda: tv.rules(MODEL)),
        ("--to rules --exact", lambda: tv.rules(MODEL, exact=True)),
        (
            "--sort support --prediction 2 --min-confidence 0.6",
            lambda: tv.rules(MODEL).filter(prediction=2, min_confidence=0.6).sort(),
        ),
        ("--to csv", lambda: tv.rules(MODEL).to_csv()),
        ("--to markdown", lambda: tv.rules(MODEL).to_markdown()),
        ("--to python", lambda: tv.to_python(MODEL)),
        ("--to sql", lambda: tv.to_sql(MODEL)),
        (
            "--to sql --dialect duckdb --select probability --label 1",
            lambda: tv.to_sql(MODEL, "duckdb", select="probability", label=1),
        ),
    ],
)
def test_export_prints_what_python_gives(run, arguments, expected):
    assert run("export", "model.json", *arguments.split()).output == str(expected()).rstrip() + "\n"


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.sql", "CASE"),
        ("a.py", '"""'),
        ("a.csv", '\ufeff"node"'),
        ("a.md", "| node"),
        ("a.txt", "node"),
    ],
)
def test_the_files_ending_chooses_the_format(run, tmp_path, name, start):
    assert run("export", "model.json", "-o", name).output == ""
    assert (tmp_path / name).read_text("utf-8").startswith(start)


def test_explain_reads_a_row_from_a_table_or_from_the_command(run):
    expected = f"{tv.explain(MODEL, IRIS.data.iloc[70])}\n"
    assert run("explain", "model.json", "--data", "rows.csv", "--row", 70).output == expected
    values = [f"--value={name}={value}" for name, value in IRIS.data.iloc[70].items()]
    assert run("explain", "model.json", *values).output == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("export --dialect duckdb", "--dialect does not apply to --to rules"),
        ("export --to python --exact", "--exact does not apply"),
        ("export --to sql --dialect oracle", "no dialect 'oracle'"),
        ("export --tree 2", "single tree"),
        ("explain", "Give one row"),
        ("explain --data rows.csv", "Give one row"),
        ("explain --data rows.csv --row 150", "no row 150"),
        ("explain --value width", "has no '='"),
        ("explain --value width=1", "no column"),
    ],
)
def test_a_mistake_gets_one_line(run, arguments, message):
    result = run(*arguments.split(), "model.json")
    assert result.exit_code == 1
    assert message in result.output
    assert result.output.count("\n") == 1
