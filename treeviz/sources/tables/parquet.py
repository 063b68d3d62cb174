"""A Parquet file, or a folder of them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from treeviz.errors import DataError, listed
from treeviz.sources.tables.cells import Cells, without
from treeviz.sources.tables.options import ReadingOptions

BATCH_ROWS = 131_072
NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class Parquet:
    """In a folder, a subfolder called ``name=value`` gives its rows a column of that text."""

    def __init__(self, source: Path | BinaryIO, options: ReadingOptions) -> None:
        is_folder = isinstance(source, Path) and source.is_dir()
        self._parts = list(_parts(source)) if is_folder else [(source, {})]
        if not self._parts:
            raise DataError("The folder holds no Parquet files. Name the data file itself.")
        with ParquetFile(self._parts[0][0]) as first:
            self.typed = [n for n in first.schema_arrow.names if not n.startswith("__index_")]
        self.names = list(dict.fromkeys([*self.typed, *self._parts[0][1]]))
        self.has_header, self._missing = True, options.missing

    def batches(self, columns: Sequence[str]) -> Iterator[tuple[pa.Table, float]]:
        stored = [name for name in columns if name in self.typed]
        for done, (source, keys) in enumerate(self._parts):
            with ParquetFile(source, buffer_size=1 << 20, pre_buffer=False) as file:
                if absent := sorted(set(stored) - set(file.schema_arrow.names)):
                    raise DataError(
                        f"{source} lacks {listed(absent)}. Give the parts of one table."
                    )
                rows = 0
                for group in range(file.num_row_groups):  # a reader of several keeps them all
                    for block in file.iter_batches(BATCH_ROWS, [group], stored, use_threads=False):
                        block.validate(full=True)  # text is otherwise taken on trust
                        rows += len(block)
                        cells = {
                            name: pa.repeat(keys.get(name, ""), len(block))
                            for name in columns
                            if name not in stored
                        }
                        cells |= {name: self._plain(name, block[name]) for name in stored}
                        table = pa.table(cells or block).select(columns)
                        yield table, (done + rows / file.metadata.num_rows) / len(self._parts)

    def _plain(self, name: str, cells: Cells) -> Cells:
        """In a type that NumPy has."""
        if pa.types.is_nested(cells.type):
            raise DataError(f"column {name!r} has several values to a cell. Give each a column.")
        if pa.types.is_dictionary(cells.type):
            cells = cells.cast(cells.type.value_type)
        if pa.types.is_decimal(cells.type):  # by way of text, which rounds correctly
            cells = cells.cast(pa.string()).cast(pa.float64())
        return without(cells, self._missing) if self._missing else cells


def _parts(folder: Any) -> Iterator[tuple[Path | BinaryIO, dict[str, str]]]:
    for file in sorted(folder.rglob("*")):
        steps = file.relative_to(folder).parts
        hidden = any(step.startswith(("_", ".")) for step in steps)
        if file.is_file() and file.suffix in (".parquet", ".pq", "") and not hidden:
            pairs = (step.split("=", 1) for step in steps[:-1] if "=" in step)
            yield (
                file,
                {unquote(key): unquote(text).replace(NO_PARTITION, "") for key, text in pairs},
            )
