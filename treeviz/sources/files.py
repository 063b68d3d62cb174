"""Model files. Their kind is told by their content, never by their names.

Each reader is imported when its mark is seen, so that a small JSON file opens at once.
"""

import json
import os
import re
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from treeviz.errors import DataError, ModelError
from treeviz.files import PathLike
from treeviz.model import Model
from treeviz.model.format import from_document, is_document
from treeviz.sources import boosters
from treeviz.sources.decoding import decode
from treeviz.sources.loading import read_object

MAX_BYTES = 2**30
SURELY_JSON = 2**20  # text that is JSON for this long is not tried as Python

# How compressed data begins: the module, its decompressor, and that one's arguments.
COMPRESSIONS = {
    (b"\x1f\x8b", b"x\x01", b"x^", b"x\x9c", b"x\xda"): ("zlib", "decompressobj", [47]),
    (b"BZh",): ("bz2", "BZ2Decompressor", []),
    (b"\xfd7zXZ", b"]\0\0"): ("lzma", "LZMADecompressor", [0, MAX_BYTES]),
}
# The oldest protocols have no mark, but begin with a container or a class, or end with a stop.
PICKLE = rb"(?s)\x80[\x02-\x05]|\([dl]p\d|[}\]]q[\0\1]|c[\w.]+\n\w+\n[pq]|[(VXIKFG].*[\0-\x1f]\.\Z"


def read_file(path: PathLike, *, left_when: str | None = None, trust: bool = False) -> Model:
    """Read a file, or standard input if the path is ``-``."""
    try:
        return read_object(_content(_unpacked(_bytes_of(path)), trust), left_when=left_when)
    except (ModelError, DataError) as error:
        name = "Standard input" if path == "-" else os.fspath(path)
        name = name if name.isprintable() and 0 < len(name) < 300 else repr(name[:60])
        raise ModelError(f"{name}: {error}") from error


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


def _content(data: bytes, trust: bool) -> Any:
    """A model, or an object that may be one."""
    if not data or data.isspace():
        raise ModelError("The file is empty. Save a tree in it.")
    if (model := boosters.read_bytes(data)) is not None:
        return model
    if data.startswith(b"PK\3\4") or re.match(PICKLE, data):
        from treeviz.sources.pickles import read_pickle, read_skops

        return (read_skops if data.startswith(b"PK") else read_pickle)(data, trust)
    parsed = _parsed(data)
    if is_document(parsed):
        return from_document(parsed)
    return parsed if (model := boosters.read_document(parsed)) is None else model


def _parsed(data: bytes) -> Any:
    try:
        return json.loads(data)
    except (RecursionError, ValueError) as error:
        if isinstance(error, json.JSONDecodeError) and error.pos > SURELY_JSON:
            raise ModelError(
                f"Line {error.lineno}, column {error.colno}: the JSON is cut off or damaged "
                f"({error.msg}). Copy or save the file again."
            ) from None
    from treeviz.sources.literals import parse

    try:
        return parse(decode(data))
    except DataError:
        raise ModelError(
            "This is neither text nor a model that treeviz knows. Give JSON, a printed dict, a "
            "pickle, or a file that XGBoost, LightGBM or CatBoost saved."
        ) from None
