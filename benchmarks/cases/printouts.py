"""Reading printed trees, and ARFF."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from scipy.io.arff import loadarff
from sklearn.tree import DecisionTreeClassifier, export_graphviz, export_text

import treeviz as tv
from benchmarks.cases.tables import table
from benchmarks.harness import Case, Process
from treeviz.sources.tables import read_table


def cases():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(40_000, 5)), random.integers(3, size=40_000)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "file")
        for n_leaves in 64, 5_000:
            model = DecisionTreeClassifier(max_leaf_nodes=n_leaves, random_state=0).fit(X, y)
            for export in export_text, export_graphviz:
                path.write_text(export(model, max_depth=1000))
                job = f"{export.__name__}, {2 * n_leaves - 1:,} nodes"
                yield Case(f"Read {job}", partial(tv.load, path))
                yield Case(f"treeviz info, {job}", Process("-m", "treeviz", "info", path))
        head = "@relation r\n" + "".join(f"@attribute x{at} real\n" for at in range(9))
        head += "@attribute kind {Adelie,Gentoo,Chinstrap}\n@data\n"
        for n_rows in 100, 100_000:
            path.write_text(head + table(n_rows).to_csv(header=False, index=False))
            ours, peer = partial(read_table, path), partial(loadarff, path)
            yield Case(f"Read ARFF, {n_rows:,} × 10", ours, "scipy.io.arff", peer)
