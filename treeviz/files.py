"""Writing files so that a failure loses nothing."""

import errno
import os
import shutil
from contextlib import suppress
from pathlib import Path

from treeviz.errors import OutputError

PathLike = str | os.PathLike[str]


def unwritable(place: PathLike, error: OSError) -> OutputError:
    remedy = "Name a file in a folder that exists and that you may write to."
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        remedy = "Free some space, or write to another disk."
    elif error.errno == errno.EPIPE:
        remedy = "Its reader stopped early; write to a file to keep it all."
    return OutputError(f"{place}: cannot be written ({error.strerror}). {remedy}")


def write_atomically(path: PathLike, content: bytes | str) -> None:
    """Replace the file in one step, keeping its permissions and any link that points to it."""
    data = content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content
    given = Path(path).expanduser()
    target = Path(os.path.realpath(given))
    draft = target.parent / f".treeviz-{os.urandom(6).hex()}"
    try:
        if given.exists() and not given.is_file():  # a pipe or a device must not be replaced
            given.write_bytes(data)
            return
        draft.write_bytes(data)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise unwritable(path, error) from error
    finally:
        with suppress(OSError):
            draft.unlink()
