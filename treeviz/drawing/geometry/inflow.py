"""The width and colours of the ribbon that flows into each card."""

from collections.abc import Iterator
from typing import NamedTuple

from treeviz.analysis.view import View
from treeviz.drawing.color.colors import mix
from treeviz.drawing.subject import Subject

WIDEST = 36.0  # the root's ribbon, between cards
THINNEST = 1.3


class Inflow(NamedTuple):
    width: float  # in proportion to the rows; 0 if the tree has no counts
    offset: float  # of its middle from the parent's
    bands: list[tuple[str, float]]  # colours and widths, never too thin to see


def inflows(
    subject: Subject, view: View, widest: float, thinnest: float = THINNEST
) -> Iterator[Inflow]:
    theme, palette, route = subject.theme, subject.palette, subject.route
    flow = palette.flow
    scale = 0 if flow is None else widest / flow.item(subject.root)
    taken: list[float] = []  # where the next ribbon leaves each card
    for card, (node, parent) in enumerate(zip(view.nodes, view.parents, strict=True)):
        nodes = view.folds.get(card, [node])
        width = 0.0 if flow is None else min(max(scale * sum(map(flow.item, nodes)), 0), widest)
        offset = taken[parent] + width / 2 if card else 0.0
        if card:
            taken[parent] += width
        taken.append(-width / 2)
        followed = bool(route) and not route.isdisjoint(nodes)
        if not width:
            yield Inflow(0, offset, [(theme.text, 2.0) if followed else (theme.line, thinnest)])
            continue
        own = palette.color(node) if palette.scale and len(nodes) == 1 else None
        bands = palette.bands(nodes) or [(own or theme.line, 1.0)]
        # A thin ribbon needs more colour than a wide one to be seen as well.
        strength = min(theme.ribbon + (0.3 if width < 3 or own else 0), 1)
        if route:
            strength = min(strength + 0.25, 1) if followed else strength * 0.55
        if width < 2:
            bands = [(max(bands, key=lambda band: band[1])[0], max(thinnest / width, 1))]
        painted = [
            (mix(theme.background, color, strength), share * width) for color, share in bands
        ]
        yield Inflow(width, offset, painted)
