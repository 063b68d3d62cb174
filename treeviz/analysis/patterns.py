"""What rows show of their features: which are counts, which say no or yes, and which are dummies.

A pattern only changes words. One row that breaks it, in the data or followed, undoes it.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from treeviz.data import Binding
from treeviz.data.batches import Additive, Batch
from treeviz.data.dummies import cut_at_zero, locate_some, namesakes
from treeviz.errors import DataError
from treeviz.model import Model, Schema, Tree
from treeviz.model.data import Columns
from treeviz.model.encoding import as_numbers, columns_for
from treeviz.model.schema import Dummies

ENOUGH_ROWS = 30  # fewer may fit a pattern by chance, unless the model was fitted on no more
MISSING_LEVELS = {"nan", "<NA>", "NaT", "null"}  # as pandas and Polars name a dummy for gaps
# No data tells a lone Sex_male from a flag such as high_bp, nor a coded sex from a no or a yes.
SEX = {"sex", "gender", "性别"}


@dataclass(frozen=True)
class Patterns(Additive):
    n_rows: int
    uncounted: set[int]  # the features with a fraction or a negative number
    above_one: set[int]
    with_ones: set[int]
    booleans: set[int]
    absent: set[int]
    unrelated: set[str]  # the groups of namesakes in which some row is not all 0 but for one 1
    incomplete: set[str]  # those in which some row is all 0


class PatternSearch:
    def __init__(self, schema: Schema, trees: Sequence[Tree]) -> None:
        self._schema, self._trees, self._cut = schema, trees, cut_at_zero(trees)
        self._groups, self.has_work = namesakes(schema, self._cut), bool(self._cut)

    def in_batch(self, batch: Batch) -> Patterns:
        table = batch.X
        found = Patterns(table.n_rows, set(), set(), set(), set(), set(), set(), set())
        wanted = sorted({*self._cut}.union(*self._groups.values()))
        places = locate_some(self._schema, table, wanted) if wanted else {}
        found.absent.update(set(wanted) - places.keys())
        for at in self._cut.keys() & places.keys():
            values = _numbers(table, places[at])
            for own, holds in (
                (found.uncounted, (values < 0) | (np.floor(values) < values)),
                (found.above_one, values > 1),
                (found.with_ones, values == 1),
                (found.booleans, [isinstance(table.read(places[at])[0], bool | np.bool_)]),
            ):
                own.update([at] if np.any(holds) else ())
        for start, group in self._groups.items():
            ones = np.zeros(table.n_rows)
            for at in filter(places.__contains__, group):
                ones += (values := _numbers(table, places[at]))
                if not (((values == 0) | (values == 1)) & (ones <= 1)).all():
                    found.unrelated.add(start)
                    break
                found.with_ones.update([at] if values.any() else ())
            if not ones.all() and found.absent.isdisjoint(group):
                found.incomplete.add(start)
        return found

    def learnt(self, data: Patterns | None, followed: Any) -> dict[int, dict[str, Any]]:
        """New fields for some features. The followed rows can undo a pattern, but not show one."""
        each = [data] if data else []
        if followed is not None:
            each.append(self.in_batch(Batch(columns_for(self._schema, followed))))
        seen, fitted = each[0].merged(each[-1]), self._trees[0].rows
        least = ENOUGH_ROWS if fitted is None else np.fmin(ENOUGH_ROWS, fitted[0])
        is_shown = data is not None and data.n_rows >= least
        changes: dict[int, dict[str, Any]] = {}
        for at, is_only in self._cut.items():
            feature, reads = self._schema[at], "count"
            is_odd = at in seen.uncounted or feature.clock or feature.also_missing
            if not is_odd and (is_shown or at in seen.booleans):
                if is_only and at not in seen.above_one and (at in seen.with_ones | seen.booleans):
                    is_coded = feature.format or feature.name.lower() in SEX
                    reads = "code" if is_coded else "flag"
                changes[at] = {"whole": True, "reads": reads, "dummies": None}
        for start, group in self._groups.items() if data and is_shown else ():
            asked = [at for at in group if at in changes]
            # The shortest start comes first, so a level may hold the separator itself.
            if start not in seen.unrelated and not any(changes[at]["dummies"] for at in asked):
                is_complete = start not in seen.incomplete and each[0].absent.isdisjoint(group)
                dummies = self._dummies(start, group, is_complete, seen)
                for at in asked:
                    changes[at]["dummies"] = dummies
        return changes

    def _dummies(
        self, start: str, group: list[int], is_complete: bool, seen: Patterns
    ) -> Dummies | None:
        features = [self._schema[at] for at in group]
        if group[1:]:
            start = max((own for own in self._groups if self._groups[own] == group), key=len)
        name, (most_low, most_high) = start.rstrip("_="), self._most_met(group)
        is_alone = not group[1:] and name.lower() not in SEX
        if is_alone or most_high > 1 or any(each.also_missing or each.format for each in features):
            return None
        used = {at for tree in self._trees for at in tree.used_features}
        if not all(map(self._cut.get, used.intersection(group))):
            return None
        names = (each.name.removeprefix(start) for each in features)
        levels = tuple(None if own in MISSING_LEVELS else own for own in names)
        gaps = {at for at, level in zip(group, levels, strict=True) if level is None}
        is_complete = is_complete and most_low < len(group)
        return Dummies(name, tuple(group), levels, is_complete, bool(gaps & seen.with_ones))

    def _most_met(self, group: list[int]) -> list[int]:
        """The most 0s, and the most 1s, that any one path asks of these features.

        They tell of training rows that the data may lack.
        """
        most = [0, 0]
        for tree in self._trees:
            shape = tree.shape
            is_asked = np.append(False, np.isin(tree.splits.feature[shape.parent[1:]], group))
            for branch in 0, 1:
                starts = is_asked & (shape.branch == branch)
                ends = np.bincount(shape.end[starts], minlength=len(shape) + 1)[:-1]
                most[branch] = max(most[branch], int(np.cumsum(starts - ends).max()))
        return most


def with_patterns(binding: Binding[Model]) -> Binding[Model]:
    """For what has no survey of its own to find them in. It takes a pass over the data."""
    model = binding.model
    search = PatternSearch(model.schema, model.trees)
    if not search.has_work or model.schema.refusal:
        return binding
    data = binding.data.reduce(search.in_batch) if binding.data else None
    # These rows may break a pattern that a surrogate found in its own.
    known = (at for at, own in enumerate(model.schema.features) if own.reads)
    changes: dict[int, dict[str, Any]] = {at: {"reads": None, "dummies": None} for at in known}
    changes |= search.learnt(data, binding.followed)
    return replace(binding, model=model.relabelled(schema=model.schema.updated(changes)))


def _numbers(table: Columns, at: int) -> Any:
    with suppress(DataError):
        return as_numbers(table.read(at), "")
    return np.full(table.n_rows, -1.0)  # text fits no pattern
