"""Painting a scene on a matplotlib renderer, as one collection of mostly cached outlines."""

import math
import struct
from functools import lru_cache
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.path import Path as Outline
from matplotlib.transforms import Affine2D, IdentityTransform

from treeviz.drawing.colors import channels
from treeviz.drawing.fonts import Face, warn_of_missing
from treeviz.drawing.scene import DASHES, Bars, Box, Path, Scene, Text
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
_CIRCLE = 0.4477  # how far from a round corner its curve's control points lie, in radii
# An outline, its place, its fill, its stroke, its line width, and whether it is dashed.
Item = tuple[Outline, float, float, str | None, str | None, float, bool]
MOST_PIXELS = 150_000_000
LONGEST_SIDE = 32_767


def paint(
    scene: Scene,
    renderer: RendererBase,
    context: GraphicsContextBase,
    transform: Affine2D,
    *,
    real_text: bool = False,
) -> None:
    """``transform`` takes the scene's pixels to the renderer's. Outlined text is much the faster,
    but only ``real_text`` can be searched."""
    items: list[Item] = []
    texts: list[tuple[float, float, Text]] = []
    words = {mark.text for *_, part in scene.parts for mark in part.marks if type(mark) is Text}
    warn_of_missing(typesetter(scene.font, False).missing("".join(words)))
    for x, y, part in scene.parts:
        for mark in part.marks:
            if type(mark) is Text and real_text and _can_write(mark, scene.font):
                texts.append((x, y, mark))
            elif type(mark) is Text:
                width, glyphs = shaped_line(mark.text, mark.size, mark.bold, scene.font)
                left, base = x + mark.x - mark.anchor * width, y + mark.y
                items += [
                    (glyph, left + dx, base + dy, mark.color, None, 0, False)
                    for glyph, dx, dy in glyphs
                ]
            elif type(mark) is Box:
                outline = _rounded(mark.width, mark.height, mark.radius)
                items.append(
                    (outline, x + mark.x, y + mark.y, mark.fill, mark.stroke, mark.line, False)
                )
            elif type(mark) is Bars and mark.numbers:
                items.append((_rectangles(mark), x, y, mark.fill, None, 0, False))
            elif type(mark) is Path:
                outline = _outline(mark.verbs, mark.points)
                items.append((outline, x, y, mark.fill, mark.stroke, mark.line, mark.dashed))
    points = abs(transform.get_matrix()[0, 0]) / renderer.points_to_pixels(1.0)  # to a scene pixel
    if items:
        _fill_and_stroke(renderer, context, transform, points, items)
    for x, y, mark in texts:
        _write(renderer, context, transform, points, x, y, mark, scene.font)


def _fill_and_stroke(
    renderer: RendererBase,
    context: GraphicsContextBase,
    transform: Affine2D,
    points: float,
    items: list[Item],
) -> None:
    outlines, xs, ys, fills, strokes, lines, dashed = zip(*items, strict=True)
    matrix = transform.get_matrix()
    context.set_snap(False)
    context.set_capstyle("butt")
    context.set_joinstyle("round")
    dashes = (0, [length * points for length in DASHES])
    draw: Any = renderer.draw_path_collection
    draw(
        context,
        Affine2D().scale(matrix[0, 0], matrix[1, 1]),
        outlines,
        np.empty((0, 3, 3)),
        transform.transform(np.column_stack([xs, ys])),
        IdentityTransform(),
        _rgba(fills),
        _rgba(strokes),
        points * np.where([stroke is None for stroke in strokes], 0, lines),
        [dashes if is_dashed else (0, None) for is_dashed in dashed]
        if any(dashed)
        else [(0, None)],
        [True],
        [None],
        "screen",
        **({"hatchcolors": np.empty((0, 4))} if SINCE_3_11 else {}),
    )


def _can_write(mark: Text, font: str | None) -> bool:
    """Whether matplotlib would set this text as it was measured."""
    setter = typesetter(font, mark.bold)
    is_plain = (
        run.face is setter.faces[0] and not run.right_to_left for run in setter.runs(mark.text)
    )
    return SINCE_3_11 or all(is_plain)


def _write(
    renderer: RendererBase,
    context: GraphicsContextBase,
    transform: Affine2D,
    points: float,
    x: float,
    y: float,
    mark: Text,
    family: str | None,
) -> None:
    from treeviz.outputs.mpl.text import font_of

    setter = typesetter(family, mark.bold)
    x += mark.x - mark.anchor * mark.size * setter.width(mark.text)
    context.set_foreground(mark.color)
    for run in setter.runs(mark.text):
        left, base = transform.transform((x, y + mark.y))
        font = font_of(run.face, size=mark.size * points)
        renderer.draw_text(context, left, base, run.text, font, 0)
        x += mark.size * run.width()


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
    x, y, width, height = np.array(bars.numbers, float).reshape(-1, 4).T
    corners = np.array([x, y, x + width, y, x + width, y + height, x, y + height, x, y])
    return Outline(corners.T.reshape(-1, 2), _codes("MLLLZ" * len(x)))


@lru_cache(maxsize=4096)
def _rounded(width: float, height: float, radius: float) -> Outline:
    r, w, h = min(radius, width / 2, height / 2), width, height
    c = r * _CIRCLE
    points = (
        r, 0, w - r, 0, w - c, 0, w, c, w, r, w, h - r, w, h - c, w - c, h, w - r, h,
        r, h, c, h, 0, h - c, 0, h - r, 0, r, 0, c, c, 0, r, 0,
    )  # fmt: skip
    return _outline("MLCLCLCLCZ", points)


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


@lru_cache(maxsize=1 << 14)
def _glyph(face: Face, glyph: int, size: float) -> Outline | None:
    verbs, points = face.outline(glyph)
    unit = size / face.em
    return Outline(np.array(points) * (unit, -unit), _codes(verbs)) if verbs else None


def check_size(width: int, height: int) -> None:
    if max(width, height) > LONGEST_SIDE or width * height > MOST_PIXELS:
        raise OutputError(
            f"The PNG would be {width:,} × {height:,} pixels, past the limit of {LONGEST_SIDE:,} a "
            f"side and {MOST_PIXELS:,} in all. Save it as SVG or PDF, fold the tree with "
            "max_leaves or max_depth, or lower dpi."
        )


def to_png(scene: Scene, dpi: float) -> bytes:
    """No Figure is made, as importing one costs more than painting."""
    scale = dpi / 96
    width, height = math.ceil(scene.width * scale), math.ceil(scene.height * scale)
    check_size(width, height)
    renderer: Any = RendererAgg(width, height, dpi)  # type: ignore[no-untyped-call]
    pixels = np.asarray(renderer.buffer_rgba())
    pixels.view("<u4")[:] = int.from_bytes(bytes.fromhex(scene.background[1:] + "ff"), "little")
    paint(scene, renderer, renderer.new_gc(), Affine2D().scale(scale, -scale).translate(0, height))
    return _encoded(pixels, dpi)


def _encoded(pixels: Array, dpi: float) -> bytes:
    """Flat colours need no row filters. Pillow always tries them, at 15 times the cost."""
    height, width, _ = pixels.shape
    rows = np.zeros((height, 1 + 4 * width), np.uint8)  # each starts with its filter: none
    rows[:, 1:] = pixels.reshape(height, -1)
    per_metre = round(dpi / 0.0254)
    chunks = (
        b"IHDR" + struct.pack(">2I5B", width, height, 8, 6, 0, 0, 0),  # 8-bit RGBA
        b"pHYs" + struct.pack(">2IB", per_metre, per_metre, 1),
        b"IDAT" + zlib.compress(rows.data, 2),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
