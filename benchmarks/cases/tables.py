"""Reading data files, whole and in batches."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.harness import Case, Process
from treeviz.sources.tables import read_table

COUNT = (
    "import sys; from treeviz.sources.tables import TableFile;"
    "sum(map(len, TableFile(sys.argv[1]).batches(['x0', 'x1', 'x2', 'kind'])))"
)


def table(n_rows):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(n_rows, 9)).round(4)).add_prefix("x")
    return frame.assign(kind=random.choice(["Adelie", "Gentoo", "Chinstrap"], n_rows))


def cases():
    with tempfile.TemporaryDirectory() as folder:
        text, parquet = Path(folder, "rows.csv"), Path(folder, "rows.parquet")
        for n_rows in 100, 100_000, 1_000_000:
            frame = table(n_rows)
            pyarrow.csv.write_csv(pa.table(frame), text)
            yield Case(
                f"Read a CSV file, {n_rows:,} × 10",
                partial(read_table, text),
                "pandas.read_csv",
                partial(pd.read_csv, text),
            )
            if n_rows > 100:
                frame.to_parquet(parquet)
                for name, path in ("CSV", text), ("Parquet", parquet):
                    yield Case(
                        f"Start, and read 4 columns in batches, {name}, {n_rows:,} rows",
                        Process("-c", COUNT, path),
                    )
