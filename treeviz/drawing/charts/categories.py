"""The chart of a category split: a bar for each of the commonest categories."""

import numpy as np

from treeviz.drawing.charts.canvas import WIDTH, Canvas
from treeviz.drawing.scene import Bars, Mark, Part
from treeviz.drawing.text.pen import TICK, extent, stacked
from treeviz.model import CategorySplit
from treeviz.model.arrays import Ints
from treeviz.words.numbers import count_text

MOST_ROWS = 6
ROW = 14


def category_chart(canvas: Canvas, node: int) -> Part:
    """Bars stacked by class, or for regression, strips that show where the target lies."""
    rows = _rows(canvas, node)
    names = [canvas.tick(name, WIDTH * 0.4) for name, _ in rows]
    sizes = [canvas.tick(count_text(own.sum().item())) for _, own in rows]
    left = max(extent(name)[0] for name in names) + 5
    room = WIDTH - left - max(extent(size)[0] for size in sizes) - 4
    target = canvas.axis(canvas.summary.target_bins, room) if canvas.summary.target_bins else None
    largest = max(own.sum().item() for _, own in rows)
    marks: list[Mark] = []
    for at, (_, own) in enumerate(rows):
        if target:
            edges, colors = (
                target.edges,
                [canvas.shades[shade - 1] for shade in canvas.shade_of(own)],
            )
        else:
            edges, colors = np.append(0, own.cumsum()) * (room / largest), canvas.outcome_colors
        x, top = (left + edges).tolist(), at * ROW
        marks += [
            Bars((x[i], top + 2, x[i + 1] - x[i], ROW - 4), colors[i]) for i in np.flatnonzero(own)
        ]
        marks += stacked(names[at], left - 5, top, 1) + stacked(sizes[at], x[-1] + 4, top, 0)
    height = len(rows) * ROW
    if not target:
        return Part(WIDTH, height, marks)
    return Part(WIDTH, height + TICK.leading - 2, marks + canvas.end_labels(target, left, height))


def _rows(canvas: Canvas, node: int) -> list[tuple[str, Ints]]:
    """Names and counts, in the order of the branches."""
    counts, split = canvas.summary.tally.charts[node], canvas.tree.splits[node]
    say = canvas.say
    assert isinstance(split, CategorySplit)
    totals, categories = counts[:-2].sum(axis=1), canvas.tree.schema[split.feature].categories or ()
    common = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)].tolist()
    kept = common if len(common) <= MOST_ROWS else common[: MOST_ROWS - 1]
    branch = {code: at for at, group in enumerate(split.groups) for code in group}
    rest = common[len(kept) :]
    kept.sort(key=lambda code: (branch.get(code, split.unseen), code))
    rows = [(say.value(categories[code]), counts[code]) for code in kept]
    rows.append((say("chart.more", n=len(rest)), counts[rest].sum(axis=0)))
    rows += (say("answer.unseen"), counts[-2]), (say("answer.missing"), counts[-1])
    return [(name, own) for name, own in rows if own.any()]
