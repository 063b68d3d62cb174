"""The tree as lines of text: an outline for a terminal, or a Mermaid flowchart."""

import re
from functools import cache

from treeviz.analysis.view import View
from treeviz.drawing.geometry import levels
from treeviz.drawing.subject import Subject
from treeviz.drawing.typesetting import printable
from treeviz.errors import OutputError
from treeviz.memory import collector_paused
from treeviz.model import OpaqueSplit, Tree
from treeviz.words.figures import Line

DEEPEST_INDENT = 100  # past it, lines give their depth, or the text would grow as its square
MERMAID_TEXT, MERMAID_EDGES = 50_000, 500  # only the page that hosts a chart can raise these
# Signs that Mermaid reads as HTML, Markdown, mathematics, an icon, a comment or a directive.
_SPECIAL = re.compile(r"""["#$&*<>\\_`~\[\]{}|]|%(?=%)|:(?! )|^[-+]|(?<=\d)[.)](?= )""")


@collector_paused()
def to_text(subject: Subject, view: View) -> str:
    say, (title, notes) = subject.say, subject.caption(view)
    lines = [*filter(None, [title]), *notes, ""]
    last_child = {parent: card for card, parent in enumerate(view.parents)}
    depths, indents = levels(view.parents), {-1: ""}  # what the lines below each card start with
    question, comma, route = say("node.question"), say.entries["join.list"], subject.route

    @cache
    def bracketed(*details: Line) -> str:
        text = say.joined("details", [line.text for line in details])
        return text and say("node.details", details=text)

    for card, words in enumerate(subject.words(view, None)):
        node, parent = view.nodes[card], view.parents[card]
        branch, below = ("└─ ", "   ") if last_child[parent] == card else ("├─ ", "│  ")
        if not 0 < depths[card] <= DEEPEST_INDENT:
            branch, below = f"[{depths[card]}] " if card else "", ""
        indents[card] = indents[parent] + below
        answer = f"{words.answer} → " if words.answer else ""
        needs_mark = words.kind == "split" and not _is_named_as_question(subject.tree, node)
        mark, details = question * needs_mark, bracketed(*words.details)
        followed = "  ◀" if node in route else ""
        lines.append(f"{indents[parent]}{branch}{answer}{words.title}{mark}{details}{followed}")
    return "".join([printable(line).replace("\n", comma) + "\n" for line in lines])


def _is_named_as_question(tree: Tree, node: int) -> bool:
    """Whether the tree's author ended the split's own label with a question mark."""
    if isinstance(split := tree.splits.others.get(node), OpaqueSplit):
        return split.wording is None and split.question.endswith(("?", "？"))
    return tree.schema[tree.splits.feature.item(node)].name.endswith(("?", "？"))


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
    for card, words in enumerate(subject.words(view)):
        node, parent = view.nodes[card], view.parents[card]
        label = [f"<b>{_escaped(words.title)}</b>", *(_escaped(d.text) for d in words.details)]
        lines.append(f'  n{card}("{"<br/>".join(label)}")')
        if words.kind == "leaf":
            lines.append("  style n{} fill:{},stroke:{}".format(card, *subject.palette.leaf(node)))
        elif words.kind == "fold":
            lines.append(f"  style n{card} fill:{theme.folded},stroke-dasharray:4")
        if card:
            answer = f'|"{_escaped(words.answer)}"|' if words.answer else ""
            lines.append(f"  n{parent} {'==>' if node in subject.route else '-->'}{answer} n{card}")
    text = "\n".join([*lines, ""])
    size, edges = len(text.encode("utf-16-le")) // 2, len(view.nodes)  # as JavaScript counts
    if size > MERMAID_TEXT or edges > MERMAID_EDGES:
        raise OutputError(
            f"The chart has {size:,} characters and {edges:,} edges, and Mermaid draws up to "
            f"{MERMAID_TEXT:,} (maxTextSize) and {MERMAID_EDGES} (maxEdges). "
            "Show less with max_leaves or max_depth, or save it as SVG or DOT."
        )
    return text


def _escaped(text: str) -> str:
    return _SPECIAL.sub(lambda match: f"#{ord(match[0])};", printable(text)).replace("\n", "<br/>")
