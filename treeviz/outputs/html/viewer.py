"""What the templates are given to show a tree."""

import string
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from treeviz.drawing.color.theme import Theme
from treeviz.drawing.geometry.arrangement import LEVEL_GAP, PILL_GAP, SIBLING_GAP
from treeviz.drawing.scene import Scene
from treeviz.drawing.subject import Subject
from treeviz.drawing.text.pen import TICK
from treeviz.drawing.text.typesetting import printable
from treeviz.memory import collector_paused
from treeviz.outputs.html.members import Budget, holding_note, members_of
from treeviz.outputs.html.packing import CHUNK_SIZE, Packer, include, themes_of
from treeviz.outputs.svg import Painter, text_attributes, to_svg

WORDED = "viewer.", "join.", "rules.or_missing", "clause.always", "column.class", "column.rule"
CONTROLS = string.ascii_letters + string.digits + string.punctuation + " –…↑↓·\xa0"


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
