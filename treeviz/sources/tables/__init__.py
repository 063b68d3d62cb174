"""The one reader of data files: CSV, TSV, Excel and Parquet."""

from treeviz.sources.tables.matching import ModelData, identifier_columns
from treeviz.sources.tables.options import ReadingOptions, find_column
from treeviz.sources.tables.reader import TableFile, read_table

__all__ = [
    "ModelData",
    "ReadingOptions",
    "TableFile",
    "find_column",
    "identifier_columns",
    "read_table",
]
