"""Tables in Spark."""


def spark_frame(spark, table):
    """An Arrow table, with its types and nulls. Spark takes one directly only from version 4."""
    from pyspark.sql.pandas.types import from_arrow_schema

    rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
    return spark.createDataFrame(list(rows), from_arrow_schema(table.schema))
