"""Files of Python objects: pickle, joblib and skops."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from treeviz.errors import ModelError, TreevizError, listed
from treeviz.sources.files.unpickling import NeedsTrust, PlainUnpickler

TRUST = "If you trust whoever made it, pass trust=True (--trust)."
# What a skops file may hold untrusted, beyond what skops itself allows.
# Each only holds figures or does arithmetic. skops leaves out the first two for their indices.
HARMLESS = re.compile(
    r"""sklearn\.tree\._tree\.Tree
    | sklearn\.ensemble\._hist_gradient_boosting\.predictor\.TreePredictor
    | sklearn\.compose\._column_transformer\.(make_column_selector|_RemainderColsList)
    | sklearn\.feature_selection\._univariate_selection\.(f_classif|f_regression|chi2)
    | sklearn\.metrics\._scorer\._(Passthrough|Curve)?Scorer
    | sklearn\.calibration\._(CalibratedClassifier|SigmoidCalibration|TemperatureScaling)
    | sklearn\.metrics\._(classification|ranking|regression)\.[a-z]\w+_(score|error|loss)
    | sklearn\.model_selection\._split\.[A-Z]\w*(Fold|Split)
    | sklearn\.utils\.validation\.check_array
    | sklearn\.utils\._metadata_requests\.(Method)?MetadataRequest
    | numpy\.dtype""",
    re.VERBOSE,
)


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
        _check_indices(model)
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


def _check_indices(model: Any) -> None:
    """scikit-learn follows a tree's indices unchecked, as when a selector asks for importances."""
    for part in _parts(model):
        if type(part).__module__ == "sklearn.tree._tree":
            _require(0 < part.node_count <= part.capacity)  # the arrays are views of that length
            left, right = part.children_left, part.children_right
            _check_splits(left != -1, left, right, part.feature, part.n_features)
        for round_ in getattr(part, "_predictors", ()):
            for predictor in round_:
                nodes = predictor.nodes
                links = nodes["left"], nodes["right"], nodes["feature_idx"]
                _check_splits(nodes["is_leaf"] == 0, *links, part.n_features_in_)
                sets = nodes["bitset_idx"][nodes["is_categorical"] > nodes["is_leaf"]]
                _require((sets < len(predictor.raw_left_cat_bitsets)).all())


def _check_splits(is_split: Any, left: Any, right: Any, feature: Any, n_features: int) -> None:
    own = np.arange(len(left))
    fits = (own < np.minimum(left, right)) & (np.maximum(left, right) < len(own))
    _require((fits & (feature >= 0) & (feature < n_features))[is_split].all())


def _require(holds: Any) -> None:
    if not holds:
        raise ModelError(
            "A tree in the file refers to a node, feature or category that it lacks. "
            "Save the model again."
        )


def _parts(whole: Any) -> Iterator[Any]:
    """Every object inside another, once."""
    seen, waiting = set(), [whole]
    while waiting:
        part = waiting.pop()
        if id(part) in seen or isinstance(part, str | int | float | type):
            continue
        seen.add(id(part))
        yield part
        if isinstance(part, dict):
            waiting += *part, *part.values()
        elif isinstance(part, list | tuple | set):
            waiting += part
        elif isinstance(part, np.ndarray) and part.dtype == object:
            waiting += part.flat
        waiting += getattr(part, "__dict__", {}).values()
