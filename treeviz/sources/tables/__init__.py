"""The one reader of data files: CSV, TSV, Excel and Parquet."""

from treeviz.sources.tables.columns import find_column, identifier_columns
from treeviz.sources.tables.matching import ModelData
from treeviz.sources.tables.reader import TableFile, read_table

__all__ = ["ModelData", "TableFile", "find_column", "identifier_columns", "read_table"]
