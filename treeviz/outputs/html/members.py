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
MOST_MEMBERS_WITH_DATA = 10
MOST_ROWS_FOR_MEMBERS = 100_000


def members_of(subject: Subject, budget: Budget) -> dict[int, Subject]:
    """By position: the chosen tree, and then the others from the first while there is room."""
    held, room, data = {subject.position: subject}, budget.other_nodes, subject.binding.data
    others = [at for at in range(len(subject.ensemble or ())) if at != subject.position]
    most = budget.members
    if data and others:  # each member goes through the data again
        is_small = not data.is_remote and data.count() <= MOST_ROWS_FOR_MEMBERS
        most = min(most, MOST_MEMBERS_WITH_DATA if is_small else 1)
    for at in others[: most - 1]:
        try:
            other = subject.sibling(at)
        except DataError:  # the rows need only suit the tree that was asked for
            continue
        room -= other.tree.n_nodes
        if room < 0:
            break
        held[at] = other
    return dict(sorted(held.items()))


def holding_note(subject: Subject, positions: list[int]) -> str:
    if subject.ensemble is None or len(positions) == len(subject.ensemble):
        return ""
    runs = [
        [position for _, position in run]
        for _, run in groupby(enumerate(positions), lambda pair: pair[1] - pair[0])
    ]
    held = subject.say.joined(
        "list", (f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    )
    return subject.say(
        "viewer.holds", n=len(positions), held=held, total=f"{len(subject.ensemble):,}"
    )
