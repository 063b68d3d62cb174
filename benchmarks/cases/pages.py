"""Writing web pages, and using them in headless Chromium."""

import shutil
import tempfile
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv
from benchmarks.harness import Case, Process
from tests.web.browsing import Viewer, chromium


def noise(n_rows):
    random = np.random.default_rng(0)
    X = random.normal(size=(n_rows, 8))
    return X, 3 * X[:, 0] + random.normal(size=n_rows)


def tree_of(n_leaves):
    """No two of its thresholds or predictions are alike, which makes the largest page."""
    model = DecisionTreeRegressor(max_leaf_nodes=n_leaves, max_features=2, random_state=0)
    return tv.load(model.fit(*noise(max(2 * n_leaves, 5000))))


def megabytes(path):
    return f"{path.stat().st_size / 1e6:.2f} MB"


def cases():
    with tempfile.TemporaryDirectory() as folder:
        page, model, small = Path(folder, "page.html"), Path(folder, "model.json"), tree_of(64)
        yield Case(
            "Notebook output, 127 nodes",
            lambda: tv.draw(small)._repr_mimebundle_(),
            note=lambda: f"{len(str(tv.draw(small)._repr_mimebundle_())) / 1e6:.2f} MB",
        )
        small.save(model)
        command = Process("-m", "treeviz", "render", model, "-o", page)
        yield Case("Whole command, 127 nodes to a page", command)
        large = tree_of(5000)
        yield Case(
            "Page, 9,999 nodes",
            lambda: tv.draw(large).to_html(),
            "its whole SVG",
            lambda: tv.draw(large, max_leaves=None).to_svg(),
            target=1 / 1.2,
        )
        for n_rows in 5000, 1_000_000:
            yield Case(
                f"Report, 127 nodes, {n_rows:,} rows",
                partial(lambda X, y: tv.report(small, X, y).save(page), *noise(n_rows)),
                note=partial(megabytes, page),
            )
        for n_leaves in 5000, 50_000:
            tree_of(n_leaves).save(model)
            yield Case(
                f"Whole command, {2 * n_leaves - 1:,} nodes to a page",
                command,
                note=partial(megabytes, page),
            )
        with chromium(shutil.which("chromium")) as browser:
            yield from in_browser(Viewer(browser.new_page()), page.as_uri())


def in_browser(viewer, address):
    """Each time includes Playwright's own."""

    def open_page():
        viewer.page.goto("about:blank")
        viewer.page.goto(address)
        viewer.settled()

    def toggle():
        viewer.node(0).locator(".handle").dispatch_event("click")
        viewer.settled()

    def open_all():
        open_page()
        viewer.fill("depth", viewer.part("depth").get_attribute("max"))

    features, ids = cycle(range(8)), cycle(range(1000, 99_999, 3001))
    yield Case("Open the page of 99,999 nodes, until it is usable", open_page)
    yield Case("Fold or unfold a card", toggle)
    yield Case("Search for a feature", lambda: viewer.fill("search", f"x{next(features)}"))
    yield Case("Search for a node's id", lambda: viewer.fill("search", next(ids)))
    yield Case("Open the page, and unfold all 99,999 nodes", open_all)
