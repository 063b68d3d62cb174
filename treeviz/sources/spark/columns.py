"""Tracing each slot of a Spark feature vector back to the column that it came from."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from treeviz.model.labels import Label

NAN = float("nan")
JAVA_FLOAT = re.compile(r"-?(\d+\.\d+(E-?\d+)?|Infinity)")


class Slot(NamedTuple):
    """What the model receives for a column's values. None stands for an error in Spark."""

    column: str | int  # a position, if the vector was given ready-made
    categories: tuple[Label, ...] | None = None
    values: tuple[float | None, ...] = ()  # one for each category
    missing: float | None = NAN
    unseen: float | None = None
    made_by: str | None = None  # a stage that treeviz cannot undo

    def mapped(self, change: Callable[[float], float | None]) -> "Slot":
        *values, missing, unseen = (
            None if value is None else change(value)
            for value in (*self.values, self.missing, self.unseen)
        )
        return self._replace(values=tuple(values), missing=missing, unseen=unseen)


Outputs = Iterator[list[Slot]]  # for each column that a stage makes; empty if it cannot be traced


def numbered(column: str | int, categories: Iterable[Label], invalid: float | None) -> Slot:
    known = tuple(categories)
    return Slot(column, known, tuple(range(len(known))), invalid, invalid)


def traced(stages: Sequence[Any], vector: str, width: int) -> dict[str, list[Slot]]:
    """The slots of every column that the stages make, and of ``vector``."""
    made: dict[str, list[Slot]] = {}
    if not any(vector in _columns(stage, "output") for stage in stages):
        made[vector] = [Slot(at) for at in range(width)]
    for stage in stages:
        kind, sources = type(stage).__name__, _columns(stage, "input")
        if kind == "VectorIndexerModel" and sources[0] not in made:
            made[sources[0]] = [Slot(at) for at in range(stage.numFeatures)]
        inputs = [made.get(name, [Slot(name)]) for name in sources]
        outputs = STAGES[kind](stage, inputs) if kind in STAGES else iter(())
        for name in _columns(stage, "output"):
            made[name] = next(outputs, []) or [Slot(name, made_by=kind)]
    if len(made[vector]) != width:  # some column was a vector itself
        maker = next((slot.made_by for slot in made[vector] if slot.made_by), "VectorAssembler")
        made[vector] = [Slot(at, made_by=maker) for at in range(width)]
    for stage in stages:
        kind = type(stage).__name__
        if kind != "VectorSizeHint" and not _columns(stage, "output"):  # it may change any column
            made[vector] = [slot._replace(made_by=slot.made_by or kind) for slot in made[vector]]
    return made


def input_vector(stages: Sequence[Any], vector: str) -> str:
    """The column of ready-made vectors from which the stages make ``vector``."""
    for stage in reversed(stages):
        if vector in _columns(stage, "output"):
            vector = _columns(stage, "input")[0]
    return vector


def _columns(stage: Any, side: str) -> list[str]:
    if stage.hasParam(f"{side}Cols") and stage.isSet(f"{side}Cols"):
        return list(stage.getOrDefault(f"{side}Cols"))
    is_given = stage.hasParam(f"{side}Col") and stage.isDefined(f"{side}Col")
    return [stage.getOrDefault(f"{side}Col")] if is_given else []


def _keeps(stage: Any) -> bool:
    return bool(stage.getHandleInvalid() == "keep")


def _assembled(stage: Any, inputs: list[list[Slot]]) -> Outputs:
    slots = [slot for own in inputs for slot in own]
    if not _keeps(stage):
        slots = [slot._replace(missing=None) if slot.missing is NAN else slot for slot in slots]
    yield slots


def _indexed(stage: Any, inputs: list[list[Slot]]) -> Outputs:
    for (slot, *_), labels in zip(inputs, stage.labelsArray, strict=True):
        yield _of_labels(slot.column, labels, _keeps(stage)) if slot == Slot(slot.column) else []


def _of_labels(column: str | int, labels: Sequence[str], keeps_invalid: bool) -> list[Slot]:
    """A StringIndexer knows numbers only as Java spells them, which Python may not."""
    slot = numbered(column, labels, len(labels) if keeps_invalid else None)
    if all(map(JAVA_FLOAT.fullmatch, labels)) and any(str(float(s)) != s for s in labels):
        slot = slot._replace(categories=tuple(map(float, labels)))
    return [slot]


def _one_hot(stage: Any, inputs: list[list[Slot]]) -> Outputs:
    for (slot, *_), size in zip(inputs, stage.categorySizes, strict=True):
        width = size + _keeps(stage) - stage.getDropLast() if slot.categories else 0
        yield [slot.mapped(float(hot).__eq__) for hot in range(width)]


def _vector_indexed(stage: Any, inputs: list[list[Slot]]) -> Outputs:
    slots = list(inputs[0]) if len(inputs[0]) == stage.numFeatures else []
    for at, codes in stage.categoryMaps.items() if slots else ():
        slots[at] = _recoded(slots[at], dict(codes), len(codes) if _keeps(stage) else None)
    yield slots


def _recoded(slot: Slot, codes: dict[float, int], invalid: int | None) -> Slot:
    if slot.categories is None:
        known = tuple(sorted(codes))
        slot = slot._replace(categories=known, values=known, unseen=NAN)
    return slot.mapped(lambda value: codes.get(value, invalid))


STAGES = {
    "VectorAssembler": _assembled,
    "StringIndexerModel": _indexed,
    "OneHotEncoderModel": _one_hot,
    "VectorIndexerModel": _vector_indexed,
}
