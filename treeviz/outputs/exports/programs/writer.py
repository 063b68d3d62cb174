"""What the three languages share: reading a row, the trees, and which functions the file needs."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from textwrap import indent
from typing import Any, ClassVar

import numpy as np

from treeviz.analysis.explaining.decisions import Test, steps
from treeviz.errors import OutputError
from treeviz.model import Feature, Model, Tree
from treeviz.model.conditions import Interval, Members
from treeviz.model.labels import Label, label_text, spelling
from treeviz.outputs.exports.code import clock_of, column_name, comparison, exportable, listing
from treeviz.outputs.exports.programs.arithmetic import FUNCTIONS, Arithmetic, Entry, each_target

Rules = tuple[tuple[str, str], ...]
PURPOSES = {
    "predict": "The prediction for one row.",
    "predict_proba": "The probability of each class, in their order.",
    "predict_raw": "The score before the link.",
    "anomaly_score": "The lower it is, the stranger the row.",
    "apply": "The id of the leaf that the row reaches in each tree.",
}
SHOWN = 12  # columns in the example that opens a file
EXACTNESS = "A long threshold is the exact point at which the model's answer changes."
UNITS = {"Y": "years", "M": "months", "W": "weeks", "D": "days", "h": "hours", "m": "minutes"}
UNITS |= {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}
BRACES: Rules = (
    (r"(= |return )(.+) if (.+) else ", r"\1\3 ? \2 : "),
    (r"for (\w+) in range\((.+), (.+)\):", r"for (let int \1 = \2; \1 < \3; \1++):"),
    (r"\b(if|while) (.+):$", r"\1 (\2):"),
    (r"^([^#\n]*) and ", r"\1 && "),
    (r"^([^#\n]*) or ", r"\1 || "),
    (r"^([^#\n]*[^#:\n])$", r"\1;"),
    (r"# ", "// "),
    # Blocks nest three deep, and a block is the lines that are indented further than its head.
    *((rf"^({' ' * n})(\S.*):((?:\n\1 .*)+)", r"\1\2 {\3\n\1}") for n in (8, 4, 0)),
)
UNTYPED: Rules = (
    (r"\b(void|int|(const )?double) \*?|\$(values \*|leaf )", ""),
    (r"\$", ""),
)


class Writer(ABC):
    """Writes one model. A subclass is a language: its table of forms, and the file's frame."""

    NAME: ClassVar[str]
    RULES: ClassVar[Rules]  # rewrite the notation of ``arithmetic``, in this order
    HELPERS: ClassVar[dict[str, str]]  # its own functions, which are written if they are used
    # The forms of statements. The first field of those in a tree is the indent.
    TREE: ClassVar[str]
    OPEN, GUARDED, LAST = "{0}if ({1}) {{", "{0}if ({1}) {2}", "{0}    {1}\n{0}}}"
    LEAF: ClassVar[str]
    REFUSE: ClassVar[str]
    TABLE: ClassVar[str]
    # The forms of expressions. A pair is for false and true, or for a test and its opposite.
    VALUE, LIST, OR, TRUTH = "x[{}]", "[{}]", " || ", ("false", "true")
    IS_MISSING: ClassVar[tuple[str, str]]
    EQUAL: ClassVar[tuple[str, str]]
    AMONG: ClassVar[tuple[str, str]]

    def __init__(self, model: Model) -> None:
        self.model = model = exportable(model)
        self.features = {index: model.schema[index] for index in model.used_features}
        self.optional = model.optional_features
        self.keys = self.keys_of(self.features)
        self.needed: set[str] = set()
        self._values = {index: self.VALUE.format(key) for index, key in self.keys.items()}
        self.labels = {at: self.categories(own) for at, own in self.features.items()}
        self._tables: list[str] = []
        self._functions = {own.split("$")[1].split("(")[0]: own for own in FUNCTIONS.split("\n\n")}
        self._numbers: dict[str, tuple[str, Sequence[float]]] = {}
        self.leaf_width = 0

    @abstractmethod
    def literal(self, label: Label) -> str: ...
    @abstractmethod
    def cell(self, index: int, is_number: bool) -> str:
        """A feature's value in ``row``."""

    @abstractmethod
    def entry(self, entry: Entry) -> str: ...
    @abstractmethod
    def file(self, entries: list[Entry], read: dict[str, str], *parts: list[str]) -> str:
        """The parts are the tables, the public functions, their helpers, and the trees."""

    def write(self) -> str:
        model = self.model
        entries, trees = self._single(model) if isinstance(model, Tree) else self._ensemble()
        read = {self.keys[index]: self._read(index) for index in self.features}
        public = list(map(self.entry, entries))
        helpers = [own for name, own in self.HELPERS.items() if name in self.needed]
        steps = "\n".join(step for entry in entries for step in entry.steps)
        called = "".join(f"${name}(" for name in self._functions if name in self.needed)
        helpers += map(self.translated, self._used(called + steps, set()))
        return self.file(entries, read, self._tables, public, helpers, trees)

    def _used(self, notation: str, met: set[str]) -> Iterable[str]:
        """The functions that it calls, each after those that it calls in turn. Adds its tables."""
        for name in re.findall(r"\$(\w+)", notation):
            if name not in met:
                met.add(name)
                if name in self._numbers:
                    kind, numbers = self._numbers[name]
                    self._tables.append(self.table(kind, name, list(map(self.number, numbers))))
                elif name in self._functions:
                    yield from self._used(self._functions[name], met)
                    yield self._functions[name]

    def translated(self, notation: str) -> str:
        for pattern, replacement in self.RULES:
            notation = re.sub(pattern, replacement, notation, flags=re.M)
        return notation

    def body(self, entry: Entry) -> str:
        return self.translated(indent("\n".join(entry.steps), "    "))

    def number(self, value: float) -> str:
        return repr(value) if math.isfinite(value) else self.translated(repr(value)).rstrip(";")

    def call(self, name: str, *arguments: object) -> str:
        self.needed.add(name)
        return f"{name}({', '.join(map(str, arguments))})"

    def listed(self, items: Iterable[str]) -> str:
        return self.LIST.format(", ".join(items))

    def by_target(self, parts: Sequence[Sequence[str]]) -> str:
        return each_target([self.listed(own) for own in parts])

    def table(self, kind: str, name: str, items: Sequence[str]) -> str:
        lines = [", ".join(items[at : at + 8]) for at in range(0, len(items), 8)]
        text = "".join(lines) if len(lines) < 2 else "\n    " + ",\n    ".join(lines) + ",\n"
        return self.TABLE.format(kind=kind, name=name, items=self.LIST.format(text))

    def classes(self) -> dict[str, list[list[str]]]:
        """Each target's classes, and their names if it has been given any."""
        targets, found = self.model.targets, {}
        if self.model.is_classifier:
            found["CLASSES"] = [list(map(self.literal, own.classes or ())) for own in targets]
        if any(own.shown_as for own in targets):
            found["CLASS_NAMES"] = [list(map(self.literal, own.class_names)) for own in targets]
        return found

    def example(self, comment: str) -> list[str]:
        """The lines of a row with the model's own columns, or with the first of many."""
        lines = list(dict(map(self.sample, self.features)).values())
        more = f"{comment}and {len(lines) - SHOWN:,} more, which are listed below"
        return lines if len(lines) <= SHOWN + 1 else [*lines[:SHOWN], more]

    def sample(self, index: int) -> tuple[str, str]:
        """A feature's place in a row, and a line that fills it."""
        key = self.literal(column_name(self.features[index]))
        return key, f"{key}: {self.first_label(index) or 0.0},"

    def first_label(self, index: int) -> str | None:
        known = zip(self.features[index].categories or (), self.labels[index], strict=True)
        return next((text for label, text in known if label is not None), None)

    def keys_of(self, features: dict[int, Feature]) -> dict[int, str]:
        """What ``x`` calls each feature. Two may read one column."""
        keys, taken = {}, {"__proto__"}
        for index, feature in features.items():
            name = feature.name
            while name in taken:
                name += "′"
            taken.add(name)
            keys[index] = self.literal(name)
        return keys

    def categories(self, feature: Feature) -> list[str]:
        labels = list(map(self.literal, feature.categories or ()))
        if len(set(labels)) < len(labels):
            raise OutputError(
                f"Column {column_name(feature)!r} has two categories that are the same text in "
                f"{self.NAME}. Give its categories one type, or export Python."
            )
        return labels

    def _read(self, index: int) -> str:
        feature = self.features[index]
        value = self.cell(index, is_number(feature))
        if feature.fill is not None:
            value = self.call("filled", value, self.number(float(feature.fill)))
        if feature.also_missing:
            value = self.call("masked", value, *map(self.number, map(float, feature.also_missing)))
        if feature.rounding:
            value = self.rounded(value, feature.rounding)
        if feature.categories is None:
            return value
        return self.coded(index, value, f"CATEGORIES_{index}")

    @abstractmethod
    def rounded(self, value: str, rounding: str) -> str: ...
    @abstractmethod
    def coded(self, index: int, value: str, table: str) -> str:
        """The category that the value is, as the trees test it."""

    def add_table(self, kind: str, name: str, items: Sequence[str]) -> None:
        self._tables.append(self.table(kind, name, items))

    def _single(self, tree: Tree) -> tuple[list[Entry], list[str]]:
        count, size = len(tree.targets), tree.value.shape[1]
        values = [tree.value_of(at).tolist() for at in range(count)]
        chosen = [tree.class_of(at).tolist() for at in range(count * tree.is_classifier)]
        labels = [self.answers(own.classes or ()) for own in tree.targets]
        has_shares = tree.has_shares

        def fields(node: int) -> str:
            if chosen:
                answers = [own[codes[node]] for own, codes in zip(labels, chosen, strict=True)]
            else:
                answers = [self.number(own[node][0]) for own in values]
            answer = answers[0] if count == 1 else self.listed(answers)
            if not has_shares:
                return answer
            return f"{answer}, {self.by_target([[*map(self.number, v[node])] for v in values])}"

        entries = [
            Entry("predict", "int" if chosen else "double", count, (), "prediction"),
            *[Entry("predict_proba", "double", size, (), "shares")] * has_shares,
            Entry("apply", "long", 1, (), "id"),
        ]
        return entries, [self._tree(tree, "tree", fields)]

    def answers(self, classes: Sequence[Label]) -> list[str]:
        """Each class as a single tree's leaf holds it."""
        return list(map(self.literal, classes))

    def _ensemble(self) -> tuple[list[Entry], list[str]]:
        model, columns, trees = self.model, [], []
        assert not isinstance(model, Tree)
        for at, tree in enumerate(model):
            own, added = model.contribution(at)
            values = (tree.value if model.combining.method == "median" else added).tolist()

            def fields(node: int, values: Any = values) -> str:
                return self.listed(map(self.number, values[node]))

            columns.append(own)
            trees.append(self._tree(tree, f"tree_{at}", fields))
        arithmetic = Arithmetic(model, columns)
        self._functions |= arithmetic.functions
        self._numbers, self.leaf_width = arithmetic.tables, max(arithmetic.tables["WIDTHS"][1])
        names = [self.translated(f"$tree_{at}").rstrip(";") for at in range(len(model))]
        return arithmetic.entries, [*trees, self.table("$tree", "TREES", names)]

    def _tree(self, tree: Tree, name: str, fields: Callable[[int], str]) -> str:
        """A function that returns the id and ``fields`` of the node where ``x`` ends."""
        lines, ids = [self.TREE.format(name)], tree.ids.tolist()
        for depth, tests, action, node in steps(tree):
            margin = "    " * depth
            if action == "open":
                lines.append(self.OPEN.format(margin + "    ", self._test(*tests)))
                continue
            if action == "answer":
                end = self.LEAF.format(ids[node], fields(node))
            else:
                self.needed.add("no_branch")
                end = self.REFUSE.format(self.keys[tree.splits.feature.item(node)])
            if tests:
                lines.append(self.GUARDED.format(margin + "    ", self._test(*tests), end))
            else:
                lines.append(self.LAST.format(margin, end))
        return "\n".join(lines)

    def _test(self, test: Test) -> str:
        value = self._values[test.feature]
        if not isinstance(test, Interval):
            return self.among(value, test)
        passes = comparison(test)
        if isinstance(passes, bool):
            is_fixed = passes == test.missing
            return self.TRUTH[passes] if is_fixed else self.IS_MISSING[passes].format(value)
        text = f"{value} {passes[0]} {passes[1]!r}"
        return text + self.OR + self.IS_MISSING[0].format(value) if test.missing else text

    def among(self, value: str, test: Members) -> str:
        labels, has_gap = self.labels[test.feature], test.missing != test.unseen
        named = [labels[code] for code in listing(test, self.features[test.feature])]
        if not named and not has_gap:
            return self.TRUTH[test.unseen]
        form = self.AMONG if has_gap or len(named) > 1 else self.EQUAL
        return form[test.unseen].format(value, ", ".join(named + ["MISSING"] * has_gap))


def unit_of(model: Model, index: int) -> str:
    """How a column's dates or durations are counted, for a language that takes the count."""
    if (clock := clock_of(model, index)) is None:
        return ""
    code, count = np.datetime_data(clock.dtype)
    unit = f"units of {count} " * (count > 1) + UNITS.get(code, code)
    if not clock.is_date:
        return f"a duration in {unit}"
    return f"{'a date' if model.schema[index].clock else 'if a date,'} in {unit} since 1970 UTC"


def is_number(feature: Feature) -> bool:
    """Whether it is read as a number, if only to become a category."""
    is_altered = feature.also_missing or feature.rounding or feature.fill is not None
    return feature.categories is None or bool(is_altered)


def text_of(label: Label) -> str:
    """For a language that lacks the label's type."""
    return spelling(label) if isinstance(label, datetime) else label_text(label)
