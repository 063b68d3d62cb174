"""Choosing the reader for a source."""

import os
from importlib import import_module
from typing import Any

import numpy as np

from treeviz.errors import ModelError, checking_options
from treeviz.memory import collector_paused
from treeviz.model import Ensemble, Model, Tree
from treeviz.model.schema import Names
from treeviz.sources.boosters import read_document as read_booster_document

# A library's objects are known by the module of one of their classes, so it is never imported.
# Boosters come first, as their wrappers also derive from scikit-learn's classes.
READERS = {
    "xgboost": "treeviz.sources.boosters",
    "lightgbm": "treeviz.sources.boosters",
    "catboost": "treeviz.sources.boosters",
    "pyspark": "treeviz.sources.spark",
    "sklearn": "treeviz.sources.scikit",
}


@checking_options()
def load(
    source: Any,
    *,
    feature_names: Names | None = None,
    class_names: Names | None = None,
    left_when: str | None = None,
    trust: bool = False,
    encoding: str | None = None,
) -> Model:
    """Read a nested dict, a node object, a fitted model or a file as a Tree or an Ensemble.

    ``left_when`` ("<", "<=", ">", ">=" or "==") says which rows go to the first child, where a
    hand-written tree does not. ``trust`` allows a pickle that runs code when it is opened.
    ``encoding`` is that of a file of text.
    """
    with collector_paused():
        if isinstance(source, str | os.PathLike):
            from treeviz.sources.files import opening, read_file

            with opening.named_in_errors(source):
                model = read_object(read_file(source, trust, encoding), left_when=left_when)
        else:
            model = read_object(source, left_when=left_when)
    if feature_names is None and class_names is None:
        return model
    return model.renamed(feature_names, class_names)


def read_object(source: Any, *, left_when: str | None = None) -> Model:
    if isinstance(source, Tree | Ensemble):
        return source
    if isinstance(getattr(source, "tree_", None), Tree):  # fitted by treeviz's own builder
        return read_object(source.tree_)
    if hasattr(source, "__array__") and np.ndim(source) == 2:
        raise ModelError(
            f"This {type(source).__name__} is a table, not a tree. Fit one first, "
            "as with tv.TreeClassifier().fit(X, y), and pass that."
        )
    libraries = {kind.__module__.partition(".")[0] for kind in type(source).__mro__}
    if _is_homemade(source):
        libraries.discard("sklearn")
    for library, reader in READERS.items():
        if library in libraries:
            model: Model = import_module(reader).read(source)
            return model
    if (dumped := read_booster_document(source)) is not None:
        return dumped
    from treeviz.sources.handwritten import read

    return read(source, left_when=left_when)


def _is_homemade(source: Any) -> bool:
    """Whether this is someone's own tree, which takes only its manners from scikit-learn."""
    modules = [kind.__module__.split(".")[:2] for kind in type(source).__mro__]
    is_borrowed = all(
        module[1:] in (["base"], ["utils"]) for module in modules if module[0] == "sklearn"
    )
    return is_borrowed and any(hasattr(source, name) for name in ("root", "tree", "tree_"))
