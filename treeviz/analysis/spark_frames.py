"""A Spark frame as data: its executors measure the batches, and only the result comes back."""

import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import accumulate
from typing import Any, Self

import numpy as np

from treeviz.analysis.data import NO_ROWS, Batch, Data, Result, set_apart
from treeviz.analysis.predictors import named_after
from treeviz.errors import DataError, TreevizError, listed
from treeviz.model import Model
from treeviz.model.data import Columns
from treeviz.model.encoding import locate

BATCH_ROWS = 100_000  # Spark hands over 10,000 at a time, too few for a tree with many charts
PACKED = "part binary"


def is_spark_frame(table: Any) -> bool:
    kinds = type(table).__mro__
    return any(k.__name__ == "DataFrame" and k.__module__.startswith("pyspark.") for k in kinds)


class SparkData(Data):
    """``model`` is the one given, with the frame's names for its features if it had none."""

    def __init__(self, model: Model, frame: Any, y: Any = None) -> None:
        frame = frame.to_spark() if hasattr(type(frame), "to_spark") else frame
        if frame.isStreaming:
            raise DataError("X is a stream, which has no last row. Pass a frame from spark.read.")
        if y is not None and not isinstance(y, str):
            raise DataError("X is a Spark frame, so y must name one of its columns: y='label'.")
        self.has_answers, self.target_name = y is not None, y
        self.model, self._frame, self._reader = _needed(model, frame, y)
        self._starts: dict[int, int] = {}  # each partition's first row, known after one pass

    def reduce(self, measure: Callable[[Batch], Result]) -> Result:
        is_numbered, part = bool(self._starts), self._run(measure)
        partitions = sorted(part.sizes)
        *starts, self.n_rows = accumulate(map(part.sizes.__getitem__, partitions), initial=0)
        self._starts = dict(zip(partitions, starts, strict=True))
        if part.failure and self._starts[part.failure[0]] and not is_numbered:
            part = self._run(measure)  # fails again, and now names the row in the whole frame
        if part.failure:
            raise part.failure[1]
        if part.result is None:
            raise DataError(NO_ROWS)
        result: Result = part.result
        return result

    def _run(self, measure: Callable[[Batch], Any]) -> "_Part":
        from pyspark.errors import PythonException

        task = partial(_measure_partition, measure, self._reader, self._starts)
        parts = self._frame.mapInArrow(task, PACKED)
        try:
            [[packed]] = parts.repartition(1).mapInArrow(_merge_partitions, PACKED).collect() or [
                [pickle.dumps(_Part())]
            ]
        except PythonException as error:
            if "No module named 'treeviz'" not in str(error):
                raise
            raise DataError(
                "Spark's executors cannot import treeviz. Install the same version in their Python."
            ) from None
        part: _Part = pickle.loads(packed)
        return part


def _needed(model: Model, frame: Any, y: str | None) -> tuple[Model, Any, "_Reader"]:
    """The named model, and a frame of the columns that it reads, y, and the partition's number."""
    from pyspark.sql import functions

    fields = frame.schema.fields
    frame = frame.toDF(*(f"c{at}" for at in range(len(fields))))  # a name may have dots, or a twin
    table = Columns(0, len(fields), lambda at: np.array(at), [each.name for each in fields])
    table, answers = (table, None) if y is None else set_apart(table, y)
    columns = [frame[int(table.read(at))] for at in range(table.width)]
    extras = [] if answers is None else [frame[int(answers)]]
    vector = _vector(model, frame, fields, table)
    if vector is None:
        read, checked = columns.__getitem__, None
    else:
        array, width = _as_array(frame, vector), model.schema.n_columns or len(model.schema)
        table = Columns(0, width, table.read, _slot_names(fields[vector], width))
        read, checked = partial(functions.get, array), (fields[vector].name, width)
        extras.append(functions.size(array))
    model = named_after(model, table.names)
    found = locate(model.schema, table, model.used_features)
    positions = {model.schema[f].key or model.schema[f].name: at for f, at in found.items()}
    chosen = [*map(read, positions.values()), *extras, functions.spark_partition_id()]
    frame = frame.select(*(each.alias(f"c{at}") for at, each in enumerate(chosen)))
    return model, frame, _Reader(list(positions), y is not None, checked)


def _vector(model: Model, frame: Any, fields: list[Any], table: Columns) -> int | None:
    """The column that holds all the features, if the model knows them only by position."""
    from pyspark.sql import functions

    found = [at for at, each in enumerate(fields) if _holds_numbers(each.dataType)]
    features = model.schema.features
    if not found or any(f.key or f.column is None for f in features):
        return None
    if all(features[f].name in (table.names or ()) for f in model.used_features):
        return None
    found = [at for at in found if fields[at].name not in ("rawPrediction", "probability")]
    if len(found) > 1:
        sizes = frame.select(*(functions.size(_as_array(frame, at)) for at in found)).first() or ()
        fits = zip(found, sizes, strict=False)
        found = [at for at, size in fits if size == model.schema.n_columns] or found
    if len(found) > 1:
        raise DataError(
            f"X has the vector columns {listed(fields[at].name for at in found)}, and it is not "
            "clear which one the model reads. Drop the others."
        )
    return found[0] if found else None


def _holds_numbers(kind: Any) -> bool:
    return kind.simpleString() in ("vector", "array<double>", "array<float>")


def _as_array(frame: Any, at: int) -> Any:
    if frame.schema[at].dataType.simpleString() != "vector":
        return frame[at]
    from pyspark.ml.functions import vector_to_array
    from pyspark.sql.functions import when

    return when(frame[at].isNotNull(), vector_to_array(frame[at]))


def _slot_names(vector: Any, width: int) -> list[str] | None:
    """What VectorAssembler has noted of the columns that it joined."""
    groups = vector.metadata.get("ml_attr", {}).get("attrs", {}).values()
    names = {slot["idx"]: slot["name"] for group in groups for slot in group if "name" in slot}
    return [names[at] for at in range(width)] if names.keys() == set(range(width)) else None


@dataclass(frozen=True)
class _Reader:
    """Turns an Arrow table with the columns of ``_needed`` into a batch."""

    names: list[str]
    has_answers: bool
    vector: tuple[str, int] | None  # its name, and the size that it must have

    def __call__(self, table: Any, first: int) -> Batch:
        columns, width = [column.to_numpy() for column in table.columns], len(self.names)
        if self.vector:
            name, size = self.vector
            for row in np.flatnonzero(columns[-2] != size)[:1]:
                raise DataError(
                    f"Column {name!r}, row {first + row}: the model needs a vector of {size} "
                    "numbers. Pass the vectors that it was fitted on, or leave the row out."
                )
        X = Columns(len(table), width, columns.__getitem__, self.names, are_records=True)
        return Batch(X, columns[width] if self.has_answers else None, first)


@dataclass(frozen=True)
class _Part:
    """What some partitions came to. An error is passed on as a value: were it raised, Spark would
    run the task again and bury the message in a stack trace."""

    sizes: Counter[int] = field(default_factory=Counter)
    result: Any = None
    failure: tuple[int, TreevizError] | None = None  # with its partition

    def merged(self, other: Self) -> "_Part":
        results = [each.result for each in (self, other) if each.result is not None]
        failures = [each.failure for each in (self, other) if each.failure]
        return _Part(
            self.sizes + other.sizes,
            results[0].merged(results[1]) if len(results) == 2 else next(iter(results), None),
            min(failures, key=lambda failure: failure[0], default=None),
        )

    def packed(self) -> Any:
        import pyarrow as pa

        return pa.record_batch({"part": pa.array([pickle.dumps(self)], pa.binary())})


def _measure_partition(
    measure: Callable[[Batch], Any], reader: _Reader, starts: dict[int, int], blocks: Iterable[Any]
) -> Iterator[Any]:
    part = _Part()
    for table in _gathered(blocks):
        partition = table.columns[-1][0].as_py()
        first = starts.get(partition, 0) + part.sizes[partition]
        result, failure = None, None
        try:
            result = None if part.failure else measure(reader(table, first))
        except TreevizError as error:
            failure = partition, error
        part = part.merged(_Part(Counter({partition: len(table)}), result, failure))
    yield part.packed()


def _merge_partitions(blocks: Iterable[Any]) -> Iterator[Any]:
    parts = (pickle.loads(cell.as_py()) for block in blocks for cell in block[0])
    yield reduce(_Part.merged, parts, _Part()).packed()


def _gathered(blocks: Iterable[Any]) -> Iterator[Any]:
    import pyarrow as pa

    waiting = []
    for block in filter(len, blocks):
        waiting.append(block)
        if sum(map(len, waiting)) >= BATCH_ROWS:
            yield pa.Table.from_batches(waiting)
            waiting = []
    if waiting:
        yield pa.Table.from_batches(waiting)
