"""Model files. Their kind is told by their content, never by their names.

Each reader is imported when its mark is seen, so that a small JSON file opens at once.
"""

import json
import re
from typing import Any

from treeviz.errors import ModelError
from treeviz.files import PathLike
from treeviz.model.format import from_document, is_document
from treeviz.sources import boosters
from treeviz.sources.decoding import decode
from treeviz.sources.files.literals import checked_dict, parse
from treeviz.sources.files.opening import contents

SURELY_JSON = 2**20  # text that is JSON for this long is not tried as Python

# The oldest protocols have no mark, but begin with a container or a class, or end with a stop.
PICKLE = rb"(?s)\x80[\x02-\x05]|\([dl]p\d|[}\]]q[\0\1]|c[\w.]+\n\w+\n[pq]|[(VXIKFG].*[\0-\x1f]\.\Z"


def read_file(path: PathLike, trust: bool = False, encoding: str | None = None) -> Any:
    """The model in a file, or an object that may be one. ``-`` is standard input."""
    data = contents(path)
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
        return json.loads(
            decode(data, encoding) if encoding else data, object_pairs_hook=checked_dict
        )
    except (RecursionError, ValueError) as error:
        if isinstance(error, json.JSONDecodeError) and error.pos > SURELY_JSON:
            raise ModelError(
                f"Line {error.lineno}, column {error.colno}: the JSON is cut off or damaged "
                f"({error.msg}). Copy or save the file again."
            ) from None
    return parse(decode(data, encoding))
