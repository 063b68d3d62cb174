"""Model files. Their kind is told by their content, never by their names.

Each reader is imported when its mark is seen, so that a small JSON file opens at once.
"""

import json
import os
import re
from typing import Any

from treeviz.errors import DataError, ModelError
from treeviz.files import PathLike
from treeviz.model import Model
from treeviz.model.format import from_document, is_document
from treeviz.sources import boosters
from treeviz.sources.decoding import decode
from treeviz.sources.files.opening import contents
from treeviz.sources.loading import read_object

SURELY_JSON = 2**20  # text that is JSON for this long is not tried as Python

# The oldest protocols have no mark, but begin with a container or a class, or end with a stop.
PICKLE = rb"(?s)\x80[\x02-\x05]|\([dl]p\d|[}\]]q[\0\1]|c[\w.]+\n\w+\n[pq]|[(VXIKFG].*[\0-\x1f]\.\Z"


def read_file(path: PathLike, *, left_when: str | None = None, trust: bool = False) -> Model:
    """Read a file, or standard input if the path is ``-``."""
    try:
        return read_object(_content(contents(path), trust), left_when=left_when)
    except (ModelError, DataError) as error:
        name = "Standard input" if path == "-" else os.fspath(path)
        name = name if name.isprintable() and 0 < len(name) < 300 else repr(name[:60])
        raise ModelError(f"{name}: {error}") from error


def _content(data: bytes, trust: bool) -> Any:
    """A model, or an object that may be one."""
    if not data or data.isspace():
        raise ModelError("The file is empty. Save a tree in it.")
    if (model := boosters.read_bytes(data)) is not None:
        return model
    if data.startswith(b"PK\3\4") or re.match(PICKLE, data):
        from treeviz.sources.files.pickles import read_pickle, read_skops

        return (read_skops if data.startswith(b"PK") else read_pickle)(data, trust)
    parsed = _parsed(data)
    return from_document(parsed) if is_document(parsed) else parsed


def _parsed(data: bytes) -> Any:
    try:
        return json.loads(data)
    except (RecursionError, ValueError) as error:
        if isinstance(error, json.JSONDecodeError) and error.pos > SURELY_JSON:
            raise ModelError(
                f"Line {error.lineno}, column {error.colno}: the JSON is cut off or damaged "
                f"({error.msg}). Copy or save the file again."
            ) from None
    from treeviz.sources.files.literals import parse

    try:
        return parse(decode(data))
    except DataError:
        raise ModelError(
            "This is neither text nor a model that treeviz knows. Give JSON, a printed dict, a "
            "pickle, or a file that XGBoost, LightGBM or CatBoost saved."
        ) from None
