"""Reading PMML and ONNX forests, and routing rows with gaps by surrogate splits."""

import gzip
import re
import tempfile
from pathlib import Path

import onnx
import pandas as pd

import treeviz as tv
from benchmarks.harness import Case

FILES = Path(__file__).parents[2] / "tests/sources/interchange"


def pmml_forest(times):
    """The tests' forest, with its trees repeated."""
    data = gzip.decompress((FILES / "forest.pmml.gz").read_bytes())
    return re.sub(rb"(?s)<Segment .*</Segment>", lambda found: found[0] * times, data)


def onnx_forest(times):
    model = onnx.load_from_string(gzip.decompress((FILES / "boosted.onnx.gz").read_bytes()))
    for own in model.graph.node[0].attribute:
        if own.name.startswith(("nodes_", "class_")):
            values = own.ints or own.floats or own.strings
            first, step = list(values), own.name.endswith("treeids") and max(values) + 1
            values.extend(v + step * at if step else v for at in range(1, times) for v in first)
    return model.SerializeToString()


def cases():
    with tempfile.TemporaryDirectory() as folder:
        for name, write, times in [
            *(("PMML", pmml_forest, times) for times in (30, 300)),
            *(("ONNX", onnx_forest, times) for times in (10, 100)),
        ]:
            (path := Path(folder, f"{name}-{times}")).write_bytes(write(times))
            size = sum(tree.n_nodes for tree in tv.load(path))
            yield Case(f"Read {name}, {size:,} nodes", lambda path=path: list(tv.load(path)))
    tree = tv.load(FILES / "rpart-loss.pmml.gz")
    rows = tree.encode(pd.concat([pd.read_csv(FILES / "rows.csv")[50:100]] * 2000))
    yield Case("Route 100,000 rows with gaps by surrogates", lambda: tree.route(rows))
