"""Finding a table's columns by name and by role."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from treeviz.errors import OptionError, listed

ID_NAMES = {"id", "no", "index", "row", "编号", "序号", "学号"}
MANY_VALUES = 100
FEWEST_ROWS = 5  # with fewer, values that all differ say nothing


def find_column(columns: Iterable[str], name: str) -> str:
    """The column with this name, in any case, or at this position (from 0; -1 is the last)."""
    names, wanted = list(columns), name.strip()
    if name in names:
        return name
    alike = [each for each in names if each.strip().casefold() == wanted.casefold()]
    if len(alike) == 1:
        return alike[0]
    if wanted.removeprefix("-").isdecimal() and -len(names) <= int(wanted) < len(names):
        return names[int(wanted)]
    raise OptionError(f"The table has no column {name!r}. Choose from {listed(names, 20)}.")


def identifier_columns(frame: pd.DataFrame) -> list[str]:
    """The columns that only tell rows apart: a row counter, or text that hardly ever repeats."""
    return [name for name in frame.columns if _identifies(str(name), frame[name])]


def _identifies(name: str, column: pd.Series) -> bool:
    named = name.casefold().rstrip(".") in ID_NAMES or name.endswith(("_id", "_ID", "Id", " ID"))
    if column.dtype.kind in "fb" or (len(column) < FEWEST_ROWS and not named):
        return False
    if column.dtype.kind not in "iu":
        present = column.dropna()
        distinct = present.nunique()
        if distinct > MANY_VALUES:  # ticket numbers, say, which a family shares
            return bool(2 * distinct > len(present))
        return bool(2 * len(present) > len(column) and present.is_unique)
    if named:  # a sample of a numbered table has gaps
        return bool(column.is_unique)
    return bool(column.iloc[0] in (0, 1) and (np.diff(column) == 1).all())
