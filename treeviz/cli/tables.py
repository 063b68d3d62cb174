"""The options of the commands that read a table, and their progress bar."""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from treeviz.cli.common import Command


def table_options(command: Command) -> Command:
    """Add the flags on how a table is read. The command gets them as one value, ``read_as``."""

    @functools.wraps(command)
    def gathering(header: bool, **arguments: Any) -> None:
        encoding = click.get_current_context().params["encoding"]
        arguments.pop("encoding", None)
        command(read_as={"header": header, "encoding": encoding}, **arguments)

    return click.option("--no-header", "header", flag_value=False, default=True)(gathering)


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
