"""Every message gives the place, the cause and the remedy, on one line."""

import functools
import inspect
from collections.abc import Callable, Collection, Iterable
from itertools import islice
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


class TreevizError(Exception):
    """The base of every error that treeviz raises."""


class ModelError(TreevizError, ValueError):
    """The model cannot be read, or cannot do what was asked of it."""


class DataError(TreevizError, ValueError):
    """The rows or labels do not suit the model."""


class OptionError(TreevizError, ValueError):
    """An option has a value that cannot be used."""


class OutputError(TreevizError):
    """The result cannot be made or written."""


def listed(items: Iterable[object], most: int = 8) -> str:
    """Quote the first few items for a message."""
    first = [repr(item) for item in islice(items, most + 1)]
    return ", ".join(first[:most] + ["…"] * (len(first) > most))


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    if value not in list(choices):  # the value may be unhashable
        raise OptionError(f"{option} is {value!r}. Choose from {listed(choices)}.")


def checking_options(*passed_on_to: Callable[..., Any]) -> Callable[[Function], Function]:
    """Make an unknown keyword an OptionError. Those that these functions take are known too."""

    def decorate(function: Function) -> Function:
        each: list[Callable[..., Any]] = [function, *passed_on_to]
        taken = [p for own in each for p in inspect.signature(own).parameters.values()]
        known = {p.name for p in taken if p.kind is not p.VAR_KEYWORD}
        options = ", ".join(p.name for p in taken if p.default is not p.empty)

        @functools.wraps(function)
        def checked(*arguments: Any, **given: Any) -> Any:
            if unknown := [name for name in given if name not in known]:
                raise OptionError(f"There is no option {listed(unknown)}. Use {options}.")
            return function(*arguments, **given)

        return cast(Function, checked)

    return decorate
