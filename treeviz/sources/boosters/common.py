"""What the three libraries' readers share."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from treeviz.errors import ModelError
from treeviz.model import About, Combining, Ensemble, Schema, Shape, Splits, Target, Tree
from treeviz.model.arrays import Floats, Ints
from treeviz.model.labels import Label, as_label
from treeviz.model.notes import Note

MAX_COLUMNS = 2_000_000

Children = Callable[[Any], Sequence[Any]]


class MemberNodes(NamedTuple):
    """One member's columns, in preorder."""

    shape: Shape
    splits: Splits
    value: Floats  # only the leaves' entries are used
    ids: Ints
    statistics: dict[str, Floats]  # NaN where the library has none
    notes: tuple[Note, ...] = ()


class Wrapper(NamedTuple):
    """What a scikit-learn wrapper knows and its booster does not."""

    name: str
    classes: tuple[Label, ...] | None

    @classmethod
    def of(cls, estimator: Any) -> "Wrapper":
        classes = getattr(estimator, "classes_", None)
        labels = None if classes is None else tuple(map(as_label, classes))
        return cls(type(estimator).__name__, labels)


def link_of(objective: str, links: dict[str, str]) -> str | None:
    """An objective's link, from each link's objectives."""
    return next((link for link, names in links.items() if objective in names.split()), None)


def require(condition: Any, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def not_a_fitted_booster(source: Any) -> ModelError:
    return ModelError(
        f"This {type(source).__name__} is not a fitted booster. "
        "Pass a model on which fit has been called, or the one that train returns."
    )


def bounded(count: Any, what: str) -> int:
    """A size that the file merely states, checked before anything that large is made."""
    if not 0 <= int(count) <= MAX_COLUMNS:
        raise ModelError(
            f"The booster claims {int(count):,} {what}, and treeviz's limit is {MAX_COLUMNS:,}. "
            "If the file is damaged, save the model again from its library."
        )
    return int(count)


def under(*keys: str) -> Children:
    """The children of nodes that keep one under each of these keys."""
    return lambda node: [node[key] for key in keys] if keys[0] in node else []


def preorder(root: Any, children: Children) -> Iterator[tuple[Any, int]]:
    """Nested nodes, each with its parent's position. Those from a pickle may form a cycle."""
    seen: set[int] = set()
    stack = [(root, -1)]
    while stack:
        node, parent = stack.pop()
        require(id(node) not in seen, "a node is reached twice")
        yield node, parent
        stack += [(child, len(seen)) for child in reversed(children(node))]
        seen.add(id(node))


def flattened(root: Any, children: Children) -> tuple[Shape, Sequence[Any]]:
    nodes, parents = zip(*preorder(root, children), strict=True)
    return Shape(parents), nodes


def gathered(nodes: Sequence[dict[str, Any]], key: str) -> Floats:
    return np.array([node.get(key, np.nan) for node in nodes], np.float64)


def targets_of(width: int, classes: Sequence[Label] | None, per_output: bool) -> tuple[Target, ...]:
    """Numbers, one class for all the outputs, or ``per_output`` a yes or a no."""
    if classes is None:
        return (Target(),) * width
    if per_output and width > 1:
        return (Target(classes=(0, 1)),) * width
    require(len(classes) == max(width, 2), "its classes do not match its outputs")
    return (Target(classes=tuple(classes)),)


def ensemble(
    source: str,
    schema: Schema,
    targets: tuple[Target, ...],
    rule: Combining,
    nodes_of: Callable[[int], MemberNodes],
) -> Ensemble:
    """An ensemble that calls ``nodes_of`` when a member is first asked for."""
    if not rule.weights:
        raise ModelError(f"The {source} has no trees. Fit it for at least one round.")
    require(set(rule.columns or ()) <= set(range(len(rule.base))), "a tree feeds no output")
    require(np.isfinite([*rule.base, *rule.weights, rule.scale]).all(), "a score is not finite")
    for each in rule.columns, rule.rounds:
        require(each is None or len(each) == len(rule.weights), "its trees are miscounted")
    width = 1 if rule.columns else len(rule.base)

    def convert(at: int) -> Tree:
        shape, splits, value, ids, statistics, notes = nodes_of(at)
        value = np.where(shape.is_leaf[:, None], value.reshape(len(shape), width), np.nan)
        require(not np.isinf(value).any(), "a leaf is infinite")
        if "gain" in statistics:
            statistics["gain"] = np.where(shape.is_leaf, np.nan, statistics["gain"])
        known: Any = {name: own for name, own in statistics.items() if not np.isnan(own).all()}
        about = About(source, leaves="margin", notes=notes)
        return Tree(schema, (Target(),) * width, shape, splits, value, ids, about=about, **known)

    return Ensemble(schema, targets, rule, convert, source)
