"""The arguments that several commands share."""

import functools
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from treeviz.errors import OutputError
from treeviz.files import write_atomically
from treeviz.model.format import OPENING
from treeviz.sources.loading import load

Command = Callable[..., None]


def comma_list(ctx: click.Context, param: click.Parameter, text: str | None) -> list[str] | None:
    return None if text is None else [part.strip() for part in text.replace("，", ",").split(",")]


encoding_option = click.option(
    "--encoding", metavar="NAME", help="The encoding of the table or, if there is none, of MODEL."
)


def takes_model(command: Command) -> Command:
    """Add the MODEL argument and the options of ``load``. The command gets the loaded ``model``."""

    @click.argument("model")
    @click.option(
        "--feature-names",
        callback=comma_list,
        metavar="A,B,…",
        help="Every column's name, in order.",
    )
    @click.option(
        "--class-names", callback=comma_list, metavar="A,B,…", help="Every class's name, in order."
    )
    @click.option(
        "--left-when",
        type=click.Choice(["<", "<=", ">", ">=", "=="]),
        help="Which rows go to the first child, if a hand-written tree does not say.",
    )
    @click.option("--trust", is_flag=True, help="Open a pickle even though that runs its code.")
    @encoding_option
    @click.option("--model-encoding", metavar="NAME", help="That of MODEL, beside a table.")
    @functools.wraps(command)
    def loading(
        model: str,
        feature_names: list[str] | None,
        class_names: list[str] | None,
        left_when: str | None,
        trust: bool,
        encoding: str | None,
        model_encoding: str | None,
        **options: Any,
    ) -> None:
        loaded = load(
            model,
            feature_names=feature_names,
            class_names=class_names,
            left_when=left_when,
            trust=trust,
            encoding=model_encoding or (None if options.get("data") else encoding),
        )
        command(model=loaded, **options)

    return loading


def emit(content: bytes | str, output: str | None) -> None:
    """Write to the named file, or to standard output if there is none or it is ``-``."""
    if output not in (None, "-"):
        _spare_inputs(str(output), content)
        write_atomically(str(output), content)
    elif isinstance(content, bytes):
        sys.stdout.buffer.write(content)
    else:
        sys.stdout.write(content if content.endswith("\n") else content + "\n")


def _spare_inputs(output: str, content: bytes | str) -> None:
    """Of the files that a command reads, only treeviz's own may be replaced, and by its like."""
    given, file = click.get_current_context().params, Path(output).expanduser()
    for name in "model", "data", "validation", "template":
        read = Path(given.get(name) or "").expanduser()
        if os.path.isfile(file) and os.path.isfile(read) and file.samefile(read):  # noqa: PTH113 - never raises
            is_own = isinstance(content, str) and content.startswith(OPENING)
            if not (is_own and file.read_bytes().startswith(OPENING.encode())):
                raise OutputError(f"{output}: this is the {name} itself. Name another file.")
