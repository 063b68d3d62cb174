"""The options of the commands that read a table."""

import functools
from typing import Any

import click

from treeviz.cli.flags import Command, flags
from treeviz.cli.status import status
from treeviz.options import READING


def table_options(command: Command) -> Command:
    """Add the flags on how a table is read. The command gets them as ``read_as``."""

    @flags(READING, "given")
    @functools.wraps(command)
    def gathering(given: dict[str, Any], **arguments: Any) -> None:
        read_as, params = None, click.get_current_context().params
        if params.get("data") or params.get("table") or params.get("before"):
            from treeviz.sources.tables import ReadingOptions

            read_as = ReadingOptions(params["encoding"], tell=say, **given)
        arguments.pop("encoding", None)
        command(read_as=read_as, **arguments)

    return gathering


def say(message: str) -> None:
    with status.hidden():
        click.echo(message, err=True)


def data_options(command: Command) -> Command:
    """Add --data and --target too."""
    rows = "Rows: CSV, TSV, .xlsx, Parquet or a folder of Parquet."
    answers = "The column of true answers.  [default: the one that the model does not read]"
    command = click.option("--target", metavar="COLUMN", help=answers)(table_options(command))
    return click.option("--data", metavar="FILE", help=rows)(command)
