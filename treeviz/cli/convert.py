"""``treeviz convert``"""

from pathlib import Path

import click

from treeviz.cli.common import emit, takes_model
from treeviz.errors import OptionError
from treeviz.model import Model
from treeviz.model.format import to_json

PICTURES = (".png", ".svg", ".pdf", ".html", ".dot", ".mmd")


@click.command("convert")
@takes_model
@click.option("-o", "--output", metavar="FILE", help="The file to write. [default: print it]")
def command(model: Model, output: str | None) -> None:
    """Save MODEL in treeviz's own JSON format.

    The result holds no code, and opens without the library that made the model.
    """
    if Path(output or "").suffix.lower() in PICTURES:
        raise OptionError(f"{output}: convert writes JSON. For a picture, use 'treeviz render'.")
    emit(to_json(model), output)
