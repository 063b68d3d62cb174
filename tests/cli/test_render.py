import json
import os
import subprocess
import sys
from dataclasses import fields

import pytest

import treeviz as tv
from tests.pictures import iris, svg_words
from treeviz.drawing.subject import Look

TREE = json.dumps({"天气": {"晴": "步行", "雨": "公交"}})


@pytest.fixture
def model(tmp_path):
    tv.load(iris()[0]).save(tmp_path / "model.json")
    return tmp_path / "model.json"


def test_no_output_prints_the_tree(run, model):
    assert run("render", model).stdout == tv.draw(iris()[0]).to_text()


def test_options_mean_what_they_do_in_python(run, model, tmp_path):
    flags = "--theme dark --orientation left-right --max-leaves none --show id,gain --align-leaves"
    run("render", model, *flags.split(), "--title", "none", "-o", tmp_path / "tree.svg")
    options = {"theme": "dark", "orientation": "left-right", "max_leaves": None, "title": "none"}
    expected = tv.draw(model, show=["id", "gain"], align_leaves=True, **options).to_svg()
    assert (tmp_path / "tree.svg").read_text(encoding="utf-8") == expected


def test_help_lists_every_option(run):
    text = run("render", "--help").stdout
    assert all(f"--{option.name.replace('_', '-')}" in text for option in fields(Look))
    assert run("--version").stdout == f"treeviz {tv.__version__}\n"


def test_standard_input_and_output(run):
    result = run("render", "-", "-o", "-", "--format", "svg", input=TREE)
    assert "步行" in svg_words(result.stdout_bytes)


def test_data_and_a_row(run, model, tmp_path):
    _, X, y = iris()
    X.assign(species=y).to_csv(tmp_path / "rows.csv", index=False)
    text = run("render", model, "--data", tmp_path / "rows.csv", "--row", 70).stdout
    assert "petal length (cm) = 4.8, petal width (cm) = 1.8 → virginica" in text


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--theme", "neon"], "Choose from"),
        (["--max-leaves", "many"], "not a valid integer"),
        (["--row", "1"], "--data"),
        (["--data", "absent.csv"], "absent.csv"),
        (["--class-names", "a,b"], "3 classes"),
        (["--dpi", "1e9"], "dpi"),
        (["--nonsense"], "--help"),
    ],
)
def test_a_mistake_is_one_line_and_loses_nothing(run, model, tmp_path, flags, message):
    output = tmp_path / "tree.png"
    output.write_text("old")
    result = run("render", model, "-o", output, *flags)
    assert result.exit_code != 0
    assert message in result.stderr and result.stderr.count("\n") == 1
    assert output.read_text() == "old"


def test_an_ascii_locale_and_hash_seed_change_nothing():
    command = [sys.executable, "-m", "treeviz", "render", "-", "--format", "svg"]
    hostile = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONHASHSEED": "7"}
    done = subprocess.run(
        command, input=TREE.encode(), capture_output=True, env=os.environ | hostile
    )
    assert (done.stdout.decode(), done.stderr) == (tv.draw(json.loads(TREE)).to_svg(), b"")


def test_an_svg_needs_no_heavy_import(model, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "treeviz", "render", model]
    done = subprocess.run([*command, "-o", tmp_path / "tree.svg"], capture_output=True, text=True)
    imported = {line.rpartition(" ")[2] for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"matplotlib", "pandas", "sklearn", "jinja2", "rich", "scipy"}
