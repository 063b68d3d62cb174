"""Every control of the viewer."""

import io
import math

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv
from tests.model.samples import random_tree


def top_middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"]


def test_a_click_folds_and_unfolds_and_the_card_stays_put(visit, digits):
    viewer = visit(tv.draw(digits))
    node, before = digits.tree_.children_left[0], viewer.ids()
    place = top_middle(viewer.node(node).locator(".body"))
    viewer.click(node, ".handle")
    assert viewer.node(node).get_attribute("aria-expanded") == "false"
    assert digits.tree_.children_left[node] not in viewer.ids()
    assert top_middle(viewer.node(node).locator(".body")) == pytest.approx(place, abs=1)
    assert viewer.click(node).press("fit").ids() == before


def test_a_click_on_a_condition_selects_without_folding(visit, iris):
    viewer = visit(tv.draw(iris[0])).click(2, ".pill")
    assert viewer.ids("[aria-expanded=true][aria-selected=true]") == [2]
    assert not viewer.press("close").part("panel").is_visible()


def test_pan_zoom_fit_and_minimap(visit, iris):
    viewer = visit(tv.draw(iris[0]))
    mouse, start, everything = viewer.page.mouse, viewer.camera(), viewer.ids()
    assert not viewer.part("minimap").is_visible()
    x, y = top_middle(viewer.node(0).locator(".body"))
    mouse.move(x, y + 9)
    mouse.down()
    mouse.move(x + 70, y + 39, steps=3)
    mouse.up()
    assert viewer.camera() == pytest.approx([start[0] + 70, start[1] + 30, start[2]], abs=0.1)
    assert (viewer.ids(), viewer.selected()) == (everything, [])  # a drag is no click

    mouse.move(x + 70, y + 30)
    mouse.wheel(0, -100)
    viewer.page.wait_for_selector(f'[data-part=world]:not([transform*="({start[2]})"])')
    assert viewer.camera()[2] > start[2]
    assert top_middle(viewer.node(0).locator(".body")) == pytest.approx((x + 70, y + 30), abs=1)
    assert viewer.press("fit").camera() == start
    assert viewer.press("zoom-out").camera()[2] < start[2]
    for _ in range(5):
        viewer.press("zoom-in")
    assert not viewer.sees(viewer.node(0))
    viewer.part("overview").click(position={"x": 70, "y": 2})
    assert viewer.sees(viewer.node(0).locator(".body"))


def test_touch_taps_drags_and_pinches_in_a_narrow_window(visit, iris):
    viewer = visit(tv.draw(iris[0]), size=(360, 700), has_touch=True, is_mobile=True)
    screen = viewer.page.context.new_cdp_session(viewer.page)

    def swipe(*moments):
        for kind, points in zip(["Start", "Move", "End"], [*moments, []], strict=True):
            touches = [{"x": x, "y": y, "id": at} for at, (x, y) in enumerate(points)]
            screen.send(
                "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": touches}
            )

    viewer.node(2).locator(".handle").tap()
    assert viewer.settled().ids("[aria-expanded=false]") == [2]
    assert viewer.sees(viewer.node(2).locator(".body"))
    assert viewer.page.evaluate("document.documentElement.scrollWidth") == 360
    x, y, scale = viewer.camera()
    swipe([(40, 250)], [(80, 290)])
    assert viewer.camera() == pytest.approx([x + 40, y + 40, scale])
    swipe([(150, 300), (210, 300)], [(120, 300), (240, 300)])
    assert viewer.camera()[2] == pytest.approx(2 * scale)


def test_search_visits_each_match(visit, digits):
    viewer, tree = visit(tv.draw(digits)), digits.tree_
    is_seven = (tree.children_left < 0) & (tree.value[:, 0].argmax(axis=1) == 7)
    for query, expected in [
        ("X2", np.flatnonzero(tree.feature == 2)),  # not x20 to x29, as the whole name exists
        ("x21", np.flatnonzero(tree.feature == 21)),
        ("7", {7, *np.flatnonzero(is_seven)}),
        ("#301", [301]),
    ]:
        viewer.fill("search", query)
        assert viewer.part("count").inner_text() == f"1 of {len(expected)}"
        visited = []
        for _ in expected:
            visited += viewer.selected()
            assert viewer.sees(viewer.node(visited[-1]).locator(".body"))
            viewer.keys("Enter")
        assert sorted(visited) == sorted(expected)
    first = viewer.fill("search", "x21").selected()
    assert viewer.press("next").selected() != first
    assert viewer.press("previous").selected() == first
    assert viewer.fill("search", "nothing").part("count").inner_text() == "No match"


def test_search_finds_a_category_that_a_bundle_hides_and_then_puts_things_back(visit):
    viewer = visit(tv.draw({"城市": {f"区{at}号": at % 2 for at in range(200)}}))
    before = viewer.ids()
    viewer.fill("search", "区150")
    assert viewer.part("rule").inner_text() == "城市 = 区150号"
    assert viewer.fill("search", "").ids() == before


@pytest.mark.parametrize("seed", [0, 3])
def test_the_panels_rule_is_the_exported_one(visit, seed):
    tree = random_tree(seed)
    viewer = visit(tv.draw(tree))
    rules = [rule for rule in tv.rules(tree) if tree.shape.is_leaf[rule.position]]
    for rule in rules[:: len(rules) // 5 + 1]:
        assert viewer.fill("search", f"#{rule.node}").copied("copy-rule") == rule.full_text


def test_a_branchs_rule_starts_at_the_true_root(visit, iris):
    rule = next(rule for rule in tv.rules(iris[0]) if rule.node == 4)
    assert visit(tv.draw(iris[0], root=3), "#leaf=4").copied("copy-rule") == rule.full_text


def test_the_panel_has_the_models_figures_and_the_datas(visit, iris):
    model, X, y = iris
    viewer, tree = visit(tv.draw(model, X[::2], y[::2]), "#node=3"), model.tree_
    figures, reaching = viewer.statistics(), model.decision_path(X[::2]).toarray()[:, 3] > 0
    assert figures["Rows"] == str(tree.n_node_samples[3])
    assert float(figures["Gini"]) == pytest.approx(tree.impurity[3], rel=1e-3)
    assert figures["Rows in the data"] == str(reaching.sum())
    in_data = y[::2][reaching].value_counts()
    assert viewer.table(".panel") == [
        ["Class", "Rows", "Share", "In the data"],
        ["versicolor", "49", "91%", str(in_data["versicolor"])],
        ["virginica", "5", "9%", str(in_data["virginica"])],
    ]


def test_a_link_points_to_a_node(visit, digits):
    leaf = int(np.flatnonzero(digits.tree_.children_left < 0)[100])
    viewer = visit(tv.draw(digits), f"#node={leaf}")
    assert viewer.selected() == [leaf]
    assert viewer.copied("copy-link").endswith(f".html#leaf={leaf}")
    viewer.fill("search", "#0").page.wait_for_url("**#node=0")
    viewer.page.evaluate("location.hash = 'node=99999'")
    viewer.page.get_by_text("This page does not hold node 99999.").wait_for()


def test_a_link_tells_a_leaf_from_a_split_with_its_number(visit, iris):
    import lightgbm

    model = lightgbm.LGBMRegressor(n_estimators=1, num_leaves=4, n_jobs=1, verbose=-1)
    page = tv.draw(model.fit(iris[1].to_numpy()[:, 1:], iris[1].iloc[:, 0])).to_html()
    assert visit(page, "#leaf=1").part("node").inner_text() == "Leaf 1"
    assert visit(page, "#node=1").part("node").inner_text() == "Node 1"


def test_each_followed_row_can_be_picked(visit, iris):
    model, X, _ = iris
    rows = X.iloc[[0, 70, 140]]
    viewer = visit(tv.draw(model, row=rows))
    for at, path in enumerate(model.decision_path(rows).toarray()):
        viewer.part("rows").select_option(index=at + 1)
        assert viewer.settled().ids(".on-path") == np.flatnonzero(path).tolist()


def test_an_ensembles_trees_can_be_picked_and_linked(visit, iris):
    model = GradientBoostingClassifier(n_estimators=2, random_state=0).fit(*iris[1:])
    viewer = visit(tv.draw(model, tree=(1, "setosa")))
    assert viewer.part("trees").input_value() == "3"
    assert not viewer.part("note").count()
    viewer.part("trees").select_option(label="Tree 5, round 1, class virginica")
    assert len(viewer.settled().press("fit").ids()) == model.estimators_[1, 2].tree_.node_count
    assert "class virginica" in viewer.part("lines").inner_text()
    viewer = visit(tv.draw(model), "#tree=4&node=2")
    viewer.part("panel").wait_for()
    assert viewer.statistics()["Rows"] == str(model.estimators_[1, 1].tree_.n_node_samples[2])


def test_the_keys_of_an_aria_tree(visit, iris):
    viewer = visit(tv.draw(iris[0]))
    viewer.part("stage").focus()
    for key, node in [
        ("ArrowDown", 0), ("ArrowDown", 1), ("ArrowDown", 2), ("ArrowRight", 3), ("End", 8),
        ("ArrowUp", 7), ("ArrowLeft", 6), ("ArrowLeft", 6), ("End", 6), ("Home", 0),
    ]:  # fmt: skip
        assert viewer.keys(key).selected() == [node]
    assert viewer.ids("[aria-expanded=false]") == [6]
    assert viewer.keys("Enter").ids() == [0]
    assert viewer.keys("Space", "End", "ArrowRight").press("fit").ids() == list(range(9))
    viewer.part("stage").focus()
    current = viewer.page.locator("#" + viewer.part("stage").get_attribute("aria-activedescendant"))
    place = [current.get_attribute(f"aria-{name}") for name in ("level", "posinset", "setsize")]
    assert place == ["3", "2", "2"]
    fitted = viewer.camera()
    assert viewer.keys("+", "+", "-").camera()[2] > fitted[2]
    assert viewer.keys("0").camera() == fitted
    assert viewer.keys("Escape").selected() == []
    assert viewer.keys("/", "5").selected() == [5]


def test_a_screen_reader_gets_each_cards_words_without_its_ticks(visit, iris):
    page = visit(tv.draw(*iris, max_depth=2)).page
    nodes = page.context.new_cdp_session(page).send("Accessibility.getFullAXTree")["nodes"]
    items = [node["name"]["value"] for node in nodes if node["role"]["value"] == "treeitem"]
    assert items[:3] == [
        "petal width (cm) 150 rows",
        "≤ 0.8 setosa 100% of 50 rows",
        "> 0.8 petal width (cm) 100 rows",
    ]


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 380)])
def test_axe_finds_nothing_serious(visit, audit, iris, scheme, width):
    model = GradientBoostingClassifier(n_estimators=1).fit(*iris[1:])
    viewer = visit(tv.draw(model, *iris[1:], row=3), size=(width, 800), color_scheme=scheme)
    assert audit(viewer.fill("search", "petal").page) == []


def corner(png):
    return Image.open(io.BytesIO(png)).convert("RGB").getpixel((2, 2))


def test_the_theme_is_the_systems_unless_one_is_chosen(visit, iris):
    viewer = visit(tv.draw(iris[0]), color_scheme="dark")
    assert max(corner(viewer.page.screenshot())) < 40
    assert min(corner(viewer.press("theme").page.screenshot())) == 255
    viewer = visit(tv.draw(iris[0], theme="light"), color_scheme="dark")
    assert min(corner(viewer.page.screenshot())) == 255


def test_the_png_is_the_whole_picture_at_twice_the_size(visit, iris):
    picture = tv.draw(iris[0], title="A title")
    viewer = visit(picture).press("zoom-in").press("zoom-in")
    image, svg = Image.open(io.BytesIO(viewer.saved("png"))), viewer.saved("svg").decode()
    assert f'viewBox="0 0 {image.width // 2} {image.height // 2}"' in svg
    assert ">A title<" in svg
    assert "@font-face" in svg
    assert np.asarray(image.convert("L"))[image.height // 2 :].min() < 80  # the leaves' text


def test_printing_clips_nothing(visit, digits):
    viewer = visit(tv.draw(digits, max_leaves=40), color_scheme="dark").press("zoom-in")
    [sheet] = PdfReader(io.BytesIO(viewer.page.pdf(format="A4"))).pages
    printed = "".join(sheet.extract_text().split())
    assert printed.count("moreleaves") == tv.draw(digits, max_leaves=40).to_svg().count(
        "more leaves"
    )
    assert "Depth" not in printed


def test_a_large_tree_mounts_only_what_is_in_sight(visit):
    X = np.arange(2048.0)[:, np.newaxis]
    viewer = visit(tv.draw(DecisionTreeRegressor().fit(X, X[:, 0])))
    viewer.fill("depth", 11)
    assert viewer.part("sketch").is_visible()
    assert viewer.ids() == [0]
    viewer.press("save-png").page.get_by_text("Too large for a PNG").wait_for()
    viewer.fill("search", "#4094")
    assert viewer.part("rule").inner_text() == "x0 > 2046.5"
    assert 4094 in viewer.ids()
    assert len(viewer.ids()) < 10 * math.log2(4095)
    assert not viewer.part("sketch").is_visible()


def test_a_lone_leaf_and_a_very_deep_tree(visit):
    assert visit(tv.draw({"only": {"way": "yes"}}, root=1)).labels() == ["yes"]
    chain = "end"
    for at in range(1500):
        chain = {f"q{at % 7}": {"<= 1": "stop", "> 1": chain}}
    viewer = visit(tv.draw(chain)).fill("search", "end")
    assert viewer.statistics()["Depth"] == "1,500"
