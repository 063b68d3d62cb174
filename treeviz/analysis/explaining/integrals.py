"""Two ways to work out the SHAP values of a block of trees: for each row, or for each pattern.

Where a column is taken as unknown, a row goes down every branch of a split on it, in the shares
that the training data did. For a leaf with value v, let z be each column's share along the path,
and o be 1 if the row meets the path's conditions on that column. Column j then gets

    v (o_j − z_j) ∫₀¹ ∏_{k≠j} (z_k + (o_k − z_k) t) dt,

which Gauss–Legendre quadrature gives exactly, with half as many points as the path has columns.

``turns`` is the node to which each fork would send each row. ``into`` is columns by rows.
"""

from functools import cache

import numpy as np

from treeviz.analysis.explaining.forks import Forks
from treeviz.model.arrays import Array, Floats

CACHED = 1 << 18  # entries of a working array that stay in the processor's cache


def integrate(forks: Forks, value: Floats, turns: Array, into: Floats) -> None:
    """Share the products down the trees, and the sums of their leaves up again.

    A branch is credited for all the leaves below it. A later fork on its column takes its own
    leaves back. A row that stays at a fork has a leaf there, with the fork's value and no share.
    """
    t, weights = _quadrature(forks.widest)
    line, z, earlier = np.array([1 - t, t]), forks.z[:, np.newaxis], forks.earlier
    z_before, all_met = z.take(earlier, 0), forks.along_column(np.logical_and, forks.taken(turns))
    unknown = z_before * forks.of_leaves(value)[:, np.newaxis]
    all_ends = forks.block.is_leaf.take(turns) | (turns == forks.nodes[:, np.newaxis])
    step = min(max(CACHED // (len(forks) * len(t)), 1), turns.shape[1])
    # They are reused, as fresh memory costs more than the arithmetic.
    room = np.empty((4, len(forks) * step * len(t)))

    def at_points(at_0: Floats, at_1: Floats, out: Floats) -> None:
        ends = np.empty((2, *at_1.shape))
        ends[0], ends[1] = at_0, at_1
        np.matmul(ends.reshape(2, -1).T, line, out=out.reshape(-1, len(t)))

    def integral(values: Floats) -> Floats:
        sums: Floats = values.reshape(-1, len(t)) @ weights
        return sums.reshape(len(forks), -1)

    for start in range(0, turns.shape[1], step):
        some = slice(start, start + step)
        met = all_met[:, some].astype(np.float64)
        met_before, n_rows = met.take(earlier, 0), met.shape[1]
        known = np.where(all_ends[:, some], value.take(turns[:, some]), 0.0) * met_before
        # Each is forks by rows and points.
        factor, before, others, below = room[:, : met.size * len(t)].reshape(4, len(forks), -1)
        at_points(z, met, factor)
        factor.take(earlier, 0, before, "clip")
        forks.down(np.multiply, np.divide(factor, before, out=others))  # all but its own column
        at_points(unknown, known, below)
        forks.up(np.multiply(below, others, out=below))
        own = (known - unknown) * integral(others)
        own -= (met_before - z_before) * integral(np.divide(below, before, out=before))
        entering = (met - z) * integral(np.divide(below, factor, out=factor))
        for columns, parts in (forks.column, own), (forks.entered_by, entering):
            cells = columns[:, np.newaxis] * n_rows + np.arange(n_rows)
            sums = np.bincount(cells.ravel(), parts.ravel(), len(into) * n_rows)
            into[:, some] += sums.reshape(-1, n_rows)


def table_size(forks: Forks) -> int:
    return len(forks.leaves) * forks.widest << forks.widest


def look_up(forks: Forks, value: Floats, turns: Array, into: Floats) -> None:
    """A path with d columns has 2^d patterns of conditions met, so they are tabulated."""
    n_leaves, width, owner = len(forks.leaves), forks.widest, forks.owner
    t, weights = _quadrature(width)
    slot = forks.n_columns - 1  # of a fork's column, among those of its path
    for level, _ in forks.levels:
        earlier = forks.earlier[level]
        slot[level] = np.where(earlier, slot[forks.parent[earlier]], slot[level])
    bit = (1 << slot[:, np.newaxis]).astype(np.min_scalar_type(1 << width))
    failed = forks.down(np.bitwise_or, ~forks.taken(turns) * bit[forks.parent])
    failed = failed[owner] | (turns[owner] != forks.leaves[:, np.newaxis]) * bit[owner]
    z, columns = np.ones((n_leaves, width, 1)), np.zeros((n_leaves, width), np.intp)
    leaves, at, share = np.arange(n_leaves), owner, forks.leaf_share
    while len(at):
        z[leaves, slot[at], 0] *= share
        columns[leaves, slot[at]] = forks.column[at]
        leaves, at = (own[at >= len(forks.block.trees)] for own in (leaves, at))
        at, share = forks.parent[at], forks.share[at]
    if_failed = z * (1 - t)  # leaves × slots × points
    product = (value[forks.leaves, np.newaxis] * weights)[..., np.newaxis]
    for own in if_failed.transpose(1, 0, 2)[..., np.newaxis]:
        product = np.concatenate([product * (own + t[:, np.newaxis]), product * own], axis=2)
    fails = np.arange(1 << width) >> np.arange(width)[:, np.newaxis] & 1
    table = np.where(
        fails, (-1 / (1 - t))[np.newaxis] @ product, (1 - z) / (if_failed + t) @ product
    )
    totals = list(into)  # views, made once
    each = zip(failed, table, columns.tolist(), forks.n_columns[owner].tolist(), strict=True)
    for bits, tables, places, n_columns in each:
        pattern = bits.astype(np.intp)
        for own, column in zip(tables, places[:n_columns], strict=False):
            totals[column] += own.take(pattern, mode="clip")


@cache
def _quadrature(n_columns: int) -> tuple[Floats, Floats]:
    points, weights = np.polynomial.legendre.leggauss((n_columns + 1) // 2)
    return (points + 1) / 2, weights / 2
