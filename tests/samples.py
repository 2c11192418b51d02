"""Games and positions that many tests share."""

import json
import random
from pathlib import Path

import pytest

import quarterturn as qt
from tests import toy

DATA = Path(__file__).parent / "data"

GAMES = {
    "squares": qt.game("turning_points", board="4x3"),
    "four-margin": qt.game("turning_points", players=4, board="..../.#../...#", reward="margin"),
    "hexagon": qt.game("turning_points", players=3, board="hexagon:2"),
    "six": qt.game("turning_points", players=6, board="hex:#.../.#../...#"),
    "teams-holes": qt.game("turning_points", players=4, board="4x3", teams=2, holes="1-3"),
    "alone": qt.game("turning_points", players=4, board="3x2", alone=1),
    "doors": qt.game("house_of_doors"),
    "doors-random": qt.game("house_of_doors", size=3, push="straight", doors=7),
    "toy": toy.game(players=3, spare=4),
}

every_game = pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)


def lines(name):
    return [json.loads(line) for line in (DATA / name).read_text().splitlines()]


def walk(state, seed=0, limit=200):
    """A state and those that follow it in random play."""
    choice = random.Random(seed).choice
    yield state
    for _ in range(limit):
        if state.is_over:
            return
        yield (state := state.play(choice(state.legal_actions())))
