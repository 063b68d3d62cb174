"""The kinds of file that a picture can be saved as, and a bitmap's resolutions."""

from pathlib import Path

from treeviz.errors import OutputError
from treeviz.files import PathLike

FORMATS = ("png", "svg", "pdf", "html", "dot", "txt", "mmd")
_OTHER_SPELLINGS = {"htm": "html", "gv": "dot"}
SUFFIXES = tuple(f".{kind}" for kind in (*FORMATS, *_OTHER_SPELLINGS))
LEAST_DPI, DEFAULT_DPI, MOST_DPI = 10, 192, 2400
DPI_REMEDY = f"Give a number from {LEAST_DPI} to {MOST_DPI:,}."


def format_of(path: PathLike) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise OutputError(
            f"{path}: the name does not end in a format that treeviz draws. "
            f"End it in one of {', '.join(SUFFIXES[: len(FORMATS)])}."
        )
    return _OTHER_SPELLINGS.get(suffix[1:], suffix[1:])
