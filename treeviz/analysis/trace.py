"""The routes that given rows take through a tree."""

from dataclasses import dataclass
from typing import Any

from treeviz.errors import DataError
from treeviz.model import Tree

MOST_ROWS = 100


@dataclass(frozen=True)
class Trace:
    path: list[int]
    given: dict[int, Any]  # the row's own value of each feature that it was asked about
    encoded: dict[int, float]  # the same, as the splits read it
    verdict: str = ""  # what the tree's whole ensemble predicts


def trace(tree: Tree, table: Any, first: int = 0) -> list[Trace]:
    rows = tree.encode(table, first)
    if not 0 < len(rows) <= MOST_ROWS:
        raise DataError(
            f"row holds {len(rows):,} rows, but a picture follows from 1 to {MOST_ROWS}. "
            "Pass the whole table as X, and only the rows to follow as row."
        )
    traces = []
    for row, end in enumerate(tree.route(rows).tolist()):
        path = tree.shape.path(end)
        asked = [feature for feature in tree.splits.feature[path].tolist() if feature >= 0]
        given = {feature: rows.given(row, feature) for feature in asked}
        traces.append(Trace(path, given, {f: rows.column(f).item(row) for f in asked}))
    return traces
