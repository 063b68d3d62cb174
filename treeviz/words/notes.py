"""A model's notes in words."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from treeviz.model.labels import label_text
from treeviz.model.notes import Note

FORMULAS = {"identity": "{}", "step": "1 if {} > 0, else 0", "isolation": "−2^(−{})"}
MOST_LISTED = 4


@cache
def _entries() -> Any:
    return tomllib.loads((Path(__file__).parent / "en.toml").read_text("utf-8"))["note"]


def note_text(note: Note) -> str:
    entry = _entries().get(note.kind, note.kind)
    entry = entry[note.values[:1] != (1,)] if isinstance(entry, list) else entry
    if note.kind.endswith("_formula"):
        return str(entry.format(formula_text(*note.values)))
    return str(entry.format(*map(_value, note.values), *"???"))


def caption_text(parts: tuple[Note, ...]) -> str:
    return ", ".join(map(note_text, parts))


def formula_text(link: Any, scale: Any, divisor: Any) -> str:
    score = "score" if divisor == 1 else f"score / {divisor}"
    score = score if scale == 1 else f"{_value(scale)} × {score}"
    return str(FORMULAS.get(link, link + "({})").format(score))


def _value(value: Any) -> str:
    if isinstance(value, tuple) and all(isinstance(each, str) for each in value):
        return " and ".join(value)
    if isinstance(value, tuple):
        return ", ".join([*map(_value, value[:MOST_LISTED]), *["…"] * (len(value) > MOST_LISTED)])
    if isinstance(value, float):
        return label_text(float(f"{value:.6g}") + 0.0).replace("-", "−")
    return f"{value:,}" if isinstance(value, int) else label_text(value)
