"""One tree as the browser gets it: an outline, and chunks of cards that open when needed.

``templates/viewer/types.d.ts`` describes the fields.
"""

import base64
import json
import zlib
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np

from treeviz.analysis.view import View, select
from treeviz.drawing.colors import DARK, LIGHT
from treeviz.drawing.geometry import Card, Inflow, inflows
from treeviz.drawing.heading import GAP, MARGIN, draw_heading, draw_legend
from treeviz.drawing.scene import Bars, Box, Mark, Part, Path, Text, moved
from treeviz.drawing.styles.cards import draw_cards
from treeviz.drawing.subject import Subject
from treeviz.drawing.typesetting import printable
from treeviz.outputs.html.details import class_table, clauses, statistics, terms
from treeviz.outputs.svg import Painter
from treeviz.words.captions import trace_text
from treeviz.words.nodes import Words

CHUNK_SIZE = 1024  # cards
LEAVES_AT_FIRST = 16, 10  # about what a window can show legibly, without charts and with
LEVELS_AT_FIRST = 5
LEGEND_ROOMS = 560, 330  # in a wide window and a narrow one
HEADING_ROOM = 640
_ASCII = bytes(range(128))
_COLOR_FIELDS = {
    kind: [at for at, name in enumerate(kind._fields) if name in ("fill", "stroke", "color")]
    for kind in (Box, Bars, Path, Text)
}


def in_each_theme(subject: Subject) -> list[Subject]:
    """In the light theme, and in the dark one. Print is a light theme."""
    if subject.theme.is_dark:
        return [subject.in_theme(LIGHT), subject]
    return [subject, subject.in_theme(DARK)]


class Packer:
    """Holds the whole branch, or only its largest parts if it has more than ``most_leaves``."""

    def __init__(self, subject: Subject, painter: Painter, most_leaves: int | None = None) -> None:
        self._subject, self._painter, self._ink = subject, painter, Ink(painter)
        self._themed = in_each_theme(subject)
        first = subject.view(LEAVES_AT_FIRST[subject.summary is not None], LEVELS_AT_FIRST)
        self.held = _held(subject, first, most_leaves)
        self._card_of = {node: card for card, node in enumerate(self.held.nodes)}
        self._open = [self._card_of[first.nodes[card]] for card in sorted(set(first.parents[1:]))]
        self._bundles = _bundles(first, self._card_of)
        self._children = np.bincount(self.held.parents[1:], minlength=len(self.held.nodes))

    def packed(self) -> dict[str, Any]:
        subject, held = self._subject, self.held
        (columns, table), (above, own) = class_table(subject, held), clauses(subject, held)
        figures, chunks = list(statistics(subject, held)), []
        for number, cards in enumerate(self._drawn()):
            span = slice(number * CHUNK_SIZE, (number + 1) * CHUNK_SIZE)
            cards["clauses"] = own[span]
            cards["statistics"] = [(label, values[span]) for label, values in figures]
            chunks.append(self._deflated(cards | {"classes": table[span]}))
        outline = self._outline() | self._heading() | {"above": above, "columns": columns}
        outline["colors"] = list(self._ink.colors)
        return {"position": subject.position, "outline": self._deflated(outline), "chunks": chunks}

    def _drawn(self) -> Iterator[dict[str, Any]]:
        """The cards, a chunk at a time. Those of the bundles come after the nodes'."""
        held, ink = self.held, self._ink
        view = View([*held.nodes], [*held.parents], {**held.folds})
        for parent, _, rest in self._bundles:
            view.folds[len(view.nodes)] = rest
            view.nodes.append(rest[0])
            view.parents.append(parent)
        nodes = [held.nodes[card] for card in np.flatnonzero(self._children).tolist()]
        folded = View(nodes, [-1] * len(nodes), {at: [node] for at, node in enumerate(nodes)})
        can_fold = self._children.tolist() + [0] * len(self._bundles)
        words = list(self._subject.words(view))
        cards, folds = self._cards(view, words), self._cards(folded, [*self._subject.words(folded)])
        folded_bodies = (ink.part(light.body, dark.body) for light, dark in folds)
        flows = zip(*(inflows(each, view) for each in self._themed), strict=True)
        for start in range(0, len(view.nodes), CHUNK_SIZE):
            own, span = list(islice(cards, CHUNK_SIZE)), slice(start, start + CHUNK_SIZE)
            yield {
                "pills": [ink.part(light.pill, dark.pill) for light, dark in own],
                "bodies": [ink.part(light.body, dark.body) for light, dark in own],
                "folds": [next(folded_bodies) if can else 0 for can in can_fold[span]],
                "marks": ink.take_marks(),
                "flows": [ink.flow(*pair) for pair in islice(flows, CHUNK_SIZE)],
                "titles": [each.title for each in words[span]],
            }

    def _cards(self, view: View, words: list[Words]) -> Iterator[tuple[Card, ...]]:
        return zip(*(draw_cards(each, view, words) for each in self._themed), strict=True)

    def _outline(self) -> dict[str, Any]:
        subject, held, card_of = self._subject, self.held, self._card_of
        light, dark = (each.palette for each in self._themed)
        names = light.classes.class_names if light.classes else ()
        colors = zip(light.class_colors[:-1], dark.class_colors[:-1], strict=True)
        traces = [trace for trace in subject.traces if trace.path[-1] in card_of]
        texts = (trace_text(subject, trace, subject.picture_view, subject.say) for trace in traces)
        return {
            "children": self._children.tolist(),
            "idSteps": _steps(subject.tree.ids[held.nodes]),
            "open": self._open,
            "bundles": [(parent, shown) for parent, shown, _ in self._bundles],
            "stubs": list(held.folds),
            "terms": [(text, _steps(cards)) for text, cards in terms(subject, held).items()],
            "rows": [(printable(next(texts)), card_of[trace.path[-1]]) for trace in traces],
            "classes": list(zip(names, map(self._ink.colors.__getitem__, colors), strict=True)),
        }

    def _heading(self) -> dict[str, Any]:
        """As words and legends for the page, and as drawn for a saved picture."""
        whole = View(self.held.nodes, self.held.parents)
        said, first = self._subject.caption(whole), self._subject.picture_view
        title, lines = said.title, [*said.lines]
        if self.held.folds:
            lines.append(self._subject.say("viewer.largest", n=len(whole.nodes)))
        legends = [[draw_legend(own, room, first) for own in self._themed] for room in LEGEND_ROOMS]
        headings = []
        for each in self._themed:
            part = draw_heading(each, first, said, HEADING_ROOM, HEADING_ROOM)
            size = part.width + 2 * MARGIN, part.height + MARGIN + GAP
            headings.append(Part(*size, moved(part.marks, MARGIN, MARGIN - 4)))
        return {
            "title": printable(title),
            "lines": list(map(printable, lines)),
            "legends": [self._sized(light, dark) for light, dark in legends if light and dark],
            "heading": self._sized(*headings),
        }

    def _sized(self, light: Part, dark: Part) -> tuple[float, float, str]:
        pairs = zip(light.marks, dark.marks, strict=True)
        return light.width, light.height, self._ink.markup(*pairs)

    def _deflated(self, value: Any) -> str:
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        data = text.encode(errors="replace")
        self._painter.cover(data.translate(None, _ASCII).decode())  # for the panel's font
        return base64.b64encode(zlib.compress(data, 8)).decode()


def _held(subject: Subject, first: View, most_leaves: int | None) -> View:
    """The nodes for the page: at least those of the first view, and never a bundle."""
    tree, root = subject.tree, subject.root
    view = select(tree, root, most_leaves, None, subject.route | set(first.nodes))
    if not view.folds:
        return view
    is_open = np.zeros(tree.n_nodes, np.bool_)
    is_open[[view.nodes[card] for card in set(view.parents[1:])]] = True
    nodes = np.append(root, 1 + np.flatnonzero(is_open[tree.shape.parent[1:]]))
    parents = np.searchsorted(nodes, tree.shape.parent[nodes[1:]])
    stubs = np.flatnonzero(~(is_open | tree.shape.is_leaf)[nodes]).tolist()
    return View(nodes.tolist(), [-1, *parents.tolist()], {at: [nodes.item(at)] for at in stubs})


def _bundles(first: View, card_of: dict[int, int]) -> list[tuple[int, list[int], list[int]]]:
    """Each parent that starts with only some children: its card, theirs, and the other nodes."""
    bundles = []
    for card, rest in first.folds.items():
        if len(rest) > 1:
            parent = first.parents[card]
            shown = [first.nodes[at] for at in range(parent, card) if first.parents[at] == parent]
            bundles.append((card_of[first.nodes[parent]], [card_of[n] for n in shown], rest))
    return bundles


def _steps(numbers: Any) -> Any:
    return np.diff(numbers, prepend=0).tolist()


class Ink:
    """Takes marks as drawn in both themes, and numbers their colours so that one SVG serves."""

    def __init__(self, painter: Painter) -> None:
        self._painter = painter
        # Each of these gives a new key the next number.
        self.colors: dict[tuple[str, str], int] = defaultdict(lambda: len(self.colors))
        self._marks: dict[str, int] = defaultdict(lambda: len(self._marks))
        self._repeated = lru_cache(maxsize=1 << 14)(self.markup)

    def part(self, light: Part, dark: Part) -> list[float]:
        """The part's size, and its marks' positions in the next ``take_marks``."""
        numbers = [light.width, light.height]
        if light.tooltip:
            numbers.append(self._marks[self._painter.part(light._replace(marks=()))])
        for pair in zip(light.marks, dark.marks, strict=True):
            try:
                numbers.append(self._marks[self._repeated(pair)])
            except TypeError:  # a chart's long lists, which seldom repeat
                numbers.append(self._marks[self.markup(pair)])
        return numbers

    def take_marks(self) -> list[str]:
        marks = list(self._marks)
        self._marks.clear()
        return marks

    def flow(self, light: Inflow, dark: Inflow) -> list[float]:
        numbers = [round(light.width, 3)]
        for (color, width), (twin, _) in zip(light.bands, dark.bands, strict=True):
            numbers += self.colors[color, twin], round(width, 2)
        return numbers

    def markup(self, *pairs: tuple[Mark, Mark]) -> str:
        return self._painter.marks([self._numbered(*pair) for pair in pairs])

    def _numbered(self, light: Mark, dark: Mark) -> Mark:
        """A colour becomes ``&3;``, which no escaped text can hold."""
        fields: list[Any] = list(light)
        for at in _COLOR_FIELDS[type(light)]:
            if fields[at]:
                fields[at] = f"&{self.colors[fields[at], str(dark[at])]};"
        return type(light)(*fields)
