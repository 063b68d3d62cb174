import bz2
import datetime
import gzip
import io
import json
import lzma
import pickle
import pprint
import subprocess
import sys
import zipfile
import zlib
from collections import Counter, OrderedDict, defaultdict
from functools import partial

import joblib
import numpy as np
import pytest
import skops.io
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_iris
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier
from sklearn.feature_selection import SelectFromModel
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv
from tests.models import scikit
from treeviz.sources.files.literals import parse
from treeviz.sources.files.pickles import read_pickle

TREE = {"纹理": {"清晰": {"根蒂": {"蜷缩": "好瓜", "硬挺": "坏瓜"}}, "模糊": "坏瓜"}}
JSON = json.dumps(TREE, ensure_ascii=False)
X, Y = load_iris(return_X_y=True)


@pytest.fixture
def load(tmp_path):
    """The name says nothing true about the content."""

    def load(content, **options):
        path = tmp_path / "model.png"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return tv.load(path, **options)

    return load


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text", [JSON, str(TREE), f"# saved\r\nmy_tree = {pprint.pformat(TREE, width=20)};\r\n"]
)
def test_text_in_any_encoding(load, text, encoding):
    assert load(text.encode(encoding)).to_dict() == TREE
    assert load(text.encode("gbk"), encoding="gbk").to_dict() == TREE


@pytest.mark.parametrize("encoding", ["gbk", "big5", "cp932", "cp949"])
@pytest.mark.parametrize("write", [str, partial(json.dumps, ensure_ascii=False)])
def test_an_unclear_encoding_is_never_guessed(load, run, tmp_path, write, encoding):
    tree = {"sex": {"男": "a", "女": "b"}}
    data = write(tree).encode(encoding)
    try:
        assert load(data).to_dict() == tree
    except tv.ModelError as error:
        assert "--encoding" in str(error)
    assert "男" in run("render", "-", "--encoding", encoding, input=data).stdout
    (rows := tmp_path / "rows.csv").write_text("sex,y\n男,a\n女,b\n", "utf-16")
    flags = "--data", rows, "--encoding", "utf-16", "--model-encoding", encoding
    assert "男" in run("render", "-", *flags, input=data).stdout


def test_text_and_memory_in_a_pickle_from_python_2(load):
    text = rb"(dp0 S'\xcc\xec' p1 (dp2 I0 S'no' p3 sI1 S'yes' p4 ss.".replace(b" ", b"\n")
    with pytest.raises(tv.ModelError, match="--encoding"):
        load(text)
    assert load(text, encoding="gbk").to_dict() == {"天": {0: "no", 1: "yes"}}
    for value in np.float64(-0.1), np.array([-0.1]), datetime.date(2016, 1, 2):
        written = pickle.dumps(value, 3).replace(b"C\x08", b"U\x08").replace(b"C\x04", b"U\x04")
        assert read_pickle(written, False) == value


@pytest.mark.parametrize("protocol", range(6))
def test_plain_pickles_need_no_trust(load, protocol):
    assert load(pickle.dumps(TREE, protocol)).to_dict() == TREE
    assert load(pickle.dumps(("f", {1: 2}), protocol)).to_dict() == {"f": {1: 2}}
    assert load(pickle.dumps("walk", protocol)).to_dict() == "walk"


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_a_pickle_from_python_2(load, newline):
    lines = rb"(dp0 S'\xe5\xa4\xa9' p1 (dp2 I0 S'no' p3 sI1 S'yes' p4 ss.".split()
    assert load(newline.join(lines)).to_dict() == {"天": {0: "no", 1: "yes"}}


@pytest.mark.parametrize("compress", [gzip.compress, zlib.compress, bz2.compress, lzma.compress])
def test_compressed_files(load, compress, monkeypatch):
    assert load(compress(JSON.encode())).to_dict() == TREE
    with pytest.raises(tv.ModelError, match="cut off or damaged"):
        load(compress(JSON.encode())[:-9])
    monkeypatch.setattr("treeviz.sources.files.MAX_BYTES", 1000)
    with pytest.raises(tv.ModelError, match="more than 1,000 bytes"):
        load(compress(b" " * 2000))


RICH = [
    (np.int64(-3), -3),
    (np.uint8(3), 3),
    (np.float32(0.1), float(np.float32(0.1))),
    (np.float64("-inf"), -np.inf),
    (np.True_, True),
    (np.str_("天"), "天"),
    (np.str_(""), ""),
    (np.bytes_(b"a"), b"a"),
    (np.array([1, 2], np.int16), [1, 2]),
    (OrderedDict(a=1), {"a": 1}),
    (Counter("aa"), {"a": 2}),
    (defaultdict(dict, a=1), {"a": 1}),
    ({frozenset([1]): {2}}, {frozenset([1]): {2}}),
    (datetime.date(2020, 1, 2), datetime.date(2020, 1, 2)),
]


@pytest.mark.parametrize(("value", "plain"), RICH)
def test_numpy_values_and_containers_become_plain(value, plain):
    pickled = (read_pickle(pickle.dumps(value, protocol), trust=False) for protocol in range(6))
    for read in parse(repr(value)), *pickled:
        assert repr(read.tolist() if isinstance(read, np.ndarray) else read) == repr(plain)


SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()


@given(
    st.recursive(
        SCALARS | st.binary(max_size=3),
        lambda own: st.lists(own) | st.tuples(own) | st.dictionaries(SCALARS, own),
        max_leaves=10,
    )
)
def test_whatever_python_prints_is_read_back(value):
    assert parse(repr(value)) == value == parse(pprint.pformat(value, width=12))


@given(st.dictionaries(st.text(), SCALARS))
def test_the_text_reader_agrees_with_json(value):
    assert parse(json.dumps(value)) == value


def test_text_pasted_from_a_page(load):
    assert load(f"```json\n// a tree\n{JSON}\n```\n").to_dict() == TREE


def test_a_printed_dataclass(load):
    text = "Split(attribute='sky', subtrees={'rain': Leaf(value=1)}, default_value=0, parent=...)"
    assert load(text).predict([{"sky": "rain"}, {"sky": "fog"}]).tolist() == [1, 0]


def test_text_deeper_than_python_parses(load):
    assert load('{"f": {"a": 0, "b": ' * 10_000 + "1" + "}}" * 10_000).depth == 10_000


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (" \n", "is empty"),
        ("# nothing", "holds no tree"),
        ("{}", "The tree is empty"),
        ("walk", "not a model that treeviz knows"),
        ("a,b\n1,2\n", "not a model that treeviz knows"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "a picture"),
        (b"\x89\xf0\0\1\0\0\0\rabc", "not text"),
        (b"PK\3\4", "zip archive"),
        ("{'a':\n  {1: 2", "Line 2, column 3: this brace is never closed"),
        ("{'a': {1: 2}}}", "column 14: '}' does not belong"),
        ("{'a': {1: 'x' 2: 'y'}}", "column 15: '2' does not belong"),
        ("{'a'：{1: 2}}", "column 5: '：' does not belong"),
        ("{'a': {1: 'x}}", "quote is never closed"),
        ("{'a': {1: yes}}", "'yes' does not belong"),
        ("{'a': {1: {...}}}", "cut off"),
        ("{'a': {1: 2, 3}}", "last key has no value"),
        ("{'a': {[1]: 2}}", "cannot be read"),
        ("{'a': {1: print('x')}}", "never runs a file"),
        ("{" + "(" * 999 + "1" + ",)" * 999 + ": 1}", "nests too deeply"),
        ("[" + "1," * 2**20, "JSON is cut off"),
        (pickle.dumps(TREE)[:-20], "pickle is cut off"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_bad_files_get_one_line_that_names_them(load, content, message):
    with pytest.raises(tv.ModelError, match=rf"^\S*model.png: .*{message}.*\Z"):
        load(content)


def test_paths_that_are_not_files(tmp_path):
    with pytest.raises(tv.ModelError, match="is a folder"):
        tv.load(tmp_path)
    for path in "", "a\0b", "x" * 5000, "~nobody-at-all/tree":
        with pytest.raises(tv.ModelError, match=r"^.{,200}\Z"):
            tv.load(path)


def test_a_pickles_code_runs_only_with_trust(load, tmp_path):
    class Touches:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    content = pickle.dumps({"f": {1: Touches()}})
    with pytest.raises(tv.ModelError, match=r"would run code .*--trust"):
        load(content)
    assert not (tmp_path / "ran").exists()
    with pytest.raises(tv.ModelError, match="is empty"):
        load(content, trust=True)
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize("compress", [0, 3, "gzip", "bz2", "xz", "lzma"])
def test_joblib_files_need_trust(tmp_path, compress):
    estimator = DecisionTreeClassifier(max_depth=2).fit(X, Y)
    joblib.dump(estimator, tmp_path / "model", compress)
    with pytest.raises(tv.ModelError, match=r"would run code \('sklearn"):
        tv.load(tmp_path / "model")
    assert np.array_equal(tv.load(tmp_path / "model", trust=True).apply(X), estimator.apply(X))


@pytest.mark.parametrize("protocol", [0, 4])
def test_pickled_nodes_open_without_the_script_that_defined_them(load, protocol):
    script = (
        "import pickle, sys\nclass Knot: pass\nroot = Knot()\n"
        "root.feature, root.children = 'f', {1: 'a'}\n"
        f"sys.stdout.buffer.write(pickle.dumps(root, {protocol}))"
    )
    content = subprocess.check_output([sys.executable, "-c", script])
    with pytest.raises(tv.ModelError, match=r"__main__\.Knot"):
        load(content)
    assert load(content, trust=True).to_dict() == {"f": {1: "a"}}


def test_a_pickle_that_needs_an_absent_module(load):
    with pytest.raises(tv.ModelError, match="needs the module 'no_such_trees'"):
        load(b"cno_such_trees\nNode\np0\n.", trust=True)


class Holder:
    def __init__(self):
        self.root = TREE


def test_skops_files(load, monkeypatch):
    estimator = DecisionTreeClassifier(max_depth=2).fit(X, Y)
    assert np.array_equal(load(skops.io.dumps(estimator)).apply(X), estimator.apply(X))
    assert load(skops.io.dumps(TREE)).to_dict() == TREE
    content = skops.io.dumps(Holder())
    with pytest.raises(tv.ModelError, match=r"does not trust: .*Holder.*--trust"):
        load(content)
    monkeypatch.setitem(sys.modules, "skops.io", None)
    with pytest.raises(tv.ModelError, match="pip install skops"):
        load(content)


@pytest.mark.parametrize(
    "name",
    scikit.cases(["search", "categories", "histogram", "imputer", "selector", "target encoder"]),
)
def test_usual_skops_files_need_no_trust(load, name):
    model, rows, *_ = scikit.fitted(name)
    assert np.array_equal(load(skops.io.dumps(model)).apply(rows), tv.load(model).apply(rows))


@pytest.mark.parametrize(
    ("field", "value"),
    [("left_child", 999), ("right_child", -7), ("left_child", 0), ("feature", 4), ("feature", -3)],
)
def test_a_skops_tree_with_a_stray_index_is_refused_wherever_it_is(load, field, value):
    selector = SelectFromModel(RandomForestClassifier(2, random_state=0))
    pipeline = make_pipeline(selector, DecisionTreeClassifier()).fit(X, Y)
    selector.estimator_[1].tree_.__getstate__()["nodes"][field][0] = value
    with pytest.raises(tv.ModelError, match="that it lacks"):
        load(skops.io.dumps(pipeline))


def test_a_skops_tree_that_counts_more_nodes_than_it_stores_is_refused(load):
    estimator = DecisionTreeClassifier().fit(X, Y)
    state = estimator.tree_.__getstate__()
    estimator.tree_.__setstate__(
        state | {key: state[key][:2].copy() for key in ("nodes", "values")}
    )
    estimator.tree_.node_count = 2
    whole = zipfile.ZipFile(io.BytesIO(skops.io.dumps(estimator)))
    schema = json.loads(whole.read("schema.json"))
    schema["content"]["content"]["tree_"]["content"]["content"]["node_count"] |= {
        "content": "1000000",
        "__id__": 1,
    }
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as changed:
        for name in whole.namelist():
            changed.writestr(
                name, json.dumps(schema) if name == "schema.json" else whole.read(name)
            )
    with pytest.raises(tv.ModelError, match="that it lacks"):
        load(stream.getvalue())


@pytest.mark.parametrize("field", ["left", "feature_idx", "is_categorical"])
def test_a_skops_histogram_booster_with_a_stray_index_is_refused(load, field):
    booster = HistGradientBoostingRegressor(max_iter=2).fit(X, Y)
    booster._predictors[1][0].nodes[field][0] = 99
    with pytest.raises(tv.ModelError, match="that it lacks"):
        load(skops.io.dumps(booster))


def test_a_json_file_imports_nothing_heavy(tmp_path):
    (tmp_path / "tree").write_text(JSON, "utf-8")
    script = "import sys, treeviz; treeviz.load(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, tmp_path / "tree"], text=True)
    assert not {"charset_normalizer", "joblib", "pandas", "sklearn", "matplotlib"} & set(
        modules.split()
    )
