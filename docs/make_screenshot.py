"""Takes docs/images/page.png. It needs the `viewer` extra, Playwright, and `chromium` on the PATH."""

import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

import quarterturn as qt

COMMAND = [sys.executable, "-m", "quarterturn", "play", "--board", "4x4", "--no-browser"]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
AGENTS = "mcts:100", "baseline"
SHOWN = 9  # moves into the game


def record() -> qt.Record:
    start = state = qt.game("turning_points", board="4x4").start()
    players, actions = [qt.agent(name, seed=1) for name in AGENTS], []
    while not state.is_over:
        actions.append(players[state.mover].act(state))
        state = state.play(actions[-1])
    return qt.Record(start, tuple(actions), agents=AGENTS)


def photograph(url: str, path: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1280, "height": 780}, reduced_motion="reduce")
        page.set_default_timeout(180_000)
        page.goto(url)
        page.click("#close-guide")
        page.set_input_files("#file", {"name": "a.txt", "mimeType": "text/plain", "buffer": str(record()).encode()})
        page.click(f"#moves li:nth-child({SHOWN})")
        page.wait_for_selector(f"#count >> text=move {SHOWN}")
        page.select_option("#network", "baseline")
        page.check("#exact")
        for part in ("#thoughts", "#exact-part"):
            page.wait_for_selector(f"{part}[aria-busy=false]")
        page.screenshot(path=path)


if __name__ == "__main__":
    with subprocess.Popen(COMMAND, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(word for word in server.stdout.readline().split() if word.startswith("http"))
            photograph(address, Path(__file__).parent / "images/page.png")
        finally:
            server.terminate()
