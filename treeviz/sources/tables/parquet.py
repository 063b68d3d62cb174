"""A Parquet file, or a folder of them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet

from treeviz.errors import DataError, listed
from treeviz.sources.tables.layout import Layout

BATCH_ROWS = 131_072
NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class Parquet:
    """In a folder, a subfolder called ``name=value`` gives its rows a column of that text."""

    def __init__(self, path: str, source: Path | BinaryIO) -> None:
        self._path = path
        self._parts = _parts(path, source)
        with self._reading(self._parts[0][0]) as first:
            stored = [name for name in first.schema_arrow.names if not name.startswith("__index_")]
        names = list(dict.fromkeys([*stored, *self._parts[0][1]]))
        self.layout = Layout(names, [names], 1)
        self.typed = set(stored)

    def batches(self, columns: Sequence[str]) -> Iterator[tuple[pa.Table, float]]:
        stored = [name for name in columns if name in self.typed]
        for done, (source, keys) in enumerate(self._parts):
            with self._reading(source) as file:
                if absent := sorted(set(stored) - set(file.schema_arrow.names)):
                    raise DataError(
                        f"{source}: the file lacks the column {listed(absent)}, which the first "
                        "file has. Keep only the parts of one table in the folder."
                    )
                rows = 0
                # A reader of several row groups keeps all that it has read.
                for group in range(file.num_row_groups):
                    for block in file.iter_batches(BATCH_ROWS, [group], stored, use_threads=False):
                        block.validate(full=True)  # text is otherwise taken on trust
                        rows += len(block)
                        cells = {
                            name: block[name]
                            if name in stored
                            else pa.repeat(keys.get(name, ""), len(block))
                            for name in columns
                        }
                        batch = pa.table(cells) if cells else pa.Table.from_batches([block])
                        yield batch, (done + rows / file.metadata.num_rows) / len(self._parts)

    @contextmanager
    def _reading(self, source: Path | BinaryIO) -> Iterator[pyarrow.parquet.ParquetFile]:
        try:
            with pyarrow.parquet.ParquetFile(source, buffer_size=1 << 20, pre_buffer=False) as file:
                yield file
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise DataError(
                f"{source if isinstance(source, Path) else self._path}: cannot be read as Parquet "
                f"({' '.join(str(error).split())}). Write the file again."
            ) from error


def _parts(path: str, source: Path | BinaryIO) -> list[tuple[Path | BinaryIO, dict[str, str]]]:
    if not isinstance(source, Path) or not source.is_dir():
        return [(source, {})]
    parts: list[tuple[Path | BinaryIO, dict[str, str]]] = []
    for file in sorted(source.rglob("*")):
        steps = file.relative_to(source).parts
        hidden = any(step.startswith(("_", ".")) for step in steps)
        if file.is_file() and file.suffix in (".parquet", ".pq", "") and not hidden:
            pairs = (step.split("=", 1) for step in steps[:-1] if "=" in step)
            keys = {unquote(key): unquote(text).replace(NO_PARTITION, "") for key, text in pairs}
            parts.append((file, keys))
    if not parts:
        raise DataError(f"{path}: the folder holds no Parquet files. Name the data file itself.")
    return parts
