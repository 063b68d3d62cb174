"""A stock Firefox through WebDriver BiDi, with as much of Playwright's page as the tests use.

Playwright's own BiDi channel sends commands that Firefox ESR does not know.
"""

import json
import re
import subprocess
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from types import SimpleNamespace

from websockets.sync.client import connect

QUIET = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "app.shield.optoutstudies.enabled": False,
    "nimbus.rollouts.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "browser.download.alwaysOpenPanel": False,
    "browser.download.viewableInternally.enabledTypes": "",
}
NAMED = {"Enter": 0x06, "Escape": 0x0C, "Space": 0x0D, "End": 0x10, "Home": 0x11}
NAMED |= {"ArrowLeft": 0x12, "ArrowUp": 0x13, "ArrowRight": 0x14, "ArrowDown": 0x15}
PATIENCE = 60


@contextmanager
def firefox(path, folder):
    lines = (f"user_pref({json.dumps(key)}, {json.dumps(own)});" for key, own in QUIET.items())
    (folder / "user.js").write_text("\n".join(lines))
    flags = ["--headless", "--offline", "--no-remote", "--remote-debugging-port=0"]
    command = [path, *flags, "--profile", folder, "about:blank"]
    log = folder / "log.txt"
    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as process:
        try:
            address = until(lambda: re.search(r"(ws://\S+)\n", log.read_text()))[1]
            with connect(f"{address}/session", max_size=None, proxy=None) as socket:
                yield Page(socket, folder)
        finally:
            process.terminate()


class Page:
    def __init__(self, socket, folder):
        self._socket, self._ids, self.events = socket, count(), []
        self.main_frame = self.keyboard = self
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded", "browsingContext.downloadEnd"])
        saving = {"type": "allowed", "destinationFolder": str(folder)}
        self.send("browser.setDownloadBehavior", downloadBehavior=saving)
        self.context = self.send("browsingContext.getTree")["contexts"][0]["context"]

    def send(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        while (answer := json.loads(self._socket.recv(PATIENCE)))["type"] == "event":
            self.events.append(answer)
        assert answer["type"] == "success", answer
        return answer["result"]

    def take(self, method):
        found = [each["params"] for each in self.events if each["method"] == method]
        self.events = [each for each in self.events if each["method"] != method]
        return found

    def goto(self, url, size):
        viewport = {"width": size[0], "height": size[1]}
        self.send("browsingContext.setViewport", context=self.context, viewport=viewport)
        # Firefox would take the last page's late change of address for the end of this journey.
        self.evaluate("void (history.replaceState = () => {})")
        for each in "about:blank", url:
            self.send("browsingContext.navigate", context=self.context, url=each, wait="complete")

    def evaluate(self, script, given=None):
        called = f"typeof it === 'function' ? it({json.dumps(given)}) : it"
        expression = f"JSON.stringify((it => {called})({script}) ?? null)"
        target = {"context": self.context}
        said = self.send("script.evaluate", expression=expression, target=target, awaitPromise=True)
        assert said["type"] == "success", said
        return json.loads(said["result"]["value"])

    def eval_on_selector_all(self, selector, script):
        return self.evaluate(f"({script})([...document.querySelectorAll({json.dumps(selector)})])")

    def wait_for_function(self, script):
        until(lambda: self.evaluate(script))

    def wait_for_selector(self, selector):
        until(self.locator(selector).count)

    def locator(self, selector):
        return Locator(self, selector)

    def act(self, kind, *actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self.send("input.performActions", context=self.context, actions=[source])

    def press(self, key):
        value = chr(0xE000 + NAMED[key]) if key in NAMED else key
        self.act("key", {"type": "keyDown", "value": value}, {"type": "keyUp", "value": value})

    def drag(self, start, *points):
        first, *moves = ({"type": "pointerMove", "x": x, "y": y} for x, y in (start, *points))
        down, up = ({"type": f"pointer{way}", "button": 0} for way in ("Down", "Up"))
        self.act("pointer", first, down, *moves, up)

    @contextmanager
    def expect_download(self):
        download = SimpleNamespace()
        yield download
        [ended] = until(lambda: self.evaluate("1") and self.take("browsingContext.downloadEnd"))
        download.value = SimpleNamespace(path=lambda: Path(ended["filepath"]))


class Locator:
    def __init__(self, page, selector):
        self._page, self._selector = page, selector

    def locator(self, selector):
        return Locator(self._page, f"{self._selector} {selector}")

    def count(self):
        return self._page.eval_on_selector_all(self._selector, "all => all.length")

    def evaluate(self, script):
        return self._page.eval_on_selector_all(self._selector, f"([it]) => ({script})(it)")

    def all_text_contents(self):
        return self._page.eval_on_selector_all(self._selector, "a => a.map(it => it.textContent)")

    def text_content(self):
        return self.evaluate("it => it.textContent")

    inner_text = text_content

    def get_attribute(self, name):
        return self.evaluate(f"it => it.getAttribute('{name}')")

    def input_value(self):
        return self.evaluate("it => it.value")

    def bounding_box(self):
        return self.evaluate("it => it.getBoundingClientRect()")

    def is_visible(self):
        return self.evaluate("it => it.checkVisibility({visibilityProperty: true})")

    def wait_for(self):
        until(self.is_visible)

    def focus(self):
        self.evaluate("it => it.focus()")

    def click(self):
        box = self.bounding_box()
        self._page.drag((round(box["x"] + box["width"] / 2), round(box["y"] + box["height"] / 2)))

    def fill(self, text):
        self._set("value", text, "input")

    def select_option(self, index):
        self._set("selectedIndex", index, "change")

    def _set(self, name, value, event):
        self.focus()
        fire = f"it.dispatchEvent(new Event('{event}'))"
        self.evaluate(f"it => {{ it.{name} = {json.dumps(value)}; {fire} }}")


def until(check):
    deadline = time.monotonic() + PATIENCE
    while not (found := check()):
        assert time.monotonic() < deadline, "Firefox never got there"
        time.sleep(0.02)
    return found
