"""Which of an ensemble's trees a page holds."""

from itertools import groupby
from typing import NamedTuple

from treeviz.drawing.subject import Subject
from treeviz.errors import DataError


class Budget(NamedTuple):
    leaves: int | None  # of the chosen tree
    members: int
    other_nodes: int  # of all the other members together


FILE = Budget(None, 500, 30_000)
NOTEBOOK = Budget(1000, 10, 1000)


def members_of(subject: Subject, budget: Budget) -> dict[int, Subject]:
    """By position: the chosen tree, and then the others from the first while there is room."""
    if subject.siblings is None:
        return {0: subject}
    position, total, most, subject_of = subject.siblings
    held, room = {position: subject}, budget.other_nodes
    others = [at for at in range(total) if at != position]
    for at in others[: min(most, budget.members) - 1]:
        try:
            other = subject_of(tree=at)
        except DataError:  # the rows need only suit the tree that was asked for
            continue
        room -= other.tree.n_nodes
        if room < 0:
            break
        held[at] = other
    return dict(sorted(held.items()))


def holding_note(subject: Subject, positions: list[int]) -> str:
    if subject.siblings is None or len(positions) == subject.siblings.total:
        return ""
    runs = [
        [position for _, position in run]
        for _, run in groupby(enumerate(positions), lambda pair: pair[1] - pair[0])
    ]
    listed = ", ".join(f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return (
        f"This page holds tree{'s' * (len(positions) > 1)} {listed} of "
        f"{subject.siblings.total:,}. Its author can add another with the tree option."
    )
