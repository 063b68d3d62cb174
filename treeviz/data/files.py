"""A table's file as data, read in batches and only in the columns that are needed."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any, cast

from treeviz.data.batches import Batches, Bindable, named_after
from treeviz.errors import DataError
from treeviz.files import PathLike
from treeviz.model import Model
from treeviz.sources.tables import ModelData


def from_file(
    model: Bindable,
    path: PathLike,
    read_as: Any,
    progress: Callable[[float], None],
    y: Any,
    weights: Any,
    also: Callable[[Any], Collection[int]],
) -> tuple[Bindable, Batches]:
    """``progress`` is told how many passes over the file are done."""
    if not all(isinstance(name, str | None) for name in (y, weights)):
        raise DataError("X is a file, so y and sample_weight must name its columns: y='label'.")
    table = ModelData(cast(Model, model), path, y, read_as, weights)
    model = named_after(model, table.candidates if table.file.has_header else None)
    table.for_model(cast(Model, model), also(model))
    return model, Batches(_Watched(table, progress), table.target is not None, table.target)


@dataclass
class _Watched:
    table: ModelData
    progress: Callable[[float], None]
    passes: int = 0

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        self.table.file.progress = lambda share: self.progress(self.passes + share)
        yield from self.table
        self.passes += 1
