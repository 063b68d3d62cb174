"""The pages' scripts, joined so that they can stand in one file."""

import re
from functools import cache
from pathlib import Path

from markupsafe import Markup

from treeviz.outputs.templating import TEMPLATES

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
