"""The options of a picture. Python and the command line both take them from here."""

from collections.abc import Collection
from dataclasses import dataclass, field, fields
from numbers import Integral
from typing import Any, Literal, Self

from treeviz.drawing.color.theme import THEMES, Colors
from treeviz.errors import OptionError, listed

AUTO = "auto"
STATISTICS = ("id", "percent", "prediction", "counts", "weight", "cover", "impurity", "gain")
_ORIENTATIONS = {
    "top-down": ("topdown", "toptobottom", "tb", "td", "vertical"),
    "left-right": ("leftright", "lefttoright", "lr", "horizontal"),
}


def _option(default: Any, kind: type | tuple[str, ...], summary: str) -> Any:
    return field(default=default, metadata={"kind": kind, "help": summary})


@dataclass(frozen=True)
class Options:
    tree: int | tuple[int, Any] | None = _option(
        None, tuple, "Which tree of an ensemble: its position from 0, or ROUND,CLASS."
    )
    style: str = _option("cards", ("cards", "classic", "flow"), "How nodes and edges look.")
    theme: str | None = _option(None, tuple(THEMES), "Light, dark, or black and white.")
    orientation: str = _option("top-down", tuple(_ORIENTATIONS), "Which way the tree grows.")
    align_leaves: bool = _option(False, bool, "Put all leaves on the last level.")
    max_leaves: int | Literal["auto"] | None = _option(
        AUTO, int, "Fold the tree to this many leaves, or 'none'. Pictures fold to 32."
    )
    max_depth: int | None = _option(None, int, "Fold everything deeper than this.")
    root: int | None = _option(None, int, "Draw only the branch below the node with this id.")
    path_only: bool = _option(False, bool, "Fold everything off the row's path.")
    show: frozenset[str] = _option(
        frozenset(), list, f"More statistics: {', '.join(STATISTICS)}, or all."
    )
    colors: Colors | None = _option(  # noqa: RUF009 - the call makes a field, not a value
        None, list, "A colour for each class, a scale's stops, or a colormap."
    )
    font: str | None = _option(None, str, "An installed font family, or a font file.")
    title: str | None = _option(None, str, "The heading; empty for none.")

    @classmethod
    def of(cls, **given: Any) -> Self:
        """Check the options as a user gave them."""
        kinds = {option.name: option.metadata["kind"] for option in fields(cls)}
        if unknown := [name for name in given if name not in kinds]:
            raise OptionError(f"There is no option {listed(unknown)}. Use {', '.join(kinds)}.")
        given = {k: value for k, value in given.items() if value is not None or k == "max_leaves"}
        for name, value in given.items():
            if name == "show":
                given[name] = _statistics(value)
            elif name == "tree":
                _whole(name, value[0] if isinstance(value, tuple) and len(value) == 2 else value)
            elif kinds[name] is int and not (name == "max_leaves" and value in (None, AUTO)):
                given[name] = _whole(name, value, least=int(name == "max_leaves"))
            elif kinds[name] is str:
                given[name] = str(value)
            elif isinstance(kinds[name], tuple):
                given[name] = _choice(name, value, kinds[name])
        return cls(**given)

    @property
    def sideways(self) -> bool:
        return self.orientation == "left-right"


def _whole(name: str, value: Any, least: int | None = None) -> int:
    if not isinstance(value, Integral) or (least is not None and int(value) < least):
        from_least = "" if least is None else f", from {least}"
        raise OptionError(f"{name} is {value!r}. Give a whole number{from_least}.")
    return int(value)


def _choice(name: str, value: Any, choices: tuple[str, ...]) -> str:
    spelt = "".join(filter(str.isalpha, str(value).lower()))
    for choice in choices:
        if spelt == choice or spelt in _ORIENTATIONS.get(choice, ()):
            return choice
    raise OptionError(f"{name} is {value!r}. Choose from {listed(choices, 12)}.")


def _statistics(show: Any) -> frozenset[str]:
    names = (
        show if isinstance(show, Collection) and not isinstance(show, str) else str(show).split(",")
    )
    # Rows and confidence are always shown, and asking for them is no mistake.
    allowed = (*STATISTICS, "all", "rows", "confidence")
    chosen = frozenset(_choice("show", name, allowed) for name in names)
    return frozenset(STATISTICS) if "all" in chosen else chosen
