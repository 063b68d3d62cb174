"""CatBoost's .cbm form, which live models also give: a FlatBuffer, read in place.

It is restated a tree at a time in the layout of the JSON export. The numbers that pick a table's
fields are their positions in CatBoost's schema.
"""

import struct
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from treeviz.model import Ensemble
from treeviz.model.arrays import Array
from treeviz.model.supplier import MAY_RUN, Supplier
from treeviz.sources.boosters import catboost_json, common
from treeviz.sources.boosters.catboost_json import Document
from treeviz.sources.boosters.common import Wrapper, require

HEADER = 8  # "CBM1", then the FlatBuffer's size
NAN_TREATMENTS = "AsIs", "AsFalse", "AsTrue"
MOST_ASKED = 256  # questions at a time
FIRST_COUNTER = 4  # the kinds of statistic before this one read the target


class FlatTable(NamedTuple):
    """A FlatBuffers table."""

    data: bytes | bytearray
    start: int

    def _read(self, form: str, at: int) -> Any:
        require(at >= 0, "an offset points outside it")
        return struct.unpack_from("<" + form, self.data, at)[0]

    def _place(self, field: int) -> int:
        """Where a field is, or 0 if it was left out."""
        index = self.start - self._read("i", self.start)
        slot = 4 + 2 * field
        offset = self._read("H", index + slot) if slot < self._read("H", index) else 0
        return int(offset and self.start + offset)

    def _follow(self, at: int) -> int:
        return int(at + self._read("I", at))

    def number(self, field: int, form: str = "i", default: float = 0) -> Any:
        return self._read(form, at) if (at := self._place(field)) else default

    def table(self, field: int) -> "FlatTable":
        require(at := self._place(field), "a part is absent")
        return FlatTable(self.data, self._follow(at))

    def array(self, field: int, dtype: str) -> Array:
        if not (at := self._place(field)):
            return np.empty(0, dtype)
        start = self._follow(at)
        return np.frombuffer(self.data, dtype, self._read("I", start), start + 4)

    def text(self, field: int) -> str:
        return self.array(field, "u1").tobytes().decode(errors="replace")

    def tables(self, field: int) -> list["FlatTable"]:
        offsets = self.array(field, "<u4").tolist()
        first = self._follow(self._place(field)) + 4
        return [FlatTable(self.data, first + 4 * at + offset) for at, offset in enumerate(offsets)]


def read_live(source: Any) -> Ensemble:
    if not hasattr(source, "is_fitted") or not source.is_fitted():
        raise common.not_a_fitted_booster(source)
    # What pickling uses: the public ways out all go through a file.
    return read_bytes(bytes(source._serialize_model()), Wrapper.of(source))


def read_bytes(data: bytes, wrapper: Wrapper | None = None) -> Ensemble:
    size, root = struct.unpack_from("<II", data, 4)
    require(HEADER + size <= len(data), "its end is cut off")
    core = FlatTable(data, HEADER + root)
    model = core.table(1)
    bias = model.array(16, "<f8").tolist() or model.number(15, "d")
    document = {
        "model_info": {pair.text(0): pair.text(1) for pair in core.tables(2)},
        "features_info": _features(model),
        "scale_and_bias": (model.number(14, "d", 1), bias),
    }
    width, n_trees = model.number(0), len(model.array(2, "<i4"))
    is_live = wrapper and MAY_RUN.get()
    supplier = Supplier("CatBoost", partial(_answers, model)) if is_live else None
    trees = _tree_reader(model, width)
    return catboost_json.read(document, width, n_trees, trees, wrapper, supplier)


def _answers(model: FlatTable, table: Any, questions: list[int]) -> Array:
    """CatBoost's own answers for every row, read from the leaves that the rows reach.

    Its leaves only tell of the questions on the way, so a copy asks each at the root of a tree.
    """
    catboost = import_module("catboost")  # the model is live, so it is there
    copy, asker = FlatTable(bytearray(model.data), model.start), catboost.CatBoost()
    slots, sizes, starts = (copy.array(field, "<i4") for field in (1, 2, 3))
    is_nested, tree_at = len(model.array(10, "(2,)<u2")), _tree_reader(model, model.number(0))
    trees = np.flatnonzero(sizes > bool(is_nested))[: min(len(questions), MOST_ASKED)]
    roots = starts[trees] + (0 if is_nested else sizes[trees] - 1)
    sides = [catboost_json.sides_of_leaves(tree_at(at)) for at in trees.tolist()]
    answers, pool = np.empty((len(questions), len(table)), bool), None
    for first in range(0, len(questions), len(trees)):
        asked = questions[first : first + len(trees)]
        slots[roots[: len(asked)]] = asked
        asker.load_model(blob=bytes(copy.data))
        pool = pool or _pool(asker, table)
        leaves = asker.calc_leaf_indexes(pool, 0, trees.item(-1) + 1)
        for at in range(len(asked)):
            answers[first + at] = sides[at][leaves[:, trees[at]]]
    return answers.T


def _pool(model: Any, table: Any) -> Any:
    kinds = ("cat", "text", "embedding")
    columns = {f"{own}_features": getattr(model, f"get_{own}_feature_indices")() for own in kinds}
    given = {name: own or None for name, own in columns.items()}
    return import_module("catboost").Pool(table, **given)


def _features(model: FlatTable) -> Document:
    one_hot = {e.number(0, default=-1): e.array(1, "<i4").tolist() for e in model.tables(6)}

    def column(each: FlatTable, place: int = 1, name: int = 2) -> Document:
        return {"flat_feature_index": each.number(place, default=-1), "feature_id": each.text(name)}

    def numeric(each: FlatTable) -> Document:
        gaps = NAN_TREATMENTS[each.number(5, "B")]
        own = {"has_nans": each.number(0, "?"), "borders": each.array(3, "<f4").tolist()}
        return column(each, 2, 4) | own | {"nan_value_treatment": gaps}

    return {
        "float_features": list(map(numeric, model.tables(5))),
        "categorical_features": [
            column(each) | {"values": one_hot.get(at)} for at, each in enumerate(model.tables(4))
        ],
        "text_features": list(map(column, model.tables(12))),
        "embedding_features": list(map(column, model.tables(18))),
        "estimated_features": [{"borders": e.array(3, "<f4").tolist()} for e in model.tables(13)],
        "ctrs": list(map(_statistic, model.tables(7))),
    }


def _statistic(feature: FlatTable) -> Document:
    statistic = feature.table(0)
    parts = statistic.table(0).table(0)
    # A part that is a split is a feature's number and then a value.
    floats, one_hots = (parts.array(field, "(2,)<i4")[:, 0].tolist() for field in (1, 2))
    return {
        "borders": feature.array(1, "<f4").tolist(),
        "ctr_type": "Borders" if statistic.table(0).number(1, "B") < FIRST_COUNTER else "Counter",
        "shift": statistic.number(4, "f"),
        "scale": statistic.number(5, "f", 1),
        "elements": [{"cat_feature_index": at} for at in parts.array(0, "<i4").tolist()]
        + [{"float_feature_index": at} for at in floats]
        + [{"cat_feature_index": at} for at in one_hots],
    }


def _tree_reader(model: FlatTable, width: int) -> Callable[[int], Document]:
    questions, sizes, starts = (model.array(field, "<i4") for field in (1, 2, 3))
    values, weights = model.array(8, "<f8").reshape(-1, width), model.array(9, "<f8")
    steps, first_values = model.array(10, "(2,)<u2"), model.array(11, "<u4")
    first_leaves = np.append(0, np.cumsum(np.int64(1) << sizes))

    def splits(at: int) -> list[Document]:
        return [{"split_index": own} for own in questions[starts[at] :][: sizes[at]].tolist()]

    def oblivious(at: int) -> Document:
        own = slice(*first_leaves[at : at + 2])
        leaves = {"leaf_values": values[own].ravel(), "leaf_weights": weights[own]}
        return leaves | {"splits": splits(at)}

    def leaf(node: int) -> Document:
        row = first_values.item(node) // width
        return {"value": values[row], "weight": weights[row] if len(weights) else np.nan}

    def nested(at: int) -> Document:
        """A step is the distance to a child. A step of 0 leads to the node's own leaf."""
        made: dict[int, Document] = {}
        for node, split in reversed(list(enumerate(splits(at), starts.item(at)))):
            own = steps[node].tolist()
            left, right = (made[node + step] if step else leaf(node) for step in own)
            made[node] = {"split": split, "left": left, "right": right} if any(own) else left
        return made[starts.item(at)]

    return nested if len(steps) else oblivious
