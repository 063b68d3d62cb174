"""Containers made from untrusted text or pickles."""

from collections.abc import Iterable
from typing import Any


def checked_keys(keys: Iterable[Any]) -> list[Any]:
    """Hashing recurses through tuples without a guard, so deep ones would end the process."""
    keys = list(keys)
    inner = (part for key in keys if isinstance(key, tuple) for part in key)
    if any(isinstance(part, tuple) for own in inner if isinstance(own, tuple) for part in own):
        raise ValueError("a key nests too deeply")
    return keys


def as_dict(items: Any = ()) -> dict[Any, Any]:
    if not isinstance(items, dict):
        checked_keys(key for key, _ in items)
    return dict(items)


CONTAINERS: dict[str, Any] = {
    "dict": as_dict,
    "OrderedDict": as_dict,
    "Counter": as_dict,
    "defaultdict": lambda factory=None, items=(): as_dict(items),
    "set": lambda items=(): set(checked_keys(items)),
    "frozenset": lambda items=(): frozenset(checked_keys(items)),
}
