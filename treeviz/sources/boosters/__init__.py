"""XGBoost, LightGBM and CatBoost, live or saved. No library is needed to read its files.

Every file is offered to this module first, so a reader is imported only once its mark is seen.
"""

import re
import struct
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np

from treeviz.errors import ModelError, TreevizError
from treeviz.model import Ensemble, Model

_FAULTS = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, struct.error)
_TEXT = rb"(?:\xef\xbb\xbf)?\s*"
# How a file begins: the module and the function that read it.
_MARKS = {
    rb"CBM1": ("catboost_binary", "read_bytes"),
    rb"\{L\0": ("xgboost", "read_ubj"),
    rb"binf": ("xgboost", "refuse_old_binary"),
    _TEXT + rb"tree\s+(?:version|num_class)=": ("lightgbm_files", "read_text"),
    _TEXT + rb"(?:booster\[0\]:\s+)?0:(?:\[.*\] yes=|leaf=)": ("xgboost_dump", "read_text"),
}
_LIVE = {"xgboost": "xgboost", "lightgbm": "lightgbm_files", "catboost": "catboost_binary"}


def read(source: Any) -> Model:
    """A library's own booster, or its scikit-learn wrapper."""
    libraries = (kind.__module__.partition(".")[0] for kind in type(source).__mro__)
    return _run(next(_LIVE[name] for name in libraries if name in _LIVE), "read_live", source)


def read_bytes(data: bytes) -> Model | None:
    """A booster's binary or text file, or None if the content is anything else."""
    for mark, reader in _MARKS.items():
        if re.match(mark, data):
            return _run(*reader, data)
    return None


def read_document(document: Any) -> Model | None:
    """A booster's parsed JSON, or None if the document is anything else."""
    if isinstance(document, list) and document and _has(document[0], "nodeid"):
        is_dump = _has(document[0], "yes") or _has(document[0], "leaf")
        return _run("xgboost_dump", "read_document", document) if is_dump else None
    if _has(document, "learner") and _has(document["learner"], "gradient_booster"):
        return _run("xgboost", "read_document", document)
    if _has(document, "tree_info") and _has(document, "max_feature_idx"):
        return _run("lightgbm_files", "read_dump", document)
    if _has(document, "features_info") and {"oblivious_trees", "trees"} & document.keys():
        return _run("catboost_json", "read_document", document)
    return None


def _has(document: Any, key: str) -> bool:
    return isinstance(document, dict) and key in document


def _run(module: str, function: str, source: Any) -> Ensemble:
    """Readers take their input at its word, and whatever that trips over is reported here."""

    def reported(place: str, action: Callable[[Any], Any], given: Any) -> Any:
        try:
            with np.errstate(all="ignore"):
                return action(given)
        except TreevizError:
            raise
        except _FAULTS as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
            cause = " ".join(cause.split())[:120]
            raise ModelError(
                f"treeviz cannot read this {type(source).__name__} ({cause}). "
                "Its library may be newer than treeviz, so upgrade treeviz."
                if function == "read_live"
                else f"{place} is damaged or incomplete ({cause}). "
                "Save the model again from its library."
            ) from error

    reader = getattr(import_module(f"{__name__}.{module}"), function)
    model: Ensemble = reported("The booster", reader, source)
    return replace(
        model, convert=lambda at: reported(f"Tree {at} of the {model.source}", model.convert, at)
    )
