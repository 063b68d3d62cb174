"""The ``treeviz`` command. Each subcommand is a function in the module that COMMANDS names."""

import atexit
import gc
import io
import sys
from importlib import import_module
from typing import Any

import click

import treeviz
from treeviz.cli.status import status
from treeviz.errors import TreevizError

COMMANDS = {
    "render": "pictures", "convert": "models", "info": "models", "build": "build",
    "boundary": "plots", "steps": "plots", "report": "pictures", "explain": "exports",
    "contributions": "exports", "export": "exports", "drift": "drift",
    "surrogate": "surrogates", "effect": "plots",
    "compare": "comparing",
}  # fmt: skip


class Commands(click.Group):
    """Imports only the subcommand that runs, and turns a user's mistake into one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        home = COMMANDS.get(cmd_name)
        return getattr(import_module(f"treeviz.cli.{home}"), cmd_name) if home else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with status.shown():
                return super().invoke(ctx)
        except TreevizError as error:
            raise click.ClickException(" ".join(str(error).splitlines())) from error
        except click.UsageError as error:
            command = (error.ctx or ctx).command_path
            raise click.UsageError(f"{error.format_message()} See '{command} --help'.") from error


@click.group("treeviz", cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(treeviz.__version__, prog_name="treeviz", message="%(prog)s %(version)s")
def cli() -> None:
    """Draw, build, explain and export decision trees.

    Start with: treeviz render model.json -o tree.png
    """


def main() -> None:
    # A short command would spend a sixth of its time seeking garbage among its modules.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        cli(prog_name="treeviz")
    except OSError as error:  # as when the help, or a library's temporary file, meets a full disk
        sys.stdout = None
        sys.exit(f"Error: {error}.")
