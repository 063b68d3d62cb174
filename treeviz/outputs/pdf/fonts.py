"""Lines of text as a PDF's operators, and the subsets of fonts that they need."""

import io
import zlib
from collections.abc import Iterable, Sequence
from hashlib import sha256
from itertools import pairwise
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import pydyf
import uharfbuzz as hb

from treeviz.drawing.fonts import EMBOLDEN, Face, warn_of_missing
from treeviz.drawing.typesetting import Run, typesetter

Line = tuple[str, bool]  # a text, and whether it is bold
MOST_PAIRS = 100  # in one block of a character map
_NUMBER, _PLACE = attrgetter("codepoint"), attrgetter("x_offset", "y_offset", "x_advance")
_PEN = {"moveTo": "m", "lineTo": "l", "curveTo": "c", "closePath": "h"}


def added(document: Any, part: Any) -> bytes:
    document.add_object(part)
    return bytes(part.reference)


def compressed(data: bytes, **entries: Any) -> Any:
    """pydyf would compress at the slowest level."""
    return pydyf.Stream([zlib.compress(data, 1)], {"Filter": "/FlateDecode", **entries})


class Fonts:
    """``lines`` gives each line's width in ems, and the operators that draw it at a size of 1."""

    def __init__(self, document: Any, font: str | None, lines: Iterable[Line]) -> None:
        runs = {line: typesetter(font, line[1]).runs(line[0]) for line in dict.fromkeys(lines)}
        warn_of_missing(typesetter(font, False).missing("".join(text for text, _ in runs)))
        shaped = {run: _Shaped.of(run) for own in runs.values() for run in own}
        texts: dict[Face, dict[int, str]] = {run.face: {} for run in shaped}
        for run, (glyphs, characters, _) in shaped.items():
            texts[run.face].update(zip(glyphs, characters, strict=True))
        faces = (face for face in texts if {"glyf", "CFF "} & set(face.font.face.table_tags))
        subsets = {face: _Subset(face, texts[face], f"F{at}") for at, face in enumerate(faces)}
        self.references = {own.name: own.embed(document) for own in subsets.values()}
        self.lines: dict[Line, tuple[float, str]] = {}
        for line, own in runs.items():
            pen, operators = 0.0, ""
            for run in own:
                subset, each = subsets.get(run.face), shaped[run]
                operators += subset.shown(each, pen) if subset else _traced(run.face, each, pen)
                pen += sum(map(itemgetter(2), each.places)) / run.face.em
            self.lines[line] = pen, operators


class _Shaped(NamedTuple):
    glyphs: list[int]  # by their numbers in the face
    texts: Sequence[str]  # the characters that each stands for
    places: list[tuple[int, int, int]]  # each one's x, y and advance

    @classmethod
    def of(cls, run: Run) -> "_Shaped":
        infos, texts = (shaped := run.shaped()).glyph_infos, list(run.text)
        if not (run.text.isascii() and len(infos) == len(texts)):
            starts = [*sorted({info.cluster for info in infos}), len(run.text)]
            clusters = {start: run.text[start:end] for start, end in pairwise(starts)}
            texts = [clusters.pop(info.cluster, "") for info in infos]
        return cls(list(map(_NUMBER, infos)), texts, list(map(_PLACE, shaped.glyph_positions)))


class _Subset:
    def __init__(self, face: Face, texts: dict[int, str], name: str) -> None:
        self.name, self._face, self._texts = name, face, texts
        wanted = hb.SubsetInput()
        wanted.glyph_set.update(set(texts))
        wanted.flags = hb.SubsetFlags.NO_HINTING | hb.SubsetFlags.NO_LAYOUT_CLOSURE
        tags = (int.from_bytes(tag) for tag in (b"GSUB", b"GPOS", b"GDEF"))  # it is shaped already
        wanted.drop_table_tag_set.update(set(tags))
        plan = hb.SubsetPlan(face.font.face, wanted)
        subset = plan.execute()
        self._is_cff = "CFF " in subset.table_tags
        self._file = bytes((subset.reference_table("CFF ") if self._is_cff else subset.blob).data)
        places, numbers = plan.old_to_new_glyph_mapping, _cids(self._file) if self._is_cff else None
        self._codes = {
            own: f"{numbers[places[own]] if numbers else places[own]:04x}" for own in texts
        }
        self._widths = {own: face.font.get_glyph_h_advance(own) for own in texts}

    def shown(self, shaped: _Shaped, start: float) -> str:
        """A face that has no bold is thickened by stroking its outlines."""
        unit, rise, pieces = 1000 / self._face.em, 0, []
        ahead = 0  # how far the PDF's pen is past the shaper's
        for glyph, (x, y, advance) in zip(shaped.glyphs, shaped.places, strict=True):
            if y != rise:
                pieces.append(f">]TJ {(rise := y) * unit / 1000:.4f} Ts[<")
            if ahead != x:
                pieces.append(f">{(ahead - x) * unit:.1f}<")
            pieces.append(self._codes[glyph])
            ahead = x + self._widths[glyph] - advance
        weight = f"2 Tr {1.5 * EMBOLDEN:g} w [] 0 d" if self._face.embolden else "0 Tr"
        return f"BT/{self.name} 1 Tf {weight} 0 Ts {start:.4f} 0 Td[<{''.join(pieces)}>]TJ ET "

    def embed(self, document: Any) -> bytes:
        def part(**entries: Any) -> bytes:
            return added(document, pydyf.Dictionary(entries))

        unit, is_cff = 1000 / self._face.em, self._is_cff
        tag = "".join(chr(65 + byte % 26) for byte in sha256(self._file).digest()[:6])
        name = f"/{tag}+{''.join(c for c in self._face.path.stem if c.isascii() and c.isalnum())}"
        kind = {"Subtype": "/CIDFontType0C"} if is_cff else {"Length1": len(self._file)}
        file = {f"FontFile{2 + is_cff}": added(document, compressed(self._file, **kind))}
        up, down = 900, -250  # only a selection's height comes from these
        box = pydyf.Array([-1000, 4 * down, 3000, 2 * up])
        metrics = {"Ascent": up, "Descent": down, "CapHeight": 700, "StemV": 80, "ItalicAngle": 0}
        widths = (
            f"{int(code, 16)}[{self._widths[own] * unit:g}]" for own, code in self._codes.items()
        )
        glyphs = part(
            Type="/Font",
            Subtype="/CIDFontType0" if is_cff else "/CIDFontType2",
            BaseFont=name,
            CIDSystemInfo="<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>",
            FontDescriptor=part(
                Type="/FontDescriptor", FontName=name, Flags=4, FontBBox=box, **metrics, **file
            ),
            W=pydyf.Array(widths),
            **({} if is_cff else {"CIDToGIDMap": "/Identity"}),
        )
        return part(
            Type="/Font",
            Subtype="/Type0",
            BaseFont=name,
            Encoding="/Identity-H",
            DescendantFonts=pydyf.Array([glyphs]),
            ToUnicode=added(document, compressed(self._character_map().encode())),
        )

    def _character_map(self) -> str:
        texts = ((self._codes[own], text) for own, text in self._texts.items() if text)
        pairs = [f"<{code}> <{text.encode('utf-16-be').hex()}>\n" for code, text in texts]
        blocks = (pairs[at : at + MOST_PAIRS] for at in range(0, len(pairs), MOST_PAIRS))
        return (
            "/CIDInit /ProcSet findresource begin 12 dict begin begincmap\n"
            "/CMapName /Adobe-Identity-UCS def /CMapType 2 def\n"
            "1 begincodespacerange <0000> <ffff> endcodespacerange\n"
            + "".join(f"{len(own)} beginbfchar\n{''.join(own)}endbfchar\n" for own in blocks)
            + "endcmap CMapName currentdict /CMap defineresource pop end end"
        )


def _cids(table: bytes) -> list[int] | None:
    """Most East Asian fonts know their glyphs by numbers of their own, and not by position."""
    from fontTools.cffLib import CFFFontSet

    (fonts := CFFFontSet()).decompile(io.BytesIO(table), None)
    return (
        [0, *(int(name[3:]) for name in fonts[0].charset[1:])] if hasattr(fonts[0], "ROS") else None
    )


def _traced(face: Face, shaped: _Shaped, start: float) -> str:
    """Outlines, for a face of a kind that no PDF can hold, such as a variable OpenType one."""
    from fontTools.pens.recordingPen import RecordingPen

    operators: list[str] = []
    pen = start * face.em
    for glyph, (x, y, advance) in zip(shaped.glyphs, shaped.places, strict=True):
        face.font.draw_glyph_with_pen(glyph, outline := RecordingPen())
        for verb, points in outline.value:
            operators += (
                f"{(pen + x + u) / face.em:.4f} {(y + v) / face.em:.4f}" for u, v in points
            )
            operators.append(_PEN[verb])
        pen += advance
    return " ".join([*operators, "f "]) if operators else ""
