"""The declared options as flags, spelt with dashes."""

import functools
from collections.abc import Callable
from typing import Any

import click

from treeviz.errors import OptionError
from treeviz.options import OPTIONS, check

Command = Callable[..., None]
LOOK = (
    "tree language style theme orientation align_leaves max_leaves max_depth root path_only show "
    "colors font title"
)


def comma_list(ctx: click.Context, param: click.Parameter, text: str | None) -> list[str] | None:
    return None if text is None else [part.strip() for part in text.replace("，", ",").split(",")]


def pairs(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> Any:
    """An empty value is a missing one."""
    if bare := [text for text in texts if "=" not in text]:
        raise OptionError(f"{param.opts[0]} {bare[0]!r} has no '='. Write it as NAME=VALUE.")
    parts = (text.partition("=") for text in texts)
    return {name.strip(): value.strip() or None for name, _, value in parts} or None


def _number(ctx: click.Context, param: click.Parameter, text: str | None) -> Any:
    """A whole number, "none", or for --tree also ROUND,CLASS."""
    if text is None or text.lower() in ("none", "all"):
        return text and _NO_LIMIT
    first, comma, second = text.partition(",")
    number = click.INT(first, param, ctx)
    return (number, second.strip()) if comma else number


_NO_LIMIT = object()
_SETTINGS: dict[str, dict[str, Any]] = {
    "flag": {"is_flag": True},
    "number": {"type": float, "metavar": "NUMBER"},
    "whole": {"callback": _number, "metavar": "N"},
    "member": {"callback": _number, "metavar": "N"},
    "list": {"callback": comma_list, "metavar": "A,B,…"},
    "limits": {"type": (float, float), "metavar": "LOW HIGH"},
    "pairs": {"callback": pairs, "metavar": "NAME=VALUE", "multiple": True},
}


def flags(names: str, into: str, without: str = "") -> Callable[[Command], Command]:
    """Add these flags. The command gets those that were given, checked, as the dict ``into``."""
    wanted = [name for name in names.split() if name not in without.split()]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gathering(**arguments: Any) -> None:
            given = {name: own for name in wanted if (own := arguments.pop(name)) is not None}
            given = {n: None if own is _NO_LIMIT else check(n, own) for n, own in given.items()}
            command(**arguments, **{into: given})

        decorated: Command = gathering
        for name in reversed(wanted):
            kind, help, allowed = OPTIONS[name]
            settings = (
                {"metavar": f"[{'|'.join(allowed)}]"}
                if kind == "choice"
                else _SETTINGS.get(kind, {})
            )
            flag = "--" + name.replace("_", "-")
            decorated = click.option(flag, default=None, help=help, **settings)(decorated)
        return decorated

    return decorate
