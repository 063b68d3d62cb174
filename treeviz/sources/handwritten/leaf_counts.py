"""Counts that follow a leaf's class, as in C4.5's ``cat (12.0/2.0)``: 12 rows, 2 of them wrong."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from treeviz.sources.handwritten.drafts import Draft, WrittenFacts, number_in

_NUMBER = r"\s*\d{1,15}(?:[.．]\d+)?\s*"
COUNTS = re.compile(
    rf"[(（\[](?P<n>\s*(?:n|samples)\s*[=＝])?(?P<first>{_NUMBER})(?:[/／](?P<second>{_NUMBER}))?"
    r"(?P<unit>rows?|samples?|cases?|[个条]?样本|[个条例])?[)）\]]\s*\Z",
    re.IGNORECASE,
)


class CountedLabel(NamedTuple):
    name: str
    rows: float
    right: float | None  # how many of them have this class
    is_marked: bool  # a slash or a word shows that the number is a count


def with_counts(drafts: Sequence[Draft]) -> Sequence[Draft]:
    """The drafts, with any such counts moved from their labels to their facts."""
    found = [_counted(draft.facts) for draft in drafts]
    leaves = [own for own, draft in zip(found, drafts, strict=True) if not draft.test]
    counted = list(filter(None, leaves))
    if not any(own.is_marked for own in counted):
        are_bare = all(draft.test or draft.is_bare for draft in drafts)
        if not (are_bare and all(leaves)) or _are_names(counted):
            return drafts
    numbers = {own.name: number_in(own.name) for own in counted}
    are_numbers = None not in numbers.values()
    are_amounts = are_numbers and any(isinstance(number, float) for number in numbers.values())
    lists_errors = not are_amounts and any(own.right is not None for own in counted)

    def moved(draft: Draft, own: CountedLabel) -> Draft:
        share = (own.right or own.rows) / own.rows if lists_errors and own.rows else None
        label = number_in(own.name) if are_numbers else own.name
        facts = draft.facts._replace(prediction=label, rows=own.rows, share=share, is_certain=True)
        return draft._replace(facts=facts)

    return [moved(draft, own) if own else draft for draft, own in zip(drafts, found, strict=True)]


def _counted(facts: WrittenFacts) -> CountedLabel | None:
    text = facts.prediction
    found = COUNTS.search(text) if isinstance(text, str) and facts.rows is None else None
    if not found or not (name := found.string[: found.start()].strip()):
        return None
    first, second = (number_in(found[part] or "") for part in ("first", "second"))
    assert first is not None
    if second is None:
        return CountedLabel(name, first, None, bool(found["n"] or found["unit"]))
    if second < first:
        return CountedLabel(name, first, first - second, True)
    return CountedLabel(name, second, first, True) if 2 * first > second else None  # 10 of 12


def _are_names(labels: Sequence[CountedLabel]) -> bool:
    """Whether the numbers tell kinds of one thing apart, number the classes, or are years."""
    names, numbers = {own.name for own in labels}, {own.rows for own in labels}
    first = min(numbers)
    are_codes = (
        first in (0, 1)
        and all(isinstance(own.rows, int) for own in labels)
        and len(set(labels)) == len(names) == len(numbers) == max(numbers) - first + 1
    )
    return len(names) == 1 or are_codes or 1900 <= first <= max(numbers) <= 2100
