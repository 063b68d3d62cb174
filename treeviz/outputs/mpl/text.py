"""Users' words as matplotlib texts: in a font that has them, and never read as mathtext."""

from typing import Any

from matplotlib.font_manager import FontPath, FontProperties

from treeviz.drawing.text.fonts import Face
from treeviz.drawing.text.typesetting import typesetter


def font_of(face: Face, size: float | str | None = None) -> FontProperties:
    return FontProperties(fname=FontPath(str(face.path), face.index), size=size)


def literal(
    text: str, *, size: float | str | None = None, bold: bool = False, font: str | None = None
) -> dict[str, Any]:
    """Keyword arguments for a text. One text has one font file, so it gets the fullest."""
    setter = typesetter(font, bold)
    characters = {character for character in text if character.isprintable()}
    faces = dict.fromkeys([*setter.faces, *map(setter.face_of, sorted(characters))])
    fullest = max(faces, key=lambda face: sum(map(face.has, characters)))
    return {"fontproperties": font_of(fullest, size), "parse_math": False, "usetex": False}
