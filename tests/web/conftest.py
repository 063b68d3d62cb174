from itertools import count
from pathlib import Path

import pytest
from sklearn.datasets import load_digits, load_iris
from sklearn.tree import DecisionTreeClassifier

from tests.web.browsing import Viewer, chromium

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"


@pytest.fixture(scope="module")
def browser(program):
    """Not for the session: while Playwright runs, its thread can start no other event loop."""
    with chromium(program("chromium")) as browser:
        yield browser


@pytest.fixture
def visit(browser, tmp_path):
    """Opens HTML from a file. Any console message, script error or request fails the test."""
    contexts, faults, names = {}, [], count()

    def visit(html, hash="", size=(1280, 800), wait=True, **settings):
        path = tmp_path / f"{next(names)}.html"
        path.write_text(html if isinstance(html, str) else html.to_html(), "utf-8")
        key = repr(settings)
        if key not in contexts:
            contexts[key] = browser.new_context(offline=True, **settings)
        page = contexts[key].new_page()
        page.set_viewport_size({"width": size[0], "height": size[1]})
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("popup", faults.append)
        own = (path.as_uri(), "data:", "blob:")
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.goto(path.as_uri() + hash)
        return Viewer(page).settled() if wait else Viewer(page)

    yield visit
    for context in contexts.values():
        context.close()
    assert not faults


@pytest.fixture(scope="session")
def audit():
    """Gives axe-core's serious and critical findings."""
    if not AXE.exists():
        pytest.skip("axe-core is not installed; run npm install")

    def audit(page):
        page.evaluate(AXE.read_text("utf-8"))
        found = page.evaluate("axe.run({preload: false})")["violations"]
        return [
            (each["id"], each["nodes"][0]["html"], each["nodes"][0]["failureSummary"])
            for each in found
            if each["impact"] in ("serious", "critical")
        ]

    return audit


@pytest.fixture(scope="session")
def iris():
    X, codes = load_iris(return_X_y=True, as_frame=True)
    y = codes.map(dict(enumerate(["setosa", "versicolor", "virginica"]))).rename("species")
    return DecisionTreeClassifier(max_depth=3, random_state=0).fit(X, y), X, y


@pytest.fixture(scope="session")
def digits():
    return DecisionTreeClassifier(random_state=0).fit(*load_digits(return_X_y=True))
