"""A pipeline's final model, restated in the raw rows' own columns and units."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from treeviz.errors import ModelError
from treeviz.model import Model, Schema, Tree
from treeviz.model.notes import Note
from treeviz.sources.loading import read_object
from treeviz.sources.scikit.columns import Lost, Storage, Traced
from treeviz.sources.scikit.readings import Readings, raw_schema
from treeviz.sources.scikit.restating import Deferred, restated, was_fitted_on
from treeviz.sources.scikit.transformers import acting, trace

UNENCODED = {Note(kind): Note(f"unencoded_{kind}") for kind in ("missing_lower", "missing_higher")}


def read_pipeline(pipeline: Any) -> Model:
    steps, final = [], pipeline
    while hasattr(final, "named_steps"):  # the last step may be a pipeline, or a search over one
        *more, final = (step for _, step in final.steps)
        steps += more
        final = getattr(final, "best_estimator_", final)
    if final is None or isinstance(final, str):
        raise ModelError("This Pipeline only transforms. Pass one whose last step is a tree model.")
    return read_steps(acting(steps), final)


def read_steps(steps: Sequence[Any], final: Any) -> Model:
    """Read a model whose rows first pass through these transformers."""
    model = read_object(final)
    if not steps:
        return model
    names = getattr(steps[0], "feature_names_in_", None)
    raw = Schema.of_columns(getattr(steps[0], "n_features_in_", 0), names)
    width = model.schema.n_columns or len(model.schema)
    given = (Storage(frozenset([at]), as_given=True) for at in range(len(raw)))
    columns = trace(steps, [Traced(raw[at].name, at, own) for at, own in enumerate(given)], width)
    if len(columns) != width:
        raise ModelError(
            f"The pipeline's steps give {len(columns)} columns, but its last step reads {width}. "
            "Fit the pipeline as a whole."
        )
    schema, readings = raw_schema(raw, model.schema, columns)
    kinds = range(len(schema.variants))
    checks = (partial(was_fitted_on, at, model.trees, readings) for at in kinds)
    schema = replace(schema, fitted=Deferred(checks) if schema.variants else ())
    # Asking an ensemble which features it uses would convert all of its trees.
    used = model.used_features if isinstance(model, Tree) else range(len(model.schema))
    if causes := _causes(readings, used):
        refusal = (
            f"The model splits on outputs of {' and '.join(causes)}, which treeviz cannot "
            "compute from raw rows. Load pipeline[-1], and give it pipeline[:-1].transform(X)."
        )
        schema = replace(schema, refusal=refusal)
    restate = partial(_in_raw_terms, schema=schema, readings=readings)
    if isinstance(model, Tree):
        return restate(model)
    return replace(model, schema=schema, convert=lambda at: restate(model.convert(at)))


def _in_raw_terms(tree: Tree, schema: Schema, readings: Readings) -> Tree:
    about, used = tree.about, tree.used_features
    if any(getattr(readings.usual[at].column, "categories", None) for at in used):
        # An encoder turns a gap into numbers before the booster sees it.
        about = replace(about, notes=tuple(UNENCODED.get(note, note) for note in about.notes))
    if causes := _causes(readings, used):
        is_mixed = any(isinstance(readings.usual[at].column, Traced) for at in used)
        note = Note("some_splits_derived" if is_mixed else "all_splits_derived", (causes,))
        about = replace(about, notes=(*about.notes, note))
    return replace(tree, schema=schema, splits=restated(tree, schema, readings), about=about)


def _causes(readings: Readings, features: Iterable[int]) -> tuple[str, ...]:
    """The steps that keep any of these features from being traced."""
    columns = (readings.usual[feature].column for feature in features)
    return tuple(dict.fromkeys(each.cause for each in columns if isinstance(each, Lost)))
