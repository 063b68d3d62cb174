"""Drawing over data: in memory, and from files that are read in batches."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz as tv
from benchmarks.harness import Case, Process

NAMES = list("abcdefgh")
CLASSES = np.array(["low", "mid", "high"], object)
GROUP_ROWS = 1_000_000  # pyarrow's usual row group


def rows(n_rows, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, len(NAMES))).round(3)
    score = X[:, :6].sum(axis=1) + random.normal(size=n_rows)
    return X, score, CLASSES[np.digitize(score, [-1, 1])]


def write(writer, path, n_rows):
    X, _, grade = rows(GROUP_ROWS, seed=1)
    table = pa.table([*X.T, grade], [*NAMES, "grade"])
    with writer(path, table.schema) as file:
        for _ in range(n_rows // GROUP_ROWS):
            file.write_table(table)


def svg(model, X, y):
    return tv.draw(model, X, y, max_leaves=None).to_svg()


def cases():
    X, score, grade = rows(1_000_000)
    classifier, regressor = (
        kind(max_leaf_nodes=64, random_state=0).fit(X[:5000], y[:5000])
        for kind, y in ((DecisionTreeClassifier, grade), (DecisionTreeRegressor, score))
    )
    for name, model, y in ("classes", classifier, grade), ("numbers", regressor, score):
        for n_rows in 5000, 100_000, 1_000_000:
            yield Case(
                f"SVG with charts, 127 nodes, {name}, {n_rows:,} rows in memory",
                partial(svg, model, X[:n_rows], y[:n_rows]),
            )
    with tempfile.TemporaryDirectory() as folder:
        saved, data, picture = (Path(folder, name) for name in ("model.json", "rows", "tree.svg"))
        tv.load(classifier).save(saved)
        for name, writer, n_rows in (
            ("Parquet", pyarrow.parquet.ParquetWriter, 2_000_000),
            ("Parquet", pyarrow.parquet.ParquetWriter, 20_000_000),
            ("CSV", pyarrow.csv.CSVWriter, 5_000_000),
        ):
            write(writer, data, n_rows)
            yield Case(
                f"treeviz render, 127 nodes, {name}, {n_rows:,} rows",
                Process("-m", "treeviz", "render", saved, "--data", data, "-o", picture),
                note=lambda: f"{data.stat().st_size / 1e6:,.0f} MB",
            )
