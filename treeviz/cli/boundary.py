from typing import Any

import click

from treeviz.cli.common import comma_list
from treeviz.cli.plotting import plot_options, save_plot


@click.command("boundary")
@plot_options
@click.option(
    "--features",
    callback=comma_list,
    metavar="A,B",
    help="The features for the axes; one gives a strip.  [default: the two most important]",
)
@click.option("--ylim", type=(float, float), metavar="LOW HIGH")
def command(features: list[str] | None, **options: Any) -> None:
    """Plot a model's regions over two features, with the rows on top."""
    from treeviz.api.plots import plot_boundary

    save_plot(plot_boundary, (1, 2), features, **options)
