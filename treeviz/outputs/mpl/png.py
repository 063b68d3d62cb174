"""A scene as PNG. No Figure is made, as importing one costs more than painting."""

import io
import math
from typing import Any

from treeviz.drawing.scene import Scene
from treeviz.errors import OutputError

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

    import numpy as np
    from matplotlib.backends.backend_agg import RendererAgg
    from matplotlib.transforms import Affine2D
    from PIL import Image

    from treeviz.outputs.mpl.paint import paint

    renderer: Any = RendererAgg(width, height, dpi)  # type: ignore[no-untyped-call]
    pixels = np.asarray(renderer.buffer_rgba())
    pixels.view("<u4")[:] = int.from_bytes(bytes.fromhex(scene.background[1:] + "ff"), "little")
    paint(scene, renderer, renderer.new_gc(), Affine2D().scale(scale, -scale).translate(0, height))
    file = io.BytesIO()
    image = Image.frombuffer("RGBA", (width, height), pixels, "raw", "RGBA", 0, 1)
    image.convert("RGB").save(file, "png", dpi=(dpi, dpi), compress_level=2)
    return file.getvalue()
