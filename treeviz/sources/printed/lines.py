"""From pasted text to nodes in preorder. Whatever is no line of a tree is passed over."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NoReturn

from treeviz.errors import ModelError
from treeviz.model.shape import check_size
from treeviz.sources.printed.dialects import GRAPHVIZ, Printer

Lines = list[tuple[int, str]]  # each with its number in the file
Fields = dict[str, str]

LONGEST_LINE = 20_000  # after its indentation
QUOTED = re.compile(r"""\s*(?:Out ?\[\d+\]:\s*|\[1\] )?\(?u?(['"])(.*)\1[\s,+)]*""")
ESCAPES = {"n": "\n", "r": "", "t": "\t"}
MARGIN = re.compile(r"\s*+(?:(?:#++>?|//++|\*++|%++|>)(?=[\s|]|$)\s*+|#++|//++)?")
INDENT = re.compile(r"(?:[\s|]|:\.\.\.|:(?=\s\s))*+")
DOT_NODE = re.compile(r'(\d{1,10}) \[.*?\blabel=(?:"((?:[^"\\]|\\.)*+)"|<(.*)>[,\]])')
DOT_EDGE = re.compile(r"(\d{1,10}) -> (\d{1,10})\b")


@dataclass(slots=True)
class PrintedNode:
    line: int
    fields: Fields
    level: int = 0
    children: list["PrintedNode"] = field(default_factory=list)

    @property
    def has_outcome(self) -> bool:
        return not self.fields.keys().isdisjoint(("label", "value", "weights", "cut"))


def refuse(line: int, cause: str) -> NoReturn:
    raise ModelError(f"Line {line} {cause}. Paste the whole of one tree, as it was printed.")


def unquoted(text: str) -> Lines:
    """A notebook shows a string in quotes, and stores each line of output so."""
    lines: Lines = []
    text = re.sub(r"\x1b\[[\d;]*m", "", text).replace("\xa0", " ")  # a terminal's colours
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if line.rstrip(" \t,+)").endswith(("'", '"')) and (found := QUOTED.fullmatch(line)):
            line = re.sub(r"\\(u[\da-f]{4}|.)", _unescaped, found[2])
        lines += [(number, own) for part in line.split("\n") if (own := part.rstrip())]
    return lines


def _unescaped(found: re.Match[str]) -> str:
    return chr(int(found[1][1:], 16)) if len(found[1]) > 1 else ESCAPES.get(found[1], found[1])


def _start(line: str) -> tuple[int, int]:
    """Where the margin ends, and where the indentation does."""
    margin = MARGIN.match(line).end()  # type: ignore[union-attr]
    return margin, INDENT.match(line, margin).end()  # type: ignore[union-attr]


def _unwrapped(lines: Lines) -> Iterator[tuple[int, str, int, int]]:
    """Quinlan's programs break a long list of categories after a comma."""
    rest = iter(lines)
    for number, line in rest:
        margin, start = _start(line)
        while line[-1] == "," and len(line) - start < LONGEST_LINE and " in {" in line:
            more = next(rest, (0, " "))[1]
            line += more[_start(more)[1] :] or " "
        if start < len(line) < start + LONGEST_LINE:
            yield number, line, margin, start


def runs(lines: Lines, dialect: Printer, pattern: str) -> list[list[PrintedNode]]:
    """Each stretch of lines that may be a tree, or a subtree that is printed apart."""
    found: list[list[PrintedNode]] = [[]]
    match = re.compile(pattern).fullmatch
    for count, (number, line, margin, start) in enumerate(_unwrapped(lines)):
        fitted = match(line, start)
        fields = {key: own for key, own in fitted.groupdict().items() if own} if fitted else {}
        if found[-1] and (not fields or "subtree" in fields or fields.get("id") == "1"):
            found.append([])
        if fields:
            if isinstance(dialect.levels, int):
                level = len(line[:start].expandtabs()) // dialect.levels
            elif dialect.levels == "id":
                level = int(fields["id"]).bit_length()
            else:
                level = line.count("|", margin, start)
            found[-1].append(PrintedNode(number, fields, level))
            check_size(count)
    return [run for run in found if any(map(_is_telling, run))]


def _is_telling(node: PrintedNode) -> bool:
    """Many a line of prose or code looks like a test, but none like a leaf with its figures."""
    is_whole = node.has_outcome and ("test" not in node.fields or node.level > 0)
    return is_whole or "rows" in node.fields or "weight" in node.fields or "link" in node.fields


def linked(run: list[PrintedNode]) -> PrintedNode:
    """The root, with all others below it. A line without a test describes the node before it."""
    path = [PrintedNode(run[0].line, {})]
    top = next((node.level for node in run if "test" in node.fields), 0)
    for node in run:
        if "test" not in node.fields:
            if path[-1].has_outcome:
                refuse(node.line, "gives a second answer for one branch")
            path[-1].fields |= node.fields
        elif 0 <= node.level - top < len(path):
            del path[node.level - top + 1 :]
            path[-1].children.append(node)
            path.append(node)
        else:
            refuse(node.line, "has no branch above it to hang from")
    return path[0]


def graph_roots(lines: Lines) -> list[PrintedNode]:
    """Graphviz gives a test in the node that asks it, and then the edges: true, and false."""
    roots, nodes = [], dict[str, PrintedNode]()
    for number, line, _, start in _unwrapped(lines):
        if found := DOT_NODE.match(line, start):
            if found[3]:
                label = re.sub("<SUB>(\\d+)</SUB>", r"[\1]", found[3]).replace("&le;", "<=")
                label = html.unescape(label.replace("<br/>", "\n"))
            else:
                label = (found[2] or "").replace("\\n", "\n")
            if not (fitted := re.fullmatch(GRAPHVIZ.lines[0], label.replace('\\"', '"'))):
                refuse(number, "is no node of a tree with numeric splits and one set of classes")
            fields = {key: own for key, own in fitted.groupdict().items() if own}
            nodes[found[1]] = PrintedNode(number, fields | {"id": found[1]})
            roots += [nodes["0"]] if found[1] == "0" else []
            check_size(len(nodes))
        elif found := DOT_EDGE.match(line, start):
            above, node = nodes.get(found[1]), nodes.get(found[2])
            if not (above and node and "at" in above.fields) or _is_placed(node):
                refuse(number, "is an edge that no tree has")
            sign = ">" if above.children else "<="
            node.fields["test"] = f"{above.fields['inner']} {sign} {above.fields['at']}"
            above.children.append(node)
    return roots


def _is_placed(node: PrintedNode) -> bool:
    return "test" in node.fields or node.fields["id"] == "0"
