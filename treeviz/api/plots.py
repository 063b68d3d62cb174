"""Plots on a matplotlib Axes. Each function returns the Axes that it drew on."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes

from treeviz.analysis.leaves import Leaves, leaves_of
from treeviz.analysis.overview import importance, trees_of
from treeviz.analysis.points import points_of, read_rows, read_truth
from treeviz.analysis.predictors import BlackBox, Predictor, named_after, target_of
from treeviz.analysis.regions import grid_of, regions_of
from treeviz.analysis.slices import Limits, choose_features, slice_through
from treeviz.drawing.theme import Colors
from treeviz.errors import ModelError, OptionError
from treeviz.model import Ensemble, Model, OpaqueSplit, Tree
from treeviz.model.data import columns_of
from treeviz.outputs.plots import diagnostics
from treeviz.outputs.plots.boundary import draw_boundary
from treeviz.outputs.plots.marks import View
from treeviz.outputs.plots.palette import Palette, value_name
from treeviz.outputs.plots.panel import Panel
from treeviz.outputs.plots.steps import draw_steps
from treeviz.sources.loading import load

MAX_POINTS = 2000
Member = int | tuple[int, Any]
LOAD_OPTIONS = {"feature_names", "class_names", "left_when", "trust"}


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
    output: int = 0,
    **names: Any,
) -> Axes:
    """The model's regions over two features, or over one as a strip, with the rows on top.

    Other features are held at the values in ``at``, or else at their medians and modes.
    ``binned`` shows counts on a grid in place of rows. ``names`` are the options of ``load``.
    """
    model = _predictor(source, X, output, names)
    chosen = choose_features(model, features, (1, 2))
    view = _view(model, X, y, chosen, at, (xlim, ylim), output, binned, max_points)
    panel = Panel(ax, font, title)
    draw_boundary(panel, view, colors, legend)
    return panel.axes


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
    colors: Sequence[Any] | None = None,
    font: str | None = None,
    title: str | None = None,
    output: int = 0,
    **names: Any,
) -> Axes:
    """A regression model's prediction along one feature. ``source`` may be a list of models.

    ``depths`` is how many depths of the first model's cuts to mark: 3 for one model, else none.
    """
    sources = source if type(source) in (list, tuple) else [source]
    models = [_regressor(each, X, output, names) for each in sources]
    given = [labels] if isinstance(labels, str) else labels
    if not models or (given is not None and len(given) != len(models)):
        raise OptionError(
            f"There are {len(models)} models and {len(given or ())} labels. "
            "Pass at least one model, and one label for each."
        )
    [first] = choose_features(models[0], feature, (1,))
    views = [_view(models[0], X, y, [first], at, [xlim], output, binned, max_points)]
    span = views[0].plane.spans[0]
    for model in models[1:]:
        chosen = choose_features(model, span.feature.key or span.feature.name, (1,))
        if model.schema[chosen[0]].categories != span.feature.categories:
            raise OptionError(
                f"The models read {span.feature.name!r} as different categories. Plot each alone."
            )
        views.append(_view(model, X, None, chosen, at, [(span.low, span.high)], output, True))
    usual = [None] if len(models) == 1 else list(map(_described, models))
    depths = _count("depths", 3 * (len(models) == 1) if depths is None else depths, 0)
    panel = Panel(ax, font, title)
    draw_steps(panel, views, list(map(str, given)) if given else usual, colors, depths, legend)
    return panel.axes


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
    output: int = 0,
    **names: Any,
) -> Axes:
    """A regression model's prediction over two features, in 3-D. X sets the limits and medians."""
    from treeviz.outputs.plots.surface import MOST_CELLS, draw_surface

    model = _regressor(source, X, output, names)
    chosen = choose_features(model, features, (2,))
    plane = slice_through(model, chosen, read_rows(model, X, chosen), at, (xlim, ylim))
    regions = grid_of(plane, output, MOST_CELLS)
    panel = Panel(ax, font, title, "3d")
    draw_surface(panel, View(plane, regions, None, output, value_name(model, output)), colors)
    return panel.axes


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
    model, top = _load(source, names), _count("top", top, 1)
    panel = Panel(ax, font, title)
    diagnostics.draw_importance(panel, model.schema, importance(model), top)
    return panel.axes


def plot_leaf_sizes(
    source: Any,
    X: Any = None,
    ax: Axes | None = None,
    *,
    tree: Member = 0,
    colors: Colors | None = None,
    font: str | None = None,
    title: str | None = None,
    output: int = 0,
    **names: Any,
) -> Axes:
    """The rows in each leaf: the training rows, or those of X."""
    member = _member(source, tree, names)
    leaves = _leaves(member, X, None, output)
    panel = Panel(ax, font, title)
    palette = Palette(panel, member, output, leaves.sizes, colors)
    diagnostics.draw_leaf_sizes(panel, member, leaves, palette, output)
    return panel.axes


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
    output: int = 0,
    **names: Any,
) -> Axes:
    """Each leaf's purity or error: on the training rows, or on X and y."""
    member = _member(source, tree, names)
    leaves = _leaves(member, X, y, output)
    if not (leaves.quality >= 0).any():
        is_margin = member.about.leaves != "prediction"
        raise ModelError(
            "The leaves of this tree are parts of a score, and have no error of their own. "
            "Use plot_leaf_sizes."
            if is_margin
            else "The leaves' purity or error is not known. Pass X and y."
        )
    panel = Panel(ax, font, title)
    palette = Palette(panel, member, output, leaves.sizes, colors)
    diagnostics.draw_leaf_quality(panel, member, leaves, palette, output, X is None)
    return panel.axes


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

    member = _member(source, tree, names)
    path = cost_complexity_path(member)
    panel = Panel(ax, font, title)
    diagnostics.draw_pruning_path(panel, *path, member.about.impurity)
    return panel.axes


def _load(source: Any, names: dict[str, Any]) -> Model:
    if strangers := sorted(set(names) - LOAD_OPTIONS):
        raise OptionError(f"This plot has no option {strangers[0]!r}. See its help for the rest.")
    return load(source, **names)


def _member(source: Any, tree: Member, names: dict[str, Any]) -> Tree:
    model = _load(source, names)
    if isinstance(model, Tree) and tree != 0:
        raise OptionError(f"tree is {tree!r}, but the model is a single tree. Leave it out.")
    return model[tree] if isinstance(model, Ensemble) else model


def _leaves(tree: Tree, X: Any, y: Any, output: int) -> Leaves:
    target_of(tree, output)
    rows = read_rows(tree, X, [])
    return leaves_of(tree, rows, read_truth(tree, rows, y, output), output)


def _predictor(source: Any, X: Any, output: int, names: dict[str, Any]) -> Predictor:
    """The loaded model; or, where treeviz cannot follow it, the estimator's own ``predict``."""
    can_ask = X is not None and hasattr(source, "predict") and not isinstance(source, Model)
    model: Predictor | None = None
    try:
        model = loaded = named_after(_load(source, names), _names_in(X))
        if can_ask and not _can_follow(loaded):
            model = None
    except ModelError:
        if not can_ask:
            raise
    if model is None:
        model = BlackBox.of(source, X).renamed(names.get("feature_names"), names.get("class_names"))
    target_of(model, output)
    return model


def _names_in(X: Any) -> Sequence[str] | None:
    return columns_of(X).names if hasattr(X, "columns") else None


def _can_follow(model: Model) -> bool:
    if model.schema.refusal or (isinstance(model, Ensemble) and model.combining.refusal):
        return False
    splits = (split for tree in trees_of(model) for split in tree.splits.others.values())
    return not any(isinstance(split, OpaqueSplit) for split in splits)


def _regressor(source: Any, X: Any, output: int, names: dict[str, Any]) -> Predictor:
    model = _predictor(source, X, output, names)
    if model.targets[output].classes is not None:
        raise ModelError(
            "This model predicts classes, so it has no steps. "
            "Plot its boundary, which also takes a single feature."
        )
    return model


def _view(
    model: Predictor,
    X: Any,
    y: Any,
    features: list[int],
    at: Any,
    limits: Sequence[Limits],
    output: int,
    binned: bool,
    max_points: int = 0,
) -> View:
    most = None if binned else _count("max_points", max_points, 0)
    rows = read_rows(model, X, features)
    truth = read_truth(model, rows, y, output)
    plane = slice_through(model, features, rows, at, limits)
    regions = regions_of(plane, output)
    points = None
    if rows is not None and most != 0:
        points = points_of(plane, regions, rows, truth, output, most)
    return View(plane, regions, points, output, value_name(model, output, y), binned)


def _count(option: str, value: Any, least: int) -> int:
    if not hasattr(value, "__index__") or value < least:
        raise OptionError(f"{option} is {value!r}. Give a whole number, {least} or more.")
    return int(value)


def _described(model: Predictor) -> str:
    if isinstance(model, Tree):
        return f"depth {model.depth}, {model.n_leaves:,} leaves"
    return model.source if isinstance(model, Ensemble) else type(model.estimator).__name__
