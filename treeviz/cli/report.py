"""``treeviz report``."""

from typing import Any

import click

from treeviz.cli.common import emit, takes_model
from treeviz.cli.drawing import drawing_options
from treeviz.cli.tables import data_options
from treeviz.errors import OptionError
from treeviz.model import Model


@click.command("report")
@takes_model
@click.option(
    "-o", "--output", required=True, metavar="FILE", help="An .html file. - is standard output."
)
@data_options
@drawing_options(without=("style", "root", "path_only"))
@click.option("--template", metavar="FILE", help="Your Jinja2 template; see report.html.j2.")
def command(
    model: Model,
    output: str,
    data: str | None,
    drawing: dict[str, Any],
    template: str | None,
    **table: Any,
) -> None:
    """Write one web page about a model: its tree, fit, importance and rules.

    \b
      treeviz report model.json --data rows.csv --target species -o report.html
    """
    from treeviz.api.reports import report
    from treeviz.outputs.html.report import check_name

    if output != "-":
        check_name(output)
    if data is None:
        if table["target"]:
            raise OptionError("--target refers to a table. Name it with --data.")
        made = report(model, **drawing)
    else:
        from treeviz.cli.data import reading

        passes = 4 if model.is_classifier else 5  # two for the cards, one for the plot, the fit
        with reading(model, data, passes=passes, **table) as (model, batches, _):
            made = report(model, batches, **drawing)
    emit(made.to_html(template=template), output)
