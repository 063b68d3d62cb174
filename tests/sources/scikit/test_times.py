"""Dates and durations, against scikit-learn's own answers."""

from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv

MODELS = {
    "tree": lambda: DecisionTreeRegressor(random_state=0),
    "forest": lambda: RandomForestRegressor(2, random_state=0),
    "histogram": lambda: HistGradientBoostingRegressor(max_iter=2, min_samples_leaf=2),
    "scaled": lambda: make_pipeline(StandardScaler(), DecisionTreeRegressor(random_state=0)),
}


def moments(seed, gaps=True):
    random = np.random.default_rng(seed)
    values = pd.Series(pd.to_datetime(random.integers(1.5e9, 1.8e9, 60), unit="s"))
    return values.mask(gaps & (values.index % 9 == 0)).dt.as_unit("us")


def durations(seed, gaps=True):
    return moments(seed, gaps) - pd.Timestamp("2021-01-01").as_unit("us")


def in_unit(values, dtype):
    return lambda *how: values(*how).to_numpy().astype(dtype)[:, np.newaxis]


def polars(*how):
    return pl.from_pandas(moments(*how).to_frame("at"))


UNITS = "Y", "M", "W", "D", "h", "m", "15m", "s", "ms", "us", "ns"
TABLES = {
    **{f"dates in {unit}": in_unit(moments, f"M8[{unit}]") for unit in UNITS},
    **{f"durations in {unit}": in_unit(durations, f"m8[{unit}]") for unit in UNITS},
    "pandas": lambda *how: moments(*how).to_frame("at"),
    "pandas durations": lambda *how: durations(*how).to_frame("at"),
    "zoned": lambda *how: moments(*how).dt.tz_localize("Asia/Shanghai").to_frame("at"),
    "two units": lambda *how: pd.DataFrame({"at": moments(*how).dt.as_unit("s"), "b": moments(7)}),
    "polars": polars,
    "polars dates": lambda *how: polars(*how).cast(pl.Date),
    "polars zoned": lambda *how: polars(*how).select(pl.all().dt.replace_time_zone("Asia/Tokyo")),
    "polars beside numbers": lambda *how: polars(*how).cast(pl.Date).with_columns(size=1.5),
}
y = np.random.default_rng(0).random(60)


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("table", TABLES)
def test_predictions_are_the_librarys(table, gaps, tmp_path):
    X, new = TABLES[table](0, gaps), TABLES[table](1)
    for make in MODELS.values():
        model = make().fit(X, y)
        tv.load(model).save(tmp_path / "plain.json")
        tv.load(model).for_data(X).save(tmp_path / "dated.json")
        for source in model, tmp_path / "plain.json", tmp_path / "dated.json":
            np.testing.assert_allclose(tv.load(source).predict(new), model.predict(new))


def test_dates_beside_numbers_in_a_pipeline():
    X, new = (pd.DataFrame({"at": moments(s), "for": durations(s), "size": y}) for s in (0, 1))
    steps = make_column_transformer(*((StandardScaler(), [name]) for name in X))
    model = make_pipeline(steps, MODELS["tree"]()).fit(X, y[::-1])
    np.testing.assert_array_equal(tv.load(model).predict(new), model.predict(new))


DAYS = pd.Series(pd.date_range("2024-01-01", periods=6))
HOURS = pd.Series(pd.date_range("2024-01-01", periods=6, freq="h"))


def first_boundary(values):
    X = values.to_frame("at")
    model = HistGradientBoostingRegressor(max_iter=1, min_samples_leaf=1).fit(X, [0] * 3 + [1] * 3)
    tree = tv.load(model).for_data(X)[0]
    return tree.schema[0].stated(tree.condition(1).high)


@pytest.mark.parametrize(
    ("values", "last_below"),
    [
        (DAYS, date(2024, 1, 3)),
        (DAYS.dt.tz_localize("Asia/Shanghai"), date(2024, 1, 3)),
        (DAYS.dt.tz_localize("-05:00"), date(2024, 1, 3)),
        (HOURS, datetime(2024, 1, 1, 2, 30)),
        (
            HOURS.dt.tz_localize("Asia/Tokyo"),
            datetime(2024, 1, 1, 2, 30, tzinfo=ZoneInfo("Asia/Tokyo")),
        ),
        (DAYS - DAYS[0], timedelta(days=2)),
        (HOURS - HOURS[0], timedelta(hours=2.5)),
    ],
)
def test_a_boundary_is_stated_as_roundly_as_the_rows_are(values, last_below):
    assert first_boundary(values) == (last_below, True)


def test_a_split_that_sets_nat_apart_takes_only_missing_values():
    X = DAYS.dt.as_unit("s").mask(DAYS.index == 0).to_frame("at")
    tree = tv.load(DecisionTreeRegressor().fit(X, X["at"].isna())).for_data(X)
    assert tree.condition(1).is_empty and tree.condition(1).missing


def test_one_row_may_hold_a_date_in_any_form():
    X = DAYS.dt.as_unit("ns").to_frame("at")
    tree = tv.load(DecisionTreeRegressor().fit(X, range(6)))
    forms = [date(2024, 1, 3), datetime(2024, 1, 3), pd.Timestamp("2024-01-03")]
    forms += np.datetime64("2024-01-03"), pd.Timestamp("2024-01-03 08:00+08:00"), "2024-01-03"
    assert [tree.predict([{"at": each}]).item() for each in forms] == [2] * 6
    assert tree.for_data(X).predict([{"at": "2024-01-03"}, {"at": None}]).tolist() == [2, 0]
    with pytest.raises(tv.DataError, match="'soon' is not a date"):
        tree.for_data(X).predict([{"at": "soon"}])


def test_a_model_of_plain_numbers_is_unchanged():
    X = pd.DataFrame({"size": y})
    tree = tv.load(DecisionTreeRegressor().fit(X, y))
    assert tree.for_data(X) is tree and tree.schema[0].value_of(1.5) == 1.5
