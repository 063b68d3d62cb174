"""Tallying a node's rows by a feature's values, and finding the best split in that table.

On a number, that is a cut after one of its values. On a category, it is a branch for each value
(ID3, C4.5), or two groups of them (CART).
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from treeviz.builder.batch import NodeBatch
from treeviz.builder.measures import ROWS, SUMS, TIE, WEIGHT, x_log_x
from treeviz.builder.recipe import Recipe
from treeviz.builder.runs import Runs
from treeviz.model.arrays import Array, Bools, Floats, Ints
from treeviz.model.splits import Groups

# Up to this many categories, absent ones keep an empty branch and every grouping is tried.
FEW = 10
SLACK = 1e-6  # fractions of rows that should add up to a limit may fall short by rounding


class BestSplits(NamedTuple):
    """The best split in each table of a ``ValueTables``."""

    gain: Floats  # -inf if no split is allowed
    split_information: Floats | float = np.nan
    charge: Floats | float = 0.0  # what C4.5 takes off the gain for having had a choice of cuts
    below: Floats | float = np.nan  # the numbers on either side of a cut
    above: Floats | float = np.nan
    missing: Ints | int = -1  # the branch that suits missing values best, if that was asked
    groups: Callable[[int], Groups] | None = None  # one table's categories, by branch


class ValueTables:
    """A table for each of some features at each node of a batch, laid end to end.

    A table has a *cell* for each distinct value, in rising order, with missing values last.
    """

    def __init__(self, batch: NodeBatch, features: Ints, recipe: Recipe, impurity: Floats) -> None:
        self.batch, self.recipe, self.cost = batch, recipe, recipe.measure.cost
        self.feature = np.repeat(features, len(batch))
        self.node = np.tile(np.arange(len(batch)), len(features))
        self._order, self._cell_ends, self.cells = _sort(batch, features)
        self.up_to = self._running_tallies()

        last = self.cells.ends - 1
        self.total = self.up_to.take(last, axis=1)
        self.has_missing: Bools = np.isnan(self.value(last))
        before_last = self.up_to.take(last - 1, axis=1) * (self.cells.sizes > 1)
        self.known = np.where(self.has_missing, before_last, self.total)
        # ID3 and C4.5 judge a split on the rows that have a value, and CART on them all.
        self.judged = self.known if recipe.method.shares_missing else self.total
        self.tolerance = TIE * self.total[WEIGHT] * (impurity / batch.impurity_unit)[self.node]

    def _running_tallies(self) -> Floats:
        """The tally of each cell together with those before it in its table."""
        grains, grain = self.batch.row_grains
        running = grains.take(self._order, axis=1)
        np.cumsum(running, axis=1, dtype=grains.dtype, out=running)  # ``restart`` undoes overflow
        if len(self._cell_ends) < len(self._order):
            running = running.take(self._cell_ends, axis=1)
        up_to = np.empty((len(self.batch.row_tallies), len(self._cell_ends)))
        np.multiply(self.cells.restart(running), grain, out=up_to[-len(grains) :])
        if self.batch.is_plain:
            up_to[: WEIGHT + 1] = self.cells.restart(self._cell_ends + 1)
        return up_to

    def value(self, cells: Ints, tables: Ints | slice = slice(None)) -> Floats:
        """The number or the category's code in these cells of these tables."""
        rows = self.batch.row[self._order[self._cell_ends[cells]]]
        examples = self.batch.examples
        return examples.values.take(self.feature[tables] * len(examples) + rows)

    @property
    def cell_values(self) -> Floats:
        return self.value(np.arange(self.up_to.shape[1]), self.cells.owners())

    @cached_property
    def tallies(self) -> Floats:
        """Each cell's own tally."""
        tallies = np.diff(self.up_to, axis=1, prepend=0)
        tallies[:, self.cells.starts] = self.up_to[:, self.cells.starts]
        return tallies

    @cached_property
    def cases_per_weight(self) -> Floats:
        return self.batch.weight_unit[self.node] * self.batch.examples.cases_per_weight

    def is_enough(self, branch: Floats) -> Bools:
        return np.asarray(branch[ROWS] >= self.recipe.least_in_branch - SLACK)

    def cost_in_two(self, first: Floats, second: Floats) -> Floats:
        """What is left after splitting into these two tallies: infinite if either is too small."""
        cost = self.cost(first) + self.cost(second)
        cost[~(self.is_enough(first) & self.is_enough(second))] = np.inf
        return cost

    def gain(self, cost_after: Floats) -> Floats:
        """The fall in impurity. Dividing by all the weight discounts it for missing values."""
        saving = self.cost(self.judged) - cost_after
        saving[np.isfinite(saving) & (saving < self.tolerance)] = 0
        return np.asarray(saving / self.total[WEIGHT] * self.batch.impurity_unit[self.node])

    def split_information(self, sum_of_x_log_x: Floats) -> Floats:
        """The entropy of the branches' weights, with missing values as one more branch."""
        weight, missing = self.total[WEIGHT], self.total[WEIGHT] - self.known[WEIGHT]
        return np.asarray((x_log_x(weight) - sum_of_x_log_x - x_log_x(missing)) / weight)


def _sort(batch: NodeBatch, features: Ints) -> tuple[Ints, Ints, Runs]:
    """The batch's rows in order of table and value; where cells end; and each table's cells.

    Packing the node, the value's rank and the row into one integer makes this one plain sort.
    """
    examples, n = batch.examples, len(batch.row)
    row_bits = n.bit_length()
    ranks = np.array([examples.ranks[feature].take(batch.row) for feature in features.tolist()])
    keys = np.left_shift(ranks, row_bits, dtype=np.int64)
    keys |= batch.sort_keys
    keys.sort(axis=1)
    order = keys.ravel() & (2**row_bits - 1)
    if not examples.has_ties[features].any():
        return order, np.arange(len(order)), Runs(np.tile(batch.runs.sizes, len(features)))
    keys >>= row_bits
    ends_cell = np.ones(keys.shape, bool)
    ends_cell[:, :-1] = keys[:, :-1] != keys[:, 1:]
    cell_ends = np.flatnonzero(ends_cell)
    table_ends = (n * np.arange(len(features))[:, np.newaxis] + batch.runs.ends).ravel()
    return order, cell_ends, Runs(np.diff(np.searchsorted(cell_ends, table_ends), prepend=0))


def cut_costs(tables: ValueTables) -> tuple[Floats, Array]:
    """What is left after a cut above each cell, and the side that missing values should take."""
    cells, method = tables.cells, tables.recipe.method
    low = tables.up_to
    high = cells.spread(tables.judged)
    high -= low
    cost = tables.cost_in_two(low, high)

    if method.guarded:
        # C4.5 wants a tenth of an average class on each side, within ``min_cases`` and 25.
        cases = tables.known[WEIGHT] * tables.cases_per_weight
        tenth = 0.1 * cases / tables.batch.examples.target.width
        least = np.maximum(np.minimum(tenth, 25), tables.recipe.min_cases) - SLACK
        least = cells.spread(least / tables.cases_per_weight)
        cost[(low[WEIGHT] < least) | (high[WEIGHT] < least)] = np.inf

    # Missing values sort last, so CART has tried them on the high side. Now it tries the low.
    missing_side = np.full(len(cost), 1, np.int8)
    if tables.has_missing.any() and not method.shares_missing:
        missing = cells.spread(tables.total - tables.known)
        other = tables.cost_in_two(low + missing, high - missing)
        is_better = other < cost - cells.spread(tables.tolerance)
        cost[is_better], missing_side[is_better] = other[is_better], 0
    return cost, missing_side


def best_cuts(tables: ValueTables) -> BestSplits:
    cells, method = tables.cells, tables.recipe.method
    cost, missing_side = cut_costs(tables)
    best = cells.first_least(cost, tables.tolerance)
    route = np.where(tables.has_missing & (not method.shares_missing), missing_side[best], -1)
    below, above = tables.value(best), tables.value(np.minimum(best + 1, cells.ends - 1))
    offers = BestSplits(tables.gain(cost[best]), below=below, above=above, missing=route)
    if not method.by_ratio:
        return offers
    # A number offers many cuts, so it gains by luck. C4.5 charges the bits that name the cut.
    n_cuts = np.maximum(cells.sum(np.isfinite(cost)), 1)
    low = tables.up_to[WEIGHT, best]
    sizes = x_log_x(low) + x_log_x(tables.judged[WEIGHT] - low)
    charge = method.guarded * np.log2(n_cuts) / (tables.total[WEIGHT] * tables.cases_per_weight)
    return offers._replace(charge=charge, split_information=tables.split_information(sizes))


def branch_for_each(tables: ValueTables) -> BestSplits:
    cells, codes, recipe = tables.cells, tables.cell_values, tables.recipe
    branches = tables.tallies * ~np.isnan(codes)
    cost = cells.sum(tables.cost(branches))

    # Two branches must be of some size. With C4.5's two cases each, that stops an identifier.
    is_sizeable = tables.is_enough(branches)
    if recipe.method.guarded:
        cases = branches[WEIGHT] * cells.spread(tables.cases_per_weight)
        is_sizeable &= cases >= recipe.min_cases - SLACK
    is_too_small = (branches[ROWS] > 0) & (np.ceil(branches[ROWS]) < recipe.min_samples_leaf)
    cost[(cells.sum(is_sizeable) < 2) | cells.max(is_too_small)] = np.inf

    def groups(table: int) -> Groups:
        n_known = len(tables.batch.examples.schema[tables.feature.item(table)].categories or ())
        present = range(n_known) if n_known <= FEW else _whole(codes[cells.span(table)])
        return tuple((code,) for code in present)

    split_information = tables.split_information(cells.sum(x_log_x(branches[WEIGHT])))
    return BestSplits(tables.gain(cost), split_information, groups=groups)


def best_two_groups(tables: ValueTables) -> BestSplits:
    """Missing values are grouped like one more category."""
    cells, codes = tables.cells, tables.cell_values
    cost, side = np.full(len(cells), np.inf), np.zeros(len(codes), bool)
    groupings = [_one_against_rest(tables)] if tables.recipe.textbook else _groupings(tables)
    for other_cost, other_side in groupings:
        is_better = other_cost < cost - tables.tolerance
        cost = np.where(is_better, other_cost, cost)
        side = np.where(cells.spread(is_better), other_side, side)
    is_second = side != cells.spread(side[cells.starts])  # the first category takes branch 0

    def groups(table: int) -> Groups:
        own, second = codes[cells.span(table)], is_second[cells.span(table)]
        return _whole(own[~second]), _whole(own[second])

    missing = np.where(tables.has_missing, is_second[cells.ends - 1], -1)
    return BestSplits(tables.gain(cost), missing=missing, groups=groups)


def _one_against_rest(tables: ValueTables) -> tuple[Floats, Bools]:
    """The books' CART asks only whether a row is of one category."""
    cells = tables.cells
    cost = tables.cost_in_two(tables.tallies, cells.spread(tables.total) - tables.tallies)
    best = cells.first_least(cost, tables.tolerance)
    return cost[best], np.arange(len(cost)) == cells.spread(best)


def _groupings(tables: ValueTables) -> Iterator[tuple[Floats, Bools]]:
    """Good groupings: the cost in each table, and the side that each cell takes.

    With two classes or a numeric target, the best one is a cut through the categories in order
    of their mean (Breiman et al., 1984). With more classes, only trying them all is sure.
    """
    means = tables.tallies[SUMS] / np.maximum(tables.tallies[WEIGHT], TIE)
    sizes = tables.cells.sizes
    if len(means) <= 2:  # two classes, or a number
        yield _cut_in_order(tables, means[0])
        return
    if sizes.max() > FEW:
        yield from (_cut_in_order(tables, class_share) for class_share in means)
    for size in np.unique(sizes[(sizes > 1) & (sizes <= FEW)]).tolist():
        yield _try_all(tables, size)


def _cut_in_order(tables: ValueTables, mean: Floats) -> tuple[Floats, Bools]:
    cells = tables.cells
    order = np.lexsort((mean, cells.owners()))
    first = cells.running_sum(tables.tallies[:, order])
    cost = tables.cost_in_two(first, cells.spread(tables.total) - first)
    best = cells.first_least(cost, tables.tolerance)
    side = np.empty(len(order), bool)
    side[order] = np.arange(len(order)) > cells.spread(best)
    return cost[best], side


def _try_all(tables: ValueTables, size: int) -> tuple[Floats, Bools]:
    """Every grouping in the tables of this size. A grouping is a number's binary digits."""
    chosen = np.flatnonzero(tables.cells.sizes == size)
    cells: Ints = tables.cells.starts[chosen, np.newaxis] + np.arange(size)
    groupings = np.arange(1, 2 ** (size - 1))[:, np.newaxis] >> np.arange(size) & 1
    first = tables.tallies[:, cells] @ groupings.T.astype(np.float64)
    costs = tables.cost_in_two(first, tables.total[:, chosen, np.newaxis] - first)
    least = costs.min(axis=1)
    best = (costs <= (least + tables.tolerance[chosen])[:, np.newaxis]).argmax(axis=1)
    cost, side = np.full(len(tables.cells), np.inf), np.zeros(tables.up_to.shape[1], bool)
    cost[chosen], side[cells] = least, groupings[best]
    return cost, side


def _whole(codes: Floats) -> tuple[int, ...]:
    return tuple(int(code) for code in codes.tolist() if code == code)
