"""``treeviz explain``."""

from typing import Any

import click

from treeviz.api.exports import target_position, whole_or_member
from treeviz.cli.common import emit, takes_model
from treeviz.cli.drawing import tree_option
from treeviz.cli.tables import data_options
from treeviz.errors import OptionError
from treeviz.model import Model
from treeviz.model.ensemble import Member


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
@tree_option
def command(
    model: Model,
    data: str | None,
    row: int | None,
    values: tuple[str, ...],
    tree: Member,
    target: str | None,
    **table: Any,
) -> None:
    """Say why the model predicts what it does for one row.

    If the model has several outputs, --target picks the one to explain, by name or from 0.
    """
    from treeviz.outputs.exports.explanation import explanation_of

    model = whole_or_member(model, tree)
    output, column = (target, None) if data is None or _is_output(model, target) else (None, target)
    if values and data is None and row is None:
        given: Any = dict(map(_pair, values))
    elif data is not None and row is not None and not values:
        from treeviz.sources.tables.matching import ModelData

        given = ModelData(model, data, column, **table).row(row)
    else:
        raise OptionError("Give one row: either --data FILE with --row N, or --value COLUMN=VALUE.")
    emit(explanation_of(model, given, target_position(model, output), row or 0).to_text(), None)


def _is_output(model: Model, target: str | None) -> bool:
    names = [name for at, own in enumerate(model.targets) for name in (own.name, str(at))]
    return len(model.targets) > 1 and target in names


def _pair(text: str) -> tuple[str, str | None]:
    name, sign, value = text.partition("=")
    if not sign:
        raise OptionError(f"--value {text!r} has no '='. Write it as COLUMN=VALUE.")
    return name, value or None
