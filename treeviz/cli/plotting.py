"""What ``boundary`` and ``steps`` share: their options, reading the rows and saving the plot."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from treeviz.cli.common import Command, emit, takes_model
from treeviz.cli.tables import data_options, progress
from treeviz.errors import OptionError
from treeviz.model import Model

MOST_ROWS = 200_000
KINDS = "png", "svg", "pdf"


def _pairs(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> dict[str, Any]:
    if bare := [text for text in texts if "=" not in text]:
        raise click.BadParameter(f"{bare[0]!r} has no value. Write NAME=VALUE.")
    parts = (text.partition("=") for text in texts)
    return {name.strip(): value.strip() or None for name, _, value in parts}


def plot_options(command: Command) -> Command:
    for option in (
        click.option("--font", metavar="NAME", help="A font's name or file."),
        click.option("--theme", type=click.Choice(["light", "dark"]), default="light"),
        click.option("--title", metavar="TEXT"),
        click.option("--binned", is_flag=True, help="Show counts on a grid, and no single row."),
        click.option("--xlim", type=(float, float), metavar="LOW HIGH"),
        click.option(
            "--at",
            multiple=True,
            callback=_pairs,
            metavar="NAME=VALUE",
            help="Hold another feature here; repeatable.  [default: medians and modes]",
        ),
        data_options,
        click.option(
            "-o", "--output", required=True, metavar="FILE", help="A .png, .svg or .pdf file."
        ),
        takes_model,
    ):
        command = option(command)
    return command


def save_plot(
    plot: Callable[..., object],
    counts: tuple[int, ...],
    features: Any,
    *,
    model: Model,
    output: str,
    data: str | None,
    target: str | None,
    header: bool,
    encoding: str | None,
    theme: str,
    **options: Any,
) -> None:
    """``counts`` is how many features the plot may take."""
    from treeviz.analysis.predictors import named_after
    from treeviz.analysis.slices import choose_features
    from treeviz.outputs.mpl.figures import figure_bytes
    from treeviz.outputs.plots.panel import Panel, blank_axes

    kind = "svg" if output == "-" else Path(output).suffix.lower().removeprefix(".")
    if kind not in KINDS:
        raise OptionError(f"{output}: a plot cannot be saved so. Use .png, .svg or .pdf.")
    X = y = None
    notes = []
    if data is not None:
        from treeviz.sources.tables import ModelData

        rows = ModelData(model, data, target, header, encoding)
        if rows.file.has_header:
            model = named_after(model, [name for name in rows.file.names if name != rows.target])
        rows = rows.for_model(model, also=choose_features(model, features, counts))
        with progress(f"Reading {data}") as rows.file.progress:
            X, y = rows.sample(MOST_ROWS)
        if (rows.file.n_rows or 0) > len(X):
            notes.append(f"All is from {len(X):,} random rows of the file's {rows.file.n_rows:,}.")
    ax = blank_axes(theme)
    plot(model, X, y, features, ax=ax, **options)
    panel = Panel(ax, options["font"])
    panel.note(notes)
    emit(figure_bytes(panel.figure, kind), output)
