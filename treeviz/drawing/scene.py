"""A picture as a few primitives, in CSS pixels (96 an inch) with y pointing down."""

from collections.abc import Sequence
from itertools import cycle
from operator import add
from typing import Any, NamedTuple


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

    def each(self) -> list[Sequence[float]]:
        return [self.numbers[at : at + 4] for at in range(0, len(self.numbers), 4)]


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
CIRCLE = 0.4477  # how far from a round corner its curve's control points lie, in radii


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
    width: float
    height: float
    background: str
    parts: Sequence[Placed]  # from back to front
    description: str
    font: str | None


def rounded(box: Box) -> Path:
    """A box as a path, for a painter that has no round corners of its own."""
    x, y, r = box.x, box.y, min(box.radius, box.width / 2, box.height / 2)
    u, v, c = x + box.width, y + box.height, r * CIRCLE
    points = (
        x + r, y, u - r, y, u - c, y, u, y + c, u, y + r, u, v - r, u, v - c, u - c, v, u - r, v,
        x + r, v, x + c, v, x, v - c, x, v - r, x, y + r, x, y + c, x + c, y, x + r, y,
    )  # fmt: skip
    if not r:
        return Path("MLLLZ", (x, y, u, y, u, v, x, v), box.stroke, box.line, box.fill)
    return Path("MLCLCLCLCZ", points, box.stroke, box.line, box.fill)


def moved(original: Sequence[Mark], right: float, down: float) -> list[Mark]:
    marks: list[Mark] = []
    for mark in original:
        if isinstance(mark, Bars):
            marks.append(Bars([*map(add, mark.numbers, cycle((right, down, 0, 0)))], mark.fill))
        elif isinstance(mark, Path):
            points = [*map(add, mark.points, cycle((right, down)))]
            marks.append(Path(mark.verbs, points, *mark[2:]))
        else:
            marks.append(mark._replace(x=mark.x + right, y=mark.y + down))
    return marks


def scaled(scene: Scene, by: float, width: float, height: float) -> Scene:
    """The scene enlarged, on a page of this size."""

    def times(item: Any, *fields: str) -> Any:
        return item._replace(**{name: by * getattr(item, name) for name in fields})

    def mark_of(mark: Mark) -> Any:
        if isinstance(mark, Box):
            return times(mark, "x", "y", "width", "height", "radius", "line")
        if isinstance(mark, Text):
            return times(mark, "x", "y", "size")
        if isinstance(mark, Path):
            return times(mark, "line")._replace(points=[by * each for each in mark.points])
        return mark._replace(numbers=[by * each for each in mark.numbers])

    parts = []
    for x, y, part in scene.parts:
        marks, edges = [*map(mark_of, part.marks)], [times(edge, "line") for edge in part.edges]
        rows = [(card, by * top, by * height) for card, top, height in part.rows]
        part = times(part, "width", "height")._replace(marks=marks, edges=edges, rows=rows)
        parts.append(Placed(by * x, by * y, part))
    return scene._replace(width=width, height=height, parts=parts)
