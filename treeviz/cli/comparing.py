"""``treeviz compare``."""

import traceback
from typing import Any

import click

from treeviz.api import comparing
from treeviz.cli.common import emit, encoding_option, reading
from treeviz.cli.flags import flags
from treeviz.cli.tables import data_options
from treeviz.errors import TreevizError
from treeviz.outputs.picture import format_of
from treeviz.sources.loading import load


class _LikeDiff(click.Command):
    """Status 1 means that the models differ, so no trouble may end in it."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return self._guarded(super().parse_args, ctx, args)  # type: ignore[no-any-return]

    def invoke(self, ctx: click.Context) -> Any:
        return self._guarded(super().invoke, ctx)

    @staticmethod
    def _guarded(step: Any, *arguments: Any) -> Any:
        try:
            return step(*arguments)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except TreevizError as error:
            click.ClickException(" ".join(str(error).splitlines())).show()
        except (Exception, KeyboardInterrupt):
            traceback.print_exc()
        raise click.exceptions.Exit(2)


@click.command(cls=_LikeDiff)
@click.argument("model", metavar="A")
@click.argument("other", metavar="B")
@click.option(
    "-o", "--output", metavar="FILE", help="Save the picture too; its ending picks the format."
)
@data_options
@flags("names tree language theme orientation max_leaves font", "look")
@flags("feature_names class_names left_when fields trust", "loading")
@encoding_option
@click.option("--model-encoding", metavar="NAME", help="That of A and B, beside a table.")
@flags("dpi", "saving")
def compare(model: str, other: str, output: str | None, target: str | None, **given: Any) -> None:
    """Tell where two trees differ, and with --data, on which rows.

    As with diff, the status is 0 if they are the same, 1 if they differ, and 2 for trouble.

    \b
      treeviz compare student.json answer.json
      treeviz compare old.json new.json --data rows.csv --target default -o changes.png
    """
    context = click.get_current_context()
    encoding = given["model_encoding"] or (None if given["data"] else context.params["encoding"])
    format = format_of(output) if output and output != "-" else None
    with reading(given["data"], given["read_as"], 1, target=target) as X:
        a, b = (load(each, **given["loading"], encoding=encoding) for each in (model, other))
        found = comparing.compare(a, b, X, target, **given["look"])
    if format:
        emit(found.to_bytes(format, **given["saving"]), output)
    emit(str(found), None)
    context.exit(0 if found.same else 1)
