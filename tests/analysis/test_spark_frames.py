"""A Spark frame gives the picture that its rows give in memory."""

import pandas as pd
import pyarrow as pa
import pytest
from pyspark.ml import Pipeline
from pyspark.ml.classification import DecisionTreeClassifier
from pyspark.ml.feature import StringIndexer, VectorAssembler
from pyspark.ml.linalg import Vectors
from pyspark.sql import functions
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv
from tests.analysis.drawn import example, svg
from tests.models.scikit import NUMBERS
from tests.models.spark import spark_frame
from treeviz.data import bind
from treeviz.outputs.mpl.figures import figure_bytes
from treeviz.outputs.plots.panel import blank_axes


def on_spark(spark, frame):
    """Three partitions in the rows' order, with null for what is missing."""
    table = pa.Table.from_pandas(frame)
    first, second, third = (
        spark_frame(spark, part) for part in (table[:150], table[150:400], table[400:])
    )
    return first.union(second).union(third)


@pytest.mark.parametrize("kind", ["regressor", "unnamed", "forest"])
def test_the_picture_is_that_of_the_same_rows_in_memory(spark, kind):
    model, frame = example(kind)
    options = {"tree": 2} if kind == "forest" else {}
    expected = svg(model, frame, "label", **options)
    assert svg(model, on_spark(spark, frame), "label", **options) == expected


def test_drift_is_that_of_the_same_rows_in_memory(spark):
    model, frame = example("classifier")
    tables = frame, frame[:300]
    found = tv.drift(model, *((on_spark(spark, own), "label") for own in tables))
    assert found.to_svg() == tv.drift(model, *((own, "label") for own in tables)).to_svg()


def test_a_comparison_is_that_of_the_same_rows_in_memory(spark):
    (tree, frame), forest = example("classifier"), example("forest")[0]
    expected = str(tv.compare(tree, forest, frame, "label"))
    assert str(tv.compare(tree, forest, on_spark(spark, frame), "label")) == expected


def test_a_dummy_that_no_split_asks_about_is_read_too(spark):
    frame = pd.get_dummies(pd.DataFrame({"Sex": ["female", "male"] * 250}))
    model = DecisionTreeRegressor().fit(frame.assign(Sex_female=False), frame.Sex_male)
    assert tv.rules(model, on_spark(spark, frame))[0].text == "Sex = female"


def test_only_the_needed_columns_are_read(spark):
    model, frame = example("categories")
    rows = on_spark(spark, frame).withColumn("a.b", functions.raise_error("This is not needed."))
    assert svg(model, rows, "label", row=444) == svg(model, frame, "label", row=444)


def test_a_plot_is_that_of_the_same_rows_in_memory(spark):
    frame = example("regressor")[1][[*NUMBERS, "label"]].dropna()
    X, y = frame[list(NUMBERS)], frame.label
    stump = DecisionTreeRegressor(max_depth=1).fit(X, y)  # so an axis is a feature it does not use
    own, expected = (
        figure_bytes(tv.plot_boundary(stump, *data, (0, 1), ax=blank_axes()).figure, "svg")
        for data in ((on_spark(spark, frame.reset_index(drop=True)), "label"), (X, y))
    )
    assert own == expected


def test_the_sample_is_that_of_the_same_rows_in_memory(spark):
    model, frame = example("regressor")
    tree = tv.load(model)
    own, expected = (
        bind(tree, X, "label").data.sample(50)[:2] for X in (on_spark(spark, frame), frame)
    )
    assert svg(tree, *own) == svg(tree, *expected)


def test_mllib_reads_raw_columns_as_a_pipeline_and_a_vector_alone(spark):
    frame = example("classifier")[1].fillna(0).rename(columns={"label": "grade"})
    stages = [
        StringIndexer(inputCol="grade", outputCol="label"),
        VectorAssembler(inputCols=["age", "income"], outputCol="pair"),
        VectorAssembler(inputCols=NUMBERS, outputCol="features"),
        DecisionTreeClassifier(maxDepth=3),
    ]
    rows = on_spark(spark, frame)
    pipeline = Pipeline(stages=stages).fit(rows)
    assert svg(pipeline, rows, "grade") == svg(pipeline, frame, "grade")
    tree, made = pipeline.stages[-1], pipeline.transform(rows)
    picture = tv.draw(tree, made, "label")
    assert picture.to_svg() == svg(tree, made.select(*NUMBERS, "label").toPandas(), "label")
    assert "data given" not in picture.to_text()  # every node has the counts that Spark recorded
    with pytest.raises(tv.DataError, match="'features', 'twin', and it is not clear"):
        tv.draw(tree, made.withColumn("twin", made.features), "label")
    with pytest.raises(tv.DataError, match="'pair', row 0: the model needs a vector of 3"):
        tv.draw(tree, made.select("pair"))


def test_any_model_without_names_reads_dense_and_sparse_vectors(spark):
    model, frame = example("unnamed")
    X = frame[NUMBERS].to_numpy()[:60].copy()
    X[::2, 1] = 0
    vectors = [
        (Vectors.dense(row) if row[1] else Vectors.sparse(3, [0, 2], row[[0, 2]]),) for row in X
    ]
    assert svg(model, spark.createDataFrame(vectors, ["features"])) == svg(model, X)
    with pytest.raises(tv.DataError, match="'features', row 60: the model needs a vector of 3"):
        tv.draw(model, spark.createDataFrame([*vectors, (None,)], ["features"]))


def test_a_bad_value_on_an_executor_is_a_one_line_error_with_its_row(spark):
    model, frame = example("classifier")
    frame = frame.astype({"age": "string"})
    frame.loc[[333, 555], "age"] = "old"
    with pytest.raises(tv.DataError, match=r"^Column 'age', row 333: 'old' is not a number.*\.$"):
        tv.draw(model, on_spark(spark, frame), "label")


def test_frames_that_do_not_fit_are_refused(spark):
    model, frame = example("classifier")
    rows = on_spark(spark, frame)
    for X, y, message in [
        (rows.drop("age"), "label", "no column 'age'"),
        (rows, "answer", "no such column"),
        (rows, rows.label, "y must name one of its columns"),
        (rows.where("height > 9"), "label", "no rows"),
        (rows.limit(0), None, "no rows"),
        (spark.readStream.format("rate").load(), None, "a stream"),
    ]:
        with pytest.raises(tv.DataError, match=message):
            tv.draw(model, X, y)
