"""From a file to its bytes, unpacked, and from bytes to text."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from math import inf
from pathlib import Path
from typing import Any, BinaryIO

from treeviz.errors import DataError, OptionError

PACKINGS: dict[Any, Any] = {b"\x1f\x8b": gzip, b"BZh": bz2, (b"\xfd7zX", b"]\0\0"): lzma}
UNREADABLE = OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile

# Any bytes fit a code page of one byte to a letter, so those are only rivals, never answers.
EAST_ASIAN = ["gb18030", "big5", "cp932", "euc_jp", "cp949"]
CANDIDATES = ["utf_8", "utf_16", "utf_32", *EAST_ASIAN, "cp1250", "cp1251", "cp1252"]
UNTIDY = 0.2  # the detector's own limit
LEAD = 0.05  # by which a reading must beat all others
NAME_IT = "Name the right one, such as gbk or cp1252, with --encoding (encoding= in Python)."


@contextmanager
def unpacked(file: Path | bytes) -> Iterator[tuple[BinaryIO, Callable[[], float]]]:
    """The content as a stream, and a function that gives the share of the file that is read."""
    with file.open("rb") if isinstance(file, Path) else io.BytesIO(file) as raw:
        start, size = raw.read(4), raw.seek(0, io.SEEK_END)
        zipped = zipfile.ZipFile(raw) if start == b"PK\3\4" and zipfile.is_zipfile(raw) else None
        raw.seek(0)
        stream = next((m.open(raw) for mark, m in PACKINGS.items() if start.startswith(mark)), raw)
        if zipped:  # a workbook or a skops file has several members, and stays as it is
            names = [n for n in zipped.namelist() if n[-1:] != "/" and "__MACOSX" not in n]
            stream = zipped.open(names[0]) if len(names) == 1 and names != ["schema.json"] else raw
        yield stream, lambda: raw.tell() / size


def encoding_of(data: bytes, given: str | None = None) -> str:
    """The given encoding, or else the one that the detector is sure of."""
    if given is not None:
        try:
            "".encode(given)
        except (LookupError, ValueError):
            raise OptionError(f"There is no encoding {given!r}. Try gbk or cp1252.") from None
        return given
    from charset_normalizer import from_bytes

    # Tables and trees are mostly signs, so UTF-8 must not be thrown out for looking untidy.
    found = from_bytes(data, threshold=inf, cp_isolation=CANDIDATES, preemptive_behaviour=False)
    scores = [each.coherence / 4 - each.chaos for each in found]
    sure = [each for each in found if each.bom or each.encoding == "utf_8"] or [
        each
        for each, score in zip(found, scores, strict=True)
        if each.encoding in EAST_ASIAN
        and (each.coherence or each.encoding == "gb18030")  # rare Chinese passes for the others
        and each.chaos < UNTIDY
        and sum(other > score - LEAD for other in scores) == 1
    ]
    if sure:
        return sure[0].encoding
    raise DataError(f"The file is not text, or its encoding is unclear. {NAME_IT}")


def decode(data: bytes, encoding: str | None = None) -> str:
    """A byte order mark is dropped."""
    encoding = encoding_of(data, encoding)
    with suppress(UnicodeError):
        if "\0" not in (text := data.decode(encoding)):
            return text.removeprefix("\ufeff")
    raise DataError(f"The file is not text in {encoding}. {NAME_IT}")
