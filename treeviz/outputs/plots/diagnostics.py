"""Plots about the model itself: its features, its leaves and its pruning."""

from collections.abc import Callable

import numpy as np
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter, PercentFormatter

from treeviz.analysis.leaves import Leaves
from treeviz.analysis.overview import Importance
from treeviz.analysis.plane.predictors import outcomes_of_nodes
from treeviz.drawing.color.colors import CLASS_COLORS
from treeviz.drawing.words.numbers import count_text, counted, number_text, share_text
from treeviz.model import Schema, Tree
from treeviz.model.arrays import Floats, Ints
from treeviz.outputs.plots.marks import point_area
from treeviz.outputs.plots.palette import Palette, shape_of, value_name
from treeviz.outputs.plots.panel import MOST_VECTORS, Panel
from treeviz.words.notes import caption_text

ORANGE, BLUE = CLASS_COLORS[:2]
MOST_BARS = 24


def draw_importance(panel: Panel, schema: Schema, found: Importance, top: int) -> None:
    shares: dict[str, float] = {}  # two features may read one column
    for feature, share in zip(schema.features, found.shares.tolist(), strict=True):
        shares[feature.name] = shares.get(feature.name, 0) + share
    ranked = sorted(filter(shares.get, shares), key=lambda name: -shares[name])
    names, rest = ranked[:top], ranked[top:]
    widths, ax = [shares[name] for name in names], panel.ax
    bars = ax.barh(range(len(names)), widths, 0.68, color=BLUE, lw=0)
    _label_bars(panel, bars, [share_text(width) for width in widths])
    panel.name_ticks(ax.yaxis, names)
    panel.label(ax.xaxis, f"share of {found.measure}")
    panel.open_frame("x")
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    ax.set(xlim=(0, 1.12 * max(widths, default=1)), ylim=(max(len(names), 3) - 0.4, -0.6))
    notes = ["The model has no splits."] * (not names)
    if rest:
        together = share_text(sum(shares[name] for name in rest))
        notes.append(f"Not shown: {counted(len(rest), 'feature')}, with {together} in all.")
    if names and len(ranked) < len(shares):
        notes.append(f"Unused: {counted(len(shares) - len(ranked), 'feature')}.")
    panel.note(notes)


def draw_leaf_sizes(
    panel: Panel, tree: Tree, leaves: Leaves, palette: Palette, output: int
) -> None:
    """A bar for each leaf, or a histogram if they are many."""
    ax, values = panel.ax, outcomes_of_nodes(tree, leaves.nodes, output).value
    if len(values) <= MOST_BARS:
        _bars(panel, tree, leaves, leaves.sizes, palette.solid(values), count_text)
        panel.label(ax.yaxis, "rows")
    else:
        _histogram(panel, leaves.sizes, values, palette)
    ax.yaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    _finish(panel, tree, values, palette, output, len(values) <= MOST_BARS)


def draw_leaf_quality(
    panel: Panel, tree: Tree, leaves: Leaves, palette: Palette, output: int, is_own: bool
) -> None:
    """A bar for each leaf, or quality against size if they are many."""
    ax, values = panel.ax, outcomes_of_nodes(tree, leaves.nodes, output).value
    text: Callable[[float], str] = share_text if tree.is_classifier else lambda n: number_text(n, 3)
    if len(values) <= MOST_BARS:
        _bars(panel, tree, leaves, leaves.quality, palette.solid(values), text)
    else:
        dots = ax.scatter(
            np.where(leaves.sizes > 0, leaves.sizes, np.nan),
            leaves.quality,
            s=point_area(len(values)),
            c=palette.solid(values),
            edgecolors=panel.theme.line,
            lw=0.3,
            rasterized=len(values) > MOST_VECTORS,
        )
        if tree.is_classifier:
            dots.set_paths([shape_of(code) for code in values.astype(int).tolist()])
        _log_axis(panel, "x", "rows in the leaf")
    if tree.is_classifier:
        ax.set(ylim=(0, 1.08), yticks=np.linspace(0, 1, 6))
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    share = "purity" if is_own else "rows predicted rightly"
    measure = share if tree.is_classifier else "root mean squared error"
    is_weighted = is_own and tree.weight is not None
    panel.label(ax.yaxis, measure + f" by {tree.about.weight}" * is_weighted)
    _finish(panel, tree, values, palette, output, True)


def _bars(
    panel: Panel,
    tree: Tree,
    leaves: Leaves,
    heights: Floats,
    colors: Floats,
    text: Callable[[float], str],
) -> None:
    ax = panel.ax
    bars = ax.bar(range(len(heights)), np.nan_to_num(heights), 0.74, color=colors, lw=0)
    labels = ["–" if np.isnan(height) else text(height) for height in heights.tolist()]
    if sum(map(len, labels)) <= 56:
        _label_bars(panel, bars, labels)
    panel.name_ticks(ax.xaxis, [str(leaf) for leaf in tree.ids[leaves.nodes]])
    panel.label(ax.xaxis, "leaf id, from the most rows to the fewest")
    ax.set_xlim(-0.7, max(len(heights), 3) - 0.3)
    ax.margins(y=0.08)


def _label_bars(panel: Panel, bars: object, labels: list[str]) -> None:
    style = panel.text("".join(labels), "small")
    panel.ax.bar_label(bars, labels, padding=3, color=panel.theme.muted, **style)


def _histogram(panel: Panel, sizes: Floats, values: Floats, palette: Palette) -> None:
    """Each bin holds sizes twice those of the last."""
    bins = np.where(sizes >= 1, np.floor(np.log2(np.maximum(sizes, 1))), -1).astype(np.intp)
    first, counts = bins.min(), np.zeros(np.ptp(bins) + 1)
    groups = values if palette.is_classes else np.zeros(len(values))
    for group in np.unique(groups):
        own = np.bincount(bins[groups == group] - first, minlength=len(counts))
        color = palette.solid(np.array([group])) if palette.is_classes else BLUE
        panel.ax.bar(range(len(counts)), own, 0.86, bottom=counts, color=color, lw=0)
        counts = counts + own
    powers = range(first, first + len(counts))
    names = ["<1" if n < 0 else f"{2**n:,}–{2 ** (n + 1) - 1:,}" if n else "1" for n in powers]
    panel.name_ticks(panel.ax.xaxis, names)
    panel.label(panel.ax.xaxis, "rows in the leaf")
    panel.label(panel.ax.yaxis, "leaves")
    panel.ax.set_ylim(0, 1.05 * counts.max())


def _finish(
    panel: Panel, tree: Tree, values: Floats, palette: Palette, output: int, has_scale: bool
) -> None:
    panel.open_frame("y")
    if palette.is_classes or has_scale:
        palette.key(value_name(tree, output) or "prediction", values)
    panel.note([f"{caption_text(tree.about.caption)}."] * bool(tree.about.caption))


def _log_axis(panel: Panel, name: str, label: str) -> None:
    panel.ax.set(**{f"{name}scale": "log"})
    axis = getattr(panel.ax, f"{name}axis")
    low, high = axis.get_view_interval()
    axis.get_major_locator().set_params(subs=(1, 2, 5) if high < 300 * low else (1,))
    axis.set_major_formatter(FuncFormatter(lambda number, _: number_text(number, 3)))
    axis.set_minor_formatter(NullFormatter())
    panel.label(axis, label)


def draw_pruning_path(
    panel: Panel, alphas: Floats, impurities: Floats, n_leaves: Ints, measure: str
) -> None:
    """The leaves that remain at each alpha, and their impurity on a second scale."""
    ax, positive = panel.ax, alphas[alphas > 1e-9 * alphas.max()]
    start, end = (positive.min() / 2, positive.max() * 2) if len(positive) else (0.01, 1.0)
    edges = np.append(np.maximum(alphas, start), end)
    twin = ax.twinx()
    panel.dress(twin)
    for own, values, color, dashes, name in (
        (ax, n_leaves, BLUE, "-", "leaves"),
        (twin, impurities, ORANGE, (0, (3, 1)), f"{measure} of the leaves"),
    ):
        heights = np.append(values, values[-1])
        own.step(edges, heights, where="post", color=color, lw=2, ls=dashes, marker="")
        own.set_ylim(0, 1.06 * (heights.max() or 1))
        panel.label(own.yaxis, name)
        own.yaxis.label.set_color(color)
    ax.set_xlim(start, end)
    _log_axis(panel, "x", "α, the cost of a leaf (ccp_alpha)")
    ax.yaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    panel.open_frame("y")
    twin.spines[["top", "left", "bottom"]].set_visible(False)
    twin.grid(False)
