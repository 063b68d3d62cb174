"""Reading and saving models: dicts, node objects, text, pickles and treeviz's own format."""

import ast
import pickle
import tempfile
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import joblib
import numpy as np
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv
from benchmarks.harness import Case, Process


def balanced(n_leaves, join):
    """A tree made by joining neighbours until one is left."""
    level = [f"class {at % 3}" for at in range(n_leaves)]
    while len(level) > 1:
        pairs = zip(level[::2], level[1::2], strict=False)
        level = [join(at, *pair) for at, pair in enumerate(pairs)] + level[len(level) // 2 * 2 :]
    return level[0]


def as_dict(at, first, second):
    return {f"feature {at % 20}": {"yes": first, "no": second}}


def as_list(at, first, second):
    sides = ("<=", first), (">", second)
    return [{"condition": f"x{at % 20} {sign} {at}", "subtree": own} for sign, own in sides]


def as_object(at, first, second):
    return SimpleNamespace(feature=at % 20, threshold=at / 7, left=first, right=second)


def cases():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for n_leaves in 5_000, 50_000:
            yield from hand_written(n_leaves, folder)
        yield from own_format(folder)


def hand_written(n_leaves, folder):
    size = f"{2 * n_leaves - 1:,} nodes"
    nested, nodes = balanced(n_leaves, as_dict), balanced(n_leaves, as_object)
    text = str(nested)
    (folder / "text").write_text(text)
    (folder / "pickle").write_bytes(pickle.dumps(nested))
    yield Case(f"Load a nested dict, {size}", partial(tv.load, nested))
    yield Case(f"Load node objects, {size}", partial(tv.load, nodes, left_when="<"))
    fields = {"feature": "feature", "left": "left", "right": "right"}
    yield Case(
        f"Load by given fields, {size}", partial(tv.load, nodes, fields=fields, left_when="<")
    )
    yield Case(f"Load lists of conditions, {size}", partial(tv.load, balanced(n_leaves, as_list)))
    yield Case(
        f"Load a printed dict, {size}",
        partial(tv.load, folder / "text"),
        "ast.literal_eval, parsing only",
        partial(ast.literal_eval, text),
    )
    yield Case(f"Load a plain pickle, {size}", partial(tv.load, folder / "pickle"))


def own_format(folder):
    rng = np.random.default_rng(0)
    ours, theirs = folder / "model.json", folder / "model.joblib"
    for n_rows in 200_000, 20_000, 100:
        X, y = rng.random((n_rows, 2)), rng.integers(0, 2, n_rows)
        estimator = DecisionTreeClassifier(splitter="random", random_state=0).fit(X, y)
        tree = tv.load(estimator)
        tree.save(ours)
        joblib.dump(estimator, theirs)
        yield Case(
            f"Save treeviz JSON, {tree.n_nodes:,} nodes",
            partial(tree.save, ours),
            note=lambda: f"{ours.stat().st_size / theirs.stat().st_size:.0%} of joblib's size",
        )
        yield Case(f"Load treeviz JSON, {tree.n_nodes:,} nodes", partial(tv.load, ours))
    yield Case(
        "Whole command: treeviz info, small file",
        Process("-m", "treeviz", "info", ours),
        "a script that opens the joblib file",
        Process("-c", "import joblib, sys; print(joblib.load(sys.argv[1]).get_depth())", theirs),
    )
