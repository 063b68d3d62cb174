"""What the whole query adds: its steps, its names, its comments and its limits."""

import re
import sqlite3
from dataclasses import replace

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv
from tests.outputs import engines
from tests.outputs.exports.test_sql import HOSTILE
from tests.outputs.invented import NUMBER, about, answers, chain, ensemble_from, stump, tree_from
from treeviz.model import REFUSE, STOP, CategorySplit, Feature, NumericSplit, Schema, Target
from treeviz.outputs.exports.sql.dialects import DIALECTS

AGE = stump(Feature("age"), NumericSplit(0, 2.5, float32=True, missing=1))


@pytest.fixture(
    params=[
        "sqlite",
        "duck",
        "postgresql",
        pytest.param("mysql", marks=engines.ON_MYSQL),
        pytest.param("in_spark", marks=pytest.mark.xdist_group("spark")),
    ]
)
def database(request):
    return request.getfixturevalue(request.param)


def test_rounding_to_float32_moves_no_row(database):
    rng = np.random.default_rng(0)
    drawn = rng.uniform(-1, 1, 25) * 10.0 ** rng.integers(-12, 21, 25)
    lows = np.float32([*drawn, 0, 0.1, 0.3, 2.5, 2, 1.9999999, 2**24, 1e30, 1e-30, 3e38, 1e-40])
    highs = np.nextafter(lows, np.float32("inf"))
    ties = (lows.astype(float) + highs) / 2
    values = [*lows, *highs, *ties, *np.nextafter(ties, -np.inf), *np.nextafter(ties, np.inf)]
    values = [*map(float, values), 1e300, -1e300, 1e-300]
    splits = [
        NumericSplit(0, float(low), float32=True, missing=at % 2) for at, low in enumerate(lows)
    ]
    trees = [stump(Feature("x"), split, (0, 0, 1)) for split in splits]
    model = ensemble_from(trees, NUMBER, base=(0,), weights=(1,) * len(trees))
    assert "float32" in tv.to_sql(model, database.dialect, table="t")
    database.fill({"x": values})
    with np.errstate(over="ignore"):
        assert database.select(model) == [(np.float32(x) > lows).sum() for x in values]


@pytest.mark.parametrize(
    "labels", [(*HOSTILE, "1", "true"), tuple(range(-3, 16))], ids=["text", "codes"]
)
def test_numbered_categories(database, labels):
    rng, trees = np.random.default_rng(0), []
    for routes in (0, 0), (0, 1), (1, 0), (STOP, 1), (1, STOP), (0, REFUSE):
        codes = rng.permutation(len(labels)).tolist()
        split = CategorySplit(0, (tuple(codes[:8]), tuple(codes[8:])), *routes)
        trees.append(stump(Feature("c", categories=labels), split, rng.normal(size=3)))
    columns = {"c": [*labels, None, "Select" if "1" in labels else 99]}
    database.fill(columns)
    for model in ensemble_from(trees[:-1], NUMBER), ensemble_from(trees, NUMBER):
        assert "c_code" in tv.to_sql(model, database.dialect, table="t")
        assert database.select(model) == about(answers(model.predict, columns))


def test_columns_may_have_the_querys_own_names(database):
    names = ["c_code", "c_2", "inputs", "prepared", "original", "prediction", "t", "long" * 15]
    labels = tuple(range(12))
    features = [*map(Feature, ["c", *names]), Feature("c", categories=labels)]
    splits = [NumericSplit(at, at + 0.5, float32=True) for at in range(len(features) - 1)]
    splits.append(CategorySplit(len(splits), (labels[:6], labels[6:])))
    trees = [
        tree_from([-1, 0, 0], [split, None, None], [0, 0, 2**at], Schema(tuple(features)))
        for at, split in enumerate(splits)
    ]
    model, rng = ensemble_from(trees, NUMBER), np.random.default_rng(0)
    columns = {name: rng.integers(0, 12, 20).tolist() for name in ["c", *names]}
    database.fill(columns | {"inputs_2": [1] * 20, "original_2": [2] * 20})
    assert database.select(model) == about(model.predict(engines.records(columns)).tolist())
    query = tv.to_sql(model, database.dialect, table="t")
    rows = database.rows(f"SELECT * FROM ({query}) AS q WHERE prediction_2 > 0 ORDER BY row_order")
    assert [row[:-1] for row in rows] == [row[:] for row in database.rows("SELECT * FROM t")]


def test_awkward_tables(database):
    database.fill({"age": [1.0, 3.0]})
    tables = {name: name for name in ("inputs", "prepared", "original", "select", "age")}
    if database.dialect != "spark":  # whose views have plain names
        tables |= {"a`b' --": "a`b' --", "客户 表": "客户 表", '"a.""b"': 'a."b', "`c.d`": "c.d"}
        schema = {"postgresql": "public", "mysql": "tests"}.get(database.dialect, "main")
        tables[f"{schema}.My Table"] = "My Table"
    for table, name in tables.items():
        kind = "TEMPORARY VIEW" if database.dialect == "spark" else "TABLE"
        database.run(f"CREATE {kind} {database.quoted(name)} AS SELECT age FROM t")
        rows = database.rows(tv.to_sql(AGE, database.dialect, table=table))
        database.run(f"DROP {kind.split()[-1]} {database.quoted(name)}")
        assert sorted(map(tuple, rows)) == [(1, 1), (3, 2)]


def test_class_names_stay_in_their_comments(database):
    database.fill({"age": [1.0, 3.0]})
    for names in ("a\n+ 1", "b\r+ 1"), ("*/ '\\", "${spark.master};\0"):
        targets = (Target(classes=(0, 1), shown_as=names),)
        tree = stump(Feature("age"), NumericSplit(0, 2), [[0.5, 0.5], [1, 0], [0, 1]], targets)
        assert database.select(tree) == [0, 1]


def test_no_engine_copies_a_step_into_the_splits(database):
    """Ten times the splits leave as many casts in the plan."""
    database.fill({"x0": ["1", "2"]})
    explain, cast = {
        "sqlite": ("EXPLAIN", "'Cast'"),
        "duckdb": ("EXPLAIN (FORMAT JSON)", "AS DOUBLE"),
        "postgresql": ("EXPLAIN VERBOSE", "NULLIF"),
        "mysql": ("EXPLAIN FORMAT=JSON", "Materialize"),
        "spark": ("EXPLAIN", "nanvl"),
    }[database.dialect]
    queries = (tv.to_sql(chain(depth, "left"), database.dialect, table="t") for depth in (2, 20))
    few, many = (str(database.rows(f"{explain} {query}")).count(cast) for query in queries)
    assert 0 < few == many


def test_postgresqls_jit_leaves_a_sum_of_trees_alone(postgresql):
    postgresql.fill({"x0": [1.0]})
    query = tv.to_sql(ensemble_from([chain(20, "left")] * 5, NUMBER), "postgresql", table="t")
    plan = "\n".join(line for (line,) in postgresql.rows(f"EXPLAIN VERBOSE {query}"))
    # An output would be compiled, and VALUES without a subplan set up anew for each row.
    assert "19.5" in query and "19.5" not in plan
    assert re.search(r"Values Scan.*\n.*Output.*\n *SubPlan", plan)


def test_a_tree_reads_plainly():
    X = np.array([[1, 0.1], [2, 0.1], [3, 0.1], [3, 0.1], [3, 0.1], [3, 0.5], [3, 0.5], [3, 0.5]])
    fitted = DecisionTreeClassifier(random_state=0).fit(X, list("aabbbbba"))
    query = tv.to_sql(fitted, "postgresql", table="t", feature_names=["age", "fare"])
    assert query[query.index("SELECT CASE") :].splitlines() == [
        "SELECT CASE",
        """  WHEN "age" <= 2.5 THEN 'a'  -- node 1, 2 rows, P(a) = 1""",
        "  ELSE 'b'  -- node 2, merged, 6 rows",
        "END",
        "FROM prepared",
        ") AS prediction",
        'FROM "t"',
    ]
    assert "x1" not in tv.to_sql(fitted)
    assert '"x1" < 0.3 THEN' in tv.to_sql(fitted, "duckdb", table="t", select="probability")


@pytest.mark.parametrize(("route", "value"), [(0, 7), (STOP, 7), (STOP, 5), (REFUSE, 7)])
def test_branches_merge_only_if_every_row_gets_one_answer(sqlite, route, value):
    tree = stump(Feature("x"), NumericSplit(0, 1.0, missing=route), (value, 7, 7))
    columns = {"x": [0.0, 2.0, None]}
    sqlite.fill(columns)
    assert sqlite.select(tree) == answers(tree.predict, columns)
    assert ("CASE" in tv.to_sql(tree)) == (route == REFUSE or value != 7)


def test_a_tree_that_reads_no_column(database):
    database.fill({"age": [1.0, 3.0]})
    assert database.select(tree_from([-1], [None], [4.5])) == [4.5, 4.5]


def test_a_trees_expression_can_define_a_column(sqlite):
    sqlite.fill({"age": [1.0, 3.0]})
    sqlite.run(f"ALTER TABLE t ADD COLUMN answer AS ({tv.to_sql(AGE)})")
    assert sqlite.rows("SELECT answer FROM t") == [(1,), (2,)]


@pytest.mark.parametrize("table", ["", ".", "a.", "a..b", "a\0"])
def test_what_is_no_tables_name(table):
    with pytest.raises(tv.TreevizError, match=r"table cannot be|NUL"):
        tv.to_sql(AGE, table=table)


@pytest.mark.parametrize("table", [None, "t"])
def test_text_past_bigquerys_limit_is_refused(table):
    def with_text(length):
        feature = Feature("c", categories=("é" * length, "b"))
        return tv.to_sql(stump(feature, CategorySplit(0, ((0,), (1,)))), "bigquery", table=table)

    room = 2**20 - len(with_text(1)) + 1
    assert len(with_text(room)) == 2**20
    with pytest.raises(tv.OutputError, match="1,048,577 characters, and bigquery takes 1,048,576"):
        with_text(room + 1)


def test_the_limits_are_the_engines_own(sqlite, postgresql):
    assert (
        sqlite.connection.getlimit(sqlite3.SQLITE_LIMIT_SQL_LENGTH)
        == DIALECTS["sqlite"].most_text[0]
    )
    for database in sqlite, postgresql:
        most = DIALECTS[database.dialect].most_columns
        assert database.rows("SELECT 1" + ", 1" * (most - 1))
        with pytest.raises(Exception, match=r"too many columns|at most"):
            database.rows("SELECT 1" + ", 1" * most)
    tree = chain(1665, "left")
    features = np.where(tree.shape.is_leaf, -1, np.arange(tree.n_nodes))
    wide = replace(
        tree, schema=Schema.of_columns(1665), splits=replace(tree.splits, feature=features)
    )
    with pytest.raises(tv.OutputError, match=re.escape("1,665 prepared columns, and postgresql")):
        tv.to_sql(wide, "postgresql", table="t")


@engines.ON_MYSQL
def test_mysqls_limit_and_its_dates(mysql):
    assert mysql.rows("SELECT @@max_allowed_packet") == [(DIALECTS["mysql"].most_text[0],)]
    for year in 1971, 2024:
        days = np.arange(f"{year}-01-01", f"{year}-01-07", dtype="datetime64[D]")
        X = days.astype("datetime64[us]")[:, np.newaxis]
        fitted = DecisionTreeClassifier().fit(X, [0, 1, 2] * 2)
        mysql.fill({"x0": list(map(str, days))}, {"x0": "DATETIME"})
        assert mysql.select(tv.load(fitted).for_data(X)) == [0, 1, 2] * 2
    with pytest.raises(Exception, match="JSON path"):
        mysql.rows(tv.to_sql(DecisionTreeClassifier().fit([[0], [1]], [0, 1]), "mysql", table="t"))
