"""The small charts on cards. They are drawn from counts, never from rows."""

from treeviz.drawing.charts.categories import category_chart
from treeviz.drawing.charts.kit import Kit
from treeviz.drawing.charts.numbers import leaf_chart, number_chart
from treeviz.drawing.scene import Part

__all__ = ["Kit", "chart_of"]


def chart_of(kit: Kit, nodes: list[int], is_split: bool) -> Part | None:
    """A split's chart of its feature, or a regression leaf's or fold's chart of the target."""
    node, summary = nodes[0], kit.summary
    if not summary.counts[nodes].any():
        return None
    if not is_split:
        return leaf_chart(kit, nodes, summary.target_bins) if summary.target_bins else None
    if node not in summary.charts:
        return None
    return number_chart(kit, node) if node in summary.bins else category_chart(kit, node)
