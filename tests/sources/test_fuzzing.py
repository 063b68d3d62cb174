"""Whatever a file holds, reading it gives a usable model or a one-line TreevizError."""

import json
import pickle
import random
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import treeviz as tv
from treeviz.analysis.overview import importance
from treeviz.model.format import from_document
from treeviz.sources.handwritten.fields import NAMES

SAVED = sorted((Path(__file__).parents[1] / "model" / "files").glob("*-v?.json"))
TREES = [
    {"sky": {"rain": np.int64(0), None: {"km<=2.5": {0: np.str_("a"), 1: np.float32(1)}}}},
    ("f", {1: {"x = y": [[1, 2], [3, 4]]}, (2, 3): np.array([5, 6])}),
    {"col": 0, "value": 2, "tb": {"results": {"a": 1}}, "fb": {"label": "b", "samples": 3}},
    {"name": "q", "children": [{"name": "a"}, {"name": "b", "children": [{"name": "c"}]}]},
    {"axis": 0, "label": 1, "node": [{"value": n, "splitevalue": 2, "label": n} for n in (0, 1)]},
]
WORDS = [names.split()[0] for names in NAMES.values()] + ["<=1", ">1", "=a", "a<1", "", "inf"]
ATOMS = [None, True, False, 0, 1, -1, 2, 0.5, 1e308, -1e308, 2**62, 10**400, float("nan"), "a"]


def random_value(rng, depth=2):
    kind = rng.randrange(6 if depth else 2)
    if kind < 2:
        return rng.choice([ATOMS, WORDS][kind])
    items = [random_value(rng, depth - 1) for _ in range(rng.randrange(4))]
    return [items, tuple(items)][kind - 2] if kind < 4 else {rng.choice(WORDS): i for i in items}


def mutated_value(rng, value):
    if not isinstance(value, dict | list | tuple) or not value or rng.random() < 0.1:
        return random_value(rng, rng.randrange(3))
    copy = dict(value) if isinstance(value, dict) else list(value)
    key = rng.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
    if rng.random() < 0.8:
        copy[key] = mutated_value(rng, copy[key])
    elif isinstance(copy, dict) and rng.random() < 0.7:
        copy[rng.choice(WORDS + ATOMS)] = copy.pop(key) if rng.random() < 0.3 else random_value(rng)
    else:
        del copy[key]
    return copy


def random_file(rng):
    value = rng.choice([*TREES, *(json.loads(path.read_bytes()) for path in SAVED * 2)])
    for _ in range(rng.randrange(3)):
        value = mutated_value(rng, value)
    is_text = rng.random() < 0.6
    data = bytearray(repr(value).encode() if is_text else pickle.dumps(value, rng.randrange(6)))
    for _ in range(rng.choice([0, 0, 0, 1, 3])):
        start, other = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        patch = rng.choice([rng.randbytes(1), data[other : other + 6], b""])
        data[start : start + rng.choice([0, 1, 1, 5, 999])] = patch
    return bytes(data)


def check(seed, path):
    """Returns whether the file was a model."""
    rng = random.Random(seed)
    path.write_bytes(random_file(rng))
    try:
        model = tv.load(path, left_when=rng.choice([None, "<", "=="]))
        saved = model.to_json()
    except tv.TreevizError as error:
        assert "\n" not in str(error)
        return False
    assert from_document(json.loads(saved)).to_json() == saved
    assert len(importance(model).shares) == len(model.schema)
    for tree in model.trees:
        tree.to_dict()
    with suppress(tv.TreevizError):
        assert len(model.predict([{feature.name: 1 for feature in model.schema.features}])) == 1
    return True


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::RuntimeWarning")
def test_damaged_files(tmp_path):
    outcomes = [check(seed, tmp_path / "model") for seed in range(1500)]
    assert 0.1 < np.mean(outcomes) < 0.9
