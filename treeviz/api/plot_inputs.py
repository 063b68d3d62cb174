"""From a plot's arguments to the model, the slice and the rows that it shows."""

from collections.abc import Sequence
from typing import Any

from treeviz.analysis.leaves import Leaves, leaves_of
from treeviz.analysis.overview import trees_of
from treeviz.analysis.points import points_of, read_rows, read_truth
from treeviz.analysis.predictors import BlackBox, Predictor, named_after, target_of
from treeviz.analysis.regions import regions_of
from treeviz.analysis.slices import Limits, slice_through
from treeviz.errors import ModelError, OptionError
from treeviz.model import Ensemble, Model, OpaqueSplit, Tree
from treeviz.model.data import columns_of
from treeviz.outputs.plots.marks import View
from treeviz.outputs.plots.palette import value_name
from treeviz.sources.loading import load

Member = int | tuple[int, Any]
LOAD_OPTIONS = {"feature_names", "class_names", "left_when", "trust"}


def load_for_plot(source: Any, names: dict[str, Any]) -> Model:
    if strangers := sorted(set(names) - LOAD_OPTIONS):
        raise OptionError(f"This plot has no option {strangers[0]!r}. See its help for the rest.")
    return load(source, **names)


def member_of(source: Any, tree: Member, names: dict[str, Any]) -> Tree:
    model = load_for_plot(source, names)
    if isinstance(model, Tree) and tree != 0:
        raise OptionError(f"tree is {tree!r}, but the model is a single tree. Leave it out.")
    return model[tree] if isinstance(model, Ensemble) else model


def leaves_on(tree: Tree, X: Any, y: Any, output: int) -> Leaves:
    target_of(tree, output)
    rows = read_rows(tree, X, [])
    return leaves_of(tree, rows, read_truth(tree, rows, y, output), output)


def predictor_of(source: Any, X: Any, output: int, names: dict[str, Any]) -> Predictor:
    """The loaded model; or, where treeviz cannot follow it, the estimator's own ``predict``."""
    can_ask = X is not None and hasattr(source, "predict") and not isinstance(source, Model)
    model: Predictor | None = None
    try:
        model = loaded = named_after(load_for_plot(source, names), _names_in(X))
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


def regressor_of(source: Any, X: Any, output: int, names: dict[str, Any]) -> Predictor:
    model = predictor_of(source, X, output, names)
    if model.targets[output].classes is not None:
        raise ModelError(
            "This model predicts classes, so it has no steps. "
            "Plot its boundary, which also takes a single feature."
        )
    return model


def view_of(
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
    most = None if binned else checked_count("max_points", max_points, 0)
    rows = read_rows(model, X, features)
    truth = read_truth(model, rows, y, output)
    plane = slice_through(model, features, rows, at, limits)
    regions = regions_of(plane, output)
    points = None
    if rows is not None and most != 0:
        points = points_of(plane, regions, rows, truth, output, most)
    return View(plane, regions, points, output, value_name(model, output, y), binned)


def checked_count(option: str, value: Any, least: int) -> int:
    if not hasattr(value, "__index__") or value < least:
        raise OptionError(f"{option} is {value!r}. Give a whole number, {least} or more.")
    return int(value)


def described(model: Predictor) -> str:
    if isinstance(model, Tree):
        return f"depth {model.depth}, {model.n_leaves:,} leaves"
    return model.source if isinstance(model, Ensemble) else type(model.estimator).__name__
