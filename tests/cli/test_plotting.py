import re
import subprocess
import sys

import pytest
from sklearn.datasets import load_iris
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz as tv
from treeviz.cli import plotting


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = load_iris(as_frame=True).frame.set_axis(["sl", "sw", "花瓣长", "pw", "kind"], axis=1)
    frame.to_csv("rows.csv", index=False)
    X = frame.iloc[:, :4]
    tv.load(DecisionTreeClassifier(random_state=0).fit(X.to_numpy(), frame.kind)).save("bare.json")
    model = DecisionTreeRegressor(max_depth=3, random_state=0).fit(X.iloc[:, 1:], frame.sl)
    tv.load(model).save("numbers.json")


def words(result):
    """matplotlib's SVG has each line of text in a comment."""
    assert result.exit_code == 0, result.output
    return " ".join(re.findall("<!-- (.*?) -->", result.output)).replace("\u00a0", " ")


def test_boundary_takes_its_names_from_the_file(run):
    arguments = "--features", "花瓣长,sw", "--at", "pw=2", "--title", "Irises", "-o", "-"
    svg = words(run("boundary", "bare.json", "--data", "rows.csv", *arguments))
    assert all(text in svg for text in ("花瓣长", "pw = 2", "kind", "Irises"))


def test_steps_say_when_the_file_was_sampled(run, monkeypatch):
    monkeypatch.setattr(plotting, "MOST_ROWS", 100)
    svg = words(run("steps", "numbers.json", "--data", "rows.csv", "--target", "sl", "-o", "-"))
    assert "cut at depth 0" in svg and "100 random rows" in svg


@pytest.mark.filterwarnings("error:Glyph")
def test_chinese_categories_have_their_glyphs(run, tmp_path):
    tv.load({"纹理": {"清晰": "是", "模糊": "否"}}).save("melons.json")
    assert run("boundary", "melons.json", "-o", "a.pdf").exit_code == 0
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")


def test_the_command_writes_a_picture_without_pyplot(tmp_path):
    code = (
        "import sys; from treeviz.cli import cli;"
        "cli('boundary bare.json --data rows.csv --theme dark -o a.png'.split(),"
        "standalone_mode=False); sys.exit('matplotlib.pyplot' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("boundary bare.json --data rows.csv -o a.gif", "Use .png"),
        ("boundary bare.json --data rows.csv --at pw -o a.png", "NAME=VALUE"),
        ("boundary bare.json --data rows.csv --features petal -o a.png", "no feature 'petal'"),
        ("boundary bare.json --data rows.csv --target size -o a.png", "no column 'size'"),
        ("steps bare.json --data rows.csv -o a.png", "predicts classes"),
    ],
)
def test_mistakes_leave_no_file(run, tmp_path, line, message):
    result = run(*line.split())
    assert result.exit_code and message in result.output
    assert not list(tmp_path.glob("a.*"))
