"""A list of rules that sorts, filters and prints."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, overload

from treeviz.drawing.words.numbers import count_text, counted, share_text
from treeviz.errors import OptionError, checking_options, listed
from treeviz.files import PathLike, write_atomically
from treeviz.model import Model, Tree
from treeviz.model.labels import label_text
from treeviz.outputs.exports.rules.records import Rule
from treeviz.outputs.exports.terminal import aligned, one_line
from treeviz.outputs.exports.wording import class_position

if TYPE_CHECKING:
    import pandas

GLANCE = 100  # rules that a console or a notebook shows unasked
ORDERS = ("support", "confidence", "prediction", "node")
WORDS = ("prediction", "rule")  # the other columns hold numbers
_SHOWN: dict[str, Callable[[Any], str]] = {
    "confidence": share_text,
    "rows": count_text,
    "support": share_text,
}
_FORMULA = re.compile(r"[\t\r\n]|\s*[-+=@－＋＝＠]")
_MARKDOWN = re.compile(r"[\\`*_|~$&\[\]]|<(?! )")


@dataclass(frozen=True, repr=False)
class Rules(Sequence[Rule]):
    """A sequence of Rule objects."""

    rules: tuple[Rule, ...]
    model: Model
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.rules)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    @overload
    def __getitem__(self, index: int) -> Rule: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Rule | Self:
        if isinstance(index, slice):
            return replace(self, rules=self.rules[index])
        return self.rules[index]

    @checking_options()
    def filter(
        self,
        *,
        prediction: Any = None,
        min_support: float | None = None,
        min_confidence: float | None = None,
    ) -> Self:
        """The rules for one class (by label or name), or with at least these shares."""
        kept = list(self.rules)
        if prediction is not None:
            label = self._class(prediction)
            kept = [rule for rule in kept if rule.prediction == label]
        for name, least in ("support", min_support), ("confidence", min_confidence):
            if least is None:
                continue
            if not 0 <= least <= 1:
                raise OptionError(f"min_{name} is {least!r}. Give a share from 0 to 1.")
            self._require(name)
            kept = [rule for rule in kept if (getattr(rule, name) or 0) >= least - 1e-12]
        return replace(self, rules=tuple(kept))

    @checking_options()
    def sort(self, by: str = "support", *, reverse: bool = False) -> Self:
        """A sorted copy: largest support or confidence first, or ascending prediction or node."""
        if by not in ORDERS:
            raise OptionError(f"Rules cannot be sorted by {by!r}. Choose from {listed(ORDERS)}.")
        self._require(by)

        def key(rule: Rule) -> Any:
            if by == "prediction" and rule.source.is_classifier:
                return rule.prediction_text
            return getattr(rule, by) if by in ("prediction", "node") else -(getattr(rule, by) or 0)

        return replace(self, rules=tuple(sorted(self.rules, key=key, reverse=reverse)))

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return self._glance().to_text()

    def _repr_html_(self) -> str:
        return self._glance().to_html()

    def to_text(self) -> str:
        columns = self._texts()
        numbers = [at for at, name in enumerate(columns) if name not in WORDS]
        lines = aligned([[name, *cells] for name, cells in columns.items()], numbers)
        return "\n".join([*lines, *[""] * bool(self.notes), *map(one_line, self.notes)])

    def to_markdown(self) -> str:
        columns = self._texts()
        rule = ["---" if name in WORDS else "---:" for name in columns]
        rows = (map(_as_markdown, row) for row in zip(*columns.values(), strict=True))
        table = "\n".join(f"| {' | '.join(row)} |" for row in (columns, rule, *rows))
        return "\n\n".join([table, *map(_as_markdown, self.notes)])

    def to_html(self) -> str:
        from treeviz.outputs.templating import environment

        columns = self._texts()
        rows = zip(*columns.values(), strict=True)
        template = environment().get_template("rules.html.j2")
        return template.render(names=list(columns), rows=rows, words=WORDS, notes=self.notes)

    def to_frame(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self._values())

    def to_csv(self) -> str:
        """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
        columns, stream = self._values(), io.StringIO()
        writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(map(_as_cell, row) for row in zip(*columns.values(), strict=True))
        return stream.getvalue()

    def save(self, path: PathLike) -> None:
        """Write .txt, .csv, .md or .html."""
        write_atomically(path, self.as_file(Path(path).suffix.lower()))

    def as_file(self, suffix: str) -> str:
        writers = {
            ".txt": lambda: self.to_text() + "\n",
            ".csv": lambda: "\ufeff" + self.to_csv(),  # Excel needs the mark to read UTF-8
            ".md": lambda: self.to_markdown() + "\n",
            ".html": lambda: '<!doctype html>\n<meta charset="utf-8">\n' + self.to_html(),
        }
        if suffix not in writers:
            raise OptionError(f"Rules cannot be saved as {suffix!r}. Use {listed(writers)}.")
        return writers[suffix]()

    def _glance(self) -> Self:
        if len(self) <= GLANCE:
            return self
        note = f"And {counted(len(self) - GLANCE, 'more rule')}: print, sort, filter or save them."
        return replace(self, rules=self.rules[:GLANCE], notes=(note, *self.notes))

    def _values(self) -> dict[str, list[Any]]:
        """The table's columns. One that the model has no figures for is left out."""
        names = ("tree", "node", "prediction", "confidence", "rows", "support")
        columns = {name: [getattr(rule, name) for rule in self.rules] for name in names}
        columns["rows"] = [int(n) if n is not None and n % 1 == 0 else n for n in columns["rows"]]
        if self.rules and any(target.shown_as for target in self.rules[0].source.targets):
            columns["prediction"] = [rule.prediction_text for rule in self.rules]
        known = {
            name: cells
            for name, cells in columns.items()
            if name in ("node", "prediction") or any(cell is not None for cell in cells)
        }
        return known | {"rule": [rule.text for rule in self.rules]}

    def _texts(self) -> dict[str, list[str]]:
        columns = self._values() | {"prediction": [rule.prediction_text for rule in self.rules]}
        texts = {}
        for name, cells in columns.items():
            shown = cache(_SHOWN[name]) if name in _SHOWN else str  # the same figures recur
            texts[name] = ["" if cell is None else shown(cell) for cell in cells]
        return texts

    def _require(self, name: str) -> None:
        if self.rules and all(getattr(rule, name) is None for rule in self.rules):
            raise OptionError(f"This model's rules have no {name}. Sort or filter by another.")

    def _class(self, wanted: Any) -> Any:
        tree = self.model if isinstance(self.model, Tree) else self.model[0]
        if not tree.is_classifier:
            raise OptionError("These rules give numbers, not classes. Sort them by prediction.")
        several = len(tree.targets) > 1
        parts = list(wanted) if several and isinstance(wanted, list | tuple) else [wanted]
        if len(parts) != len(tree.targets):
            raise OptionError(f"The tree has {len(tree.targets)} targets. Give a class for each.")
        pairs = zip(tree.targets, parts, strict=True)
        labels = [(target.classes or ())[class_position(target, part)] for target, part in pairs]
        return tuple(labels) if several else labels[0]


def _as_markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text))


def _as_cell(value: Any) -> Any:
    if value is None or isinstance(value, int | float):
        return value
    text = ", ".join(map(label_text, value)) if isinstance(value, tuple) else label_text(value)
    return "'" + text if _FORMULA.match(text) else text
