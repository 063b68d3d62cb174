"""Where the engines differ: quoting, literals, casts, naming a value, and limits."""

import math
from collections.abc import Sequence

from treeviz.errors import OutputError


class Dialect:
    """Standard SQL. In each template, ``{}`` is a quoted column."""

    name: str
    number: str  # as a float64, and NULL if it is NaN
    text: str  # as text that compares byte by byte
    infinity: str | None
    moment: str  # a date's microseconds since 1970, in UTC. It must compile for numbers too.
    duration: str | None = None  # an interval's microseconds, if the engine has such a type
    # A WHEN that stops the query with message {1} if a column of numbers holds a date. {2} breaks
    # the line. An engine whose cast fails by itself needs none.
    date_guard = ""
    # Veltkamp's splitting, by 2**29 + 1, rounds as a cast would in an engine without the type.
    float32 = "{0} * 536870913 - ({0} * 536870913 - {0})"
    bit = "SUBSTR('{0}', {1}, 1) = '1'"  # whether a string has a 1 at a place, from 1
    long_list = "({})"
    sum_form = "{}"  # around a sum of trees
    whole_row = ""  # a row of the table {} as one value, if the engine works by column
    quote = '"'
    # Without an exponent, most engines would read a decimal and compare in another type.
    decimal, scientific = "{}e0", "{}"
    variable_form = "score_{at}"
    let_form = "(SELECT {body}\nFROM (SELECT\n{named}\n) AS scores)"
    table_form = "(VALUES\n{tuples}\n) AS scores (score, weight)"
    deepest = 20  # CASE expressions inside one another
    longest = 600  # terms in one sum
    most_text = (math.inf, "bytes", "")  # in a statement, with the limit's name
    most_columns = math.inf  # in a SELECT

    def identifier(self, name: str) -> str:
        return _quoted(name, self.quote)

    def identity(self, name: str) -> str | bytes:
        """Two names with the same identity are one column to the engine."""
        return name.lower()

    def string(self, text: str) -> str:
        return _quoted(text, "'")

    def finite(self, number: float) -> str:
        text = repr(number)
        return (self.scientific if "e" in text else self.decimal).format(text)

    def double(self, number: float) -> str:
        if math.isfinite(number):
            return self.finite(number)
        if math.isnan(number):
            return "NULL"
        if self.infinity is None:
            raise OutputError(
                f"The model holds an infinite number, which {self.name} cannot. "
                "Choose another dialect, or export Python."
            )
        return "-" * (number < 0) + self.infinity

    def variable(self, at: int) -> str:
        """How the body of ``let`` refers to a value."""
        return self.variable_form.format(at=at, from_one=at + 1)

    def let(self, values: Sequence[str], body: str) -> str:
        """An expression that uses each of some long values many times and states it once."""
        named = ",\n".join(f"{value} AS {self.variable(at)}" for at, value in enumerate(values))
        return self.let_form.format(body=body, named=named, values=",\n".join(values))

    def quantile(self, values: Sequence[str], weights: Sequence[str], reach: str) -> str:
        """The least value at which the running total of the weights comes to ``reach``."""
        rows = [f"{value}, {weight}" for value, weight in zip(values, weights, strict=True)]
        tuples, selects = "),\n(".join(rows), "\nUNION ALL SELECT ".join(rows)
        table = self.table_form.format(tuples=f"({tuples})", selects=f"SELECT {selects}")
        return (
            f"(SELECT CASE WHEN COUNT(score) = COUNT(*)"
            f" THEN MIN(CASE WHEN reached >= {reach} THEN score END) END\n"
            f"FROM (SELECT score, SUM(weight) OVER (ORDER BY score) AS reached\n"
            f"FROM {table}) AS ranked)"
        )


class SQLite(Dialect):
    name = "sqlite"
    # A CSV import leaves text such as '' or 'NA', which a cast makes 0. Only a number, or text
    # that spells one, equals its own cast.
    number = "CASE {0} WHEN CAST({0} AS NUMERIC) THEN CAST({0} AS REAL) END"
    text = "CAST({} AS TEXT) COLLATE BINARY"
    infinity = "9e999"
    # Its own functions round to milliseconds, so the fraction of a second is read apart.
    moment = (
        "(strftime('%s', substr({0}, 1, 19) || ltrim(substr({0}, 20), '.0123456789')) * 1e6"
        " + CASE substr({0}, 20, 1) WHEN '.' THEN round(1e6 * substr({0}, 20)) ELSE 0 END)"
    )
    deepest = 4  # before version 3.46, the parser's whole stack has 100 entries
    quote = "`"  # an unknown name in double quotes would be read as text
    table_form = "(SELECT column1 AS score, column2 AS weight FROM (VALUES\n{tuples}\n))"
    # Only a trigger can raise an error, but a bad JSON path is quoted in one.
    date_guard = (
        "WHEN typeof({0}) = 'text' AND ltrim({0}) GLOB '[0-9][0-9][0-9][0-9]-[0-9][0-9]-*'"
        "{2}THEN json_extract('0', {1} || {0})"
    )
    most_text, most_columns = (10**9, "bytes", "SQLITE_MAX_SQL_LENGTH"), 2000

    def identity(self, name: str) -> bytes:
        return name.encode(errors="replace").lower()

    def finite(self, number: float) -> str:
        """SQLite can misread a number's shortest form, and any form with a large exponent."""
        if number and not 1e-40 < abs(number) < 1e40:
            fraction, exponent = math.frexp(number)
            times, rest = divmod(abs(exponent - 53), 62)
            factors = [f"{fraction * 2**53:.1f}", *[str(2**62)] * times, str(2**rest)]
            return f"({(' * ' if exponent > 53 else ' / ').join(factors)})"
        if abs(number) < 1e9 and round(number, 4) == number:
            return repr(number)
        text = f"{number:.17g}"
        return f"{text}.0" if text.lstrip("-").isdecimal() else text


class DuckDB(Dialect):
    name = "duckdb"
    number = "NULLIF(CAST({} AS DOUBLE), 'NaN')"
    text = 'CAST({} AS VARCHAR) COLLATE "binary"'
    moment = (
        "CASE typeof({0}) WHEN 'TIMESTAMP WITH TIME ZONE' THEN epoch_us(CAST({0} AS TIMESTAMPTZ))"
        " ELSE epoch_us(CAST({0} AS TIMESTAMP)) END"
    )
    duration = "epoch_us({})"
    infinity = "CAST('Infinity' AS DOUBLE)"
    float32 = "CAST({} AS FLOAT)"
    bit = "get_bit('0{0}', {1}) = 1"
    long_list = "[{}]"  # in round brackets, each would become a join
    whole_row = "struct_pack(*COLUMNS(*))"
    variable_form = "_scores[{from_one}]"
    let_form = "[{body}\nFOR _scores IN [[\n{values}\n]]][1]"

    def quantile(self, values: Sequence[str], weights: Sequence[str], reach: str) -> str:
        below = "[CASE WHEN _other <= _score THEN 1e0 ELSE 0e0 END FOR _other IN _scores]"
        reached = f"list_inner_product({below}, [{', '.join(weights)}])"
        least = f"list_min([_score FOR _score IN _scores IF {reached} >= {reach}])"
        return self.let(values, f"CASE WHEN list_count(_scores) = {len(values)} THEN {least} END")


class PostgreSQL(Dialect):
    name = "postgresql"
    number = "NULLIF({}::float8, 'NaN')"
    text = '{}::text COLLATE "C"'
    moment = (
        "(1e6 * CASE WHEN {0}::text ~ ':.*[-+Z]' THEN EXTRACT(EPOCH FROM {0}::text::timestamptz)"
        " ELSE EXTRACT(EPOCH FROM {0}::text::timestamp) END)"
    )
    duration = "(1e6 * EXTRACT(EPOCH FROM {}))"
    infinity = "'Infinity'::float8"
    decimal = scientific = "{}::float8"
    float32 = "{}::float4"
    bit = "get_bit(B'0{0}', {1}) = 1"
    # Its JIT takes far longer to compile trees than to run them. It never compiles a row of
    # VALUES, and sets up once a row that holds a subquery: here, one that gives 0.
    sum_form = (
        "(SELECT MAX(total) FROM (VALUES /* This keeps the JIT from compiling the trees. */\n"
        "(NULL), ((1 IN (SELECT 0))::int\n+ {}\n)) AS sums (total))"
    )
    most_text, most_columns = (2**30 - 2, "bytes", "the size of a message"), 1664
    # OFFSET keeps the planner from copying each value into every use of it.
    let_form = "(SELECT {body}\nFROM (SELECT\n{named}\nOFFSET 0) AS scores)"

    def identity(self, name: str) -> bytes:
        return name.encode(errors="replace")[:63]

    def string(self, text: str) -> str:
        """In a plain string, a setting decides what a backslash means."""
        return "E" * ("\\" in text) + _quoted(text.replace("\\", "\\\\"), "'")


class MySQL(Dialect):
    name = "mysql"
    number = "CAST({} AS DOUBLE)"
    text = "CONVERT({} USING utf8mb4) COLLATE utf8mb4_0900_bin"
    moment = "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {})"
    infinity = None
    longest = 128
    quote = "`"
    date_guard = "WHEN CAST({0} AS CHAR) LIKE '____-__-%'{2}THEN JSON_LENGTH('0', CONCAT({1}, {0}))"
    float32 = "CAST({} AS FLOAT)"
    most_text = (2**26, "bytes", "max_allowed_packet, by default")
    table_form = "({selects}) AS scores (score, weight)"

    def string(self, text: str) -> str:
        """A setting decides what a backslash means, so such text is written in hexadecimal."""
        if "\\" in text or not text.isprintable():
            return f"_utf8mb4 X'{text.encode(errors='replace').hex()}'"
        return _quoted(text, "'")


class Spark(Dialect):
    name = "spark"
    number = "NANVL(CAST({} AS DOUBLE), NULL)"
    text = "CAST({} AS STRING)"
    moment = (
        "unix_micros(CASE typeof({0}) WHEN 'timestamp' THEN CAST({0} AS TIMESTAMP) ELSE CAST("
        "CAST(CAST(CAST({0} AS STRING) AS TIMESTAMP_NTZ) AS STRING) || 'Z' AS TIMESTAMP) END)"
    )
    duration = "(CAST(CAST({} AS INTERVAL SECOND) AS DECIMAL(24, 6)) * 1000000)"
    infinity = "CAST('Infinity' AS DOUBLE)"
    longest = 128
    date_guard = (
        "WHEN typeof({0}) IN ('date', 'timestamp', 'timestamp_ntz'){2}THEN raise_error({1})"
    )
    float32, whole_row = "CAST({} AS FLOAT)", "struct(*)"
    decimal = scientific = "{}D"
    variable_form = "_scores[{at}]"
    let_form = "transform(array(array(\n{values}\n)), _scores -> {body})[0]"

    def identifier(self, name: str) -> str:
        if "${" in name:
            raise OutputError(
                f"{name!r}: Spark replaces '${{…}}' with a variable even inside quotes. "
                "Rename the column or table."
            )
        return _quoted(name, "`")

    def string(self, text: str) -> str:
        return _escaped(text, "'")

    def quantile(self, values: Sequence[str], weights: Sequence[str], reach: str) -> str:
        pairs = f"_scores, array({', '.join(weights)})"
        below = f"zip_with({pairs}, (_other, _weight) -> IF(_other <= _score, _weight, 0D))"
        reached = f"aggregate({below}, 0D, (_total, _part) -> _total + _part)"
        least = f"array_min(filter(_scores, _score -> {reached} >= {reach}))"
        return self.let(values, f"IF(exists(_scores, _score -> _score IS NULL), NULL, {least})")


class BigQuery(Dialect):
    name = "bigquery"
    number = "IF(IS_NAN(CAST({0} AS FLOAT64)), NULL, CAST({0} AS FLOAT64))"
    text = "COLLATE(CAST({} AS STRING), '')"
    moment = "UNIX_MICROS(CAST(CAST({} AS STRING) AS TIMESTAMP))"
    infinity = "CAST('inf' AS FLOAT64)"
    deepest, longest = 8, 128
    most_text = (2**20, "characters", "its maximum query length")
    decimal = whole_row = "{}"
    let_form = "(SELECT {body}\nFROM UNNEST([STRUCT(\n{named}\n)]))"
    table_form = "UNNEST(ARRAY<STRUCT<score FLOAT64, weight FLOAT64>>[\n{tuples}\n])"

    def identifier(self, name: str) -> str:
        return _escaped(name, "`")

    def string(self, text: str) -> str:
        return _escaped(text, "'")


DIALECTS = {kind.name: kind() for kind in (SQLite, DuckDB, PostgreSQL, MySQL, Spark, BigQuery)}


def _quoted(text: str, quote: str) -> str:
    if "\0" in text:
        raise OutputError(
            f"{text!r} holds a NUL character, which would end the SQL statement. "
            "Clean the data and fit the model again, or export Python."
        )
    return quote + text.replace(quote, 2 * quote) + quote


def _escaped(text: str, quote: str) -> str:
    """Spark would replace ``${…}`` with a variable, and BigQuery allows no line break."""
    escapes = {code: f"\\u{code:04x}" for code in (*range(32), ord("$"))}
    return quote + text.translate(escapes | {ord(c): f"\\{c}" for c in ("\\", quote)}) + quote
