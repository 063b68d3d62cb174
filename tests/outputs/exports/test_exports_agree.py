"""SQL, Python, rules and explanations give each library's own answers on its hardest rows."""

import warnings
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pytest

import treeviz as tv
from tests.models import boosters, scikit
from tests.models.probes import probe_rows, trees_of
from tests.outputs import engines

EVERY = [*scikit.cases(), *boosters.NAMES]
SAMPLE = [
    "classifier with gaps", "forest", "imputed one-hot", "adaboost regressor", "xgboost named",
    "xgboost quantiles", "lightgbm coded", "lightgbm zero is missing", "catboost multiclass",
]  # fmt: skip


class Case(NamedTuple):
    model: Any
    rows: Any
    predicted: np.ndarray  # a column for each target
    shares: list | None  # an array for each target

    @property
    def columns(self):
        frame = pd.DataFrame(self.rows)
        return engines.with_nulls({str(name): frame[name].tolist() for name in frame})


@pytest.fixture(scope="module")
def case_of(tmp_path_factory):
    @cache
    def case_of(name):
        with warnings.catch_warnings(action="ignore"):
            if name in boosters.CATALOGUE:
                model = tv.load(boosters.source(name, tmp_path_factory.mktemp("model")))
                rows = boosters.probes(name, model)
                return _case(model, rows, *boosters.predictions(boosters.fitted(name).model, rows))
            fitted = scikit.fitted(name)
            model, source = tv.load(fitted.model), fitted.model
            rows = fitted.probes(model)
            shares = source.predict_proba(rows) if hasattr(source, "predict_proba") else None
            return _case(model, rows, source.predict(rows), shares)

    return case_of


def _case(model, rows, predicted, shares):
    if not isinstance(rows, pd.DataFrame):
        rows = pd.DataFrame(rows).add_prefix("x")
    shares = [shares] if isinstance(shares, np.ndarray) else shares
    return Case(model.renamed(rows.columns), rows, np.reshape(predicted, (len(rows), -1)), shares)


def assert_same(found, expected):
    """Boosters add in float32, so their numbers agree only so far."""
    if expected.dtype.kind == "f":
        np.testing.assert_allclose(np.array(found, float), expected, rtol=1e-5, atol=1e-6)
    else:
        assert found == expected.tolist()


def check_sql(database, case):
    database.fill(case.columns)
    for at, target in enumerate(case.model.targets):
        assert_same(database.select(case.model, target=at), case.predicted[:, at])
        if case.shares:
            options = {"target": at, "select": "probability", "label": target.classes[-1]}
            assert_same(database.select(case.model, **options), case.shares[at][:, -1])
    tree = trees_of(case.model)[0]
    assert database.select(case.model, select="leaf", tree=0) == tree.apply(case.rows).tolist()


@pytest.fixture(scope="module", params=["sqlite", "duck"])
def database(request):
    with getattr(engines, request.param)() as database:
        yield database


@pytest.fixture(scope="module")
def server():
    with engines.postgresql() as database:
        yield database


@pytest.mark.parametrize("name", EVERY)
def test_sql(database, case_of, name):
    check_sql(database, case_of(name))


@pytest.mark.parametrize("name", SAMPLE)
def test_sql_in_postgresql(server, case_of, name):
    check_sql(server, case_of(name))


@pytest.mark.parametrize("name", ["imputed one-hot", "xgboost quantiles", "lightgbm coded"])
def test_sql_in_spark(spark, case_of, name):
    check_sql(engines.Spark(spark), case_of(name))


@pytest.mark.parametrize("kind", ["RandomForestClassifier", "GBTClassifier"])
def test_sql_of_an_mllib_pipeline_beside_its_own_transform(spark, kind):
    from pyspark.ml import Pipeline, classification, feature

    X, score = scikit.people(["age", "city"], size=80)
    size = {"numTrees": 3} if kind.startswith("Random") else {"maxIter": 2}
    stages = [
        feature.StringIndexer(inputCol="city", outputCol="code", handleInvalid="keep"),
        feature.VectorAssembler(inputCols=["age", "code"], outputCol="features"),
        getattr(classification, kind)(maxDepth=3, seed=0, **size),
    ]
    engine = engines.Spark(spark)
    engine.fill({"age": X.age, "city": X.city, "label": 1.0 * (score > 1)})
    fitted = Pipeline(stages=stages).fit(spark.table("t"))
    engine.fill(dict(probe_rows(tv.load(fitted), X, missing=False)))
    expected = fitted.transform(spark.table("t")).collect()
    assert engine.select(fitted) == [row.prediction for row in expected]
    shares = engine.select(fitted, select="probability")
    assert shares == pytest.approx([row.probability[1] for row in expected])


@pytest.mark.parametrize("name", EVERY)
def test_python(case_of, name):
    case = case_of(name)
    module, rows = engines.module_of(case.model), engines.records(case.columns)
    is_single = len(case.model.targets) == 1
    assert_same(
        [module["predict"](row) for row in rows],
        case.predicted[:, 0] if is_single else case.predicted,
    )
    assert [module["apply"](row) for row in rows] == case.model.apply(case.rows).tolist()
    for at, shares in enumerate(case.shares or ()):
        found = [module["predict_proba"](row) for row in rows]
        assert_same(found if is_single else [own[at] for own in found], shares)


@pytest.mark.parametrize("name", EVERY)
def test_each_row_satisfies_only_its_own_leafs_rule(case_of, name):
    case = case_of(name)
    tree = trees_of(case.model)[-1]
    rules, rows = tv.rules(tree), tree.encode(case.rows)
    matching = np.array([rule.matches(rows) for rule in rules])
    assert (matching.sum(axis=0) == 1).all()
    assert [rules[at].node for at in matching.argmax(axis=0)] == tree.apply(rows).tolist()


@pytest.mark.parametrize("name", EVERY)
def test_explanations(case_of, name):
    case = case_of(name)
    for at in 0, len(case.rows) - 1:
        found = tv.explain(case.model, case.rows.iloc[at])
        assert_same(np.ravel([found.prediction]).tolist(), case.predicted[at])
        assert found.baseline + sum(found.contributions.values()) == pytest.approx(found.score)
        if found.change:
            changed = case.rows.iloc[[at]].assign(**found.change.values)
            is_booster = name in boosters.NAMES
            source = (boosters if is_booster else scikit).fitted(name)
            changed = changed if isinstance(source.X, pd.DataFrame) else changed.to_numpy(float)
            if is_booster:
                predicted = np.ravel(boosters.predictions(source.model, changed.repeat(2, 0))[0])[0]
            else:
                predicted = np.ravel(source.model.predict(changed))[0]
            assert predicted == found.change.prediction != case.predicted[at, 0]


def test_anomaly_scores(database, case_of):
    case = case_of("isolation")
    expected = scikit.fitted("isolation").model.score_samples(case.rows)
    database.fill(case.columns)
    assert_same(database.select(case.model, select="anomaly"), expected)
    score = engines.module_of(case.model)["anomaly_score"]
    assert_same(list(map(score, engines.records(case.columns))), expected)
    with pytest.raises(tv.OptionError, match="anomaly score"):
        tv.to_sql(case.model, select="probability")


@pytest.mark.parametrize("algorithm", ["id3", "c4.5", "cart"])
def test_the_builders_trees(database, algorithm):
    X, score = scikit.people(scikit.WORDS if algorithm == "id3" else ["age", "city"], gaps=True)
    built = tv.TreeClassifier(algorithm=algorithm).fit(X, scikit.TARGETS["three"](score))
    rows = probe_rows(tv.load(built), X)
    case = _case(tv.load(built), rows, built.predict(rows), built.predict_proba(rows))
    check_sql(database, case)
    predict = engines.module_of(built)["predict"]
    assert_same([predict(row) for row in engines.records(case.columns)], case.predicted[:, 0])
