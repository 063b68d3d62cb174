"""A picture as a few primitives, in CSS pixels (96 an inch) with y pointing down."""

from collections.abc import Sequence
from itertools import cycle
from operator import add
from typing import NamedTuple


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str
    radius: float = 0
    stroke: str | None = None
    line: float = 1


class Bars(NamedTuple):
    """Many plain rectangles of one colour: x, y, width and height of each in turn."""

    numbers: Sequence[float]
    fill: str


class Path(NamedTuple):
    """``verbs`` are SVG's M, L, C and Z; ``points`` has the x and y of their points in turn."""

    verbs: str
    points: Sequence[float]
    stroke: str | None
    line: float = 1
    fill: str | None = None
    dashed: bool = False


class Text(NamedTuple):
    """One line on the baseline ``y``. ``anchor`` is 0, 0.5 or 1: how much of it is left of x."""

    x: float
    y: float
    text: str
    size: float
    color: str
    bold: bool = False
    anchor: float = 0.5


Mark = Box | Bars | Path | Text
DASHES = (3, 2)


class Edge(NamedTuple):
    """A branch between two cards, as one plain line."""

    parent: int
    child: int
    color: str
    line: float
    arrow: bool = False  # straight, with a head; otherwise a curve


class Part(NamedTuple):
    """Marks that belong together, such as a card, drawn inside ``width`` × ``height``.

    The last four fields are for formats in which cards can be moved. Cards are numbered as in
    their view, and a card's outline is among its first marks.
    """

    width: float
    height: float
    marks: Sequence[Mark]
    tooltip: str = ""
    card: int | None = None  # the card that this is
    moves_with: int | None = None  # the card whose pill, say, this is
    edges: Sequence[Edge] = ()  # what all these marks stand for, so connectors may replace them
    rows: Sequence[tuple[int, float, float]] = ()  # of a table: each one's card, top and height


class Placed(NamedTuple):
    x: float
    y: float
    part: Part


class Scene(NamedTuple):
    width: int
    height: int
    background: str
    parts: Sequence[Placed]  # from back to front
    description: str
    font: str | None


def moved(original: Sequence[Mark], right: float, down: float) -> list[Mark]:
    marks: list[Mark] = []
    for mark in original:
        if isinstance(mark, Box | Text):
            marks.append(mark._replace(x=mark.x + right, y=mark.y + down))
        elif isinstance(mark, Path):
            marks.append(mark._replace(points=[*map(add, mark.points, cycle((right, down)))]))
        else:
            marks.append(Bars([*map(add, mark.numbers, cycle((right, down, 0, 0)))], mark.fill))
    return marks
