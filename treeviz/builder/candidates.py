"""Every feature's best split at each node, and the choice between them."""

from collections.abc import Callable

import numpy as np

from treeviz.builder.batch import SIZE, NodeBatch
from treeviz.builder.measures import TIE
from treeviz.builder.recipe import Recipe
from treeviz.builder.searches import (
    BestSplits,
    ValueTables,
    best_cuts,
    best_two_groups,
    branch_for_each,
)
from treeviz.model import STOP, CategorySplit, Splits
from treeviz.model.arrays import Bools, Floats, Ints
from treeviz.model.splits import Groups


class Candidates:
    """The ``BestSplits`` of all features. Each figure has a line a feature and a column a node."""

    def __init__(self, batch: NodeBatch, recipe: Recipe) -> None:
        self.batch, self.recipe = batch, recipe
        self.impurity = batch.impurity(recipe.measure.cost)
        is_number = batch.examples.is_number
        figures = np.empty((len(BestSplits._fields) - 1, len(is_number), len(batch)))
        self._groups: dict[int, tuple[Callable[[int], Groups], int]] = {}
        on_categories = branch_for_each if recipe.method.multiway else best_two_groups
        step = max(1, 2 * SIZE // batch.row_tallies.size)  # features that fit the processor's cache
        for search, wanted in (best_cuts, is_number), (on_categories, ~is_number):
            for start in range(0, wanted.sum(), step):
                block = np.flatnonzero(wanted)[start : start + step]
                offers = search(ValueTables(batch, block, recipe, self.impurity))
                for figure, offered in zip(figures, offers[:-1], strict=True):
                    figure[block] = np.reshape(offered, (len(block), -1) * np.ndim(offered))
                if offers.groups:
                    for at, feature in enumerate(block.tolist()):
                        self._groups[feature] = offers.groups, at * len(batch)
        self.gain, self.split_information, self.charge, *self._cut, self._missing = figures
        # A split with no gain is allowed, since the next may pay for it, as in XOR.
        self.is_possible: Bools = self.gain - self.charge >= 0

    @property
    def ratio(self) -> Floats:
        return np.asarray((self.gain - self.charge) / np.maximum(self.split_information, TIE))

    def has_fair_gain(self, rivals: Bools) -> Bools:
        """A lopsided split has a high ratio on little gain, so C4.5 asks for the average gain.

        Features with very many categories gain by luck, and do not count towards the average.
        """
        examples = self.batch.examples
        sizes = np.array([len(feature.categories or ()) for feature in examples.schema.features])
        is_modest = sizes < 0.3 * examples.weight.sum() * examples.cases_per_weight
        counted = rivals & (is_modest | ~is_modest.any())[:, np.newaxis]
        gain = self.gain - self.charge
        average = gain.sum(axis=0, where=counted) / np.maximum(counted.sum(axis=0), 1)
        return np.asarray(counted.any(axis=0) & (gain >= average - 1e-3))

    def is_best(self, rivals: Bools) -> Bools:
        """Which of the rivals have the top score at each node."""
        score = self.ratio if self.recipe.method.by_ratio else self.gain
        if self.recipe.method.guarded:
            rivals = rivals & self.has_fair_gain(rivals)
        top = score.max(axis=0, where=rivals, initial=-np.inf)
        return np.asarray(rivals & (score >= top - TIE * self.impurity))

    def winners(self, random: np.random.Generator) -> Ints:
        """The feature to split each node on, or -1 for none. The first column wins a tie."""
        rivals = self.is_possible
        count = self.recipe.features_to_try(len(rivals))
        if count < len(rivals):  # draw ``max_features`` of those that can split each node
            lots = np.where(rivals, random.random(rivals.shape), np.inf)
            rivals = rivals & (lots <= np.sort(lots, axis=0)[count - 1])
        is_best = self.is_best(rivals) & (self.gain >= self.recipe.min_gain * (1 - TIE))
        return np.where(is_best.any(axis=0), is_best.argmax(axis=0), -1)

    def splits(self, features: Ints, nodes: Ints) -> Splits:
        """These candidates in full. An unseen category stops at its node, for the majority."""
        examples, missing = self.batch.examples, self._missing[features, nodes].astype(np.intp)
        cuts = self.cuts(features, *(side[features, nodes] for side in self._cut))
        others = {}
        for at in np.flatnonzero(~examples.is_number[features]).tolist():
            groups, first_table = self._groups[features.item(at)]
            own = groups(first_table + nodes.item(at))
            others[at] = CategorySplit(features.item(at), own, missing.item(at), unseen=STOP)
        # An observed float32 reads as 0.6, not 0.60000002, if the split says what it is.
        float32 = examples.is_float32[features] & (not self.recipe.method.midpoints)
        return Splits.of_columns(features, cuts, float32=float32, missing=missing, others=others)

    def cuts(self, features: Ints, below: Floats, above: Floats) -> Floats:
        """Where to cut between these neighbouring values."""
        examples = self.batch.examples
        cuts = _midpoints(below, above, examples.is_float32[features])
        if not self.recipe.method.midpoints:
            # C4.5 takes the largest value in all the data that is not above the midpoint.
            for feature in np.unique(features[np.isfinite(cuts)]):
                values, asks = examples.sorted_values[feature], features == feature
                cuts[asks] = values[np.searchsorted(values, cuts[asks], side="right") - 1]
        return cuts


def _midpoints(below: Floats, above: Floats, is_float32: Bools) -> Floats:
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
