"""Dates and durations, which scikit-learn reads as counts of their own unit."""

import math
import re
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Any, Literal, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from treeviz.model.arrays import Array, Floats

Time = datetime | date | timedelta
TIME_TYPES = date, timedelta, np.datetime64, np.timedelta64
NAT = -(2.0**63)  # the count that NumPy stores for a missing date
MICROSECONDS = {"D": 86_400_000_000, "m": 60_000_000, "s": 1_000_000, "ms": 1000, "us": 1}
EPOCH = datetime(1970, 1, 1)
PATTERN = r"(datetime|timedelta)64\[\d{0,9}(Y|M|W|D|h|m|[munpfa]?s)\]"


class Clock(NamedTuple):
    """How a column's dates or durations become numbers. A date without a zone counts as UTC."""

    dtype: str  # such as "datetime64[us]"
    zone: str | None = None  # the one that dates are shown in
    grain: Literal["D", "m", "s", "ms", "us"] = "us"  # every value is a whole number of these
    gap_is_least: bool = True  # whether NaT is the least number, and not a missing one

    @property
    def is_date(self) -> bool:
        return self.dtype.startswith("datetime")

    @property
    def is_valid(self) -> bool:
        return bool(re.fullmatch(PATTERN, self.dtype))

    @property
    def months(self) -> int:
        """How many months one count is, or 0 if it is a fixed length of time."""
        unit, count = np.datetime_data(self.dtype)
        return count * {"Y": 12, "M": 1}.get(unit, 0) * self.is_date

    @property
    def ratio(self) -> tuple[int, int]:
        """The microseconds in one count, as a fraction."""
        unit, count = np.datetime_data(self.dtype)
        if unit in (finer := ("ns", "ps", "fs", "as")):
            return count, 1000 * 1000 ** finer.index(unit)
        return count * int(np.array(1, f"m8[{unit}]").astype("m8[us]").astype(np.int64)), 1

    def counts(self, values: Array) -> Floats:
        """NaT gives NaN."""
        if values.dtype.kind != np.dtype(self.dtype).kind:
            raise TypeError("a date is no duration")
        return np.where(np.isnat(values), np.nan, values.astype(self.dtype).astype(np.float64))

    def count_of(self, value: Any) -> float:
        """The count of one date, duration or ISO date. A number is a count already."""
        if self.is_date and spells_a_date(value):
            value = datetime.fromisoformat(value.strip())
        return self.counts(as_time(value)).item() if isinstance(value, TIME_TYPES) else float(value)

    def time(self, number: float) -> Time | None:
        """The last value whose count is at most this number. None if Python has no such date."""
        try:
            if self.months:
                day = np.array(math.floor(number), self.dtype).astype("M8[D]")
                return date.fromisoformat(str(day))
            length, parts = self.ratio
            passed = timedelta(microseconds=math.floor(number) * length // parts)
            if not self.is_date:
                return passed - passed % timedelta(microseconds=MICROSECONDS[self.grain])
            moment = EPOCH + passed
            moment = moment.replace(tzinfo=UTC).astimezone(zone) if (zone := self._tz) else moment
        except (OverflowError, TypeError, ValueError):
            return None
        spare = (moment.replace(tzinfo=None) - EPOCH) % timedelta(0, 0, MICROSECONDS[self.grain])
        return moment.date() if self.grain == "D" else moment - spare

    def grained(self, counts: Floats) -> "Clock":
        """The same clock, knowing how round these values are."""
        length, parts = self.ratio
        passed = np.round(np.unique(counts[np.isfinite(counts)]) * (length / parts))
        coarse = [grain for grain, size in MICROSECONDS.items() if not (passed % size).any()]
        if self.zone and "m" in coarse:  # a day begins at the zone's own midnight
            local = (datetime.fromtimestamp(each / 1e6, self._tz) for each in passed)
            are_days = not any(each.hour or each.minute for each in local)
            coarse = ["D" if are_days else "m"]
        return self._replace(grain="D" if self.months else coarse[0])  # type: ignore[arg-type]

    @property
    def _tz(self) -> tzinfo | None:
        if self.zone is None:
            return None
        if offset := re.search(r"[+-]\d\d:\d\d$", self.zone):
            return datetime.strptime(offset[0], "%z").tzinfo
        try:
            return ZoneInfo(self.zone)
        except (KeyError, OSError, ValueError):
            return UTC


def spells_a_date(value: Any) -> bool:
    return isinstance(value, str) and bool(re.match(r"\s*\d{4}-\d\d-", value))


def as_time(value: Any) -> Array:
    """A date or duration of any library, as NumPy's."""
    if hasattr(value, "to_numpy"):
        value = value.to_numpy()
    elif isinstance(value, datetime) and value.tzinfo:
        value = value.astimezone(UTC).replace(tzinfo=None)
    is_date = isinstance(value, date | np.datetime64)
    return np.asarray(np.datetime64(value) if is_date else np.timedelta64(value))
