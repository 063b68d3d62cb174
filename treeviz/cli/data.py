"""A --data file as batches for a picture or a report."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from treeviz.analysis.data.batches import Also, Batches, Data
from treeviz.analysis.plane.predictors import named_after
from treeviz.cli.tables import progress
from treeviz.model import Model
from treeviz.model.data import Columns
from treeviz.sources.tables import ModelData


@contextmanager
def reading(
    model: Model,
    path: str,
    rows: Sequence[int] = (),
    passes: int = 2,
    also: Also = lambda _: (),
    **table: Any,
) -> Iterator[tuple[Model, Data, Columns | None]]:
    """The model with the file's names for its features, the batches, and the rows to follow.

    The progress bar spans ``passes`` over the file. Summaries take two, and a sample one more.
    """
    data = ModelData(model, path, **table)
    if data.file.has_header:
        model = named_after(model, data.candidates)
    data = data.for_model(model, also(model))
    with progress(f"Reading {data.file.path}") as advance:
        batches = Batches(_Watched(data, advance, passes), data.target is not None, data.target)
        yield model, batches, batches.rows(rows) if rows else None


@dataclass
class _Watched:
    """A file's batches, which tell how far all the passes over them have come."""

    data: ModelData
    advance: Callable[[float], None]
    passes: int
    done: int = 0

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        self.data.file.progress = lambda share: self.advance((self.done + share) / self.passes)
        yield from self.data
        self.done += 1
