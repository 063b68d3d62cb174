"""The tree as text for a terminal."""

from treeviz.analysis.view import View
from treeviz.drawing.subject import Subject
from treeviz.drawing.text.typesetting import printable
from treeviz.memory import collector_paused

DEEPEST_INDENT = 100  # past it, lines give their depth, or the text would grow as its square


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
