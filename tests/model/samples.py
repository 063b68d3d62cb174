"""Small trees made directly, random ones, and a router too simple to be wrong."""

import math
import random

import numpy as np

from treeviz.model import (
    REFUSE,
    STOP,
    CategorySplit,
    Feature,
    NumericSplit,
    Schema,
    Shape,
    Splits,
    Target,
    Tree,
)

CITIES = ("Oslo", "Bergen", "北京", 7, 2.5)
THRESHOLDS = (-1.5, 0.0, 0.1, 2.45, 3.0, 1e30, math.inf)
SCHEMA = Schema(
    (Feature("a", "a", 0), Feature("city", "city", 1, CITIES), Feature("b", "b", 2)), n_columns=3
)


def tree_of(splits, parent=(-1, 0, 0), schema=SCHEMA, **columns):
    """A regression tree that predicts each node's own position."""
    columns = {
        "targets": (Target(),),
        "value": np.arange(len(parent), dtype=float)[:, np.newaxis],
        "ids": np.arange(len(parent)),
    } | columns
    padded = [*splits, *[None] * (len(parent) - len(splits))]
    return Tree(schema, shape=Shape(parent), splits=Splits.of(padded), **columns)


def random_tree(seed, *, otherwise=(STOP,), float32=(False, True)):
    """``otherwise`` holds the routes for missing and unseen values that are not branches."""
    rng = random.Random(seed)
    splits, parent, stack = [], [], [(-1, 0)]
    while stack:
        above, level = stack.pop()
        split, n_branches = None, 0
        if level < 11 and len(parent) < 150 and rng.random() < (0.7 if level else 0.97):
            is_numeric = rng.random() < 0.6
            n_branches = 2 if is_numeric else rng.randint(1, 4)
            missing, unseen = rng.choices([*otherwise, *range(n_branches)], k=2)
            if is_numeric:
                feature, threshold = rng.choice([0, 2]), rng.choice(THRESHOLDS)
                strict = rng.random() < 0.5
                split = NumericSplit(feature, threshold, strict, rng.choice(float32), missing)
            else:
                codes = rng.sample(range(len(CITIES)), rng.randint(n_branches, len(CITIES)))
                groups = tuple(tuple(codes[at::n_branches]) for at in range(n_branches))
                split = CategorySplit(1, groups, missing, unseen)
        stack += [(len(parent), level + 1)] * n_branches
        splits.append(split)
        parent.append(above)
    return tree_of(splits, parent)


def random_rows(seed, count=120):
    rng = random.Random(seed)
    numbers = [math.nan, -math.inf, 1e300, *THRESHOLDS]
    numbers += [math.nextafter(number, way) for number in THRESHOLDS for way in (-1e308, 1e308)]
    cities = [*CITIES, "Paris", None]
    return [[rng.choice(numbers), rng.choice(cities), rng.choice(numbers)] for _ in range(count)]


def goes_low(value, threshold, strict, float32):
    if float32:
        with np.errstate(over="ignore"):
            value = float(np.float32(value))
    return value < threshold if strict else value <= threshold


def naive_route(tree, row):
    """The node at which a row ends, or None if it is refused."""
    node = 0
    while (split := tree.splits[node]) is not None:
        value = row[split.feature]
        if value is None or value != value:
            branch = split.missing
        elif isinstance(split, NumericSplit):
            branch = 0 if goes_low(value, split.threshold, split.strict, split.float32) else 1
        else:
            holds = [value in [CITIES[code] for code in group] for group in split.groups]
            branch = holds.index(True) if any(holds) else split.unseen
        if branch < 0:
            return None if branch == REFUSE else node
        node = np.flatnonzero(tree.shape.parent == node)[branch]
    return node
