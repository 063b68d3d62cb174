"""Every example in the manual and the gallery runs, and every link leads somewhere."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

import treeviz as tv
from treeviz.cli import COMMANDS

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("README*.md")), *sorted(ROOT.glob("docs/*.md"))]
SCRIPTS = sorted(ROOT.glob("gallery/[!_]*.py"))
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.M | re.S)


@pytest.fixture
def gallery(tmp_path, monkeypatch):
    """A copy of the gallery without its pictures, as the working folder."""
    skipped = shutil.ignore_patterns("*.png", "*.html")
    monkeypatch.chdir(shutil.copytree(ROOT / "gallery", tmp_path / "gallery", ignore=skipped))


def pages_with_examples():
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        if blocks := BLOCK.findall(text):
            needs_spark = any("pyspark" in code for _, code in blocks)
            marks = [pytest.mark.xdist_group("spark")] * needs_spark
            yield pytest.param(blocks, needs_spark, id=page.name, marks=marks)


@pytest.mark.parametrize(("blocks", "needs_spark"), list(pages_with_examples()))
def test_examples_run(blocks, needs_spark, gallery, run, request):
    if needs_spark:
        request.getfixturevalue("spark")
    names = {"__name__": __name__}
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        for line in re.findall(r"^treeviz (.*)", code.replace("\\\n", ""), re.M):
            result = run(*shlex.split(line, comments=True))
            assert result.exit_code == 0, (line, result.stderr)


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_gallery_script_makes_its_picture(script, gallery):
    runpy.run_path(script)
    (made,) = [path for path in Path().glob(f"{script.stem}.*") if path.suffix != ".py"]
    assert made.stat().st_size > 5000
    assert script.with_suffix(".png").stat().st_size < 150_000
    assert f"({script.name})" in (ROOT / "gallery/README.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("page", [*PAGES, ROOT / "gallery/README.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`(?!\]\()", "", page.read_text(encoding="utf-8"), flags=re.S)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_reference_lists_everything_public():
    text = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    assert [name for name in tv.__all__ if f"tv.{getattr(tv, name).__name__}" not in text] == []
    assert [name for name in COMMANDS if f"treeviz {name}" not in text] == []
