"""``treeviz build``"""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from treeviz.cli.common import emit, encoding_option
from treeviz.cli.flags import LOOK, Command, comma_list, flags
from treeviz.cli.tables import progress, say, table_options
from treeviz.errors import DataError, OptionError, OutputError, listed
from treeviz.model import Tree
from treeviz.model.format import to_json
from treeviz.outputs.picture import FORMATS, SUFFIXES, format_of
from treeviz.words.conditions import Phrases
from treeviz.words.language import language_named

if TYPE_CHECKING:
    import pandas as pd

    from treeviz.builder.examples import Examples
    from treeviz.builder.recipe import Recipe
    from treeviz.sources.tables import ReadingOptions

MOST_CLASSES = 20  # whole numbers with more distinct values than this are taken as amounts
MOST_WORKINGS = 20
NOT_LIMITS = ("algorithm", "criterion", "random_state", "max_features")
FLAGS = {
    "max_leaf_nodes": "--max-leaves",
    "random_state": "--seed",
    "min_samples_split": "--min-split",
    "min_samples_leaf": "--min-leaf",
}


def _flag(name: str) -> str:
    return FLAGS.get(name, "--" + name.replace("_", "-"))


def _setting(name: str, kind: Any, help: str) -> Callable[[Command], Command]:
    """An option that goes straight to the ``Recipe``."""
    metavar = {int: "N", float: "X"}.get(kind)
    return click.option(_flag(name), name, type=kind, metavar=metavar, help=help)


def _columns(flag: str, help: str) -> Callable[[Command], Command]:
    return click.option(flag, callback=comma_list, metavar="A,B,…", help=help)


def _count_or_share(text: str) -> int | float | str:
    return text if text in ("sqrt", "log2") else int(text) if text.isdecimal() else float(text)


@click.command()
@click.argument("table")
@click.option("-o", "--output", metavar="FILE", help="A .json model or a picture.")
@click.option("--target", metavar="COLUMN", help="What to predict.  [default: the last column]")
@click.option(
    "--task",
    type=click.Choice(["classify", "regress"]),
    help="Whether the target holds classes or amounts.  [default: from its values]",
)
@_setting(
    "algorithm",
    click.Choice(["id3", "c4.5", "cart"], case_sensitive=False),
    "[default: c4.5 for classes, cart for numbers]",
)
@_setting("criterion", click.Choice(["gini", "entropy"]), "CART's impurity.  [default: gini]")
@click.option("--working", is_flag=True, help="Print each feature's figures at each split.")
@click.option("--node", type=int, metavar="N", help="Print the working of this node only.")
@_columns("--categorical", "Columns whose numbers are categories, or 'all'.")
@_columns("--ignore", "Columns to leave out.")
@_columns("--keep", "Columns to use although they look like identifiers.")
@click.option("--weight", metavar="COLUMN", help="The column of row weights.")
@_setting("max_depth", int, "The most splits on any path.")
@_setting("max_leaf_nodes", int, "The most leaves. The best splits are made first.")
@_setting("min_samples_split", int, "The fewest rows in a node that is split.")
@_setting("min_samples_leaf", int, "The fewest rows in a leaf.")
@_setting("min_gain", float, "The least gain for which a node is split.")
@click.option(
    "--max-features",
    type=_count_or_share,
    metavar="N",
    help="Features to try at a node: a count, a share, sqrt or log2.",
)
@_setting("random_state", int, "The seed for --max-features.")
@_setting("ccp_alpha", float, "The price of a leaf in cost-complexity pruning.")
@_setting("min_cases", float, "C4.5: the cases that two branches must hold.  [default: 2]")
@_setting("confidence", float, "C4.5: lower values prune more.  [default: 0.25]")
@click.option("--unpruned", is_flag=True, help="C4.5: do not prune by expected errors.")
@click.option("--validation", metavar="FILE", help="Prune on the rows of this table.")
@encoding_option
@table_options
@flags(LOOK, "drawing", without="max_depth max_leaves tree path_only")
@flags("dpi engine", "saving")
def build(
    table: str,
    output: str | None,
    target: str | None,
    task: str | None,
    working: bool,
    node: int | None,
    categorical: list[str] | None,
    ignore: list[str] | None,
    keep: list[str] | None,
    weight: str | None,
    unpruned: bool,
    validation: str | None,
    read_as: "ReadingOptions",
    drawing: dict[str, Any],
    saving: dict[str, Any],
    **settings: Any,
) -> None:
    """Grow a tree from TABLE by ID3, C4.5 or CART. With no -o, print it as text.

    TABLE is a CSV, TSV, Excel or Parquet file with one example a row.
    """
    from treeviz.builder import growth
    from treeviz.builder.examples import read_examples
    from treeviz.builder.pruning import prune_on
    from treeviz.sources.tables import TableFile, find_column

    _check_output(output, table)
    file = TableFile(table, read_as)
    frame = file.read()
    target = find_column(frame.columns, target or "-1")
    weight = weight and find_column(frame.columns, weight)
    frame = _with_answers(frame, target, table)
    settings = {name: value for name, value in settings.items() if value is not None}
    recipe = _recipe(frame[target], task, settings | ({"confidence": None} if unpruned else {}))
    ignore, keep = ([find_column(file.names, n) for n in names or ()] for names in (ignore, keep))
    features = _features(frame, [target, weight, *ignore], keep, file.row_names)
    named = features if categorical == ["all"] else categorical or []
    coded = [find_column(frame.columns, name) for name in named]
    _check_finite(frame, [name for name in (*features, target) if name not in coded], table)
    examples = read_examples(
        frame[features],
        frame[target],
        classify=recipe.classify,
        weights=frame[weight] if weight else None,
        categorical=[name for name in features if name in coded or frame[name].dtype.kind == "M"],
    )
    _say_what_was_read(examples)

    with progress("Growing the tree") as report:
        tree = growth.build(examples, recipe, report)
    if tree.n_leaves == 1 and frame[target].nunique() > 1:
        say(f"The tree is one leaf, as {_why_unsplit(examples, recipe, settings)}.")
    if validation:
        known = {each.name: each.categories for each in tree.schema.features if each.categories}
        held_out = TableFile(validation, read_as, skip_lines=(), keep_lines=())
        column = find_column(held_out.names, target)
        rows = _with_answers(held_out.read(known=known), column, validation)
        answers = rows[column]
        say(f"Before pruning: {_score(tree, rows, answers, 'validation')}")
        tree = prune_on(tree, rows, answers)
        say(f"After pruning: {_score(tree, rows, answers, 'validation')}")
    say(f"{recipe.method.name}: {_score(tree, frame, frame[target], 'training')}")

    if working or node is not None:
        _print_working(tree, examples, recipe, node, drawing.get("language"))
    _write(tree, output, drawing, saving)


def _check_output(output: str | None, table: str) -> None:
    if output not in (None, "-") and Path(str(output)).suffix.lower() not in (".json", *SUFFIXES):
        raise OutputError(
            f"{output}: the name does not end in a format that build writes. "
            f"End it in one of .json, {', '.join('.' + kind for kind in FORMATS)}."
        )
    if output and Path(output).is_file() and Path(table).is_file() and Path(table).samefile(output):
        raise OutputError(f"{output}: this is the table itself. Give the tree another name.")


def _with_answers(frame: "pd.DataFrame", target: str, path: str) -> "pd.DataFrame":
    answered = frame.dropna(subset=[target])
    if answered.empty:
        raise DataError(f"{path}: column {target!r} is empty. Name the target with --target.")
    if len(answered) < len(frame):
        say(f"Left out of {path}, with no {target}: {len(frame) - len(answered):,} of the rows")
    return answered


def _check_finite(frame: "pd.DataFrame", names: list[str], path: str) -> None:
    """The builder would count rows without those that were left out."""
    for name in names:
        for row in frame.index[np.isinf(frame[name])][:1] if frame[name].dtype.kind == "f" else ():
            raise DataError(
                f"{path}, column {name!r}, row {row}: the value is infinite. "
                "Correct it, or leave it empty."
            )


def _recipe(answers: "pd.Series", task: str | None, settings: dict[str, Any]) -> "Recipe":
    from treeviz.builder.recipe import Recipe

    is_number = answers.dtype.kind in "fiu"
    if "criterion" in settings:
        settings.setdefault("algorithm", "cart")
    wants_classes = "criterion" in settings or settings.get("algorithm", "cart") != "cart"
    if task == "regress" and not is_number:
        raise OptionError(f"The target {answers.name!r} is not all numbers. Leave out --task.")
    if not (task or is_number) and len(answers) > MOST_CLASSES and answers.is_unique:
        raise DataError(
            f"The target {answers.name!r} differs on every row, so there is nothing to learn. "
            "Name another with --target, or insist with --task classify."
        )
    if task or not is_number:
        classify = task != "regress"
    else:
        is_few = answers.nunique() <= max(2, min(MOST_CLASSES, len(answers) // 2))
        classify = bool((answers % 1 == 0).all() and (is_few or wants_classes))
    if not classify and wants_classes:
        raise OptionError(
            f"The target {answers.name!r} is taken as amounts, which only CART on squared error "
            "predicts. Leave out --algorithm and --criterion, or give --task classify."
        )
    settings.setdefault("algorithm", "c4.5" if classify else "cart")
    if settings["algorithm"] != "c4.5" and settings.keys() & {"min_cases", "confidence"}:
        raise OptionError(
            "--min-cases, --confidence and --unpruned belong to C4.5. "
            "Leave them out, or give --algorithm c4.5."
        )
    try:
        return Recipe(classify=classify, **settings)
    except OptionError as error:  # it begins with the option's name in Python
        raise OptionError(re.sub(r"^\w+", lambda name: _flag(name[0]), str(error))) from error


def _features(
    frame: "pd.DataFrame", taken: list[str | None], keep: list[str], row_names: list[str]
) -> list[str]:
    """``taken`` are the columns with another role, the target first."""
    from treeviz.sources.tables import identifier_columns

    features = [name for name in frame.columns if name not in taken]
    if not features:
        raise DataError(
            f"No column is left to predict {taken[0]!r} from. "
            "Give --separator if the columns are not told apart, or --ignore fewer."
        )
    found = {*row_names, *identifier_columns(frame[features])} - {*keep}
    identifiers = [name for name in features if name in found]
    if 0 < len(identifiers) < len(features):
        say(f"Left out as identifiers: {listed(identifiers)} (--keep uses them)")
        return [name for name in features if name not in identifiers]
    return features


def _say_what_was_read(examples: "Examples") -> None:
    name, classes = examples.target.name, examples.target.classes
    if classes is None:
        say(f"Target: {name!r}, regression")
    else:
        say(f"Target: {name!r}, classification into {listed(classes)}")
    names = np.array([feature.name for feature in examples.schema.features], dtype=object)
    for kind, wanted in ("Numbers", examples.is_number), ("Categories", ~examples.is_number):
        if wanted.any():
            say(f"{kind}: {listed(names[wanted], 20)}")


def _why_unsplit(examples: "Examples", recipe: "Recipe", settings: dict[str, Any]) -> str:
    from treeviz.builder.growth import grow
    from treeviz.builder.recipe import Recipe

    def splits(own: Recipe) -> bool:
        return own.max_depth != 0 and grow(examples, replace(own, max_depth=1)).n_leaves > 1

    if not splits(Recipe(classify=recipe.classify)):
        return "no column tells the rows apart. Add one that does"
    cause = "pruning removed every split" if splits(recipe) else "no split is within the limits"
    limits = [_flag(name) for name in settings if name not in NOT_LIMITS]
    remedies = [f"leave out {', '.join(limits)}"] * bool(limits)
    if recipe.method.prunes:
        remedies.append("give --algorithm cart, or try --unpruned --min-cases 1")
    return f"{cause}. To split it, {' and '.join(remedies) or 'give --algorithm cart'}"


def _score(tree: Tree, rows: "pd.DataFrame", answers: "pd.Series", kind: str) -> str:
    from treeviz.builder.pruning import encode_answers, losses
    from treeviz.words.numbers import number_text

    size = f"{language_named()('count.leaves', n=tree.n_leaves)}, depth {tree.depth}"
    n = len(answers)
    loss = losses(tree, tree.route(rows), encode_answers(tree, answers, n)).sum()
    if tree.is_classifier:
        return f"{size}, {n - loss:,.0f} of {n:,} {kind} rows right"
    return f"{size}, root mean squared error {number_text((loss / n) ** 0.5)} on {n:,} {kind} rows"


def _print_working(
    tree: Tree, examples: "Examples", recipe: "Recipe", node: int | None, language: str | None
) -> None:
    from treeviz.analysis.paths import conditions_to
    from treeviz.builder.working import show_working

    inner = np.flatnonzero(~tree.shape.is_leaf)
    topmost = inner[np.argsort(tree.shape.level[inner], kind="stable")[:MOST_WORKINGS]]
    for each in sorted(topmost.tolist() or [0]) if node is None else [node]:
        table = show_working(tree, examples, recipe, each, language)
        phrases = Phrases(tree.schema, table.say, False, frozenset())
        rule = phrases.sentence([*map(phrases.phrase, conditions_to(tree, each).values())])
        emit(f"{table.say('working.where', rule=rule)}\n" * bool(each) + f"{table}\n\n", None)
    if node is None and len(inner) > MOST_WORKINGS:
        say(f"That is the top {MOST_WORKINGS} of {len(inner):,} splits. --node N shows any other.")


def _write(tree: Tree, output: str | None, drawing: dict[str, Any], saving: dict[str, Any]) -> None:
    if output and Path(output).suffix.lower() == ".json":
        emit(to_json(tree), output)
        return
    from treeviz.api.pictures import draw

    picture = draw(tree, **drawing)
    if output in (None, "-"):
        emit(picture.to_text(), None)
    else:
        emit(picture.to_bytes(format_of(str(output)), **saving), output)
