"""A model as an ES module that imports nothing."""

import json
import re
from collections.abc import Sequence

from treeviz.model.labels import Label
from treeviz.outputs.exports.code import clock_of, column_name
from treeviz.outputs.exports.programs.arithmetic import Entry
from treeviz.outputs.exports.programs.writer import BRACES, UNTYPED, Writer, is_number, text_of

FILE = """\
// Written by treeviz. A row maps column names to values:
//
//     import {{ predict }} from "./model.js";
//     predict({{{example}
//     }});
//
// null, undefined and NaN are missing values. A long threshold is the exact point at which the
// model's answer changes, once its own rounding is allowed for.

{tables}const leaf = ({fields}) => ({{ {fields} }});{public}

/** The values that the model tests. */
function read(row) {{
    return {{
{read}    }};
}}{helpers}{arithmetic}{trees}
"""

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
    const month = 12 * (date.getUTCFullYear() - 1970) + date.getUTCMonth();
    if (months) return Math.floor(month / months);
    const passed = (BigInt(+date) * 1000n + BigInt(fraction.padEnd(6, "0").slice(0, 6))) * parts;
    return passed / microseconds - (passed % microseconds < 0n ? 1n : 0n);
}"""

CATEGORY = r"""const MISSING = NaN;

/** The known category that the value is or spells, MISSING, or else the value itself. */
function category(value, known) {
    if (value === null || value === undefined) return known.includes(null) ? null : MISSING;
    if (Number.isNaN(value) || known.includes(value)) return value;
    const spelt = spelling(value);
    return known.find((each) => each !== null && spelling(each) === spelt) ?? value;
}

/** CSV and JSON turn 1, true and dates into text, so those are compared as they are written. */
function spelling(value) {
    const iso = value instanceof Date && value.toISOString().replace(".000Z", "");
    const text = iso ? iso.replace("T", " ").replace("Z", "000") : String(value);
    const short = text.replace(/ 00:00:00$/, "").replace(/^(-?\d+)\.0$/, "$1");
    return short.replace(/^true$/i, "1").replace(/^false$/i, "0");
}"""

NO_BRANCH = """\
function noBranch(x, name) {
    return new RangeError(`Column "${name}": the model has no branch for ${x[name]}.`);
}"""

HELPERS = {"cell": CELL, "number": NUMBER, "count": COUNT, "category": CATEGORY}
HEAD = "/** {purpose} */\nexport function {head}(row) {{\n"


class JavaScriptWriter(Writer):
    RULES = (
        (r"let double (\w+)\[(\d+)\]", r"const \1 = new Array(\2).fill(0)"),
        *BRACES,
        (r"\b(exp|expm1|log|log1p|sinh|pow|floor|trunc|min|max|abs)\(", r"Math.\1("),
        ("^def ", "function "),
        (" == ", " === "),
        (r"\bisnan\b", "Number.isNaN"),
        (r"\bnan\b", "NaN"),
        (r"\binf\b", "Infinity"),
        UNTYPED,
    )
    ENTRY = (
        HEAD + "    return tree(read(row)).{result};\n}}",
        HEAD + "    const x = read(row), out = [];\n{body}\n    return {result};\n}}",
    )
    FILE, HELPERS = FILE, HELPERS | {"no_branch": NO_BRANCH}
    TREE, TABLE = "function {}(x) {{", "const {name} = {items};"
    LEAF, REFUSE = "return leaf({}, {});", "throw noBranch(x, {});"
    IS_MISSING = "Number.isNaN({})", "!Number.isNaN({})"
    EQUAL, AMONG = ("{} === {}", "{} !== {}"), ("[{1}].includes({0})", "![{1}].includes({0})")

    def literal(self, label: Label) -> str:
        if isinstance(label, float):
            return self.number(float(label))
        if label is None or isinstance(label, int):
            return json.dumps(label) + "n" * (abs(label or 0) > 2**53)
        text = json.dumps(text_of(label), ensure_ascii=False)
        if not text.isprintable():
            text = "".join(own if own.isprintable() else json.dumps(own)[1:-1] for own in text)
        return re.sub("<(?=[/!])", r"\\u003c", text)  # these would end or upset a page's script

    def cell(self, index: int) -> str:
        name = self.literal(column_name(self.features[index]))
        value = self.call("cell", "row", name, *["false"] * (index in self.optional))
        if (clock := clock_of(self.model, index)) and clock.is_date:
            value = self.call("count", value, *(f"{own}n" for own in clock.ratio), clock.months)
        elif clock:
            value += f" /* {self.unit(index)} */"
        return self.call("number", value, name) if is_number(self.features[index]) else value

    def sample(self, index: int) -> tuple[str, str]:
        key, line = super().sample(index)
        line = f"[{key}]{line.removeprefix(key)}" if key == '"__proto__"' else line
        unit = self.unit(index)
        return key, f"{line} // {unit}" if unit else line

    def head(self, entry: Entry) -> str:
        return re.sub("_(.)", lambda found: found[1].upper(), entry.name)

    def exported(self, name: str, labels: Sequence[Sequence[Label]]) -> str:
        return f"export {super().exported(name, labels)}"
