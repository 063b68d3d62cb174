"""Exact path-dependent SHAP values: what each column of the data adds to each row's score."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treeviz.analysis.explaining.blocks import Block, blocks_of
from treeviz.analysis.explaining.forks import NEVER, Forks
from treeviz.analysis.explaining.integrals import integrate, look_up, table_size
from treeviz.errors import ModelError
from treeviz.model import Ensemble, Model, Schema, Tree
from treeviz.model.arrays import Floats, Ints
from treeviz.model.encoding import Rows
from treeviz.model.routing import NODES_AT_ONCE
from treeviz.model.splits import followable

CELLS = 1 << 21  # the most entries in a table, or in an array of nodes by rows
MANY_ROWS = 320  # from which a tree's tables repay their making


class Inputs(NamedTuple):
    """The columns that a model reads. Two of its features may read one."""

    names: list[str]
    of_feature: Ints

    @classmethod
    def of(cls, schema: Schema) -> "Inputs":
        places = [(np.inf if f.column is None else f.column, f.name) for f in schema.features]
        ordered = sorted(dict.fromkeys(places), key=lambda place: place[0])
        position = {place: at for at, place in enumerate(ordered)}
        return cls([name for _, name in ordered], np.array([*map(position.get, places)], np.intp))

    def features(self, used: list[int]) -> dict[int, int]:
        """For each column that is used, the first feature that reads it."""
        return {self.of_feature.item(feature): feature for feature in reversed(used)}


class Shapley(NamedTuple):
    """``baseline + values.sum(axis=1)`` is the score: the output, or the raw score if linked."""

    names: list[str]
    baseline: Floats  # for each column of the score
    values: Floats  # rows × names × columns of the score


class NoContributions(ModelError):
    """The model lacks what SHAP values need."""


def shapley(model: Model, rows: Rows, column: int | None = None, is_raw: bool = False) -> Shapley:
    """``column`` keeps one column of the score. ``is_raw`` leaves a forest's sum undivided."""
    inputs, rows = Inputs.of(model.schema), rows.by_column(model.used_features)
    base = np.zeros(model.value.shape[1]) if isinstance(model, Tree) else _base(model)
    kept = np.arange(len(base)) if column is None else np.array([column])
    baseline, values = base[kept], np.zeros((len(kept), len(inputs.names), len(rows)))
    # With more rows, fewer nodes fit the processor's cache. Tables are made for one tree.
    load = NODES_AT_ONCE if len(rows) >= MANY_ROWS else 1 + len(rows) // 3
    for block in blocks_of(model, column, rows.kind, load):
        for to, own in enumerate((kept - block.first_column).tolist()):
            if 0 <= own < block.added.shape[1]:
                baseline[to] += _share_out(block, block.added[:, own], inputs, rows, values[to])
    if isinstance(model, Ensemble) and model.combining.link == "identity" and not is_raw:
        baseline, values = map(model.combining.linked, (baseline, values))
    return Shapley(inputs.names, baseline, values.T)


def _base(model: Ensemble) -> Floats:
    if model.combining.refusal:
        raise ModelError(model.combining.refusal)
    if model.combining.method == "median":
        raise NoContributions(
            "This model takes the median of its trees, which is no sum of parts, so it has no "
            "SHAP values. Choose one of its trees with tree=, or explain one row."
        )
    return np.array(model.combining.base, np.float64)


def _share_out(block: Block, value: Floats, inputs: Inputs, rows: Rows, into: Floats) -> float:
    """Add some trees' SHAP values to ``into``, which is columns by rows. Give their baseline."""
    counts = _counts(block, value)
    if block.is_leaf.all():
        return float(value.sum())
    forks = Forks(block, inputs.of_feature, counts)
    step, table = max(CELLS // len(value), 1), table_size(forks)
    for start in range(0, len(rows), step):
        some = replace(rows, values=rows.values[start : start + step])
        turns, part = block.router.turns(some, forks.nodes), into[:, start : start + step]
        if (turns == forks.nodes[:, np.newaxis]).any():
            for tree in block.trees:
                if len(tree.refused(some)):
                    tree.route(rows)  # names the row
            integrate(forks, _with_stops(forks, value), turns, part)
        elif len(some) >= MANY_ROWS and table <= min(CELLS, 8 * turns.size):
            look_up(forks, value, turns, part)
        else:
            integrate(forks, value, turns, part)
    return float(forks.reach @ forks.of_leaves(value))


def _counts(block: Block, value: Floats) -> Floats:
    """Each node's training data, as the trees' own library counts it."""
    for split in (own for tree in block.trees for own in tree.splits.others.values()):
        followable(split, NoContributions)
    each = []
    for tree in block.trees:
        own = tree.cover if tree.mass is None else tree.mass
        each.append(np.full(tree.n_nodes, np.nan) if own is None else own)
    counts = np.concatenate(each, dtype=np.float64)
    counts[block.roots] = 1  # a tree that is one leaf needs no count
    if (np.isnan(counts + value) & block.is_leaf).any():
        raise NoContributions(
            "SHAP values need to know how much of the training data reached each leaf, and of "
            "which class. Load the model with its counts, or a booster's dump with its statistics."
        )
    return counts


def _with_stops(forks: Forks, value: Floats) -> Floats:
    """For a row that takes no branch, a split that has no answer gives the mean of its leaves."""
    means, stops = value.copy(), forks.block.stops
    sums = forks.up(forks.reach * forks.of_leaves(value))
    means[forks.nodes] = sums / np.maximum(forks.reach, NEVER)
    means[stops] = np.where(np.isnan(value[stops]), means[stops], value[stops])
    return means
