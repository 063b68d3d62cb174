"""Splitting on a number: try a cut after each distinct value, and keep the best."""

import numpy as np

from treeviz.builder.examples import Examples
from treeviz.builder.measures import WEIGHT, x_log_x
from treeviz.builder.tables import SLACK, BestSplits, ValueTables
from treeviz.model.arrays import Bools, Floats, Ints


def best_cuts(tables: ValueTables) -> BestSplits:
    cells, method = tables.cells, tables.recipe.method
    low = tables.up_to
    high = cells.spread(tables.judged)
    high -= low
    cost = tables.cost_in_two(low, high)

    if method.by_ratio:
        least = cells.spread(_least_weight(tables))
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
    offers = BestSplits(
        tables.gain(cost[best]),
        below=tables.value(best),
        above=tables.value(np.minimum(best + 1, cells.ends - 1)),
        missing=np.where(places_missing, missing_side[best], -1),
    )
    if not method.by_ratio:
        return offers
    # A number offers many cuts, so it gains by luck. C4.5 charges the bits that name the cut.
    n_cuts = np.maximum(cells.sum(np.isfinite(cost)), 1)
    sizes = x_log_x(low[WEIGHT, best]) + x_log_x(high[WEIGHT, best])
    return offers._replace(
        charge=np.log2(n_cuts) / (tables.total[WEIGHT] * tables.cases_per_weight),
        split_information=tables.split_information(sizes),
    )


def _least_weight(tables: ValueTables) -> Floats:
    """C4.5 wants a tenth of an average class on each side, within ``min_cases`` and 25."""
    cases = tables.known[WEIGHT] * tables.cases_per_weight
    tenth = 0.1 * cases / tables.batch.examples.target.width
    least = np.maximum(np.minimum(tenth, 25), tables.recipe.min_cases)
    return np.asarray((least - SLACK) / tables.cases_per_weight)


def midpoints(below: Floats, above: Floats, is_float32: Bools) -> Floats:
    """Halfway, to the digits that the numbers hold: 0.3815, and not 0.38150000000000006."""
    with np.errstate(all="ignore"):
        middle = below / 2 + above / 2
        size = np.floor(np.log10(np.maximum(abs(below), abs(above))))
        scale = 10 ** (np.where(is_float32, 6, 14) - size)
        short = np.round(middle * scale) / scale + 0.0
    # Close neighbours may leave no room for a short number, or for any. A cut with only missing
    # values above it lies at infinity.
    choices = [(below < short) & (short < above), middle < above, np.isnan(above)]
    return np.select(choices, [short, middle, np.inf], below)


def observed_values(examples: Examples, features: Ints, middles: Floats) -> Floats:
    """C4.5's thresholds: the largest value in all the data that is not above each midpoint."""
    observed = middles.copy()
    for feature in np.unique(features[np.isfinite(middles)]):
        values, own = examples.sorted_values[feature], features == feature
        observed[own] = values[np.searchsorted(values, middles[own], side="right") - 1]
    return observed
