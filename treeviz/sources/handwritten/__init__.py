"""Trees that people's own programs make: nested dicts and node objects."""

from collections.abc import Mapping
from typing import Any

from treeviz.errors import check_choice, checking_options
from treeviz.model import Tree
from treeviz.sources.handwritten.assembly import assemble
from treeviz.sources.handwritten.drafts import Draft, is_scalar
from treeviz.sources.handwritten.fields import Accessor, GivenFields, fields_of
from treeviz.sources.handwritten.nested import read_nested
from treeviz.sources.handwritten.nodes import read_node
from treeviz.sources.handwritten.roots import has_named_fields, root_of
from treeviz.sources.handwritten.walk import walk

COMPARISONS = ("<", "<=", ">", ">=", "==")

__all__ = ["from_nodes", "read"]


def read(source: Any, *, left_when: str | None = None) -> Tree:
    _check_comparison(left_when)
    root = root_of(source)

    def named(node: Any) -> Draft:
        return read_node(node, fields_of(node), left_when)

    def nested(node: Any) -> Draft:
        return read_nested(node) or named(node)

    # The root settles the shape, so that a feature may be called "value" or "children".
    is_named = has_named_fields(root)
    is_plain = is_scalar(root) or isinstance(root, Mapping) or type(root) in (list, tuple)
    name = "" if is_plain else type(source).__name__
    return assemble(walk(root, named if is_named else nested), name)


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
    prediction: Accessor | None = None,
    counts: Accessor | None = None,
    rows: Accessor | None = None,
    impurity: Accessor | None = None,
    gain: Accessor | None = None,
    left_when: str | None = None,
) -> Tree:
    """Read nodes of any class. Each option is a field's name, or a function of a node.

    A node has ``left`` and ``right``, or ``children``: a mapping from category to child, or a
    list of children that each give their ``edge``. A node without children is a leaf. Fields
    that are not given are looked for under their usual names.
    """
    _check_comparison(left_when)
    given = GivenFields(
        feature=feature,
        threshold=threshold,
        left=left,
        right=right,
        children=children,
        edge=edge,
        prediction=prediction,
        counts=counts,
        rows=rows,
        impurity=impurity,
        gain=gain,
    )
    walked = walk(root, lambda node: read_node(node, given(node), left_when, given))
    given.check_all_were_found(is_lone_leaf=len(walked.order) == 1)
    return assemble(walked, "")


def _check_comparison(left_when: str | None) -> None:
    if left_when is not None:
        check_choice("left_when", left_when, COMPARISONS)
