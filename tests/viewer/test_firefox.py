"""A whole game of each kind in a real headless Firefox."""

import random

import pytest

import quarterturn as qt
from tests.viewer.browsing import PATIENCE, program, target
from tests.viewer.serving import serving

pytestmark = [pytest.mark.slow, pytest.mark.extra("starlette", "uvicorn", "selenium")]


@pytest.fixture(scope="module")
def firefox():
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox")
    options.add_argument("-headless")
    options.set_preference("ui.prefersReducedMotion", 1)
    options.set_preference("network.dns.disabled", True)  # it looks up no host of its own
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as driver:
        driver.set_window_size(1280, 900)
        yield driver


@pytest.mark.parametrize(
    ("game", "opponent"),
    [(qt.game("turning_points", board="3x3"), "greedy"), (qt.game("house_of_doors"), "mcts:1000")],
    ids=["arrows", "doors"],
)
def test_a_whole_game_by_clicking(firefox, game, opponent):
    from selenium.webdriver.support.wait import WebDriverWait

    def find(selector):
        return WebDriverWait(firefox, PATIENCE, 0.05).until(lambda _: firefox.find_element("css selector", selector))

    def position():
        return game.parse(find("body[data-state=ready] #table").get_attribute("data-position"))

    def moves():
        position()
        return [each.get_attribute("textContent") for each in firefox.find_elements("css selector", "#moves button")]

    with serving(game.start(), ["human", opponent]) as url:
        firefox.get(url)
        find("#guide[open] #close-guide").click()
        choice = random.Random(0).choice
        while not (state := position()).is_over:
            count, move = len(moves()), state.move(choice(state.legal_actions()))
            find(target(move)).click()
            assert moves()[count] == move
        played = moves()
        assert find("#headline").text in ("You win!", f"{opponent} wins.", "The game is a draw.")
        find("#undo").click()
        assert not position().is_over
        firefox.refresh()
        assert moves() == played
        find("#redo").click()
        assert position() == state
