"""Filling a page's template, and framing the page so that it can stand in another."""

import base64
import os
import re
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, FileSystemLoader, TemplateError, TemplateSyntaxError
from markupsafe import Markup

from treeviz.drawing.scene import Scene
from treeviz.drawing.subject import Subject
from treeviz.errors import OptionError
from treeviz.files import PathLike
from treeviz.outputs.html.members import Budget
from treeviz.outputs.html.viewer import viewer_of
from treeviz.outputs.svg import to_svg
from treeviz.outputs.templating import TEMPLATES, environment

FRAME_HEIGHTS = 440, 720
CONTROLS_HEIGHT = 70
_IMPORT = re.compile(r'^import \{[^}]*\} from "(.+)";$', re.MULTILINE)
_NOT_NEEDED = re.compile(r"^export |^ *//.*|/\*\*(?s:.*?)\*/ ?|^ +", re.MULTILINE)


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
    loader = ChoiceLoader([FileSystemLoader(TEMPLATES), FileSystemLoader(path.parent)])
    try:
        own = environment().overlay(loader=loader).from_string(path.read_text("utf-8-sig"))
        return own.render(context)
    except (TemplateError, OSError, UnicodeError) as error:
        line = f", line {error.lineno}" if isinstance(error, TemplateSyntaxError) else ""
        raise OptionError(
            f"{template}{line}: {type(error).__name__}: {str(error).rstrip('.')}. "
            "Correct the template."
        ) from error


def tree_page(
    subject: Subject, scene: Scene, budget: Budget, framed: bool, template: PathLike | None = None
) -> str:
    viewer, (low, high) = viewer_of(subject, scene, budget), FRAME_HEIGHTS
    page = render("tree.html.j2", template, viewer=viewer, say=subject.say)
    height = min(max(scene.height + CONTROLS_HEIGHT, low), high)
    return in_frame(page, viewer.title, height) if framed else page


def in_frame(page: str, title: str, height: int) -> str:
    """A sandboxed frame, which shares no style, id or script with what is around it."""
    # Within single quotes, the page's many double quotes and brackets need no escapes.
    source = page.replace("&", "&amp;").replace("'", "&#39;").replace("\n", "&#10;")
    return render("frame.html.j2", source=source, title=title, height=height)


def for_notebook(frame: str, scene: Scene) -> str:
    """The frame, and after it a picture that shows only where frames are taken out."""
    picture = base64.b64encode(to_svg(scene).encode()).decode()
    return render("notebook.html.j2", frame=frame, picture=picture, description=scene.description)
