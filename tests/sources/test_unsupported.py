"""A known format that holds no readable tree is refused by its name, and is not blamed."""

import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import treeviz as tv

TREE, TABLE = {"a": {"x": 1, "y": 2}}, pd.DataFrame({"a": [1, 2]})
# How R 4.2 begins saveRDS(1) and save(x), each before compression.
RDS = b"X\n\0\0\0\3\0\4\2\2\0\3\5\0\0\0\0\5UTF-8\0\0\0\x0e\0\0\0\1?\xf0\0\0\0\0\0\0"


def written(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def zipped(*names):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, "")
    return buffer.getvalue()


FILES = [
    ("saved by R", lambda: gzip.compress(RDS)),
    ("saved by R", lambda: gzip.compress(b"RDX3\n" + RDS)),
    ("Weka model", lambda: b"\xac\xed\0\5sr\0\x1aweka.classifiers.trees.J48"),
    ("MATLAB", lambda: written(lambda to: savemat(to, {"a": 1}))),
    ("NumPy array", lambda: written(lambda to: np.save(to, np.eye(2)))),
    ("Parquet table", lambda: written(TABLE.to_parquet)),
    ("workbook", lambda: written(lambda to: TABLE.to_excel(to, engine="openpyxl"))),
    ("picture", lambda: tv.draw(TREE).to_bytes("png")),
    ("picture", lambda: tv.draw(TREE).to_svg().encode()),
    ("web page", lambda: tv.draw(TREE).to_html().encode()),
    ("H2O", lambda: zipped("model.ini", "trees/t00_000.bin")),
    ("zip archive", lambda: zipped("a.json", "b.json")),
    ("OpenCV", lambda: b'<?xml version="1.0"?>\r\n<opencv_storage>\r\n<opencv_ml_dtree>'),
    ("OpenCV", lambda: b"%YAML:1.0\n---\nopencv_ml_dtree:\n   format: 3\n"),
    ("not PMML", lambda: '<?xml version="1.0"?><tree/>'.encode("utf-16")),
    ("ARFF", lambda: b"% iris\n@RELATION iris\n@ATTRIBUTE a REAL\n@DATA\n1\n"),
    ("notebook", lambda: b'{"cells": [], "metadata": {}, "nbformat": 4}'),
]


@pytest.mark.parametrize(("name", "content"), FILES)
def test_it_is_named(name, content, tmp_path):
    (path := tmp_path / "model.json").write_bytes(content())
    with pytest.raises(tv.ModelError, match=f"This is .*{name}.*does not read as a model"):
        tv.load(path)
