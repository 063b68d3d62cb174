import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

import treeviz as tv
from tests.analysis.loans import fitted, loans

X, Y = loans(3000, 1)


def workbook(rules):
    return openpyxl.load_workbook(io.BytesIO(rules.to_xlsx()))


@pytest.mark.parametrize("weights", [None, 1 + X.used])
def test_segments_sorted_by_rate_are_those_of_pandas(weights):
    model, mass = fitted("balanced"), np.ones(len(X)) if weights is None else weights
    sums = pd.DataFrame({"rows": 1, "mass": mass, "events": mass * (Y == "default")})
    sums = sums.groupby(model.apply(X)).sum().eval("rate = events / mass")
    sums = sums.sort_values("rate", ascending=False)
    sums["lift"] = sums.rate / (sums.events.sum() / sums.mass.sum())
    sums["cumulative_capture"] = sums.events.cumsum() / sums.events.sum()
    sums["cumulative_support"] = sums.rows.cumsum() / len(X)
    rules = tv.rules(model, X, Y, event="default", sample_weight=weights)
    frame, expected = rules.sort("rate").to_frame().set_index("node"), sums.drop(columns="mass")
    pd.testing.assert_frame_equal(
        frame[expected.columns], expected, check_names=False, check_dtype=False
    )
    assert "cumulative_capture" not in rules.sort("rate").sort("node").to_frame()
    assert ("by weight" in str(rules)) == (weights is not None)


def test_only_an_event_gives_rates():
    assert tv.rules(fitted(), X, Y)[0].rate is None
    with pytest.raises(tv.OptionError, match="Name the class of interest"):
        tv.rules(fitted()).sort("rate")
    trained = tv.rules(fitted(), event="default")
    assert sum(rule.events for rule in trained) == (loans(6000, 0)[1] == "default").sum()
    assert tv.rules(fitted(), X, event="default")[0].events is None


def test_a_threshold_sets_the_predictions():
    rules = tv.rules(fitted(), X, Y, event="default", threshold=0.08)
    flagged = sum(rule.rows for rule in rules.filter(prediction="default"))
    assert flagged == (fitted().predict_proba(X)[:, 0] >= 0.08).sum() > 0


def test_every_tree_of_a_forest_captures_all_events():
    forest = RandomForestClassifier(2, max_depth=2, random_state=0).fit(X, Y)
    frame = tv.rules(forest, X, Y, event="default").sort("rate").to_frame()
    np.testing.assert_allclose(frame.groupby("tree").capture.sum(), 1)
    assert "cumulative_capture" not in frame
    assert "every leaf" not in str(tv.rules(forest, event="default"))


def test_a_workbook_holds_numbers_under_a_frozen_header(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tv.load(fitted()).save("model.json")
    X.assign(y=Y).to_csv("rows.csv", index=False)
    run(
        *[
            "export",
            "model.json",
            "--data",
            "rows.csv",
            "--event",
            "default",
            "--sort",
            "rate",
            "-o",
            "out.xlsx",
        ]
    )
    expected = tv.rules(fitted(), X, Y, event="default").sort("rate").to_frame()
    found = pd.read_excel("out.xlsx").set_axis(expected.columns, axis=1)
    pd.testing.assert_frame_equal(found, expected)
    sheet = openpyxl.load_workbook("out.xlsx").worksheets[0]
    formats = {head.value: cell.number_format for head, cell in zip(*sheet[1:2], strict=True)}
    assert sheet.freeze_panes == "A2"
    assert (formats["Rate"], formats["Rows"]) == ("0.00%", "#,##0")


def test_text_in_a_workbook_stays_text():
    names = ["=1+1", "#N/A", "@a", "007", "bell\a", "\uffff"]
    sheet = workbook(tv.rules({"=k": dict(zip("abcdef", names, strict=True))})).worksheets[0]
    cells = [cell for row in sheet.iter_rows(min_row=2, min_col=2) for cell in row]
    assert {cell.data_type for cell in cells} == {"s"}
    assert {*names[:4], "bell\\x07", "=k = a"} <= {cell.value for cell in cells}
    with pytest.raises(tv.OutputError, match="32,767 characters"):
        tv.rules({"k": {"a" * 40_000: 1, "b": 2}}).to_xlsx()


def test_long_lists_of_categories_are_whole_on_the_second_sheet():
    towns = pd.DataFrame({"town": [f"town {n}" for n in range(90)] * 2})
    model = tv.TreeClassifier("cart").fit(towns, towns.index % 3 == 0)
    rules = tv.rules(model)
    first, second = workbook(rules).worksheets[:2]
    assert max(len(row[-1]) for row in first.values) < 130
    listed = pd.DataFrame(list(second.values)[1:], columns=["node", "feature", "test", "town"])
    for rule in rules[:2]:
        own = listed[listed.node == rule.node]
        is_met = towns.town.isin(own.town) == (own.test.iloc[0] == "one of")
        assert (is_met == rule.matches(towns)).all()
