"""What stands around the trees: the steps that prepare columns, the SELECT, and its limits."""

import re

from treeviz.errors import OptionError, OutputError
from treeviz.outputs.exports.sql.columns import TableColumns
from treeviz.outputs.exports.sql.dialects import Dialect

PART = re.compile(r'"((?:[^"]|"")+)"(?=\.|\Z)|`([^`]+)`(?=\.|\Z)|([^.]+)')
# No planner copies the values of a step that has these into each use of them.
FENCE = "LIMIT 1 OFFSET 0"


def expression(answer: str, columns: TableColumns, dialect: Dialect) -> str:
    """Any steps are a subquery on the one row, in which their names hide the table's own."""
    if not columns.prepares:
        return columns.guarded(answer)
    steps, last = _steps(columns, dialect, "", "", f"\n{FENCE}")
    return f"(\n{steps}\nSELECT {answer}\nFROM {last}\n)" if last else f"{answer}\n"


def query(answer: str, name: str, table: str, columns: TableColumns, dialect: Dialect) -> str:
    """The table's own columns, and then the answer."""
    parts = _parts(table)
    table, name = ".".join(map(dialect.identifier, parts)), columns.unused(name)
    if not dialect.whole_row:
        return f"SELECT *, {expression(answer, columns, dialect)} AS {name}\nFROM {table}"
    # These engines work by column. The row passes through as one value, so no name can collide.
    for part in parts:
        columns.unused(part)
    row = columns.unused("original")
    steps, last = _steps(columns, dialect, row, f"{table} AS {row}", "")
    return f"{steps}\nSELECT {row}.*, {answer}\nAS {name}\nFROM {last}"


def _steps(
    columns: TableColumns, dialect: Dialect, row: str, source: str, end: str
) -> tuple[str, str]:
    """The WITH clause, and the name of its last step."""
    texts, carried = [], [f"{dialect.whole_row.format(row)} AS {row}"] * bool(row)
    for wanted, (job, values) in zip(("inputs", "prepared"), columns.steps().items(), strict=False):
        if len(values) > dialect.most_columns:
            raise OutputError(
                f"The model needs {len(values):,} prepared columns, and {dialect.name} allows "
                f"{dialect.most_columns:,}. Fit it on fewer, or choose another dialect."
            )
        lines = carried + [own + f" AS {name}" * (own != name) for name, own in values.items()]
        if lines:
            select = ",\n  ".join(lines) + f"\nFROM {source}" * bool(source)
            source, carried = columns.unused(wanted), [row] * bool(row)
            texts.append(f"{source} AS (SELECT /* {job} */\n  {select}{end})")
    return "WITH " + ",\n".join(texts), source


def _parts(table: str) -> list[str]:
    found = list(PART.finditer(table))
    if not found or ".".join(match[0] for match in found) != table:
        raise OptionError(
            f"table cannot be {table!r}. Write a name, or schema.name, "
            "and put a part that holds a dot in double quotes."
        )
    return [match[1].replace('""', '"') if match[1] else match[2] or match[3] for match in found]


def within_limit(sql: str, dialect: Dialect) -> str:
    most, unit, limit = dialect.most_text
    size = len(sql.encode(errors="replace")) if unit == "bytes" else len(sql)
    if size > most:
        raise OutputError(
            f"The SQL has {size:,} {unit}, and {dialect.name} takes {most:,} ({limit}). "
            "Give table (--table) if you have not, as a whole query is often shorter, "
            "fit fewer or smaller trees, or export Python."
        )
    return sql
