"""Which columns may be counts or dummies, to judge by a model's cuts and names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treeviz.errors import DataError
from treeviz.model import Schema
from treeviz.model.data import Columns
from treeviz.model.encoding import locate
from treeviz.model.nodes import Nodes

SEPARATOR = re.compile(r"(?<=[^_=])[_=]+(?=[^_=])")
VERBS = {"is", "has", "was", "had", "have", "can", "no", "not", "是否"}  # is_red names no feature
MOST_DUMMIES = 1000


def cut_at_zero(trees: Sequence[Nodes]) -> dict[int, bool]:
    """The features that are cut between 0 and 1, never lower and only as whole numbers are.

    Each is True if it is cut nowhere else.
    """
    features, cuts, thresholds = (
        np.concatenate([getattr(tree.splits, name) for tree in trees])
        for name in ("feature", "cut", "threshold")
    )
    is_number = np.isfinite(cuts)
    features, cuts, doubled = features[is_number], cuts[is_number], 2 * thresholds[is_number]
    doubled = np.where(np.isfinite(doubled), doubled, 0.5)
    unfit = features[(cuts < 0) | (np.abs(doubled - np.rint(doubled)) > 1e-4)]
    supplied = [at for at in set(features.tolist()) if trees[0].schema[at].supplied is not None]
    unfit = np.append(unfit, np.array(supplied, np.intp))  # patterns are sought in raw columns
    higher = set(features[cuts >= 1].tolist())
    return {at: at not in higher for at in np.setdiff1d(features[cuts < 1], unfit).tolist()}


def namesakes(schema: Schema, cut: dict[int, bool]) -> dict[str, list[int]]:
    """The features whose names start as that of a likely dummy does, by that start."""

    def starts(at: int) -> list[str]:
        return [schema[at].name[: own.end()] for own in SEPARATOR.finditer(schema[at].name)]

    wanted = {start for at, is_only in cut.items() if is_only for start in starts(at)}
    groups = defaultdict(list)
    for at in range(len(schema) if wanted else 0):
        for start in wanted.intersection(starts(at)):
            groups[start].append(at)
    names = {each.name for each in schema.features} if groups else set()
    return {
        start: group
        for start, group in sorted(groups.items())
        if len(group) <= MOST_DUMMIES
        and all(schema[at].categories is None and not schema[at].clock for at in group)
        and (name := start.rstrip("_=")) not in names
        and name.lower() not in VERBS
    }


def locate_some(schema: Schema, columns: Columns, features: Sequence[int]) -> dict[int, int]:
    """The positions of those features that the table has."""
    try:
        return locate(schema, columns, features)
    except DataError:
        named = replace(columns, names=columns.names or (), are_records=True)
        return locate(schema, named, features, optional=features)


def locate_dummies(model: Any, columns: Columns) -> dict[int, int]:
    """A dummy that no split asks about still tells what the others mean, so it is read too."""
    trees = getattr(model, "trees", ())
    groups = namesakes(model.schema, cut_at_zero(trees)).values() if trees else ()
    features = sorted({at for group in groups for at in group})
    return locate_some(model.schema, columns, features) if features else {}
