"""LightGBM saves each pandas categorical's names, in column order, but not whose they are."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from treeviz.errors import listed
from treeviz.model.labels import Label, as_label

REMEDY = "Fit with categorical_feature listing exactly the columns of category dtype"
AMBIGUOUS = (
    "LightGBM saved category names without their columns, and here they fit more than one way, "
    f"so codes are shown and rows cannot be read. {REMEDY}, and with text for their names."
)
TIED = (
    "LightGBM saved category names without their columns, and treeviz gave them to the columns "
    f"that it splits as categories. Do some belong to {{}} instead? {REMEDY}."
)


class Naming(NamedTuple):
    labels: dict[int, tuple[Label, ...]]  # by column
    refusal: str | None = None
    doubt: str | None = None


class SavedColumn(NamedTuple):
    name: str
    limits: tuple[float, float] | None = None  # a numeric column's least and greatest value
    codes: frozenset[int] | None = None  # a categorical column's; neither if it was of no use

    def could_hold(self, n_categories: int) -> bool:
        values = self.limits or self.codes or ()
        return all(value % 1 == 0 and 0 <= value < n_categories for value in values)


def names_by_column(columns: Sequence[SavedColumn], lists: Sequence[Sequence[Any]]) -> Naming:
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
    if len(found) != 1:
        return Naming({}, AMBIGUOUS)
    rivals = list(_rivals(columns, lists, found[0]))
    if not all(is_tied for _, is_tied in rivals):
        return Naming({}, AMBIGUOUS)
    labels = {at: tuple(map(as_label, lists[placed])) for at, placed in found[0]}
    return Naming(labels, doubt=TIED.format(listed(dict(rivals))) if rivals else None)


def _rivals(
    columns: Sequence[SavedColumn], lists: Sequence[Sequence[Any]], way: tuple[tuple[int, int], ...]
) -> Iterator[tuple[str, bool]]:
    """The columns that may have been of category dtype, undeclared, and have owned a list.

    One is merely tied if its codes fill a list of text no better than the declared column's do.
    A default fit saves just the same, and any row that says otherwise is refused.
    """
    places = [-1, *(at for at, _ in way), len(columns)]
    for before, (at, placed), after in zip(places, way, places[2:], strict=False):
        names, codes = list(lists[placed]), columns[at].codes
        if not codes or names == list(range(len(names))):
            continue
        is_text = any(isinstance(name, str) for name in names)
        for other in columns[before + 1 : after]:
            if other.limits and other.limits[1] >= max(codes) and other.could_hold(len(names)):
                yield other.name, is_text and other.limits[1] == max(codes)
