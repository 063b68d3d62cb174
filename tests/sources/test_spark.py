"""MLlib's models against Spark's own transform."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyspark.ml import Pipeline, PipelineModel, classification, feature, regression

import treeviz as tv
from tests.models.probes import probe_rows
from tests.models.spark import spark_frame
from tests.said import notes_of

CITIES = ["Oslo", "北京", "Lima", "Cairo", "Perth"]


def _table():
    random = np.random.default_rng(0)
    age, city = random.normal(size=150).round(1), random.integers(0, 5, 150)
    floor = random.choice([2.0, 5, 9], 150)
    y = age + 2 * (city % 2) + (floor == 5) + random.normal(size=150)
    return pd.DataFrame(
        {
            "age": age,
            "city": np.array(CITIES, object)[city],
            "floor": floor,
            "y": y,
            "grade": np.array(["low", "mid", "high"], object)[np.digitize(y, [0.5, 2])],
            "good": (y > 1) * 1.0,
            "w": random.integers(1, 4, 150) * 1.0,
        }
    )


TABLE = _table()
X = TABLE[["age", "city", "floor"]]


def to_spark(spark, table):
    """Numbers keep NaN, and missing text becomes null."""
    columns = {name: pa.array(own, from_pandas=own.dtype != float) for name, own in table.items()}
    return spark_frame(spark, pa.table(columns))


@pytest.fixture(scope="module")
def frame(spark):
    return to_spark(spark, TABLE).cache()


def fit(frame, *stages):
    return Pipeline(stages=list(stages)).fit(frame)


def assembler(*columns, output="features", invalid="keep"):
    return feature.VectorAssembler(inputCols=columns, outputCol=output, handleInvalid=invalid)


@pytest.fixture(scope="module")
def prepared(frame):
    """The fitted stages that most models here share."""
    return [
        feature.StringIndexer(inputCol="grade", outputCol="label").fit(frame),
        feature.StringIndexer(inputCol="city", outputCol="code", handleInvalid="keep").fit(frame),
        assembler("age", "code", "floor"),
    ]


@pytest.fixture(scope="module")
def tree_pipeline(frame, prepared):
    return fit(frame, *prepared, classification.DecisionTreeClassifier(weightCol="w"))


def transformed(fitted, given):
    last = getattr(fitted, "stages", [fitted])[-1]
    return fitted.transform(given, {last.leafCol: "leaf"}).collect()


def assert_agrees(model, rows, result, labels=None):
    leaves = np.array([row.leaf for row in result])
    np.testing.assert_array_equal(model.apply(rows), leaves)
    predicted = [row.prediction for row in result]
    if not model.is_classifier:
        np.testing.assert_allclose(model.predict(rows), predicted, rtol=1e-12, atol=1e-14)
        return
    assert model.predict(rows).tolist() == [labels[int(p)] if labels else p for p in predicted]
    shares = [row.probability for row in result]
    np.testing.assert_allclose(model.predict_proba(rows), shares, atol=1e-14)


def assert_pipeline_agrees(spark, fitted, folder, labels=None):
    model = tv.load(fitted)
    rows = probe_rows(model, X)
    model.save(folder / "model.json")
    result = transformed(fitted, to_spark(spark, rows))
    for each in model, tv.load(folder / "model.json"), pickle.loads(pickle.dumps(model)):
        assert_agrees(each, rows, result, labels)
    return model


@pytest.mark.parametrize(
    ("make", "parameters"),
    [
        (classification.DecisionTreeClassifier, {"maxDepth": 5}),
        (classification.RandomForestClassifier, {"numTrees": 6, "maxDepth": 6}),
        (classification.GBTClassifier, {"maxIter": 2, "maxDepth": 2, "labelCol": "good"}),
        (regression.DecisionTreeRegressor, {"labelCol": "y", "maxDepth": 0}),
        (regression.RandomForestRegressor, {"numTrees": 3, "labelCol": "y"}),
        (regression.GBTRegressor, {"maxIter": 2, "maxDepth": 3, "labelCol": "y"}),
    ],
)
def test_pipelines_take_raw_rows(spark, frame, prepared, tmp_path, make, parameters):
    fitted = fit(frame, *prepared, make(seed=0, **parameters))
    labels = None if "labelCol" in parameters else prepared[0].labels
    model = assert_pipeline_agrees(spark, fitted, tmp_path, labels)
    assert [each.name for each in model.schema.features] == ["age", "city", "floor"]
    assert set(model.schema[1].categories) == set(CITIES)
    if make is classification.DecisionTreeClassifier:
        fitted.stages[-1].setThresholds([0.1, 0.7, 0.2])
        assert_pipeline_agrees(spark, fitted, tmp_path, labels)
    if make is classification.GBTClassifier:
        fitted.stages[-1].setThresholds([0.85, 0.15])
        assert_pipeline_agrees(spark, fitted, tmp_path)
    if make is classification.RandomForestClassifier:
        assert (model[0].rows, model[0].about.weight) == (None, "draws")
        fitted.stages[-1].setThresholds([0.2, 0.5, 0.3])
        with pytest.raises(tv.ModelError, match="thresholds"):
            tv.load(fitted).predict(X)


def test_y_may_name_the_indexed_label(frame, tree_pipeline):
    scored = tree_pipeline.transform(frame)
    by_code, by_name = (tv.draw(tree_pipeline, scored, y=y).to_text() for y in ("label", "grade"))
    assert by_code == by_name
    with pytest.raises(tv.DataError, match="as in the column 'grade'"):
        tv.draw(tree_pipeline, X, np.zeros(len(X)))


def test_rows_and_weights_are_kept_apart(tree_pipeline):
    tree = tv.load(tree_pipeline)
    for amounts, column in (None, tree.rows), (TABLE["w"], tree.weight):
        arrived = np.bincount(tree.route(X), amounts, minlength=tree.n_nodes)
        assert tree.shape.totals(arrived).tolist() == column.tolist()


def test_a_model_alone_takes_vectors(spark, tree_pipeline):
    fitted = tree_pipeline.stages[-1]
    codes = [*range(7), -1, 0.5, np.nan]
    rows = np.array([[a, c, 5] for a in (*np.arange(-2, 2, 0.2), np.nan) for c in codes])
    given = assembler(*"abc").transform(to_spark(spark, pd.DataFrame(rows, columns=[*"abc"])))
    assert_agrees(tv.load(fitted), rows, transformed(fitted, given))


def test_one_hot_and_vector_indexers_are_undone(spark, frame, prepared, tmp_path):
    fitted = fit(
        frame,
        prepared[1],
        feature.OneHotEncoder(inputCol="code", outputCol="hot"),
        assembler("age", "hot", "floor", output="all"),
        feature.VectorIndexer(
            inputCol="all", outputCol="features", maxCategories=3, handleInvalid="keep"
        ),
        regression.DecisionTreeRegressor(labelCol="y"),
    )
    model = assert_pipeline_agrees(spark, fitted, tmp_path)
    assert model.schema[2].categories == (2, 5, 9)
    assert model.used_features == [0, 1, 2]


def test_what_spark_rejects_is_rejected(tree_pipeline):
    labels, indexer, _, tree = tree_pipeline.stages
    strict = (
        indexer.copy().setHandleInvalid("error"),
        assembler("age", "code", "floor", invalid="error"),
    )
    model = tv.load(PipelineModel([labels, PipelineModel(list(strict)), tree]))
    for change in {"age": np.nan}, {"city": "Paris"}, {"city": None}:
        with pytest.raises(tv.DataError, match=next(iter(change))):
            model.predict(X.assign(**change))


@pytest.mark.parametrize(
    "make",
    [
        lambda: feature.Normalizer(inputCol="all", outputCol="features"),
        lambda: feature.SQLTransformer(statement="SELECT *, all AS features FROM __THIS__"),
    ],
)
def test_a_stage_that_cannot_be_undone_draws_but_does_not_route(tree_pipeline, make):
    *indexers, _, tree = tree_pipeline.stages
    stage = make()
    model = tv.load(
        PipelineModel([*indexers, assembler("age", "code", "floor", output="all"), stage, tree])
    )
    assert type(stage).__name__ in notes_of(model)[0]
    with pytest.raises(tv.ModelError, match=type(stage).__name__):
        model.predict(X)


def test_other_objects_are_refused(frame, prepared):
    unfitted = classification.DecisionTreeClassifier()
    for source in frame, unfitted, Pipeline(stages=[unfitted]), PipelineModel(prepared):
        with pytest.raises(tv.ModelError, match="no fitted tree model"):
            tv.load(source)


def test_the_reader_does_not_import_pyspark():
    script = "import sys, treeviz.sources.spark; print('pyspark' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_floats_are_matched_although_java_spells_them_otherwise(spark):
    rows = pd.DataFrame({"rate": [1e-4, 0.5, 2e7, 3.0] * 5})
    given = to_spark(spark, rows.assign(label=[0.0, 1, 2, 3] * 5))
    indexer = feature.StringIndexer(inputCol="rate", outputCol="code")
    fitted = fit(given, indexer, assembler("code"), regression.DecisionTreeRegressor())
    assert_agrees(tv.load(fitted), rows, transformed(fitted, given))


def test_spark_is_asked_for_its_own_answers(tree_pipeline):
    class Shifted(PipelineModel):
        def _transform(self, dataset):
            return super()._transform(dataset.withColumn("age", dataset["age"] + 1))

    class Repeating(PipelineModel):
        def _transform(self, dataset):
            return super()._transform(dataset)

    tv.load(Repeating(tree_pipeline.stages)).require_exact()
    with pytest.raises(tv.ModelError, match="Shifted's own predict"):
        tv.load(Shifted(tree_pipeline.stages)).predict(X)
