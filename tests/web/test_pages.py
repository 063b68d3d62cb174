"""The file itself, templates, fragments and notebooks."""

import base64
import json
import re
import subprocess
import sys
import zlib

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbclient import NotebookClient
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv
from tests.models import scikit
from tests.web.browsing import Viewer

ODD = ["</script><b id=x>", "\"q\" 'a' &amp; &3;", "</noscript><!--", "{{ 7*7 }} $x$ ]]>"]
ODD_TREE = {ODD[0]: {ODD[1]: ODD[2], "b": ODD[3]}}


def readable(html):
    """A page with all that is packed in it laid open."""
    contents = json.loads(re.search(r'data-part="contents">(.*?)</script>', html)[1])
    packed = [each for one in contents["members"] for each in [one["outline"], *one["chunks"]]]
    opened = [zlib.decompress(base64.b64decode(each)) for each in packed]
    opened += map(base64.b64decode, re.findall(r"svg\+xml;base64,([^\"]+)", html))
    return html + b"".join(opened).decode()


def frames_of(viewer):
    return [Viewer(viewer.page, frame).settled() for frame in viewer.page.main_frame.child_frames]


@pytest.mark.parametrize("make", [tv.draw, tv.report])
def test_markup_in_names_stays_text(visit, make):
    made = make(ODD_TREE, title=ODD[0] + "</title>")
    viewer = visit(made)
    assert viewer.page.title() == ODD[0] + "</title>"
    for own in viewer, *frames_of(visit(made.to_html(fragment=True), wait=False)):
        own.fill("search", "&3;")
        assert own.part("rule").inner_text() == f"{ODD[0]} = {ODD[1]}"
        assert own.part("node-title").inner_text() == ODD[2]
        assert own.labels() == [ODD[0], f"{ODD[1]}, {ODD[2]}", f"b, {ODD[3]}"]
        assert not own.frame.locator("b, #x").count()


def test_half_a_character_can_be_saved(visit):
    picture = tv.draw({"a\ud800": {"b\0": "c\udfff", "d": "e"}}, title="\ud800")
    assert len(visit(picture.to_bytes("html").decode()).ids()) == 3


def test_without_scripts_the_still_picture_shows(visit, iris):
    page = visit(tv.draw(iris[0]), wait=False, java_script_enabled=False).page
    assert page.get_by_role("img").get_by_text("petal width (cm)").first.is_visible()
    assert not page.get_by_role("searchbox").is_visible()


def test_another_style_is_kept_and_is_still(iris):
    picture = tv.draw(iris[0], style="classic")
    assert picture.to_svg() in picture.to_html()
    assert "<script" not in picture.to_html()
    assert set(picture._repr_mimebundle_()) == {"image/svg+xml", "image/png"}


def test_the_same_bytes_in_every_process():
    script = (
        "import hashlib, numpy, treeviz as tv; X = numpy.arange(60).reshape(20, 3) % 7;"
        "model = {'x0': {'<= 2': '是', '> 2': {'x1': {'<= 4': 'b', '> 4': 'c'}}}};"
        "y = ['是', 'b', 'c', 'b'] * 5; X = [dict(x0=a, x1=b) for a, b, _ in X.tolist()];"
        "pages = tv.draw(model, X, y, row=9).to_html() + tv.report(model, X, y).to_html();"
        "assert '<meta charset=\"utf-8\">' in pages[:99];"
        "print(hashlib.sha256(pages.encode()).hexdigest())"
    )
    command = [sys.executable, "-c", script]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    first, second = (run.communicate()[0] for run in runs)
    assert len(first.strip()) == 64
    assert first == second


@pytest.mark.parametrize("make", [tv.draw, tv.report])
def test_no_row_is_in_a_page(make):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.uniform(100, 999, (401, 2)), columns=["a", "b"])
    y = X.a + random.uniform(0, 99, 401)
    model = DecisionTreeRegressor(max_depth=3, min_samples_leaf=20).fit(X, y)
    page = readable(make(model, X.assign(name="Ada Lovelace"), y).to_html())
    assert "401 rows" in page
    assert "Lovelace" not in page
    values = [*X.a, *X.b, *y]
    assert not [value for value in values if f"{value:.9f}"[:9] in page]


def test_a_large_ensemble_says_which_members_it_holds(iris):
    _, X, y = iris
    forest = RandomForestClassifier(40, max_depth=1, random_state=0).fit(X, y)
    assert len(re.findall(r'<option value="\d', tv.draw(forest).to_html())) == 40
    assert "holds trees 0–8, 33 of 40." in tv.draw(forest, X, y, tree=33)._repr_html_()
    assert "holds trees 0–9 of 40." in tv.draw(forest)._repr_html_()


def test_a_template_can_extend_the_page(visit, iris, tmp_path):
    (tmp_path / "note.txt").write_text("for the board")
    (tmp_path / "tree.html.j2").write_text(
        '{% extends "tree.html.j2" %}'
        '{% block footer %}<footer>{{ viewer.title }} {% include "note.txt" %}</footer>'
        "{% endblock %}"
    )
    viewer = visit(tv.draw(iris[0], title="<i>").to_html(template=tmp_path / "tree.html.j2"))
    assert viewer.page.inner_text("footer") == "<i> for the board"
    assert viewer.click(0, ".handle").ids() == [0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "there is no file"),
        (b"\n{% if %}", "line 2"),
        (b"{{ nothing }}", "'nothing' is undefined"),
        (b'{% extends "none.j2" %}', "none.j2"),
        (b"\xff", "utf-8"),
    ],
)
def test_a_bad_template_is_named(iris, tmp_path, content, message):
    if content:
        (tmp_path / "own.j2").write_bytes(content)
    with pytest.raises(tv.OptionError, match=message):
        tv.draw(iris[0]).to_html(template=tmp_path / "own.j2")


def test_fragments_share_a_page_and_nothing_else(visit, iris):
    fragment = tv.draw(iris[0]).to_html(fragment=True)
    assert "\n" not in fragment  # so that Markdown leaves it alone
    host = f"<!doctype html><style>svg, button {{ display: none }}</style>{fragment * 2}"
    first, second = frames_of(visit(host, wait=False))
    assert first.click(2, ".handle").ids() == [0, 1, 2]
    assert len(second.ids()) == 9
    assert first.copied("copy-rule") == "petal width (cm) > 0.8  [or missing: petal width (cm)]"
    assert first.saved("svg").startswith(b"<svg")
    before = first.camera()
    first.part("stage").hover()
    first.page.mouse.wheel(0, 200)
    first.page.wait_for_function("scrollY > 0")
    assert first.camera() == before


def test_a_notebook_gets_the_viewer_and_the_picture(visit, tmp_path):
    cell = "import treeviz as tv\ntv.draw({'纹理': {'清晰': '好', '模糊': '坏'}})"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell)])
    client = NotebookClient(
        notebook, kernel_name="python3", resources={"metadata": {"path": tmp_path}}
    )
    [output] = client.execute().cells[0].outputs
    assert set(output.data) == {"text/html", "image/svg+xml", "text/plain"}
    assert "纹理" in output.data["image/svg+xml"]
    assert len(json.dumps(output.data)) < 250_000

    host = visit("<!doctype html><meta charset=utf-8>" + output.data["text/html"], wait=False)
    assert frames_of(host)[0].labels() == ["纹理", "清晰, 好", "模糊, 坏"]
    assert not host.page.locator("img").is_visible()
    host.page.evaluate("document.querySelector('iframe').remove()")  # as a sanitiser does
    assert host.page.locator("img").is_visible()
    assert host.page.evaluate("document.querySelector('img').naturalWidth") > 100


def test_a_notebook_holds_the_top_of_a_huge_tree_and_says_so(visit):
    X = np.arange(4096.0)[:, np.newaxis]
    output = tv.draw(DecisionTreeRegressor().fit(X, X[:, 0]))._repr_html_()
    [viewer] = frames_of(visit("<!doctype html><meta charset=utf-8>" + output, wait=False))
    assert "holds the largest 1,999 nodes" in viewer.part("lines").inner_text()
    viewer.fill("depth", 10).part("stage").focus()
    assert viewer.keys("End").part("stub").is_visible()


@pytest.mark.parametrize("name", scikit.cases(list(scikit.RECIPES)[::9]))
def test_models_of_the_catalogue_pack_in_every_theme(visit, name):
    """Light and dark must give the same marks, or one copy cannot serve both."""
    model, X, y, *_ = scikit.fitted(name)
    picture = tv.draw(model, X, y, row=3, show="all", theme="print")
    assert visit(picture).press("theme").ids()[0] == picture.subject.tree.ids[0]
