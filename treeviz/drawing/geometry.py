"""Where cards go, and how ribbons run between them, in linear time and without recursion.

"Across" runs through a level, and "along" from the root to the leaves.

Each subtree keeps its outline: how far it reaches on either side at each level. Siblings are
pushed together until their outlines nearly touch, and a parent is centred over its children
(Reingold and Tilford). Merging two outlines costs the length of the shorter one only.
"""

import math
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

from treeviz.analysis.view import View
from treeviz.drawing.colors import mix
from treeviz.drawing.scene import Edge, Part, Path, Placed
from treeviz.drawing.subject import Look, Subject

SIBLING_GAP = 12
PILL_GAP = 6  # between a pill and its card
LEVEL_GAP = 30
NO_PILL = Part(0, 0, ())
WIDEST = 36.0  # the root's ribbon, between cards
THINNEST = 1.3


def levels(parents: Sequence[int]) -> list[int]:
    level = [0] * len(parents)
    for node in range(1, len(parents)):
        level[node] = level[parents[node]] + 1
    return level


def centres(
    parents: Sequence[int], breadths: Sequence[float], gap: float, *, nest: bool = True
) -> list[float]:
    """Where each box's centre lies across its level, with the first box's edge at 0.

    Unless ``nest``, a subtree never reaches under its sibling, so leaves can move to any level.
    """
    children: list[list[int]] = [[] for _ in parents]
    for node in range(1, len(parents)):
        children[parents[node]].append(node)
    offsets = _pack(children, breadths, gap, nest)
    if any(len(own) > 2 for own in children):
        # Packing from one side leaves small middle subtrees against that side. The mean of the
        # two packings keeps every gap and spreads them evenly.
        mirrored = _pack([own[::-1] for own in children], breadths, gap, nest)
        offsets = [(first - second) / 2 for first, second in zip(offsets, mirrored, strict=True)]
    for node in range(1, len(parents)):
        offsets[node] += offsets[parents[node]]
    edge = min([centre - breadth / 2 for centre, breadth in zip(offsets, breadths, strict=True)])
    return [centre - edge for centre in offsets]


# An outline lists its levels from the deepest up, so that a parent is appended. Each side has
# its own shift, to be added to all its entries: (low side, its shift, high side, its shift).
Outline = tuple[list[float], float, list[float], float]


def _pack(
    children: list[list[int]], breadths: Sequence[float], gap: float, nest: bool
) -> list[float]:
    """Each node's offset from its parent."""
    offsets = [0.0] * len(children)
    outlines: dict[int, Outline] = {}
    for node in reversed(range(len(children))):
        half, own = breadths[node] / 2, children[node]
        if not own:
            outlines[node] = [-half], 0.0, [half], 0.0
            continue
        low, low_shift, high, high_shift = outlines.pop(own[0])
        place = 0.0
        for child in own[1:]:
            next_low, next_low_shift, next_high, next_high_shift = outlines.pop(child)
            facing = zip(reversed(high), reversed(next_low), strict=False)
            place = max([a - b for a, b in facing]) + high_shift - next_low_shift + gap
            offsets[child] = place
            low, low_shift = _cover(low, low_shift, next_low, next_low_shift + place)
            high, high_shift = _cover(next_high, next_high_shift + place, high, high_shift)
        for child in own:
            offsets[child] -= place / 2
        low_shift, high_shift = low_shift - place / 2, high_shift - place / 2
        if nest:
            low.append(-half - low_shift)
            high.append(half - high_shift)
        else:
            low, high = [min(low[0], -half - low_shift)], [max(high[0], half - high_shift)]
        outlines[node] = low, low_shift, high, high_shift
    return offsets


def _cover(
    outer: list[float], outer_shift: float, inner: list[float], inner_shift: float
) -> tuple[list[float], float]:
    """One side of two siblings together: the outer one, and below its end the inner one."""
    if len(outer) >= len(inner):
        return outer, outer_shift
    inner[-len(outer) :] = [edge + outer_shift - inner_shift for edge in outer]
    return inner, inner_shift


class Card(NamedTuple):
    """A node's body, and the pill before it that holds the condition."""

    pill: Part
    body: Part


class Arrangement:
    """Cards on levels. A level is a gap for the edges, then the pills, then the bodies."""

    def __init__(
        self, cards: list[Card], parents: list[int], options: Look, bundles: Sequence[float] = ()
    ) -> None:
        """``bundles`` are the widths of the ribbons into the cards."""
        self.cards, self.sideways = cards, options.sideways
        # Turning a size, as turning a point, gives its breadth and its length.
        pills = [self.point(card.pill.width, card.pill.height) for card in cards]
        bodies = [self.point(card.body.width, card.body.height) for card in cards]
        breadths = [max(pill[0], body[0]) for pill, body in zip(pills, bodies, strict=True)]
        self.centre = centres(parents, breadths, SIBLING_GAP, nest=not options.align_leaves)
        self.level = seats = levels(parents)
        depth, inner = max(self.level), set(parents)
        if options.align_leaves:
            seats = [level if card in inner else depth for card, level in enumerate(self.level)]

        gaps, leads, lengths = ([0.0] * (depth + 1) for _ in range(3))
        for card, (parent, level, seat) in enumerate(zip(parents, self.level, seats, strict=True)):
            lengths[seat] = max(lengths[seat], bodies[card][1])
            if card:
                reach = abs(self.centre[card] - self.centre[parent])
                wanted = LEVEL_GAP + min(reach / 14, 70) + (0.7 * bundles[parent] if bundles else 0)
                gaps[level] = max(gaps[level], round(wanted))
                leads[seat] = max(leads[seat], pills[card][1] + PILL_GAP)
        self.gap, self.start, position = [], [], 0.0  # each level's gap, and where its bodies start
        for gap, lead, length in zip(gaps, leads, lengths, strict=True):
            self.gap.append((position, position + gap))
            self.start.append(position + gap + lead)
            position += gap + lead + length
        self.begins = [self.start[seat] for seat in seats]
        self.ends = [begin + body[1] for begin, body in zip(self.begins, bodies, strict=True)]
        edges = [centre + each / 2 for centre, each in zip(self.centre, breadths, strict=True)]
        self.width, self.height = self.point(max(edges), position)

    def point(self, across: float, along: float) -> tuple[float, float]:
        return (along, across) if self.sideways else (across, along)

    def body(self, card: int) -> Placed:
        return self._centred(self.cards[card].body, card, self.begins[card])

    def pill(self, card: int) -> Placed:
        pill = Part(*self.cards[card].pill[:4], moves_with=card)
        length = pill.width if self.sideways else pill.height
        return self._centred(pill, card, self.begins[card] - PILL_GAP - length)

    def _centred(self, part: Part, card: int, along: float) -> Placed:
        """On whole pixels, so that outlines stay crisp."""
        if self.sideways:
            return Placed(along, round(self.centre[card] - part.height / 2), part)
        return Placed(round(self.centre[card] - part.width / 2), along, part)


class Course(NamedTuple):
    """An arc, a straight run and an arc. Its parallel curves are of the same kind, so every band
    keeps its width all the way, even where the ribbon runs flat."""

    start: float  # across, where the ribbon's middle leaves the parent
    end: float  # across, where it meets the child
    leaves: float  # along, at the parent's card
    bends: float  # along, where the gap between the levels starts
    straightens: float  # along, where the gap ends
    arrives: float  # along, at the child's card


def ribbon(
    course: Course, bands: Sequence[tuple[str, float]], bundle: float, offset: float, sideways: bool
) -> Iterator[Path]:
    """A stroke for each band, given as colour and width.

    The ribbon's middle starts at ``offset`` from that of the ``bundle`` that leaves the parent.
    Ribbons that turn the same way bend around one point, so they fan out and do not cross.
    """
    start, end, leaves, bends, straightens, arrives = course
    width = sum([band for _, band in bands])
    side = 1.0 if end >= start else -1.0
    reach, gap = abs(end - start), straightens - bends
    inner = max(min(0.4 * gap, (0.94 * gap - bundle) / 2), 0.0)
    first, second = inner + max(bundle / 2 - side * offset, width / 2), inner + width / 2
    if reach < gap:  # a short step sideways has room for wider arcs
        widest = (reach * reach + gap * gap) / (2 * max(reach, 0.5))
        extra = max(0.85 * widest - first - second, 0.0) / 2
        first, second = first + extra, second + extra
    radii = first + second
    run = math.sqrt(max((reach - radii) ** 2 + gap * gap - radii * radii, 0.0))
    angle = math.atan2(reach - radii, gap) + math.atan2(radii, run)
    sine, cosine, handle = math.sin(angle), math.cos(angle), 4 / 3 * math.tan(angle / 4)
    # An arc of radius 1 as a cubic curve: its second control point and its end.
    across, along = side * (1 - cosine), sine
    control_across, control_along = across - side * handle * sine, along - handle * cosine

    edge = -width / 2
    for color, band in bands:
        middle = edge + band / 2
        edge += band
        x0, x1, r0, r1 = start + middle, end + middle, first - side * middle, second + side * middle
        points = [
            x0, leaves, x0, bends,
            x0, bends + r0 * handle,
            x0 + r0 * control_across, bends + r0 * control_along,
            x0 + r0 * across, bends + r0 * along,
            x1 - r1 * across, straightens - r1 * along,
            x1 - r1 * control_across, straightens - r1 * control_along,
            x1, straightens - r1 * handle,
            x1, straightens, x1, arrives,
        ]  # fmt: skip
        # Neighbours overlap a little, or smoothing would leave a pale seam between them.
        line = band + 0.3 * (len(bands) > 1)
        yield Path("MLCLCL", turned(points) if sideways else points, color, line)


def turned(points: list[float]) -> list[float]:
    """Swap the two coordinates of every point."""
    points[::2], points[1::2] = points[1::2], points[::2]
    return points


class Inflow(NamedTuple):
    width: float  # in proportion to the rows; 0 if the tree has no counts
    offset: float  # of its middle from the parent's
    bands: list[tuple[str, float]]  # colours and widths, never too thin to see

    def edge(self, parent: int, child: int) -> Edge:
        """In the colour of its widest band. Edges leave from one point, so they are slimmer."""
        color = _widest(self.bands)
        return Edge(parent, child, color, max(self.width / 3, min(self.bands[0][1], 2), THINNEST))


def _widest(bands: list[tuple[str, float]]) -> str:
    return max(bands, key=itemgetter(1))[0] if len(bands) > 1 else bands[0][0]


def inflows(subject: Subject, view: View, widest: float = WIDEST) -> Iterator[Inflow]:
    theme, palette, route = subject.theme, subject.palette, subject.route
    flow, is_table = palette.flow, subject.options.style == "table"
    scale = 0 if flow is None else widest / flow.item(subject.root)
    taken = {-1: 0.0}  # where the next ribbon leaves each card
    for card, (node, parent) in enumerate(zip(view.nodes, view.parents, strict=True)):
        nodes = view.folds.get(card, [node])
        width = 0.0 if flow is None else min(max(scale * sum(map(flow.item, nodes)), 0), widest)
        offset = taken[parent] + width / 2 if card else 0.0
        taken[parent], taken[card] = taken[parent] + width, -width / 2
        followed = bool(route) and not route.isdisjoint(nodes)
        if not width:
            ink = mix(theme.background, theme.line, 0.4) if node in subject.faded else theme.line
            yield Inflow(0, offset, [(theme.text, 2.0) if followed else (ink, THINNEST)])
            continue
        own = palette.color(node) if palette.scale and len(nodes) == 1 else None
        bands = palette.bands(nodes) or [(own or theme.line, 1.0)]
        if width < 2:
            bands = [(_widest(bands), max(THINNEST / width, 1))]
        how = width < 3 or bool(own), followed if route else None, node in subject.faded, is_table
        bands = [(palette.ribbon(ink, *how), share * width) for ink, share in bands]
        yield Inflow(width, offset, bands)
