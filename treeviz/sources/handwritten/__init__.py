"""Trees that people's own programs make: nested dicts and node objects."""

from collections.abc import Mapping
from inspect import signature
from typing import Any

import numpy as np

from treeviz.errors import ModelError, OptionError, check_choice, checking_options, listed
from treeviz.model import Tree
from treeviz.sources.handwritten.assembly import assemble, walk
from treeviz.sources.handwritten.conditions import finder_for, is_links
from treeviz.sources.handwritten.fields import Accessor, GivenFields, fields_of, names_of, roles_of
from treeviz.sources.handwritten.nodes import Draft, is_pair, read_nested, read_node
from treeviz.sources.handwritten.values import is_scalar, shown

COMPARISONS = ("<", "<=", ">", ">=", "==", "true", "false")


def read(
    source: Any, *, left_when: str | None = None, fields: Mapping[str, Accessor] | None = None
) -> Tree:
    _check_comparison(left_when)
    if not isinstance(fields, Mapping | None):
        raise OptionError(f"fields is {fields!r}. Give a mapping, such as {{'feature': 'asks'}}.")
    given, roles = dict(fields or {}), [*signature(from_nodes).parameters][:-1]
    if strange := [role for role in given if role not in roles]:
        raise OptionError(f"fields has no role {strange[0]!r}. Choose from {listed(roles, 20)}.")
    root = _root_of(source) if (path := given.pop("root", None)) is None else _held(source, path)
    if given:
        return from_nodes(root, **given, left_when=left_when)
    # The root settles the shape, so that a feature may be called "value" or "children".
    is_named = _has_named_fields(root)
    find = finder_for(root)

    def draft_of(node: Any) -> Draft:
        nested = None if is_named else read_nested(node)
        return nested or read_node(node, find(node), left_when, find)

    is_plain = is_scalar(root) or isinstance(root, Mapping) or type(root) in (list, tuple)
    return assemble(*walk(root, draft_of), "" if is_plain else type(source).__name__)


@checking_options()
def from_nodes(
    root: Any,
    *,
    feature: Accessor | None = None,
    threshold: Accessor | None = None,
    left: Accessor | None = None,
    right: Accessor | None = None,
    children: Accessor | None = None,
    edge: Accessor | None = None,
    subtree: Accessor | None = None,
    prediction: Accessor | None = None,
    counts: Accessor | None = None,
    rows: Accessor | None = None,
    impurity: Accessor | None = None,
    gain: Accessor | None = None,
    left_when: str | None = None,
) -> Tree:
    """Read nodes of any class. Each option is a field's name, or a function of a node.

    A node has ``left`` and ``right``, or ``children``: a mapping from category to child, or a
    list of children that each give their ``edge``, and their ``subtree`` if they are only
    branches. A node without children is a leaf. Fields that are not given are looked for under
    their usual names.
    """
    given = GivenFields(**{k: own for k, own in locals().items() if k not in ("root", "left_when")})
    _check_comparison(left_when)
    try:
        drafts, order, parent = walk(root, lambda at: read_node(at, given(at), left_when, given))
    except ModelError:  # a misspelt child is the likelier cause
        given.check_all_were_found(is_lone_leaf=False, among=("left", "right", "children"))
        raise
    given.check_all_were_found(is_lone_leaf=len(order) == 1)
    return assemble(drafts, order, parent, "")


def _check_comparison(left_when: str | None) -> None:
    if left_when is not None:
        check_choice("left_when", left_when, COMPARISONS)


def _held(source: Any, path: Accessor) -> Any:
    find = GivenFields(root=path)
    held = find(source).get("root")
    find.check_all_were_found(is_lone_leaf=False)
    return held


def _root_of(source: Any) -> Any:
    """The source itself, or the tree that it holds if it is a model around one."""
    is_list = type(source) in (list, tuple) and len(source) > 0 and not is_pair(source)
    if (is_list and not is_links(source)) or isinstance(source, bytes | np.ndarray):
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
    for held in (getattr(source, name, None) for name in names):
        if not isinstance(held, bool | None) and (not isinstance(held, dict) or held):
            return held
    if names and not fields.keys() & {"label", "prediction", "value", "counts"}:
        raise ModelError(f"The {type(source).__name__} has an empty {names[0]}. Fit it first.")
    return source


def _is_whole_tree(held: Any) -> bool:
    """Whether a dict's "tree" is one, rather than the branches of a feature with that name."""
    if not isinstance(held, Mapping):
        return is_pair(held)
    is_one_split = len(held) == 1 and isinstance(next(iter(held.values())), Mapping | list)
    return is_one_split or _is_split(held)


def _has_named_fields(root: Any) -> bool:
    if isinstance(root, Mapping):
        has_branches = any(isinstance(own, Mapping | list | tuple) for own in root.values())
        return _is_split(root) or not has_branches
    return not is_pair(root)


def _is_split(node: Mapping[Any, Any]) -> bool:
    roles, fields = roles_of(node), fields_of(node)
    scalars = {role for role, value in fields.items() if is_scalar(value)}
    says_what = bool(scalars & {"feature", "name", "label", "question", "condition"})
    if {"left", "right"} <= roles:
        return says_what or bool(fields.keys() & {"question", "threshold", "value", "counts"})
    return says_what and bool(roles & {"left", "right", "children"})
