"""Exported SQL in real engines, beside the model's own library. Each side has one thread."""

from functools import partial

import numpy as np
import pandas as pd
import xgboost

import treeviz as tv
from benchmarks.harness import Case
from tests.outputs import engines

MOST_TIMES = 40  # as long as XGBoost takes


def customers(n_rows):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(n_rows, 9))).add_prefix("x")
    city = random.integers(0, 150, n_rows)
    X["city"] = pd.Categorical([f"city {code}" for code in city])
    effect = random.normal(size=150)[city] * (1 + X.x3)
    return X, X.x0 + X.x1 * X.x2 + effect + random.normal(size=n_rows)


def cases():
    X, y = customers(100_000)
    booster = xgboost.XGBRegressor(n_estimators=100, max_depth=6, n_jobs=1, enable_categorical=True)
    booster.fit(X[:20_000], y[:20_000])
    model = "100 trees with 150 categories"
    write = partial(tv.to_sql, booster, "duckdb", table="t")
    yield Case(f"Write the query, {model}", write, note=lambda: f"{len(write()) / 1e6:.2g} MB")
    for name, engine in ("DuckDB", engines.duck), ("PostgreSQL", engines.postgresql):
        with engine() as database:
            query = tv.to_sql(booster, database.dialect, table="t")
            for n_rows in 2_000, 100_000:
                rows = X[:n_rows]
                database.fill(rows.to_dict("list"))
                database.run("ANALYZE t")
                # Parsing and planning count. The rows stay in the database, as XGBoost's do here.
                ours = partial(database.rows, f"SELECT SUM(prediction) FROM ({query}) AS scored")
                peer = partial(booster.predict, rows)
                np.testing.assert_allclose(ours()[0][0], peer().sum(dtype=float), atol=n_rows / 1e6)
                target = 1 / MOST_TIMES if (name, n_rows) == ("DuckDB", len(X)) else None
                yield Case(f"{name}, {n_rows:,} rows, {model}", ours, "XGBoost", peer, target)
