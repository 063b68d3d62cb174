"""Visiting a source's nodes without recursion, and only once where they are shared."""

from collections.abc import Callable
from typing import Any, NamedTuple

from treeviz.errors import ModelError
from treeviz.model.shape import check_size
from treeviz.sources.handwritten.drafts import Draft, NodeFault, shown


class Walked(NamedTuple):
    drafts: list[Draft]  # one for each different node
    order: list[int]  # the draft of each node of the tree, in preorder
    parent: list[int]


def walk(root: Any, read: Callable[[Any], Draft]) -> Walked:
    drafts, children = _read_all(root, read)
    order: list[int] = []
    parent: list[int] = []
    stack = [(0, -1)]
    while stack:
        draft, above = stack.pop()
        if children[draft]:
            here = len(order)
            stack += [(child, here) for child in reversed(children[draft])]
        order.append(draft)
        parent.append(above)
    return Walked(drafts, order, parent)


def _read_all(root: Any, read: Callable[[Any], Draft]) -> tuple[list[Draft], list[list[int]]]:
    """Each different node and its children. The size is known before any sharing is undone."""
    drafts: list[Draft] = []
    children: list[list[int]] = []
    sizes: list[int] = []  # 0 until the whole subtree is read
    known: dict[int, int] = {}  # by identity; the drafts keep the nodes alive
    path: list[int] = []

    def enter(node: Any) -> int:
        at = known.setdefault(id(node), len(drafts))
        if at < len(drafts) and not sizes[at]:
            raise NodeFault(
                "leads back to a node above it, so the tree is a cycle. Remove that link."
            )
        if at == len(drafts):
            drafts.append(read(node))
            children.append([])
            sizes.append(0 if drafts[at].branches else 1)
            if not sizes[at]:
                path.append(at)
        return at

    n_nodes = 1
    try:
        enter(root)
        while path:
            own, branches = children[path[-1]], drafts[path[-1]].branches
            if len(own) < len(branches):
                own.append(enter(branches[len(own)].node))
                n_nodes += sizes[own[-1]] or 1
                check_size(n_nodes, len(path))
            else:
                sizes[path.pop()] = 1 + sum(sizes[child] for child in own)
    except NodeFault as fault:
        # The last node on the path has yet to list the child that failed.
        taken = [drafts[at].branches[len(children[at]) - (at != path[-1])] for at in path]
        raise ModelError(f"{_place([key for b in taken for key in b.keys])} {fault}") from None
    return drafts, children


def _place(keys: list[Any]) -> str:
    steps = [shown(key) for key in (keys if len(keys) <= 10 else keys[:4] + keys[-4:])]
    if len(keys) > 10:
        steps.insert(4, f"({len(keys) - 8:,} more)")
    return f"The node at {' → '.join(steps)}" if keys else "The tree"
