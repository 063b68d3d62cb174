"""The package works when it is installed, away from the checkout."""

import ast
import os
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from PIL import Image

from treeviz.cli import COMMANDS

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
REQUIRED = {
    canonicalize_name(each.name): each
    for own in (PROJECT["dependencies"], EXTRAS["onnx"], EXTRAS["skops"], EXTRAS["spark"])
    for each in map(Requirement, own)
}
COLAB = "matplotlib==3.10.0 numpy==2.1.0 pandas==2.2.2 scikit-learn==1.6.1 pyspark==3.5.1"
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
    "contributions iris.json --data iris.csv -o reasons.csv",
    "drift iris.json iris.csv iris.csv -o drift.pptx",
    "surrogate iris.json --data iris.csv --max-leaves 3 -o simple.tex",
    "effect lengths.json --data iris.csv -o effect.png",
    "compare iris.json iris.json",
    "build iris.csv --max-depth 1 --working -o lesson.html",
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


def test_all_that_is_imported_is_declared():
    imported = set()
    for path in (ROOT / "treeviz").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                imported.update(alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    providers = packages_distributions()
    undeclared = [
        module
        for module in imported - sys.stdlib_module_names - {"treeviz"}
        if not REQUIRED.keys() & map(canonicalize_name, providers.get(module, [module]))
    ]
    assert "numpy" in imported and not undeclared


@pytest.mark.parametrize("pin", COLAB.split())
def test_installing_upgrades_nothing_in_colab(pin):
    name, version = pin.split("==")
    assert version in REQUIRED[name].specifier


def test_every_dependency_has_a_floor_that_ci_tests():
    pinned = map(Requirement, call(sys.executable, ROOT / ".ci/lowest.py").split())
    assert {canonicalize_name(pin.name) for pin in pinned} >= REQUIRED.keys()


@pytest.mark.parametrize(
    ("system", "machine", "has_wheel"),
    [
        ("linux", "x86_64", True),
        ("darwin", "arm64", True),
        ("win32", "AMD64", True),
        ("win32", "x86", False),
        ("win32", "ARM64", False),
        ("linux", "armv7l", False),
        ("emscripten", "wasm32", False),
    ],
)
def test_isal_is_required_only_where_it_has_a_wheel(system, machine, has_wheel):
    platform = {"sys_platform": system, "platform_machine": machine}
    assert REQUIRED["isal"].marker.evaluate(platform) == has_wheel


def test_a_png_is_the_same_without_isal(tmp_path):
    for name, first in ("with", ""), ("without", "import sys; sys.modules['isal'] = None"):
        draw = f"tv.draw('gallery/trees/iris.json').save({str(tmp_path / name)!r} + '.png')"
        call(sys.executable, "-c", f"{first}\nimport treeviz as tv\n{draw}", cwd=ROOT)
    first, second = (Image.open(path).tobytes() for path in tmp_path.iterdir())
    assert first == second


def test_importing_requests_stays_quiet():
    """It warns if an encoding detector that it does not know is installed."""
    assert call(sys.executable, "-W", "error", "-c", "import requests; print('quiet')") == "quiet\n"
