"""Painting a scene as one PowerPoint slide of shapes that can be moved and edited.

A card is one shape that holds its own text, in a group with its pill and chart. An edge is a
connector glued to two cards. The shapes are written as DrawingML, since python-pptx has no calls
for curves or upright connectors.
"""

import io
import zipfile
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from html import escape
from itertools import chain, count, pairwise, takewhile
from pathlib import Path as File
from typing import NamedTuple

from pptx import Presentation
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls

from treeviz.drawing.scene import Bars, Box, Edge, Mark, Part, Path, Placed, Scene, Text, moved
from treeviz.drawing.typesetting import printable, typesetter

WIDTH, HEIGHT = 12_192_000, 6_858_000  # 16:9, in PowerPoint's units
PIXEL, POINT = 9525, 12_700
MOST_ENLARGED = 1.75
BLANK_LAYOUT = 6
# A slide cannot carry its fonts. Every machine has these or their like, and Arial set this much
# closer, in ems, is about as wide as the font that was measured.
LATIN, CHINESE, CLOSER = "Arial", "Microsoft YaHei", 0.03
ASCENT, LEADING = 0.96, 1.2  # in ems
SAME_LINE = 3  # pixels between baselines
EARLIEST_BEND = 0.2  # of an edge's length; a curve that must bend sooner would miss its pill
CRAMPED = 410_000  # in a gap of about a centimetre, LibreOffice makes a loop of a long step aside
TOP, LEFT, BOTTOM, RIGHT = range(4)  # the points at which a connector is glued
_ALIGN = {0: "l", 0.5: "ctr", 1: "r"}
_VERBS = {"M": ("moveTo", 1), "L": ("lnTo", 1), "C": ("cubicBezTo", 3), "Z": ("close", 0)}
_SITES = "".join(
    f'<a:cxn ang="{degrees * 60_000}"><a:pos x="{x}" y="{y}"/></a:cxn>'
    for degrees, x, y in ((270, "hc", "t"), (180, "l", "vc"), (90, "hc", "b"), (0, "r", "vc"))
)


class _Bounds(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, points: Sequence[float]) -> "_Bounds":
        return cls(min(points[::2]), min(points[1::2]), max(points[::2]), max(points[1::2]))

    def site(self, side: int) -> tuple[float, float]:
        x, y = (self.left + self.right) / 2, (self.top + self.bottom) / 2
        return [(x, self.top), (self.left, y), (x, self.bottom), (self.right, y)][side]


class _Shape(NamedTuple):
    id: int
    bounds: _Bounds
    xml: str


def to_pptx(scene: Scene) -> bytes:
    deck = Presentation()
    for master in deck.slide_master, *deck.slide_layouts:  # they are 4:3, for any slide added later
        for number in master.element.xpath("//a:off/@x | //a:xfrm/a:ext/@cx"):
            number.getparent().set(number.attrname, str(int(number) * 4 // 3))
    deck.element.sldSz.attrib.clear()
    deck.element.sldSz.attrib.update({"cx": str(WIDTH), "cy": str(HEIGHT)})
    about = deck.core_properties
    about.title, about.last_modified_by = printable(scene.description)[:255], ""
    slide = deck.slides.add_slide(deck.slide_layouts[BLANK_LAYOUT])
    back = f"<p:bgPr>{_fill(scene.background)}<a:effectLst/></p:bgPr>"
    slide.element.cSld.insert(0, parse_xml(f"<p:bg {nsdecls('p', 'a')}>{back}</p:bg>"))
    shapes = "".join(_SlidePainter(scene).shapes())
    slide.shapes.element.extend(parse_xml(f"<p:spTree {nsdecls('p', 'a')}>{shapes}</p:spTree>"))
    deck.save(dated := io.BytesIO())
    # Without the time of saving, the same picture gives the same bytes.
    with zipfile.ZipFile(dated) as old, zipfile.ZipFile(undated := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(zipfile.ZipInfo(name), old.read(name), zipfile.ZIP_DEFLATED)
    return undated.getvalue()


class _SlidePainter:
    def __init__(self, scene: Scene) -> None:
        self._scene, self._ids = scene, count(2)
        self._unit = min(WIDTH / scene.width, HEIGHT / scene.height, MOST_ENLARGED * PIXEL)
        self._origin = (
            (WIDTH / self._unit - scene.width) / 2,
            (HEIGHT / self._unit - scene.height) / 2,
        )
        family = scene.font
        if family and File(family).is_file():
            from matplotlib.font_manager import FontProperties

            family = FontProperties(fname=family).get_name()
        latin, chinese = (escape(printable(family or own)) for own in (LATIN, CHINESE))
        self._fonts = f'<a:latin typeface="{latin}"/><a:ea typeface="{chinese}"/>'

    def shapes(self) -> Iterator[str]:
        """From back to front: the connectors, among what belongs to no card, and then the cards."""
        cards: dict[int, _Shape] = {}
        pills: dict[int, _Shape] = {}
        groups: dict[int, list[_Shape]] = defaultdict(list)
        edges: list[Edge] = []
        behind: list[_Shape] = []
        before: list[_Shape] = []
        for placed in chain.from_iterable(map(_with_rows, self._scene.parts)):
            part = placed.part
            edges += part.edges
            if part.edges or not (part.marks or part.card is not None):
                continue
            main, shapes = self._part(placed)
            owner, held = (part.moves_with, pills) if part.card is None else (part.card, cards)
            if owner is None:
                (before if edges else behind).extend(shapes)
            else:
                held[owner] = main  # of the parts that move with a card, its pill comes last
                groups[owner] += shapes
        yield from (shape.xml for shape in behind)
        yield from self._edges(edges, cards, pills)
        yield from (shape.xml for shape in before)
        yield from map(self._group, groups.values())

    def _part(self, placed: Placed) -> tuple[_Shape, list[_Shape]]:
        """Its main shape, and all of them. The first lines of text go into the outline."""
        x, y, part = placed
        x, y = x + self._origin[0], y + self._origin[1]
        marks = moved(part.marks, x, y)
        under = list(takewhile(lambda mark: not isinstance(mark, Text), marks))
        first = takewhile(lambda mark: isinstance(mark, Text), marks[len(under) :])
        lines = [mark for mark in first if isinstance(mark, Text)]
        holders = [mark for mark in under if lines and _holds(mark, lines)]
        if not holders or part.card is None:  # such texts may be columns, which must stay in place
            lines = [own for own in lines if (own.x, own.anchor) == (lines[0].x, lines[0].anchor)]
        at = under.index(holders[-1]) if holders else len(under)
        if holders or part.card is not None:
            outline = holders[-1] if holders else Box(x, y, part.width, part.height, "")
            main = [self._shape(outline, lines, part.tooltip)]
        else:
            main = [self._label(lines)] if lines else []
        over = (mark for mark in marks[at + bool(holders) :] if mark not in lines)
        shapes = [*map(self._shape, under[:at]), *main, *map(self._shape, over)]
        return (main or shapes)[0], shapes

    def _label(self, lines: list[Text]) -> _Shape:
        """A text box with room to spare, for a wider font."""
        points: list[float] = []
        for x, y, text, size, _, bold, anchor in lines:
            width = (1.15 * typesetter(self._scene.font, bold).width(text) + 0.3) * size
            points += x - anchor * width, y - ASCENT * size
            points += x + (1 - anchor) * width, y + (LEADING - ASCENT) * size
        left, top, right, bottom = _Bounds.around(points)
        left, right = max(left, 0), min(right, WIDTH / self._unit)
        return self._shape(Box(left, top, right - left, bottom - top, ""), lines)

    def _shape(self, mark: Mark, lines: Sequence[Text] = (), tooltip: str = "") -> _Shape:
        if isinstance(mark, Text):
            return self._label([mark])
        path, number = _as_path(mark), next(self._ids)
        bounds = _Bounds.around(path.points or (0, 0))
        if isinstance(mark, Box) and mark.radius:
            share = min(mark.radius / max(min(mark.width, mark.height), 1), 0.5)
            geometry = _preset("roundRect", adj=share)
        elif isinstance(mark, Box) or (isinstance(mark, Bars) and len(mark.numbers) == 4):
            geometry = _preset("rect")
        else:
            geometry = self._freeform(path, bounds)
        name = escape(lines[0].text) if lines else number
        is_text_box = ' txBox="1"' * (not path.fill and not path.stroke)
        xml = (
            f'<p:sp><p:nvSpPr><p:cNvPr id="{number}" name="{name}" '
            f'descr="{escape(printable(tooltip))}"/><p:cNvSpPr{is_text_box}/><p:nvPr/></p:nvSpPr>'
            f"<p:spPr><a:xfrm>{self._place(bounds)}</a:xfrm>{geometry}{_fill(path.fill)}"
            + self._line(path.stroke, path.line, '<a:prstDash val="sysDash"/>' * path.dashed)
            + f"</p:spPr>{self._text(lines, bounds, mark) if lines else ''}</p:sp>"
        )
        return _Shape(number, bounds, xml)

    def _freeform(self, path: Path, bounds: _Bounds) -> str:
        left, top, right, bottom = bounds
        points = (
            f'<a:pt x="{self._length(x - left)}" y="{self._length(y - top)}"/>'
            for x, y in zip(path.points[::2], path.points[1::2], strict=True)
        )
        steps = "".join(
            f"<a:{tag}>{''.join([next(points) for _ in range(needed)])}</a:{tag}>"
            for tag, needed in map(_VERBS.__getitem__, path.verbs)
        )
        width, height = self._length(right - left) or 1, self._length(bottom - top) or 1
        return (
            f'<a:custGeom><a:cxnLst>{_SITES}</a:cxnLst><a:rect l="l" t="t" r="r" b="b"/>'
            f'<a:pathLst><a:path w="{width}" h="{height}">{steps}</a:path></a:pathLst></a:custGeom>'
        )

    def _text(self, lines: Sequence[Text], bounds: _Bounds, outline: Mark) -> str:
        """A paragraph for each baseline, and all aligned as the first is."""
        rows: list[list[Text]] = []
        for line in sorted(lines, key=lambda line: line.y):
            if not rows or line.y - rows[-1][0].y > SAME_LINE:
                rows.append([])
            rows[-1].append(line)
        paragraphs, tops, bottom = [], [], None
        x, anchor = lines[0].x, lines[0].anchor
        for row in rows:
            size = max(line.size for line in row)
            tops.append(top := max(line.y for line in row) - ASCENT * size)
            before, bottom = 0 if bottom is None else max(top - bottom, 0), top + LEADING * size
            first, *beside = sorted(row, key=lambda line: line.x)
            runs = first, *(line._replace(text=f"  {line.text}") for line in beside)
            paragraphs.append(
                f'<a:p><a:pPr algn="{_ALIGN[anchor]}">'
                f'<a:lnSpc><a:spcPts val="{self._points(LEADING * size)}"/></a:lnSpc>'
                f'<a:spcBef><a:spcPts val="{self._points(before)}"/></a:spcBef></a:pPr>'
                f"{''.join(map(self._run, runs))}</a:p>"
            )
        corner = 0.0  # a rounded shape keeps its text this far from its sides
        if isinstance(outline, Box):
            corner = 0.293 * min(outline.radius, outline.width / 2, outline.height / 2)
        left, right = x - bounds.left - corner, bounds.right - x - corner
        left, right = {0: (left, 0), 0.5: (left - right, right - left), 1: (0, right)}[anchor]
        left, right, top = max(left, 0), max(right, 0), tops[0] - bounds.top - corner
        return (
            f'<p:txBody><a:bodyPr wrap="{"none" if anchor == 0.5 else "square"}" anchor="t" '
            f'lIns="{self._length(left)}" rIns="{self._length(right)}" tIns="{self._length(top)}" '
            f'bIns="0"><a:noAutofit/></a:bodyPr>{"".join(paragraphs)}</p:txBody>'
        )

    def _run(self, line: Text) -> str:
        closer = 0 if self._scene.font else self._points(CLOSER * line.size)
        return (
            f'<a:r><a:rPr sz="{max(self._points(line.size), 100)}" b="{line.bold:d}" '
            f'spc="{-closer}">{_fill(line.color)}{self._fonts}</a:rPr>'
            f"<a:t>{escape(line.text)}</a:t></a:r>"
        )

    def _group(self, shapes: list[_Shape]) -> str:
        if len(shapes) == 1:
            return shapes[0].xml
        place = self._place(_Bounds.around([number for own in shapes for number in own.bounds]))
        inside = place.replace("a:off", "a:chOff").replace("a:ext", "a:chExt")
        return (
            f'<p:grpSp><p:nvGrpSpPr><p:cNvPr id="{next(self._ids)}" name=""/><p:cNvGrpSpPr/>'
            f"<p:nvPr/></p:nvGrpSpPr><p:grpSpPr><a:xfrm>{place}{inside}</a:xfrm></p:grpSpPr>"
            f"{''.join(shape.xml for shape in shapes)}</p:grpSp>"
        )

    def _edges(
        self, edges: list[Edge], cards: dict[int, _Shape], pills: dict[int, _Shape]
    ) -> Iterator[str]:
        """An edge bends before the first pill of its siblings. Where that is too soon for one
        curve, it goes to its own pill, and on from there to the card."""
        sideways = all(cards[e.child].bounds.left >= cards[e.parent].bounds.right for e in edges)
        along = 0 if sideways else 1
        nearest: dict[int, float] = {}
        for edge in edges:
            begins = pills.get(edge.child, cards[edge.child]).bounds[along]
            nearest[edge.parent] = min(nearest.get(edge.parent, begins), begins)
        for edge in sorted(edges, key=lambda edge: -edge.line):
            stops = [cards[edge.parent], cards[edge.child]]
            start = stops[0].bounds[along + 2]
            bend = (nearest[edge.parent] - start) / 2
            is_far = sideways or bend < EARLIEST_BEND * (stops[1].bounds[along] - start)
            if is_far and edge.child in pills:
                stops.insert(1, pills[edge.child])
            for first, second in pairwise(stops):
                share = bend / max(second.bounds[along] - start, 1)
                yield self._connector(edge, first, second, sideways, share)

    def _connector(
        self, edge: Edge, first: _Shape, second: _Shape, sideways: bool, bend: float
    ) -> str:
        leaves, arrives = (RIGHT, LEFT) if sideways else (BOTTOM, TOP)
        (x0, y0), (x1, y1) = first.bounds.site(leaves), second.bounds.site(arrives)
        bounds, turn = _Bounds.around((x0, y0, x1, y1)), f'flipH="{x1 < x0:d}" flipV="{y1 < y0:d}"'
        geometry = _preset(f"{'bent' if bend < EARLIEST_BEND else 'curved'}Connector3", adj1=bend)
        gap, step = (x1 - x0, abs(y1 - y0)) if sideways else (y1 - y0, abs(x1 - x0))
        is_cramped = self._length(gap) < CRAMPED < 1.25 * self._length(step)
        if edge.arrow or is_cramped or step < 1:
            geometry = _preset("straightConnector1")
        elif not sideways:  # the curve runs from left to right, until it is turned
            x, y, half_x, half_y = (x0 + x1) / 2, (y0 + y1) / 2, (y1 - y0) / 2, (x1 - x0) / 2
            bounds = _Bounds.around((x - half_x, y - half_y, x + half_x, y + half_y))
            turn = 'rot="5400000"' if x1 < x0 else 'rot="16200000" flipH="1"'
        head = '<a:tailEnd type="arrow"/>' * edge.arrow
        return (
            f'<p:cxnSp><p:nvCxnSpPr><p:cNvPr id="{next(self._ids)}" name=""/><p:cNvCxnSpPr>'
            f'<a:stCxn id="{first.id}" idx="{leaves}"/><a:endCxn id="{second.id}" idx="{arrives}"/>'
            f"</p:cNvCxnSpPr><p:nvPr/></p:nvCxnSpPr><p:spPr><a:xfrm {turn}>{self._place(bounds)}"
            f"</a:xfrm>{geometry}{self._line(edge.color, edge.line, head)}</p:spPr></p:cxnSp>"
        )

    def _place(self, bounds: _Bounds) -> str:
        left, top, right, bottom = map(self._length, bounds)
        return f'<a:off x="{left}" y="{top}"/><a:ext cx="{right - left}" cy="{bottom - top}"/>'

    def _line(self, color: str | None, width: float, more: str) -> str:
        return f'<a:ln w="{self._length(width)}" cap="flat">{_fill(color)}{more}</a:ln>'

    def _length(self, pixels: float) -> int:
        return round(pixels * self._unit)

    def _points(self, pixels: float) -> int:
        """In hundredths."""
        return round(100 * pixels * self._unit / POINT)


def _with_rows(placed: Placed) -> Iterator[Placed]:
    """Each row of a table becomes a card, and takes the marks that lie within it."""
    x, y, part = placed
    if not part.rows:
        yield placed
        return
    tops = [top for _, top, _ in part.rows]
    held: dict[int, list[Mark]] = defaultdict(list)
    for whole in part.marks:
        pieces: Sequence[Mark] = [whole]
        if isinstance(whole, Bars):
            pieces = [Bars(own, whole.fill) for own in whole.each()]
        for mark in pieces:
            own = _Bounds.around(mark[:2] if isinstance(mark, Text) else _as_path(mark).points)
            row = bisect(tops, own.top) - 1
            is_inside = own.bottom <= sum(part.rows[row][1:]) and own.left > 2
            held[row if is_inside else -1].append(mark)
    yield Placed(x, y, part._replace(marks=held[-1]))
    for row, (card, top, height) in enumerate(part.rows):
        marks = sorted(moved(held[row], 0, -top), key=lambda mark: isinstance(mark, Text))
        yield Placed(x, y + top, Part(part.width, height, marks, card=card))


def _holds(mark: Mark, lines: list[Text]) -> bool:
    if isinstance(mark, Text | Bars) or not mark.fill:
        return False
    left, top, right, bottom = _Bounds.around(_as_path(mark).points)
    return all(left <= line.x <= right and top <= line.y <= bottom for line in lines)


def _as_path(mark: Box | Bars | Path) -> Path:
    if isinstance(mark, Path):
        return mark
    points = []
    for x, y, width, height in [mark[:4]] if isinstance(mark, Box) else mark.each():
        points += [x, y, x + width, y, x + width, y + height, x, y + height]
    stroke, line = (mark.stroke, mark.line) if isinstance(mark, Box) else (None, 0)
    return Path("MLLLZ" * (len(points) // 8), points, stroke, line, mark.fill)


def _preset(name: str, **shares: float) -> str:
    guides = (f'<a:gd name="{key}" fmla="val {round(1e5 * own)}"/>' for key, own in shares.items())
    return f'<a:prstGeom prst="{name}"><a:avLst>{"".join(guides)}</a:avLst></a:prstGeom>'


def _fill(color: str | None) -> str:
    if not color:
        return "<a:noFill/>"
    return f'<a:solidFill><a:srgbClr val="{color[1:7].upper()}"/></a:solidFill>'
