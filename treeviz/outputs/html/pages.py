"""A tree's page: the viewer and the trees that it holds, and a frame to put around it."""

import base64
import string
from collections.abc import Collection
from contextlib import suppress
from itertools import groupby
from typing import Any, NamedTuple

from markupsafe import Markup

from treeviz.drawing.geometry import LEVEL_GAP, PILL_GAP, SIBLING_GAP
from treeviz.drawing.scene import Scene
from treeviz.drawing.subject import Subject
from treeviz.drawing.typesetting import TICK, printable
from treeviz.errors import DataError
from treeviz.files import PathLike
from treeviz.memory import collector_paused
from treeviz.outputs.html.packing import CHUNK_SIZE, Packer
from treeviz.outputs.html.twins import in_each_theme
from treeviz.outputs.notebooks import or_text
from treeviz.outputs.svg import Painter, text_attributes, to_svg
from treeviz.outputs.templating import render, script

WORDED = "viewer.", "join.", "rules.or_missing", "clause.always", "column.class", "column.rule"
CONTROLS = string.ascii_letters + string.digits + string.punctuation + " –…↑↓·\xa0"
GAPS = {"siblingGap": SIBLING_GAP, "pillGap": PILL_GAP, "levelGap": LEVEL_GAP}
SIZES = GAPS | {"tickSize": TICK.size, "chunkSize": CHUNK_SIZE}
TABLE = {"isTable": True, "alignLeaves": True, "siblingGap": 3, "pillGap": 10, "levelGap": 14}
FRAME_HEIGHTS = 440, 720
CONTROLS_HEIGHT = 70


class Budget(NamedTuple):
    leaves: int | None  # of the chosen tree
    members: int
    other_nodes: int  # of all the other members together, besides their USUAL_NODES


FILE = Budget(None, 500, 30_000)
NOTEBOOK = Budget(1000, 10, 1000)
USUAL_NODES = 127  # of a boosted tree
MOST_MEMBERS_WITH_CHARTS = 10
MOST_ROWS_FOR_MEMBERS = 100_000


def members_of(subject: Subject, budget: Budget) -> dict[int, Subject]:
    """By position: the chosen tree, and then the others from the first while there is room."""
    held, room, data = {subject.position: subject}, budget.other_nodes, subject.binding.data
    ensemble = subject.ensemble
    # Each member goes through the data again.
    if not ensemble or (data and (data.is_remote or data.count() > MOST_ROWS_FOR_MEMBERS)):
        return held
    for at in [at for at in range(len(ensemble)) if at != subject.position][: budget.members - 1]:
        room -= max(ensemble[at].n_nodes - USUAL_NODES, 0)
        if room < 0:
            break
        with suppress(DataError):  # the rows need only suit the tree that was asked for
            held[at] = subject.sibling(at, charts=len(held) < MOST_MEMBERS_WITH_CHARTS)
    return dict(sorted(held.items()))


def holding_note(subject: Subject, positions: list[int]) -> str:
    if subject.ensemble is None or len(positions) == len(subject.ensemble):
        return ""
    steps = groupby(enumerate(positions), lambda pair: pair[1] - pair[0])
    runs = ([position for _, position in run] for _, run in steps)
    say, total = subject.say, f"{len(subject.ensemble):,}"
    held = say.joined("list", (f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs))
    return say("viewer.holds", n=len(positions), held=held, total=total)


@collector_paused()
def viewer_of(
    subject: Subject, scene: Scene, budget: Budget, text: str = "", linked: Collection[int] = ()
) -> dict[str, Any]:
    """What the templates show.

    ``text`` is the rest of the page, for its fonts to cover too, and it links to the ``linked``.
    """
    say, position, options = subject.say, subject.position, subject.options
    painter, (light, dark) = Painter(options.font), (each.theme for each in in_each_theme(subject))
    members, contents = {position: subject}, None
    if subject.is_live:
        members = members_of(subject, budget)
        layout = {"sideways": options.sideways, "alignLeaves": bool(options.align_leaves)}
        settings = layout | SIZES | {"backgrounds": [light.background, dark.background]}
        settings |= TABLE if options.style == "table" else {}
        packed = [
            Packer(member, painter, budget.leaves, linked if at == position else ()).packed()
            for at, member in members.items()
        ]
        contents = {"settings": settings, "first": list(members).index(position), "members": packed}
    words = {key: own for key, own in say.entries.items() if key.startswith(WORDED)}
    painter.cover(CONTROLS + text + str(words))
    faces, families = painter.fonts()
    return {
        "title": printable(subject.caption(subject.picture_view).title) or say("kind.decision"),
        "still": Markup(to_svg(scene)),
        "contents": contents,  # for the script, which shows cards only
        "words": words,  # that the script says
        "trees": [(at, _label(member)) for at, member in members.items()],
        "position": position,
        "note": holding_note(subject, list(members)),
        "theme": options.theme and ("dark" if subject.theme.is_dark else "light"),
        "light": light,
        "dark": dark,
        "font_faces": Markup(faces),
        "font_families": Markup(families),
        "text_attributes": Markup(text_attributes(families)),
    }


def _label(member: Subject) -> str:
    """``Tree 4, round 1, class Gentoo``"""
    say, role = member.say, member.tree.about.caption[1:]
    parts = [say("viewer.tree", position=member.position), *map(say.note, role)]
    return printable(say.joined("parts", parts))


def tree_page(
    subject: Subject, scene: Scene, framed: bool, template: PathLike | None, budget: Budget = FILE
) -> str:
    viewer, (low, high) = viewer_of(subject, scene, budget), FRAME_HEIGHTS
    page = render("tree.html.j2", template, viewer=viewer, say=subject.say)
    height = min(max(round(scene.height) + CONTROLS_HEIGHT, low), high)
    return in_frame(page, viewer["title"], height) if framed else page


def in_frame(page: str, title: str, height: int) -> str:
    """A sandboxed frame, which shares no style, id or script with what is around it."""
    page += f'<script type="module">{script("framed.js")}</script>'
    # Within single quotes, the page's many double quotes and brackets need no escapes.
    source = page.replace("&", "&amp;").replace("'", "&#39;").replace("\n", "&#10;")
    return render("frame.html.j2", source=source, title=title, height=height)


def for_notebook(frame: str, svg: str, description: str, text: str) -> str:
    """The frame, and after it a picture that shows only where frames are taken out."""
    picture = base64.b64encode(svg.encode()).decode()
    html = render("notebook.html.j2", frame=frame, picture=picture, description=description)
    return or_text(html, text)
