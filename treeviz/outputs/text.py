"""The tree as lines of text: an outline for a terminal, or a Mermaid flowchart."""

import re

from treeviz.analysis.view import View
from treeviz.drawing.subject import Subject
from treeviz.drawing.typesetting import printable
from treeviz.memory import collector_paused

DEEPEST_INDENT = 100  # past it, lines give their depth, or the text would grow as its square
# Signs that Mermaid reads as HTML, Markdown, mathematics, an icon, a comment or a directive.
_SPECIAL = re.compile(r"""["#$&*<>\\_`~\[\]{}|]|%(?=%)|:(?! )|^[-+]|(?<=\d)[.)](?= )""")


@collector_paused()
def to_text(subject: Subject, view: View) -> str:
    say, (title, notes) = subject.say, subject.caption(view)
    lines = [*filter(None, [title]), *notes, ""]
    last_child = {parent: card for card, parent in enumerate(view.parents)}
    indents: list[tuple[str, int]] = []  # what the lines below each card start with, and its depth
    for card, (parent, words) in enumerate(
        zip(view.parents, subject.words(view, None), strict=True)
    ):
        lead, indent, depth = "", "", 0
        if card:
            (indent, depth), is_last = indents[parent], last_child[parent] == card
            depth += 1
            lead = indent + (
                f"[{depth}] " if depth > DEEPEST_INDENT else "└─ " if is_last else "├─ "
            )
            indent += "" if depth > DEEPEST_INDENT else "   " if is_last else "│  "
        indents.append((indent, depth))
        answer = f"{words.answer} → " if words.answer else ""
        details = say.joined("details", [line.text for line in words.details])
        details = details and say("node.details", details=details)
        mark = (
            say("node.question")
            if words.kind == "split" and not words.title.endswith(("?", "？"))
            else ""
        )
        followed = "  ◀" if view.nodes[card] in subject.route else ""
        lines.append(f"{lead}{answer}{words.title}{mark}{details}{followed}")
    return "".join(
        [printable(line).replace("\n", say.entries["join.list"]) + "\n" for line in lines]
    )


def to_mermaid(subject: Subject, view: View) -> str:
    theme, (title, notes) = subject.theme, subject.caption(view)
    heading = "<br/>".join([f"<b>{_escaped(title)}</b>"] * bool(title) + [*map(_escaped, notes)])
    lines = [
        f"flowchart {'LR' if subject.options.sideways else 'TD'}",
        f'  heading["{heading}"]',
        f"  style heading fill:{theme.background},stroke:none",
        "  heading ~~~ n0",
        f"  classDef default fill:{theme.card},stroke:{theme.border},color:{theme.text}",
    ]
    for card, (node, parent, words) in enumerate(
        zip(view.nodes, view.parents, subject.words(view), strict=True)
    ):
        label = "<br/>".join(
            [f"<b>{_escaped(words.title)}</b>", *(_escaped(d.text) for d in words.details)]
        )
        lines.append(f'  n{card}("{label}")')
        if words.kind == "leaf":
            lines.append("  style n{} fill:{},stroke:{}".format(card, *subject.palette.leaf(node)))
        elif words.kind == "fold":
            lines.append(f"  style n{card} fill:{theme.folded},stroke-dasharray:4")
        if card:
            answer = f'|"{_escaped(words.answer)}"|' if words.answer else ""
            lines.append(f"  n{parent} {'==>' if node in subject.route else '-->'}{answer} n{card}")
    return "\n".join([*lines, ""])


def _escaped(text: str) -> str:
    return _SPECIAL.sub(lambda match: f"#{ord(match[0])};", printable(text)).replace("\n", "<br/>")
