"""Every feature's best split at each node, and the choice between them."""

from collections.abc import Callable, Iterator

import numpy as np

from treeviz.builder.batch import SIZE, NodeBatch
from treeviz.builder.categories import best_two_groups, branch_for_each
from treeviz.builder.cuts import best_cuts, midpoints, observed_values
from treeviz.builder.measures import TIE
from treeviz.builder.recipe import Recipe
from treeviz.builder.tables import BestSplits, ValueTables
from treeviz.model import STOP, CategorySplit, Splits
from treeviz.model.arrays import Bools, Floats, Ints
from treeviz.model.splits import Groups

FIGURES = ("gain", "split_information", "charge", "below", "above", "missing")


class Candidates:
    """The ``BestSplits`` of all features. Each figure has a line a feature and a column a node."""

    def __init__(self, batch: NodeBatch, recipe: Recipe) -> None:
        self.batch, self.recipe = batch, recipe
        self.impurity = batch.impurity(recipe.measure.cost)
        figures = np.empty((len(FIGURES), len(batch.examples.schema), len(batch)))
        self._groups: dict[int, tuple[Callable[[int], Groups], int]] = {}
        for features, offers in _search(batch, recipe, self.impurity):
            for figure, name in zip(figures, FIGURES, strict=True):
                offered = getattr(offers, name)
                figure[features] = np.reshape(offered, (len(features), -1) * np.ndim(offered))
            if offers.groups:
                for at, feature in enumerate(features.tolist()):
                    self._groups[feature] = offers.groups, at * len(batch)
        self.gain, self.split_information, self.charge, *self._cut, self._missing = figures

    @property
    def is_possible(self) -> Bools:
        """A split with no gain is allowed, since the next may pay for it, as in XOR."""
        return np.asarray(self.gain - self.charge >= 0)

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
        score = self.gain
        if self.recipe.method.by_ratio:
            score, rivals = self.ratio, rivals & self.has_fair_gain(rivals)
        top = score.max(axis=0, where=rivals, initial=-np.inf)
        return np.asarray(rivals & (score >= top - TIE * self.impurity))

    def winners(self, random: np.random.Generator) -> Ints:
        """The feature to split each node on, or -1 for none. The first column wins a tie."""
        is_best = self.is_best(self._drawn(random))
        is_best &= self.gain >= self.recipe.min_gain * (1 - TIE)
        return np.where(is_best.any(axis=0), is_best.argmax(axis=0), -1)

    def _drawn(self, random: np.random.Generator) -> Bools:
        """``max_features`` of the features that can split each node, at random."""
        possible = self.is_possible
        count = self.recipe.features_to_try(len(possible))
        if count == len(possible):
            return possible
        lots = np.where(possible, random.random(possible.shape), np.inf)
        return np.asarray(possible & (lots <= np.sort(lots, axis=0)[count - 1]))

    def splits(self, features: Ints, nodes: Ints) -> Splits:
        """These candidates in full. An unseen category stops at its node, for the majority."""
        examples, missing = self.batch.examples, self._missing[features, nodes].astype(np.intp)
        is_float32 = examples.is_float32[features]
        below, above = (side[features, nodes] for side in self._cut)
        thresholds = midpoints(below, above, is_float32)
        if not self.recipe.method.midpoints:
            thresholds = observed_values(examples, features, thresholds)
        others = {}
        for at in np.flatnonzero(~examples.is_number[features]).tolist():
            groups, first_table = self._groups[features.item(at)]
            own = groups(first_table + nodes.item(at))
            others[at] = CategorySplit(features.item(at), own, missing.item(at), unseen=STOP)
        # An observed float32 reads as 0.6, not 0.60000002, if the split says what it is.
        float32 = is_float32 & (not self.recipe.method.midpoints)
        return Splits.of_columns(
            features, thresholds, float32=float32, missing=missing, others=others
        )


def _search(
    batch: NodeBatch, recipe: Recipe, impurity: Floats
) -> Iterator[tuple[Ints, BestSplits]]:
    """Ask the features for their offers, as many at a time as fit the processor's cache."""
    is_number = batch.examples.is_number
    on_categories = branch_for_each if recipe.method.multiway else best_two_groups
    step = max(1, 2 * SIZE // batch.row_tallies.size)
    for search, wanted in (best_cuts, is_number), (on_categories, ~is_number):
        features = np.flatnonzero(wanted)
        for start in range(0, len(features), step):
            block = features[start : start + step]
            yield block, search(ValueTables(batch, block, recipe, impurity))
