"""Finding a node's fields under the many names that people give them."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any

from treeviz.errors import OptionError
from treeviz.sources.handwritten.values import is_scalar, unwrapped

Accessor = str | Callable[[Any], Any]

# Each role's names, the most telling first. "value", "label", "leaf" and "name" are roles of
# their own, as their meaning depends on what else the node has.
NAMES = {
    "feature": "feature_name feature feature_i feature_idx feature_index feature_id split_feature "
    "best_feature column_index column col attribute attr axis spInd index",
    "threshold": "threshold split_value split_point split spVal",
    "question": "question",
    "left": "left left_child left_branch tree_left true_branch tb",
    "right": "right right_child right_branch tree_right false_branch fb",
    "children": "children branches subtrees subtree attr_down nodes node tree child",
    "edge": "edge feature_value attribute_value attr_value",
    "edge threshold": "splitevalue",
    "prediction": "prediction leaf_value predicted_class leaf_class class_name class_label class "
    "outcome result",
    "default": "default_value default_class default majority_class majority",
    "counts": "counts class_counts num_samples_per_class predictions results",
    "share": "prob",
    "rows": "n_samples num_samples n_node_samples samples rows",
    "impurity": "gini entropy mse variance impurity",
    "gain": "gain info_gain information_gain",
    "is leaf": "is_leaf",
    "root": "root tree_",
    **{name: name for name in ("value", "label", "leaf", "name", "condition")},
}
TRANSLATIONS = {"熵": "entropy", "信息熵": "entropy", "信息增益": "gain", "样本数": "samples"}
TRANSLATIONS |= dict.fromkeys(("基尼", "基尼值", "基尼指数", "基尼系数"), "gini")
STATISTIC_ROLES = {"impurity", "gain", "rows"}
SPLIT_ROLES = {"feature", "threshold", "left", "right", "children", "edge", "subtree"}


class Fields(dict[str, Any]):
    """A node's values by role. A field that holds None is left out."""

    __slots__ = ("names",)

    def __init__(self, found: Iterable[tuple[str, str, Any]]) -> None:
        self.names: dict[str, str] = {}  # what the node calls each
        for role, name, value in found:
            if value is not None:
                self[role], self.names[role] = unwrapped(value), name


def plain_name(name: str) -> str:
    """trueBranch is true_branch, and "Gini =" is gini. But tree_ is not tree."""
    name = name.strip().rstrip(" =＝:：").lower()
    name = name[:-1].replace("_", "").replace(" ", "") + name[-1:]
    return TRANSLATIONS.get(name, name)


_RANKED = [(name, role) for role, names in NAMES.items() for name in names.split()]
_ROLE_OF = {plain_name(name): (rank, role) for rank, (name, role) in enumerate(_RANKED)}


@lru_cache(1024)
def _roles(names: tuple[Any, ...]) -> list[tuple[str, str]]:
    """The known ones among these names, each with its role, the most telling last."""
    known = [name for name in names if isinstance(name, str) and plain_name(name) in _ROLE_OF]
    known.sort(key=lambda name: _ROLE_OF[plain_name(name)], reverse=True)
    return [(name, _ROLE_OF[plain_name(name)][1]) for name in known]


@lru_cache(1024)
def _declared(kind: Any) -> tuple[str, ...]:
    """Slots, properties and defaults, but not methods."""
    return tuple(n for n, _ in _roles(tuple(dir(kind))) if not callable(getattr(kind, n, None)))


def names_of(node: Any) -> tuple[Any, ...]:
    if isinstance(node, Mapping):
        return tuple(node)
    kind: Any = type(node)
    return (*getattr(node, "__dict__", ()), *_declared(kind))


def roles_of(node: Any) -> set[str]:
    """The roles for which a node has a field, even one that holds None."""
    return {role for _, role in _roles(names_of(node))}


def unknown_names(node: Any) -> list[str]:
    return [name for name in names_of(node) if isinstance(name, str) and not _roles((name,))]


def is_statistic(key: Any, value: Any) -> bool:
    """Whether this entry among a feature's branches is one such as ``"Entropy=": 0.88``."""
    has_sign = isinstance(key, str) and key.rstrip().endswith(("=", "＝", ":", "："))
    return has_sign and is_scalar(value) and bool(roles_of({key: value}) & STATISTIC_ROLES)


def fields_of(node: Any) -> Fields:
    known = () if is_scalar(node) else _roles(names_of(node))
    if known and isinstance(node, Mapping):
        return Fields([(role, name, node[name]) for name, role in known])
    return Fields([(role, name, getattr(node, name, None)) for name, role in known])


class GivenFields:
    """Finds fields where the user says that they are, and the rest under their usual names."""

    def __init__(self, **accessors: Accessor | None) -> None:
        self._accessors = {role: own for role, own in accessors.items() if own is not None}
        self._failures: dict[str, Exception] = {}
        self._found: set[str] = set()
        for role, own in self._accessors.items():
            if not isinstance(own, str) and not callable(own):
                raise OptionError(f"{role} is {own!r}. Give a field's name or a function.")

    def __call__(self, node: Any) -> Fields:
        usual = fields_of(node)
        found = [
            (role, name, usual[role])
            for role, name in usual.names.items()
            if role not in self._accessors and name not in self._accessors.values()
        ]
        for role, own in self._accessors.items():
            try:
                if isinstance(own, str):
                    found.append((role, own, reach(node, own)))
                else:
                    found.append((role, role, own(node)))
                self._found.add(role)
            except (AttributeError, LookupError, TypeError) as error:  # as on a leaf
                self._failures.setdefault(role, error)
        return Fields(found)

    def check_all_were_found(self, is_lone_leaf: bool, among: tuple[str, ...] = ()) -> None:
        """A misspelt name must not pass for a field that leaves lack."""
        excused = SPLIT_ROLES if is_lone_leaf and not self._found & SPLIT_ROLES else set()
        for role, error in self._failures.items():
            if role not in self._found and role not in excused and role in (among or [role]):
                raise OptionError(
                    f"{role} could not be read from any node ({type(error).__name__}: {error}). "
                    "Correct its name or function (--fields)."
                ) from error


def reach(node: Any, path: str) -> Any:
    """Follow ``test.0``: keys, attributes and positions."""
    for name in path.split("."):
        if isinstance(node, list | tuple) and name.isdecimal():
            node = node[int(name)]
        else:
            node = node[name] if isinstance(node, Mapping) else getattr(node, name)
    return node
