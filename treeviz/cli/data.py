"""A --data file as batches for a picture or a report."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pandas as pd

from treeviz.analysis.summaries import Batches
from treeviz.model import Model
from treeviz.sources.tables import ModelData


@contextmanager
def reading(
    model: Model, path: str, rows: Sequence[int], **table: Any
) -> Iterator[tuple[Model, Batches, pd.DataFrame | None]]:
    """The model with the file's names for its features, the batches, and the rows to follow."""
    data = ModelData(model, path, **table)
    followed = pd.concat(map(data.row, rows)) if rows else None
    yield model, Batches(data, data.target is not None, data.target), followed
