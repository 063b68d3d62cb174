import bz2
import datetime
import decimal
import gzip
import io
import lzma

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.builder.tables import DATA
from treeviz import DataError, OptionError
from treeviz.data.files import identifier_columns
from treeviz.sources import tables
from treeviz.sources.tables import TableFile, delimited, find_column, read_table, stored

PLAIN = "size,色泽,good\n1.5,青绿,no\n,None,yes\n-2.25,乌黑,no\n"
EXPECTED = {
    "size": [1.5, None, -2.25],
    "色泽": ["青绿", "None", "乌黑"],
    "good": ["no", "yes", "no"],
}


def values(frame):
    return {name: [None if pd.isna(v) else v for v in frame[name]] for name in frame}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="rows.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_LETTERS", 200)
    monkeypatch.setattr(stored, "BATCH_ROWS", 30)
    monkeypatch.setattr(tables, "TYPING_ROWS", 40)


FORMS = {
    "plain": PLAIN,
    "tabs": PLAIN.replace(",", "\t"),
    "bars": PLAIN.replace(",", "|"),
    "Chinese commas": PLAIN.replace(",", "，"),
    "decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "aligned": PLAIN.replace("\n,", "\nNA,").replace(",", "   "),
    "stray spaces": PLAIN.replace(",", " ,  "),
    "quotes after spaces": PLAIN.replace(",no", ', "no"'),
    "Windows": "\ufeff" + PLAIN.replace("\n", "\r\n") + "\x1a",
    "old Mac": PLAIN.replace("\n", "\r"),
    "no last newline": PLAIN.rstrip(),
    "empty rows": "\n" + PLAIN.replace("\n", "\n\n,,\n  \n"),
    "title": "Melons of 2016\n\n" + PLAIN,
    "padded title": "Melons,,\n,,\n" + PLAIN,
    "separator hint": "sep=;\n" + PLAIN.replace(",", ";"),
    "comments": "# one, two\n" + PLAIN.replace("no\n", "no\n# checked\n"),
    "note at the foot": PLAIN + "\nSource: the market\n",
    "separator at each end": PLAIN.replace("\n", ",\n"),
    "header twice": PLAIN.replace("yes\n", "yes\nsize,色泽,good\n"),
    "NA": PLAIN.replace("\n,", "\nNA,"),
    "question mark": PLAIN.replace("\n,", "\n?,"),
    "None among numbers": PLAIN.replace("\n,", "\nNone,"),
    "minus sign": PLAIN.replace("-", "−"),
    "full-width digits": PLAIN.replace("1.5", "１．５"),
    "units": PLAIN.replace("good\n", "good\n(cm),,\n"),
    "title of two cells": "Report:,Melons,\n,,\n" + PLAIN,
    "details of an export": "Exported,2024-01-02\nRows,3\n\n" + PLAIN,
    "names of groups": "Looks,,Taste\n" + PLAIN,
    "repeated names of groups": "Looks,Looks,Taste\n" + PLAIN,
    "padded notes": PLAIN + ",,\nSource: the market,,\n注：单位为厘米,,\n",
    "note with a comma": PLAIN + "Source: the market, 2016\n",
    "code fence": f"```csv\n{PLAIN}```\n",
    "Markdown": "".join(
        f"|{x}|\n" for x in PLAIN.replace("d\n", "d\n---,:-:,---\n").replace(",", "|").split()
    ),
    "separator after the rows": PLAIN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "separator after one row": PLAIN.replace("yes", "yes,"),
    "gzip": gzip.compress(PLAIN.encode()),
    "bzip2": bz2.compress(PLAIN.encode()),
    "xz": lzma.compress(PLAIN.encode("utf-16")),
    "UTF-16": PLAIN.encode("utf-16"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table(saved, form):
    table = TableFile(saved(FORMS[form]))
    assert values(table.read()) == EXPECTED
    assert values(pd.concat(table.batches(table.names))) == EXPECTED


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "7"], [1234.5, 7]),
        (["1.234,5", "7"], [1234.5, 7]),
        (["1 234,5", "0,697"], [1234.5, 0.697]),
        (["1.234", "0.678"], [1.234, 0.678]),
        (["5%", "0", "", "-"], [0.05, 0, None, None]),
        (["¥5", "7", "￥3"], [5, 7, 3]),
        (
            ["(1,234.50)", "$(5.25)", "($7)", "$ -", "3.5-", "-$2", "$-4"],
            [-1234.5, -5.25, -7, 0, -3.5, -2, -4],
        ),
        (["1.234,50 €", "- €", "(5,25 €)", "−3 €"], [1234.5, 0, -5.25, -3]),
        (["₹1,23,456.5", "₹ 7"], [123456.5, 7]),
        (["R$ 5,50", "R$7"], [5.5, 7]),
        (["CHF 1'234.50", "7 CHF"], [1234.5, 7]),
        (["５元", "12.5元"], [5, 12.5]),
        (["(5%)", "12％", "-1.5 %"], [-0.05, 0.12, -0.015]),
        (["-1e-3", "−2E2", "1,234.5"], [-0.001, -200, 1234.5]),
        (["unknown", "3", "未知"], [None, 3, None]),
        (["Zoe\u0308", "Zoë", "a\u00a0b"], ["Zoë", "Zoë", "a b"]),
        (["12.5%", "7%"], [0.125, 0.07]),
        (["$5", "-$6.50"], [5, -6.5]),
        (["1e3", "+2", "inf"], [1000, 2, np.inf]),
        (["007", "12"], ["007", "12"]),
        (["TRUE", "false", ""], [True, False, None]),
        (["2", "3", "5more"], ["2", "3", "5more"]),
        (["None", "-", "?"], ["None", "-", None]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["-9007199254740993", "1"], [-9007199254740993, 1]),
        (["2024-01-02", "1/2/24"], ["2024-01-02", "1/2/24"]),
    ],
)
def test_cells(saved, cells, expected):
    text = "a;b\n" + "".join(f"{cell};x\n" for cell in cells)
    assert values(read_table(saved(text)))["a"] == expected


@pytest.mark.parametrize("neighbour", ["0.5", "0,5", "1,2", "x"])
@pytest.mark.parametrize(
    ("separator", "cell", "expected"),
    [
        (",", "1,234", 1234),
        (",", "1.234", 1.234),
        (";", "1,234", 1.234),
        (";", "1.234", None),
        ("\t", "1,234", None),
        ("\t", "1.234", 1.234),
        ("\t", "$1,234", 1234),
        (";", "$1,234", None),
        (",", "1.234 €", None),
    ],
)
def test_only_the_separator_settles_a_mark(saved, separator, cell, expected, neighbour):
    path = saved(f'a{separator}b\n"{cell}"{separator}"{neighbour}"\n')
    if expected is None:
        with pytest.raises(DataError, match=r"'a', row 0: .* decimals or thousands.*--decimal"):
            TableFile(path).read(["a"])
    else:
        assert TableFile(path).read(["a"])["a"].item() == expected
    for mark in ".,":
        assert TableFile(path, decimal=mark).read(["a"])["a"].item() == (
            1.234 if mark in cell else 1234
        )


@pytest.mark.parametrize(
    ("text", "has_header"),
    [
        ("1,4.5\n2,4.75\n", False),
        ("5.1,3.5,setosa\n4.9,3,virginica\n", False),
        ("young,no,soft\nold,no,hard\nyoung,yes,soft\n", False),
        ("Ann,23,yes\nBo,31,yes\n", False),
        ("0,1,2\n5,6,7\n", True),
        ("Ann,23,170\nBo,31,180\n", False),
        ("0,1,yes\n1,1,yes\n", False),
        ("2019,5.5\n2020,6\n", False),
        ("5.1,,rare\n4.9,3,usual\n5,3,usual\n", False),
        ("5.1,,\n4.9,3,usual\n5,3,usual\n", False),
        ("name,1,2,3\nAnn,2,2,3\nBo,1,1,5\n", True),
        ("text,spam\nhi,ham\nbuy,spam\nlo,ham\n", True),
        ("fever,cough,flu\nfever,cough,yes\nnone,none,yes\n", True),
        ("a,,c\n1,2,3\n4,5,6\n", True),
        ("a,b,\n1,2,3\n4,5,6\n", True),
        ("a,a,b\nx,y,z\nu,v,w\n", True),
        ("Name:,Age:\nAnn,23\nBo,31\n", True),
        ("Q1: age,Q2: sex\n23,m\n31,f\n", True),
        ("Q1: town,Q2: sex\nOslo,m\nRome,f\n", True),
        ("Unnamed: 0,town\na,Oslo\nb,Rome\n", True),
        ("# a,b\n1,2\n3,4\n", True),
        ("country,2019,2020\nPeru,5,6\n", True),
        ("no,colour\n1,no\n2,yes\n", True),
        ("a,b\nc,d\n", True),
    ],
)
def test_a_first_row_of_data_is_kept(saved, text, has_header):
    table = TableFile(saved(text))
    assert table.has_header == has_header
    assert len(table.read()) == text.count("\n") - has_header


def test_no_header_and_names(saved):
    assert values(read_table(saved("a,b\nc,d\n"), header=False))["x1"] == ["b", "d"]
    assert TableFile(saved(",a,a\n0,5,6\n")).names == ["Unnamed: 0", "a", "a.1"]
    assert values(read_table(saved("city\nNew York\nOslo\nRome\n")))["city"][0] == "New York"


def test_encodings(saved):
    text = (DATA / "watermelon.csv").read_text("utf-8")
    assert read_table(saved(text.encode("gbk"))).equals(read_table(saved(text, "other.csv")))
    assert list(read_table(saved("é,b\nx,y\n".encode("cp850")), encoding="cp850")) == ["é", "b"]
    with pytest.raises(DataError, match="--encoding"):
        read_table(saved(text.encode("gbk")), encoding="utf-8")
    with pytest.raises(OptionError, match="no encoding 'rot13'"):
        read_table(saved(text), encoding="rot13")


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(PLAIN.encode())))
    table = TableFile("-")
    assert values(table.read()) == values(table.read()) == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n3,4\n5,6,7\n", "line 4: the row has 3 cells"),
        ("a,b,c\n1,2,3\n3,4,5\n5,6\n", "line 4: the row has 2 cells"),
        ('a,b\n1,x\n2,"y\n3,z\n', "line 3: a quote is never closed"),
        ("a,b\n" + "".join(f"{i}.5,x\n" for i in range(20)) + "1.O,x\n", "'a', row 20: '1.O'"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "not text"),
        (b"PK\x03\x04 cut short", "Excel workbook"),
        (b"PAR1\x15 cut short", "cannot be read .Parquet"),
        (b"\xd0\xcf\x11\xe0\xa1", "old or locked Excel"),
    ],
)
def test_bad_files(saved, content, message):
    with pytest.raises(DataError, match=message):
        read_table(saved(content))


def test_absent_files(tmp_path):
    with pytest.raises(DataError, match=r"absent\.csv: cannot be read"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(DataError, match="holds no Parquet"):
        read_table(tmp_path)


def test_excel_with_a_cover_sheet_a_title_and_a_margin(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet()
    for row in [["Melons"], [], list(EXPECTED), *zip(*EXPECTED.values(), strict=True)]:
        sheet.append([None, *row])
    book.save(tmp_path / "rows.xlsx")
    assert values(read_table(tmp_path / "rows.xlsx")) == EXPECTED


def test_parquet_keeps_its_types(tmp_path):
    columns = {
        "code": ["7", "NA", None],
        "price": [decimal.Decimal("0.1"), None, decimal.Decimal("2.3")],
        "day": [datetime.date(2024, 1, 2)] * 3,
        "kind": pd.Categorical(["a", "b", "a"]),
    }
    pd.DataFrame(columns, index=[5, 9, 2]).to_parquet(tmp_path / "rows")
    expected = columns | {"price": [0.1, None, 2.3], "kind": ["a", "b", "a"]}
    assert values(read_table(tmp_path / "rows")) == expected


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "x": random.normal(size=300),
            "count": [*range(299), np.nan],
            "code": ["7"] * 250 + ["007", "a,\nb"] * 25,
            "part": ["a"] * 100 + ["b c"] * 200,
        }
    )


@pytest.mark.parametrize("form", ["csv", "irregular", "parquet", "folder"])
def test_batches_add_up_to_the_table(tmp_path, small_batches, frame, form):
    path = tmp_path / "rows"
    if form in ("csv", "irregular"):
        text = frame.to_csv(index=False)
        path.write_text(text.replace(",a\n", ",a\n# seen\n", form == "irregular") + "End\n")
    else:
        frame.to_parquet(path, partition_cols=["part"] if form == "folder" else None)
    table, shares = TableFile(path), []
    table.progress = shares.append
    batches = list(table.batches(["code", "x", "count", "part"], {"code": ["7"]}))
    assert len(batches) > 5
    assert shares == sorted(shares) and shares[-1] == 1
    assert len({tuple(batch.dtypes) for batch in batches}) == 1
    assert values(pd.concat(batches)) == values(frame)
    assert list(pd.concat(batches).index) == list(range(300))
    assert sum(map(len, table.batches([]))) == 300
    assert table.row(250, known={"code": ["7"]})["code"].item() == "007"
    with pytest.raises(OptionError, match="from 0 to 299"):
        table.row(300, ["x"])


def test_a_bad_value_deep_in_a_file_is_named(saved, small_batches):
    table = TableFile(saved("a,b\n" + "1.5,x\n\n" * 900 + "oops,x\n"))
    with pytest.raises(DataError, match="column 'a', row 900: 'oops' is not a number"):
        list(table.batches(["a"]))
    assert sum(map(len, table.batches(["b"]))) == 901
    with pytest.raises(DataError, match="no column 'c'"):
        list(table.batches(["c"]))


@given(
    rows=st.lists(
        st.tuples(
            st.floats(allow_nan=False), st.text('ab色 ,;"\n|', max_size=5), st.integers(-9, 9)
        ),
        min_size=1,
        max_size=8,
    ),
    separator=st.sampled_from(",;\t|"),
)
def test_what_pandas_writes_is_read_back_exactly(tmp_path_factory, rows, separator):
    written = pd.DataFrame([(x, f"<{text}>", n) for x, text, n in rows], columns=["x", "t", "n"])
    path = tmp_path_factory.mktemp("tables") / "rows.csv"
    written.to_csv(path, sep=separator, index=False)
    assert values(read_table(path, quotes=True)) == values(written)


def test_find_column():
    names = ["Age", "age", "Class", "0"]
    found = [find_column(names, name) for name in ("age", " class", "0", "1", "-2")]
    assert found == ["age", "Class", "0", "age", "Class"]
    with pytest.raises(OptionError, match=r"no column 'AGE'\. Choose from 'Age'"):
        find_column(names, "AGE")


def test_identifiers():
    columns = {
        "n": [1, 2, 3, 4, 5],
        "编号": [4, 5, 8, 9, 11],
        "name": list("abcde"),
        "year": [2001, 2002, 2003, 2004, 2005],
        "size": [0.1, 0.2, 0.3, 0.4, 0.5],
        "kind": list("aabcd"),
    }
    assert identifier_columns(pd.DataFrame(columns)) == ["n", "编号", "name"]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("titanic.csv", {}),
        ("penguins.csv", {}),
        ("car.data", {}),
        ("tennis_target_in_middle.csv", {}),
        ("winequality-red.csv", {"sep": ";"}),
        ("watermelon3_gbk.csv", {"encoding": "gbk"}),
        ("watermelon3_bom_crlf.csv", {}),
        ("watermelon2alpha_missing.txt", {}),
        ("watermelon3alpha_spaces.txt", {"sep": " "}),
        ("lenses.txt", {"sep": "\t", "names": [f"x{i}" for i in range(5)]}),
        ("lihang_regression.txt", {"names": ["x0", "x1"]}),
    ],
)
def test_the_corpus_reads_as_in_pandas_told_how(corpus, name, options):
    path = corpus / "tables" / name
    told = pd.read_csv(path, **options)
    told = told.map(lambda cell: cell.strip() if isinstance(cell, str) else cell)
    pd.testing.assert_frame_equal(read_table(path), told, rtol=1e-14)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["950", "1.200", "2.400", "800"], "row 1: '1.200' may have decimals or"),
        (["", "9.5", "1,25", "3.5"], "row 2: '1,25' lacks the decimal mark"),
        (["5%", "7", "12%"], "row 1: '7' is not in %: the column mixes units"),
        (["$5", "€7", "£3"], r"row 1: '€7' is not in \$"),
        (["$5", "", "7%"], "row 2: '7%' is not in"),
    ],
)
def test_a_column_that_could_mean_two_things_is_refused(saved, cells, message):
    table = TableFile(saved("a;b\n" + "".join(f"{cell};x\n" for cell in cells)))
    for read in table.read, lambda: list(table.batches(["a"])):
        with pytest.raises(DataError, match=f"column 'a', {message}"):
            read()


@pytest.mark.parametrize("text", ["a,b\n1.200,x\n950,y\n", "a\tb\n1.200\t0,5\n950\t1,0\n"])
def test_a_point_marks_decimals_without_semicolons(saved, text):
    assert values(read_table(saved(text)))["a"] == [1.2, 950]


@pytest.mark.parametrize(("early", "late"), [("5%", "7"), ("7", "5%"), ("$5", "€5")])
def test_a_unit_holds_across_batches(saved, monkeypatch, early, late):
    monkeypatch.setattr(delimited, "BLOCK_LETTERS", 20)
    monkeypatch.setattr(tables, "TYPING_ROWS", 5)
    table = TableFile(saved("a,b\n" + f"{early},x\n" * 60 + f"{late},x\n" * 60))
    with pytest.raises(DataError, match=r"row 60: .* the column mixes units"):
        list(table.batches(["a"]))


def test_gaps_late_in_a_long_file_leave_its_text_whole(tmp_path):
    """Batches are slices of what Arrow parsed, which some of its versions mishandle."""
    words = ["NA" if at % 7 == 0 else f"w{at % 5}" for at in range(45_000)]
    (tmp_path / "t.csv").write_text("n,word\n" + "".join(f"1,{word}\n" for word in words))
    found = pd.concat(TableFile(tmp_path / "t.csv").batches()).word
    assert found.astype(object).fillna("NA").tolist() == words
