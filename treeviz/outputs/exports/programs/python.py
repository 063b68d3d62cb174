"""A model as a Python module that needs only the standard library."""

import datetime

from treeviz.model import Model
from treeviz.model.labels import Label
from treeviz.outputs.exports.code import clock_of, column_name
from treeviz.outputs.exports.programs.arithmetic import Entry
from treeviz.outputs.exports.programs.writer import UNTYPED, Writer, is_number

FILE = '''\
"""Written by treeviz. A row maps column names to values:

    predict({{{example}
    }})

None and NaN are missing values, except where read says otherwise. A long threshold is the
exact point at which the model's answer changes, once its own rounding is allowed for.
"""

{imports}from collections import namedtuple

{tables}Leaf = namedtuple("Leaf", "{fields}"){public}


def read(row):
    """The values that the model tests."""
    return {{
{read}    }}{helpers}{arithmetic}{trees}
'''
IMPORTS = {"datetime": "datetime.", "enum": "enum.Enum", "math": "", "re": "re.match"}  # by a sign
OWN_UNIT = """
    value = getattr(value, "asm8", value)
    if type(value).__name__ in ("datetime64", "timedelta64"):  # scikit-learn counts their units
        value = value.astype("int64")"""

CELL = '''\
def cell(row, name, required=True):
    """The row's value in a column. Case and spaces may differ."""
    keys = [name] if name in row else [key for key in row.keys() if plain(key) == plain(name)]
    if len(keys) != 1 and required:
        raise KeyError(f"The row has no column {name!r}, which the model reads.")
    value = row[keys[0]] if len(keys) == 1 else math.nan
    return math.nan if type(value).__name__ == "NAType" else value


def plain(name):
    name = " ".join(map(str, name)) if isinstance(name, tuple) else name
    return str(name).strip().casefold().replace(" ", "_")'''

NUMBER = '''\
def number(value):
    """A float. It is NaN, which fails every comparison, if the value is missing."""{}
    is_gap = value is None or value != value or not str(value).strip()
    return math.nan if is_gap else float(value)'''

COUNT = '''\
def count(value, microseconds=1, parts=1, months=0, nat=-(2.0**63)):
    """A date or duration as the model counts it. Any other value stays as it is.

    One count is so many microseconds, divided into parts, or else so many months.
    """
    value = getattr(value, "asm8", value)
    if type(value).__name__ in ("datetime64", "timedelta64"):
        value = nat if value != value else value.astype(value.dtype.char + "8[us]").item()
    if isinstance(value, datetime.date) or re.match(r"\\s*\\d{4}-\\d\\d-", str(value)):
        value = datetime.datetime.fromisoformat(str(value).strip())
        value = value.replace(tzinfo=None) - (value.utcoffset() or datetime.timedelta())
        if months:
            return (12 * (value.year - 1970) + value.month - 1) // months
        value -= datetime.datetime(1970, 1, 1)
    if isinstance(value, datetime.timedelta):
        return value // datetime.timedelta(microseconds=1) * parts // microseconds
    return value'''

CATEGORY = '''\
MISSING = math.nan


def category(value, known, none=MISSING):
    """The known category that the value is or spells, MISSING, or else the value itself."""
    if value is None or value != value:
        return none if value is None else MISSING
    value = getattr(value, "asm8", value)  # pandas's dates and durations, as NumPy's
    if hasattr(value, "dtype"):
        is_time = value.dtype.kind in "Mm"
        value = (value.astype(value.dtype.char + "8[us]") if is_time else value).item()
    if value in known:
        return known[known.index(value)]
    spelt = spelling(value.name if isinstance(value, enum.Enum) else value)
    return next((each for each in known if each is not None and spelling(each) == spelt), value)


def spelling(value):
    """CSV and JSON turn 1, True and dates into text, so those are compared as they are written."""
    if getattr(value, "tzinfo", None):
        value = value.replace(tzinfo=None) - value.utcoffset()
    text = value.decode("utf-8", "replace") if isinstance(value, bytes) else str(value)
    text = text.removesuffix(" 00:00:00")
    whole = {"true": "1", "false": "0"}.get(text.lower(), text.removesuffix(".0"))
    return whole if whole.removeprefix("-").isdecimal() else text'''

SORT = """\
def sort(values, weights, count):
    values[:], weights[:] = zip(*sorted(zip(values, weights)))"""

NO_BRANCH = """\
def no_branch(x, name):
    return ValueError(f"Column {name!r}: the model has no branch for {x[name]!r}.")"""


class PythonWriter(Writer):
    RULES = (
        (r"let double (\w+)\[(\d+)\]", r"\1 = [0.0] * \2"),
        (r"let |(?<=range\()0, ", ""),
        (r"\b(exp|expm1|log|log1p|sinh|pow|floor|trunc|isnan|nan|inf)\b", r"math.\1"),
        UNTYPED,
    )
    ENTRY = (
        'def {head}(row):\n    """{purpose}"""\n    return tree(read(row)).{result}',
        'def {head}(row):\n    """{purpose}"""\n    x, out = read(row), [0] * {size}\n'
        "{body}\n    return {result}",
    )
    FILE, TREE, TABLE = FILE, "def {}(x):", "{name} = {items}"
    COMMENT, MARGIN, BETWEEN = "# ", " " * 8, "\n\n\n"
    OPEN, GUARDED, LAST = "{0}if {1}:", "{0}if {1}:\n{0}    {2}", "{0}    {1}"
    LEAF, REFUSE = "return Leaf({}, {})", "raise no_branch(x, {})"
    AND = " and "
    OR, TRUTH, IS_MISSING = " or ", ("False", "True"), ("math.isnan({})", "not math.isnan({})")
    EQUAL, AMONG = ("{} == {}", "{} != {}"), ("{} in {{{}}}", "{} not in {{{}}}")

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.HELPERS = {"cell": CELL, "number": NUMBER.format(OWN_UNIT * model.schema.counts_time)}
        self.HELPERS |= {"count": COUNT, "category": CATEGORY, "no_branch": NO_BRANCH, "sort": SORT}

    def literal(self, label: Label) -> str:
        if isinstance(label, tuple):
            return f"({', '.join(map(self.literal, label))}{',' * (len(label) == 1)})"
        if isinstance(label, float):
            return self.number(float(label))
        if isinstance(label, datetime.date):
            kind = "datetime" if isinstance(label, datetime.datetime) else "date"
            return f"datetime.{kind}.fromisoformat({label.isoformat()!r})"
        return repr(str(label) if isinstance(label, str) else label)

    def cell(self, index: int) -> str:
        feature, options = self.features[index], ["required=False"] * (index in self.optional)
        value = self.call("cell", "row", self.literal(column_name(feature)), *options)
        if clock := clock_of(self.model, index):
            unit = [f"months={clock.months}"] if clock.months else clock.ratio
            value = self.call("count", value, *unit, *["nat=math.nan"] * bool(feature.clock))
        return self.call("number", value) if is_number(feature) else value

    def coded(self, index: int, value: str, *options: str) -> str:
        return super().coded(index, value, *["none=None"] * (None in self.features[index].codes))

    def file(self, entries: list[Entry], **parts: str) -> str:
        code = parts["tables"] + parts["helpers"]
        used = (name for name, sign in IMPORTS.items() if sign in code)
        parts["imports"] = "".join(f"import {name}\n" for name in used)
        parts["example"] = parts["example"].replace("\\", "\\\\").replace('"', '\\"')
        return super().file(entries, **parts)
