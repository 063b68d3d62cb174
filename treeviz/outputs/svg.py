"""Painting a scene as SVG, with real text and the fonts that it needs."""

import base64
import hashlib
from collections.abc import Iterable
from functools import cache, lru_cache
from html import escape
from itertools import groupby

from treeviz.drawing import fonts
from treeviz.drawing.scene import DASHES, Bars, Box, Mark, Part, Path, Scene, Text
from treeviz.drawing.typesetting import printable, typesetter
from treeviz.memory import collector_paused

# For programs that ignore embedded fonts.
STAND_INS = "'Source Sans Pro','Source Sans 3','Noto Sans CJK SC',Calibri,sans-serif"
_VERBS = {"M": "M%.1f %.1f", "L": "L%.1f %.1f", "C": "C%.1f %.1f %.1f %.1f %.1f %.1f", "Z": "Z"}
_ANCHORS = {0: ' text-anchor="start"', 0.5: "", 1: ' text-anchor="end"'}


@collector_paused()
def to_svg(scene: Scene) -> str:
    """It has no ids and no selectors, so any number of them can share a page."""
    painter = Painter(scene.font)
    body = "".join(
        f'<g transform="translate({x:.1f} {y:.1f})">{painter.part(part)}</g>\n'
        for x, y, part in scene.parts
    )
    faces, families = painter.fonts()
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{scene.width}" height="{scene.height}" '
        f'viewBox="0 0 {scene.width} {scene.height}" role="img" '
        f'aria-label="{escape(printable(scene.description))}" {text_attributes(families)}>\n'
        f"<style>{faces}</style>\n"
        f'<rect width="{scene.width}" height="{scene.height}" fill="{scene.background}"/>\n'
        f"{body}</svg>\n"
    )


def text_attributes(families: str) -> str:
    """What the marks expect of the element around them, whatever the page's own style is."""
    return (
        f'font-family="{families}" font-weight="400" font-style="normal" letter-spacing="0" '
        'text-anchor="middle" direction="ltr" text-rendering="geometricPrecision" fill="none" '
        'xml:space="preserve"'
    )


class Painter:
    """Writes marks, and remembers their characters so that it can embed just those."""

    def __init__(self, font: str | None) -> None:
        self._font = font
        self._texts: tuple[set[str], set[str]] = set(), set()  # regular, bold

    def part(self, part: Part) -> str:
        tooltip = f"<title>{escape(printable(part.tooltip))}</title>" if part.tooltip else ""
        return tooltip + self.marks(part.marks)

    def marks(self, marks: Iterable[Mark]) -> str:
        pieces = []
        for mark in marks:
            if type(mark) is Text:
                self._texts[mark.bold].add(mark.text)
                x, y, text, size, color, bold, anchor = mark
                tag = _text_tag(x, y, size, color, bold, anchor)
                pieces.append(f"{tag}{escape(text, False)}</text>")
            elif type(mark) is Box:
                pieces.append(_box(mark))
            elif type(mark) is Bars:
                pieces.append(_bars(mark))
            elif type(mark) is Path:
                pieces.append(_path(mark))
        return "".join(pieces)

    def cover(self, text: str) -> None:
        """Have the fonts hold this text too."""
        for texts in self._texts:
            texts.add(printable("".join(set(text) - {"\n"})))

    def fonts(self) -> tuple[str, str]:
        """The @font-face rules, and the list of families that uses them."""
        wanted: dict[tuple[int, int, fonts.Face], set[str]] = {}
        for bold, texts in enumerate(self._texts):
            setter = typesetter(self._font, bool(bold))
            for face, characters in groupby(sorted(set("".join(texts))), setter.face_of):
                rank = setter.faces.index(face) if face in setter.faces else len(setter.faces)
                # The browser thickens a face that has no bold, so such a face is sent once.
                weight = 600 if bold and not face.embolden else 400
                regular = fonts.face(face.path, face.index, False)
                wanted.setdefault((rank, weight, regular), set()).update(characters)
        files = [(rank, weight, face.subset(own)) for (rank, weight, face), own in wanted.items()]
        # Named by content, so that two pictures on one page cannot take each other's subsets.
        name = "tv" + hashlib.sha256(b"".join(data for *_, data in files)).hexdigest()[:10]
        rules = "".join(
            f"@font-face{{font-family:{name}-{rank};font-weight:{weight};"
            f"src:url(data:font/otf;base64,{base64.b64encode(data).decode()})}}"
            for rank, weight, data in files
        )
        families = [f"{name}-{rank}" for rank in sorted({rank for rank, *_ in files})]
        return rules, ",".join([*families, STAND_INS])


@lru_cache(maxsize=4096)
def _text_tag(x: float, y: float, size: float, color: str, bold: bool, anchor: float) -> str:
    rest = ' font-weight="600"' * bold + _ANCHORS[anchor]
    return f'<text x="{x:.1f}" y="{y:.1f}" font-size="{size:g}" fill="{color}"{rest}>'


@lru_cache(maxsize=4096)
def _box(box: Box) -> str:
    x, y, width, height, fill, radius, stroke, line = box
    outline = f' stroke="{stroke}" stroke-width="{line:g}"' if stroke else ""
    return (
        f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" '
        f'rx="{radius:g}" fill="{fill}"{outline}/>'
    )


def _bars(bars: Bars) -> str:
    """One path. Each rectangle has its four numbers and then its x again, for the way back."""
    numbers, fill = bars
    closed = [*numbers, *numbers[::4]]
    if len(numbers) > 4:
        for at in range(5):
            closed[at::5] = numbers[at % 4 :: 4]
    outline = "M%.1f %.1fh%.1fv%.1fH%.1fz" * (len(numbers) // 4) % tuple(closed)
    return f'<path d="{outline}" fill="{fill}"/>' if outline else ""


@cache
def _template(verbs: str) -> str:
    return "".join(map(_VERBS.__getitem__, verbs))


def _path(path: Path) -> str:
    verbs, points, stroke, line, fill, dashed = path
    paint = f' stroke="{stroke}" stroke-width="{line:.2f}"' if stroke else ""
    paint += f' fill="{fill}"' if fill else ""
    paint += f' stroke-dasharray="{DASHES[0]} {DASHES[1]}"' if dashed else ""
    return f'<path d="{_template(verbs) % tuple(points)}"{paint}/>'
