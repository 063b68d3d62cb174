from pathlib import Path

import treeviz as tv

FILES = Path(__file__).parents[1] / "model" / "files"
UNSTATED = "{'feature': 0, 'threshold': 2, 'left': '近', 'right': '远'}"


def test_convert_keeps_the_options_that_it_was_given(run, tmp_path):
    options = "--left-when", "<", "--feature-names", "km"
    assert run("convert", "-", *options, "-o", tmp_path / "out", input=UNSTATED).exit_code == 0
    assert tv.load(tmp_path / "out").to_dict() == {"km": {"<2": "近", ">=2": "远"}}
    assert run("convert", tmp_path / "out").stdout == (tmp_path / "out").read_text("utf-8")


def test_a_failure_is_one_line_and_leaves_the_output_alone(run, tmp_path):
    (tmp_path / "out").write_text("before")
    result = run("convert", "-", "-o", tmp_path / "out", input="{'a': {")
    assert result.exit_code == 1
    assert result.stderr.startswith("Error: Standard input: Line 1, column 7")
    assert result.stderr.count("\n") == 1
    assert (tmp_path / "out").read_text() == "before"


def test_convert_does_not_write_json_under_a_pictures_name(run, tmp_path):
    result = run("convert", FILES / "tree-v1.json", "-o", tmp_path / "tree.png")
    assert "treeviz render" in result.stderr
    assert not (tmp_path / "tree.png").exists()


def test_info_on_a_tree(run):
    assert run("info", FILES / "tree-v1.json").stdout.splitlines() == [
        "Kind        classification tree",
        "Target      travel",
        "Classes     bus, walk",
        "Nodes       5",
        "Leaves      3",
        "Depth       2",
        "Rows        10",
        "Features    2 of 2 used; by share of impurity decrease:",
        "             56%  sky (1 split)",
        "             44%  km (1 split)",
    ]


def test_info_on_an_ensemble(run):
    assert run("info", FILES / "ensemble-v1.json").stdout.splitlines() == [
        "Kind        classification ensemble of 2 trees (booster)",
        "Classes     False, True",
        "Nodes       6 (3 a tree)",
        "Leaves      4 (2 a tree)",
        "Depth       1",
        "Combining   weighted sum of the leaves",
        "Base score  0.25 (before the link)",
        "Link        sigmoid(score)",
        "Features    1 of 1 used; by share of total gain:",
        "            100%  x0 (2 splits)",
    ]


def test_info_says_what_cannot_be_followed_and_keeps_names_inert(run):
    assert "--left-when" in run("info", "-", input=UNSTATED).stdout
    assert r"a\x1b[2J\n" in run("info", "-", input=r"{'a\x1b[2J\n': {0: 1}}").stdout


def test_convert_and_render_edit_the_tree(run):
    tree = "{'a': {'p': {'b': {'x': 'yes', 'y': 'yes'}}, 'q': 'no'}}"
    for edit in ["--simplified"], ["--pruned", "1,2"]:
        saved = run("convert", "-", *edit, input=tree).stdout
        assert (
            run("render", "-", *edit, input=tree).stdout == run("render", "-", input=saved).stdout
        )
        assert '"parent":[-1,0,0]' in saved
    assert "no node 9" in run("render", "-", "--pruned", "9", input=tree).stderr
    assert "--tree" in run("convert", FILES / "ensemble-v1.json", "--simplified").stderr
