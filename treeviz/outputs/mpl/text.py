"""Users' words as matplotlib texts: in a font that has them, and never read as mathtext."""

import zlib
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.font_manager import FontEntry, FontProperties, fontManager

from treeviz.drawing.fonts import OWN_FAMILIES, Face, warn_of_missing
from treeviz.drawing.typesetting import typesetter
from treeviz.files import write_atomically


@cache
def family_of(face: Face) -> str:
    """List the face among matplotlib's fonts, under a name that no other text asks for."""
    name = f"{OWN_FAMILIES}{face.path.stem} {zlib.crc32(bytes(face.path)):x} {face.index}"
    if hasattr(FontEntry, "index"):
        entry = FontEntry(str(face.path), index=face.index, name=name, size="scalable")
    else:
        entry = FontEntry(str(_as_first_face(face.path, face.index)), name=name, size="scalable")
    fontManager.ttflist += [replace(entry, weight=weight) for weight in (400, 700)]
    return name


def _as_first_face(path: Path, index: int) -> Path:
    """matplotlib 3.10 reads only a collection's first face, so it gets a copy with ours first."""
    if not index:
        return path
    copy = Path(matplotlib.get_cachedir(), f"treeviz-{index}-{path.stat().st_size}-{path.name}")
    if not copy.exists():
        data, entry = path.read_bytes(), 12 + 4 * index  # in the list of the faces' offsets
        write_atomically(copy, data[:12] + data[entry : entry + 4] + data[16:])
    return copy


def font_of(*faces: Face, size: float | str | None) -> FontProperties:
    """Each character comes from the first of the faces that has it."""
    families = list(dict.fromkeys(map(family_of, faces)))
    return FontProperties(family=families, style="normal", weight=400, size=size)


def literal(
    text: str, *, size: float | str | None = None, bold: bool = False, font: str | None = None
) -> dict[str, Any]:
    """Keyword arguments for a text. Chinese that is put in its place later shows as well."""
    setter = typesetter(font, bold)
    warn_of_missing(setter.missing(text))
    faces = *setter.faces, *map(setter.face_of, filter(str.isprintable, text))
    return {"fontproperties": font_of(*faces, size=size), "parse_math": False, "usetex": False}


def add_fallback_fonts(ax: Axes, font: str | None = None) -> None:
    """Let titles, labels and tick labels that the user sets later show Chinese.

    They keep the user's font, and take from treeviz's only the characters that it lacks.
    """
    own: Any = ax
    texts = [ax.title, own._left_title, own._right_title]
    for axis in ax.xaxis, ax.yaxis, *([own.zaxis] if ax.name == "3d" else []):
        texts += axis.label, *(tick.label1 for tick in axis.majorTicks)  # later ticks copy these
    fallbacks = list(map(family_of, typesetter(font, False).faces))
    for text in texts:
        text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *fallbacks])))
