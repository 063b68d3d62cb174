"""Many rows through small trees of two-way splits, 64 rows to a machine word.

Each distinct question is put to all rows once. A node's rows are then its parent's that answer
one way, which is one AND of two strings of bits, and far quicker than walking.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from treeviz.model.arrays import Array, Ints
from treeviz.model.encoding import Rows
from treeviz.model.labels import UNSEEN
from treeviz.model.nodes import Nodes
from treeviz.model.schema import Schema
from treeviz.model.shape import Shape
from treeviz.model.splits import Splits

MOST_SPLITS = 255  # so that a leaf's number is a byte
SPLITS_A_LEVEL = 12  # with more, walking is quicker
ROWS_AT_ONCE, QUESTIONS_AT_ONCE = 16_384, 32
NODES_AT_ONCE = 768  # whose bits stay in the processor's cache


class Branching(NamedTuple):
    """All that routing needs of a tree. The tree keeps its router, so this is not the tree."""

    schema: Schema
    shape: Shape
    splits: Splits


def suits_sieve(tree: Branching | Nodes, has_gaps: bool) -> bool:
    shape, splits = tree.shape, tree.splits
    if len(shape) // 2 > min(MOST_SPLITS, SPLITS_A_LEVEL * shape.depth):
        return False
    if not all(len(getattr(split, "groups", ())) == 2 for split in splits.others.values()):
        return False
    return not has_gaps or bool((splits.missing[~shape.is_leaf] >= 0).all())


class _Plan(NamedTuple):
    """Some trees' nodes as lines of bits: a blank one, the roots, and then level after level."""

    levels: list[tuple[Ints, Ints]]  # the splits' lines and questions; their children come next
    leaves: Ints  # the lines, by leaf and tree, with blanks up to a power of two
    n_lines: int


class Sieve:
    def __init__(self, trees: Sequence[Branching]) -> None:
        asks = [np.array([t.splits.feature, t.splits.cut, t.splits.missing]) for t in trees]
        self._leaves = [np.flatnonzero(tree.shape.is_leaf) for tree in trees]
        is_split = ~np.isnan((whole := np.hstack(asks))[1])
        self._questions, question = np.unique(whole[:, is_split], axis=1, return_inverse=True)
        asked = np.zeros(len(is_split), np.intp)
        asked[is_split] = question.ravel()
        sizes = [len(tree.shape) for tree in trees]
        roots = np.cumsum(sizes) - sizes
        self._schema, self._sets = trees[0].schema, dict[Any, int]()  # the questions on categories
        for root, tree in zip(roots.tolist(), trees, strict=True):
            for node, split in tree.splits.others.items():
                number = self._questions.shape[1] + len(self._sets)
                asked[root + node] = self._sets.setdefault(split, number)
        firsts = np.unique(roots // NODES_AT_ONCE, return_index=True)[1].tolist()
        spans = zip(firsts, [*firsts[1:], len(trees)], strict=True)
        self._plans = [_plan(trees[start:end], asked[roots[start] :]) for start, end in spans]

    def __call__(self, rows: Rows) -> Iterator[Ints] | None:
        """For each tree, the leaf that each row reaches. None if a category may have no branch."""
        numbers = np.empty((len(self._leaves), len(rows)), np.uint8)
        for start in range(0, len(rows), ROWS_AT_ONCE):
            some = slice(start, start + ROWS_AT_ONCE)
            answers, done = self._answers(rows, some), 0
            if not self._answer_sets(rows, some, answers):
                return None
            for plan in self._plans:
                into = numbers[done : (done := done + plan.leaves.shape[1]), some]
                into[:] = _numbers(plan, answers)[:, : into.shape[1]]
        return map(np.take, self._leaves, numbers)

    def _answers(self, rows: Rows, some: slice) -> Array:
        """For each question, a bit for each row, which is set if the row takes the high branch."""
        features, cuts, missing = self._questions
        size = len(features) + len(self._sets), -(-len(rows.values[some]) // 64)
        answers = np.zeros(size, np.uint64)
        found, firsts, counts = np.unique(features, return_index=True, return_counts=True)
        for feature, first, end in zip(found, firsts, firsts + counts, strict=True):
            values = np.ascontiguousarray(rows.column(int(feature))[some], np.float64)
            for start in range(first, end, QUESTIONS_AT_ONCE):
                own = slice(start, min(start + QUESTIONS_AT_ONCE, end))
                is_high = np.packbits(values > cuts[own, np.newaxis], axis=1)
                if rows.has_gaps:
                    is_high[missing[own] == 1] |= np.packbits(np.isnan(values))
                answers.view(np.uint8)[own, : is_high.shape[1]] = is_high
        return answers

    def _answer_sets(self, rows: Rows, some: slice, answers: Array) -> bool:
        """Add the bits of the questions on categories. Says whether every row has a branch."""

        @cache
        def codes_of(feature: int) -> Ints:  # an unseen value counts from the end, as does a gap
            return np.nan_to_num(rows.column(feature)[some], nan=UNSEEN - 1).astype(np.intp)

        for (feature, (low, high), missing, unseen), question in self._sets.items():
            routes = np.full(len(self._schema[feature].categories or ()) + 2, unseen, np.int8)
            routes[list(low)], routes[list(high)], routes[UNSEEN - 1] = 0, 1, missing
            taken = routes.take(codes_of(feature))
            if min(missing, unseen) < 0 and taken.min() < 0:
                return False
            is_high = np.packbits(taken.view(bool))
            answers.view(np.uint8)[question, : len(is_high)] = is_high
        return True


def _plan(trees: Sequence[Branching], asked: Ints) -> _Plan:
    sizes = [len(tree.shape) for tree in trees]
    roots = np.cumsum(sizes) - sizes
    is_leaf = np.concatenate([tree.shape.is_leaf for tree in trees])
    end = np.concatenate([tree.shape.end for tree in trees]) + np.repeat(roots, sizes)
    line, levels, nodes, n_lines = np.empty(len(end), np.intp), [], roots, 1
    while len(nodes):
        line[nodes] = np.arange(n_lines, n_lines := n_lines + len(nodes))
        splits = nodes[~is_leaf[nodes]]
        levels.append((line[splits], asked[splits]))
        nodes = np.append(splits + 1, end[splits + 1])
    counts = (np.array(sizes) + 1) // 2
    leaves = np.zeros((len(trees), 1 << int(counts.max() - 1).bit_length()), np.intp)
    leaves[np.arange(leaves.shape[1]) < counts[:, np.newaxis]] = line[is_leaf]
    return _Plan(levels[:-1], leaves.T, n_lines)


def _numbers(plan: _Plan, answers: Array) -> Array:
    """For each tree and row, which of its leaves the row reaches."""
    lines, start = np.empty((plan.n_lines, answers.shape[1]), np.uint64), 1 + plan.leaves.shape[1]
    lines[0], lines[1:start] = 0, ~np.uint64(0)
    for splits, questions in plan.levels:
        low, high = lines[start : start + 2 * len(splits)].reshape(2, len(splits), -1)
        lines[:start].take(splits, 0, low, "clip")
        answers.take(questions, 0, high, "clip")
        high &= low
        low ^= high
        start += 2 * len(splits)
    leaves = lines.take(plan.leaves, axis=0)
    numbers = np.zeros((leaves.shape[1], 8 * answers.shape[1]), np.uint64)
    while len(leaves) > 1:  # the rows in the later half have the next bit set
        leaves, later = leaves.reshape(2, -1, *leaves.shape[1:])
        numbers <<= 1
        bits = np.bitwise_or.reduce(later).view(np.uint8)
        numbers |= np.unpackbits(bits, axis=1).view(np.uint64)
        leaves |= later
    return numbers.view(np.uint8)
