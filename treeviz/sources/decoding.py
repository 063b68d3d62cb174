"""Bytes to text."""

from treeviz.errors import DataError


def detect_encoding(data: bytes) -> tuple[str | None, float]:
    """The encoding, or None if the bytes are not text, and how sure that is, from 0 to 1."""
    import chardet

    usual = chardet.EncodingEra.MODERN_WEB  # DOS and Mac code pages fit any few bytes
    found = chardet.detect(data, encoding_era=usual, max_bytes=max(len(data), 1))
    return found["encoding"], found["confidence"]


def decode(data: bytes, encoding: str | None = None) -> str:
    """Decode in the given encoding, or else in the detected one. A byte order mark is dropped."""
    encoding = encoding or detect_encoding(data)[0]
    if encoding is None:
        raise DataError("The content is not text. Save it as UTF-8.")
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except (LookupError, UnicodeError) as error:
        raise DataError(
            f"The text cannot be read as {encoding} ({error}). Save it as UTF-8."
        ) from error
