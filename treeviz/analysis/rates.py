"""How often one class occurs at each node, and how sure that figure is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from treeviz.analysis.facts import Basis, Facts
from treeviz.model.arrays import Floats

Z = 1.9599639845400536  # the normal quantile for intervals of 95%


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
        rows, mass, squares = (
            added_up(own, groups) for own in (self.rows, self.mass, self.squares)
        )
        rate = averaged(self.rate, self.mass, groups)
        return replace(self, rate=rate, rows=rows, mass=mass, squares=squares)


def effective_rows(mass: Floats, squares: Floats) -> Floats:
    """Kish's: so many rows of equal weight would be as sure as these are."""
    return mass * (mass / np.where((squares > 0) & np.isfinite(squares), squares, np.nan))


def added_up(column: Floats, groups: Sequence[Sequence[int]]) -> Floats:
    return np.array([sum(map(column.item, group)) for group in groups], np.float64)


def averaged(column: Floats, weights: Floats, groups: Sequence[Sequence[int]]) -> Floats:
    """A single node needs no weight."""

    def of(group: Sequence[int]) -> float:
        if len(group) == 1:
            return float(column.item(group[0]))
        met = [node for node in group if weights[node] != 0]
        return float(np.average(column[met], weights=weights[met])) if met else np.nan

    return np.array([*map(of, groups)], np.float64)
