"""``treeviz export``."""

from pathlib import Path
from typing import Any

import click

from treeviz.api import exports
from treeviz.cli.common import emit, takes_model
from treeviz.cli.drawing import tree_option
from treeviz.errors import OptionError
from treeviz.model import Model
from treeviz.model.ensemble import Member

BY_SUFFIX = {".sql": "sql", ".py": "python", ".csv": "csv", ".md": "markdown", ".html": "html"}
TABLES = {"rules": ".txt", "csv": ".csv", "markdown": ".md", "html": ".html"}
SQL_OPTIONS = ("dialect", "select", "label", "target")
RULE_OPTIONS = ("exact", "sort", "prediction", "min_support", "min_confidence")


@click.command("export")
@takes_model
@click.option(
    "--to",
    type=click.Choice(["rules", "sql", "python", "csv", "markdown", "html"]),
    help="The last three are rules too.  [default: from the file's ending, or rules]",
)
@click.option("-o", "--output", metavar="FILE", help="[default: standard output]")
@tree_option
@click.option(
    "--dialect",
    metavar="NAME",
    help="SQL: sqlite, duckdb, postgresql, mysql, spark or bigquery.  [default: sqlite]",
)
@click.option(
    "--select",
    metavar="WHAT",
    help="SQL: prediction, name, probability, leaf or anomaly.  [default: prediction]",
)
@click.option("--label", metavar="CLASS", help="SQL: the class whose probability is wanted.")
@click.option("--target", metavar="NAME", help="SQL: which of several targets, by name or from 0.")
@click.option("--exact", is_flag=True, default=None, help="Rules: every digit and missing route.")
@click.option("--sort", metavar="BY", help="Rules: support, confidence, prediction or node.")
@click.option("--prediction", metavar="CLASS", help="Rules: only those for this class.")
@click.option("--min-support", type=float, metavar="SHARE", help="Rules: from 0 to 1.")
@click.option("--min-confidence", type=float, metavar="SHARE", help="Rules: from 0 to 1.")
def command(model: Model, to: str | None, output: str | None, tree: Member, **options: Any) -> None:
    """Write a model as rules, SQL or Python."""
    implied = BY_SUFFIX.get(Path(output or "").suffix.lower(), "rules")
    to = implied if to is None or (to == "rules" and implied in TABLES) else to
    given = {name: value for name, value in options.items() if value is not None}
    allowed = SQL_OPTIONS if to == "sql" else RULE_OPTIONS if to in TABLES else ()
    for name in sorted(given.keys() - allowed):
        raise OptionError(
            f"--{name.replace('_', '-')} does not apply to --to {to}. Leave it out, "
            f"or use --to {'sql' if name in SQL_OPTIONS else 'rules'}."
        )
    if to == "sql":
        emit(exports.to_sql(model, tree=tree, **given) + "\n", output)
    elif to == "python":
        emit(exports.to_python(model, tree=tree), output)
    else:
        rules = exports.rules(model, tree=tree, exact=given.pop("exact", False))
        rules = rules.sort(given.pop("sort")) if "sort" in given else rules
        text = rules.filter(**given).as_file(TABLES[to])
        emit(text if output not in (None, "-") else text.removeprefix("\ufeff"), output)
