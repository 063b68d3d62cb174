"""LightGBM saves each pandas categorical's names, in column order, but not whose they are."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from treeviz.model.labels import Label, as_label

AMBIGUOUS = (
    "LightGBM saved category names without their columns, and here they fit more than one way, "
    "so codes are shown and rows cannot be read. Fit with categorical_feature listing exactly "
    "the columns of category dtype, and with text for their names."
)


class SavedColumn(NamedTuple):
    name: str
    limits: tuple[float, float] | None = None  # a numeric column's least and greatest value
    codes: frozenset[int] | None = None  # a categorical column's; neither if it was of no use

    def could_hold(self, n_categories: int) -> bool:
        values = self.limits or self.codes or ()
        return all(value % 1 == 0 and 0 <= value < n_categories for value in values)


def names_by_column(
    columns: Sequence[SavedColumn], lists: Sequence[Sequence[Any]]
) -> tuple[dict[int, tuple[Label, ...]], str | None]:
    """Each column's category names, or none and the reason.

    Spare lists belong to ordered categoricals, which LightGBM treats as numbers. Spare
    categorical columns held plain integers.
    """
    are_enough = len(lists) >= sum(column.codes is not None for column in columns)
    # By how many lists they have placed; two are enough to show that there is a choice.
    ways: dict[int, list[tuple[tuple[int, int], ...]]] = {0: [()]}
    for at, column in enumerate(columns if lists else ()):
        is_categorical = column.codes is not None
        longer = defaultdict(set)
        for placed, own in ways.items():
            if not (is_categorical and are_enough):
                longer[placed].update(own)
            may_take = placed < len(lists) and (is_categorical or are_enough)
            if may_take and column.could_hold(len(lists[placed])):
                pair = ((at, placed),) if column.limits or column.codes else ()
                longer[placed + 1].update(way + pair for way in own)
        ways = {placed: list(own)[:2] for placed, own in longer.items()}
    found = ways.get(len(lists), [])
    if len(found) != 1 or _has_rival(columns, lists, found[0]):
        return {}, AMBIGUOUS
    return {at: tuple(map(as_label, lists[placed])) for at, placed in found[0]}, None


def _has_rival(
    columns: Sequence[SavedColumn], lists: Sequence[Sequence[Any]], way: tuple[tuple[int, int], ...]
) -> bool:
    """Whether a list may instead belong to a category column that was not declared as one.

    Its codes would fill the list better than those of the declared column. If the names are
    numbers, filling it as well is enough, as no row would ever show the mistake.
    """
    places = [-1, *(at for at, _ in way), len(columns)]
    for before, (at, placed), after in zip(places, way, places[2:], strict=False):
        names, codes = list(lists[placed]), columns[at].codes
        if not codes or names == list(range(len(names))):
            continue
        least = max(codes) + any(isinstance(name, str) for name in names)
        others = columns[before + 1 : after]
        if any(c.limits and c.limits[1] >= least and c.could_hold(len(names)) for c in others):
            return True
    return False
