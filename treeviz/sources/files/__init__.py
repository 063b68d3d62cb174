"""Model files. Their kind is told by their content, never by their names.

Each reader is imported when its mark is seen, so that a small JSON file opens at once.
"""

import io
import json
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from treeviz.errors import DataError, ModelError
from treeviz.files import PathLike
from treeviz.model.format import from_document, is_document
from treeviz.sources import boosters
from treeviz.sources.decoding import UNREADABLE, decode, unpacked
from treeviz.sources.files.literals import checked_dict, parse

MAX_BYTES = 2**30
ZLIB = b"x\x01", b"x^", b"x\x9c", b"x\xda"  # as joblib compresses
SURELY_JSON = 2**20  # text that is JSON for this long is not tried as Python

# The oldest protocols have no mark, but begin with a container or a class, or end with a stop.
PICKLE = rb"(?s)\x80[\x02-\x05]|\([dl]p\d|[}\]]q[\0\1]|c[\w.]+\n\w+\n[pq]|[(VXIKFG].*[\0-\x1f]\.\Z"


def read_file(path: PathLike, trust: bool = False, encoding: str | None = None) -> Any:
    """The model in a file, or an object that may be one. ``-`` is standard input."""
    data = _contents(path)
    if not data or data.isspace():
        raise ModelError("The file is empty. Save a tree in it.")
    if (model := boosters.read_bytes(data)) is not None:
        return model
    if data.startswith(b"PK\3\4") or re.match(PICKLE, data):
        from treeviz.sources.files.pickles import read_pickle, read_skops

        is_zip = data.startswith(b"PK")
        return read_skops(data, trust) if is_zip else read_pickle(data, trust, encoding)
    parsed = _parsed(data, encoding)
    return from_document(parsed) if is_document(parsed) else parsed


def _parsed(data: bytes, encoding: str | None) -> Any:
    try:  # JSON is Unicode, and needs no detector
        text = decode(data, encoding) if encoding else data
        return json.loads(text, object_pairs_hook=checked_dict)
    except (RecursionError, ValueError) as error:
        if isinstance(error, json.JSONDecodeError) and error.pos > SURELY_JSON:
            raise ModelError(
                f"Line {error.lineno}, column {error.colno}: the JSON is cut off or damaged "
                f"({error.msg}). Copy or save the file again."
            ) from None
    return parse(decode(data, encoding))


@contextmanager
def named_in_errors(path: PathLike) -> Iterator[None]:
    try:
        yield
    except (ModelError, DataError) as error:
        name = "Standard input" if path == "-" else os.fspath(path)
        name = name if name.isprintable() and 0 < len(name) < 300 else repr(name[:60])
        raise ModelError(f"{name}: {error}") from error


def _contents(path: PathLike) -> bytes:
    """Unpacked if they are compressed, and never more than the limit."""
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
    data = io.BytesIO()
    while data.write(stream.read(2**20)):
        _check_length(data.tell())
    return data.getvalue()


def _check_length(n_bytes: int) -> None:
    if n_bytes > MAX_BYTES:
        raise ModelError(
            f"The file holds more than {MAX_BYTES:,} bytes, which is treeviz's limit. "
            "Load the model in Python, and pass the object."
        )
