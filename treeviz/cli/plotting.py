"""What ``boundary`` and ``steps`` share: their options, reading the rows and saving the plot."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from treeviz.cli.common import Command, emit, takes_model
from treeviz.cli.drawing import dpi_option
from treeviz.cli.tables import data_options
from treeviz.errors import OptionError
from treeviz.model import Model

KINDS = "png", "svg", "pdf"


def _pairs(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> dict[str, Any]:
    if bare := [text for text in texts if "=" not in text]:
        raise click.BadParameter(f"{bare[0]!r} has no value. Write NAME=VALUE.")
    parts = (text.partition("=") for text in texts)
    return {name.strip(): value.strip() or None for name, _, value in parts}


def plot_options(command: Command) -> Command:
    for option in (
        dpi_option,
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
    read_as: Any,
    theme: str,
    dpi: float,
    **options: Any,
) -> None:
    """``counts`` is how many features the plot may take."""
    from treeviz.analysis.plane.slices import choose_features
    from treeviz.outputs.mpl.figures import figure_bytes
    from treeviz.outputs.plots.panel import blank_axes

    kind = "svg" if output == "-" else Path(output).suffix.lower().removeprefix(".")
    if kind not in KINDS:
        raise OptionError(f"{output}: a plot cannot be saved so. Use .png, .svg or .pdf.")
    ax: Any = blank_axes(theme)
    if data is None:
        if target:
            raise OptionError("--target refers to a table. Name it with --data.")
        plot(model, None, None, features, ax=ax, **options)
    else:
        from treeviz.cli.data import reading

        axes_of = partial(choose_features, wanted=features, counts=counts)
        with reading(model, data, also=axes_of, target=target, read_as=read_as) as (
            model,
            batches,
            _,
        ):
            if batches.target_name in (each.name for each in model.targets):
                options["target"] = batches.target_name
            plot(model, batches, None, features, ax=ax, **options)
    emit(figure_bytes(ax.figure, kind, dpi), output)
