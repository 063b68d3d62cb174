"""The one reader of data files: CSV, TSV, Excel and Parquet."""

from treeviz.sources.tables.options import ReadingOptions, find_column
from treeviz.sources.tables.reader import TableFile, read_table

__all__ = ["ReadingOptions", "TableFile", "find_column", "read_table"]
