"""Runs exported C and JavaScript. Many models share one compilation, or one start of node."""

import ast
import json
import math
import re
import struct
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import treeviz as tv
from treeviz.model.labels import as_label, is_missing, label_text

GCC = ["gcc", "-std=c99", "-Wall", "-Wextra", "-Wno-unused-parameter", "-pedantic", "-Werror"]
SANITIZED = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]

C_MAIN = """
#include <stdio.h>
double next_number(void) {
    double value;
    return fread(&value, sizeof value, 1, stdin) ? value : 0;
}
const char *next_text(char *text) {
    double size = next_number();
    if (size < 0) return NULL;
    text[fread(text, 1, (size_t)size, stdin)] = 0;
    return text;
}
"""
C_CALL = """{{
    {kind} out[{size}];
    int status = {prefix}_{name}(&row, out);
    for (int at = 0; at < {size} && !status; at++) printf("%.17g ", (double)out[at]);
    puts("");
}}"""
JS_MAIN = """
const found = [];
for (const [at, rows] of jobs.entries()) {
  const module = await import(`./m${at}.mjs`), answers = {};
  for (const [name, call] of Object.entries(module).filter(([, own]) => own.call)) {
    answers[name.replace(/[A-Z]/, (letter) => "_" + letter.toLowerCase())] = rows.map((row) => {
      try {
        return [call(Object.fromEntries(row))].flat(2);
      } catch (error) {
        if (error instanceof RangeError && error.message.includes("no branch")) return null;
        throw error;
      }
    });
  }
  found.push(answers);
}
const odd = (own) => typeof own === "number" && !Number.isFinite(own);
console.log(JSON.stringify(found, (_, own) => (odd(own) ? { odd: String(own) } : own)));
"""


def run(*command, folder, given=b""):
    done = subprocess.run(command, cwd=folder, input=given, capture_output=True)
    assert done.returncode == 0, done.stderr.decode(errors="replace")[:3000]
    return done.stdout.decode()


def in_c(jobs, flags=SANITIZED):
    """For each model and its rows: by function, each row's flat answer, or None if refused."""
    models = [tv.load(source) for source, _ in jobs]
    sources = [tv.to_c(model, name=f"m{at}") for at, model in enumerate(models)]
    drivers, given, calls = [], bytearray(), []
    for at, (source, (_, rows)) in enumerate(zip(sources, jobs, strict=True)):
        fields = re.findall(r'^    (double |const char \*)(\w+);  // (".*")', source, re.M)
        declared = rf"^int m{at}_(\w+)\(.*, (\w+) \*?out\[?(\d*)\]?\);"
        calls.append(re.findall(declared, source, re.M))
        lines = [f"static void run{at}(void) {{ for (int n = 0; n < {len(rows)}; n++) {{"]
        lines.append(f"m{at}_row row = {{0}};")
        for kind, field, _ in fields:
            text = f"static char t_{field}[999]; row.{field} = next_text(t_{field});"
            lines.append(f"row.{field} = next_number();" if kind == "double " else text)
        for name, kind, size in calls[-1]:
            lines.append(C_CALL.format(prefix=f"m{at}", name=name, kind=kind, size=size or 1))
        drivers += *lines, "}}"
        columns = [(kind, c_text(name)) for kind, _, name in fields]
        given += b"".join(_packed(kind, row[name]) for row in rows for kind, name in columns)
    main = "".join(f"run{at}();" for at in range(len(jobs)))
    with tempfile.TemporaryDirectory() as folder:
        program = [*sources, C_MAIN, *drivers, f"int main(void) {{ {main} return 0; }}\n"]
        Path(folder, "main.c").write_text("\n".join(program), "utf-8")
        run(*GCC, *flags, "main.c", "-lm", folder=folder)
        lines = iter(run("./a.out", folder=folder, given=bytes(given)).split("\n"))
    results = []
    for model, (_, rows), own in zip(models, jobs, calls, strict=True):
        results.append(found := {name: [] for name, *_ in own})
        for name, kind, _ in own * len(rows):
            numbers = list(map(float, next(lines).split()))
            if kind == "int" and numbers:
                pairs = zip(model.targets, numbers, strict=True)
                numbers = [target.classes[int(code)] for target, code in pairs]
            found[name].append(numbers or None)
    return results


def c_text(literal):
    ascii_only = re.sub(rb"[\x80-\xff]", lambda byte: b"\\%o" % byte[0][0], literal.encode())
    plain = re.sub(r"\\(.)", lambda found: found[found[1] == "?"], ascii_only.decode())
    return ast.literal_eval("b" + plain).decode("utf-8", "surrogatepass")


def _packed(kind, value):
    if kind == "double ":
        return struct.pack("d", math.nan if is_missing(value) else value)
    if is_missing(value):
        return struct.pack("d", -1)
    text = label_text(as_label(value)).encode("utf-8", "surrogatepass")
    return struct.pack("d", len(text)) + text


def in_javascript(jobs):
    """As ``in_c``."""
    rows = [[list(row.items()) for row in own] for _, own in jobs]
    with tempfile.TemporaryDirectory() as folder:
        for at, (source, _) in enumerate(jobs):
            Path(folder, f"m{at}.mjs").write_text(tv.to_javascript(source), "utf-8")
        data = json.dumps(rows, default=lambda own: None if is_missing(own) else own.item())
        Path(folder, "main.mjs").write_text(f"const jobs = {data};{JS_MAIN}", "utf-8")
        printed = run("node", "main.mjs", folder=folder)
    return json.loads(printed, object_hook=lambda own: float(own["odd"]) if "odd" in own else own)


def evaluated(source, *expressions):
    """JavaScript expressions about the module ``m``. An error gives its text."""
    tried = (
        f"(() => {{ try {{ return {own}; }} catch (error) {{ return String(error); }} }})()"
        for own in expressions
    )
    main = f'import * as m from "./m.mjs"; console.log(JSON.stringify([{", ".join(tried)}]));'
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "m.mjs").write_text(tv.to_javascript(source), "utf-8")
        Path(folder, "main.mjs").write_text(main, "utf-8")
        return json.loads(run("env", "TZ=America/Lima", "node", "main.mjs", folder=folder))


def flat(answers):
    """What a model's method gives for many rows, as one flat list for each."""
    parts = answers if isinstance(answers, list) else [answers]
    return np.hstack([np.reshape(own, (len(own), -1)) for own in parts]).tolist()
