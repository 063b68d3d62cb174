"""What the reader chooses is in sight, and the controls say what is so."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz as tv
from tests.web.browsing import Viewer
from tests.web.test_pages import frames_of

PHONE = 390, 720
ROWS = [0, 70, 140]


def leaves_of(model):
    return np.flatnonzero(model.tree_.children_left < 0).tolist()


def path_of(model, row):
    return np.flatnonzero(model.decision_path(row).toarray()[0]).tolist()


@pytest.mark.parametrize("size", [(1280, 800), PHONE])
def test_a_linked_leaf_is_the_topmost_thing_at_its_place(visit, digits, size):
    deepest = sorted(leaves_of(digits), key=tv.load(digits).shape.level.item)[-4:]
    viewer = visit(tv.draw(digits), f"#leaf={deepest[0]}", size=size)
    for leaf in *deepest, leaves_of(digits)[0], leaves_of(digits)[-1]:
        assert viewer.go(f"#leaf={leaf}", leaf).is_on_top(leaf)


def test_so_is_what_the_search_or_the_keys_select(visit, digits):
    viewer = visit(tv.draw(digits), size=(900, 600)).fill("search", "8")
    for _ in range(4):
        assert viewer.is_on_top(*viewer.keys("Enter").selected())
    viewer.part("stage").focus()
    for key in "End", *["ArrowUp"] * 5:
        assert viewer.is_on_top(*viewer.keys(key).selected())


@pytest.mark.parametrize("orientation", ["top-down", "left-right"])
def test_unfolding_shows_the_children(visit, digits, orientation):
    tree, picture = digits.tree_, tv.draw(digits, max_depth=1, orientation=orientation)
    viewer, node = visit(picture, size=(900, 520)), int(digits.tree_.children_right[0])
    while tree.children_left[node] >= 0:
        children = [int(tree.children_left[node]), int(tree.children_right[node])]
        assert all(map(viewer.click(node).is_on_top, [node, *children]))
        node = max(children, key=tv.load(digits).shape.totals(np.ones(tree.node_count)).item)


def test_a_click_reads_a_card_and_its_sign_folds_it(visit, iris):
    viewer = visit(tv.draw(iris[0]))
    assert viewer.part("hint").is_visible()
    assert viewer.part("hint").inner_text().startswith("Click a card to read it")
    assert viewer.ids(":has(.handle)") == np.flatnonzero(iris[0].tree_.feature >= 0).tolist()
    assert (viewer.click(0).selected(), len(viewer.ids())) == ([0], 9)
    assert viewer.click(0, ".handle").ids() == [0]


def test_a_phone_has_legible_text_and_room_for_the_tree(visit):
    X = np.arange(240.0)[:, np.newaxis]
    model = DecisionTreeClassifier().fit(X, [f"a class with a long name {x // 10}" for x in X])
    viewer = visit(tv.draw(model), "#node=2", size=PHONE)
    viewer.part("panel").wait_for()
    assert 12 * viewer.camera()[2] >= 11  # the smallest words on a card
    assert viewer.part("stage").bounding_box()["height"] >= 280


def test_only_the_picked_row_is_named_and_marked(visit, iris):
    model, X, y = iris
    viewer = visit(tv.draw(model, X, y, row=ROWS, theme="light"))
    every = viewer.marked()
    options = viewer.part("rows").locator("option").all_text_contents()
    assert [text.split(":")[0] for text in options[1:]] == ["Row 0", "Row 70", "Row 140"]
    viewer.pick("rows", 2)
    assert viewer.marked() == path_of(model, X.iloc[[70]])[1:] != every
    assert re.match(r"Row 70: petal width \(cm\) = 1.8, ", viewer.part("paths").inner_text())
    assert viewer.click(2).part("rows").input_value()  # it is on the row's way
    assert not viewer.click(1).part("rows").input_value()
    assert (viewer.marked(), viewer.part("paths").inner_text()) == (every, "The paths of 3 rows")


def test_the_row_stays_when_the_tree_changes(visit, iris):
    _, X, y = iris
    forest = RandomForestClassifier(3, max_depth=3, random_state=0).fit(X, y)
    viewer = visit(tv.draw(forest, X, y, row=ROWS, theme="light")).pick("rows", 3).pick("trees", 2)
    path = path_of(forest[2], X.to_numpy()[[140]])
    assert (viewer.selected(), viewer.press("fit").marked()) == (path[-1:], path[1:])
    assert viewer.part("paths").inner_text().startswith("Row 140: ")


def test_the_depth_is_that_of_what_is_drawn(visit, digits):
    viewer, level = visit(tv.draw(digits)).fill("depth", 2), tv.load(digits).shape.level
    assert viewer.part("depth-value").inner_text() == "2 of 15"
    leaf = next(leaf for leaf in leaves_of(digits) if level[leaf] == 7)
    assert viewer.fill("search", f"#{leaf}").part("depth-value").inner_text() == "2–7 of 15"
    assert viewer.part("depth").input_value() == "7"


def test_a_saved_picture_keeps_the_marked_path(visit, iris):
    model, X, y = iris
    viewer = visit(tv.draw(model, X, y, row=ROWS, theme="light")).pick("rows", 2)
    svg, steps = viewer.saved("svg").decode(), len(path_of(model, X.iloc[[70]])) - 1
    assert (svg.count('class="pill-halo"'), svg.count('class="halo"')) == (steps, 1)
    assert svg.count('rx="10" fill="#1c2733"') == steps
    assert ">Row 70: " in svg
    assert "The paths of" not in svg


def test_a_search_with_no_match_keeps_the_selection(visit, digits):
    viewer = visit(tv.draw(digits)).click(0)
    viewer.part("search").press_sequentially("x2z")
    assert viewer.settled().selected() == [0]


def test_clearing_a_search_restores_the_folds(visit, digits):
    viewer = visit(tv.draw(digits))
    before = viewer.ids(), viewer.camera()
    viewer.fill("search", "x21").press("next").press("next").fill("search", "")
    assert (viewer.ids(), viewer.camera()) == before
    assert viewer.fill("search", "x21").keys("Escape").ids() == before[0]


def test_back_takes_the_selection_with_the_address(visit, iris):
    viewer = visit(tv.draw(iris[0])).go("#leaf=4", 4).go("#node=2", 2)
    for address, selector in ("#leaf=4", '[data-node="4"][aria-selected=true]'), (".html", ""):
        viewer.page.evaluate("history.back()")
        viewer.page.wait_for_selector(selector or "[role=tree]:not([aria-activedescendant])")
        assert viewer.page.evaluate("location.href").endswith(address)
    viewer.go("#leaf=4", 4).page.evaluate("location.hash = 'node=99'")
    viewer.page.wait_for_function("location.hash === '#leaf=4'")


def test_a_late_write_leaves_a_new_address_alone(visit, iris):
    viewer = visit(tv.draw(iris[0]))
    viewer.page.evaluate("() => { window.setTimeout = (write) => (window.late = write) && 0 }")
    viewer.keys("ArrowDown")
    assert viewer.page.evaluate("(location.hash = 'node=2', late(), location.hash)") == "#node=2"


def test_keys_work_at_once_and_escape_closes_the_panel(visit, iris):
    viewer = visit(tv.draw(iris[0]))
    assert viewer.keys("ArrowDown", "ArrowDown").selected() == [1]
    viewer.part("copy-rule").focus()
    assert not viewer.keys("Escape").part("panel").is_visible()


def test_in_a_report_the_arrows_are_the_pages_until_the_viewer_has_the_focus(visit, iris):
    viewer = visit(tv.report(iris[0]))
    assert viewer.keys("ArrowDown").selected() == []
    assert viewer.press("fit").keys("ArrowDown").selected() == [0]


def test_a_page_holds_every_tree_of_a_booster(visit, monkeypatch):
    """A tenth of the usual 300 trees, in a tenth of the room, on all the 100,000 rows."""
    import xgboost

    from treeviz.outputs.html import pages

    random = np.random.default_rng(0)
    X = random.normal(size=(100_000, 3))
    y = X[:, 0] * X[:, 1] + random.normal(size=len(X))
    model = xgboost.XGBRegressor(n_estimators=30, n_jobs=1).fit(X, y)
    budget = pages.FILE._replace(members=pages.FILE.members // 10)
    budget = budget._replace(other_nodes=budget.other_nodes // 10)
    assert len(pages.members_of(tv.draw(model).subject, budget)) == 30
    viewer = visit(tv.draw(model, X, y)).pick("trees", 29)
    leaves = model.apply(X)[:, 29]
    leaf = int(leaves[0])
    figures = viewer.go(f"#tree=29&leaf={leaf}", leaf).statistics()
    assert figures["Rows in the data"] == f"{(leaves == leaf).sum():,}"


def test_in_a_notebook_every_leaf_link_of_a_report_leads_to_its_leaf(visit):
    random = np.random.default_rng(0)
    X = random.normal(size=(9000, 2))
    model = DecisionTreeRegressor(max_leaf_nodes=2500).fit(X, X[:, 0] + random.normal(size=9000))
    output = tv.report(model)._repr_html_()
    [viewer] = frames_of(visit("<!doctype html><meta charset=utf-8>" + output, wait=False))
    links = viewer.frame.locator("a[href^='#leaf=']")
    assert links.count() == 1000
    for at in range(999, 0, -200):
        links.nth(at).dispatch_event("click")
        assert viewer.settled().selected() == [int(links.nth(at).get_attribute("href")[6:])]


def test_a_small_branch_of_a_huge_tree_folds_to_its_question_on_a_stack(visit):
    X = np.arange(2048.0)[:, np.newaxis]
    viewer = visit(tv.draw(DecisionTreeRegressor().fit(X, X[:, 0])), "#node=4092")
    viewer.go("#node=4092", 4092).click(4092, ".handle")
    body = viewer.node(4092).locator(".body")
    assert (body.text_content(), body.locator("rect").count()) == ("x02 rows", 3)


def cells(viewer: Viewer, node):
    return viewer.node(node).locator(".body text").all_text_contents()


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_table_of_rates_folds_and_its_rows_have_the_datas_figures(visit, iris, language):
    model, X, y = iris
    viewer = visit(tv.draw(model, X, y, style="table", event="virginica", language=language))
    reached = pd.DataFrame(model.decision_path(X).toarray() > 0)

    def assert_rows(nodes):
        for node in nodes:
            rate, _, rows, *_ = cells(viewer, node)
            own = y[reached[node]] == "virginica"
            assert (rate, rows) == (f"{own.mean():.1%}", str(len(own)))
        assert len({viewer.node(n).locator(".body").bounding_box()["x"] // 2 for n in nodes}) == 1

    assert_rows(leaves_of(model))
    assert {"en": "Rate", "zh": "发生率"}[language] in viewer.part("labels").text_content()
    assert viewer.click(3, ".handle").ids() == [0, 1, 2, 3, 6, 7, 8]
    assert_rows([1, 3, 7, 8])
    assert {"en": ">Lift<", "zh": ">提升度<"}[language] in viewer.saved("svg").decode()


def test_a_tables_labels_stay_in_sight(visit, digits):
    viewer = visit(tv.draw(digits, style="table", max_leaves=None)).keys("End")
    assert viewer.is_on_top(leaves_of(digits)[-1])
    assert viewer.sees(viewer.part("labels").get_by_text("Prediction"))
    assert not viewer.overlaps()


def test_a_phone_shows_the_chosen_row_though_its_condition_is_far_off(visit, iris):
    viewer = visit(tv.draw(iris[0], style="table"), size=PHONE).go("#leaf=1", 1)
    assert viewer.sees(viewer.node(1).locator(".body").get_by_text("setosa"))
