"""How often one class occurs at each node, and how sure that figure is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist
from typing import Self

import numpy as np

from treeviz.analysis.facts import Basis, Facts
from treeviz.model.arrays import Floats

Z = NormalDist().inv_cdf(0.975)  # for intervals of 95%


@dataclass(frozen=True)
class Rates:
    """Stored by column, with NaN for what is not known."""

    basis: Basis
    is_observed: bool  # in the given rows, and not stated by the model
    rate: Floats
    rows: Floats
    mass: Floats  # what the rate is a share of
    squares: Floats  # the sum of the rows' squared weights
    overall: float  # the rate in the whole tree
    all_events: float

    @classmethod
    def of(cls, facts: Facts, position: int, is_observed: bool) -> Self:
        """Of the class at this position. The facts' first node is the root."""
        assert facts.shares is not None
        mass = facts.mass
        rate = np.where(facts.shares.any(axis=1) & (mass != 0), facts.shares[:, position], np.nan)
        sizes = facts.rows, mass, facts.squares
        return cls(facts.basis, is_observed, rate, *sizes, rate.item(0), (rate * mass).item(0))

    @cached_property
    def events(self) -> Floats:
        """Their number, or their weight. A probability that is no share counts nothing."""
        events = np.where(self.mass == 0, 0, self.rate * self.mass)
        if self.basis in ("rows", "resampled", "draws", "weight"):
            return np.where(np.abs(events - events.round()) < 1e-9 * events, events.round(), events)
        return np.full_like(events, np.nan)

    @cached_property
    def lift(self) -> Floats:
        return self.rate / (self.overall or np.nan)

    @cached_property
    def capture(self) -> Floats:
        """The node's share of all events."""
        return self.events / (self.all_events or np.nan)

    @cached_property
    def interval(self) -> tuple[Floats, Floats]:
        """Wilson's, on the effective number of rows."""
        rate, size = np.clip(self.rate, 0, 1), effective_rows(self.mass, self.squares)
        middle, half = rate * size + Z**2 / 2, Z * np.sqrt(size * rate * (1 - rate) + Z**2 / 4)
        low, high = (middle - half) / (size + Z**2), (middle + half) / (size + Z**2)
        return np.clip(low, 0, rate), np.clip(high, rate, 1)

    def pooled(self, groups: Sequence[Sequence[int]]) -> Self:
        """With one entry for each group of nodes, such as those that a folded card hides."""
        columns = self.rows, self.mass, self.squares, np.where(self.mass, self.rate * self.mass, 0)
        rows, mass, squares, events = (added_up(column, groups) for column in columns)
        rate = np.where(
            [len(group) == 1 for group in groups],
            self.rate[[group[0] for group in groups]],
            events / np.where(mass > 0, mass, np.nan),
        )
        return replace(self, rate=rate, rows=rows, mass=mass, squares=squares)


def effective_rows(mass: Floats, squares: Floats) -> Floats:
    """Kish's: so many rows of equal weight would be as sure as these are."""
    return mass * (mass / np.where(squares > 0, squares, np.nan))


def added_up(column: Floats, groups: Sequence[Sequence[int]]) -> Floats:
    owners = np.repeat(np.arange(len(groups)), [*map(len, groups)])
    amounts = column[[node for group in groups for node in group]]
    return np.asarray(np.bincount(owners, amounts, len(groups)), np.float64)
