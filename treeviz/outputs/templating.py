"""Filling a page's Jinja2 template."""

import os
import re
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, TemplateError
from markupsafe import Markup

from treeviz.errors import OptionError
from treeviz.files import PathLike

# A wheel has the templates inside the package, and a clone has them beside it.
_INSIDE, _BESIDE = (folder / "templates" for folder in Path(__file__).parents[1:3])
TEMPLATES = _INSIDE if _INSIDE.is_dir() else _BESIDE
_IMPORT = re.compile(r'^import \{[^}]*\} from "(.+)";$', re.MULTILINE)
_NOT_NEEDED = re.compile(r"^export |^ *//.*|/\*\*(?s:.*?)\*/ ?|^ +", re.MULTILINE)


@cache
def environment() -> Environment:
    tidy: dict[str, Any] = {"trim_blocks": True, "lstrip_blocks": True}
    loader = FileSystemLoader(TEMPLATES)
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, **tidy)


@cache
def script(entry: str) -> Markup:
    """A module after all that it imports. They share one scope, so no two may use one name."""
    sources: dict[Path, str] = {}

    def add(path: Path) -> None:
        text = path.read_text("utf-8")
        for name in _IMPORT.findall(text):
            add(path.parent / name)
        sources.setdefault(path, _NOT_NEEDED.sub("", _IMPORT.sub("", text)))

    add(TEMPLATES / entry)
    return Markup("\n".join(filter(str.strip, "".join(sources.values()).splitlines())))


def render(name: str, template: PathLike | None = None, **context: Any) -> str:
    """Fill the built-in template ``name``, or a user's file, which may extend it."""
    return _filled(name, template, context | {"script": script}).encode(errors="replace").decode()


def _filled(name: str, template: PathLike | None, context: dict[str, Any]) -> str:
    if template is None:
        return environment().get_template(name).render(context)
    path = Path(template).expanduser() if isinstance(template, str | os.PathLike) else None
    if path is None or not os.path.isfile(path):  # noqa: PTH113 - a long name must not raise
        raise OptionError(
            f"template: there is no file {str(template)[:80]!r}. Give a Jinja2 file's path."
        )
    # The built-in names come first, so that a user's "tree.html.j2" can extend ours.
    loader = FileSystemLoader([TEMPLATES, path.parent])
    try:
        own = environment().overlay(loader=loader).from_string(path.read_text("utf-8-sig"))
        return own.render(context)
    except (TemplateError, OSError, UnicodeError) as error:
        line = f", line {error.lineno}" if hasattr(error, "lineno") else ""
        raise OptionError(
            f"{template}{line}: {type(error).__name__}: {str(error).rstrip('.')}. "
            "Correct the template."
        ) from error
