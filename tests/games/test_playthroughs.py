"""One readable game of each kind, kept so that any change to what an agent sees shows up in a diff.

A change to ids, planes or returns needs a new version of the game. For any other change, write the files anew
with `python -m tests.games.test_playthroughs`.
"""

import numpy as np
import pytest

import quarterturn as qt
from tests.samples import DATA

GAMES = {
    "turning_points": qt.game("turning_points", board="3x2"),
    "turning_points_hex": qt.game("turning_points", players=3, board="hexagon:2", reward="margin"),
    "house_of_doors": qt.game("house_of_doors"),
}
STRIDE = 1  # picks the moves; with this one House of Doors ends soon


def transcript(game):
    state, lines = game.start(), [repr(game)]
    for number in range(1, 41):
        lines += ["", state.diagram(), f"position: {state}", f"returns: {[round(x, 4) + 0.0 for x in state.returns]}"]
        for seat in range(game.players):
            planes = np.moveaxis(state.observation(seat), -1, 0)
            lines.append(f"seat {seat} sees, plane by plane from the top row:")
            rows = reversed(range(planes.shape[1]))
            lines += ["  " + " ".join("".join(".1"[bit] for bit in plane[row]) for plane in planes) for row in rows]
        if state.is_over:
            break
        legal = state.legal_actions()
        action = legal[number * STRIDE % len(legal)]
        lines += ["legal: " + " ".join(f"{id}={state.move(id)}" for id in legal), f"played: {state.move(action)}"]
        state = state.play(action)
    return "\n".join(lines) + "\n"


def path(name):
    return DATA / "playthroughs" / f"{name}.txt"


@pytest.mark.parametrize("name", GAMES)
def test_the_playthrough_is_unchanged(name):
    assert transcript(GAMES[name]) == path(name).read_text(encoding="utf-8")


def test_every_game_has_one():
    assert {game.name for game in GAMES.values()} == set(qt.game_names())


if __name__ == "__main__":
    for name, game in GAMES.items():
        path(name).write_text(transcript(game), encoding="utf-8")
