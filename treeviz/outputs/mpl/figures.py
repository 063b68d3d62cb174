"""Saving a figure so that the same figure gives the same bytes."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from threading import RLock

import matplotlib
from matplotlib.figure import Figure

from treeviz.errors import OutputError

_UNDATED = {"png": {}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}
_RANDOM_ID = re.compile(
    rb'(?:(?<= id=")|(?<=url\(#)|(?<=href="#))(?:[hmp]|image|C[0-9a-f]+_[0-9a-f]+_)[0-9a-f]{10}\b'
)
_SAVING = RLock()  # matplotlib shares its settings and its font objects between figures


@contextmanager
def default_settings() -> Iterator[None]:
    """Make and save treeviz's own figures in here, out of reach of the user's ``rcParams``."""
    with _SAVING, matplotlib.rc_context():
        matplotlib.rcdefaults()
        yield


def figure_bytes(figure: Figure, kind: str, dpi: float = 192) -> bytes:
    """The figure as "png", "pdf" or "svg"."""
    if kind not in _UNDATED:
        raise OutputError(f"A plot cannot be saved as {kind!r}. Use .png, .svg or .pdf.")
    buffer = io.BytesIO()
    with _SAVING:
        figure.savefig(buffer, format=kind, dpi=dpi, metadata=_UNDATED[kind])
    return _renumbered(buffer.getvalue()) if kind == "svg" else buffer.getvalue()


def _renumbered(svg: bytes) -> bytes:
    """matplotlib salts its ids at random, unless a global setting says otherwise."""
    numbers = dict(zip(dict.fromkeys(_RANDOM_ID.findall(svg)), count()))
    return _RANDOM_ID.sub(lambda match: b"id%d" % numbers[match[0]], svg)
