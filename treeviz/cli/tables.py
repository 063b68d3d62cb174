"""The options of the commands that read a table, and their progress bar."""

import functools
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from treeviz.cli.flags import Command, comma_list


def _lines(ctx: click.Context, param: click.Parameter, text: str | None) -> set[int]:
    ranges = [
        re.fullmatch(r"(\d{1,9})(?:-(\d{1,6}))?", n) for n in comma_list(ctx, param, text) or ()
    ]
    if not all(ranges):
        raise click.BadParameter(f"{text!r} is not a list of lines. Write it like 1-3,40.")
    return {n for m in filter(None, ranges) for n in range(int(m[1]), int(m[2] or m[1]) + 1)}


SIGNS = {"tab": "\t", "\\t": "\t", "space": " "}
LIST: dict[str, Any] = {"callback": comma_list, "metavar": "A,B,…"}
LINES: dict[str, Any] = {"callback": _lines, "metavar": "1-3,40"}
SIGN: dict[str, Any] = {
    "callback": lambda ctx, param, text: SIGNS.get(text, text),
    "metavar": "SIGN",
}
# One for each field of ReadingOptions, besides --encoding, which a model file shares.
FLAGS = {
    "--separator": (SIGN, "What stands between cells: a sign, tab or space."),
    "--quotes/--no-quotes": ({}, "Whether quotes enclose cells, or are letters."),
    "--sheet": ({"metavar": "NAME"}, "A workbook's sheet, by name or from 0."),
    "--header/--no-header": ({}, "Whether the first row holds the columns' names."),
    "--row-names/--no-row-names": ({}, "Whether the first column only names the rows."),
    "--skip-lines": (LINES, "Lines that are not rows."),
    "--keep-lines": (LINES, "Lines that only look like titles, notes or totals."),
    "--decimal": (SIGN, "The decimal mark: a point or a comma."),
    "--missing": (LIST, "More words for a missing value."),
    "--not-missing": (LIST, "Words that are values here, such as NA."),
    "--text": (LIST, "Columns to read as text."),
    "--numbers": (LIST, "Columns to read as numbers."),
}


def table_options(command: Command) -> Command:
    """Add the flags on how a table is read. The command gets them as ``read_as``."""

    @functools.wraps(command)
    def gathering(**arguments: Any) -> None:
        names = [flag.split("/")[0][2:].replace("-", "_") for flag in FLAGS]
        given = {name: value for name in names if (value := arguments.pop(name)) is not None}
        read_as, params = None, click.get_current_context().params
        if params.get("data") or params.get("table"):
            from treeviz.sources.tables import ReadingOptions

            read_as = ReadingOptions(params["encoding"], tell=say, **given)
        arguments.pop("encoding", None)
        command(read_as=read_as, **arguments)

    decorated: Command = gathering
    for flag, (settings, help) in reversed(FLAGS.items()):
        decorated = click.option(flag, default=None, help=help, **settings)(decorated)
    return decorated


def say(message: str) -> None:
    click.echo(message, err=True)


def data_options(command: Command) -> Command:
    """Add --data and --target too. Pass ``data, target, read_as`` on to ``ModelData``."""
    command = click.option(
        "--target",
        metavar="COLUMN",
        help="The column of true answers.  [default: the one that the model does not read]",
    )(table_options(command))
    return click.option(
        "--data", metavar="FILE", help="Rows: CSV, TSV, .xlsx, Parquet or a folder of Parquet."
    )(command)


@contextmanager
def progress(description: str) -> Iterator[Callable[[float], None]]:
    """A bar on a terminal. Call what this gives with the share of the work that is done."""
    if not sys.stderr.isatty():
        yield lambda share: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(description), total=1)
        yield lambda share: bar.update(task, completed=share)
