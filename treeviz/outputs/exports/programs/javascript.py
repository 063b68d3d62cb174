"""A model as an ES module that imports nothing."""

import json
import re
from typing import ClassVar

from treeviz.model.labels import Label
from treeviz.outputs.exports.code import clock_of, column_name
from treeviz.outputs.exports.programs import writer
from treeviz.outputs.exports.programs.arithmetic import Entry

FILE = """\
// Written by treeviz. A row maps column names to values:
//
//     import {{ predict }} from "./{name}";
//     predict({{
{example}
//     }});
//
// null, undefined and NaN are missing values, except where read says otherwise.
// {exactness}

{code}
"""
READ = (
    "/** The values that the model tests. */\nfunction read(row) {{\n    return {{\n{}    }};\n}}"
)

CELL = """\
/** The row's value in a column. Case and spaces may differ. */
function cell(row, name, required = true) {
    if (Object.hasOwn(row, name)) return row[name];
    const plain = (key) => key.trim().toLowerCase().replaceAll(" ", "_");
    const keys = Object.keys(row).filter((key) => plain(key) === plain(name));
    if (keys.length === 1) return row[keys[0]];
    if (required) throw new TypeError(`The row has no column "${name}", which the model reads.`);
    return NaN;
}"""

NUMBER = r"""/** It is NaN, which fails every comparison, if the value is missing. */
function number(value, name) {
    if (["number", "bigint", "boolean"].includes(typeof value)) return Number(value);
    const text = typeof value === "string" ? value.trim() : (value ?? "");
    if (typeof text === "string") {
        if (/^([+-]?nan)?$/i.test(text)) return NaN;
        if (/^[+-]?inf(inity)?$/i.test(text)) return text[0] === "-" ? -Infinity : Infinity;
        if (/^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text)) return Number(text);
    }
    throw new TypeError(`Column "${name}": ${value} is not a number, and the model needs one.`);
}"""

COUNT = r"""/** A Date or ISO text as the model counts it. Any other value stays as it is.
 * One count is so many microseconds, divided into parts, or else so many months. */
function count(value, microseconds, parts, months) {
    const iso = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?)(?:\.(\d+))?(Z|[+-]\d\d:\d\d)?)?$/;
    const text = value instanceof Date ? value.toJSON() : value;
    const found = typeof text === "string" && iso.exec(text.trim());
    if (!found) return value;
    const [, day, time = "00:00", fraction = "", zone = "Z"] = found;
    const date = new Date(`${day}T${time}${zone}`);
    if (!date.toJSON() || !new Date(day).toJSON().startsWith(day)) return value;
    if (months) return Math.floor((12 * (date.getUTCFullYear() - 1970) + date.getUTCMonth()) / months);
    const passed = (BigInt(+date) * 1000n + BigInt(fraction.padEnd(6, "0").slice(0, 6))) * parts;
    return passed / microseconds - (passed % microseconds < 0n ? 1n : 0n);
}"""

CATEGORY = r"""/** The known category that the value is or spells, MISSING, or else the value itself. */
function category(value, known) {
    if (value === null || value === undefined) return known.includes(null) ? null : MISSING;
    if (Number.isNaN(value) || known.includes(value)) return value;
    const spelt = spelling(value);
    return known.find((each) => each !== null && spelling(each) === spelt) ?? value;
}

/** CSV and JSON turn 1, true and dates into text, so those are compared as they are written. */
function spelling(value) {
    let text = value instanceof Date ? value.toISOString() : String(value);
    if (value instanceof Date) text = text.replace("T", " ").replace(".000Z", "").replace("Z", "000");
    text = text.replace(/ 00:00:00$/, "").replace(/^(-?\d+)\.0$/, "$1");
    return text.replace(/^true$/i, "1").replace(/^false$/i, "0").replace(/^(-?)Infinity$/, "$1inf");
}"""

NO_BRANCH = """\
function noBranch(x, name) {
    return new RangeError(`Column "${name}": the model has no branch for ${x[name]}.`);
}"""


class JavaScriptWriter(writer.Writer):
    NAME = "JavaScript"
    RULES = (
        (r"let double (\w+)\[(\d+)\]", r"const \1 = new Array(\2).fill(0)"),
        *writer.BRACES,
        (r"\b(exp|expm1|log|log1p|sinh|pow|min|max|abs)\(", r"Math.\1("),
        ("^def ", "function "),
        (" == ", " === "),
        (r"\bisnan\b", "Number.isNaN"),
        (r"\bnan\b", "NaN"),
        (r"\binf\b", "Infinity"),
        *writer.UNTYPED,
    )
    TREE, TABLE = "function {}(x) {{", "const {name} = {items};"
    LEAF, REFUSE = "return leaf({}, {});", "throw noBranch(x, {});"
    IS_MISSING = "Number.isNaN({})", "!Number.isNaN({})"
    EQUAL, AMONG = ("{} === {}", "{} !== {}"), ("[{1}].includes({0})", "![{1}].includes({0})")
    HELPERS: ClassVar = {
        "cell": CELL,
        "number": NUMBER,
        "count": COUNT,
        "category": CATEGORY,
        "no_branch": NO_BRANCH,
    }

    def literal(self, label: Label) -> str:
        if isinstance(label, float):
            return self.number(float(label))
        if label is None or isinstance(label, int):
            return json.dumps(label) + "n" * (abs(label or 0) > 2**53)
        text = json.dumps(writer.text_of(label), ensure_ascii=False)
        if not text.isprintable():
            text = "".join(own if own.isprintable() else json.dumps(own)[1:-1] for own in text)
        return re.sub("<(?=[/!])", r"\\u003c", text)  # these would end or upset a page's script

    def cell(self, index: int, is_number: bool) -> str:
        name = self.literal(column_name(self.features[index]))
        value = self.call("cell", "row", name, *["false"] * (index in self.optional))
        if (clock := clock_of(self.model, index)) and clock.is_date:
            value = self.call("count", value, *(f"{own}n" for own in clock.ratio), clock.months)
        return self.call("number", value, name) if is_number else value

    def rounded(self, value: str, rounding: str) -> str:
        return f"Math.{rounding}({value})"

    def coded(self, index: int, value: str, table: str) -> str:
        self.add_table("", table, self.labels[index])
        return self.call("category", value, table)

    def sample(self, index: int) -> tuple[str, str]:
        key, line = super().sample(index)
        line = f"[{key}]{line.removeprefix(key)}" if key == '"__proto__"' else line
        unit = writer.unit_of(self.model, index)
        return key, f"{line} // {unit}" if unit else line

    def entry(self, entry: Entry) -> str:
        name = re.sub("_(.)", lambda found: found[1].upper(), entry.name)
        head = f"/** {writer.PURPOSES[entry.name]} */\nexport function {name}(row) {{\n"
        if not entry.steps:
            return f"{head}    return tree(read(row)).{entry.result};\n}}"
        start = "    const x = read(row), out = [];"
        return f"{head}{start}\n{self.body(entry)}\n    return {entry.result};\n}}"

    def file(self, entries: list[Entry], read: dict[str, str], *parts: list[str]) -> str:
        tables, public, helpers, trees = parts
        fields = "values" if entries[0].steps else ", ".join(own.result for own in entries[:-1])
        constants = [
            *(
                f"export const {name} = {self.by_target(own)};"
                for name, own in self.classes().items()
            ),
            *tables,
            *["const MISSING = NaN;"] * ("category" in self.needed),
            f"const leaf = (id, {fields}) => ({{ id, {fields} }});",
        ]
        reader = READ.format("".join(f"        {key}: {own},\n" for key, own in read.items()))
        return FILE.format(
            name="model.js",
            example="\n".join(f"//         {line}" for line in self.example("// ")),
            exactness=writer.EXACTNESS,
            code="\n\n".join(["\n".join(constants), *public, reader, *helpers, *trees]),
        )
