"""Bytes to text."""

from contextlib import suppress
from math import inf

from treeviz.errors import DataError, OptionError

# Any bytes fit a code page of one byte to a letter, so those are only rivals, never answers.
EAST_ASIAN = ["gb18030", "big5", "cp932", "euc_jp", "cp949"]
CANDIDATES = ["utf_8", "utf_16", "utf_32", *EAST_ASIAN, "cp1250", "cp1251", "cp1252"]
UNTIDY = 0.2  # the detector's own limit
LEAD = 0.05  # by which a reading must beat all others
NAME_IT = "Name the right one, such as gbk or cp1252, with --encoding (encoding= in Python)."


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
