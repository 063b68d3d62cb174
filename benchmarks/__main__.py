"""``python -m benchmarks [TOPIC ...]`` prints the results as Markdown tables."""

import compileall
import pkgutil
from importlib import import_module
from pathlib import Path

import click

import treeviz
from benchmarks import cases
from benchmarks.harness import measure

TOPICS = [module.name for module in pkgutil.iter_modules(cases.__path__)]
COLUMNS = ["Job", "treeviz", "Peak MB", "Peer", "Ratio", "Target"]


@click.command()
@click.argument("topics", nargs=-1, type=click.Choice(TOPICS))
@click.option("-k", "word", default="", help="Run only the jobs whose name holds this.")
@click.option("--memory/--no-memory", default=True, help="Measure peak memory, in one more run.")
@click.option("--targets", is_flag=True, help="Run only the jobs that have a target.")
def main(topics, word, memory, targets):
    compileall.compile_dir(Path(treeviz.__file__).parent, quiet=1)  # as an installer does
    for topic in topics or TOPICS:
        click.echo(f"\n### {topic.capitalize()}\n\n| {' | '.join(COLUMNS)} |")
        click.echo("|---" * len(COLUMNS) + "|")
        for case in import_module(f"benchmarks.cases.{topic}").cases():
            if word in case.job and (case.target or not targets):
                click.echo(f"| {' | '.join(measure(case, memory))} |")


main()
