"""The tree as a Mermaid flowchart, which GitHub and many editors draw."""

import re

from treeviz.analysis.view import View
from treeviz.drawing.subject import Subject
from treeviz.drawing.text.typesetting import printable

# Signs that Mermaid reads as HTML, Markdown, mathematics, an icon, a comment or a directive.
_SPECIAL = re.compile(r"""["#$&*<>\\_`~\[\]{}|]|%(?=%)|:(?! )|^[-+]|(?<=\d)[.)](?= )""")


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
