"""Model files. Their kind is told by their content, never by their names."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from treeviz.errors import DataError, ModelError
from treeviz.files import PathLike
from treeviz.model import Model
from treeviz.model.format import from_document, is_document
from treeviz.sources.loading import read_object

MAX_BYTES = 2**30


def read_file(path: PathLike, *, left_when: str | None = None, trust: bool = False) -> Model:
    """Read a file, or standard input if the path is ``-``."""
    try:
        return read_object(_content(_bytes_of(path), trust), left_when=left_when)
    except (ModelError, DataError) as error:
        name = "Standard input" if path == "-" else os.fspath(path)
        raise ModelError(f"{name}: {error}") from error


def _bytes_of(path: PathLike) -> bytes:
    if path == "-":
        return sys.stdin.buffer.read()
    try:
        return Path(path).expanduser().read_bytes()
    except OSError as error:
        raise ModelError(f"The file cannot be read ({error.strerror}). Check its name.") from error


def _content(data: bytes, trust: bool) -> Any:
    parsed = json.loads(data)
    return from_document(parsed) if is_document(parsed) else parsed
