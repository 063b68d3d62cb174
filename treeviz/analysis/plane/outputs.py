"""What a model says of a row, as numbers that can be averaged over rows."""

import numpy as np

from treeviz.analysis.plane.predictors import BlackBox, Predictor, predictions
from treeviz.model import Ensemble, Tree
from treeviz.model.arrays import Array, Floats
from treeviz.model.encoding import Rows


def has_probabilities(model: Predictor) -> bool:
    if model.targets[0].classes is None:
        return False
    if isinstance(model, BlackBox):
        return hasattr(model.estimator, "predict_proba")
    return model.gives_probabilities


def outputs_of(model: Predictor, rows: Rows, output: int) -> Floats:
    """A column of numbers, or each class's probability. A bare label counts as certain."""
    if isinstance(model, Tree):
        return outputs_of_nodes(model, output)[model.route(rows)]
    if has_probabilities(model):
        if isinstance(model, Ensemble):
            return outputs_of_raw(model, model.raw_by_fold(rows), output)
        shares = model.predict(rows, "predict_proba")
        return shares[output] if shares.ndim == 3 else shares
    own, target = predictions(model, rows, output), model.targets[output]
    return own[:, np.newaxis] if target.classes is None else _certain(own, target.width)


def outputs_of_nodes(tree: Tree, output: int) -> Floats:
    values = tree.value_of(output)
    if not tree.is_classifier:
        return values
    is_bare = np.isnan(values).all(axis=1, keepdims=True)
    certain = _certain(tree.class_of(output), values.shape[1])
    return np.where(is_bare, certain, np.nan_to_num(values))


def outputs_of_raw(model: Ensemble, raw: Floats, output: int) -> Floats:
    """For an ensemble that gives numbers or probabilities."""
    if not model.is_classifier:
        return model.prediction(raw).reshape(len(raw), -1)[:, [output]]
    shares = model.probabilities(raw)
    return shares[output] if isinstance(shares, list) else shares


def _certain(classes: Array, width: int) -> Floats:
    return np.equal.outer(classes, np.arange(width)).astype(np.float64)
