"""The package works when it is installed, away from the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from treeviz.cli import COMMANDS

ROOT = Path(__file__).parent.parent
RUNS = [
    "render iris.json -o tree.png",
    "render iris.json -o tree.html",
    "convert commute.json -o converted.json",
    "info iris.json",
    "build iris.csv --target 0 --max-depth 2 -o lengths.json",
    "boundary iris.json --data iris.csv -o boundary.png",
    "steps lengths.json --data iris.csv -o steps.png",
    "report iris.json --data iris.csv -o report.html",
    "explain iris.json --data iris.csv --row 0",
    "export iris.json --to sql",
]


def call(*command, **settings):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **settings)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    """The files that a build reads, as they are now."""
    folder = tmp_path / "source"
    for name in "treeviz", "templates":
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(ROOT / name, folder)
    return folder


def installed(requirement, tmp_path):
    """Install it alone in a folder. Gives a function that runs a command with that copy."""
    site, work = tmp_path / "site", tmp_path / "work"
    options = "--quiet", "--no-deps", "--no-build-isolation", "--target", site
    call(sys.executable, "-m", "pip", "install", *options, requirement)
    shutil.copytree(ROOT / "gallery/trees", work)
    shutil.copy(ROOT / "gallery/data/iris.csv", work)
    settings = {"cwd": work, "env": os.environ | {"PYTHONPATH": str(site)}}
    found = "from treeviz.outputs.templating import TEMPLATES; print(TEMPLATES)"
    assert Path(call(sys.executable, "-c", found, **settings).strip()).is_relative_to(site)
    return lambda line: call(site / "bin/treeviz", *line.split(), **settings)


def test_a_wheel_runs_every_command(source, tmp_path):
    call(sys.executable, "-m", "build", "--no-isolation", source)  # by way of a source archive
    treeviz = installed(next(source.glob("dist/*.whl")), tmp_path)
    assert {line.split()[0] for line in RUNS} == set(COMMANDS)
    for line in RUNS:
        printed = treeviz(line)
        assert (tmp_path / "work" / line.split()[-1]).stat().st_size if " -o " in line else printed


def test_an_install_from_git_draws(source, tmp_path, program):
    git = program("git"), "-C", source, "-c", "user.name=a", "-c", "user.email=a@example.org"
    for step in "init", "add .", "commit --no-gpg-sign -m first":
        call(*git, *step.split())
    installed(f"git+{source.as_uri()}", tmp_path)("render commute.json -o tree.svg")
    assert ">walk<" in (tmp_path / "work/tree.svg").read_text(encoding="utf-8")
