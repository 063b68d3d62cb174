"""Finding out what an unknown step does to each column, by giving it made rows.

Made rows prove nothing, so an output is traced only if all of them fit one simple account.
Any failure, the step's or ours, leaves it untraced.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from treeviz.model.arrays import Array, Floats
from treeviz.model.data import Columns, columns_of
from treeviz.model.labels import is_missing
from treeviz.model.supplier import quietly
from treeviz.sources.scikit.columns import Column, Lost, Traced, joined, last_true
from treeviz.sources.scikit.encoders import is_untouched, tabulated
from treeviz.sources.scikit.samples import CLOCK, LIMITS, constants_of, samples

MOST_VARIED, MOST_WORK = 40, 30_000_000  # columns tried in each kind; inputs × outputs × values
GAPS = {"number": np.nan, "date": np.datetime64("NaT", "us"), "text": np.nan}

Kinds = tuple[str, ...]  # for each input, a key of GAPS
Call = Callable[[list[Array]], Columns]


class _Trial(NamedTuple):
    """Rows that the step took, and what it made of them."""

    call: Call
    kinds: Kinds
    inputs: list[Array]
    made: Columns

    def of(self, source: Any, output: Any, values: Array) -> Array:
        """The outputs for these values: each in an input of its own, or all in one."""
        rows, table = np.arange(len(values)), []
        for at, column in enumerate(self.inputs):
            rest, is_mine = column[rows % len(column)], np.equal(source, at)
            rest = rest.astype(values.dtype) if rest.dtype.kind == values.dtype.kind else rest
            table.append(np.where(is_mine, values, rest) if is_mine.any() else rest)
        wanted, places = np.unique(np.broadcast_to(output, rows.shape), return_inverse=True)
        return np.array([*map(self.call(table).read, wanted.tolist())])[places, rows]


def asked(step: Any, columns: list[Column], width: int | None) -> tuple[list[Column | None], Any]:
    """The step's outputs, with None for each that is not traced, and any names that it gives."""
    with quietly(), suppress(Exception):
        return _Inquiry(step, columns, width).outputs()
    return [], None


class _Inquiry:
    def __init__(self, step: Any, columns: list[Column], width: int | None) -> None:
        self.step, self.columns, self.width = step, columns, width
        self.constants = constants_of(step)
        self.samples = samples(self.constants)
        # Signs that it may take for a gap, or strip from a number, as treeviz would not.
        marks = [own for own in self.constants if re.fullmatch(r"[^\w\s]{1,3}|(?i:n/?a)", str(own))]
        self.marked = [*marks, *(f"{own}1{own}" for own in marks)]
        self.size = max(map(len, self.samples.values()))
        _require(0 < len(columns) * (width or len(columns)) * self.size <= MOST_WORK)
        # Each value comes twice, beside other values in the other columns.
        dice = np.random.default_rng(0)
        self.orders = np.array([dice.permutation(2 * self.size) // 2 for _ in columns])
        self.pairs = np.argsort(self.orders)
        self.forwards: dict[Kinds, _Forward] = {}

    def outputs(self) -> tuple[list[Column | None], Any]:
        free = [at for at, own in enumerate(self.columns) if isinstance(own, Lost) or own.is_raw]
        everything = range(len(self.columns))
        starts = [tuple(own if at in free else "number" for at in everything) for own in GAPS]

        def around(kinds: Kinds) -> list[Kinds]:
            each = [(*kinds[:at], own, *kinds[at + 1 :]) for at in free for own in GAPS]
            return list(dict.fromkeys([kinds, *starts, *each * (len(free) <= MOST_VARIED)]))

        ways = (self._tried(call, kinds) for call in self._calls() for kinds in around(starts[0]))
        trials = [first := next(filter(None, ways))]
        if not first.made.names:  # in an array, the columns share their dtype
            self.columns = joined(self.columns)
        found: list[Column | None] = [None] * first.made.width
        if any(self._sources(first, at).any() for at in range(len(found))):
            trials += filter(None, (self._tried(first.call, k) for k in around(first.kinds)[1:]))
        for at in range(len(found)):
            with suppress(Exception):
                found[at] = self._output(trials, at)
        return self._stored(first, found), first.made.names

    def _call(self, container: str, inputs: list[Array]) -> Columns:
        import pandas as pd
        from scipy.sparse import csr_matrix

        names = getattr(self.step, "feature_names_in_", [own.name for own in self.columns])
        table = pd.DataFrame(dict(zip(names, inputs, strict=True)))
        if container != "frame":
            table = table.squeeze(axis=1) if container == "series" else table.to_numpy(copy=True)
        with quietly():
            made = self.step.transform(csr_matrix(table) if container == "sparse" else table)
        return columns_of(np.asarray(made)[:, np.newaxis] if len(np.shape(made)) == 1 else made)

    def _calls(self) -> list[Call]:
        """One for each container in which the step may have been given its rows."""
        is_bare = hasattr(self.step, "n_features_in_") > hasattr(self.step, "feature_names_in_")
        dense = ["frame"] * (not is_bare) + ["array"] + ["series"] * (len(self.columns) == 1)
        containers = ["sparse"] if self.columns[0].storage.sparse else dense
        return [partial(self._call, own) for own in containers]

    def _tried(self, call: Call, kinds: Kinds) -> _Trial | None:
        pairs = zip(kinds, self.orders, strict=True)
        inputs = [np.resize(self.samples[kind], self.size)[order] for kind, order in pairs]
        with suppress(Exception):
            made = call(inputs)
            _require(made.n_rows == 2 * self.size and self.width in (None, made.width))
            return _Trial(call, kinds, inputs, made)
        return None

    def _sources(self, trial: _Trial, output: int) -> Array:
        """The inputs of which the output may be a function: all of them, if it is constant."""
        both = trial.made.read(output)[self.pairs]
        return np.asarray(_alike(both[:, ::2], both[:, 1::2]).all(axis=1))

    def _output(self, trials: list[_Trial], output: int) -> Column | None:
        (source,) = np.flatnonzero(np.all([self._sources(own, output) for own in trials], axis=0))
        column, by_kind = self.columns[source], dict[str, _Trial]()
        for trial in trials:
            known = by_kind.setdefault(trial.kinds[source], trial)
            _require(_alike(known.made.read(output), trial.made.read(output)))
        given = {kind: own.inputs[source] for kind, own in by_kind.items()}
        made = {kind: own.made.read(output) for kind, own in by_kind.items()}
        ask = {kind: partial(own.of, source, output) for kind, own in by_kind.items()}
        if {"number", "date"} <= by_kind.keys():
            if _alike(ask["number"](CLOCK.counts(given["date"])), made["date"]).all():
                del made["date"]  # dates were only cast to numbers
            elif len(np.unique(made["number"][np.abs(given["number"]) < 1e12])) < 3:
                del made["number"]  # the reverse: as nanoseconds, they all fall on two days
        gaps = {kind: _gap(ask[kind], given[kind], made[kind], GAPS[kind]) for kind in made}
        if "number" in ask and "text" not in ask:
            _require([not _takes(ask["number"], text) for text in self.marked])
        if all(_alike(given[kind], made[kind]).all() for kind in made):
            fills = [own for own in gaps.values() if own is not None]
            if all(is_missing(own[0]) for own in fills):
                return column
            if isinstance(column, Traced) and is_untouched(column):
                _require([_alike(own, fills[0]) for own in fills])
                return column._replace(inputs=fills[0], has_missing=True, none_is_unseen=False)
        if isinstance(column, Lost):
            return None
        (kind,) = (kind for kind, own in made.items() if not _alike(own, own[:1]).all())
        if column.categories is not None:  # its few numbers can be looked up
            return column._replace(inputs=ask[kind](column.outputs.astype(np.float64)), steps=())
        is_strange = np.array([own not in self.constants for own in given[kind].tolist()])
        usual = made[kind][is_strange][:1]
        if column.is_raw and _alike(made[kind][is_strange], usual).all():
            labels, stranger = given[kind][~_alike(made[kind], usual)], given[kind][is_strange][0]
            return _mapped(column, np.unique(labels), stranger, ask[kind], gaps[kind] is None)
        # A step that reads text may read more of it than treeviz does.
        has_format = any("%" in str(own) or own == "dayfirst" for own in self.constants)
        _require("text" not in ask and not (kind == "date" and has_format))
        forward = self.forwards.setdefault(by_kind[kind].kinds, _Forward(by_kind[kind]))
        return forward.after(column, int(source), output, gaps[kind])

    def _stored(self, trial: _Trial, found: list[Any]) -> list[Column | None]:
        """The outputs, with the storage of the table that the step makes."""
        changes = {"sparse": bool(trial.made.stored), "as_given": False, "float32_if": None}
        with suppress(Exception):
            _require(bool(self._call("sparse", trial.inputs).stored))
            del changes["as_given"]
        with suppress(Exception):
            narrow = [own.astype(np.float32) if own.dtype == float else own for own in trial.inputs]
            _require(trial.call(narrow).read(0).dtype == np.float32)
            del changes["float32_if"]
        return [own and own._replace(storage=own.storage._replace(**changes)) for own in found]


class _Forward:
    """The step as an operation on those of its inputs whose order it keeps or reverses."""

    def __init__(self, trial: _Trial) -> None:
        self.trial, self.places = trial, list[tuple[int, int, float, float]]()

    def after(self, column: Traced, source: int, output: int, gap: Array | None) -> Traced:
        trial = self.trial
        is_date, (low, high) = trial.kinds[source] == "date", LIMITS[trial.kinds[source]]
        made = trial.made.read(output)[np.argsort(trial.inputs[source])].astype(np.float64)
        known = made[int(np.argmax(~np.isnan(made))) :]
        rises, falls = (known[1:] >= known[:-1]).all(), bool((known[1:] <= known[:-1]).all())
        _require(rises != falls)
        if len(known) < len(made):  # it has no answer for low numbers
            _require(column.is_raw and not is_date and (gap is None or is_missing(gap[0])))
            ask = partial(trial.of, source, output)
            edge = last_true(lambda own: np.isnan(ask(own.clip(low, high)))).item()
            column = column._replace(undefined=(edge, len(column.steps)))
            low = np.nextafter(edge, np.inf)
        if gap is None and is_missing(column.outputs[-1]):
            column = column._replace(refused=np.array([True]))
        self.places.append((source, output, low, high))
        clock = CLOCK if is_date else column.clock
        column = column._replace(is_asked=True, falls=falls != column.falls, clock=clock)
        return column.then(self, len(self.places) - 1)

    def __call__(self, values: Array, at: Any) -> Floats:
        source, output, low, high = np.array(self.places)[np.broadcast_to(at, values.shape)].T
        values, lowest = values.T, low.astype(values.dtype)
        lowest = np.where(lowest < low, np.nextafter(lowest, np.inf), lowest)
        values, found = values.clip(lowest, high.astype(values.dtype)), np.full(low.shape, np.nan)
        is_date = np.equal(self.trial.kinds, "date")[source.astype(np.intp)]
        is_gap = np.isnan(values)
        for rows in (date & gap for date in (is_date, ~is_date) for gap in (is_gap, ~is_gap)):
            own = values[rows]
            own = np.ceil(own).astype(CLOCK.dtype) if is_date[rows].any() else own
            if len(own):
                with suppress(*[Exception] * bool(is_gap[rows].any())):  # it may refuse gaps
                    found[rows] = self.trial.of(source[rows], output[rows].astype(np.intp), own)
        return found.T


def _gap(ask: Callable[[Array], Array], given: Array, made: Array, gap: Any) -> Array | None:
    """What a gap becomes, or None if it is refused. No output may depend on other rows."""
    for some in slice(1), np.argsort(given)[-9:]:
        _require(_alike(ask(given[some]), made[some]))
    gapped = given[:32].copy()
    gapped[::2] = gap
    try:
        found = np.concatenate([ask(own)[::2] for own in np.split(gapped, 2)])
    except Exception:
        return None
    _require(_alike(found, found[:1]))
    return found[:1]


def _takes(ask: Callable[[Array], Array], text: str) -> bool:
    with suppress(Exception):
        return len(ask(np.array([text], object))) == 1
    return False


def _mapped(
    column: Traced, labels: Array, stranger: Any, ask: Callable[[Array], Array], refuses: bool
) -> Traced:
    """A column whose categories each have an output, and whose other values share one."""
    column = tabulated(column, labels)
    refuses = refuses and is_missing(column.inputs[-1])
    values = [*column.inputs[:-2], stranger, stranger if refuses else column.inputs[-1]]
    made = ask(np.array(values, labels.dtype))
    none = made[-1:] if refuses else ask(np.array([None, stranger], labels.dtype))[:1]
    is_gap = _alike(none, made[-1:]).item() or not is_missing(values[-1])
    _require(is_gap or _alike(none, made[-2:-1]))
    refused = np.append(column.refused[:-1], column.refused[-1] or refuses)
    return column._replace(inputs=made, refused=refused, none_is_unseen=not is_gap)


def _alike(first: Array, second: Array) -> Array:
    if (first.dtype.kind == "M") != (second.dtype.kind == "M"):
        return np.zeros(first.shape, bool)
    return np.asarray((first == second) | ((first != first) & (second != second)))


def _require(holds: Any) -> None:
    if not np.all(holds):
        raise ValueError("the step does not fit the account")
