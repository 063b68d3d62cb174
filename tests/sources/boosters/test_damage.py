"""A damaged file gives a one-line error, whether at once or when a member is converted."""

import json
import pickle
import random
import re

import pytest

import treeviz as tv
from tests.models import boosters
from tests.models.boosters import fitted, native
from tests.sources.boosters.reading import read_bytes, read_document

ODD_VALUES = [None, -1, 0, 1, 99, 2**31, 10**30, 0.5, float("nan"), "", "x", [], [[]], {}, True]
ODD_WORDS = b"-1", b"0", b"99", b"nan", b"1e999", b"", b"4294967296", b"x"


def saved(name, folder, save):
    save(fitted(name).model, str(folder / "model"))
    return (folder / "model").read_bytes()


def cbm(model, path):
    model.save_model(path)


def catboost_json(model, path):
    model.save_model(path, format="json")


FILES = {
    "ubj": lambda _: bytes(native(fitted("xgboost named").model).save_raw("ubj")),
    "text": lambda _: native(fitted("lightgbm named").model).model_to_string().encode(),
    "dump": lambda _: "".join(native(fitted("xgboost coded").model).get_dump()).encode(),
    "cbm": lambda folder: saved("catboost named", folder, cbm),
    "nested cbm": lambda folder: saved("catboost depthwise", folder, cbm),
}
DOCUMENTS = {
    "xgboost": lambda _: native(fitted("xgboost coded").model).save_raw("json"),
    "vectors": lambda _: native(fitted("xgboost vector classes").model).save_raw("json"),
    "dump": lambda _: (
        native(fitted("xgboost coded").model).get_dump(dump_format="json")[0].join("[]")
    ),
    "lightgbm": lambda _: json.dumps(native(fitted("lightgbm ordered").model).dump_model()),
    "catboost": lambda folder: boosters.source("catboost named", folder).read_bytes(),
    "nested": lambda folder: saved("catboost depthwise", folder, catboost_json),
}


def is_refused(read, content):
    try:
        if (model := read(content)) is not None:
            model.predict([[0] * (model.schema.n_columns or len(model.schema))])
    except tv.TreevizError as error:
        assert "\n" not in str(error)
        return True
    return False


def damaged_bytes(data, chance):
    at = chance.randrange(len(data))
    if chance.random() < 0.2:
        return data[:at]
    if data.isascii() and (number := re.compile(rb"[-\d.]+").search(data, at % 3000)):
        return data[: number.start()] + chance.choice(ODD_WORDS) + data[number.end() :]
    return data[:at] + bytes([chance.choice([0, 1, 127, 255, data[at] ^ 4])]) + data[at + 1 :]


def damaged_document(text, chance):
    holder = document = json.loads(text)
    while True:
        key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (isinstance(holder[key], dict | list) and holder[key] and chance.random() < 0.9):
            break
        holder = holder[key]
    holder[key] = chance.choice(ODD_VALUES)
    if chance.random() < 0.2:
        del holder[key]
    return document


@pytest.mark.parametrize("form", FILES)
def test_damaged_bytes(form, tmp_path):
    data, chance = FILES[form](tmp_path), random.Random(0)
    assert sum(is_refused(read_bytes, damaged_bytes(data, chance)) for _ in range(150)) > 20


@pytest.mark.parametrize("form", DOCUMENTS)
def test_damaged_documents(form, tmp_path):
    text, chance = DOCUMENTS[form](tmp_path), random.Random(0)
    assert sum(is_refused(read_document, damaged_document(text, chance)) for _ in range(150)) > 20


@pytest.mark.parametrize("form", ["ubj", "text", "cbm"])
def test_a_file_that_is_cut_short_is_refused(form, tmp_path):
    data = FILES[form](tmp_path)
    for end in [*range(40, len(data), 211), len(data) - 8]:
        with pytest.raises(tv.ModelError, match="damaged"):
            read_bytes(data[:end])


def test_a_member_is_converted_only_when_asked_for():
    document = json.loads(DOCUMENTS["xgboost"](None))
    document["learner"]["gradient_booster"]["model"]["trees"][2]["sum_hessian"] = []
    model = read_document(document)
    assert model[1].n_leaves > 1
    with pytest.raises(tv.ModelError, match="Tree 2 of the XGBoost model is damaged"):
        model[2]


def test_windows_line_ends_and_a_byte_order_mark():
    data = FILES["text"](None)
    model, rows = (
        read_bytes(b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")),
        boosters.TABLES["frame"],
    )
    assert model.predict(rows) == pytest.approx(fitted("lightgbm named").model.predict(rows))


def test_other_content_is_left_alone():
    assert all(read_bytes(data) is None for data in (b"", b"{Left: 1}", b"tree = {}", b"0:1"))
    others = [], {}, 3, [{"nodeid": 0}], {"learner": {"fast": 1}}, {"trees": []}
    assert all(read_document(document) is None for document in others)


@pytest.mark.parametrize("library", ["xgboost", "lightgbm", "catboost"])
def test_a_pickled_dump_with_a_cycle_is_refused(library, tmp_path):
    node = {"nodeid": 0, "yes": 1, "split_feature": 0, "decision_type": "<="}
    node |= {"default_left": True, "missing_type": "None"}
    node.update(children=[node], left=node, right=node, left_child=node, right_child=node)
    documents = {
        "xgboost": [node],
        "lightgbm": {"tree_info": [{"tree_structure": node}], "max_feature_idx": 0},
        "catboost": {"features_info": {}, "trees": [node]},
    }
    (tmp_path / "model").write_bytes(pickle.dumps(documents[library]))
    with pytest.raises(tv.ModelError, match="reached twice"):
        tv.load(tmp_path / "model")
