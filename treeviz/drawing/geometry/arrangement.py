"""Where the cards go. "Across" runs through a level, and "along" from the root to the leaves."""

from collections.abc import Sequence
from typing import NamedTuple

from treeviz.drawing.geometry.layout import centres, levels
from treeviz.drawing.scene import Part, Placed
from treeviz.drawing.subject import Look

SIBLING_GAP = 12
PILL_GAP = 6  # between a pill and its card
LEVEL_GAP = 30
NO_PILL = Part(0, 0, ())


class Card(NamedTuple):
    """A node's body, and the pill before it that holds the condition."""

    pill: Part
    body: Part


class Arrangement:
    """Cards on levels. A level is a gap for the edges, then the pills, then the bodies."""

    def __init__(
        self,
        cards: Sequence[Card],
        parents: Sequence[int],
        options: Look,
        *,
        bundles: Sequence[float] | None = None,
        pill_room: float = 1,
    ) -> None:
        """``bundles`` are the ribbons' widths; ``pill_room`` multiplies a pill's breadth."""
        self.cards, self.sideways = cards, options.sideways
        across, along = (1, 0) if options.sideways else (0, 1)  # a Part starts with width, height
        pills: list[tuple[float, float]] = [card.pill[:2] for card in cards]
        bodies: list[tuple[float, float]] = [card.body[:2] for card in cards]
        breadths = [
            max(pill_room * pill[across], body[across])
            for pill, body in zip(pills, bodies, strict=True)
        ]
        self.lengths = [body[along] for body in bodies]
        self.centre = centres(parents, breadths, SIBLING_GAP, nest=not options.align_leaves)
        self.level = levels(parents)
        depth = max(self.level)
        inner = set(parents)
        self.seat = [
            depth if options.align_leaves and card not in inner else level
            for card, level in enumerate(self.level)
        ]

        gaps, leads, lengths = ([0.0] * (depth + 1) for _ in range(3))
        for card, (level, seat) in enumerate(zip(self.level, self.seat, strict=True)):
            lengths[seat] = max(lengths[seat], self.lengths[card])
            if card:
                parent = parents[card]
                reach = abs(self.centre[card] - self.centre[parent])
                wanted = LEVEL_GAP + min(reach / 14, 70) + (0.7 * bundles[parent] if bundles else 0)
                gaps[level] = max(gaps[level], round(wanted))
                leads[seat] = max(leads[seat], pills[card][along] + PILL_GAP)
        self.gap_start, self.gap_end, self.start = [], [], []
        position = 0.0
        for gap, lead, length in zip(gaps, leads, lengths, strict=True):
            self.gap_start.append(position)
            self.gap_end.append(position + gap)
            self.start.append(position + gap + lead)
            position += gap + lead + length
        breadth = max(
            [centre + each / 2 for centre, each in zip(self.centre, breadths, strict=True)]
        )
        self.width, self.height = self.point(breadth, position)

    def point(self, across: float, along: float) -> tuple[float, float]:
        return (along, across) if self.sideways else (across, along)

    def begins(self, card: int) -> float:
        return self.start[self.seat[card]]

    def ends(self, card: int) -> float:
        return self.start[self.seat[card]] + self.lengths[card]

    def body(self, card: int) -> Placed:
        return self._centred(self.cards[card].body, card, self.start[self.seat[card]])

    def pill(self, card: int) -> Placed:
        pill = self.cards[card].pill
        length = pill.width if self.sideways else pill.height
        return self._centred(pill, card, self.start[self.seat[card]] - PILL_GAP - length)

    def _centred(self, part: Part, card: int, along: float) -> Placed:
        """On whole pixels, so that outlines stay crisp."""
        if self.sideways:
            return Placed(along, round(self.centre[card] - part.height / 2), part)
        return Placed(round(self.centre[card] - part.width / 2), along, part)
