"""A Spark frame as data: its executors measure the batches, and only the result comes back."""

import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import accumulate
from typing import Any, cast

from treeviz.data.batches import BATCH_ROWS, NO_ROWS, Additive, Batch, Bindable, Dataset, Result
from treeviz.data.spark_columns import ArrowReader, narrowed
from treeviz.errors import DataError, TreevizError

PACKED = "part binary"


def from_spark(
    model: Bindable, frame: Any, y: Any, weights: Any, also: Callable[[Any], Iterable[int]]
) -> tuple[Bindable, "SparkData"]:
    frame = frame.to_spark() if hasattr(type(frame), "to_spark") else frame
    if frame.isStreaming:
        raise DataError("X is a stream, which has no last row. Pass a frame from spark.read.")
    for role, name in ("y", y), ("sample_weight", weights):
        if not isinstance(name, str | None):
            raise DataError(f"X is a Spark frame, so {role} must name one of its columns: 'label'.")
    model, frame, reader = narrowed(model, frame, y, weights, also)
    return model, SparkData(frame, reader, y)


class SparkData(Dataset):
    is_remote = True

    def __init__(self, frame: Any, reader: ArrowReader, y: str | None) -> None:
        self._frame, self._reader = frame, reader
        self.has_answers, self.target_name = y is not None, y
        self._starts: dict[int, int] = {}  # each partition's first row, known after one pass

    def reduce(self, measure: Callable[[Batch], Result]) -> Result:
        is_numbered, part = bool(self._starts), self._run(measure)
        partitions = sorted(part.sizes)
        *starts, self.n_rows = accumulate(map(part.sizes.__getitem__, partitions), initial=0)
        self._starts = dict(zip(partitions, starts, strict=True))
        if part.failures and self._starts[min(part.failures)] and not is_numbered:
            part = self._run(measure)  # fails again, and now names the row in the whole frame
        if part.failures or not part.result:
            raise part.failures[min(part.failures)] if part.failures else DataError(NO_ROWS)
        return cast(Result, part.result[None])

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
class _Part(Additive):
    """What some partitions came to. An error is passed on as a value: were it raised, Spark would
    run the task again and bury the message in a stack trace."""

    sizes: Counter[int] = field(default_factory=Counter)
    result: dict[None, Any] = field(default_factory=dict)  # empty until a batch is measured
    failures: dict[int, TreevizError] = field(default_factory=dict)  # each partition's first

    def packed(self) -> Any:
        import pyarrow as pa

        return pa.record_batch({"part": pa.array([pickle.dumps(self)], pa.binary())})


def _measure_partition(
    measure: Callable[[Batch], Any],
    reader: ArrowReader,
    starts: dict[int, int],
    blocks: Iterable[Any],
) -> Iterator[Any]:
    part = _Part()
    for table in _gathered(blocks):
        partition = table.columns[-1][0].as_py()
        first = starts.get(partition, 0) + part.sizes[partition]
        own = _Part(Counter({partition: len(table)}))
        try:
            own.result.update({} if part.failures else {None: measure(reader(table, first))})
        except TreevizError as error:
            own.failures[partition] = error
        part = part.merged(own)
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
