"""The one reader of printouts. What differs between programs is in ``dialects``."""

import re
from dataclasses import replace

import numpy as np

from treeviz.errors import ModelError
from treeviz.model import Shape, Split, Splits, Tree
from treeviz.model.shape import check_size
from treeviz.sources.printed import REFUSED
from treeviz.sources.printed.dialects import DIALECTS, GRAPHVIZ
from treeviz.sources.printed.lines import (
    LONGEST_LINE,
    PrintedNode,
    graph_roots,
    linked,
    refuse,
    runs,
    unquoted,
)
from treeviz.sources.printed.outcomes import PrintedOutcomes
from treeviz.sources.printed.splits import PrintedSplits

CUT_SHORT = "The printout leaves out deeper branches. Print the tree with a larger max_depth."


def read(text: str) -> Tree:
    lines = unquoted(text)
    # C4.5 prints its tree as it was grown, and then as it is pruned and used.
    pruned = [at for at, (_, own) in enumerate(lines) if own.endswith("Simplified Decision Tree:")]
    text = "\n".join(line[-LONGEST_LINE:] for _, line in lines)
    for mark, what in REFUSED.items():
        if re.search(mark, text, re.M):
            raise ModelError(f"This is a printout of {what}")
    dialect = next(each for each in DIALECTS if re.search(each.mark, text, re.M))
    if dialect is GRAPHVIZ:
        roots = graph_roots(lines)
    else:
        lines = lines[pruned[0] :] if len(pruned) == 1 else lines
        readings = [list(map(linked, runs(lines, dialect, each))) for each in dialect.lines]
        roots = readings[0] if len(readings) == 1 else _adding_up(readings)
    said = found.groupdict() if (found := re.search(dialect.heading, text)) else {}
    reader = PrintedSplits(dialect)
    nodes, parent, splits = _preorder(roots, reader)
    schema, shape = reader.schema(int(said.get("width") or 0) or None), Shape(parent)
    if any("cut" in node.fields for node in nodes):
        schema = replace(schema, refusal=CUT_SHORT)
    with np.errstate(all="ignore"):
        columns = PrintedOutcomes(nodes, shape, said).columns(dialect.source)
    return Tree(schema=schema, shape=shape, splits=Splits.of(splits), **columns)


def _adding_up(readings: list[list[PrintedNode]]) -> list[PrintedNode]:
    """Where the ways to cut up the lines differ, the right one makes the rows add up."""
    astray = list(map(_rows_astray, readings))
    if 0 < min(astray) < max(astray):
        cause = "begins a tree whose counts fall short, or cannot be told from numbers in its names"
        refuse(max(readings, key=len)[0].line, cause)
    return readings[astray.index(min(astray))]


def _rows_astray(roots: list[PrintedNode]) -> float:
    astray, rest = 0.0, list(roots)
    for node in rest:
        if node.children and "rows" in node.fields:
            below = sum(float(child.fields.get("rows", 0)) for child in node.children)
            astray += abs(float(node.fields["rows"]) - below)
            rest += node.children
    return astray


def _preorder(
    roots: list[PrintedNode], reader: PrintedSplits
) -> tuple[list[PrintedNode], list[int], list[Split | None]]:
    """The one tree's nodes, parents and splits, with each subtree in its place."""
    apart = {root.fields["subtree"]: root for root in roots if "subtree" in root.fields}
    roots = [root for root in roots if "subtree" not in root.fields]
    if not roots:
        raise ModelError(
            "This looks like a printout, but it holds no tree that treeviz can read. "
            "Paste the whole of one tree, as it was printed."
        )
    if len(roots) > 1:
        refuse(roots[1].line, "begins a second tree, or follows a line that is broken")
    nodes, parent, splits, stack = list[PrintedNode](), [], [], [(roots[0], -1, 0)]
    while stack:
        node, above, level = stack.pop()
        if link := node.fields.get("link"):
            if link not in apart:
                refuse(node.line, f"leads to the subtree [{link}], which is absent")
            node.children = apart.pop(link).children
        if not node.children and (not node.has_outcome or "inner" in node.fields):
            refuse(node.line, "is a branch that leads nowhere")
        if len(node.children) == 1:
            refuse(node.children[0].line, "is a branch with no other beside it")
        if node.children and node.has_outcome and "id" not in node.fields:
            refuse(node.line, "is a leaf with branches below it")
        if node.has_outcome and any("cut" in child.fields for child in node.children):
            node.children, node.fields["cut"] = [], "below"  # it stands for what was left out
        splits.append(reader.of(node) if node.children else None)
        stack += [(child, len(nodes), level + 1) for child in reversed(node.children)]
        nodes.append(node)
        parent.append(above)
        check_size(len(nodes), level)
    return nodes, parent, splits
