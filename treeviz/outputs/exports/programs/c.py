"""A model as one file of C99 that allocates nothing.

``$`` stands for the model's name until the very end, so that two models fit into one program.
"""

import re
import unicodedata
from collections.abc import Sequence
from typing import ClassVar

from treeviz.errors import OptionError, OutputError
from treeviz.model import Feature, Model
from treeviz.model.conditions import Members
from treeviz.model.labels import Label
from treeviz.outputs.exports.code import column_name, listing
from treeviz.outputs.exports.programs import writer
from treeviz.outputs.exports.programs.arithmetic import Entry

FILE = """\
// Written by treeviz. C99 that allocates nothing and keeps no state. Link with -lm.
//
//     #include "{name}.c"
//
//     $row row = {{
{example}
//     }};
//     {answer};
//     if ($predict(&row, {pointer}) == 0) {use};
//
// Set every field: a missing number is NAN, and missing text is NULL. Text is UTF-8.
// To compile this file by itself, define {upper}_DECLARATIONS_ONLY before each #include of it.
// {exactness}

#ifndef {upper}_DECLARED
#define {upper}_DECLARED
#include <math.h>
#include <string.h>
#ifdef __cplusplus
extern "C" {{
#endif

typedef struct {{
{row}
}} $row;

// Each function fills out and returns 0, or returns -1 if the model has no branch for the row.
{declarations}

#ifdef __cplusplus
}}
#endif
#endif

#ifndef {upper}_DECLARATIONS_ONLY
#include <float.h>
#if DBL_MANT_DIG != 53 || FLT_EVAL_METHOD == 2 || __FINITE_MATH_ONLY__
#error "The model needs 64-bit doubles with NaN: no -ffast-math, and -mfpmath=sse on 32-bit x86."
#endif

// A row as the trees test it. A category is its place in its table, or past the end: unseen, missing.
typedef struct {{
{values}
}} $values;
typedef struct {{ long id; {leaf}; }} $leaf;
{code}
#endif
"""
READ = "static $values $read(const $row *row) {{\n    $values x = {{0}};\n{}    return x;\n}}"
CODE = """\
static int ${name}({kind}value, {kind}const *known, int count, int gap) {{
    if ({is_gap}) return gap;
    for (int at = 0; at < count; at++) {{
        if ({is_equal}) return at;
    }}
    return count;
}}"""
TEXT, NUMBER = "const char *", "double "
# Keywords of C and C++, and macros that compilers and the standard headers define in lower case.
RESERVED = """alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl
complex concept const const_cast consteval constexpr constinit continue decltype default delete do
double dynamic_cast else enum errno explicit export extern false far float for friend goto i386 if
imaginary inline int interface linux long math_errhandling mips mutable namespace near new noexcept
noreturn not not_eq nullptr operator or or_eq pascal private protected public refused register
requires restrict return short signed sizeof small sparc static static_assert static_cast stderr
stdin stdout struct sun switch template this thread_local throw true try typedef typeid typename
typeof union unix unsigned using virtual void volatile wchar_t while xor xor_eq"""


class CWriter(writer.Writer):
    NAME = "C"
    RULES = (
        (r"(let double \w+\[\d+\])", r"\1 = {0}"),
        *writer.BRACES,
        (r"\b(min|max|abs)\(", r"f\1("),
        ("^def ", "static "),
        ("let ", ""),
        (r"\bnan\b", "NAN"),
        (r"\binf\b", "INFINITY"),
    )
    TREE, TABLE = "static $leaf ${}($values *x) {{", "static {kind} const ${name}[] = {items};"
    LEAF, REFUSE = "return ($leaf){{{}, {}}};", "return $no_branch(x);"
    VALUE, LIST, TRUTH, IS_MISSING = "x->{}", "{{{}}}", ("0", "1"), ("isnan({})", "!isnan({})")
    HELPERS: ClassVar = {
        "text_code": CODE.format(
            name="text_code",
            kind=TEXT,
            is_gap="!value",
            is_equal="known[at] && !strcmp(value, known[at])",
        ),
        "number_code": CODE.format(
            name="number_code", kind=NUMBER, is_gap="isnan(value)", is_equal="value == known[at]"
        ),
        "among": "static int $among(int code, const char *bits) {\n"
        "    return ((unsigned char)bits[code / 8] >> code % 8) & 1;\n}",
        "no_branch": "static $leaf $no_branch($values *x) {\n"
        "    x->refused = 1;\n    return ($leaf){.id = -1};\n}",
    }

    def __init__(self, model: Model, name: str) -> None:
        if not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", str(name)):
            raise OptionError(
                f"name is {name!r}, which cannot begin a name in C. Use a letter from a to z, "
                "then such letters, digits or underscores."
            )
        self._name = name
        super().__init__(model)
        # Two features share a field of the row if they read one column in the same way.
        fields: dict[tuple[str, str], str] = {}
        self._fields = {
            index: fields.setdefault((column_name(own), _kind(own)), self.keys[index])
            for index, own in self.features.items()
        }
        self._shown = {at: self._labels(own, True) for at, own in self.features.items()}

    def keys_of(self, features: dict[int, Feature]) -> dict[int, str]:
        keys, taken = {}, set(RESERVED.split())
        for index, feature in features.items():
            place = index if feature.column is None else feature.column
            name = identifier(column_name(feature), f"column_{place}")
            while name in taken:
                name += "_"
            taken.add(name)
            keys[index] = name
        return keys

    def literal(self, label: Label) -> str:
        return _string(writer.text_of(label))

    def categories(self, feature: Feature) -> list[str]:
        if _kind(feature) == TEXT:
            super().categories(feature)
            if any("\0" in writer.text_of(own) for own in feature.categories or ()):
                raise OutputError(
                    f"Column {column_name(feature)!r} has a category with a NUL character, at "
                    "which text ends in C. Rename the category, or export another language."
                )
        return self._labels(feature, False)

    def _labels(self, feature: Feature, in_comment: bool) -> list[str]:
        labels = feature.categories or ()
        if _kind(feature) == TEXT:
            return [
                "NULL" if own is None else _string(writer.text_of(own), in_comment)
                for own in labels
            ]
        return [
            self.number(float(own)) if isinstance(own, int | float) else "NAN" for own in labels
        ]

    def call(self, name: str, *arguments: object) -> str:
        return "$" + super().call(name, *arguments)

    def cell(self, index: int, is_number: bool) -> str:
        return f"row->{self._fields[index]}"

    def rounded(self, value: str, rounding: str) -> str:
        return f"{rounding}({value})"

    def coded(self, index: int, value: str, table: str) -> str:
        labels, feature = self.labels[index], self.features[index]
        is_text, known = _kind(feature) == TEXT, feature.categories or ()
        self.add_table(_kind(feature).strip(), table, labels or ["0"])
        gap = known.index(None) if None in known else len(known) + 1
        return self.call(
            "text_code" if is_text else "number_code", value, f"${table}", len(known), gap
        )

    def among(self, value: str, test: Members) -> str:
        feature, shown = self.features[test.feature], [*self._shown[test.feature], "", "missing"]
        known, codes = feature.categories or (), list(listing(test, feature))
        if None not in known:
            codes += [len(known) + 1] * (test.missing != test.unseen)
        elif feature.has_missing and test.missing != (known.index(None) in test.codes):
            raise OutputError(
                f"Column {column_name(feature)!r}: the model tells None from NaN, and C has one "
                "kind of gap. Fit it with one of them for every gap, or export another language."
            )
        if not codes:
            return self.TRUTH[test.unseen]
        names = f"/* {', '.join(shown[code] for code in codes)} */"
        if len(codes) == 1:
            return f"{value} {'!=' if test.unseen else '=='} {codes[0]} {names}"
        bits = sum(1 << code for code in codes).to_bytes((len(known) + 9) // 8, "little")
        text = '"\\x' + bits.hex(" ").replace(" ", "\\x") + '"'
        return f"{'!' * test.unseen}{self.call('among', value, text)} {names}"

    def answers(self, classes: Sequence[Label]) -> list[str]:
        return [
            f"{at} /* {_string(writer.text_of(own), True)} */" for at, own in enumerate(classes)
        ]

    def by_target(self, parts: Sequence[Sequence[str]]) -> str:
        return self.listed(item for own in parts for item in own)

    def sample(self, index: int) -> tuple[str, str]:
        field, blank = self._fields[index], '""' if _kind(self.features[index]) == TEXT else "0.0"
        return (
            field,
            f".{field} = {next((own for own in self._shown[index] if own != 'NULL'), blank)},",
        )

    def entry(self, entry: Entry) -> str:
        start = f"{_signature(entry)} {{\n    $values values = $read(row), *x = &values;\n"
        copy = f"memcpy(out, &leaf.{entry.result}, sizeof leaf.{entry.result});"
        body = self.body(entry) if entry.steps else f"    $leaf leaf = $tree(x);\n    {copy}"
        return f"{start}{body}\n    return x->refused ? -1 : 0;\n}}"

    def file(self, entries: list[Entry], read: dict[str, str], *parts: list[str]) -> str:
        tables, public, helpers, trees = parts
        first, is_single = entries[0], entries[0].size == 1
        declarations = [f"{_signature(own)};  // {writer.PURPOSES[own.name]}" for own in entries]
        for name, labels in self.classes().items():
            size = f"[{len(labels)}]" * (not is_single) + f"[{max(map(len, labels))}]"
            lists, array = (
                [self.listed(own) for own in labels],
                f"{TEXT}const ${name.lower()}{size}",
            )
            declarations.append(f"extern {array};  // A predicted class is a place in this.")
            tables.append(f"{array} = {lists[0] if is_single else self.listed(lists)};")
        leaf = [
            f"{own.kind} {own.result}" + f"[{own.size}]" * (own.size > 1 or own is not first)
            for own in entries[:-1]
        ]
        if first.steps:
            leaf = [f"double values[{self.leaf_width}]"]
            tables.insert(0, "typedef $leaf (*$tree)($values *);")
        row = {}
        for index, feature in self.features.items():
            notes = _string(column_name(feature), True), writer.unit_of(self.model, index)
            field = f"{_kind(feature)}{self._fields[index]}"
            row[field] = f"    {field};  // {', '.join(filter(None, notes))}"
        kinds = ["double" if own.categories is None else "int" for own in self.features.values()]
        values = [*zip(kinds, read, strict=True), ("int", "refused")]
        reader = READ.format("".join(f"    x.{key} = {own};\n" for key, own in read.items()))
        # The trees call only the language's own helpers, and the arithmetic calls the trees.
        own = len(self.needed & self.HELPERS.keys())
        code = ["\n".join(tables), *helpers[:own], *trees, *helpers[own:], reader, *public]
        answer = "answer" if is_single else "answer[0]"
        shown = f"puts($classes{'[0]' * (not is_single)}[{answer}])"
        text = FILE.format(
            name=self._name,
            upper=self._name.upper(),
            example="\n".join(f"//         {line}" for line in self.example("// ") or ["0"]),
            answer=f"{first.kind} answer" + f"[{first.size}]" * (not is_single),
            pointer="&" * is_single + "answer",
            use=shown if self.model.is_classifier else f'printf("%g\\n", {answer})',
            exactness=writer.EXACTNESS,
            row="\n".join(row.values()) or "    char unused;",
            declarations="\n".join(declarations),
            values="\n".join(f"    {kind} {key};" for kind, key in values),
            leaf="; ".join(leaf),
            code="\n\n".join(code),
        )
        return text.replace("$", f"{self._name}_").replace("\0", "$")


def identifier(name: str, otherwise: str) -> str:
    """A name in C that recalls this one. Lower case keeps it apart from macros."""
    plain = unicodedata.normalize("NFKD", name.casefold()).encode("ascii", "ignore").decode()
    plain = "_".join(re.findall("[a-z0-9]+", plain))[:48]
    if not re.search("[a-z]", plain):
        return otherwise
    return plain if plain[0].isalpha() else f"n{plain}"


def _kind(feature: Feature) -> str:
    """The type of its field in a row. A double cannot tell very large whole numbers apart."""
    labels = (own for own in feature.categories or () if own is not None)
    fit = (isinstance(own, float) or (isinstance(own, int) and abs(own) <= 2**53) for own in labels)
    return NUMBER if writer.is_number(feature) or all(fit) else TEXT


def _signature(entry: Entry) -> str:
    out = "*out" if entry.size == 1 else f"out[{entry.size}]"
    return f"int ${entry.name}(const $row *row, {entry.kind} {out})"


def _string(text: str, in_comment: bool = False) -> str:
    """It can end no comment and hold no trigraph. NUL stands for a dollar sign until the end."""

    def escaped(found: re.Match[str]) -> str:
        if found[0] in '"\\?':
            return "\\" + found[0]
        if in_comment and not found[0].isascii() and found[0].isprintable():
            return found[0]
        return "".join(f"\\{byte:03o}" for byte in found[0].encode("utf-8", "surrogatepass"))

    text = re.sub(r'[^ -~]|["\\]|(?<=\?)\?|(?<=/)\*|\*(?=/)', escaped, text)
    return '"' + text.replace("$", "\0") + '"'
