"""Finding a font for every character. The bundled ones come first, so machines agree."""

import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import uharfbuzz as hb

from treeviz.errors import OptionError

OWN_FAMILIES = "treeviz "  # how the names begin under which matplotlib is told of our faces
EMBOLDEN = 0.016  # in ems
SIMPLIFIED_CHINESE = 2  # a face of the Noto collection; each one covers all of CJK


class Face:
    """One font in a file. ``embolden`` thickens one that has no bold of its own."""

    def __init__(self, path: Path, index: int = 0, embolden: bool = False) -> None:
        self.path, self.index, self.embolden = path, index, embolden

    @cached_property
    def font(self) -> Any:
        font = hb.Font(hb.Face(hb.Blob.from_file_path(str(self.path)), self.index))
        if self.embolden:
            font.synthetic_bold = (EMBOLDEN, EMBOLDEN / 2, True)
        return font

    @cached_property
    def em(self) -> int:
        return int(self.font.face.upem)

    def has(self, character: str) -> bool:
        return bool(self.font.get_nominal_glyph(ord(character)))

    def subset(self, characters: set[str]) -> bytes:
        """A font file that holds these characters only."""
        warn_of_missing(each for each in characters if not self.has(each) and needs_glyph(each))
        wanted = hb.SubsetInput()
        wanted.unicode_set.update(set(map(ord, characters)))
        wanted.flags = hb.SubsetFlags.NO_HINTING
        return bytes(hb.subset(self.font.face, wanted).blob.data)


face = cache(Face)


def needs_glyph(character: str) -> bool:
    """Spaces, joiners and variation selectors show nothing, so no font need have them."""
    is_blank = character.isspace() or unicodedata.category(character) in ("Cc", "Cf")
    return not is_blank and "VARIATION SELECTOR" not in unicodedata.name(character, "")


def warn_of_missing(characters: Iterable[str]) -> None:
    names = [f"{each} (U+{ord(each):04X})" for each in sorted(characters)]
    if shown := ", ".join(names[:8] + ["…"] * (len(names) > 8)):
        remedy = "Give the file of one that can, such as the Noto font for that script, as font"
        warnings.warn(f"No font on this machine can show {shown}. {remedy} (--font).", stacklevel=1)


def _in_package(package: str, name: str) -> Path:
    """Found without importing the package, which for matplotlib is slow."""
    spec = find_spec(package)
    assert spec and spec.origin, f"{package} is a dependency"
    return Path(spec.origin).parent / name


@cache
def bundled(bold: bool) -> tuple[Face, ...]:
    latin = f"files/SourceSansPro-{'Semibold' if bold else 'Regular'}.ttf"
    others = f"mpl-data/fonts/ttf/DejaVuSans{'-Bold' if bold else ''}.ttf"  # Arabic, Hebrew, signs
    return (
        face(_in_package("font_source_sans_pro", latin), 0, False),
        face(_in_package("noto_cjk_sans_otc", "NotoSansCJK-Regular.ttc"), SIMPLIFIED_CHINESE, bold),
        face(_in_package("matplotlib", others), 0, False),
    )


def installed(bold: bool) -> Iterator[Face]:
    """The machine's own fonts, plain ones first, for scripts that the bundled ones lack."""
    from matplotlib.font_manager import fontManager

    entries = fontManager.ttflist
    for entry in sorted(entries, key=lambda e: (e.style != "normal", e.weight != 400, e.fname)):
        if not entry.name.startswith(("Last Resort", OWN_FAMILIES)) and Path(entry.fname).is_file():
            yield face(Path(entry.fname), getattr(entry, "index", 0), bold)


def chosen(font: str, bold: bool) -> Face:
    """The ``font`` option: a font file, or the name of an installed family."""
    if Path(font).is_file():
        found = face(Path(font), 0, bold)
        if found.font.face.glyph_count:
            return found
        raise OptionError(f"font: {font} is not a font. Name a .ttf, .otf or .ttc file.")
    from matplotlib.font_manager import FontProperties, findfont

    weights = "normal", "bold" if bold else "normal"
    wanted = (FontProperties(family=[font], style="normal", weight=weight) for weight in weights)
    try:
        regular, path = (findfont(each, fallback_to_default=False) for each in wanted)
    except ValueError:
        raise OptionError(
            f"font: no family called {font!r} is installed. Name another, or give a font file."
        ) from None
    return face(Path(path), getattr(path, "face_index", 0), bold and path == regular)
