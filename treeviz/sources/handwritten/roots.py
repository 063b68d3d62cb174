"""Finding the root in what was passed, and telling which family of shapes it belongs to."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from treeviz.errors import ModelError
from treeviz.sources.handwritten.drafts import is_scalar, shown
from treeviz.sources.handwritten.fields import fields_of, names_of, roles_of
from treeviz.sources.handwritten.nested import is_pair


def root_of(source: Any) -> Any:
    """The source itself, or the tree that it holds if it is a model around one."""
    is_list = type(source) in (list, tuple) and len(source) > 0 and not is_pair(source)
    if is_list or isinstance(source, bytes | np.ndarray):
        raise ModelError(
            f"The source is {shown(source)}, which is not a tree. "
            "Pass one nested dict, root node, fitted model or file name."
        )
    fields = fields_of(source)
    if is_scalar(source) or fields.keys() & {"left", "right", "feature"}:
        return source
    names = [name for name in ("root", "tree_", "tree") if name in names_of(source)]
    if isinstance(source, Mapping):
        return next((source[name] for name in names if _is_whole_tree(source[name])), source)
    held = [getattr(source, name, None) for name in names]
    for own in held:
        if (
            own is not None
            and not isinstance(own, bool)
            and not (isinstance(own, dict) and not own)
        ):
            return own
    if names and not fields.keys() & {"label", "prediction", "value", "counts"}:
        raise ModelError(f"The {type(source).__name__} has an empty {names[0]}. Fit it first.")
    return source


def _is_whole_tree(held: Any) -> bool:
    """Whether a dict's "tree" is one, rather than the branches of a feature with that name."""
    if not isinstance(held, Mapping):
        return is_pair(held)
    is_one_split = len(held) == 1 and isinstance(next(iter(held.values())), Mapping | list)
    return is_one_split or _is_split(held)


def has_named_fields(root: Any) -> bool:
    if isinstance(root, Mapping):
        has_branches = any(isinstance(own, Mapping | list | tuple) for own in root.values())
        return _is_split(root) or not has_branches
    return not is_pair(root)


def _is_split(node: Mapping[Any, Any]) -> bool:
    roles, fields = roles_of(node), fields_of(node)
    scalars = {role for role, field in fields.items() if is_scalar(field.value)}
    says_what = bool(scalars & {"feature", "name", "label", "question"})
    if {"left", "right"} <= roles:
        return says_what or bool(fields.keys() & {"question", "threshold", "value", "counts"})
    return says_what and bool(roles & {"left", "right", "children"})
