"""``treeviz info``"""

from collections.abc import Iterable, Iterator

import click
import numpy as np

from treeviz.analysis.overview import importance, sizes, split_counts, trees_of
from treeviz.cli.common import emit, takes_model
from treeviz.drawing.words.numbers import count_text, counted, number_text, share_text
from treeviz.model import Ensemble, Model, OpaqueSplit
from treeviz.model.arrays import Ints
from treeviz.outputs.exports.terminal import one_line
from treeviz.words.notes import formula_text, note_text

MOST_LISTED = 10
METHODS = {"sum": "sum of the leaves", "vote": "vote", "median": "weighted median of the leaves"}

Line = tuple[str, str]


@click.command("info")
@takes_model
def command(model: Model) -> None:
    """Describe MODEL: its kind, its size and the features that it uses most."""
    lines = [*_kind(model), *_sizes(model), *_combining(model), *_features(model), *_notes(model)]
    emit("\n".join(f"{name:<12}{one_line(text)}" for name, text in lines), None)


def _kind(model: Model) -> Iterator[Line]:
    task = "classification" if model.is_classifier else "regression"
    if trees_of(model)[0].about.leaves == "path length":
        task = "isolation"
    if isinstance(model, Ensemble):
        kind, source = f"{task} ensemble of {counted(len(model), 'tree')}", model.source
    else:
        kind, source = f"{task} tree", model.about.source
    yield "Kind", f"{kind} ({source})" if source else kind
    if len(model.targets) > 1:
        yield "Outputs", str(len(model.targets))
    for target in model.targets[:MOST_LISTED]:
        if target.name:
            yield "Target", target.name
        if target.classes:
            yield "Classes", _some(target.class_names)


def _sizes(model: Model) -> Iterator[Line]:
    nodes, leaves, depths = sizes(model)
    for name, counts in ("Nodes", nodes), ("Leaves", leaves):
        yield name, f"{counts.sum():,}" + (f" ({_range(counts)} a tree)" * (len(counts) > 1))
    yield "Depth", _range(depths)
    if not isinstance(model, Ensemble) and model.rows is not None and model.rows[0] >= 0:
        yield "Rows", count_text(model.rows[0])


def _combining(model: Model) -> Iterator[Line]:
    if not isinstance(model, Ensemble) or model.combining.refusal:
        return
    rule = model.combining
    is_even = set(rule.weights) == {1}
    is_mean = is_even and rule.method == "sum" and rule.scale / rule.divisor == 1 / len(model)
    if is_mean and rule.link == "identity" and not (any(rule.base) or rule.rounds):
        yield "Combining", "mean of the leaves"
        return
    yield "Combining", "weighted " * (not is_even) + METHODS[rule.method]
    yield "Base score", _some(number_text(base, 7) for base in rule.base) + " (before the link)"
    yield "Link", formula_text(rule.link, rule.scale, rule.divisor)


def _features(model: Model) -> Iterator[Line]:
    counts, (shares, measure) = split_counts(model), importance(model)
    used = [at for at in np.argsort(-shares, kind="stable").tolist() if counts[at]]
    if not used:
        return
    yield "Features", f"{len(used):,} of {len(model.schema):,} used; by share of {measure}:"
    for at in used[:MOST_LISTED]:
        splits = counted(int(counts[at]), "split")
        yield "", f"{share_text(shares[at]):>4}  {model.schema[at].name} ({splits})"


def _notes(model: Model) -> Iterator[Line]:
    trees = trees_of(model)
    if isinstance(model, Ensemble):
        notes = [note_text(note) for at in range(len(model)) for note in model.own_notes(at)]
    else:
        notes = list(map(note_text, model.about.notes))
    opaque = [
        s for tree in trees for s in tree.splits.others.values() if isinstance(s, OpaqueSplit)
    ]
    if opaque:
        notes.append(f"{counted(len(opaque), 'split')} can be drawn but not followed.")
    refusals = [model.schema.refusal, isinstance(model, Ensemble) and model.combining.refusal]
    for note in list(dict.fromkeys(filter(None, [*notes, *refusals])))[:MOST_LISTED]:
        yield "Note", str(note)


def _range(counts: Ints) -> str:
    return " to ".join(f"{count:,}" for count in sorted({counts.min(), counts.max()}))


def _some(items: Iterable[str]) -> str:
    items = list(items)
    rest = f" and {len(items) - MOST_LISTED:,} more" if len(items) > MOST_LISTED else ""
    return ", ".join(items[:MOST_LISTED]) + rest
