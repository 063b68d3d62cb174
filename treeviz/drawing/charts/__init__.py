"""The small charts on cards. They are drawn from counts, never from rows."""

from treeviz.drawing.charts.canvas import Canvas
from treeviz.drawing.charts.categories import category_chart
from treeviz.drawing.charts.numbers import leaf_chart, number_chart
from treeviz.drawing.scene import Part

__all__ = ["Canvas", "chart_of"]


def chart_of(canvas: Canvas, nodes: list[int], is_split: bool) -> Part | None:
    """A split's chart of its feature, or a regression leaf's or fold's chart of the target."""
    node, summary = nodes[0], canvas.summary
    if not summary.amounts[nodes].any():
        return None
    if not is_split:
        return leaf_chart(canvas, nodes, summary.target_bins) if summary.target_bins else None
    if node not in summary.tally.charts:
        return None
    return number_chart(canvas, node) if node in summary.bins else category_chart(canvas, node)
