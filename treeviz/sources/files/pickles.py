"""Files of Python objects: pickle, joblib and skops."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from treeviz.errors import ModelError, TreevizError, listed
from treeviz.sources.files.unpickling import NeedsTrust, PlainUnpickler
from treeviz.sources.files.vetting import HARMLESS, check_indices

TRUST = "If you trust whoever made it, pass trust=True (--trust)."


def read_pickle(data: bytes, trust: bool, encoding: str | None = None) -> Any:
    if data.startswith((b"(dp0\r\n", b"(dp1\r\n")):  # Python 2 on Windows, in text mode
        data = data.replace(b"\r\n", b"\n")
    with _reported("pickle"):
        try:
            return PlainUnpickler(data, trust, encoding).load()
        except NeedsTrust as needed:
            if not trust:
                raise ModelError(
                    f"Opening this pickle would run code ({str(needed)[:80]!r}), and a pickle's "
                    f"code can do anything. {TRUST}"
                ) from None
        import joblib

        return joblib.load(io.BytesIO(data))


def read_skops(data: bytes, trust: bool) -> Any:
    if b"schema.json" not in data:
        raise ModelError("This is a zip archive, not a model. Unpack it, and name the model in it.")
    try:
        import skops.io
    except ImportError:
        raise ModelError("A skops file needs the skops package. Run: pip install skops") from None
    with _reported("skops file"):
        untrusted = skops.io.get_untrusted_types(data=data)
        doubtful = [name for name in untrusted if not HARMLESS.fullmatch(name)]
        if doubtful and not trust:
            raise ModelError(
                f"The file holds types that skops does not trust: {listed(doubtful)}. {TRUST}"
            )
        model = skops.io.loads(data, trusted=untrusted)
        check_indices(model)
        return model


@contextmanager
def _reported(kind: str) -> Iterator[None]:
    """Loading objects can raise anything."""
    try:
        yield
    except TreevizError:
        raise
    except ModuleNotFoundError as error:
        raise ModelError(
            f"The {kind} needs the module {error.name!r}. Install it, or put it on PYTHONPATH."
        ) from error
    except Exception as error:
        cause = " ".join(f"{type(error).__name__} {str(error)[:200]}".split())
        raise ModelError(
            f"The {kind} is cut off, is damaged, or needs the program that wrote it ({cause}). "
            "In that program, run treeviz.load(model).save('model.json')."
        ) from error
