"""The report's scores, against scikit-learn's and SciPy's on the same rows."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp
from sklearn import metrics
from sklearn.calibration import CalibratedClassifierCV, calibration_curve
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz as tv
from treeviz.analysis import ranking
from treeviz.analysis.events import Event
from treeviz.analysis.fit import fit_of
from treeviz.data import bind
from treeviz.data.batches import Batches

dice = np.random.default_rng(0)
X = pd.DataFrame(dice.normal(size=(2000, 3)), columns=["a", "b", "c"])
AMOUNT = (X.a + X.b + dice.normal(size=2000)).to_numpy()
Y = np.where(AMOUNT > 2.3, "bad", "good")
WEIGHTS = dice.choice([0, 1e-4, 3e-4, 7e-4], 1000)  # they add up to less than 1
OLD, NEW = slice(1000), slice(1000, None)
TREE = DecisionTreeClassifier(max_depth=3, random_state=0).fit(X[OLD], Y[OLD])
BOOSTER = GradientBoostingClassifier(n_estimators=8, random_state=0)
DEPLOYED = FixedThresholdClassifier(
    CalibratedClassifierCV(BOOSTER, cv=2), threshold=0.15, pos_label="bad"
).fit(X[OLD], Y[OLD])


def fitted(estimator, y, weights, event=None, size=137):
    cuts = [slice(at, at + size) for at in range(0, 1000, size)]
    parts = [(X[NEW][cut], y[cut], None if weights is None else weights[cut]) for cut in cuts]
    binding = bind(tv.load(estimator), Batches(parts, True, None))
    return fit_of(binding.model, binding.data, binding.answers(), event)


@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize("threshold", [None, 0.05])
@pytest.mark.parametrize("estimator", [TREE, DEPLOYED])
def test_an_events_scores(estimator, threshold, weights):
    fit = fitted(estimator, Y[NEW], weights, Event(0, threshold))
    is_bad, chance = Y[NEW] == "bad", estimator.predict_proba(X[NEW])[:, 0]
    for own, score in (
        (fit.ranking.auc, metrics.roc_auc_score),
        (fit.ranking.average_precision, metrics.average_precision_score),
        (fit.ranking.brier, metrics.brier_score_loss),
    ):
        assert own == pytest.approx(score(is_bad, chance, sample_weight=weights), rel=1e-12)
    alarms, caught, _ = metrics.roc_curve(is_bad, chance, sample_weight=weights)
    assert fit.ranking.ks == pytest.approx(np.abs(caught - alarms).max())
    flagged = estimator.predict(X[NEW]) == "bad" if threshold is None else chance >= threshold
    matrix = metrics.confusion_matrix(~is_bad, ~flagged, sample_weight=weights)
    assert [fit.counts[at] for at in np.ndindex(2, 2)] == pytest.approx(matrix.ravel())
    share = np.average(flagged, weights=weights)
    recall = metrics.recall_score(is_bad, flagged, sample_weight=weights)
    assert fit.ranking.gain(share) == pytest.approx(recall) == fit.share_right(0, 0)


def test_ks_and_calibration_of_distinct_and_of_tied_probabilities():
    for chance in dice.random(1000), dice.random(1000).round(2):
        is_bad = dice.random(1000) < chance
        own = ranking.Ranking.of(chance, 1.0 * is_bad, 1.0 * ~is_bad)
        assert own.ks == pytest.approx(ks_2samp(chance[is_bad], chance[~is_bad]).statistic)
        found, said = calibration_curve(is_bad, chance, n_bins=10, strategy="quantile")
        assert np.array(own.calibration()) == pytest.approx(np.array([said, found]))


def test_one_class_of_three_is_ranked_against_the_rest():
    y = np.digitize(AMOUNT, [-1, 1])
    forest = RandomForestClassifier(4, max_depth=3, random_state=0).fit(X[OLD], y[OLD])
    expected = metrics.roc_auc_score(y[NEW] == 1, forest.predict_proba(X[NEW])[:, 1])
    assert fitted(forest, y[NEW], None, Event(1)).ranking.auc == pytest.approx(expected)


def test_too_many_probabilities_lose_the_same_bits_in_any_batches(monkeypatch):
    exact = fitted(DEPLOYED, Y[NEW], None, Event(0)).ranking
    monkeypatch.setattr(ranking, "MOST_LEVELS", 100)
    one, other = (fitted(DEPLOYED, Y[NEW], None, Event(0), size).ranking for size in (1000, 90))
    assert one.bits_lost == other.bits_lost > 0 and len(one.levels) <= 100 < len(exact.levels)
    assert one.auc == other.auc == pytest.approx(exact.auc, abs=0.01)


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_errors_and_their_baselines(weights):
    tree = DecisionTreeRegressor(max_depth=3).fit(X[OLD], AMOUNT[OLD])
    fit, y, said = fitted(tree, AMOUNT[NEW], weights), AMOUNT[NEW], tree.predict(X[NEW])
    mean = np.full(1000, np.average(y, weights=weights))
    for own, score, predicted in (
        (fit.errors.rmse, metrics.root_mean_squared_error, said),
        (fit.errors.mae, metrics.mean_absolute_error, said),
        (fit.errors.r_squared, metrics.r2_score, said),
        (fit.errors.deviation, metrics.root_mean_squared_error, mean),
        (fit.mean_distance, metrics.mean_absolute_error, mean),
    ):
        assert own == pytest.approx(score(y, predicted, sample_weight=weights))
    assert fit.counts.sum() == pytest.approx(1000 if weights is None else weights.sum())


def test_no_weight_at_all_is_refused():
    with pytest.raises(tv.DataError, match="sample_weight is 0"):
        fitted(TREE, Y[NEW], 0 * WEIGHTS)


def test_the_report_leads_with_a_rare_class_and_says_whose_figures_they_are():
    report = tv.report(TREE, X[NEW], Y[NEW])
    scores = {score.name: score for score in report.fits[0].scores}
    for rows, text in (NEW, scores["AUC"].value), (OLD, scores["AUC"].in_training):
        auc = metrics.roc_auc_score(Y[rows] == "bad", TREE.predict_proba(X[rows])[:, 0])
        assert text == f"{auc:.3f}"
    assert scores["Accuracy"][1:] == (
        f"{TREE.score(X[NEW], Y[NEW]):.1%}",
        f"{(Y[NEW] == 'good').mean():.1%}",
        "Always predicting good",
        f"{TREE.score(X[OLD], Y[OLD]):.1%}",
    )
    assert "Measured on the 1,000 rows given · Event: bad" in report.to_html()


def test_rows_without_the_event_are_not_ranked():
    (fit,) = tv.report(TREE, X[:50], ["good"] * 50, event="bad").fits
    assert "nothing is ranked" in fit.note and not fit.plots
    assert fit.predicted == ["bad", "good"]


def test_a_file_gives_the_scores_that_arrays_give(run, tmp_path):
    table = X[NEW].assign(y=Y[NEW], w=WEIGHTS)
    table.to_parquet(tmp_path / "rows.parquet")
    tv.load(DEPLOYED).save(tmp_path / "model.json")
    flags = ["--target", "y", "--sample-weight", "w", "--event", "bad", "--threshold", "0.1"]
    data = "--data", tmp_path / "rows.parquet"
    page = run("report", tmp_path / "model.json", *data, *flags, "-o", "-").stdout
    chance = DEPLOYED.predict_proba(X[NEW])[:, 0]
    auc = metrics.roc_auc_score(Y[NEW] == "bad", chance, sample_weight=WEIGHTS)
    assert f"<dt>AUC</dt><dd>{auc:.3f} " in page
    assert "given, by weight" in page and "probability is 10% or more" in page
