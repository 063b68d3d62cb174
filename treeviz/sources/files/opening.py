"""A file's bytes, unpacked if they are compressed, and never more than the limit."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from treeviz.errors import DataError, ModelError
from treeviz.files import PathLike

MAX_BYTES = 2**30
# How compressed data begins: the module, its decompressor, and that one's arguments.
COMPRESSIONS = {
    (b"\x1f\x8b", b"x\x01", b"x^", b"x\x9c", b"x\xda"): ("zlib", "decompressobj", [47]),
    (b"BZh",): ("bz2", "BZ2Decompressor", []),
    (b"\xfd7zXZ", b"]\0\0"): ("lzma", "LZMADecompressor", [0, MAX_BYTES]),
}


@contextmanager
def named_in_errors(path: PathLike) -> Iterator[None]:
    try:
        yield
    except (ModelError, DataError) as error:
        name = "Standard input" if path == "-" else os.fspath(path)
        name = name if name.isprintable() and 0 < len(name) < 300 else repr(name[:60])
        raise ModelError(f"{name}: {error}") from error


def contents(path: PathLike) -> bytes:
    return _unpacked(_bytes_of(path))


def _bytes_of(path: PathLike) -> bytes:
    try:
        if path == "-":
            return _within_limit(sys.stdin.buffer)
        with Path(path).expanduser().open("rb") as file:
            _check_length(os.fstat(file.fileno()).st_size)
            return _within_limit(file)
    except IsADirectoryError:
        raise ModelError("This is a folder. Name the model's file.") from None
    except (OSError, RuntimeError, ValueError) as error:
        if isinstance(error, ModelError):
            raise
        cause = getattr(error, "strerror", error)
        raise ModelError(f"The file cannot be read ({cause}). Check its name.") from error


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


def _unpacked(data: bytes) -> bytes:
    for marks, (module, name, arguments) in COMPRESSIONS.items():
        if data.startswith(marks):
            decompressor = getattr(import_module(module), name)(*arguments)
            try:
                data = decompressor.decompress(data, MAX_BYTES + 1)
            except Exception:  # each module has its own
                data = b""
            _check_length(len(data))
            if not decompressor.eof:
                raise ModelError("The compressed file is cut off or damaged. Copy it again.")
            break
    return data
