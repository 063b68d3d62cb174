"""Asking a live model the same questions as the trees that were read from it."""

import copy
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np

from treeviz.errors import DataError, TreevizError
from treeviz.model import Model, Schema, Tree
from treeviz.model.data import taken
from treeviz.model.encoding import Rows, as_fitted, locate
from treeviz.model.notes import Note
from treeviz.model.supplier import quietly, running_allowed
from treeviz.model.verdict import Verdict
from treeviz.sources.lineage import library_of
from treeviz.sources.live.answers import acceptable_answers, differing, own_answers
from treeviz.sources.live.probes import probe_table

Reader = Callable[[Any], Model]

MOST_ROWS = 256  # of a user's table
PARTS = 8  # of a table that the library refuses, which are then offered one by one
LIBRARIES = {"builtins", "catboost", "lightgbm", "pyspark", "sklearn", "treeviz", "xgboost"}
SINGLE, DOUBLE = 2.0**-23, 2.0**-44  # how far off a float32 or a float64 sum's step may be


class LiveVerdict(Verdict):
    def __init__(self, source: Any, model: Model, read: Reader, must_answer: bool) -> None:
        """If the source has code of its own and ``must_answer``, failing every probe is a fault."""
        super().__init__()
        parts: dict[int, Any] = {}
        self._source = snapshot(source, parts)
        self._kinds = {kind for part in (source, *parts.values()) for kind in type(part).__mro__}
        self._libraries = set(map(library_of, self._kinds))
        self._model, self._read, self._must_answer = model, read, must_answer
        self._is_probed, self._last_sample = False, 0

    def probe(self, if_in_doubt: bool = False) -> None:
        if self._is_probed or (if_in_doubt and not self._has_own_code()):
            return
        is_own = self._has_own_code()
        is_brief = not is_own and type(self._source).__module__.startswith("sklearn.tree.")
        # People's own steps expect text, where a booster wants pandas's categories.
        may_want_text = is_own or "FunctionTransformer" in {kind.__name__ for kind in self._kinds}
        is_answered = any(
            self._judge(partial(probe_table, is_brief=is_brief, dtype=dtype))
            for dtype in ["object"] * may_want_text + ["category"]
        )
        # Made rows may not suit a supplier, but all the rows that it is given are compared.
        if not is_answered and self._must_answer and is_own and not self._model.schema.supplier:
            self.fault = Note("unchecked", (type(self._source).__name__, "predict"))
        self._is_probed = True

    def compare(self, X: Any, rows: Rows, schema: Schema) -> None:
        if "pyspark" in self._libraries:
            return  # these rows are not in Spark's container, and each question costs a job
        sample = None
        with suppress(Exception):  # then the library would not take this table either
            sample = _sample(X, rows, schema, self._model.schema)
            if (mark := hash(pickle.dumps(sample))) == self._last_sample:
                return  # each member of an ensemble is given the same rows
            self._last_sample = mark
        if sample is not None:
            self._judge(lambda _: sample)

    def _judge(self, table: Callable[[Model], Any]) -> bool:
        """Record any fault, and say whether the model answered at all."""
        model = self._model
        if not model.schema.takes_rows or (not isinstance(model, Tree) and model.combining.refusal):
            return True
        with quietly(), running_allowed():
            outcomes = self._outcomes(table(self._model))
            if any(outcomes) or not (outcomes or self._is_probed):
                # What a snapshot shares may have changed in place, so it is read as it is now.
                with suppress(TreevizError):
                    self._model = self._read(self._source)
                    outcomes = self._outcomes(table(self._model))
        if method := next(filter(None, outcomes), None):
            self.fault = Note("disagrees", (type(self._source).__name__, method))
        return bool(outcomes)

    def _outcomes(self, table: Any, may_divide: bool = True) -> list[str | None]:
        """For each part of the table that both sides answer, the method that differs, if any."""
        model, rounding = self._model, SINGLE if "xgboost" in self._libraries else DOUBLE
        rows = None
        everything = np.arange(table.shape[0] if hasattr(table, "shape") else len(table))
        try:
            rows = model.encode(table)
            ours = acceptable_answers(model, rows, rounding)
        except DataError:
            parts = [np.delete(everything, model.refused(rows) if rows else everything)]
        except TreevizError:  # treeviz refuses by itself, so there is nothing to compare
            return [None]
        else:
            try:  # a step may work in place, so it is given a copy
                theirs = own_answers(self._source, copy.deepcopy(table), model)
            except Exception:
                parts = np.array_split(everything, PARTS) if may_divide else []
                may_divide = False
            else:
                return [differing(ours, theirs, model.is_classifier, rounding)]
        tables = (taken(table, part) for part in parts if 0 < len(part) < len(everything))
        return [outcome for part in tables for outcome in self._outcomes(part, may_divide)]

    def _has_own_code(self) -> bool:
        """Whether any part may predict otherwise than its library does."""
        return "predict" in getattr(self._source, "__dict__", ()) or any(
            isinstance(member, FunctionType) and not name.startswith("__") and name != "fit"
            for kind in self._kinds
            if library_of(kind) not in LIBRARIES
            for name, member in vars(kind).items()
        )


def snapshot(part: Any, made: dict[int, Any]) -> Any:
    """A copy that a later fit or set_params leaves alone. Arrays and trees are shared."""
    if type(part) in (list, tuple):
        return type(part)([snapshot(each, made) for each in part])
    is_model = hasattr(type(part), "get_params") or type(part).__name__ == "_CalibratedClassifier"
    if not is_model or not hasattr(part, "__dict__"):
        return part
    if id(part) not in made:
        made[id(part)] = twin = object.__new__(type(part))
        for name, own in vars(part).items():
            is_members = name in ("estimators_", "_predictors") and type(own) is list
            vars(twin)[name] = list(own) if is_members else snapshot(own, made)
        if library_of(type(part)) == "sklearn" and "n_jobs" in vars(part):
            twin.n_jobs = 1  # starting threads takes longer than so few rows do
    return made[id(part)]


def _sample(X: Any, rows: Rows, schema: Schema, own: Schema) -> Any:
    """Rows from all over the table, in its container, with the columns that the library expects.

    None if the library would take the table to mean something else.
    """
    columns = rows.source
    if columns is None or np.ma.isMaskedArray(X) or not len(rows):
        return None
    picked = np.linspace(0, len(rows) - 1, min(len(rows), MOST_ROWS)).astype(np.intp)
    if schema.supplier:
        return taken(as_fitted(schema, columns), picked)
    if columns.are_records:
        return None
    sample = taken(X, picked)
    if columns.names is None or not all(isinstance(key, str) for key in getattr(X, "columns", "?")):
        return sample
    # treeviz finds columns by name, where a library may go by position or want no others.
    firsts = range(own.n_columns or len(own))
    order = list(locate(schema, columns, firsts).values())
    names = [own[at].header for at in firsts]
    is_keyless = all(own[at].key is None for at in firsts)
    if order == list(range(columns.width)) and (is_keyless or names == list(columns.names)):
        return sample
    import narwhals

    frame = narwhals.from_native(sample, eager_only=True)[:, order]
    return frame.rename(dict(zip(frame.columns, names, strict=True))).to_native()
