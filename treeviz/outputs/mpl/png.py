"""A scene as PNG. No Figure is made, as importing one costs more than painting."""

import math
import struct
from typing import Any

import numpy as np

from treeviz.drawing.scene import Scene
from treeviz.errors import OutputError
from treeviz.model.arrays import Array

try:
    from isal import isal_zlib as zlib
except ImportError:  # it has no wheel for this platform
    import zlib  # type: ignore[no-redef]

MOST_PIXELS = 150_000_000
LONGEST_SIDE = 32_767


def check_size(width: int, height: int) -> None:
    if max(width, height) > LONGEST_SIDE or width * height > MOST_PIXELS:
        raise OutputError(
            f"The PNG would be {width:,} × {height:,} pixels, past the limit of {LONGEST_SIDE:,} a "
            f"side and {MOST_PIXELS:,} in all. Save it as SVG or PDF, fold the tree with "
            "max_leaves or max_depth, or lower dpi."
        )


def to_png(scene: Scene, dpi: float) -> bytes:
    scale = dpi / 96
    width, height = math.ceil(scene.width * scale), math.ceil(scene.height * scale)
    check_size(width, height)

    from matplotlib.backends.backend_agg import RendererAgg
    from matplotlib.transforms import Affine2D

    from treeviz.outputs.mpl.paint import paint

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
