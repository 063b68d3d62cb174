"""A language is one catalogue of whole sentences. Every word that a reader sees comes from it."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from string import Formatter
from typing import TYPE_CHECKING, Any

from treeviz.errors import OptionError, listed
from treeviz.files import PathLike
from treeviz.model import OpaqueSplit
from treeviz.model.conditions import Stated
from treeviz.model.labels import as_label, is_missing, label_text
from treeviz.model.notes import Note
from treeviz.words.numbers import count_text, cut_short, number_text, shortest, signed

if TYPE_CHECKING:
    from treeviz.data import Binding
    from treeviz.data.batches import TakesRows

FOLDER = Path(__file__).parent
MOST_IN_A_NOTE = 4  # numbers
MOST_JUDGED = 200  # labels of each kind that choose the language
Entries = dict[str, Any]  # by "table.name"


class Language:
    """Called with an entry's key and its values, it gives the sentence. ``n`` is a count."""

    def __init__(self, entries: Entries) -> None:
        self.entries = entries

    def __call__(self, key: str, /, *places: object, n: float | None = None, **values: Any) -> str:
        entry, count = self.entries[key], None if n is None else count_text(n)
        entry = entry if type(entry) is str else entry[count != "1"]
        return str(entry.format(*places, n=count, **values))

    def joined(self, how: str, parts: Iterable[str]) -> str:
        """A list, joined as the catalogue's ``join`` table says."""
        return str(self.entries[f"join.{how}"].join(parts))

    def some(self, names: Sequence[str], most: int) -> str:
        """The first names, and how many more there are."""
        first, rest = self.joined("list", names[:most]), len(names) - most
        return self("list.and_more", names=first, n=rest) if rest > 0 else first

    def measure(self, name: str, form: str = "measure") -> str:
        """An impurity's name. One that a tree's author made up stays as it is."""
        return str(self.entries.get(f"{form}.{name.replace(' ', '_')}", name))

    def value(self, value: Any, digits: int = 17) -> str:
        """A row's own value. Past ``digits``, a number is cut short and never rounded."""
        if is_missing(value):
            return self("answer.missing")
        value = as_label(value)
        if isinstance(value, date):
            return str(value).removesuffix(" 00:00:00")
        if isinstance(value, timedelta):
            days, time = divmod(abs(value), timedelta(1))
            parts = [self("count.days", n=days)] * bool(days or not time) + [str(time)] * bool(time)
            return "−" * (value < timedelta(0)) + " ".join(parts)
        if type(value) in (int, float):
            return signed(cut_short(label_text(shortest(value)), digits))
        return text if (text := label_text(value)).strip() else f"“{text}”"

    def note(self, note: Note) -> str:
        key, values = f"note.{note.kind}", note.values
        if key not in self.entries:  # from a newer treeviz
            return note.kind
        is_formula = note.kind.endswith("_formula") and len(values) == 3
        places = [self.formula(*values)] if is_formula else [*map(self._noted, values)]
        return self(key, *places, *"???", n=1 if values[:1] == (1,) else 0)

    def question(self, split: OpaqueSplit | Stated) -> str:
        return self.note(split.wording) if split.wording else split.question

    def member(self, parts: Sequence[Note]) -> str:
        """Which tree of which ensemble this is."""
        return self.joined("parts", map(self.note, parts))

    def formula(self, link: Any, scale: Any, divisor: Any) -> str:
        """An ensemble's output in terms of its raw score."""
        score = self("link.score") + f" / {divisor}" * (divisor != 1)
        score = f"{self._noted(scale)} × " * (scale != 1) + score
        key = f"link.{link}".replace(" ", "_")
        return self(key, x=score) if key in self.entries else f"{link}({score})"

    def _noted(self, value: Any) -> str:
        if not isinstance(value, tuple):
            return number_text(value, 6) if type(value) in (int, float) else label_text(value)
        if all(isinstance(each, str) for each in value):
            return self.joined("names", value)
        return self.some([*map(self._noted, value)], MOST_IN_A_NOTE)


def codes() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.toml"))


@cache
def _built_in(code: str) -> Language:
    english = {} if code == "en" else _built_in("en").entries
    return Language(english | _read(FOLDER / f"{code}.toml"))


def _read(path: Path) -> Entries:
    tables = tomllib.loads(path.read_text("utf-8-sig"))
    return {f"{table}.{name}": own for table in tables for name, own in tables[table].items()}


def language_named(name: PathLike = "en") -> Language:
    """A language by its code, or a catalogue of the user's own. What it lacks is English."""
    if (code := re.split("[-_]", str(name).lower())[0]) in codes():
        return _built_in(code)
    english = _built_in("en").entries
    try:
        entries = _read(Path(name).expanduser())
        for key, entry in entries.items():
            if key not in english or not _places(entry) <= _places(english[key]):
                raise ValueError(f"its entry {key!r} is not shaped as in en.toml")
    except (OSError, ValueError, TypeError, AttributeError) as error:
        cause = "" if isinstance(error, OSError) else f", which is no catalogue ({error})"
        raise OptionError(
            f"language is {str(name)!r}{cause}. Choose from {listed(codes())}, or name a "
            "translation of en.toml."
        ) from None
    return Language(english | entries)


def _places(entry: Any) -> set[str]:
    one, other = [entry] * 2 if isinstance(entry, str) else entry
    parts = Formatter().parse(one + other)
    return {f"{name}{spec}{how or ''}" for _, name, spec, how in parts if name is not None}


def language_of(binding: "Binding[TakesRows]", asked: PathLike | None = None) -> Language:
    """The language asked for, or else the one whose script most labels of some kind are in."""
    if asked is not None:
        return language_named(asked)
    features, targets = binding.model.schema.features[:MOST_JUDGED], binding.model.targets
    kinds = (
        [each.name for each in features],
        [name for each in features for name in (each.categories or ())[:MOST_JUDGED]],
        [name for each in targets for name in each.class_names[:MOST_JUDGED]],
        [binding.target_name(at) or "" for at in range(len(targets))],
    )
    worded = [[text for text in map(str, own) if any(map(str.isalpha, text))] for own in kinds]
    everything = "".join(map("".join, worded))
    for language in () if everything.isascii() else map(_built_in, codes()):
        script, foreign = (language.entries[f"language.{key}"] for key in ("script", "foreign"))
        counts = ((sum(bool(re.search(script, t)) for t in own), len(own)) for own in worded)
        is_possible = script and not (foreign and re.search(foreign, everything))
        if is_possible and any(2 * found > total for found, total in counts):
            return language
    return _built_in("en")
