"""The default style: cards joined by ribbons."""

from treeviz.analysis.view import View
from treeviz.drawing.cards import draw_cards
from treeviz.drawing.geometry.arrangement import NO_PILL, Arrangement
from treeviz.drawing.geometry.inflow import WIDEST, inflows
from treeviz.drawing.geometry.ribbons import Course, ribbon
from treeviz.drawing.heading import framed
from treeviz.drawing.scene import Mark, Part, Placed, Scene
from treeviz.drawing.subject import Subject


def compose(subject: Subject, view: View) -> Scene:
    cards = list(draw_cards(subject, view))
    flows = list(inflows(subject, view, WIDEST))
    bundles = [flow.width for flow in flows]
    places = Arrangement(cards, view.parents, subject.options, bundles=bundles)
    ribbons: list[Mark] = []
    for card in range(1, len(cards)):
        parent, level, flow = view.parents[card], places.level[card], flows[card]
        course = Course(
            places.centre[parent] + flow.offset,
            places.centre[card],
            places.ends(parent) - 4,  # both ends tuck under their cards
            places.gap_start[level],
            places.gap_end[level],
            places.begins(card) + 4,
        )
        ribbons += ribbon(course, flow.bands, bundles[parent], flow.offset, places.sideways)
    parts = [Placed(0, 0, Part(places.width, places.height, ribbons))]
    for card in range(len(cards)):
        parts.append(places.body(card))
        if cards[card].pill is not NO_PILL:
            parts.append(places.pill(card))
    return framed(subject, view, places.width, places.height, parts)
