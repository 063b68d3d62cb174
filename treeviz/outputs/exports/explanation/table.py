"""Many rows' contributions, and each row's leading reasons."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from treeviz.analysis.events import Event
from treeviz.analysis.explaining.contributions import Inputs
from treeviz.analysis.explaining.scores import BatchParts, RowParts, Score
from treeviz.data import Binding
from treeviz.errors import DataError
from treeviz.files import PathLike, write_atomically
from treeviz.model import Model
from treeviz.model.arrays import Array, Floats
from treeviz.model.labels import as_label, is_missing, label_array
from treeviz.options import checked
from treeviz.outputs.endings import format_of
from treeviz.outputs.exports.explanation.wording import score_name, value_clause
from treeviz.outputs.exports.tables import CSV_START, PAGE_START, csv_table, html_table
from treeviz.outputs.notebooks import or_text
from treeviz.words.language import Language
from treeviz.words.numbers import number_text, with_plus
from treeviz.words.terminal import aligned, one_line

if TYPE_CHECKING:
    import pandas

FORMATS = "csv", "txt", "html"
GLANCE = 20  # rows that a console or a notebook shows unasked
TOP = 3


@dataclass(frozen=True, repr=False, eq=False)
class Contributions:
    """SHAP values. ``baseline`` plus a row of ``values`` is that row's score."""

    parts: RowParts
    score: Score
    is_by_class: bool  # whether each row is explained for its own predicted class
    say: Language
    index: Any = None  # the pandas frame's own

    @classmethod
    def of(
        cls, binding: Binding[Model], say: Language, target: int, event: Event | None, index: Any
    ) -> Self:
        model, width = binding.model, binding.model.targets[target].width
        if binding.data is None:
            raise DataError("X is None. Pass the rows to explain.")
        code = event.position if event else width - 1 if width <= 2 else None
        model.verdict.probe()
        parts = binding.data.reduce(partial(BatchParts.of, model, target, code)).joined()
        return cls(parts, Score(model, target, code or 0), code is None, say, index)

    @property
    def values(self) -> Floats:
        """Rows by features."""
        return self.parts.values

    @property
    def features(self) -> list[str]:
        return Inputs.of(self.score.model.schema).names

    @property
    def baseline(self) -> float | Floats:
        """One number, or one for each row if the rows are explained for different classes."""
        return self.parts.baselines if self.is_by_class else self.parts.baselines.item(0)

    @property
    def classes(self) -> Array | None:
        """The class that each row's values are for."""
        classes = self.score.model.targets[self.score.target].classes
        return None if classes is None else label_array(classes)[self.parts.codes]

    def to_frame(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self.values, self.index, self.features)

    @checked
    def reasons(self, *, top: int = TOP) -> "pandas.DataFrame":
        """Each row's ``top`` largest parts, with their features and the row's values."""
        import pandas

        return pandas.DataFrame(dict(self._reasons(top)), self.index).infer_objects()

    def __repr__(self) -> str:
        return self._text(TOP, GLANCE)

    def _repr_html_(self) -> str:
        return or_text(self._html(TOP, GLANCE), repr(self))

    @checked
    def save(self, path: PathLike, *, top: int | None = None) -> None:
        """Write .csv, .txt or .html. A CSV has every value, or with ``top`` the leading reasons."""
        write_atomically(path, self.as_file(format_of(path, FORMATS), top))

    def as_file(self, format: str, top: int | None = None) -> str:
        if format == "txt":
            return self._text(top or TOP) + "\n"
        if format == "html":
            return PAGE_START + self._html(top or TOP)
        every = [*self._scores(), *zip(self.features, self.values.T, strict=True)]
        columns = [("row", self.parts.numbers), *(self._reasons(top) if top else every)]
        rows = zip(*([name, *cells.tolist()] for name, cells in columns), strict=True)
        plain = ((None if is_missing(cell) else as_label(cell) for cell in row) for row in rows)
        return CSV_START + csv_table(plain)

    def _scores(self) -> list[tuple[str, Any]]:
        scores = self.parts.baselines + self.values.sum(axis=1)
        columns = [("score", scores), ("baseline", self.parts.baselines)]
        return [("class", self.classes), *columns] if self.is_by_class else columns

    def _leading(self, top: int, most: int | None = None) -> Array:
        return np.argsort(-abs(self.values[:most]), axis=1, kind="stable")[:, :top]

    def _reasons(self, top: int) -> list[tuple[str, Any]]:
        columns, rows = self._scores(), np.arange(len(self.values))
        for rank, at in enumerate(self._leading(top).T, 1):
            amounts, names = self.values[rows, at], np.array(self.features, object)[at]
            for name, cells in ("feature", names), ("value", self.parts.given[rows, at]):
                columns.append((f"{name}_{rank}", np.where(amounts != 0, cells, np.array(None))))
            columns.append((f"contribution_{rank}", amounts))
        return columns

    def _table(self, top: int, most: int | None) -> tuple[list[list[str]], list[str]]:
        """The lines of cells, from the heading down, and the notes."""
        say, (model, target, _), leading = self.say, self.score, self._leading(top, most)
        features = Inputs.of(model.schema).features(model.used_features)
        ranks = (say("contributions.reason", n=rank + 1) for rank in range(leading.shape[1]))
        lines = [[say("contributions.row"), say("contributions.score"), *ranks]]
        for places, (number, code, baseline, values, given) in zip(
            leading, zip(*self.parts, strict=True), strict=False
        ):
            score = number_text(round(baseline + values.sum(), 12), 3)
            if self.is_by_class:
                label = model.targets[target].class_names[code]
                score = say("contributions.of_class", score=score, label=label)
            reasons = (
                f"{value_clause(model, features[at], given[at], say)} "
                f"({with_plus(number_text(values[at], 3))})"
                if values[at]
                else ""
                for at in places
            )
            lines.append([str(number), score, *reasons])
        note = say("contributions.by_class")
        if not self.is_by_class:
            start = number_text(self.parts.baselines.item(0))
            note = say("contributions.note", score=score_name(self.score, say), baseline=start)
        rest = len(self.values) - len(leading)
        return lines, [say("list.more", n=rest)] * bool(rest) + [note]

    def _text(self, top: int, most: int | None = None) -> str:
        lines, notes = self._table(top, most)
        return "\n".join([*aligned([*zip(*lines, strict=True)], (0, 1)), "", *map(one_line, notes)])

    def _html(self, top: int, most: int | None = None) -> str:
        lines, notes = self._table(top, most)
        return html_table(lines, ["right", "right", *["left"] * top], notes)
