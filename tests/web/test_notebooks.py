"""Every result in a notebook: in its theme, and after nbconvert's export."""

import io

import nbformat
import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter
from nbconvert import HTMLExporter
from PIL import Image
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv
from tests.web.browsing import numbers_in

OUTPUT = ".jp-OutputArea-output"
STILLS = "classic", "sized", "explanation", "drift", "comparison"
FRAMED = "picture", "report", "lesson"


@pytest.fixture(scope="module")
def results(iris):
    model, X, y = iris
    X = X.rename(columns={"petal width (cm)": "<b>width #ffffff"})
    model, small = (DecisionTreeClassifier(max_depth=n, random_state=0).fit(X, y) for n in (3, 1))
    own = tv.TreeClassifier("cart", max_depth=3).fit(X[::2], y[::2]).prune(X[1:99:2], y[1:99:2])
    return {
        "picture": tv.draw(model, X, y),
        "classic": tv.draw(model, style="classic"),
        "sized": tv.draw(model, size="column"),
        "report": tv.report(model, X, y),
        "rules": tv.rules(model),
        "explanation": tv.explain(model, X[140:141]),
        "contributions": tv.contributions(model, X[140:143]),
        "drift": tv.drift(model, (X[::2], y[::2]), (X[1::2], y[1::2])),
        "comparison": tv.compare(model, small, X, y),
        "working": own.working(X[::2], y[::2]),
        "lesson": own.lesson(X[::2], y[::2], with_rows=True),
    }


def notebook_of(results):
    """With the outputs that IPython's kernel would store."""
    cells = []
    for name, result in results.items():
        output = nbformat.v4.new_output("display_data", DisplayFormatter().format(result)[0])
        cells.append(nbformat.v4.new_code_cell(name, outputs=[output]))
    return nbformat.v4.new_notebook(cells=cells)


@pytest.fixture(scope="module")
def notebook(results):
    return notebook_of(results)


def exported(notebook, **settings):
    html, _ = HTMLExporter(**settings).from_notebook_node(notebook)
    head, body = html.split("</head>", 1)  # whose scripts come from the network
    pieces = head.split("<script")
    return "".join([pieces[0], *(own.partition("</script>")[2] for own in pieces[1:]), body])


def is_dark(locator):
    """A frame by its text, as it may not be painted yet, and a picture by its commonest grey."""
    if frame := locator.element_handle().content_frame():
        return min(numbers_in(frame.evaluate("getComputedStyle(document.body).color"))) > 200
    pixels = np.asarray(Image.open(io.BytesIO(locator.screenshot())).convert("L"))
    return np.bincount(pixels[4:-4, 4:-4].ravel()).argmax() < 100


def test_a_sanitised_export_shows_each_result_and_no_source(visit, results, notebook):
    page = visit(exported(notebook, sanitize_html=True), size=(1100, 800), wait=False).page
    outputs = dict(zip(results, page.locator(OUTPUT).all(), strict=True))
    shown = {name: output.inner_text().strip() for name, output in outputs.items()}
    for name in STILLS:
        box, scene = outputs[name].locator("img").bounding_box(), results[name].scene
        assert box["width"] / box["height"] == pytest.approx(scene.width / scene.height, 0.01)
        assert not shown[name] and 300 < box["width"] <= outputs[name].bounding_box()["width"]
    for name in results.keys() - {*STILLS, "report"}:
        assert shown[name].split() == str(results[name]).split(), name
    assert "Accuracy: 97.3%" in shown["report"]
    assert shown["report"].splitlines()[-9:] == shown["picture"].splitlines()[-9:]
    assert "<b>width #ffffff" in shown["rules"]


@pytest.mark.parametrize(("theme", "system"), [("dark", "light"), ("light", "dark")])
def test_frames_take_the_exports_theme_and_no_text_shows_twice(visit, notebook, theme, system):
    page = visit(exported(notebook, theme=theme), wait=False, color_scheme=system).page
    assert not page.locator(f"{OUTPUT} pre:visible").count()
    assert len(page.main_frame.child_frames) == len(FRAMED)
    for frame in page.main_frame.child_frames:
        frame.wait_for_selector(f":root[data-theme={theme}]")
    assert {is_dark(each) for each in page.locator("iframe").all()} == {theme == "dark"}


def test_every_result_follows_a_change_of_theme(visit, notebook, results):
    page = visit(exported(notebook), wait=False).page
    pictures = page.locator(f"{OUTPUT} :is(img, iframe):visible").all()
    assert [is_dark(each) for each in pictures] == [False] * len(STILLS + FRAMED)
    page.evaluate("document.body.hidden = true, document.body.offsetWidth")  # as JupyterLab does
    page.evaluate(
        "document.body.style.cssText = 'color-scheme: dark; --jp-content-font-color1: #eee'"
    )
    page.evaluate("document.body.offsetWidth, document.body.hidden = false")
    for frame in page.main_frame.child_frames:
        frame.wait_for_selector(":root[data-theme=dark]")
    assert [is_dark(each) for each in pictures] == [True] * len(STILLS + FRAMED)
    viewer, _, lesson = page.main_frame.child_frames
    assert viewer.locator("[role=treeitem] text[fill='#f0f3f7']").count()
    assert "<b>width #ffffff" in lesson.locator("table").inner_text()
    assert "light-dark" not in lesson.locator("main").text_content()
    page.evaluate("document.body.style.cssText = ''")
    viewer.wait_for_selector(":root[data-theme=light]")


def test_a_chosen_theme_stays(visit, iris):
    chosen = {style: tv.draw(iris[0], style=style, theme="light") for style in ("cards", "table")}
    page = visit(exported(notebook_of(chosen), theme="dark"), wait=False, color_scheme="dark").page
    pictures = page.locator(f"{OUTPUT} :is(img, iframe):visible").all()
    assert [is_dark(each) for each in pictures] == [False, False]
