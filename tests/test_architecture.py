"""What the source promises a newcomer and an editor."""

import ast
import graphlib
import inspect
import re
from collections import Counter
from pathlib import Path

import pytest

import treeviz as tv

PACKAGE = Path(tv.__file__).parent
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
        ".__init__"
    ): ast.parse(path.read_text("utf-8"))
    for path in PACKAGE.rglob("*.py")
}
FUNCTIONS = [name for name in tv.__all__ if getattr(tv, name).__module__.startswith("treeviz.api")]


def test_no_import_leads_back_to_its_module():
    """Imports inside functions and for type checkers count too."""
    imports = {name: set() for name in MODULES.keys() - {"treeviz"}}
    for name in imports:
        for node in ast.walk(MODULES[name]):
            if isinstance(node, ast.ImportFrom):
                parts = (f"{node.module}.{each.name}" for each in node.names)
                imports[name] |= {part if part in MODULES else node.module for part in parts}
    assert set(graphlib.TopologicalSorter(imports).static_order()) >= set(imports)


def test_no_two_public_classes_share_a_name():
    nodes = (node for module in MODULES.values() for node in module.body)
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name in names if names[name] > 1 and name[0] != "_"] == []


def test_editors_see_every_public_name():
    block = next(node for node in MODULES["treeviz"].body if isinstance(node, ast.If))
    seen = {}
    exec(ast.unparse(ast.Module(block.body, [])), seen)
    assert all(seen[name] is getattr(tv, name) for name in tv.__all__)


def explained(function):
    """The words of its docstring, and of those to which it refers for the rest."""
    others = re.findall(r"those\s+of\s+``(\w+)``", function.__doc__)
    return set(re.findall(r"\w+", function.__doc__)).union(
        *(explained(getattr(tv, name)) for name in others)
    )


@pytest.mark.parametrize("name", [*FUNCTIONS, "load"])
def test_every_argument_is_in_the_signature_and_explained(name):
    parameters = inspect.signature(getattr(tv, name)).parameters
    assert all(own.kind is not own.VAR_KEYWORD for own in parameters.values())
    assert set(parameters) <= explained(getattr(tv, name))


def test_the_architecture_page_names_what_exists():
    page = (PACKAGE.parent / "docs/architecture.md").read_text("utf-8")
    steps = re.findall(r"`([\w/]+\.py)`(?:: `(\w+)`)?", page)
    assert len(steps) > 20
    for path, name in steps:
        home = PACKAGE.parent if path.startswith("tests/") else PACKAGE
        source = (home / path).read_text("utf-8")
        assert not name or re.search(rf"(def|class) {name}\b", source), (path, name)
