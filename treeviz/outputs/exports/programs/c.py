"""A model as one file of C99 that allocates nothing.

``$`` stands for the model's name until the very end, so that two models fit into one program.
"""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from treeviz.errors import OptionError, OutputError
from treeviz.model import Feature, Model
from treeviz.model.conditions import Members
from treeviz.model.labels import Label
from treeviz.outputs.exports.code import column_name, listing
from treeviz.outputs.exports.programs.arithmetic import Entry
from treeviz.outputs.exports.programs.writer import BRACES, PURPOSES, Writer, is_number, text_of

FILE = """\
// Written by treeviz. C99 that allocates nothing and keeps no state. Link with -lm.
//
//     #include "{name}.c"
//
//     $row row = {{{example}
//     }};
//     {answer};
//     if ($predict(&row, {pointer}) == 0) {use};
//
// Set every field: a missing number is NAN, and missing text is NULL. Text is UTF-8.
// To compile this file by itself, define {upper}_DECLARATIONS_ONLY before each #include of it.
// A long threshold is the exact point at which the model's answer changes.

#ifndef {upper}_DECLARED
#define {upper}_DECLARED
#include <math.h>
#include <string.h>

typedef struct {{
{row}
}} $row;

// Each function fills out and returns 0, or returns -1 if the model has no branch for the row.
{declarations}
#endif

#ifndef {upper}_DECLARATIONS_ONLY
#include <float.h>
#if DBL_MANT_DIG != 53 || FLT_EVAL_METHOD == 2 || __FINITE_MATH_ONLY__
#error "The model needs 64-bit doubles with NaN: no -ffast-math, and -mfpmath=sse on 32-bit x86."
#endif

// A row as the trees test it. A category is a place in its table; then come unseen and missing.
typedef struct {{
{values}    int refused;
}} $values;
typedef struct {{ long id; {leaf}}} $leaf;
typedef $leaf (*$member)($values *);
{tables}{helpers}{trees}{arithmetic}

static $values $read(const $row *row) {{
    $values x = {{0}};
{read}    return x;
}}{public}
#endif
"""
CODE = """\
static int ${0}_code({1}value, {1}const *known, int count, int gap) {{
    int at = 0;
    if ({2}) return gap;
    while (at < count && {3}) at++;
    return at;
}}"""
TEXT, NUMBER = "const char *", "double "
HELPERS = {
    "text_code": CODE.format("text", TEXT, "!value", "(at == gap || strcmp(value, known[at]))"),
    "number_code": CODE.format("number", NUMBER, "isnan(value)", "value != known[at]"),
    "among": "static int $among(int code, const char *bits) {\n"
    "    return ((unsigned char)bits[code / 8] >> code % 8) & 1;\n}",
    "no_branch": "static $leaf $no_branch($values *x) {\n"
    "    x->refused = 1;\n    return ($leaf){.id = -1};\n}",
}
START = "{head} {{\n    $values given = $read(row), *x = &given;\n"
COPY = "    $leaf leaf = $tree(x);\n    memcpy(out, &leaf.{result}, sizeof leaf.{result});"
END = "\n    return x->refused ? -1 : 0;\n}}"
# Keywords of C and C++, and what compilers and the standard headers define in lower case.
RESERVED = """alignas alignof and and_eq asm auto bitand bitor bool break case catch char class
compl complex concept const const_cast consteval constexpr constinit continue decltype default
delete do double dynamic_cast else enum errno explicit export extern false far float for friend goto
i386 if imaginary inline int interface linux long math_errhandling mips mutable namespace near new
noexcept noreturn not not_eq nullptr operator or or_eq private protected public refused register
requires restrict return short signed sizeof small static static_assert static_cast stderr stdin
stdout struct sun switch template this thread_local throw true try typedef typeid typename typeof
union unix unsigned using virtual void volatile wchar_t while xor xor_eq"""


class CWriter(Writer):
    RULES = (
        (r"(let double \w+\[\d+\])", r"\1 = {0}"),
        *BRACES,
        (r"\b(min|max|abs)\(", r"f\1("),
        ("^def ", "static "),
        ("let ", ""),
        (r"\bnan\b", "NAN"),
        (r"\binf\b", "INFINITY"),
    )
    ENTRY, HELPERS = (START + COPY + END, START + "{body}" + END), HELPERS
    TREE, TABLE = "static $leaf ${}($values *x) {{", "static {kind} const ${name}[] = {items};"
    LEAF, REFUSE = "return ($leaf){{{}, {}}};", "return $no_branch(x);"
    VALUE, READ, LIST, OWN = "x->{}", "    x.{} = {};\n", "{{{}}}", "$"
    TRUTH, IS_MISSING = ("0", "1"), ("isnan({})", "!isnan({})")

    def __init__(self, model: Model, name: str) -> None:
        if not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", str(name)):
            raise OptionError(
                f"name is {name!r}, which cannot begin a name in C. Use a letter from a to z, "
                "then such letters, digits or underscores."
            )
        super().__init__(model)
        self._name, self._arrays = name, list[str]()
        # Two features share a field of the row if they read one column in the same way.
        places = {at: (column_name(own), _kind(own)) for at, own in self.features.items()}
        first = {place: self.keys[at] for at, place in reversed(places.items())}
        self._fields = {at: first[place] for at, place in places.items()}

    def keys_for(self, index: int) -> Iterator[str]:
        feature = self.features[index]
        place = index if feature.column is None else feature.column
        name = identifier(column_name(feature)) or f"column_{place}"
        yield name + "_" * (name in RESERVED.split())
        yield from (f"{name}_{n}" for n in itertools.count(2))

    def literal(self, label: Label) -> str:
        """It can end no comment and hold no trigraph. NUL stands for ``$`` until the end."""
        text = re.sub(r'["\\]|(?<=\?)\?', r"\\\g<0>", text_of(label))
        text = "".join(own if own.isprintable() else _octal(own) for own in text)
        text = re.sub(r"(?<=/)\*|\*(?=/)", r"\\052", text).replace("$", "\0")
        return "NULL" if label is None else f'"{text}"'

    def categories(self, feature: Feature) -> list[str]:
        known = feature.categories or ()
        if _kind(feature) == NUMBER:
            return [self.number(float(n)) if isinstance(n, int | float) else "NAN" for n in known]
        if any("\0" in text_of(own) for own in known):
            raise OutputError(
                f"Column {column_name(feature)!r} has a category with a NUL character, at which "
                "text ends in C. Rename the category, or export another language."
            )
        return super().categories(feature)

    def cell(self, index: int) -> str:
        return f"row->{self._fields[index]}"

    def coded(self, index: int, value: str, *options: str) -> str:
        kind, known = _kind(self.features[index]), self.features[index].categories or ()
        self.tables.append(
            self.table(kind.strip(), f"CATEGORIES_{index}", self.labels[index] or ["0"])
        )
        gap = known.index(None) if None in known else len(known) + 1
        name = "text_code" if kind == TEXT else "number_code"
        return self.call(name, value, f"$CATEGORIES_{index}", len(known), gap)

    def among(self, value: str, test: Members) -> str:
        feature, shown = self.features[test.feature], [*self.labels[test.feature], "", "missing"]
        known, codes = feature.categories or (), list(listing(test, feature))
        if None not in known:
            codes += [len(known) + 1] * (test.missing != test.unseen)
        elif feature.has_missing and test.missing != (known.index(None) in test.codes):
            raise OutputError(
                f"Column {column_name(feature)!r}: the model tells None from NaN, and C has one "
                "kind of gap. Fit it with one of them for every gap, or export another language."
            )
        names = f"/* {', '.join(shown[code] for code in codes)} */"
        if len(codes) < 2:
            sign = "!=" if test.unseen else "=="
            return f"{value} {sign} {codes[0]} {names}" if codes else self.TRUTH[test.unseen]
        bits = sum(1 << code for code in codes).to_bytes((len(shown) + 7) // 8, "little")
        text = '"\\x' + bits.hex(" ").replace(" ", "\\x") + '"'
        return f"{'!' * test.unseen}{self.call('among', value, text)} {names}"

    def answer(self, position: int, label: Label) -> str:
        return f"{position} /* {self.literal(label)} */"

    def by_target(self, parts: Iterable[Iterable[str]]) -> str:
        return self.listed(item for own in parts for item in own)

    def exported(self, name: str, labels: Sequence[Sequence[Label]]) -> str:
        lists = [self.listed(self.literal(text_of(label)) for label in own) for own in labels]
        size = f"[{len(lists)}]" * (len(lists) > 1) + f"[{max(map(len, labels))}]"
        self._arrays.append(f"{TEXT}const ${name.lower()}{size}")
        return f"{self._arrays[-1]} = {self.listed(lists) if lists[1:] else lists[0]};"

    def sample(self, index: int) -> tuple[str, str]:
        field = self._fields[index]
        return field, f".{field} = {[*self.labels[index], 0.0][0]},{self._comment(index)}"

    def _comment(self, index: int) -> str:
        feature = self.features[index]
        is_coded = feature.categories is not None and _kind(feature) == NUMBER
        note = "a category, as a number" if is_coded else self.unit(index)
        return f"  // {self.literal(column_name(feature))}" + f", {note}" * bool(note)

    def head(self, entry: Entry) -> str:
        out = "*out" if entry.size == 1 else f"out[{entry.size}]"
        return f"int ${entry.name}(const $row *row, {entry.kind} {out})"

    def file(self, entries: list[Entry], **parts: str) -> str:
        first, row, values = entries[0], {}, ""
        for index, feature in self.features.items():
            field, kind = self._fields[index], "double" if feature.categories is None else "int"
            row[field] = f"    {_kind(feature)}{field};{self._comment(index)}"
            values += f"    {kind} {self.keys[index]};\n"
        size = f"[{first.size}]" * (first.size > 1)
        leaf = f"{first.kind} prediction{size}; "
        leaf += "".join(f"double shares[{own.size}]; " for own in entries if own.result == "shares")
        if first.steps:
            leaf = f"double values[{max(tree.value.shape[1] for tree in self.model.trees)}]; "
        at = "[0]" * bool(size)
        use = f"puts($classes{at}[answer{at}])" if self._arrays else f'printf("%g\\n", answer{at})'
        declarations = [f"{self.head(own)};  // {PURPOSES[own.name]}" for own in entries]
        declarations += (
            f"extern {own};  // predict gives a place in this." for own in self._arrays
        )
        # Strings are ASCII, so that their bytes depend on neither the editor nor the compiler.
        parts["tables"] = re.sub("[^\0-~]", lambda found: _octal(found[0]), parts["tables"][:-1])
        parts["example"] = parts["example"] or "0"
        text = FILE.format(
            **parts,
            name=self._name,
            upper=self._name.upper(),
            answer=f"{first.kind} answer{size}",
            pointer="answer" if size else "&answer",
            use=use,
            row="\n".join(row.values()) or "    char unused;",
            declarations="\n".join(declarations),
            values=values,
            leaf=leaf,
        )
        return text.replace("$", f"{self._name}_").replace("\0", "$")


def identifier(name: str) -> str:
    """A name in C that recalls this one, if any does. Lower case keeps it apart from macros."""
    plain = unicodedata.normalize("NFKD", name.casefold()).encode("ascii", "ignore").decode()
    plain = "_".join(re.findall("[a-z0-9]+", plain))[:48]
    return "n" * plain[0].isdigit() + plain if re.search("[a-z]", plain) else ""


def _kind(feature: Feature) -> str:
    """The type of its field in a row. A double cannot tell very large whole numbers apart."""
    known = [own for own in feature.categories or () if own is not None]
    fit = all(isinstance(n, float) or (isinstance(n, int) and abs(n) <= 2**53) for n in known)
    return NUMBER if is_number(feature) or (fit and feature.categories != (None,)) else TEXT


def _octal(character: str) -> str:
    return "".join(f"\\{byte:03o}" for byte in character.encode("utf-8", "surrogatepass"))
