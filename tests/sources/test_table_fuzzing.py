"""Whatever a data file holds, reading it gives rows or a one-line TreevizError."""

import datetime
import decimal
import io
import random
import zipfile
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import treeviz as tv
from tests.sources.test_tables import FORMS
from treeviz.data.files import identifier_columns
from treeviz.sources.tables import TableFile, read_table

PIECES = [
    *'\t;|,，； "\n\r\0\x1a\x1c\x85\u2028\ufeff\uffff#.-%$²٣',
    *("1,234", "1.234", "1e999", "1e3%", "0x1f", "007", "１２", "9" * 30, "-" + "9" * 17, "-$-1"),
    *("NA", "true", "inf", "(cm)", "size", '""', "\n\n", "x" * 300),
]
FRAME = pd.DataFrame(
    {
        "size": [1.5, None, -2.25],
        "色泽": pd.Categorical(["青绿", None, "乌黑"]),
        "count": [1, 2, 3],
        "good": [True, False, None],
        "day": [datetime.date(2024, 1, day) for day in (1, 2, 3)],
        "price": [decimal.Decimal(text) for text in ("1.10", "2.25", "0.01")],
        "seller": ["a", "b", "c"],
    }
)


def damaged(rng, data):
    data = bytearray(data)
    for _ in range(rng.choice([0, 1, 1, 2, 6])):
        start, other = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        patch = rng.choice([rng.randbytes(1), data[other : other + 9], rng.choice(PIECES).encode()])
        data[start : start + rng.choice([0, 1, len(patch), len(patch), 99])] = patch
    return bytes(data)


def text(rng):
    form = rng.choice(list(FORMS.values()))
    return damaged(rng, form if isinstance(form, bytes) else form.encode())


def cells(rng):
    pieces, separator, width = rng.sample(PIECES, 3), rng.choice(",;\t"), rng.randint(1, 3)
    rows = [rng.choices([*pieces, "1", "2.5", ""], k=width) for _ in range(rng.randrange(6))]
    return "\n".join(map(separator.join, [list("abc"[:width]), *rows])).encode()


@cache
def saved(writer, **options):
    getattr(FRAME, writer)(stream := io.BytesIO(), index=False, **options)
    return stream.getvalue()


def parquet(rng):
    data = bytearray(saved("to_parquet", compression=None))
    for _ in range(rng.randrange(3)):  # in place, or the offsets would all be wrong
        data[rng.randrange(len(data))] = rng.choice([0, 1, 2, 127, 255, rng.randrange(256)])
    return bytes(data)


def excel(rng):
    """The damage is inside the archive, where no checksum finds it."""
    stream = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(saved("to_excel"))) as old, zipfile.ZipFile(stream, "w") as new:
        for name in old.namelist():
            is_chosen = name.endswith(("sheet1.xml", "Strings.xml")) and rng.random() < 0.9
            new.writestr(name, damaged(rng, old.read(name)) if is_chosen else old.read(name))
    return stream.getvalue()


def check(make, seed, path):
    """Returns whether the file was a table."""
    rng = random.Random(seed)
    path.write_bytes(make(rng))
    try:
        table = TableFile(path, header=rng.choice([None] * 8 + [True, False]))
        whole = table.read()
        n_rows = sum(map(len, table.batches(table.names)))
    except tv.TreevizError as error:
        assert "\n" not in str(error)
        return False
    assert whole.shape == (n_rows, len(table.names))
    assert set(identifier_columns(whole)) <= set(table.names)
    return True


@pytest.mark.parametrize(
    ("make", "count"), [(text, 200), (cells, 200), (parquet, 150), (excel, 50)]
)
def test_damaged_tables(make, count, tmp_path):
    assert 0.05 < np.mean([check(make, seed, tmp_path / "rows") for seed in range(count)]) < 0.95


@pytest.mark.parametrize("word", ["seller", "乌黑"], ids=["name", "cell"])
def test_parquet_text_that_is_not_utf_8(word, tmp_path):
    data, broken = saved("to_parquet", compression=None), b"\xff" * len(word.encode())
    (tmp_path / "rows").write_bytes(data.replace(word.encode(), broken))
    with pytest.raises(tv.DataError, match="rows: cannot be read"):
        read_table(tmp_path / "rows")


def test_a_date_past_the_calendar(tmp_path):
    pq.write_table(pa.table({"day": pa.array([2**31 - 1], pa.date32())}), tmp_path / "rows")
    table = TableFile(tmp_path / "rows")
    for read in table.read, lambda: table.row(0):
        with pytest.raises(tv.DataError, match=r"rows: cannot be read \(.*range"):
            read()


@pytest.mark.parametrize(
    "damage", [(b'ref="A1:', b'ref="?:'), (b'<row r="4"', b'<row r="4000000000"')]
)
def test_broken_xml_in_a_workbook_gets_one_line(damage, tmp_path):
    with zipfile.ZipFile(io.BytesIO(saved("to_excel"))) as old:
        parts = {name: old.read(name) for name in old.namelist()}
    with zipfile.ZipFile(tmp_path / "rows", "w") as new:
        for name, content in parts.items():
            new.writestr(name, content.replace(*damage))
    with pytest.raises(tv.DataError, match=r"\A.*workbook.*\Z"):
        read_table(tmp_path / "rows")
