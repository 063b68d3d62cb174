"""The trees of models that were fitted on different folds of one table, under one schema."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NoReturn

from treeviz.errors import ModelError
from treeviz.model import Ensemble, Feature, Model, Schema, Tree
from treeviz.model.privacy import recoded
from treeviz.model.schema import Variant
from treeviz.sources.scikit.restating import Deferred


def joined(models: Sequence[Model], wrapper: str) -> tuple[Schema, Callable[[int], Tree]]:
    """The schema, and a function that converts a tree by its position among them all."""
    schema = _joint_schema([model.schema for model in models], wrapper)
    places = [(model, at) for model in models for at in range(len(model.trees))]

    def convert(position: int) -> Tree:
        model, at = places[position]
        tree = model.convert(at) if isinstance(model, Ensemble) else model
        # A category that this fold never met is in none of its groups, and so is unseen to it.
        codes = {
            index: dict(enumerate(int(schema[index].codes[label]) for label in labels))
            for index in tree.used_features
            if (labels := model.schema[index].categories) and labels != schema[index].categories
        }
        about = replace(tree.about, cutoff=None)
        return replace(tree, schema=schema, splits=recoded(tree.splits, codes), about=about)

    return schema, convert


def _joint_schema(schemas: Sequence[Schema], wrapper: str) -> Schema:
    def refuse(what: str) -> NoReturn:
        raise ModelError(
            f"The folds of this {wrapper} read {what} in different ways, and an ensemble's trees "
            "share their features. Fit it with ensemble=False, or make it the pipeline's last step."
        )

    def feature(each: Sequence[Feature]) -> Feature:
        shapes = (replace(own, whole=False, has_missing=False, categories=None) for own in each)
        if len(set(shapes)) > 1 or len({own.categories is None for own in each}) > 1:
            refuse(f"column {each[0].name!r}")
        labels = tuple(dict.fromkeys(label for own in each for label in own.categories or ()))
        return replace(
            each[0],
            categories=None if each[0].categories is None else labels,
            whole=all(own.whole for own in each),
            has_missing=any(own.has_missing for own in each),
        )

    def variant(each: Sequence[Variant]) -> Variant:
        if len(set(each)) == 1:
            return each[0]
        if len({own[:2] for own in each}) > 1:
            refuse("their rows")
        refusal = f"The folds of this {wrapper} differ on such rows. Give dense float64 rows."
        return each[0]._replace(refusal=refusal)

    if len({(len(own), len(own.variants), own.sparse_is_missing) for own in schemas}) > 1:
        refuse("their rows")
    features = tuple(map(feature, zip(*(own.features for own in schemas), strict=True)))
    variants = tuple(map(variant, zip(*(own.variants for own in schemas), strict=True)))
    refusal = next(filter(None, (own.refusal for own in schemas)), None)
    checks = (partial(_is_any_fitted, schemas, at) for at in range(len(schemas[0].fitted)))
    fitted = Deferred(checks) if variants else ()
    own = replace(schemas[0], supplier=None if schemas[1:] else schemas[0].supplier)  # folds differ
    return replace(own, features=features, variants=variants, fitted=fitted, refusal=refusal)


def _is_any_fitted(schemas: Sequence[Schema], variant: int) -> bool:
    return any(own.fitted[variant] for own in schemas)
