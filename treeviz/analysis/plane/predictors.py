"""One way to ask any model for its predictions: a tree, an ensemble, or a stranger."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from treeviz.analysis.overview import trees_of
from treeviz.errors import DataError, ModelError
from treeviz.model import Ensemble, Feature, Model, OpaqueSplit, Schema, Target, Tree
from treeviz.model.arrays import Array, Bools, Floats, Ints
from treeviz.model.data import Columns
from treeviz.model.encoding import Rows
from treeviz.model.labels import UNSEEN, Codes, as_label, is_missing, label_array
from treeviz.model.schema import Names, renamed_targets
from treeviz.model.splits import REFUSE


@dataclass(frozen=True)
class BlackBox:
    """An estimator that treeviz cannot read, but that has ``predict``. X describes its columns."""

    estimator: Any
    schema: Schema
    targets: tuple[Target, ...]
    takes_frame: bool

    @classmethod
    def of(cls, estimator: Any, columns: Columns) -> Self:
        given = list(columns.names or [])
        names = list(map(str, getattr(estimator, "feature_names_in_", given)))
        features = []
        for at in range(len(names) or columns.width):
            key = names[at] if names else None
            place = given.index(key) if key in given else at
            own = columns.read(place) if place < columns.width else np.empty(0)
            features.append(
                Feature(key or f"x{at}", key, at, _categories(own), own.dtype.kind in "iu")
            )
        classes = getattr(estimator, "classes_", None)
        target = Target(None, tuple(map(as_label, () if classes is None else classes)) or None)
        may_want_names = bool(given) and not hasattr(estimator, "n_features_in_")
        by_name = hasattr(estimator, "feature_names_in_") or may_want_names
        return cls(estimator, Schema(tuple(features), len(features)), (target,), by_name)

    @property
    def used_features(self) -> list[int]:
        return list(range(len(self.schema)))

    def renamed(self, feature_names: Names | None, class_names: Names | None = None) -> Self:
        schema = self.schema if feature_names is None else self.schema.renamed(feature_names)
        own = self.targets if class_names is None else renamed_targets(self.targets, class_names)
        return replace(self, schema=schema, targets=own)

    def for_data(self, X: Any) -> Self:
        return self

    def predict(self, rows: Rows, method: str = "predict") -> Array:
        columns = [decoded(each, rows.column(at)) for at, each in enumerate(self.schema.features)]
        for at, own in enumerate(columns):  # CatBoost takes 7 as a category, but not 7.0
            if self.schema[at].whole and (own == np.floor(own)).all():
                columns[at] = own.astype(np.int64)
        try:
            if self.takes_frame:
                import pandas as pd

                keys = (each.key for each in self.schema.features)
                table = pd.DataFrame(dict(zip(keys, columns, strict=True)))
            else:
                table = np.column_stack(columns)
            return np.asarray(getattr(self.estimator, method)(table))
        except Exception as error:
            cause = str(error).strip().partition("\n")[0]
            raise ModelError(
                f"The {type(self.estimator).__name__} could not predict ({cause}). "
                "Fit it first, and pass the columns that it was fitted on."
            ) from error


Predictor = Model | BlackBox


class Outcomes(NamedTuple):
    value: Floats  # a number, or a class's position; NaN where the model gives none
    confidence: Floats  # that class's share; NaN if it is not known


def can_follow(model: Model) -> bool:
    if model.schema.refusal or (isinstance(model, Ensemble) and model.combining.refusal):
        return False
    splits = (split for tree in trees_of(model) for split in tree.splits.others.values())
    return not any(isinstance(split, OpaqueSplit) for split in splits)


def outcomes_of_nodes(tree: Tree, nodes: Ints, output: int) -> Outcomes:
    """A node of -1 stands for no answer."""
    values, none = tree.value_of(output), np.where(nodes < 0, np.nan, 0)
    if not tree.is_classifier:
        return Outcomes(values[nodes, 0] + none, np.full(len(nodes), np.nan))
    classes = tree.class_of(output)[nodes]
    return Outcomes(classes.astype(np.float64) + none, values[nodes, classes] + none)


def predictions(model: Predictor, rows: Rows, output: int) -> Floats:
    """Numbers, or classes' positions."""
    return _encoded(model.predict(rows), model, output)


def _encoded(answers: Array, model: Predictor, output: int) -> Floats:
    own, classes = answers.reshape(len(answers), -1)[:, output], model.targets[output].classes
    return own.astype(np.float64) if classes is None else Codes(classes).of(own)


def outcomes(model: Predictor, rows: Rows, output: int) -> Outcomes:
    if isinstance(model, Tree):
        return outcomes_of_nodes(model, model.route(rows), output)
    has_classes = model.targets[output].classes is not None
    if isinstance(model, Ensemble):
        raw = model.raw_by_fold(rows)
        value = _encoded(model.prediction(raw), model, output)
        has_shares = has_classes and model.combining.link != "isolation"
        shares = model.probabilities(raw) if has_shares else None
    else:
        value = predictions(model, rows, output)
        has_shares = has_classes and hasattr(model.estimator, "predict_proba")
        shares = model.predict(rows, "predict_proba") if has_shares else None
    if shares is None:
        return Outcomes(value, np.full(len(rows), np.nan))
    own = shares[output] if isinstance(shares, list) else shares
    return Outcomes(value, own[np.arange(len(rows)), value.astype(np.intp)])


def has_route(model: Predictor, rows: Rows) -> Bools:
    """Which rows the model can follow: none of its trees refuses their gaps or categories."""
    found = np.ones(len(rows), bool)
    for tree in [] if isinstance(model, BlackBox) else trees_of(model):
        splits, is_inner = tree.splits, ~tree.shape.is_leaf
        refuses_gaps = (splits.missing[is_inner] == REFUSE).any() and rows.has_gaps
        if refuses_gaps or any(getattr(s, "unseen", 0) == REFUSE for s in splits.others.values()):
            found[tree.refused(rows)] = False
    return found


def decoded(feature: Feature, values: Floats) -> Array:
    """Encoded values as a user would give them. An unseen category becomes a missing one."""
    if feature.categories is None:
        return values
    codes = np.nan_to_num(values, nan=UNSEEN).astype(np.intp)
    return label_array([*feature.categories, np.nan])[codes]


def _categories(values: Array) -> tuple[Any, ...] | None:
    if values.dtype.kind in "fiu":
        return None
    try:
        labels = {as_label(value) for value in set(values.tolist()) if not is_missing(value)}
    except TypeError:
        raise DataError("X has a cell that holds several values. Give each a column.") from None
    are_numbers = all(type(label) in (int, float) for label in labels)
    return None if are_numbers else tuple(sorted(labels, key=str))
