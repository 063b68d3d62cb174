"""The options of a picture, spelt with dashes."""

import functools
from collections.abc import Callable, Collection
from dataclasses import fields
from typing import Any

import click

from treeviz.cli.common import Command, comma_list
from treeviz.drawing.options import Options
from treeviz.outputs.formats import DEFAULT_DPI, DPI_REMEDY, LEAST_DPI, MOST_DPI


def _dpi(ctx: click.Context, param: click.Parameter, dpi: float) -> float:
    if not LEAST_DPI <= dpi <= MOST_DPI:  # click's own range lets nan through
        raise click.BadParameter(DPI_REMEDY)
    return dpi


dpi_option = click.option(
    "--dpi",
    type=float,
    callback=_dpi,
    default=DEFAULT_DPI,
    show_default=True,
    help="A PNG's resolution.",
)
engine_option = click.option(
    "--engine", type=click.Choice(["treeviz", "graphviz"]), help="Who lays out and paints."
)


def _number(ctx: click.Context, param: click.Parameter, text: str | None) -> Any:
    """A whole number, "none", or for --tree also ROUND,CLASS."""
    if text is None or text.lower() in ("none", "all"):
        return text and "none"
    first, comma, second = text.partition(",")
    number = click.INT(first, param, ctx)
    return (number, second.strip()) if comma else number


def _member(ctx: click.Context, param: click.Parameter, text: str | None) -> Any:
    return None if (chosen := _number(ctx, param, text)) == "none" else chosen


tree_option = click.option(
    "--tree",
    callback=_member,
    metavar="N",
    help="Only this tree of an ensemble: its position from 0, or ROUND,CLASS.",
)


def _settings(kind: Any) -> dict[str, Any]:
    if isinstance(kind, tuple):
        return {"metavar": f"[{'|'.join(kind)}]"}
    if kind in (int, tuple):
        return {"callback": _number, "metavar": "N"}
    if kind is list:
        return {"callback": comma_list, "metavar": "A,B,…"}
    return {"is_flag": True, "default": None} if kind is bool else {}


def drawing_options(without: Collection[str] = ()) -> Callable[[Command], Command]:
    """Add the options. The command gets those that were given as the dict ``drawing``."""
    options = [option for option in fields(Options) if option.name not in without]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gathering(**arguments: Any) -> None:
            drawing = {}
            for option in options:
                if (value := arguments.pop(option.name)) is not None:
                    drawing[option.name] = (
                        None if value == "none" and option.name != "title" else value
                    )
            command(drawing=drawing, **arguments)

        decorated: Command = gathering
        for option in reversed(options):
            flag, settings = (
                "--" + option.name.replace("_", "-"),
                _settings(option.metadata["kind"]),
            )
            decorated = click.option(flag, help=option.metadata["help"], **settings)(decorated)
        return decorated

    return decorate
