"""Real databases to run exported SQL in, and a way to run exported Python."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import psycopg
import pytest

import treeviz as tv
from treeviz.model.labels import as_label, is_missing


def module_of(source, **options):
    names = {}
    exec(compile(tv.to_python(source, **options), "exported.py", "exec"), names)
    return names


def typed(values):
    """A column's type and its values. NaN stays NaN in a column of numbers."""
    values = [
        as_label(value) if isinstance(value, float) or not is_missing(value) else None
        for value in values
    ]
    kinds = {type(value) for value in values if not is_missing(value)}
    if kinds in ({bool}, {int}):
        kind = "BOOLEAN" if kinds == {bool} else "BIGINT"
        return kind, [None if is_missing(value) else value for value in values]
    if kinds <= {int, float}:
        return "DOUBLE PRECISION", [None if value is None else float(value) for value in values]
    return "TEXT", [None if is_missing(value) else str(value) for value in values]


class Database:
    """Holds one table, ``t``. It quotes names itself, so as not to trust the code under test."""

    def __init__(self, dialect, connection, mark="?"):
        self.dialect, self.connection, self._mark = dialect, connection, mark

    def fill(self, columns, types=None):
        """``columns`` maps names to values. ``types`` overrides what their values suggest."""
        kinds, values = zip(*map(typed, columns.values()), strict=True)
        declared = dict(zip(columns, kinds, strict=True)) | (types or {})
        heads = ['"' + name.replace('"', '""') + f'" {kind}' for name, kind in declared.items()]
        self.connection.execute("DROP TABLE IF EXISTS t")
        self.connection.execute(f"CREATE TABLE t (row_order INTEGER, {', '.join(heads)})")
        rows = list(zip(range(len(values[0])), *values, strict=True))
        self._insert(rows)

    def _insert(self, rows):
        marks = ", ".join([self._mark] * len(rows[0]))
        self.connection.cursor().executemany(f"INSERT INTO t VALUES ({marks})", rows)

    def select(self, source, **options):
        sql = tv.to_sql(source, self.dialect, **options)
        rows = self.connection.execute(f"SELECT {sql} FROM t ORDER BY row_order").fetchall()
        return [value for (value,) in rows]


class DuckDB(Database):
    def _insert(self, rows):
        import pyarrow

        columns = {f"c{at}": list(own) for at, own in enumerate(zip(*rows, strict=True))}
        self.connection.from_arrow(pyarrow.table(columns)).insert_into("t")


class Spark:
    dialect = "spark"

    def __init__(self, session):
        self._session = session

    def fill(self, columns):
        from pyspark.sql import types

        own = {"TEXT": types.StringType, "BOOLEAN": types.BooleanType, "BIGINT": types.LongType}
        kinds, values = zip(*map(typed, columns.values()), strict=True)
        fields = [
            types.StructField(name, own.get(kind, types.DoubleType)())
            for name, kind in zip(columns, kinds, strict=True)
        ]
        rows = list(zip(*values, strict=True))
        self._session.createDataFrame(rows, types.StructType(fields)).createOrReplaceTempView("t")

    def select(self, source, **options):
        sql = tv.to_sql(source, "spark", **options)
        return [value for (value,) in self._session.sql(f"SELECT {sql} FROM t").collect()]


@contextmanager
def sqlite():
    with closing(sqlite3.connect(":memory:")) as connection:
        yield Database("sqlite", connection)


@contextmanager
def duck():
    with duckdb.connect(config={"threads": 1}) as connection:
        yield DuckDB("duckdb", connection)


@contextmanager
def postgresql():
    """A throw-away server that listens only on a socket in its own folder."""
    programs = _postgresql_programs()
    user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory(prefix="treeviz-pg-") as folder:
        if user:
            shutil.chown(folder, user)

        def run(name, *arguments):
            command = [programs / name, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, capture_output=True)

        run("initdb", "--no-sync", "--no-locale", "-E", "UTF8", "-A", "trust", "-U", "tester")
        settings = f"-c listen_addresses='' -c fsync=off -p 5432 -k {folder}"
        run("pg_ctl", "start", "--wait", "-l", f"{folder}/log", "-o", settings)
        try:
            with psycopg.connect(
                host=folder, port=5432, user="tester", dbname="postgres", autocommit=True
            ) as connection:
                yield Database("postgresql", connection, "%s")
        finally:
            run("pg_ctl", "stop", "--wait", "-m", "immediate")


def _postgresql_programs():
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    if shutil.which("pg_config"):
        found = subprocess.run(["pg_config", "--bindir"], capture_output=True, text=True)
        folders.insert(0, Path(found.stdout.strip()))
    for folder in folders:
        if (folder / "initdb").is_file():
            return folder
    return pytest.skip("PostgreSQL's initdb is not installed")


def with_nulls(columns):
    """Every other NaN among numbers as NULL, since a table may hold either.

    Among text it stays, as an encoder tells it from None. A database stores it as NULL anyway.
    """

    def nulled(values):
        if any(isinstance(value, str) for value in values):
            return values
        return [None if at % 2 and is_missing(value) else value for at, value in enumerate(values)]

    return {name: nulled(values) for name, values in columns.items()}


def records(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
