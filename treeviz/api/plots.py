"""Plots on a matplotlib Axes. Each function returns the Axes that it drew on."""

from collections.abc import Sequence
from typing import Any, cast

from matplotlib.axes import Axes

from treeviz.analysis.overview import importance
from treeviz.analysis.plane.points import read_rows
from treeviz.analysis.plane.regions import grid_of
from treeviz.analysis.plane.slices import Limits, slice_through
from treeviz.api.plot_inputs import (
    TargetName,
    checked_count,
    described,
    given_to,
    leaves_on,
    predictor_of,
    regressor_of,
    view_of,
)
from treeviz.drawing.color.theme import Colors
from treeviz.errors import ModelError, OptionError, checking_options
from treeviz.model import Tree
from treeviz.model.ensemble import Member, member
from treeviz.outputs.plots import diagnostics
from treeviz.outputs.plots.boundary import draw_boundary
from treeviz.outputs.plots.marks import View
from treeviz.outputs.plots.palette import Palette
from treeviz.outputs.plots.panel import Panel
from treeviz.outputs.plots.steps import draw_steps
from treeviz.sources.loading import load

MAX_POINTS = 2000
CUT_DEPTHS = 3


@checking_options(load)
def plot_boundary(
    source: Any,
    X: Any = None,
    y: Any = None,
    features: Any = None,
    at: Any = None,
    ax: Axes | None = None,
    *,
    xlim: Limits = None,
    ylim: Limits = None,
    binned: bool = False,
    max_points: int = MAX_POINTS,
    legend: bool = True,
    colors: Colors | None = None,
    font: str | None = None,
    title: str | None = None,
    target: TargetName = None,
    **names: Any,
) -> Axes:
    """The model's regions over two features, or over one as a strip, with the rows on top.

    Other features are held at the values in ``at``, or else at their medians and modes.
    ``binned`` shows counts on a grid in place of rows. ``names`` are the options of ``load``.
    """
    given = given_to(predictor_of(source, X, names), X, y, target, features, (1, 2))
    view = view_of(given, at, (xlim, ylim), binned, max_points)
    panel = Panel(ax, font, title)
    draw_boundary(panel, view, colors, legend)
    return panel.axes


@checking_options(load)
def plot_steps(
    source: Any,
    X: Any = None,
    y: Any = None,
    feature: int | str | None = None,
    at: Any = None,
    ax: Axes | None = None,
    *,
    labels: Sequence[str] | str | None = None,
    depths: int | None = None,
    xlim: Limits = None,
    binned: bool = False,
    max_points: int = MAX_POINTS,
    legend: bool = True,
    colors: Colors | None = None,
    font: str | None = None,
    title: str | None = None,
    target: TargetName = None,
    **names: Any,
) -> Axes:
    """A regression model's prediction along one feature. ``source`` may be a list of models.

    ``depths`` is how many depths of the first model's cuts to mark: 3 for one model, else none.
    """
    sources = source if type(source) in (list, tuple) else [source]
    models = [regressor_of(each, X, names) for each in sources]
    given = [labels] if isinstance(labels, str) else labels
    if not models or (given is not None and len(given) != len(models)):
        raise OptionError(
            f"There are {len(models)} models and {len(given or ())} labels. "
            "Pass at least one model, and one label for each."
        )
    first = given_to(models[0], X, y, target, feature, (1,))
    views = [view_of(first, at, [xlim], binned, max_points)]
    span = views[0].plane.spans[0]
    for model in models[1:]:
        other = given_to(model, X, y, target, span.feature.key or span.feature.name, (1,))
        if other.model.schema[other.features[0]].categories != span.feature.categories:
            raise OptionError(
                f"The models read {span.feature.name!r} as different categories. Plot each alone."
            )
        views.append(view_of(other._replace(y=None), at, [(span.low, span.high)]))
    usual = [None] if len(models) == 1 else list(map(described, models))
    depths = checked_count(
        "depths", CUT_DEPTHS * (len(models) == 1) if depths is None else depths, 0
    )
    panel = Panel(ax, font, title)
    draw_steps(panel, views, list(map(str, given)) if given else usual, colors, depths, legend)
    return panel.axes


@checking_options(load)
def plot_surface(
    source: Any,
    X: Any = None,
    features: Any = None,
    at: Any = None,
    ax: Axes | None = None,
    *,
    xlim: Limits = None,
    ylim: Limits = None,
    colors: Colors | None = None,
    font: str | None = None,
    title: str | None = None,
    target: TargetName = None,
    **names: Any,
) -> Axes:
    """A regression model's prediction over two features, in 3-D. X sets the limits and medians."""
    from treeviz.outputs.plots.surface import MOST_CELLS, draw_surface

    given = given_to(regressor_of(source, X, names), X, None, target, features, (2,))
    model, chosen, output, X, _, name, notes = given
    plane = slice_through(model, chosen, read_rows(model, X, chosen), at, (xlim, ylim))
    regions = grid_of(plane, output, MOST_CELLS)
    panel = Panel(ax, font, title, "3d")
    draw_surface(panel, View(plane, regions, None, output, name, notes=notes), colors)
    return panel.axes


@checking_options(load)
def plot_importance(
    source: Any,
    ax: Axes | None = None,
    *,
    top: int = 15,
    font: str | None = None,
    title: str | None = None,
    **names: Any,
) -> Axes:
    """The ``top`` features by their share of the impurity decrease, or else of gain or splits."""
    model, top = load(source, **names), checked_count("top", top, 1)
    panel = Panel(ax, font, title)
    diagnostics.draw_importance(panel, model.schema, importance(model), top)
    return panel.axes


@checking_options(load)
def plot_leaf_sizes(
    source: Any,
    X: Any = None,
    ax: Axes | None = None,
    *,
    tree: Member = 0,
    colors: Colors | None = None,
    font: str | None = None,
    title: str | None = None,
    target: TargetName = None,
    **names: Any,
) -> Axes:
    """The rows in each leaf: the training rows, or those of X."""
    given = given_to(member(load(source, **names), tree), X, None, target)
    own, leaves, output = cast(Tree, given.model), leaves_on(given), given.output
    panel = Panel(ax, font, title)
    palette = Palette(panel, own, output, leaves.sizes, colors)
    diagnostics.draw_leaf_sizes(panel, own, leaves, palette, output)
    panel.note(given.notes)
    return panel.axes


@checking_options(load)
def plot_leaf_quality(
    source: Any,
    X: Any = None,
    y: Any = None,
    ax: Axes | None = None,
    *,
    tree: Member = 0,
    colors: Colors | None = None,
    font: str | None = None,
    title: str | None = None,
    target: TargetName = None,
    **names: Any,
) -> Axes:
    """Each leaf's purity or error: on the training rows, or on X and y."""
    given = given_to(member(load(source, **names), tree), X, y, target)
    own, leaves, output = cast(Tree, given.model), leaves_on(given), given.output
    if not (leaves.quality >= 0).any():
        is_margin = own.about.leaves != "prediction"
        raise ModelError(
            "The leaves of this tree are parts of a score, and have no error of their own. "
            "Use plot_leaf_sizes."
            if is_margin
            else "The leaves' purity or error is not known. Pass X and y."
        )
    panel = Panel(ax, font, title)
    palette = Palette(panel, own, output, leaves.sizes, colors)
    diagnostics.draw_leaf_quality(panel, own, leaves, palette, output, X is None)
    panel.note(given.notes)
    return panel.axes


@checking_options(load)
def plot_pruning_path(
    source: Any,
    ax: Axes | None = None,
    *,
    tree: Member = 0,
    font: str | None = None,
    title: str | None = None,
    **names: Any,
) -> Axes:
    """The leaves and impurity that cost-complexity pruning leaves at each alpha."""
    from treeviz.builder.pruning import cost_complexity_path

    own = member(load(source, **names), tree)
    path = cost_complexity_path(own)
    panel = Panel(ax, font, title)
    diagnostics.draw_pruning_path(panel, *path, own.about.impurity)
    return panel.axes
