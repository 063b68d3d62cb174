"""Driving a page in a headless browser, as a reader would."""

import re
from contextlib import contextmanager
from itertools import combinations

from playwright.sync_api import sync_playwright

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium(path):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield browser
        browser.close()


class Viewer:
    """The viewer in a page or a frame. Each action waits until the viewer has done its work."""

    def __init__(self, page, frame=None):
        self.page, self.frame = page, frame or page.main_frame

    def part(self, name):
        return self.frame.locator(f"[data-part={name}]")

    def node(self, node_id):
        return self.frame.locator(f'[data-node="{node_id}"]')

    def settled(self):
        self.frame.wait_for_function(
            "() => document.querySelector('[role=tree]')?.ariaBusy === 'false'"
        )
        return self

    def press(self, name):
        self.part(name).click()
        return self.settled()

    def fill(self, name, text):
        self.part(name).fill(str(text))
        return self.settled()

    def click(self, node_id, what=".body"):
        self.node(node_id).locator(what).click()
        return self.settled()

    def pick(self, name, index):
        self.part(name).select_option(index=index)
        return self.settled()

    def go(self, hash, node_id):
        self.frame.evaluate("hash => location.hash = hash", hash)
        self.frame.wait_for_selector(f'[data-node="{node_id}"][aria-selected=true]')
        return self.settled()

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settled()
        return self

    def _each(self, selector, expression):
        return self.frame.eval_on_selector_all(selector, f"all => all.map(it => {expression})")

    def ids(self, condition=""):
        """Of the mounted cards, in order. A bundle has none."""
        found = self._each(f"[role=treeitem]{condition}", "it.dataset.node")
        return [None if each is None else int(each) for each in found]

    def selected(self):
        return self.ids("[aria-selected=true]")

    def marked(self):
        """The cards whose pills show a row's path, in the light theme."""
        return self.ids(':has(.pill rect[fill="#1c2733"])')

    def is_on_top(self, node_id):
        """Whether nothing hides the middle or any corner of a card."""
        script = """card => {
            const {x, y, width, height} = card.querySelector('.body').getBoundingClientRect();
            return [[.5, .5], [.1, .2], [.9, .2], [.1, .8], [.9, .8]].every(([right, down]) =>
                card.contains(document.elementFromPoint(x + right * width, y + down * height)));
        }"""
        return self.node(node_id).count() == 1 and self.node(node_id).evaluate(script)

    def labels(self):
        texts = "[...it.querySelectorAll('text')].map(text => text.textContent).join(', ')"
        return self._each("[role=treeitem]", texts)

    def camera(self):
        """x, y and scale."""
        return numbers_in(self.part("world").get_attribute("transform"))

    def boxes(self):
        """Left, top, right and bottom on the screen, of every mounted card and pill."""
        edges = "['left', 'top', 'right', 'bottom'].map(side => it.getBoundingClientRect()[side])"
        return self._each("[role=treeitem] :is(.body, .pill)", edges)

    def overlaps(self):
        return [
            (a, b)
            for a, b in combinations(self.boxes(), 2)
            if a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]
        ]

    def sees(self, locator):
        stage, box = self.part("stage").bounding_box(), locator.bounding_box()
        return all(
            stage[at] - 1 <= box[at] and box[at] + box[size] <= stage[at] + stage[size] + 1
            for at, size in [("x", "width"), ("y", "height")]
        )

    def statistics(self):
        return dict(self._each(".panel dt", "[it.textContent, it.nextSibling.textContent]"))

    def table(self, selector):
        return self._each(f"{selector} tr", "[...it.cells].map(cell => cell.textContent)")

    def saved(self, kind):
        with self.page.expect_download() as download:
            self.part(f"save-{kind}").click()
        return download.value.path().read_bytes()

    def copied(self, name):
        """What a button puts on the clipboard, as pasted into a text box."""
        self.press(name)
        self.frame.evaluate("document.body.append(document.createElement('textarea'))")
        box = self.frame.locator("textarea").last
        box.press("ControlOrMeta+v")
        text = box.input_value()
        box.evaluate("it => it.remove()")
        return text


def numbers_in(text):
    return [float(number) for number in re.findall(r"-?[\d.]+(?:e-?\d+)?", text)]
