"""Finding the best split in each of some tables.

On a number, that is a cut after one of its values. On a category, it is a branch for each value
(ID3, C4.5), or two groups of them (CART).
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from treeviz.builder.measures import ROWS, SUMS, TIE, WEIGHT, x_log_x
from treeviz.builder.tables import SLACK, ValueTables
from treeviz.model.arrays import Bools, Floats, Ints
from treeviz.model.splits import Groups

# Up to this many categories, absent ones keep an empty branch and every grouping is tried.
FEW = 10


class BestSplits(NamedTuple):
    """The best split in each table of a ``ValueTables``."""

    gain: Floats  # -inf if no split is allowed
    split_information: Floats | float = np.nan
    charge: Floats | float = 0.0  # what C4.5 takes off the gain for having had a choice of cuts
    below: Floats | float = np.nan  # the numbers on either side of a cut
    above: Floats | float = np.nan
    missing: Ints | int = -1  # the branch that suits missing values best, if that was asked
    groups: Callable[[int], Groups] | None = None  # one table's categories, by branch


def best_cuts(tables: ValueTables) -> BestSplits:
    cells, method = tables.cells, tables.recipe.method
    low = tables.up_to
    high = cells.spread(tables.judged)
    high -= low
    cost = tables.cost_in_two(low, high)

    if method.by_ratio:
        # C4.5 wants a tenth of an average class on each side, within ``min_cases`` and 25.
        cases = tables.known[WEIGHT] * tables.cases_per_weight
        tenth = 0.1 * cases / tables.batch.examples.target.width
        least = np.maximum(np.minimum(tenth, 25), tables.recipe.min_cases) - SLACK
        least = cells.spread(least / tables.cases_per_weight)
        cost[(low[WEIGHT] < least) | (high[WEIGHT] < least)] = np.inf

    # Missing values sort last, so CART has tried them on the high side. Now it tries the low.
    missing_side = np.full(len(cost), 1, np.int8)
    places_missing = tables.has_missing & (not method.shares_missing)
    if places_missing.any():
        missing = cells.spread(tables.total - tables.known)
        other = tables.cost_in_two(low + missing, high - missing)
        is_better = other < cost - cells.spread(tables.tolerance)
        cost[is_better], missing_side[is_better] = other[is_better], 0

    best = cells.first_least(cost, tables.tolerance)
    route = np.where(places_missing, missing_side[best], -1)
    below, above = tables.value(best), tables.value(np.minimum(best + 1, cells.ends - 1))
    offers = BestSplits(tables.gain(cost[best]), below=below, above=above, missing=route)
    if not method.by_ratio:
        return offers
    # A number offers many cuts, so it gains by luck. C4.5 charges the bits that name the cut.
    n_cuts = np.maximum(cells.sum(np.isfinite(cost)), 1)
    sizes = x_log_x(low[WEIGHT, best]) + x_log_x(high[WEIGHT, best])
    charge = np.log2(n_cuts) / (tables.total[WEIGHT] * tables.cases_per_weight)
    return offers._replace(charge=charge, split_information=tables.split_information(sizes))


def branch_for_each(tables: ValueTables) -> BestSplits:
    cells, codes, recipe = tables.cells, tables.cell_values, tables.recipe
    branches = tables.tallies * ~np.isnan(codes)
    cost = cells.sum(tables.cost(branches))

    # Two branches must be of some size. With C4.5's two cases each, that stops an identifier.
    is_sizeable = tables.is_enough(branches)
    if recipe.method.by_ratio:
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
    for other_cost, other_side in _groupings(tables):
        is_better = other_cost < cost - tables.tolerance
        cost = np.where(is_better, other_cost, cost)
        side = np.where(cells.spread(is_better), other_side, side)
    is_second = side != cells.spread(side[cells.starts])  # the first category takes branch 0

    def groups(table: int) -> Groups:
        own, second = codes[cells.span(table)], is_second[cells.span(table)]
        return _whole(own[~second]), _whole(own[second])

    missing = np.where(tables.has_missing, is_second[cells.ends - 1], -1)
    return BestSplits(tables.gain(cost), missing=missing, groups=groups)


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
