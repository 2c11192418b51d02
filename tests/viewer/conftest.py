"""The page in a real headless Chromium."""

import contextlib

import pytest

from quarterturn.core import registry
from tests.viewer.browsing import PATIENCE, Tab, program

QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a page, which must raise no error, get no server error and ask no other server."""
    with contextlib.ExitStack() as stack:

        def visit(start, seats, device=None, motion="reduce", is_first=False, script="", **named):
            context = browser.new_context(reduced_motion=motion, **(device or {}))
            tab, errors, requests = Tab(context.new_page()), [], []
            stack.callback(tab.stop_server)
            stack.enter_context(context)
            tab.start_server(start, seats, **named)
            for name in () if is_first else registry.game_names():
                context.add_init_script(f"localStorage.setItem('taught:{name}', true)")
            context.add_init_script(script or ";")
            tab.on("console", lambda message: "Failed to load" in message.text or errors.append(message.text))
            tab.on("pageerror", lambda error: errors.append(error.stack))
            tab.on("response", lambda answer: answer.status not in (404, 500) or errors.append(answer.url))
            tab.on("request", lambda request: requests.append(request.url))

            @stack.callback
            def check():
                assert not errors
                assert all(request.removeprefix("blob:").startswith(tab.url) for request in requests)

            tab.goto(tab.url)
            return tab

        yield visit


@pytest.fixture
def unhurried(monkeypatch):
    """The solver's few seconds may run out on a busy machine, even for a small board."""
    for module in ("advice", "insight", "puzzles"):
        monkeypatch.setattr(f"quarterturn.viewer.{module}.SECONDS", PATIENCE)
