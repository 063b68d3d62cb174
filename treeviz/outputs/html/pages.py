"""A tree's page: the viewer and the trees that it holds, and a frame to put around it."""

import base64
import string
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from markupsafe import Markup

from treeviz.drawing.colors import Theme
from treeviz.drawing.layout import LEVEL_GAP, PILL_GAP, SIBLING_GAP
from treeviz.drawing.scene import Scene
from treeviz.drawing.subject import Subject
from treeviz.drawing.typesetting import TICK, printable
from treeviz.errors import DataError
from treeviz.files import PathLike
from treeviz.memory import collector_paused
from treeviz.outputs.html.packing import CHUNK_SIZE, Packer, include, themes_of
from treeviz.outputs.svg import Painter, text_attributes, to_svg
from treeviz.outputs.templating import render

WORDED = "viewer.", "join.", "rules.or_missing", "clause.always", "column.class", "column.rule"
CONTROLS = string.ascii_letters + string.digits + string.punctuation + " –…↑↓·\xa0"
FRAME_HEIGHTS = 440, 720
CONTROLS_HEIGHT = 70


class Budget(NamedTuple):
    leaves: int | None  # of the chosen tree
    members: int
    other_nodes: int  # of all the other members together


FILE = Budget(None, 500, 30_000)
NOTEBOOK = Budget(1000, 10, 1000)
MOST_MEMBERS_WITH_DATA = 10
MOST_ROWS_FOR_MEMBERS = 100_000


def members_of(subject: Subject, budget: Budget) -> dict[int, Subject]:
    """By position: the chosen tree, and then the others from the first while there is room."""
    held, room, data = {subject.position: subject}, budget.other_nodes, subject.binding.data
    others = [at for at in range(len(subject.ensemble or ())) if at != subject.position]
    most = budget.members
    if data and others:  # each member goes through the data again
        is_small = not data.is_remote and data.count() <= MOST_ROWS_FOR_MEMBERS
        most = min(most, MOST_MEMBERS_WITH_DATA if is_small else 1)
    for at in others[: most - 1]:
        try:
            other = subject.sibling(at)
        except DataError:  # the rows need only suit the tree that was asked for
            continue
        room -= other.tree.n_nodes
        if room < 0:
            break
        held[at] = other
    return dict(sorted(held.items()))


def holding_note(subject: Subject, positions: list[int]) -> str:
    if subject.ensemble is None or len(positions) == len(subject.ensemble):
        return ""
    runs = [
        [position for _, position in run]
        for _, run in groupby(enumerate(positions), lambda pair: pair[1] - pair[0])
    ]
    held = subject.say.joined(
        "list", (f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    )
    return subject.say(
        "viewer.holds", n=len(positions), held=held, total=f"{len(subject.ensemble):,}"
    )


@dataclass(frozen=True)
class Viewer:
    title: str
    still: Markup  # the static picture, as SVG
    contents: dict[str, Any] | None  # for the script; None if the style is not cards
    words: dict[str, str]  # the entries of the catalogue that the script says
    trees: list[tuple[int, str]]  # the position and label of each member held
    position: int
    note: str  # which members are held, if not all
    theme: str | None  # "light" or "dark", unless the reader's system is to choose
    light: Theme
    dark: Theme
    font_faces: Markup
    font_families: Markup
    text_attributes: Markup


@collector_paused()
def viewer_of(subject: Subject, scene: Scene, budget: Budget, text: str = "") -> Viewer:
    """``text`` is whatever else the page says, so that its fonts can cover that too."""
    painter, (light, dark) = Painter(subject.options.font), themes_of(subject)
    say, position = subject.say, subject.position
    members, contents = {position: subject}, None
    if subject.options.style == "cards":
        members = members_of(subject, budget)
        contents = {
            "settings": _settings(subject, light, dark),
            "first": list(members).index(position),
            "members": [
                {"position": at, **Packer(member, painter, budget.leaves).packed()}
                for at, member in members.items()
            ],
        }
    words = {key: own for key, own in say.entries.items() if key.startswith(WORDED)}
    include(painter, CONTROLS + text + str(words))
    faces, families = painter.fonts()
    return Viewer(
        printable(subject.caption(subject.picture_view).title) or say("kind.decision"),
        Markup(to_svg(scene)),
        contents,
        words,
        [(at, _label(at, member)) for at, member in members.items()],
        position,
        holding_note(subject, list(members)),
        subject.options.theme and ("dark" if subject.theme.is_dark else "light"),
        light,
        dark,
        Markup(faces),
        Markup(families),
        Markup(text_attributes(families)),
    )


def _settings(subject: Subject, light: Theme, dark: Theme) -> dict[str, Any]:
    return {
        "sideways": subject.options.sideways,
        "alignLeaves": bool(subject.options.align_leaves),
        "siblingGap": SIBLING_GAP,
        "pillGap": PILL_GAP,
        "levelGap": LEVEL_GAP,
        "tickSize": TICK.size,
        "chunkSize": CHUNK_SIZE,
        "backgrounds": [light.background, dark.background],
    }


def _label(position: int, member: Subject) -> str:
    """``Tree 4, round 1, class Gentoo``"""
    say, role = member.say, member.tree.about.caption[1:]
    return printable(
        say.joined("parts", [say("viewer.tree", position=position), *map(say.note, role)])
    )


def tree_page(
    subject: Subject, scene: Scene, budget: Budget, framed: bool, template: PathLike | None = None
) -> str:
    viewer, (low, high) = viewer_of(subject, scene, budget), FRAME_HEIGHTS
    page = render("tree.html.j2", template, viewer=viewer, say=subject.say)
    height = min(max(scene.height + CONTROLS_HEIGHT, low), high)
    return in_frame(page, viewer.title, height) if framed else page


def in_frame(page: str, title: str, height: int) -> str:
    """A sandboxed frame, which shares no style, id or script with what is around it."""
    # Within single quotes, the page's many double quotes and brackets need no escapes.
    source = page.replace("&", "&amp;").replace("'", "&#39;").replace("\n", "&#10;")
    return render("frame.html.j2", source=source, title=title, height=height)


def for_notebook(frame: str, scene: Scene) -> str:
    """The frame, and after it a picture that shows only where frames are taken out."""
    picture = base64.b64encode(to_svg(scene).encode()).decode()
    return render("notebook.html.j2", frame=frame, picture=picture, description=scene.description)
