"""Painting a scene on a matplotlib renderer, as one collection of mostly cached outlines."""

import math
from functools import lru_cache, partialmethod
from struct import pack
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.path import Path as Outline
from matplotlib.transforms import Affine2D, IdentityTransform

from treeviz.drawing.colors import channels
from treeviz.drawing.fonts import Face, warn_of_missing
from treeviz.drawing.scene import DASHES, Bars, Box, Path, Scene, Text, rounded
from treeviz.drawing.typesetting import typesetter
from treeviz.errors import OutputError
from treeviz.model.arrays import Array

try:
    from isal import isal_zlib as zlib
except ImportError:  # it has no wheel for this platform
    import zlib  # type: ignore[no-redef]

# From 3.11, matplotlib shapes text and reads any face of a font collection.
SINCE_3_11 = matplotlib.__version_info__ >= (3, 11)
_CODES = {"M": [1], "L": [2], "Q": [3, 3], "C": [4, 4, 4], "Z": [79]}
# Takes a rectangle's x, y, width and height to the points around it.
_CORNERS = np.array([
    [1, 0, 1, 0, 1, 0, 1, 0, 1, 0],
    [0, 1, 0, 1, 0, 1, 0, 1, 0, 1],
    [0, 0, 1, 0, 1, 0, 0, 0, 0, 0],
    [0, 0, 0, 0, 0, 1, 0, 1, 0, 0],
], float)  # fmt: skip
# An outline, its place, its fill, its stroke, its line width, and whether it is dashed.
Item = tuple[Outline, float, float, str | None, str | None, float, bool]
MOST_PIXELS = 150_000_000
LONGEST_SIDE = 32_767


class Brush:
    """``transform`` takes a scene's pixels to the renderer's."""

    def __init__(self, renderer: Any, transform: Affine2D) -> None:
        self._renderer, self._transform, self.context = renderer, transform, renderer.new_gc()
        self._points = abs(transform.get_matrix()[0, 0]) / renderer.points_to_pixels(1.0)  # a pixel

    def paint(self, scene: Scene, real_text: bool = False) -> None:
        """Outlined text is much the faster, but only ``real_text`` can be searched."""
        items: list[Item] = []
        texts: list[tuple[Text, float, float]] = []
        marks = [(mark, x, y) for x, y, part in scene.parts for mark in part.marks]
        words = {mark.text for mark, _, _ in marks if type(mark) is Text}
        warn_of_missing(typesetter(scene.font, False).missing("".join(words)))
        for mark, x, y in marks:
            if type(mark) is Text and real_text and _can_write(mark, scene.font):
                texts.append((mark, x, y))
            elif type(mark) is Text:
                width, glyphs = shaped_line(mark.text, mark.size, mark.bold, scene.font)
                x, y, ink = x + mark.x - mark.anchor * width, y + mark.y, mark.color
                items += [(glyph, x + dx, y + dy, ink, None, 0, False) for glyph, dx, dy in glyphs]
            elif type(mark) is Box:
                box, x, y = _rounded(mark.width, mark.height, mark.radius), x + mark.x, y + mark.y
                items.append((box, x, y, mark.fill, mark.stroke, mark.line, False))
            elif type(mark) is Bars and mark.numbers:
                items.append((_rectangles(mark), x, y, mark.fill, None, 0, False))
            elif type(mark) is Path:
                outline = _outline(mark.verbs, mark.points)
                items.append((outline, x, y, mark.fill, mark.stroke, mark.line, mark.dashed))
        if items:
            self._fill_and_stroke(items)
        for text, x, y in texts:
            self._write(text, x, y, scene.font)
        self.context.restore()

    def _fill_and_stroke(self, items: list[Item]) -> None:
        outlines, xs, ys, fills, strokes, lines, dashed = zip(*items, strict=True)
        self.context.set_snap(False)
        self.context.set_capstyle("butt")
        self.context.set_joinstyle("round")
        scale = Affine2D().scale(*self._transform.get_matrix().diagonal()[:2])
        offsets = self._transform.transform(np.column_stack([xs, ys]))
        shapes = scale, outlines, np.empty((0, 3, 3)), offsets, IdentityTransform()
        widths = self._points * np.where([stroke is None for stroke in strokes], 0, lines)
        solid, broken = (0, None), (0, [length * self._points for length in DASHES])
        dashes = [broken if own else solid for own in dashed] if any(dashed) else [solid]
        style = _rgba(fills), _rgba(strokes), widths, dashes, [True], [None], "screen"
        hatching = {"hatchcolors": np.empty((0, 4))} if SINCE_3_11 else {}
        self._renderer.draw_path_collection(self.context, *shapes, *style, **hatching)

    def _write(self, mark: Text, x: float, y: float, family: str | None) -> None:
        from treeviz.outputs.mpl.text import font_of

        setter = typesetter(family, mark.bold)
        x += mark.x - mark.anchor * mark.size * setter.width(mark.text)
        self.context.set_foreground(mark.color)
        for run in setter.runs(mark.text):
            left, base = self._transform.transform((x, y + mark.y))
            font = font_of(run.face, size=mark.size * self._points)
            self._renderer.draw_text(self.context, left, base, run.text, font, 0)
            x += mark.size * run.width()


def _can_write(mark: Text, font: str | None) -> bool:
    """Whether matplotlib would set this text as it was measured."""
    setter = typesetter(font, mark.bold)
    runs = setter.runs(mark.text)
    return SINCE_3_11 or all(run.face is setter.faces[0] and not run.right_to_left for run in runs)


def _rgba(colors: tuple[str | None, ...]) -> Array:
    known = {color: at for at, color in enumerate(set(colors))}
    table = np.array([(*channels(color), 1) if color else (0, 0, 0, 0) for color in known], float)
    return table[list(map(known.__getitem__, colors))]


@lru_cache(maxsize=256)
def _codes(verbs: str) -> Array:
    return np.array([code for verb in verbs for code in _CODES[verb]], np.uint8)


def _outline(verbs: str, points: Any) -> Outline:
    """Z may only come last."""
    vertices = np.array([*points, 0, 0] if verbs[-1] == "Z" else points, float).reshape(-1, 2)
    return Outline(vertices, _codes(verbs))


def _rectangles(bars: Bars) -> Outline:
    corners = np.array(bars.numbers, float).reshape(-1, 4).dot(_CORNERS)
    return Outline(corners.reshape(-1, 2), _codes("MLLLZ" * len(corners)))


@lru_cache(maxsize=4096)
def _rounded(width: float, height: float, radius: float) -> Outline:
    return _outline(*rounded(Box(0, 0, width, height, "", radius))[:2])


@lru_cache(maxsize=4096)
def shaped_line(
    text: str, size: float, bold: bool, font: str | None
) -> tuple[float, list[tuple[Outline, float, float]]]:
    """A line's width, and its glyphs with their places."""
    glyphs, pen = [], 0.0
    for run in typesetter(font, bold).runs(text):
        shaped, unit = run.shaped(), size / run.face.em
        for info, at in zip(shaped.glyph_infos, shaped.glyph_positions, strict=True):
            if (glyph := _glyph(run.face, info.codepoint, size)) is not None:
                glyphs.append((glyph, pen + at.x_offset * unit, -at.y_offset * unit))
            pen += at.x_advance * unit
    return pen, glyphs


class _Tracer:
    """A pen, in the protocol that font libraries share. Z has a dummy point."""

    def __init__(self) -> None:
        self.verbs = ""
        self.points: list[tuple[float, float]] = []

    def _add(self, verb: str, *points: tuple[float, float]) -> None:
        self.verbs += verb
        self.points += points

    moveTo, lineTo = partialmethod(_add, "M"), partialmethod(_add, "L")
    qCurveTo, curveTo = partialmethod(_add, "Q"), partialmethod(_add, "C")
    closePath = partialmethod(_add, "Z", (0, 0))


@lru_cache(maxsize=1 << 14)
def _glyph(face: Face, glyph: int, size: float) -> Outline | None:
    pen, unit = _Tracer(), size / face.em
    face.font.draw_glyph_with_pen(glyph, pen)
    return Outline(np.array(pen.points) * (unit, -unit), _codes(pen.verbs)) if pen.verbs else None


def to_png(scene: Scene, dpi: float) -> bytes:
    """No Figure is made, as importing one costs more than painting."""
    scale = dpi / 96
    width, height = (math.ceil(side * scale - 0.01) for side in (scene.width, scene.height))
    if max(width, height) > LONGEST_SIDE or width * height > MOST_PIXELS:
        raise OutputError(
            f"The PNG would be {width:,} × {height:,} pixels, past the limit of {LONGEST_SIDE:,} a "
            f"side and {MOST_PIXELS:,} in all. Save it as SVG or PDF, fold the tree with "
            "max_leaves or max_depth, or lower dpi."
        )
    renderer: Any = RendererAgg(width, height, dpi)  # type: ignore[no-untyped-call]
    pixels = np.asarray(renderer.buffer_rgba())
    pixels.view("<u4")[:] = int.from_bytes(bytes.fromhex(scene.background[1:] + "ff"), "little")
    Brush(renderer, Affine2D().scale(scale, -scale).translate(0, height)).paint(scene)
    return _encoded(pixels, dpi)


def _encoded(pixels: Array, dpi: float) -> bytes:
    """Flat colours need no row filters. Pillow always tries them, at 15 times the cost."""
    height, width, _ = pixels.shape
    rows = np.zeros((height, 1 + 4 * width), np.uint8)  # each starts with its filter: none
    rows[:, 1:] = pixels.reshape(height, -1)
    per_metre = round(dpi / 0.0254)
    chunks = (
        b"IHDR" + pack(">2I5B", width, height, 8, 6, 0, 0, 0),  # 8-bit RGBA
        b"pHYs" + pack(">2IB", per_metre, per_metre, 1),
        b"IDAT" + zlib.compress(rows.data, 2),
        b"IEND",
    )
    framed = (pack(">I", len(own) - 4) + own + pack(">I", zlib.crc32(own)) for own in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
