"""``treeviz export`` and ``treeviz explain``."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from treeviz.analysis.events import event_of
from treeviz.analysis.patterns import with_patterns
from treeviz.api import exports
from treeviz.api.arguments import target_position
from treeviz.cli.common import emit, reading, takes_model
from treeviz.cli.flags import flags, pairs
from treeviz.cli.tables import data_options
from treeviz.data import Binding, bind
from treeviz.errors import OptionError
from treeviz.model import Model
from treeviz.model.ensemble import member
from treeviz.options import DEFAULT_DPI
from treeviz.outputs.exports.tables import CSV_START
from treeviz.words.formats import formatted
from treeviz.words.language import language_of

BY_SUFFIX = {".sql": "sql", ".py": "python", ".csv": "csv", ".md": "markdown", ".html": "html"}
BY_SUFFIX |= {".xlsx": "xlsx", ".c": "c", ".js": "javascript", ".mjs": "javascript"}
PROGRAMS = {"python": exports.to_python, "javascript": exports.to_javascript, "c": exports.to_c}
TABLES = {"rules": ".txt", "csv": ".csv", "markdown": ".md", "html": ".html", "xlsx": ".xlsx"}


@click.command()
@takes_model
@click.option(
    "--to",
    type=click.Choice(["rules", "sql", *PROGRAMS, "csv", "markdown", "html", "xlsx"]),
    help="The last four are rules too.  [default: from the file's ending, or rules]",
)
@click.option("-o", "--output", metavar="FILE", help="[default: standard output]")
@flags("tree", "chosen")
@flags("table dialect select label", "sql")
@flags("name", "c")
@flags("exact formats language sample_weight event threshold", "making")
@flags("sort prediction min_support min_confidence", "rules")
@data_options
def export(model: Model, to: str | None, output: str | None, chosen: Any, **given: Any) -> None:
    """Write a model as rules, SQL, Python, JavaScript or C.

    With --data, the rules' figures are those of its rows. For SQL, --target picks one of several
    outputs, by name or from 0.
    """
    implied = BY_SUFFIX.get(Path(output or "").suffix.lower(), "rules")
    to = implied if to is None or (to == "rules" and implied in TABLES) else to
    sql, making, rules, data, target = map(given.pop, ("sql", "making", "rules", "data", "target"))
    for_sql = [*sql, *["target"] * bool(target and not data)]
    strays = {name: "sql" for name in for_sql if to != "sql"}
    strays |= {
        name: "rules" for name in [*making, *rules, *["data"] * bool(data)] if to not in TABLES
    }
    strays |= {name: "c" for name in given["c"] if to != "c"}
    for name in sorted(strays):
        raise OptionError(
            f"--{name.replace('_', '-')} does not apply to --to {to}. "
            f"Leave it out, or use --to {strays[name]}."
        )
    if to == "sql":
        emit(exports.to_sql(model, target=target, **chosen, **sql) + "\n", output)
    elif to in PROGRAMS:
        from treeviz.outputs.exports.programs.c import identifier

        named = {"name": identifier(Path(output or "").stem) or "model"} if to == "c" else {}
        emit(PROGRAMS[to](model, **chosen, **named | given["c"]), output)
    else:
        with reading(data, given["read_as"], 2) as X:
            table = exports.rules(model, X, target, **chosen, **making)
        table = table.sort(rules.pop("sort")) if "sort" in rules else table
        content = table.filter(**rules).as_file(TABLES[to])
        if isinstance(content, str) and output in (None, "-"):
            content = content.removeprefix(CSV_START)
        emit(content, output)


@click.command()
@takes_model
@data_options
@click.option("--row", type=int, metavar="N", help="Which row of the data, from 0.")
@click.option(
    "--value",
    multiple=True,
    callback=pairs,
    metavar="COLUMN=VALUE",
    help="Give the row here instead, a column at a time. An empty value is missing.",
)
@click.option(
    "-o", "--output", metavar="FILE", help=".png, .svg, .pdf or .txt  [default: the screen]"
)
@flags("event threshold fixed tree formats language dpi", "options")
def explain(model: Model, row: int | None, value: Any, target: str | None, **given: Any) -> None:
    """Say why the model predicts what it does for one row.

    If the model has several outputs, --target picks the one to explain, by name or from 0.
    """
    from treeviz.outputs.exports.explanation.building import explanation_of

    data, options = given["data"], given["options"]
    if (data is None) != (row is None) or (data is None) == (value is None):
        raise OptionError("Give one row: either --data FILE with --row N, or --value COLUMN=VALUE.")
    with _bound(model, target, given, value or row) as (binding, at):
        binding = with_patterns(formatted(binding, options.get("formats")))
        say = language_of(binding, options.get("language"))
        event = event_of(binding, options.get("event"), options.get("threshold"))
        found = explanation_of(binding, say, at, event, options.get("fixed"))
    if (output := given["output"]) in (None, "-"):
        emit(found.to_text(), None)
    else:
        emit(found.as_file(Path(output).suffix.lower(), options.get("dpi", DEFAULT_DPI)), output)


@click.command()
@takes_model
@data_options
@click.option("-o", "--output", metavar="FILE", help=".csv, .txt or .html  [default: the screen]")
@flags("top event tree language", "options")
def contributions(model: Model, target: str | None, output: str | None, **given: Any) -> None:
    """Give each row's leading reasons, or all its SHAP values.

    A CSV file has every value, unless --top asks for the leading reasons.
    """
    from treeviz.outputs.exports.explanation.table import Contributions

    options = given["options"]
    if given["data"] is None:
        raise OptionError("Name the rows to explain with --data FILE.")
    with _bound(model, target, given) as (binding, at):
        say, event = language_of(binding, options.get("language")), options.get("event")
        found = Contributions.of(binding, say, at, event_of(binding, event), None)
    suffix = ".txt" if output in (None, "-") else Path(str(output)).suffix.lower()
    emit(found.as_file(suffix, options.get("top")), output)


@contextmanager
def _bound(
    model: Model, target: str | None, given: Any, row: Any = None
) -> Iterator[tuple[Binding[Model], int]]:
    """The model with its rows, and the output that --target names, unless it names a column."""
    data, tree = given["data"], given["options"].get("tree")
    model = model if tree is None else member(model, tree)
    outputs = [name for at, own in enumerate(model.targets) for name in (own.name, str(at))]
    is_output = data is None or (len(model.targets) > 1 and target in outputs)
    with reading(data, given["read_as"], 1) as X:
        binding = bind(model, X, None if is_output else target, row=row)
        yield binding, target_position(model, target if is_output else None)
