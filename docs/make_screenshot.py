"""Takes docs/images/page.png. It needs the `viewer` extra, Playwright, and `chromium` and the 4x4 tablebase."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

PROGRAM = [sys.executable, "-m", "quarterturn"]
PLAY = "play --board 4x4 --no-browser"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
ARENA = "arena turning_points baseline mcts:1000 --board 4x4 --games 60 --opening 4 --seed 0 --record"


def photograph(url: str, games: Path, path: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1280, "height": 780}, reduced_motion="reduce")
        page.set_default_timeout(180_000)
        page.goto(url)
        page.click("#close-guide")
        page.set_input_files("#file", games)
        page.click("#show-worst")
        page.wait_for_selector("#progress:text('All games are judged')")
        page.click("#worst button")
        page.wait_for_selector("#detail:text('gave up')")
        page.wait_for_selector("body[data-state=ready]:not([data-loading], :has([aria-busy=true]))")
        page.screenshot(path=path)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*PROGRAM, *ARENA.split(), games := Path(folder, "games.txt")], check=True)
        with subprocess.Popen([*PROGRAM, *PLAY.split()], stdout=subprocess.PIPE, text=True) as server:
            try:
                address = next(word for word in server.stdout.readline().split() if word.startswith("http"))
                photograph(address, games, Path(__file__).parent / "images/page.png")
            finally:
                server.terminate()
