"""Exports read float32, dates, durations and None as the library does."""

import enum
import sqlite3
from datetime import date, datetime, timedelta
from decimal import Decimal
from importlib.metadata import version

import numpy as np
import pandas as pd
import polars as pl
import pytest
from packaging.version import Version
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler, TargetEncoder
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv
from tests.outputs import engines
from tests.sources.scikit.test_row_kinds import DENSE, FINALS, fitted, measurements
from tests.sources.scikit.test_times import MODELS, TABLES, y

pytestmark = pytest.mark.filterwarnings("ignore")
IS_OLD = Version(version("scikit-learn")) < Version("1.7")
# Before this, scikit-learn cannot read the names of today's Polars frames.
NAMES_POLARS = pytest.mark.needs("scikit-learn>=1.9")


def tables(names):
    return [pytest.param(name, marks=[NAMES_POLARS] * ("polars" in name)) for name in names]


@pytest.fixture(scope="module")
def databases():
    with engines.sqlite() as sqlite, engines.duck() as duck, engines.postgresql() as postgresql:
        for zoned in duck, postgresql:
            zoned.connection.execute("SET TIME ZONE 'America/Lima'")
        yield sqlite, duck, postgresql


def assert_exports(source, columns, expected, databases):
    expected = pytest.approx(list(expected), rel=1e-5)
    predict = engines.module_of(source)["predict"]
    assert list(map(predict, engines.records(columns))) == expected
    for database in databases:
        database.fill(columns)
        assert database.select(source) == expected


def columns_of(X):
    return {f"x{at}": column.tolist() for at, column in enumerate(X.T)}


@pytest.mark.parametrize("final", FINALS)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", ["standard", "min-max", "robust", "quantile", "apart"])
def test_exports_are_for_the_dtype_that_was_fitted(name, dtype, final, databases, tmp_path):
    X, score = measurements(0)
    model = fitted(DENSE[name], final, X.astype(dtype), score)
    rows = np.vstack([X[:100], measurements(1)[0]]).astype(dtype)
    tv.load(model).save(tmp_path / "model.json")
    assert tv.to_sql(tmp_path / "model.json") == tv.to_sql(model)
    source = model
    if (name, dtype, final) == ("standard", "float32", "lightgbm") and IS_OLD:
        source = tv.load(model).for_data(rows)  # this fit leaves too few signs of its dtype
    assert_exports(source, columns_of(rows), model.predict(rows), databases[:1])


@pytest.mark.parametrize("dtypes", [("float32", "float64"), ("float64", "float32")])
def test_for_data_chooses_another_dtype(dtypes, databases):
    X, score = measurements(0, 100)
    model, rows = (
        fitted(DENSE["standard"], "xgboost", X.astype(dtypes[0]), score),
        X.astype(dtypes[1]),
    )
    assert_exports(tv.load(model).for_data(rows), columns_of(rows), model.predict(rows), databases)


def test_a_frame_of_float32_and_int64_is_computed_in_float64(databases):
    X, score = measurements(0)
    frame = pd.DataFrame(X, dtype="float32").add_prefix("x").astype({"x0": "int64"})
    model = make_pipeline(StandardScaler(), clone(FINALS["xgboost"])).fit(frame, score)
    assert_exports(model, frame.to_dict("list"), model.predict(frame), databases[:1])


def cells(X):
    """Each column's values as its own library gives them."""
    if isinstance(X, np.ndarray):
        return {"x0": list(X[:, 0])}
    return X.to_dict(as_series=False) if isinstance(X, pl.DataFrame) else X.to_dict("list")


def plain(value):
    """As a database's driver takes it."""
    if isinstance(value, np.generic):
        return value.astype(value.dtype.char + "8[us]").item()
    return None if pd.isna(value) else value


def select(database, source, X):
    """From columns of the engine's own types. SQLite has none, and is filled by pandas."""
    connection = database.connection
    frame = pd.DataFrame({name: list(map(plain, own)) for name, own in cells(X).items()})
    if database.dialect == "sqlite":
        is_counted = frame.dtypes.iloc[0].kind == "m"  # pandas writes a duration as its count
        counts = dict.fromkeys(frame, np.asarray(X)[:, 0].view("int64")) if is_counted else {}
        frame.assign(**counts).to_sql("t", connection, if_exists="replace", index_label="row_order")
        return database.select(source)
    kinds = {float: "DOUBLE PRECISION", timedelta: "INTERVAL", datetime: "TIMESTAMP", date: "DATE"}
    types, texts = {}, {}
    for name, values in cells(X).items():
        values = list(map(plain, values))
        kind = next(own for each, own in kinds.items() if isinstance(values[1], each))
        types[name] = kind + "TZ" * bool(getattr(values[1], "tzinfo", None))
        form = (lambda v: f"{v.total_seconds():.0f} seconds") if kind == "INTERVAL" else str
        texts[name] = [None if value is None else form(value) for value in values]
    database.fill(texts, types)
    return database.select(source)


@pytest.mark.parametrize("table", tables(TABLES))
def test_dates_and_durations(table, databases):
    X, new = TABLES[table](0), TABLES[table](1)
    for name in "tree", "histogram":
        model = MODELS[name]().fit(X, y)
        dated, expected = tv.load(model).for_data(X), pytest.approx(list(model.predict(new)))
        predict = engines.module_of(dated)["predict"]
        assert list(map(predict, engines.records(cells(new)))) == expected
        for database in databases:
            assert select(database, dated, new) == expected, database.dialect


@pytest.mark.parametrize(
    "table", tables(["pandas", "zoned", "dates in ns", "polars", "polars dates"])
)
def test_dates_need_no_rows_to_be_exported(table, databases):
    X, new = TABLES[table](0), TABLES[table](1)
    model = MODELS["tree"]().fit(X, y)
    expected, rows = pytest.approx(list(model.predict(new))), engines.records(cells(new))
    assert list(map(engines.module_of(model)["predict"], rows)) == expected
    assert [tv.load(model).predict([row]).item() for row in rows] == expected
    for database in databases:
        assert select(database, model, new) == expected, database.dialect


@pytest.mark.parametrize("table", tables(["pandas", "zoned", "polars dates", "pandas durations"]))
def test_dates_and_durations_in_spark(table, spark):
    X, new = TABLES[table](0), TABLES[table](1)
    model = MODELS["histogram"]().fit(X, y)
    values = list(map(plain, cells(new)["at"]))
    if table == "pandas durations":
        cast, values = "CAST(at AS INTERVAL SECOND)", [v and int(v.total_seconds()) for v in values]
    else:
        kind = {"pandas": "TIMESTAMP_NTZ", "zoned": "TIMESTAMP"}.get(table, "DATE")
        cast, values = f"CAST(at AS {kind})", [value and str(value) for value in values]
    rows = ", ".join(f"({'NULL' if value is None else repr(value)})" for value in values)
    sql = tv.to_sql(tv.load(model).for_data(X), "spark")
    spark.conf.set("spark.sql.session.timeZone", "America/Lima")
    try:
        found = spark.sql(f"SELECT {sql} FROM (SELECT {cast} AS at FROM VALUES {rows} AS t (at))")
        assert [value for (value,) in found.collect()] == pytest.approx(list(model.predict(new)))
    finally:
        spark.conf.unset("spark.sql.session.timeZone")


def test_pandas_durations_need_no_rows_to_be_exported_as_python():
    X = TABLES["pandas durations"](0)
    model = MODELS["tree"]().fit(X, y)
    predict = engines.module_of(model)["predict"]
    assert list(map(predict, engines.records(cells(X)))) == list(model.predict(X))


def test_dates_of_an_unknown_unit_stop_an_export_until_it_has_rows(databases):
    X = pd.DataFrame({"at": pd.date_range("1971-01-01", periods=6)})
    model = MODELS["tree"]().fit(X, range(6))
    with pytest.raises(sqlite3.OperationalError, match=r"Column at holds dates.*for_data"):
        select(databases[0], model, X)
    with pytest.raises((TypeError, ValueError)):
        engines.module_of(model)["predict"]({"at": "1971-01-03"})
    assert select(databases[0], tv.load(model).for_data(X), X) == list(range(6))


def test_dates_of_an_unknown_unit_stop_spark(spark):
    X = pd.DataFrame({"at": pd.date_range("1971-01-01", periods=6)})
    sql = tv.to_sql(MODELS["tree"]().fit(X, range(6)), "spark")
    assert spark.sql(f"SELECT {sql} FROM (SELECT 0 AS at)").collect()[0][0] == 0
    with pytest.raises(Exception, match="Column at holds dates"):
        spark.sql(f"SELECT {sql} FROM (SELECT TIMESTAMP '1971-01-03' AS at)").collect()


def test_numbers_as_large_as_dates_are_still_numbers(databases):
    X = np.random.default_rng(0).uniform([1.5e9, 1e4], [1.8e9, 2e4], (60, 2))
    X[::7] = np.nan
    model = MODELS["tree"]().fit(X, y)
    assert_exports(model, columns_of(X), model.predict(X), databases)


ENCODERS = {
    "one-hot": [OneHotEncoder(handle_unknown="ignore")],
    "ordinal": [OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)],
    "target": [TargetEncoder(target_type="continuous")],
    **{
        f"imputed for {gap}": [
            SimpleImputer(missing_values=gap, strategy="constant", add_indicator=True),
            OneHotEncoder(handle_unknown="ignore"),
        ]
        for gap in (np.nan, None, pd.NA)
    },
}
GAPS = {"None": [None], "NaN": [np.nan], "both": [None, np.nan], "neither": []}


@pytest.mark.parametrize("gaps", GAPS)
@pytest.mark.parametrize("encoder", ENCODERS)
def test_none_against_nan(encoder, gaps, databases, tmp_path):
    met = ["a", "b", "None", *GAPS[gaps]]
    model = make_pipeline(*map(clone, ENCODERS[encoder]), DecisionTreeRegressor(random_state=0))
    answers = [50.0 * at**2 for at in range(len(met))]
    if encoder == "imputed for None" and gaps in ("NaN", "both"):
        met = [each for each in met if each is not np.nan]  # such an imputer rejects NaN
        answers, gaps = answers[: len(met)], "None"
    model.fit(pd.DataFrame({"k": met * 10}, dtype=object), answers * 10)
    tv.load(model).save(tmp_path / "model.json")
    for value in "a", "None", "new", None, np.nan:
        row = pd.DataFrame({"k": [value]}, dtype=object)
        try:
            expected = model.predict(row)
        except ValueError:  # an indicator rejects a kind of gap that it did not meet
            continue
        for source in model, tmp_path / "model.json":
            assert (
                tv.load(source).predict(row) == tv.load(source).predict([{"k": value}]) == expected
            )
            assert engines.module_of(source)["predict"]({"k": value}) == expected
    if gaps == "both" and encoder != "imputed for <NA>":
        # Older trees may give both gaps one leaf, and then SQL has nothing to tell apart.
        gap_rows = pd.DataFrame({"k": [None, np.nan]}, dtype=object)
        if not encoder.startswith("imputed") and len(set(model.predict(gap_rows))) == 2:
            with pytest.raises(tv.OutputError, match="None from NaN"):
                tv.to_sql(model)
        return
    columns = {"k": met}
    assert_exports(model, columns, model.predict(pd.DataFrame(columns, dtype=object)), databases)


@NAMES_POLARS
def test_polars_nulls_are_none(databases):
    X = pl.DataFrame({"k": ["a", "b", None] * 10})
    for model in (
        make_pipeline(OneHotEncoder(), DecisionTreeRegressor()),
        HistGradientBoostingRegressor(max_iter=2, min_samples_leaf=1, categorical_features=["k"]),
    ):
        model.fit(X, [0, 1, 5] * 10)
        assert tv.load(model).predict(X) == pytest.approx(model.predict(X))
        assert_exports(model, cells(X), model.predict(X), databases)


class Colour(enum.Enum):
    red = 7


LABELS = ["2024-01-02", date(2024, 1, 3), datetime(2024, 1, 4, 5), 1, 2.5, "red", "1 day, 0:00:00"]
VALUES = [
    *LABELS,
    *(pd.Timestamp(f"2024-01-0{day}") for day in (2, 3, 4)),
    *(pd.Timestamp("2024-01-04 13:00+08:00"), datetime(2024, 1, 2), date(2024, 1, 2), "2024-01-03"),
    *(np.datetime64("2024-01-03"), np.datetime64("2024-01-04T05", "ns"), np.datetime64("NaT")),
    *(pd.Timedelta(days=1), np.timedelta64(24, "h"), timedelta(1), Colour.red, b"red"),
    *(True, "TRUE", "1.0", np.int8(1), np.float32(2.5), Decimal("2.5"), np.str_("red"), ""),
    *(None, np.nan, pd.NA, pd.NaT, np.float32("nan")),
]


@pytest.mark.parametrize("value", VALUES, ids=repr)
def test_python_reads_a_category_as_predict_does(value):
    tree = {"k": {**{label: at for at, label in enumerate(LABELS)}, None: -1, np.nan: -2}}
    row = {"k": value}
    assert engines.module_of(tree)["predict"](row) == tv.load(tree).predict([row])[0]


@pytest.mark.parametrize(
    "value", ["3", " 3 ", "", "nan", b"3", True, Decimal(3), np.float32(3), pd.NA, pd.NaT], ids=repr
)
def test_python_reads_a_number_as_predict_does(value):
    model = DecisionTreeRegressor().fit([[0], [1], [3], [np.nan]], range(4))
    row = {"x0": value}
    assert engines.module_of(model)["predict"](row) == tv.load(model).predict([row])[0]


def test_sql_finds_a_day_in_a_column_of_timestamps(databases):
    tree = {"at": {"2024-01-01": "a", date(2024, 1, 2): "b", None: "other"}}
    X = pd.DataFrame({"at": pd.date_range("2024-01-01", periods=3)})
    for database in databases:
        assert select(database, tree, X) == ["a", "b", "other"]
