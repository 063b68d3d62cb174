"""Painting a scene as a PDF of one page, with text that can be searched."""

import io
from functools import cache, lru_cache

import pydyf

from treeviz.drawing.colors import channels
from treeviz.drawing.scene import DASHES, Bars, Box, Path, Scene, Text, rounded
from treeviz.memory import collector_paused
from treeviz.outputs.pdf.fonts import Fonts, added, compressed

POINTS = 0.75  # to a pixel
LONGEST_SIDE = 14_400  # in a page's units, which are points unless the page says otherwise
_VERBS = {"M": "%.2f %.2f m ", "L": "%.2f %.2f l ", "C": "%.2f " * 6 + "c ", "Z": "h "}
_PAINTS = {(True, True): "B", (True, False): "f", (False, True): "S", (False, False): "n"}


@collector_paused()
def to_pdf(scene: Scene) -> bytes:
    document = pydyf.PDF()
    marks = (mark for _, _, part in scene.parts for mark in part.marks)
    fonts = Fonts(document, scene.font, ((m.text, m.bold) for m in marks if type(m) is Text))
    unit = max(1, -(-POINTS * max(scene.width, scene.height) // LONGEST_SIDE))
    scale = POINTS / unit
    pieces = [
        f"{scale:.8f} 0 0 {-scale:.8f} 0 {scale * scene.height:.4f} cm 1 j",
        _box(Box(0, 0, scene.width, scene.height, scene.background)),
    ]
    for x, y, part in scene.parts:
        pieces.append(f"q 1 0 0 1 {x:.2f} {y:.2f} cm")
        for mark in part.marks:
            if type(mark) is Text:
                pieces.append(_text(mark, *fonts.lines[mark.text, mark.bold]))
            elif type(mark) is Box:
                pieces.append(_box(mark))
            elif type(mark) is Bars and mark.numbers:
                bars = "%.2f %.2f %.2f %.2f re " * (len(mark.numbers) // 4) % tuple(mark.numbers)
                pieces.append(f"{_color(mark.fill)} rg {bars}f")
            elif type(mark) is Path:
                pieces.append(_path(mark))
        pieces.append("Q")
    page = {
        "Type": "/Page",
        "Parent": document.pages.reference,
        "MediaBox": pydyf.Array([0, 0, scale * scene.width, scale * scene.height]),
        "UserUnit": unit,
        "Resources": pydyf.Dictionary({"Font": pydyf.Dictionary(fonts.references)}),
        "Contents": added(document, compressed("\n".join(pieces).encode())),
    }
    document.add_page(pydyf.Dictionary(page))
    document.write(output := io.BytesIO(), version=b"1.6")
    return output.getvalue()


@lru_cache(maxsize=1024)
def _color(color: str) -> str:
    return "{:.3f} {:.3f} {:.3f}".format(*channels(color))


def _text(mark: Text, width: float, glyphs: str) -> str:
    """``glyphs`` draws the line at a size of 1, from its start."""
    x, y, _, size, color, _, anchor = mark
    ink, left = _color(color), x - anchor * width * size
    return f"q {ink} rg {ink} RG {size:g} 0 0 {-size:g} {left:.2f} {y:.2f} cm {glyphs} Q"


@lru_cache(maxsize=4096)
def _box(box: Box) -> str:
    return _path(rounded(box))


@cache
def _template(verbs: str) -> str:
    return "".join(map(_VERBS.__getitem__, verbs))


def _path(path: Path) -> str:
    verbs, points, stroke, line, fill, dashed = path
    dashes = "{} {}".format(*DASHES) if dashed else ""
    paint = f"{_color(fill)} rg " if fill else ""
    paint += f"{_color(stroke)} RG {line:.2f} w [{dashes}] 0 d " if stroke else ""
    return paint + _template(verbs) % tuple(points) + _PAINTS[bool(fill), bool(stroke and line)]
