"""Real databases to run exported SQL in, and a way to run exported Python."""

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import psycopg
import pymysql
import pytest

import treeviz as tv
from treeviz.model.labels import as_label, is_missing

LARGEST = sys.float_info.max
ON_MYSQL = pytest.mark.xdist_group("mysql")  # one worker runs them all, so that it starts once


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

    def quoted(self, name):
        quote = "`" if self.dialect in ("mysql", "spark") else '"'
        return quote + name.replace(quote, 2 * quote) + quote

    def run(self, sql):
        return self.connection.execute(sql)

    def rows(self, sql):
        return self.run(sql).fetchall()

    def fill(self, columns, types=None):
        """``columns`` maps names to values. ``types`` overrides what their values suggest."""
        kinds, values = zip(*map(typed, columns.values()), strict=True)
        declared = dict(zip(columns, kinds, strict=True)) | (types or {})
        heads = [f"{self.quoted(name)} {kind}" for name, kind in declared.items()]
        self.connection.execute("DROP TABLE IF EXISTS t")
        self.connection.execute(f"CREATE TABLE t (row_order INTEGER, {', '.join(heads)})")
        rows = list(zip(range(len(values[0])), *values, strict=True))
        self._insert(rows)

    def _insert(self, rows):
        marks = ", ".join([self._mark] * len(rows[0]))
        self.connection.cursor().executemany(f"INSERT INTO t VALUES ({marks})", rows)

    def select(self, source, **options):
        """What the expression gives. The whole query must give the same, after the table's own."""
        sql = tv.to_sql(source, self.dialect, **options)
        found = [value for (value,) in self.rows(f"SELECT {sql} FROM t ORDER BY row_order")]
        query = tv.to_sql(source, self.dialect, table="t", **options)
        if not query.startswith(f"SELECT *, {sql} AS "):
            rows = sorted(self.rows(query), key=lambda row: row[0])
            assert repr([row[-1] for row in rows]) == repr(found)
        return found


class DuckDB(Database):
    def _insert(self, rows):
        import pyarrow

        columns = {f"c{at}": list(own) for at, own in enumerate(zip(*rows, strict=True))}
        self.connection.from_arrow(pyarrow.table(columns)).insert_into("t")


def finite(value):
    """MySQL has no NaN, and its largest number stands in for infinity."""
    if not isinstance(value, float):
        return value
    return None if is_missing(value) else max(-LARGEST, min(value, LARGEST))


class MySQL(Database):
    def rows(self, sql):
        self.run(sql)
        return list(self.connection.fetchall())

    def _insert(self, rows):
        marks = ", ".join(["%s"] * len(rows[0]))
        rows = [tuple(map(finite, row)) for row in rows]
        self.connection.executemany(f"INSERT INTO t VALUES ({marks})", rows)


class Spark(Database):
    def __init__(self, session):
        super().__init__("spark", session)

    def run(self, sql):
        return self.connection.sql(sql)

    def rows(self, sql):
        return self.run(sql).collect()

    def fill(self, columns):
        from pyspark.sql import types

        own = {"TEXT": types.StringType, "BOOLEAN": types.BooleanType, "BIGINT": types.LongType}
        kinds, values = zip(*map(typed, columns.values()), strict=True)
        fields = [
            types.StructField(name, own.get(kind, types.DoubleType)())
            for name, kind in zip(columns, kinds, strict=True)
        ]
        schema = types.StructType([types.StructField("row_order", types.LongType()), *fields])
        rows = list(zip(range(len(values[0])), *values, strict=True))
        self.connection.createDataFrame(rows, schema).createOrReplaceTempView("t")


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


@contextmanager
def mysql():
    """A throw-away server that listens only on a socket in its own folder."""
    program = os.environ.get("TREEVIZ_MYSQLD") or pytest.skip("TREEVIZ_MYSQLD names no server")
    with tempfile.TemporaryDirectory(prefix="treeviz-my-") as folder:
        command = [program, "--no-defaults", f"--datadir={folder}/data", "--user=root"]
        command += "--innodb-flush-method=nosync", "--innodb-doublewrite=OFF", "--skip-log-bin"
        subprocess.run([*command, "--initialize-insecure"], check=True, capture_output=True)
        command += "--skip-networking", "--mysqlx=OFF", f"--socket={folder}/socket"
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                assert any("ready for connections" in line for line in server.stderr)
                with pymysql.connect(unix_socket=f"{folder}/socket", user="root") as connection:
                    connection.autocommit(True)
                    connection.query("CREATE DATABASE tests")
                    connection.select_db("tests")
                    yield MySQL("mysql", connection.cursor())
            finally:
                server.kill()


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
