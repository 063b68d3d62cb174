"""The textbook style: sawtooth boxes for questions, round ones for leaves, and arrows."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from treeviz.analysis.view import View
from treeviz.drawing.colors import mix
from treeviz.drawing.geometry import NO_PILL, Arrangement, Card
from treeviz.drawing.heading import framed
from treeviz.drawing.scene import Box, Edge, Mark, Part, Path, Placed, Scene
from treeviz.drawing.styles.cards import PILL_ROOM, TEXT_ROOM
from treeviz.drawing.subject import Subject
from treeviz.drawing.typesetting import MeasuredLine, Pen, Style, extent, stacked

TEXT = Style(13.5, 17)
PAD = 9
TOOTH = 5
Point = tuple[float, float]


class Node(NamedTuple):
    """All that is needed to draw a node, as marks or as matplotlib annotations."""

    kind: str
    lines: list[MeasuredLine]
    fill: str
    outline: str
    box: Placed
    answer: list[MeasuredLine]
    ink: str  # of the arrow
    line: float  # the width of the arrow and the outline
    arrow: Sequence[Point] = ()  # from the parent's edge to this box's; empty at the root
    midway: Point = (0, 0)  # where the answer is written


def compose(subject: Subject, view: View) -> Scene:
    nodes, width, height = arrange(subject, view)
    arrows: list[Mark] = [mark for node in nodes[1:] for mark in _arrow(node)]
    edges = [Edge(view.parents[at], at, node.ink, node.line, True) for at, node in enumerate(nodes)]
    parts = [Placed(0, 0, Part(width, height, arrows, edges=edges[1:]))]
    for node in nodes:
        parts.append(node.box)
        if node.answer:
            (w, h), (x, y) = extent(node.answer), node.midway
            backing = Box(0, 0, w + 6, h, subject.theme.background, 3)
            label = Part(w + 6, h, [backing, *stacked(node.answer, w / 2 + 3, 0)])
            parts.append(Placed(x - w / 2 - 3, y - h / 2, label))
    return framed(subject, view, width, height, parts)


def arrange(subject: Subject, view: View) -> tuple[list[Node], float, float]:
    theme, pen = subject.theme, Pen(subject.options.font)
    question = mix(theme.card, theme.line, 0.22), theme.muted
    # Halfway along their arrows, labels are only half as far apart as the boxes below them.
    wider, taller = (1, 2) if subject.options.sideways else (2, 1)
    nodes, cards = [], list[Card]()
    for at, group, words in zip(view.nodes, view.groups, subject.words(view), strict=True):
        text = "\n".join([words.title, *(line.text for line in words.details)])
        lines = pen.lines(text, TEXT, theme.text, TEXT_ROOM, most=40)
        fill, outline = subject.palette.leaf(at) if words.kind == "leaf" else question
        if words.kind == "fold":
            fill, outline = subject.palette.fold(group)
        ink, line = (theme.text, 2.4) if at in subject.route else (theme.muted, 1.1)
        body = _body(words.kind, lines, fill, outline, line)._replace(card=len(cards))
        answer = pen.lines(words.answer, TEXT, theme.text, PILL_ROOM)
        width, height = extent(answer)
        label = Part(wider * max(width + 6, 48), taller * height, ())
        cards.append(Card(label if answer else NO_PILL, body))
        nodes.append(Node(words.kind, lines, fill, outline, Placed(0, 0, body), answer, ink, line))
    places = Arrangement(cards, view.parents, subject.options)
    nodes = [node._replace(box=places.body(card)) for card, node in enumerate(nodes)]
    for card, parent in list(enumerate(view.parents))[1:]:
        # Arrows slant between levels only, so that they cross no box.
        start, end, level = places.centre[parent], places.centre[card], places.level[card]
        high, low = places.gap[level][0], places.start[level]
        stops = (start, places.ends[parent]), (start, high), (end, low), (end, places.begins[card])
        arrow = [places.point(*stop) for stop in dict.fromkeys(stops)]
        midway = places.point((start + end) / 2, (high + low) / 2)
        nodes[card] = nodes[card]._replace(arrow=arrow, midway=midway)
    return nodes, places.width, places.height


def _body(kind: str, lines: list[MeasuredLine], fill: str, outline: str, line: float) -> Part:
    width, height = (length + 2 * PAD for length in extent(lines))
    frame: Mark = Box(0.5, 0.5, width - 1, height - 1, fill, 12, outline, line)
    if kind == "split":
        points = list(_sawtooth(width, height))
        verbs = "M" + "L" * (len(points) // 2 - 1) + "Z"
        frame = Path(verbs, points, outline, min(line, 1.6), fill)
    return Part(width, height, [frame, *stacked(lines, width / 2, PAD)])


def _sawtooth(width: float, height: float, depth: float = 2.5) -> Iterator[float]:
    left, top, right, bottom = depth + 0.5, depth + 0.5, width - depth - 0.5, height - depth - 0.5
    corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
    for (x0, y0), (x1, y1) in pairwise(corners):
        length = math.hypot(x1 - x0, y1 - y0)
        steps = 2 * max(round(length / TOOTH), 1)
        for step in range(steps):
            out = depth * (step % 2) / length
            yield x0 + (x1 - x0) * step / steps + (y1 - y0) * out
            yield y0 + (y1 - y0) * step / steps - (x1 - x0) * out


def _arrow(node: Node) -> Iterator[Mark]:
    points = [number for point in node.arrow for number in point]
    yield Path("M" + "L" * (len(node.arrow) - 1), points, node.ink, node.line)
    x0, y0, x1, y1 = points[-4:]
    angle = math.atan2(y1 - y0, x1 - x0)
    barbs = [(x1 - 8 * math.cos(way), y1 - 8 * math.sin(way)) for way in (angle + 0.4, angle - 0.4)]
    yield Path("MLL", (*barbs[0], x1, y1, *barbs[1]), node.ink, node.line)
