from typing import Any

import click

from treeviz.cli.plotting import plot_options, save_plot


@click.command("steps")
@plot_options
@click.option(
    "--feature", metavar="NAME", help="The feature for the axis.  [default: the most important]"
)
@click.option(
    "--depths", type=click.IntRange(0), metavar="N", help="Depths of cuts to mark.  [default: 3]"
)
def command(feature: str | None, **options: Any) -> None:
    """Plot a regression model's steps along one feature, over the rows."""
    from treeviz.api.plots import plot_steps

    save_plot(plot_steps, (1,), feature, **options)
