"""The tree in Graphviz's DOT language, with the colours and wording of the picture."""

import re
from functools import cache

from treeviz.analysis.view import View
from treeviz.drawing.color.colors import mix
from treeviz.drawing.subject import Subject
from treeviz.drawing.text.typesetting import printable, wrap_by_count
from treeviz.memory import collector_paused

# Graphviz expands backslash escapes even in HTML-like labels, and takes a lone ] for an error.
_MARKUP = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", "]": "&#93;", "\\": "\\\\", "\n": "<br/>"}
)
_QUOTED = str.maketrans({"&": "&amp;", '"': '\\"', "\\": "\\\\", "\n": "\\n"})
_PIECE = re.compile(".{1,1500}", re.DOTALL)  # an unbroken string may not pass 16,381 bytes
LINE = 32  # characters


@collector_paused()
def to_dot(subject: Subject, view: View) -> str:
    theme, palette, options = subject.theme, subject.palette, subject.options
    lines = ["digraph tree {", *_defaults(subject, view)]
    markup = cache(_markup)
    flow = (
        None if palette.flow is None else (palette.flow * (9 / palette.flow[subject.root])).tolist()
    )
    leaves = []
    for card, (node, parent, words) in enumerate(
        zip(view.nodes, view.parents, subject.words(view), strict=True)
    ):
        look = ""
        if words.kind == "leaf":
            look = ', fillcolor="{}", color="{}"'.format(*palette.leaf(node))
        elif words.kind == "fold":
            look = (
                f', fillcolor="{theme.folded}", style="rounded,filled,dashed", color="{theme.line}"'
            )
        if words.kind != "split":
            leaves.append(card)
        followed = node in subject.route
        label = "<br/>".join(
            [f"<b>{markup(words.title)}</b>", *[markup(d.text) for d in words.details]]
        )
        lines.append(f"{card} [label=<{label}>{look}{', penwidth=2' * followed}]")
        if card:
            look = f", labeltooltip={_quoted(words.tooltip, 2)}" if words.tooltip else ""
            if flow:
                hidden = view.folds.get(card)
                width = sum([flow[each] for each in hidden]) if hidden else flow[node]
                look += f", penwidth={width:.1f}" if width > 1 else ""
            answer = f"  {wrap_by_count(words.answer, LINE)} "  # clear of a thick edge
            if followed:
                look += f', color="{theme.text}"'
            elif flow and (color := palette.color(node)):
                look += f', color="{mix(theme.background, color, max(theme.ribbon, 0.6))}"'
            lines.append(f"{parent} -> {card} [label={_quoted(answer)}{look}]")
    if options.align_leaves:
        lines.append(f"{{rank=same; {'; '.join(map(str, leaves))}}}")
    return "\n".join([*lines, "}\n"])


def _defaults(subject: Subject, view: View) -> list[str]:
    theme, options = subject.theme, subject.options
    families = [options.font, "Source Sans Pro", "Noto Sans CJK SC", "Helvetica"]
    font = f"fontname={_quoted(','.join(filter(None, families)))}, fontsize=10"
    return [
        f"graph [ordering=out, rankdir={'LR' if options.sideways else 'TB'}, pad=0.25, "
        f'nodesep=0.2, ranksep=0.3, bgcolor="{theme.background}", {font}, '
        f'fontcolor="{theme.muted}", labelloc=t, label=<{_heading(subject, view)}>]',
        f'node [shape=box, style="rounded,filled", fillcolor="{theme.card}", '
        f'color="{theme.border}", {font}, fontcolor="{theme.text}", margin="0.13,0.07"]',
        f'edge [arrowhead=none, color="{theme.line}", {font}, fontcolor="{theme.text}"]',
    ]


def _heading(subject: Subject, view: View) -> str:
    title, notes = subject.caption(view)
    heading = (
        f'<font point-size="15" color="{subject.theme.text}"><b>{_markup(title, 80)}</b></font>'
    )
    return "<br/>".join([heading] * bool(title) + [_markup(note, 100) for note in notes] + [" "])


def _markup(text: str, line: int = LINE) -> str:
    return wrap_by_count(printable(text), line).translate(_MARKUP).strip() or " "


def _quoted(text: str, times: int = 1) -> str:
    """Graphviz unescapes a tooltip twice."""
    text = printable(text)
    if times == 2:
        text = text.replace("\\", "\\\\")
    if len(text) <= 1500:
        return f'"{text.translate(_QUOTED)}"'
    return " + ".join(f'"{piece.translate(_QUOTED)}"' for piece in _PIECE.findall(text))
