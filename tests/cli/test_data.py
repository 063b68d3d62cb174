"""``render --data``: every kind of file gives the picture that its rows give in memory."""

import os
import pty
import subprocess
import sys
from contextlib import contextmanager, suppress

import numpy as np
import pandas as pd
import pytest

import treeviz as tv
from tests.analysis.drawn import KINDS, example, svg
from treeviz.cli import common
from treeviz.data import batches as data_module
from treeviz.data import bind
from treeviz.data.files import ModelData
from treeviz.sources.tables import delimited, stored


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """Saves an example as model.json, rows.csv, rows.parquet and the folder parts."""
    monkeypatch.chdir(tmp_path)

    def save(kind):
        model, frame = example(kind)
        tv.load(model).save("model.json")
        frame.to_csv("rows.csv", index=False)
        frame.to_parquet("rows.parquet", row_group_size=250)
        (tmp_path / "parts").mkdir()
        for at, (start, stop) in enumerate([(0, 0), (0, 1), (1, 333), (333, 600)]):
            frame[start:stop].to_parquet(f"parts/{at}.parquet", index=False)
        return model, frame

    return save


@pytest.fixture
def as_if_large(monkeypatch):
    monkeypatch.setattr(data_module, "KEPT_CELLS", 100)
    monkeypatch.setattr(delimited, "BLOCK_LETTERS", 5000)
    monkeypatch.setattr(stored, "BATCH_ROWS", 200)


def rendered(run, path, *options):
    result = run("render", "model.json", "--data", path, "--format", "svg", *options)
    assert result.exit_code == 0, result.output
    return result.stdout_bytes.decode()


@pytest.mark.parametrize("kind", KINDS)
def test_files_give_the_picture_of_the_same_rows_in_memory(kind, saved, run, as_if_large):
    model, frame = saved(kind)
    expected = svg(model, frame, "label", row=444)
    for path in "rows.csv", "rows.parquet", "parts":
        assert rendered(run, path, "--row", 444) == expected


def test_a_file_without_a_target_still_gives_counts(saved, run):
    model, frame = saved("unnamed")
    frame = frame.drop(columns="label")
    frame.to_csv("rows.csv", index=False)
    picture = rendered(run, "rows.csv")
    assert picture == svg(model, frame)
    assert "the data given: 600 rows" in picture
    assert "income" in picture


def test_a_model_that_skips_its_first_column_reads_a_file_without_names(saved, run):
    model, frame = saved("unnamed")
    X = frame.iloc[:, :3].assign(age=1.0).to_numpy()
    model = type(model)(max_depth=2).fit(X, frame.label)
    tv.load(model).save("model.json")
    frame.to_csv("rows.csv", index=False, header=False)
    picture = rendered(run, "rows.csv", "--no-header", "--row", 5, "--row", 2, "--title", "T")
    assert picture == svg(model, frame.to_numpy()[:, :3], frame.label, row=X[[5, 2]], title="T")


def test_a_small_file_is_gone_through_once(saved, run, monkeypatch):
    saved("classifier")
    starts, iterate = [], ModelData.__iter__
    monkeypatch.setattr(ModelData, "__iter__", lambda data: starts.append(1) or iterate(data))
    rendered(run, "rows.csv", "--row", 599)
    assert len(starts) == 1


def test_a_file_gives_the_sample_of_the_same_rows_in_memory(saved, as_if_large):
    model, frame = saved("regressor")
    tree = tv.load(model)
    data = bind(tree, frame, "label").data
    batches = bind(tree, "rows.csv").data
    assert svg(tree, *batches.sample(80)[:2]) == svg(tree, *data.sample(80)[:2])


@pytest.mark.parametrize(
    ("path", "column", "value"),
    [
        ("rows.csv", "income", "plenty"),
        ("rows.parquet", "income", "plenty"),
    ],
)
def test_a_bad_value_deep_in_a_file_is_placed_and_nothing_is_written(
    path, column, value, saved, run, monkeypatch, tmp_path
):
    monkeypatch.setattr(delimited, "BLOCK_LETTERS", 200_000)
    frame = pd.concat([saved("classifier")[1]] * 50, ignore_index=True)
    frame[column] = frame[column].astype("string")
    frame.loc[28_765, column] = value
    frame.to_csv("rows.csv", index=False)
    frame.to_parquet("rows.parquet", row_group_size=9000)
    before = set(tmp_path.iterdir())
    result = run("render", "model.json", "--data", path, "-o", "tree.svg")
    [line] = result.stderr.splitlines()
    assert result.exit_code == 1
    assert all(part in line for part in (repr(column), "row 28765:", repr(value))), line
    assert set(tmp_path.iterdir()) == before


def test_a_row_past_the_end_is_refused(saved, run):
    saved("classifier")
    result = run("render", "model.json", "--data", "parts", "--row", 600)
    assert result.stderr == "Error: The data has no row 600. Choose from 0 to 599.\n"


def test_progress_runs_once_from_start_to_end_over_both_passes(
    saved, run, as_if_large, monkeypatch
):
    saved("classifier")
    shares = []
    monkeypatch.setattr(common, "progress", contextmanager(lambda _: (yield shares.append)))
    rendered(run, "rows.parquet")
    assert (np.diff(shares) > 0).all()
    assert (shares[len(shares) // 2 - 1], shares[-1]) == (0.5, 1)


def test_the_bar_shows_on_a_terminal_only(saved, run):
    saved("classifier")
    arguments = "render", "model.json", "--data", "rows.csv"
    quiet = run(*arguments)
    assert quiet.stderr == ""
    screen, terminal = pty.openpty()
    printed = subprocess.check_output(
        [sys.executable, "-m", "treeviz", *arguments],
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
    )
    os.close(terminal)
    shown = b""
    with suppress(OSError):  # Linux ends a closed terminal with an error
        while more := os.read(screen, 4096):
            shown += more
    os.close(screen)
    assert b"Reading rows.csv" in shown
    assert printed == quiet.stdout_bytes
