"""A file's bytes, unpacked if they are compressed, and never more than the limit."""

import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from treeviz.errors import DataError, ModelError
from treeviz.files import PathLike
from treeviz.sources.decoding import UNREADABLE, unpacked

MAX_BYTES = 2**30
ZLIB = b"x\x01", b"x^", b"x\x9c", b"x\xda"  # as joblib compresses


@contextmanager
def named_in_errors(path: PathLike) -> Iterator[None]:
    try:
        yield
    except (ModelError, DataError) as error:
        name = "Standard input" if path == "-" else os.fspath(path)
        name = name if name.isprintable() and 0 < len(name) < 300 else repr(name[:60])
        raise ModelError(f"{name}: {error}") from error


def contents(path: PathLike) -> bytes:
    try:
        name = Path(path).expanduser()
        if path != "-" and name.is_dir():
            raise ModelError("This is a folder. Name the model's file.")
        with nullcontext(sys.stdin.buffer) if path == "-" else name.open("rb") as file:
            _check_length(0 if path == "-" else name.stat().st_size)
            data = _within_limit(file)
    except ModelError:
        raise
    except (OSError, RuntimeError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise ModelError(f"The file cannot be read ({cause}). Check its name.") from error
    try:
        if data.startswith(ZLIB):
            _check_length(len(zlib.decompressobj().decompress(data, MAX_BYTES + 1)))
            return zlib.decompress(data)
        with unpacked(data) as (stream, _):
            return data if isinstance(stream, io.BytesIO) else _within_limit(stream)
    except UNREADABLE:
        raise ModelError("The compressed file is cut off or damaged. Copy it again.") from None


def _within_limit(stream: Any) -> bytes:
    chunks = []
    while chunk := stream.read(2**20):
        chunks.append(chunk)
        _check_length((len(chunks) - 1) * 2**20 + len(chunk))
    return b"".join(chunks)


def _check_length(n_bytes: int) -> None:
    if n_bytes > MAX_BYTES:
        raise ModelError(
            f"The file holds more than {MAX_BYTES:,} bytes, which is treeviz's limit. "
            "Load the model in Python, and pass the object."
        )
