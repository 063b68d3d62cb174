"""Choosing what the SQL expression gives."""

from typing import Any

from treeviz.errors import OptionError, listed
from treeviz.model import Ensemble, Model, Target, Tree
from treeviz.model.labels import label_text
from treeviz.outputs.exports.code import class_position, exportable, gives_anomaly_scores
from treeviz.outputs.exports.sql.dialects import DIALECTS, Dialect
from treeviz.outputs.exports.sql.ensembles import Scores
from treeviz.outputs.exports.sql.trees import Cases, literal

SELECTIONS = ("prediction", "name", "probability", "leaf", "anomaly")
ALIASES = {"postgres": "postgresql"}


def to_sql(model: Model, dialect: str, select: str, label: Any, target: int) -> str:
    name = str(dialect).lower()
    engine = DIALECTS.get(ALIASES.get(name, name))
    if engine is None:
        raise OptionError(f"There is no dialect {dialect!r}. Choose from {listed(DIALECTS)}.")
    own = model.targets[target]
    _check_selection(model, select, label)
    model = exportable(model)
    position = _class_position(own, label) if select == "probability" else 0
    labels = _class_literals(own, engine, as_names=select == "name")
    if isinstance(model, Tree):
        if select == "probability":
            model.require_shares()
        cases = Cases(model, engine)
        if select == "leaf":
            return cases.of(model, lambda node: str(model.ids.item(node)))
        if select == "probability" or not model.is_classifier:
            return cases.of(model, engine.doubles(model.value_of(target)[:, position]))
        classes = model.class_of(target).tolist()
        return cases.of(model, lambda node: labels[classes[node]])
    scores, columns = Scores(model, engine), model.columns_of(target)
    if select == "anomaly":
        return scores.linked(0)
    if model.is_classifier and select != "probability":
        return scores.chosen(columns, labels)
    if model.is_binary:
        return scores.linked(columns[0], complement=position == 0)
    return scores.linked(columns[position])


def _check_selection(model: Model, select: str, label: Any) -> None:
    if select not in SELECTIONS:
        raise OptionError(f"select cannot be {select!r}. Choose from {listed(SELECTIONS)}.")
    if select in ("name", "probability") and not model.is_classifier:
        raise OptionError(
            f"This model predicts numbers, so it has no class {select}. Select the prediction."
        )
    if select == ("probability" if gives_anomaly_scores(model) else "anomaly"):
        raise OptionError(
            "An isolation forest gives an anomaly score, and other classifiers a probability. "
            "Select the one that this model has, or the prediction."
        )
    if label is not None and select != "probability":
        raise OptionError("label chooses a class's probability. Also select 'probability'.")
    if select == "leaf" and isinstance(model, Ensemble):
        raise OptionError(
            f"A row has a leaf in each of the model's {len(model):,} trees. Choose one with tree."
        )


def _class_position(target: Target, label: Any) -> int:
    if label is None and target.width > 2:
        raise OptionError(
            f"One expression gives one probability. Choose label from {listed(target.class_names)}."
        )
    return target.width - 1 if label is None else class_position(target, label)


def _class_literals(target: Target, dialect: Dialect, *, as_names: bool) -> list[str]:
    """An expression has one type, so classes of mixed types all become text."""
    labels = target.class_names if as_names else target.classes or ()
    kinds = {type(label) for label in labels}
    is_mixed = len(kinds) > 1 and kinds != {int, float}
    return [literal(label_text(label) if is_mixed else label, dialect) for label in labels]
