"""A Spark frame as data: its executors measure the batches, and only the result comes back."""

import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import accumulate
from typing import Any, Self

from treeviz.analysis.data.batches import BATCH_ROWS, NO_ROWS, Also, Batch, Data, Result
from treeviz.analysis.data.spark_columns import Reader, narrowed
from treeviz.errors import DataError, TreevizError
from treeviz.model import Model

PACKED = "part binary"


def is_spark_frame(table: Any) -> bool:
    kinds = type(table).__mro__
    return any(k.__name__ == "DataFrame" and k.__module__.startswith("pyspark.") for k in kinds)


class SparkData(Data):
    """``model`` is the one given, with the frame's names for its features if it had none."""

    def __init__(self, model: Model, frame: Any, y: Any = None, also: Also = lambda _: ()) -> None:
        frame = frame.to_spark() if hasattr(type(frame), "to_spark") else frame
        if frame.isStreaming:
            raise DataError("X is a stream, which has no last row. Pass a frame from spark.read.")
        if y is not None and not isinstance(y, str):
            raise DataError("X is a Spark frame, so y must name one of its columns: y='label'.")
        self.has_answers, self.target_name = y is not None, y
        self.model, self._frame, self._reader = narrowed(model, frame, y, also)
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
            found = parts.repartition(1).mapInArrow(_merge_partitions, PACKED).collect()
        except PythonException as error:
            if "No module named 'treeviz" not in str(error):
                raise
            raise DataError(
                "Spark's executors cannot import treeviz. Install the same version in their Python."
            ) from None
        return pickle.loads(found[0][0]) if found else _Part()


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
    measure: Callable[[Batch], Any], reader: Reader, starts: dict[int, int], blocks: Iterable[Any]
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
    """Spark hands over 10,000 rows at a time, too few for a tree with many charts."""
    import pyarrow as pa

    waiting = []
    for block in filter(len, blocks):
        waiting.append(block)
        if sum(map(len, waiting)) >= BATCH_ROWS:
            yield pa.Table.from_batches(waiting)
            waiting = []
    if waiting:
        yield pa.Table.from_batches(waiting)
