"""One tree as a CASE expression."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache

from treeviz.analysis.explaining.decisions import Test, steps
from treeviz.errors import OutputError
from treeviz.model import Feature, Model, Tree
from treeviz.model.conditions import Members
from treeviz.model.labels import UNSEEN, Label, label_text, spelling
from treeviz.model.times import NAT, Clock
from treeviz.outputs.exports.code import clock_of, column_name, comparison, listing
from treeviz.outputs.exports.sql.dialects import Dialect

DATE = r"\d{4}-\d\d-\d\d"


class Cases:
    """Writes the trees of one model. Every feature is read so that missing means NULL."""

    def __init__(self, model: Model, dialect: Dialect) -> None:
        self._dialect, self._schema = dialect, model.schema
        used = {index: model.schema[index] for index in model.used_features}
        _check_names([column_name(feature) for feature in used.values()], dialect)
        clocks = {index: clock_of(model, index) for index in used}
        self._values = {index: self._value(own, clocks[index]) for index, own in used.items()}
        # Any of these may have been fitted on dates, in a unit that its thresholds do not show.
        unclocked = (own for at, own in used.items() if own.categories is None and not clocks[at])
        self._maybe_dates = dict.fromkeys(map(column_name, unclocked))
        self._literals = {index: self._categories(feature) for index, feature in used.items()}
        self._parts = cache(self._parts_of)

    def of(self, tree: Tree, answer: Callable[[int], str]) -> str:
        """The expression that gives ``answer(node)`` for the node at which a row ends."""
        parts = self._parts(tree)
        return "".join([part if isinstance(part, str) else answer(part) for part in parts])

    def guarded(self, expression: str) -> str:
        """The expression, made to fail on a date that it would misread."""
        dialect, lines = self._dialect, []
        if not (dialect.date_guard and self._schema.counts_time and self._maybe_dates):
            return expression
        for name in self._maybe_dates:
            message = dialect.string(f"Column {name} holds dates, so export for_data(X). ")
            lines.append(dialect.date_guard.format(dialect.identifier(name), message))
        return "\n".join(["CASE", *lines, f"ELSE {expression}", "END"])

    def _parts_of(self, tree: Tree) -> list[str | int]:
        """The text, with a node in place of each answer. A forest fills it in once a class."""
        parts: list[str | int] = ["CASE"]
        for depth, tests, action, node in steps(tree, self._dialect.deepest):
            result = node if action == "answer" else "CASE" if action == "open" else "NULL"
            line = "\n" + "  " * depth
            if tests:
                parts += f"{line}  WHEN {' AND '.join(map(self._test, tests))} THEN ", result
            elif len(parts) == 1:
                return [result]
            else:
                parts += f"{line}  ELSE ", result, f"{line}END"
        return parts

    def _test(self, test: Test) -> str:
        value = self._values[test.feature]
        if isinstance(test, Members):
            test = _with_nulls(test, self._schema[test.feature])
            passes = self._membership(test)
        else:
            own = comparison(test)
            passes = own if isinstance(own, bool) else f"{own[0]} {self._dialect.finite(own[1])}"
        if passes is True:
            return "TRUE" if test.missing else f"{value} IS NOT NULL"
        if passes is False:
            return f"{value} IS NULL" if test.missing else "FALSE"
        return f"COALESCE({value} {passes}, TRUE)" if test.missing else f"{value} {passes}"

    def _membership(self, members: Members) -> str | bool:
        literals = self._literals[members.feature]
        codes = listing(members, self._schema[members.feature])
        named = [literals[code] for code in codes if literals[code]]
        return f"{'NOT ' * members.unseen}IN ({', '.join(named)})" if named else members.unseen

    def _value(self, feature: Feature, clock: Clock | None) -> str:
        dialect = self._dialect
        column = dialect.identifier(column_name(feature))
        if not _is_numeric(feature):
            return dialect.text.format(column)
        value = _counted(column, clock, dialect) if clock else dialect.number.format(column)
        if feature.fill is not None:
            value = f"COALESCE({value}, {dialect.double(float(feature.fill))})"
        if feature.also_missing:
            low, high = (dialect.double(float(end)) for end in feature.also_missing)
            outside = f"CASE WHEN {value} NOT BETWEEN {low} AND {high} THEN {value} END"
            value = f"NULLIF({value}, {low})" if low == high else outside
        if not feature.rounding:
            return value
        # Spark rounds to a 64-bit integer and fails past it. Such a float is whole already.
        large = f"WHEN ABS({value}) > 1e18 THEN {value}"
        upward = f" WHEN {value} < 0 THEN CEIL({value})" * (feature.rounding == "trunc")
        return f"CASE {large}{upward} ELSE FLOOR({value}) END"

    def _categories(self, feature: Feature) -> list[str]:
        """Each category as it stands in an IN list. None, which is NULL, stands in none."""
        dialect, labels = self._dialect, feature.categories or ()
        if _is_numeric(feature):
            return ["" if label is None else literal(label, dialect) for label in labels]
        texts = ([] if label is None else _texts(label, feature) for label in labels)
        return [", ".join(map(dialect.string, own)) for own in texts]


def _with_nulls(members: Members, feature: Feature) -> Members:
    """To an encoder that met None, NULL is that category."""
    code = feature.codes.get(None, UNSEEN)
    if code == UNSEEN:
        return members
    if feature.has_missing and members.missing != (code in members.codes):
        raise OutputError(
            f"Column {column_name(feature)!r}: the model tells None from NaN, and SQL has only "
            "NULL. Fit it with one of them for every gap, or export Python."
        )
    return members._replace(missing=code in members.codes)


def _counted(column: str, clock: Clock, dialect: Dialect) -> str:
    """A date or duration as a count of the clock's unit. A number is a count already."""
    number, text = dialect.number.format, f"({dialect.text.format(column)})"
    microseconds = dialect.moment if clock.is_date else dialect.duration
    if microseconds is None:  # pandas then writes the counts, NaT's too
        return f"NULLIF({number(column)}, {dialect.double(NAT)})"
    length, parts = clock.ratio
    count = number(microseconds.format(column)) + f" * {parts}" * (parts > 1)
    if clock.months:
        year, month = (number(f"SUBSTR({text}, {part})") for part in ("1, 4", "6, 2"))
        count, length = f"(12 * ({year} - 1970) + {month} - 1)", clock.months
    count = count if length == 1 else f"FLOOR({count} / {length})"
    if not clock.is_date:
        return f"({count})"
    is_date = f"SUBSTR({text}, 5, 1) = '-' AND SUBSTR({text}, 8, 1) = '-'"
    return f"CASE WHEN {is_date} THEN {count} ELSE {number(text)} END"


def literal(label: Label, dialect: Dialect) -> str:
    if isinstance(label, int):
        return str(label).upper()
    if isinstance(label, float):
        return dialect.double(label)
    return dialect.string(label_text(label))


def _is_numeric(feature: Feature) -> bool:
    """Booleans and very large integers do not survive a cast to float64, so they go as text."""
    return feature.categories != (None,) and all(
        isinstance(label, float | None) or (type(label) is int and abs(label) < 2**53)
        for label in feature.categories or ()
    )


def _texts(label: Label, feature: Feature) -> list[str]:
    """What a category may look like once a boolean or numeric column is cast to text."""
    text, plain = label_text(label), spelling(label)
    if isinstance(label, datetime) and (label.tzinfo or label.microsecond):
        raise OutputError(
            f"Column {column_name(feature)!r} has the category {text}, which each engine writes "
            "in its own way. Make the column text before fitting, or export Python."
        )
    forms = [text, plain, f"{plain}.0", *[f"{plain} 00:00:00"] * bool(re.fullmatch(DATE, plain))]
    if text.lower() in ("true", "false"):
        forms += text.lower(), text.title(), text.upper()
    own = [form for form in dict.fromkeys(forms) if feature.codes[form] == feature.codes[label]]
    return own or [text]


def _check_names(names: Sequence[str], dialect: Dialect) -> None:
    first: dict[str | bytes, str] = {}
    for name in names:
        if not name:
            raise OutputError("A column has an empty name, which SQL does not allow. Name it.")
        if (other := first.setdefault(dialect.identity(name), name)) != name:
            raise OutputError(
                f"Columns {other!r} and {name!r} are one name to {dialect.name}. Rename one."
            )
