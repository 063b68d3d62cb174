"""A live model can supply the values that treeviz cannot compute from raw rows."""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from contextvars import ContextVar
from copy import deepcopy
from dataclasses import dataclass
from types import NoneType
from typing import Any

import numpy as np

from treeviz.errors import DataError, TreevizError
from treeviz.model.arrays import Array

# Whether the model that is being read may be run. One from a file that is not trusted may not.
MAY_RUN = ContextVar("may_run", default=False)


@dataclass(frozen=True, eq=False)
class Supplier:
    name: str  # of what does the work, for messages
    # Takes a table and some features' ``supplied`` numbers. Gives the features' encoded values.
    compute: Callable[[Any, list[int]], Array]
    takes: str = "table"  # or "texts", a list; or "records", a list of dicts

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds no live model, just as a file does not."""
        return NoneType, ()

    def values(self, table: Any, wanted: Sequence[int]) -> Array:
        try:
            with quietly():  # a step may work in place, so it is given a copy
                values = self.compute(deepcopy(table), list(wanted))
        except Exception as error:
            cause = str(error).strip().partition("\n")[0][:200]
            cause = cause if isinstance(error, TreevizError) else f"{type(error).__name__}: {cause}"
            raise DataError(
                f"{self.name} cannot take these rows ({cause}). "
                "Give rows like those that the model was fitted on."
            ) from error
        return values


@contextmanager
def quietly() -> Iterator[None]:
    """Libraries warn and print when they predict, but the user did not ask them to."""
    sink, restoring = io.StringIO(), warnings.catch_warnings()
    with restoring, np.errstate(all="ignore"), redirect_stdout(sink), redirect_stderr(sink):
        warnings.resetwarnings()  # scikit-learn sets every filter again for each tree
        warnings.simplefilter("ignore")
        yield


@contextmanager
def running_allowed() -> Iterator[None]:
    token = MAY_RUN.set(True)
    try:
        yield
    finally:
        MAY_RUN.reset(token)
