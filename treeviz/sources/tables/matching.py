"""A data file as one model sees it: which columns are its features, and which is the target."""

import copy
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from treeviz.errors import DataError
from treeviz.files import PathLike
from treeviz.model import Model
from treeviz.model.data import Columns
from treeviz.model.encoding import locate
from treeviz.sources.tables.columns import find_column
from treeviz.sources.tables.reader import TableFile

Labelled = tuple[pd.DataFrame, "pd.Series | None"]


class ModelData:
    """Iterating gives ``(X, y)`` in batches, as often as wanted; y is None without a target.

    X holds only the columns that the model splits on, under the model's own names for them.
    """

    def __init__(
        self,
        model: Model,
        path: PathLike,
        target: str | None = None,
        read_as: Any = None,
    ) -> None:
        self.file = TableFile(path, **read_as or {})
        self._model = model
        self.target = self._usual_target() if target is None else self._find(target)
        self._match(model.used_features)

    def for_model(self, model: Model, also: Collection[int] = ()) -> Self:
        """The same file and target for a renamed model, with the features in ``also`` too."""
        twin = copy.copy(self)
        twin._model = model
        twin._match(sorted({*model.used_features, *also}))
        return twin

    def _match(self, features: list[int]) -> None:
        model = self._model
        self._found = self._locate(features, self.target)
        self._text = {
            name: known
            for name, known in [
                *((name, model.schema[f].categories) for f, name in self._found.items()),
                (self.target, model.targets[0].classes),
            ]
            if name is not None and known and any(isinstance(each, str) for each in known)
        }
        self._columns = [*self._found.values(), *filter(None, [self.target])]

    def __iter__(self) -> Iterator[Labelled]:
        return map(self._split, self.file.batches(self._columns, self._text))

    def row(self, n: int) -> pd.DataFrame:
        """One row of X. Rows count from 0."""
        return self._features(self.file.row(n, list(self._found.values()), self._text))

    def _split(self, frame: pd.DataFrame) -> Labelled:
        return self._features(frame), None if self.target is None else frame[self.target]

    def _features(self, frame: pd.DataFrame) -> pd.DataFrame:
        schema = self._model.schema
        own = {schema[f].key or schema[f].name: frame[name] for f, name in self._found.items()}
        return pd.DataFrame(own, frame.index, copy=False)

    def _find(self, name: str) -> str:
        return find_column(self.file.names, name)

    def _locate(self, features: list[int], target: str | None) -> dict[int, str]:
        """The file's column for each feature."""
        names = [name for name in self.file.names if name != target]
        columns = Columns(0, len(names), lambda at: np.empty(0), names)
        if not self.file.has_header:
            columns = replace(columns, names=None)
        try:
            found = locate(self._model.schema, columns, features)
        except DataError as error:
            apart = "" if target is None else f", with {target!r} as the target"
            raise DataError(f"{self.file.path}{apart}: {error}") from None
        return {feature: names[at] for feature, at in found.items()}

    def _usual_target(self) -> str | None:
        """The model's own target, else the one column that it does not read, else the last."""
        schema, names = self._model.schema, self.file.names
        if (own := self._model.targets[0].name) in names:
            return own
        columns = Columns(0, len(names), lambda at: np.empty(0), names, are_records=True)
        everything = range(len(schema))
        read = locate(schema, columns, everything, everything) if self.file.has_header else {}
        if not read:  # the columns go by position
            positions = [each.column for each in schema.features if each.column is not None]
            needed = schema.n_columns or max(positions, default=-1) + 1
            return names[-1] if len(names) > needed else None
        spare = [name for at, name in enumerate(names) if at not in read.values()]
        return spare[-1] if len(spare) == 1 or names[-1] in spare else None
