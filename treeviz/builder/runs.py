"""Arithmetic on many short arrays that lie end to end in one long one."""

import numpy as np

from treeviz.model.arrays import Array, Floats, Ints


class Runs:
    """Divides the last axis of an array into runs of these sizes. No run is empty."""

    def __init__(self, sizes: Ints) -> None:
        self.sizes = sizes
        self.ends: Ints = np.cumsum(sizes)
        self.starts: Ints = self.ends - sizes

    def __len__(self) -> int:
        return len(self.sizes)

    def spread(self, one_a_run: Array) -> Array:
        """Give every item its run's value."""
        return np.repeat(one_a_run, self.sizes, axis=-1)

    def owners(self) -> Ints:
        """The run that each item is in."""
        return self.spread(np.arange(len(self)))

    def span(self, run: int) -> slice:
        return slice(self.starts[run], self.ends[run])

    def sum(self, items: Array) -> Array:
        return np.add.reduceat(items, self.starts, axis=-1)

    def min(self, items: Array) -> Array:
        return np.minimum.reduceat(items, self.starts, axis=-1)

    def max(self, items: Array) -> Array:
        return np.maximum.reduceat(items, self.starts, axis=-1)

    def running_sum(self, items: Array) -> Array:
        return self.restart(np.cumsum(items, axis=-1))

    def restart(self, running: Array) -> Array:
        """Make a running sum over the whole array start afresh in each run, in place."""
        if len(self) > 1:
            before = running.take(self.ends[:-1] - 1, axis=-1)
            running[..., self.ends[0] :] -= np.repeat(before, self.sizes[1:], axis=-1)
        return running

    def first_least(self, items: Floats, tolerance: Floats | float = 0.0) -> Ints:
        """Where each run first comes within the tolerance of its least item."""
        close = np.flatnonzero(items <= self.spread(self.min(items) + tolerance))
        return close[np.searchsorted(close, self.starts)]
