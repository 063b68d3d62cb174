"""Every message gives the place, the cause and the remedy, on one line."""

from collections.abc import Iterable
from itertools import islice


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
