"""The evidence on which splits are judged: a node's rows, tallied by a feature's values."""

from functools import cached_property

import numpy as np

from treeviz.builder.batch import NodeBatch
from treeviz.builder.measures import ROWS, TIE, WEIGHT, x_log_x
from treeviz.builder.recipe import Recipe
from treeviz.builder.runs import Runs
from treeviz.model.arrays import Bools, Floats, Ints

SLACK = 1e-6  # fractions of rows that should add up to a limit may fall short by rounding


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
        wide = np.result_type(grains, np.int32)
        running = grains.take(self._order, axis=1).astype(wide, copy=False)
        np.cumsum(running, axis=1, dtype=wide, out=running)  # ``restart`` undoes any overflow
        if len(self._cell_ends) < len(self._order):
            running = running.take(self._cell_ends, axis=1)
        return self.cells.restart(running) * grain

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
        return np.asarray(branch[ROWS] >= self.recipe.min_samples_leaf - SLACK)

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
    ranks = examples.ranks.take(features[:, np.newaxis] * len(examples) + batch.row)
    keys = np.left_shift(ranks, row_bits, dtype=np.int64)
    keys |= batch.sort_keys
    keys.sort(axis=1)
    order = keys.ravel() & (2**row_bits - 1)
    keys >>= row_bits
    ends_cell = np.ones(keys.shape, bool)
    ends_cell[:, :-1] = keys[:, :-1] != keys[:, 1:]
    cell_ends = np.flatnonzero(ends_cell)
    table_ends = (n * np.arange(len(features))[:, np.newaxis] + batch.runs.ends).ravel()
    return order, cell_ends, Runs(np.diff(np.searchsorted(cell_ends, table_ends), prepend=0))
