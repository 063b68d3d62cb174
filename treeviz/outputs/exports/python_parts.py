"""The fixed parts of an exported module."""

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
def number(value, also_missing=None, rounding=None, fill=math.nan):
    """A float. It is NaN, which fails every comparison, if the value is missing."""{}
    is_gap = value is None or value != value or not str(value).strip()
    value = math.nan if is_gap else float(value)
    value = fill if math.isnan(value) else value
    if also_missing and also_missing[0] <= value <= also_missing[1]:
        return math.nan
    return rounding(value) if rounding and math.isfinite(value) else value'''

OWN_UNIT = """
    value = getattr(value, "asm8", value)
    if type(value).__name__ in ("datetime64", "timedelta64"):  # scikit-learn counts their units
        value = value.astype("int64")"""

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

REFUSAL = """\
def no_branch(x, name):
    return ValueError(f"Column {name!r}: the model has no branch for {x[name]!r}.")"""

TREE_PREDICT = '''\
def predict(row):
    """The prediction for one row: a mapping from column name to value."""
    return tree(read(row)).prediction


def apply(row):
    """The id of the leaf that the row reaches."""
    return tree(read(row)).id'''

TREE_PROBA = '''\
def predict_proba(row):
    """The share of each of CLASSES."""
    return tree(read(row)).shares'''

ENSEMBLE_APPLY = '''\
def apply(row):
    """The id of the leaf that the row reaches in each tree."""
    x = read(row)
    return [tree(x).id for tree in TREES]'''

SUM = '''\
def predict_raw(row):
    """The score before the link: BASE plus what each tree adds, from its first column on."""
    x, raw = read(row), list(BASE)
    for tree, first in zip(TREES, FIRST_COLUMNS):
        for column, amount in enumerate(tree(x).values, first):
            raw[column] += amount
    return raw'''

MEDIAN = '''\
def predict_raw(row):
    """The weighted median of the trees' values."""
    x = read(row)
    values, weights = zip(*sorted(zip([tree(x).values for tree in TREES], WEIGHTS)))
    reached = list(itertools.accumulate(weights))
    return next(value for value, own in zip(values, reached) if own >= reached[-1] / 2)'''

ALONG = """\
def along(curve, x):
    for kind, numbers in curve:
        x = STEPS[kind](x, *numbers)
    return x"""

CALIBRATED = '''\
def predict_proba(row):
    """The mean of the folds' calibrated probabilities."""
    x, total = read(row), [0.0] * len(CLASSES)
    for start, stop, base, answers, curves, shares in FOLDS:
        raw = list(base)
        for tree, first in zip(TREES[start:stop], FIRST_COLUMNS[start:stop]):
            for column, amount in enumerate(tree(x).values, first):
                raw[column] += amount
        found = [along(*pair) for pair in zip(curves, answers(raw)[-len(curves) :])]
        total = [sum(pair) for pair in zip(total, shares(found))]
    return [share / len(FOLDS) for share in total]'''

SHARES = {
    "both": "return [1 - raw[0], raw[0]]",
    "normalised": "return [z / sum(raw) if sum(raw) else 1 / len(raw) for z in raw]",
}

BOX_COX = """\
def box_cox(x, power):
    if power * x <= -1:
        return math.nan if power * x < -1 else 0.0 if power > 0 else math.inf
    return math.exp(math.log1p(power * x) / power if power else x)"""

ISOTONIC = """\
def isotonic(x, *knots):
    xs, ys = knots[::2], knots[1::2]
    at = bisect.bisect(xs, x) - 1
    if not 0 <= at < len(xs) - 1:
        return ys[max(at, 0)]
    return (ys[at + 1] - ys[at]) / (xs[at + 1] - xs[at]) * (x - xs[at]) + ys[at]"""

# Each with the function that it needs.
STEPS = {
    "linear": ("lambda x, factor, offset: x * factor + offset", ""),
    "exp": ("math.exp", ""),
    "expm1": ("math.expm1", ""),
    "square": ("lambda x: x * x", ""),
    "sinh": ("math.sinh", ""),
    "sigmoid": ("lambda x: 1 / (1 + math.exp(min(-x, 700)))", ""),
    "log": ("lambda p, tiny: math.log(p + tiny)", ""),
    "logit": ("lambda p, tiny: math.log(p + tiny) - math.log(1 - p + tiny)", ""),
    "clip": ("lambda x, low, high: min(max(x, low), high)", ""),
    "box-cox": ("box_cox", BOX_COX),
    "yeo-johnson": (
        "lambda x, p: box_cox(x, p) - 1 if x >= 0 else 1 - box_cox(-x, 2 - p)",
        BOX_COX,
    ),
    "isotonic": ("isotonic", ISOTONIC),
}

LINKS = {
    "identity": "return raw",
    "sigmoid": "return [math.exp(min(z, 0)) / (1 + math.exp(-abs(z))) for z in raw]",
    "softmax": "powers = [math.exp(z - max(raw)) for z in raw]\n"
    "    return [power / sum(powers) for power in powers]",
    "exp": "return [math.exp(z) for z in raw]",
    "softplus": "return [max(z, 0) + math.log1p(math.exp(-abs(z))) for z in raw]",
    "signed square": "return [z * abs(z) for z in raw]",
    "step": "return [float(z > 0) for z in raw]",
    "sort": "return sorted(raw)",
    "isolation": "return [-(2**-z) for z in raw]",
}
