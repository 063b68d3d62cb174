"""From a plot's arguments to the model, the slice and the rows that it shows."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

from treeviz.analysis.data.batches import Data
from treeviz.analysis.data.spark_frames import SparkData, is_spark_frame
from treeviz.analysis.leaves import Leaves, leaves_of
from treeviz.analysis.overview import trees_of
from treeviz.analysis.plane.points import points_of, read_rows, read_truth
from treeviz.analysis.plane.predictors import BlackBox, Predictor, named_after
from treeviz.analysis.plane.regions import regions_of
from treeviz.analysis.plane.slices import Limits, choose_features, slice_through
from treeviz.api.exports import target_position
from treeviz.errors import ModelError, OptionError
from treeviz.model import Ensemble, Model, OpaqueSplit, Tree
from treeviz.model.data import columns_of
from treeviz.outputs.plots.marks import View
from treeviz.outputs.plots.palette import value_name
from treeviz.sources.loading import load

TargetName = int | str | None
MOST_ROWS = 200_000  # taken from a file or a Spark frame


class Given(NamedTuple):
    """A model with the rows to plot it on."""

    model: Predictor
    features: list[int]  # for the axes
    output: int
    X: Any
    y: Any
    name: str  # of what is predicted
    notes: tuple[str, ...]


def given_to(
    model: Predictor,
    X: Any,
    y: Any,
    target: TargetName,
    features: Any = None,
    counts: Sequence[int] = (),
) -> Given:
    """``counts`` is how many features the plot may take. Rows kept elsewhere are sampled."""

    def axes_of(named: Predictor) -> list[int]:
        return choose_features(named, features, counts) if counts else []

    output, name, notes = target_position(cast(Model, model), target), getattr(y, "name", None), []
    if is_spark_frame(X):
        X = SparkData(cast(Model, model), X, y, axes_of)
        model = X.model
    chosen = axes_of(model)
    if isinstance(data := X, Data):
        (X, y), name = data.sample(MOST_ROWS), data.target_name
        if data.count() > X.n_rows:
            notes.append(f"All is from {X.n_rows:,} random rows of {data.count():,}.")
    return Given(model, chosen, output, X, y, value_name(model, output, name), tuple(notes))


def leaves_on(given: Given) -> Leaves:
    tree, output = cast(Tree, given.model), given.output
    rows = read_rows(tree, given.X, [])
    return leaves_of(tree, rows, read_truth(tree, rows, given.y, output), output)


def predictor_of(source: Any, X: Any, names: dict[str, Any]) -> Predictor:
    """The loaded model; or, where treeviz cannot follow it, the estimator's own ``predict``."""
    if isinstance(X, Data) or is_spark_frame(X):
        return load(source, **names)
    can_ask = X is not None and hasattr(source, "predict") and not isinstance(source, Model)
    try:
        model = named_after(load(source, **names), _names_in(X))
        if not can_ask or _can_follow(model):
            return model
    except ModelError:
        if not can_ask:
            raise
    return BlackBox.of(source, X).renamed(names.get("feature_names"), names.get("class_names"))


def _names_in(X: Any) -> Sequence[str] | None:
    return columns_of(X).names if hasattr(X, "columns") else None


def _can_follow(model: Model) -> bool:
    if model.schema.refusal or (isinstance(model, Ensemble) and model.combining.refusal):
        return False
    splits = (split for tree in trees_of(model) for split in tree.splits.others.values())
    return not any(isinstance(split, OpaqueSplit) for split in splits)


def regressor_of(source: Any, X: Any, names: dict[str, Any]) -> Predictor:
    model = predictor_of(source, X, names)
    if model.targets[0].classes is not None:
        raise ModelError(
            "This model predicts classes, so it has no steps. "
            "Plot its boundary, which also takes a single feature."
        )
    return model


def view_of(
    given: Given, at: Any, limits: Sequence[Limits], binned: bool = False, max_points: int = 0
) -> View:
    model, features, output, X, y, name, notes = given
    most = None if binned else checked_count("max_points", max_points, 0)
    rows = read_rows(model, X, features)
    truth = read_truth(model, rows, y, output)
    plane = slice_through(model, features, rows, at, limits)
    regions = regions_of(plane, output)
    points = None
    if rows is not None and most != 0:
        points = points_of(plane, regions, rows, truth, output, most)
    return View(plane, regions, points, output, name, binned, notes)


def checked_count(option: str, value: Any, least: int) -> int:
    if not hasattr(value, "__index__") or value < least:
        raise OptionError(f"{option} is {value!r}. Give a whole number, {least} or more.")
    return int(value)


def described(model: Predictor) -> str:
    if isinstance(model, Tree):
        return f"depth {model.depth}, {model.n_leaves:,} leaves"
    return model.source if isinstance(model, Ensemble) else type(model.estimator).__name__
