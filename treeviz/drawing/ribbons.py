"""The width and colours of each ribbon, and its course: an arc, a straight run and an arc.

Parallel curves of such a course are of the same kind, so every band keeps its width all the
way, even where the ribbon runs flat. Coordinates are across the level, then along the tree.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from treeviz.analysis.view import View
from treeviz.drawing.colors import mix
from treeviz.drawing.scene import Path
from treeviz.drawing.subject import Subject

WIDEST = 36.0  # the root's ribbon, between cards
THINNEST = 1.3


class Course(NamedTuple):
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


def inflows(subject: Subject, view: View) -> Iterator[Inflow]:
    theme, palette, route = subject.theme, subject.palette, subject.route
    flow = palette.flow
    scale = 0 if flow is None else WIDEST / flow.item(subject.root)
    taken: list[float] = []  # where the next ribbon leaves each card
    for card, (node, parent) in enumerate(zip(view.nodes, view.parents, strict=True)):
        nodes = view.folds.get(card, [node])
        width = 0.0 if flow is None else min(max(scale * sum(map(flow.item, nodes)), 0), WIDEST)
        offset = taken[parent] + width / 2 if card else 0.0
        if card:
            taken[parent] += width
        taken.append(-width / 2)
        followed = bool(route) and not route.isdisjoint(nodes)
        if not width:
            yield Inflow(0, offset, [(theme.text, 2.0) if followed else (theme.line, THINNEST)])
            continue
        own = palette.color(node) if palette.scale and len(nodes) == 1 else None
        bands = palette.bands(nodes) or [(own or theme.line, 1.0)]
        # A thin ribbon needs more colour than a wide one to be seen as well.
        strength = min(theme.ribbon + (0.3 if width < 3 or own else 0), 1)
        if route:
            strength = min(strength + 0.25, 1) if followed else strength * 0.55
        if width < 2:
            bands = [(max(bands, key=lambda band: band[1])[0], max(THINNEST / width, 1))]
        bands = [(mix(theme.background, ink, strength), share * width) for ink, share in bands]
        yield Inflow(width, offset, bands)
