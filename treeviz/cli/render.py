"""``treeviz render``."""

from pathlib import Path
from typing import Any

import click

from treeviz.cli.common import emit, takes_model
from treeviz.cli.drawing import dpi_option, drawing_options, engine_option
from treeviz.cli.tables import data_options
from treeviz.errors import OptionError
from treeviz.model import Model
from treeviz.outputs.formats import FORMATS, format_of


@click.command("render")
@takes_model
@click.option(
    "-o", "--output", metavar="FILE", help="Its ending picks the format. - is standard output."
)
@click.option(
    "--format", type=click.Choice(FORMATS, case_sensitive=False), help="Overrides the ending."
)
@data_options
@click.option(
    "--row", type=int, multiple=True, metavar="N", help="Follow this row of the data, from 0."
)
@drawing_options()
@dpi_option
@engine_option
def command(
    model: Model,
    output: str | None,
    format: str | None,
    data: str | None,
    row: tuple[int, ...],
    drawing: dict[str, Any],
    dpi: float,
    engine: str | None,
    **table: Any,
) -> None:
    """Draw a tree as PNG, SVG, PDF, HTML, DOT, Mermaid or text.

    MODEL is a model file of any supported kind, or - for standard input. Without -o, the tree is
    printed as text.

    \b
      treeviz render model.json -o tree.png
      treeviz render model.json --data rows.csv --target species --row 0 -o tree.svg
    """
    from treeviz.api.pictures import draw

    format = format or ("txt" if output in (None, "-") else format_of(Path(str(output))))
    if data is None:
        if row or table["target"]:
            raise OptionError("--row and --target refer to a table. Name it with --data.")
        picture = draw(model, **drawing)
    else:
        from treeviz.cli.data import reading

        with reading(model, data, row, **table) as (model, batches, rows):
            picture = draw(model, batches, row=rows, **drawing)
    emit(picture.to_bytes(format, dpi=dpi, engine=engine), output)
