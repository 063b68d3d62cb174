"""A pipeline's final model, restated in the raw rows' own columns and units."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treeviz.errors import ModelError
from treeviz.model import Feature, Model, Schema, Tree
from treeviz.model.arrays import Array
from treeviz.model.labels import is_missing
from treeviz.sources.loading import read_object
from treeviz.sources.scikit.bisection import last_true
from treeviz.sources.scikit.columns import Column, Lost, Traced
from treeviz.sources.scikit.restating import Reading, restated
from treeviz.sources.scikit.transformers import acting, trace


def read_pipeline(pipeline: Any) -> Model:
    *steps, final = (step for _, step in pipeline.steps)
    while hasattr(final := getattr(final, "best_estimator_", final), "named_steps"):
        *more, final = (step for _, step in final.steps)
        steps += more
    if final is None or isinstance(final, str):
        raise ModelError("This Pipeline only transforms. Pass one whose last step is a tree model.")
    return read_steps(acting(steps), final)


def read_steps(steps: Sequence[Any], final: Any) -> Model:
    model = read_object(final)
    if not steps:
        return model
    inner, first = model.schema, steps[0]
    names = getattr(first, "feature_names_in_", None)
    raw = Schema.of_columns(getattr(first, "n_features_in_", 0), names)
    start: list[Column] = [Traced(each.name, at) for at, each in enumerate(raw.features)]
    width = inner.n_columns or getattr(final, "n_features_in_", len(inner))
    columns = trace(steps, start, width)
    if len(columns) != width:
        raise ModelError(
            f"The pipeline's steps give {len(columns)} columns, but its last step reads {width}. "
            "Fit the pipeline as a whole."
        )
    schema, readings = _restated_schema(raw, inner, columns)
    if isinstance(model, Tree):
        return _noted(
            restated(model, _refusing(schema, readings, model.used_features), readings),
            readings,
            model,
        )
    schema = _refusing(schema, readings, range(len(inner)))

    def convert(at: int) -> Tree:
        tree = model.convert(at)
        return _noted(restated(tree, schema, readings), readings, tree)

    return replace(model, schema=schema, convert=convert)


def _restated_schema(
    raw: Schema, inner: Schema, columns: list[Column]
) -> tuple[Schema, list[Reading]]:
    """Each raw column keeps its place. A second way to read one, and what is lost, come after."""
    features = list(raw.features)
    places: dict[Any, int] = {}
    claimed: set[int] = set()
    readings = []
    for index, own in enumerate(inner.features):
        column = columns[index if own.column is None else own.column]
        if column.sparse and inner.sparse_is_missing and not own.also_missing:
            own = replace(own, also_missing=(0.0, 0.0))
        feature = (
            _raw_feature(raw[column.source], column, own) if isinstance(column, Traced) else None
        )
        if feature is None or isinstance(column, Lost):
            column = _as_lost(column)
            feature = replace(own, name=column.name, key=None, column=None)
        # The columns of a one-hot encoding share one tuple, which may be too long to hash for each.
        way = (
            index
            if isinstance(column, Lost)
            else (column.source, id(feature.categories), feature.also_missing)
        )
        if way not in places:
            if isinstance(column, Traced) and column.source not in claimed:
                claimed.add(column.source)
                places[way], features[column.source] = column.source, feature
            else:
                places[way] = len(features)
                features.append(feature)
        elif feature.has_missing:
            features[places[way]] = replace(features[places[way]], has_missing=True)
        readings.append(Reading(places[way], column, own))
    # Only scalers and selectors hand a sparse matrix on with its gaps where they were.
    keeps_gaps = all(
        isinstance(each, Traced) and not each.has_missing and each.categories is None
        for each in columns
    )
    schema = Schema(
        tuple(features), raw.n_columns, inner.sparse_is_missing and keeps_gaps, inner.refusal
    )
    return schema, readings


def _as_lost(column: Column) -> Lost:
    return column if isinstance(column, Lost) else Lost(f"{column.name} (transformed)", "pipeline")


def _raw_feature(raw: Feature, column: Traced, own: Feature) -> Feature | None:
    """The raw column, read so that it decides the final model's ``own`` feature, if it can."""
    has_missing = column.has_missing or (own.has_missing and is_missing(column.outputs[-1]))
    if column.categories is not None:
        return replace(raw, categories=column.categories, has_missing=has_missing)
    if own.categories is not None and column.steps:
        return None
    if isinstance(column.sentinel, str):
        return None
    gaps = None if column.sentinel is None else (float(column.sentinel),) * 2
    if own.also_missing:
        # A split has one route for all that is missing, so the filled gaps must be missing too.
        low, high = own.also_missing
        filled = column.outputs[-1]
        if gaps or not (is_missing(filled) or low <= filled <= high):
            return None
        gaps = _raw_range(column, low, high)
    whole = own.whole and column.is_raw and not column.has_missing
    return replace(
        own,
        name=raw.name,
        key=raw.key,
        column=raw.column,
        whole=whole,
        has_missing=has_missing,
        also_missing=gaps,
    )


def _raw_range(column: Traced, low: float, high: float) -> tuple[float, float] | None:
    """The raw numbers that become ``low`` to ``high``."""
    if column.is_raw:
        return low, high
    limits: Array = np.array([np.nextafter(low, -np.inf), high])
    below, last = last_true(lambda values: column.forward(values) <= limits, 2).tolist()
    return (np.nextafter(below, np.inf).item(), last) if below < last else None


def _causes(readings: list[Reading], features: Sequence[int]) -> str:
    lost = (readings[feature].column for feature in features)
    return " and ".join(dict.fromkeys(each.cause for each in lost if isinstance(each, Lost)))


def _refusing(schema: Schema, readings: list[Reading], features: Sequence[int]) -> Schema:
    if not (causes := _causes(readings, features)):
        return schema
    return replace(
        schema,
        refusal=f"The model splits on outputs of {causes}, which treeviz cannot compute from raw "
        "rows. Load pipeline[-1], and give it pipeline[:-1].transform(X).",
    )


def _noted(tree: Tree, readings: list[Reading], original: Tree) -> Tree:
    if not (causes := _causes(readings, original.used_features)):
        return tree
    is_all = all(isinstance(readings[f].column, Lost) for f in original.used_features)
    note = (
        f"{'The' if is_all else 'Some'} splits are on outputs of {causes}, not on the raw columns."
    )
    return tree.relabelled(about=replace(tree.about, notes=(*tree.about.notes, note)))
