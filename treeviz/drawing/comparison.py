"""Two trees in one picture, with one scale, one order of branches, and their partings marked."""

from collections.abc import Iterator, Sequence

import numpy as np

from treeviz.analysis.comparing.agreement import Rivals
from treeviz.analysis.comparing.structure import Match
from treeviz.analysis.view import View, select
from treeviz.drawing.heading import MARGIN
from treeviz.drawing.palette import ColorMap, Scale
from treeviz.drawing.scene import Box, Mark, Part, Placed, Scene
from treeviz.drawing.styles import compose
from treeviz.drawing.subject import Subject
from treeviz.drawing.typesetting import ANSWER, HEADING, SUBHEADING, Pen, extent, stacked

LEAVES = 12  # of each tree, unless the user says
MOST_NUMBERED = 6
NARROWEST, WIDEST = 560, 1100  # for the text
BADGE = 18
RING = 3.5  # from the card


def side_by_side(
    subjects: Sequence[Subject], match: Match, heading: list[str], notes: list[tuple[str, str]]
) -> Scene:
    """Each of the ``notes`` has a number, or none, and a text."""
    first, theme, pen = subjects[0], subjects[0].theme, Pen(subjects[0].options.font)
    _share_colors(*subjects)
    views = [_view(subject, match, side) for side, subject in enumerate(subjects)]
    views[1] = _in_order_of(views[1], match.twins)
    scenes = [compose(subject, view) for subject, view in zip(subjects, views, strict=True)]
    widths, heights = [own.width for own in scenes], [own.height for own in scenes]
    is_stacked = max(max(widths) / 16, sum(heights) / 9) < max(sum(widths) / 16, max(heights) / 9)
    width = max(max(widths) if is_stacked else sum(widths), NARROWEST)
    room = min(width - 2 * MARGIN, WIDEST)

    lines = pen.lines(heading[0], HEADING, theme.text, room)
    lines += [line for own in heading[1:] for line in pen.lines(own, SUBHEADING, theme.muted, room)]
    parts = [Placed(MARGIN, MARGIN - 4, Part(*extent(lines), stacked(lines, 0, 0, 0)))]
    left, top = 0.0, float(MARGIN + extent(lines)[1])
    for side, (subject, view, scene) in enumerate(zip(subjects, views, scenes, strict=True)):
        numbers = {own.nodes[side]: at + 1 for at, own in enumerate(match.partings)}
        for x, y, part in scene.parts:
            for own in _marked(Placed(x + left, y + top, part), subject, view, numbers):
                parts.append(own._replace(part=_renumbered(own.part, side * len(views[0].nodes))))
        left, top = (0, top + scene.height) if is_stacked else (left + scene.width, top)
    top += 0 if is_stacked else max(heights)
    for number, text in notes:
        lines, indent = pen.lines(text, SUBHEADING, theme.text, room - 26), 26 * bool(number)
        parts += [Placed(MARGIN, top, _badge(number, first))] * bool(number)
        parts.append(Placed(MARGIN + indent, top, Part(*extent(lines), stacked(lines, 0, 0, 0))))
        top += extent(lines)[1] + 4
    height = top + (MARGIN - 4) * bool(notes)
    description = first.say.joined("details", heading)
    return Scene(width, height, theme.background, parts, description, first.options.font)


def _share_colors(first: Subject, second: Subject) -> None:
    """A class, or a number, has the same colour in both trees."""
    one, other, theme = first.palette, second.palette, first.theme
    if one.classes and other.classes:
        both = Rivals(first.tree, second.tree)
        colors = ColorMap.of(both.targets[0], first.tree, theme, first.options.colors).classes
        one.class_colors = [*colors[: one.classes.width], colors[-1]]
        other.class_colors = [colors[at] for at in (*both.classes_of_b, -1)]
    elif one.scale and other.scale:
        ends = np.array([*one.scale[:2], *other.scale[:2]])
        is_signed = first.tree.about.leaves == "margin" and ends.min() < 0 < ends.max()
        one.scale = other.scale = Scale.over(ends, theme, first.options.colors, bool(is_signed))


def _view(subject: Subject, match: Match, side: int) -> View:
    """However it is folded, the way to each numbered parting stays open."""
    tree, limit = subject.tree, subject.options.max_leaves
    paths = (tree.shape.path(own.nodes[side]) for own in match.partings[:MOST_NUMBERED])
    keep = {node for path in paths for node in path}
    return select(tree, 0, LEAVES if isinstance(limit, str) else limit, None, keep)


def _in_order_of(view: View, twins: dict[int, int]) -> View:
    """Branches that the first tree has too come in its order, and any others after them."""
    children: list[list[int]] = [[] for _ in view.nodes]
    for card, parent in list(enumerate(view.parents))[1:]:
        children[parent].append(card)
    ordered, waiting = View([], []), [(0, -1)]
    while waiting:
        card, parent = waiting.pop()
        place = len(ordered.nodes)
        ordered.nodes.append(view.nodes[card])
        ordered.parents.append(parent)
        ordered.folds.update({place: view.folds[card]} if card in view.folds else {})
        below = sorted(children[card], key=lambda own: twins.get(view.nodes[own], np.inf))
        waiting += [(own, place) for own in reversed(below)]
    return ordered


def _marked(
    placed: Placed, subject: Subject, view: View, numbers: dict[int, int]
) -> Iterator[Placed]:
    """A card is ringed if it is a parting or hides one."""
    x, y, part = placed
    if (card := part.card) is None:
        yield placed
        return
    ends = subject.tree.shape.end
    hidden = (own for node in view.folds.get(card, ()) for own in range(node, ends[node]))
    if view.nodes[card] in numbers or any(own in numbers for own in hidden):
        width, height = part.width + 2 * RING, part.height + 2 * RING
        ring = Box(0, 0, width, height, subject.theme.background, 11, subject.theme.alert, 2)
        yield Placed(x - RING, y - RING, Part(width, height, [ring], moves_with=card))
    yield placed
    if 0 < (number := numbers.get(view.nodes[card], 0)) <= MOST_NUMBERED:
        yield Placed(
            x - 11, y + part.height - 7, _badge(str(number), subject)._replace(moves_with=card)
        )


def _badge(number: str, subject: Subject) -> Part:
    theme = subject.theme
    lines = Pen(subject.options.font).lines(number, ANSWER, theme.background, BADGE)
    marks: list[Mark] = [Box(0, 0, BADGE, BADGE, theme.alert, BADGE / 2)]
    return Part(BADGE, BADGE, [*marks, *stacked(lines, BADGE / 2, 2)])


def _renumbered(part: Part, by: int) -> Part:
    """The second tree's cards come after the first's."""
    card, owner = (None if own is None else own + by for own in (part.card, part.moves_with))
    edges = [edge._replace(parent=edge.parent + by, child=edge.child + by) for edge in part.edges]
    return part._replace(card=card, moves_with=owner, edges=edges)
