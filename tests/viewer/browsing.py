"""The page as a person uses it. Every wait is for a condition, so that the tests hold on a busy machine."""

import contextlib
import os
import shutil
import threading
from pathlib import Path

import pytest

import quarterturn as qt
from tests.viewer.serving import serving

IN_CHROMIUM = [pytest.mark.slow, pytest.mark.extra("starlette", "uvicorn", "playwright")]
PATIENCE = 180  # seconds; an agent's first move may have to compile

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
SIDEWAYS = PHONE | {"viewport": {"width": 740, "height": 360}}
LOW = PHONE | {"viewport": {"width": 375, "height": 553}}
LOW_SIDEWAYS = PHONE | {"viewport": {"width": 568, "height": 320}}
SQUARES = qt.game("turning_points", board="3x3").start()
DOORS = qt.game("house_of_doors").start()
PEOPLE = ["human", "human"]
AXE = Path(__file__).parent / "node_modules/axe-core/axe.min.js"


def needed(found, what):
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
    return found


def program(name):
    """The one that an environment variable of its name gives, or the one on PATH."""
    return needed(os.environ.get(name.upper()) or shutil.which(name), f"{name} on PATH, or {name.upper()} set")


def target(move):
    return f'[data-move="{move}"]'


class Tab:
    """A Playwright page, whose methods it passes on, and the server behind it."""

    def __init__(self, page):
        self.page, self.url, self._server = page, None, contextlib.ExitStack()
        page.set_default_timeout(1000 * PATIENCE)

    def __getattr__(self, name):
        return getattr(self.page, name)

    def start_server(self, start, seats, **named):
        """A second one takes the port of the first."""
        port = int(self.url.rpartition(":")[2]) if self.url else 0
        self.url = self._server.enter_context(serving(start, seats, port=port, **named))

    def stop_server(self):
        self._server.close()

    def restart_server(self, start, seats, **named):
        """Returns once the page has missed the old one, and found the new."""
        self.stop_server()
        self.text("#notice-text", "does not answer")
        self.start_server(start, seats, **named)
        self.wait_for_selector("#notice", state="hidden")
        self.position()

    def settle(self):
        """Until every part of the page has its answer."""
        self.position()
        self.wait_for_selector("[aria-busy=true]", state="detached", strict=False)

    def position(self):
        self.wait_for_selector("body[data-state=ready]:not([data-loading])")
        return self.get_attribute("#table", "data-position")

    def moves(self):
        self.position()
        return self.locator("#moves button").all_text_contents()

    def place(self):
        """Such as "move 3 of 16"."""
        self.position()
        return self.text_content("#count")

    def seats(self, where="#seats"):
        return self.eval_on_selector_all(f"{where} select", "all => all.map((one) => one.selectedOptions[0].text)")

    def text(self, selector, part):
        """All of an element's text, once it has this part."""
        self.locator(selector, has_text=part).wait_for()
        return " ".join(self.text_content(selector).split())

    def play(self, *moves):
        for move in moves:
            self.click(target(move))
            self.position()

    def type_move(self, text):
        self.position()
        self.fill("#move", text)
        self.keyboard.press("Enter")

    def load(self, content, name="games.txt"):
        """A path, or a file's text."""
        self.position()
        file = (
            {"name": name, "mimeType": "text/plain", "buffer": content.encode()} if isinstance(content, str) else None
        )
        self.set_input_files("#file", file or content)
        self.position()

    def pick(self, number):
        self.fill("#number", str(number))
        self.keyboard.press("Enter")
        self.position()

    def saved(self, button="#save"):
        with self.expect_download() as download:
            self.click(button)
        self.saved_as = download.value.suggested_filename
        (record,) = qt.read_records(download.value.path())
        return record

    def draft(self, game=None, board=None):
        """Opens the dialog for a new game, and makes these choices in it."""
        self.position()
        self.click("#open-new")
        if game:
            self.select_option("#game", game)
        if board:
            self.preset(board)
        self.drafted()

    def preset(self, name):
        self.click(f"#boards >> text='{name}'")
        self.drafted()

    def drafted(self):
        self.wait_for_selector("#new-form[aria-busy=false]")

    def start(self):
        self.click("#start")
        self.wait_for_selector("#new", state="hidden")
        self.position()

    def hold(self, route):
        """Keeps back requests for a route. Returns a function that lets them go, and waits for their answers."""
        held, is_released = [], threading.Event()
        self.route(f"**/api/{route}*", lambda each: each.continue_() if is_released.is_set() else held.append(each))

        def release():
            while not held:
                self.evaluate("new Promise(requestAnimationFrame)")
            is_released.set()
            for request in held:
                request.continue_()
                request.request.response().finished()
            self.evaluate("fetch('icon.svg').then((answer) => answer.text())")  # by now the page has heard them

        return release

    def is_on_screen(self, selector):
        size, boxes = self.viewport_size, [each.bounding_box() for each in self.locator(selector).all()]
        spans = [
            (box[edge], box[side], size[side]) for box in boxes for edge, side in (("x", "width"), ("y", "height"))
        ]
        return bool(spans) and all(0 <= start <= whole - length + 0.5 for start, length, whole in spans)

    def covered_by(self, selector):
        """The names of the controls that this element lies over, and of the status line."""
        script = """cover => [...document.querySelectorAll("button,input,select,#board,#message")].filter((control) => {
            const [a, b] = [cover.getBoundingClientRect(), control.getBoundingClientRect()];
            const overlaps = a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
            return overlaps && !cover.contains(control);
        }).map((control) => control.id || control.textContent)"""
        return self.eval_on_selector(selector, script)

    def accessibility_faults(self):
        self.evaluate(AXE.read_text() if needed(AXE.exists(), "axe-core: npm install --prefix tests/viewer") else "")
        faults = self.evaluate("axe.run({ preload: false })")["violations"]
        return [(fault["id"], fault["impact"], [node["html"] for node in fault["nodes"]]) for fault in faults]
