"""``treeviz explain``."""

from typing import Any

import click

from treeviz.api.exports import member, target_position
from treeviz.cli.common import emit, takes_model
from treeviz.cli.tables import data_options
from treeviz.errors import OptionError
from treeviz.model import Model


@click.command("explain")
@takes_model
@data_options
@click.option("--row", type=int, metavar="N", help="Which row of the data, from 0.")
@click.option(
    "--value",
    "values",
    multiple=True,
    metavar="COLUMN=VALUE",
    help="Give the row here instead, a column at a time. An empty value is missing.",
)
@click.option("--tree", type=int, metavar="N", help="Only this tree of an ensemble, from 0.")
@click.option("--about", metavar="NAME", help="Which of several targets, by name or from 0.")
def command(
    model: Model,
    data: str | None,
    row: int | None,
    values: tuple[str, ...],
    tree: int | None,
    about: str | None,
    **table: Any,
) -> None:
    """Say why the model predicts what it does for one row."""
    from treeviz.outputs.exports.explanation import explanation_of

    model = member(model, tree)
    if values and data is None and row is None:
        given: Any = dict(map(_pair, values))
    elif data is not None and row is not None and not values:
        from treeviz.sources.tables.matching import ModelData

        given = ModelData(model, data, **table).row(row)
    else:
        raise OptionError("Give one row: either --data FILE with --row N, or --value COLUMN=VALUE.")
    emit(explanation_of(model, given, target_position(model, about), row or 0).to_text(), None)


def _pair(text: str) -> tuple[str, str | None]:
    name, sign, value = text.partition("=")
    if not sign:
        raise OptionError(f"--value {text!r} has no '='. Write it as COLUMN=VALUE.")
    return name, value or None
