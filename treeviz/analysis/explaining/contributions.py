"""Exact path-dependent SHAP values: what each column of the data adds to each row's score.

Where a column is taken as unknown, a row goes down every branch of a split on it, in the shares
that the training data did. For a leaf with value v, let z be each column's share along the path,
and o be 1 if the row meets the path's conditions on that column. Column j then gets

    v (o_j − z_j) ∫₀¹ ∏_{k≠j} (z_k + (o_k − z_k) t) dt,

which Gauss–Legendre quadrature gives exactly, with half as many points as the path has columns.
"""

from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from treeviz.analysis.overview import trees_of
from treeviz.errors import ModelError
from treeviz.model import STOP, CategorySplit, Ensemble, Model, OpaqueSplit, Schema, Shape, Tree
from treeviz.model.arrays import Array, Bools, Floats, Ints
from treeviz.model.encoding import Rows

CELLS = 1 << 21  # the most entries in a table, or in an array of nodes by rows
CACHED = 1 << 16  # entries of a working array that stay in the processor's cache
NEVER = 1e-100  # the share of a branch that no training row took, since shares are divided by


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
    for at, tree in enumerate(trees_of(model)):
        fed, added = (
            model.contribution(at) if isinstance(model, Ensemble) else (slice(0, 1), tree.value)
        )
        own = kept - fed.start
        for to in np.flatnonzero((own >= 0) & (own < added.shape[1])).tolist():
            baseline[to] += _share_out(tree, added[:, own[to]], inputs, rows, values[to])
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


def _share_out(tree: Tree, value: Floats, inputs: Inputs, rows: Rows, into: Floats) -> float:
    """Add one tree's SHAP values to ``into``, which is columns by rows, and give its baseline."""
    shape, share = tree.shape, _shares(tree, value)
    if len(shape) == 1:
        return float(value[0])
    asked = inputs.of_feature[tree.splits.feature]
    inner, usual = np.flatnonzero(~shape.is_leaf), _Paths(shape, share, asked, value)
    above = (np.cumsum(~shape.is_leaf) - 1)[shape.parent]
    step = max(CELLS // len(shape), 1)
    for start in range(0, len(rows), step):
        some = replace(rows, values=rows.values[start : start + step])
        turns, paths = tree.turns(some).astype(np.int32), usual
        taken = turns[above] == np.arange(len(shape), dtype=np.int32)[:, np.newaxis]
        stays = turns == inner[:, np.newaxis]
        if (halts := stays.any(axis=1)).any():
            if len(tree.refused(some)):
                tree.route(rows)  # names the row
            paths = usual.with_stops(tree, inner[halts])
            taken = np.insert(taken, inner[halts] + 1, stays[halts], axis=0)
        taken[0] = True
        paths.add(taken, into[:, start : start + step])
    return float(usual.reach[shape.is_leaf] @ value[shape.is_leaf])


def _shares(tree: Tree, value: Floats) -> Floats:
    """Each node's share of its parent's training data, as the tree's own library counts it."""
    shape = tree.shape
    for split in tree.splits.others.values():
        if isinstance(split, OpaqueSplit):
            raise NoContributions(
                f"The split on {split.question!r} cannot be followed: {split.refusal}"
            )
    counts = tree.cover if tree.mass is None else tree.mass
    if len(shape) == 1 and not np.isnan(value[0]):
        return np.ones(1)
    if counts is None or np.isnan((counts + value)[shape.is_leaf]).any():
        raise NoContributions(
            "SHAP values need to know how much of the training data reached each leaf, and of "
            "which class. Load the model with its counts, or a booster's dump with its statistics."
        )
    mass = shape.totals(np.where(shape.is_leaf, counts, 0.0))
    whole, even = mass[shape.parent], 1 / np.maximum(shape.n_children[shape.parent], 1)
    share = np.divide(mass, whole, out=even, where=whole > 0)
    share[0] = 1
    return share


class _Paths:
    """A node stands for the branch into it. The root's is taken by every row."""

    def __init__(self, shape: Shape, share: Floats, asked: Ints, value: Floats) -> None:
        self.shape, self.share, self.asked, self.value = shape, share, asked, value
        self.leaves = np.flatnonzero(shape.is_leaf)
        self.parent = np.maximum(shape.parent, 0)
        self.column = np.append(-1, asked[shape.parent[1:]])
        self.earlier = self._earlier()
        self.z = np.maximum(_along(np.multiply, share, self.earlier), NEVER)
        self.reach = _along(np.multiply, share, self.parent)
        is_new = (self.earlier == 0) & (self.column >= 0)
        self.n_columns = _along(np.add, is_new.astype(np.intp), self.parent)
        self.widest = int(self.n_columns.max())
        self.t, self.weights = _quadrature((self.widest + 1) // 2)

    def _earlier(self) -> Ints:
        """The nearest branch above each that asks about the same column, or else the root."""
        found = np.zeros(len(self.shape), np.intp)
        splits = at = np.flatnonzero(~self.shape.is_leaf)
        while len(splits):
            found[splits] = at
            going = np.flatnonzero((self.column.take(at) != self.asked.take(splits)) & (at > 0))
            splits, at = splits.take(going), self.parent.take(at.take(going))
        return found[self.parent]

    def with_stops(self, tree: Tree, nodes: Ints) -> "_Paths":
        """With a leaf for the rows that take no branch at these splits.

        It answers as the split does. Where the split has no answer, it is the mean of the leaves.
        """
        reach = np.where(self.shape.is_leaf, self.reach, 0.0)
        sums = self.shape.totals(np.column_stack([reach * np.nan_to_num(self.value), reach]))[nodes]
        means = sums[:, 0] / np.maximum(sums[:, 1], NEVER)
        answers = [_stops(tree, node) for node in nodes.tolist()] & ~np.isnan(self.value[nodes])
        parent = np.insert(self.shape.parent, nodes + 1, nodes)
        value = np.insert(self.value, nodes + 1, np.where(answers, self.value[nodes], means))
        share, asked = np.insert(self.share, nodes + 1, 0), np.insert(self.asked, nodes + 1, 0)
        return _Paths(Shape(parent + np.searchsorted(nodes, parent)), share, asked, value)

    def add(self, taken: Bools, into: Floats) -> None:
        """``taken`` says whether each row would take each branch, if it came to the split."""
        n_rows, work = taken.shape[1], len(self.shape) * len(self.t)
        table = len(self.leaves) * self.widest << self.widest
        if n_rows >= 64 and table <= min(CELLS, 4 * work * n_rows):
            self._look_up(taken, into)
            return
        step = max(CACHED // work, 1)
        for start in range(0, n_rows, step):
            self._integrate(taken[:, start : start + step], into[:, start : start + step])

    def _integrate(self, taken: Bools, into: Floats) -> None:
        """Each branch puts its factor in the place of the earlier one on its column.

        It is credited for all leaves below it, less what that earlier branch was credited.
        """
        met, z, t = _along(np.logical_and, taken, self.earlier), self.z[:, np.newaxis], self.t
        factor = (z * (1 - t))[:, np.newaxis] + met[..., np.newaxis] * t  # nodes × rows × points
        before = factor.take(self.earlier, axis=0)
        product = factor / before
        for level in self.levels:
            product[level] *= product.take(self.parent[level], axis=0)
        sums = np.zeros((len(self.leaves) + 1, *product.shape[1:]))
        values = self.value[self.leaves, np.newaxis, np.newaxis]
        np.cumsum(product.take(self.leaves, axis=0) * values, axis=0, out=sums[1:])
        first = np.append(0, np.cumsum(self.shape.is_leaf))  # the leaves before each node
        below = sums.take(first[self.shape.end], axis=0) - sums.take(first[:-1], axis=0)
        below /= factor * before
        parts = (below @ self.weights) * (met * z[self.earlier] - z * met[self.earlier])
        cells = self.column[1:, np.newaxis] * parts.shape[1] + np.arange(parts.shape[1])
        into += np.bincount(cells.ravel(), parts[1:].ravel(), into.size).reshape(into.shape)

    @cached_property
    def levels(self) -> list[Ints]:
        level = self.shape.level
        return np.split(
            np.argsort(level.astype(np.min_scalar_type(level.max())), kind="stable"),
            np.cumsum(np.bincount(level)),
        )[1:-1]

    def _look_up(self, taken: Bools, into: Floats) -> None:
        """A path with d columns has 2^d patterns of conditions met, so they are tabulated."""
        n_leaves, width, t = len(self.leaves), self.widest, self.t
        slot = _along(np.add, np.where(self.earlier, 0, self.n_columns), self.earlier) - 1
        bit = np.append(0, 1 << slot[1:]).astype(np.min_scalar_type(1 << width))
        failed = _along(np.bitwise_or, ~taken * bit[:, np.newaxis], self.parent)
        z, columns = np.ones((n_leaves, width, 1)), np.zeros((n_leaves, width), np.intp)
        leaves, at = np.arange(n_leaves), self.leaves
        while len(at):
            z[leaves, slot[at], 0] = np.minimum(z[leaves, slot[at], 0], self.z[at])
            columns[leaves, slot[at]] = self.column[at]
            leaves, at = leaves[self.parent[at] > 0], self.parent[at][self.parent[at] > 0]
        if_failed = z * (1 - t)  # leaves × slots × points
        product = (self.value[self.leaves, np.newaxis] * self.weights)[..., np.newaxis]
        for own in if_failed.transpose(1, 0, 2)[..., np.newaxis]:
            product = np.concatenate([product * (own + t[:, np.newaxis]), product * own], axis=2)
        fails = np.arange(1 << width) >> np.arange(width)[:, np.newaxis] & 1
        table = np.where(
            fails, (-1 / (1 - t))[np.newaxis] @ product, (1 - z) / (if_failed + t) @ product
        )
        for leaf, tables, places in zip(self.leaves.tolist(), table, columns.tolist(), strict=True):
            pattern = failed[leaf].astype(np.intp)
            for own, column in zip(tables, places[: self.n_columns[leaf]], strict=False):
                into[column] += own.take(pattern, mode="clip")


def _stops(tree: Tree, node: int) -> bool:
    split = tree.splits[node]
    return tree.splits.missing[node] == STOP or (
        isinstance(split, CategorySplit) and split.unseen == STOP
    )


def _along(combine: np.ufunc, values: Array, link: Ints) -> Array:
    """Combine each entry with all that its links lead to. They end at the root's, a neutral one."""
    while link.any():  # each pass doubles the reach
        values, link = combine(values, values.take(link, axis=0)), link.take(link)
    return values


@cache
def _quadrature(n_points: int) -> tuple[Floats, Floats]:
    points, weights = np.polynomial.legendre.leggauss(n_points)
    return (points + 1) / 2, weights / 2
