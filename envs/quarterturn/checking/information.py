"""Searches need perfect information: all that decides how a game goes on is in the mover's view."""

import math

import numpy as np

from quarterturn.checking.position_checks import TOLERANCE, checked_play
from quarterturn.core.game import State

_AHEAD = 100  # actions, within which something hidden must tell


def check_twins(state: State, twin: State, random: np.random.Generator) -> None:
    """Two positions that look the same to their movers must go on alike."""
    for action in state.legal_actions():
        _follow(state, twin, [action], random, 1)
    if state.mover == twin.mover:  # or the other seats' ids might mean other moves
        _follow(state, twin, [], random, _AHEAD)


def _follow(state: State, twin: State, actions: list[int], random: np.random.Generator, length: int) -> None:
    ours, theirs = state, twin
    for number in range(length):
        if ours.is_over or theirs.is_over:
            return
        if number == len(actions):
            actions.append(int(random.choice(ours.legal_actions())))
        differs = "legal actions"
        if np.array_equal(ours.action_mask(), theirs.action_mask()):
            ours, theirs = checked_play(ours, actions[number]), checked_play(theirs, actions[number])
            differs = _difference(state, ours, twin, theirs)
        if differs:
            raise AssertionError(
                f"the last position looks the same to its mover as {str(twin)!r}, but the actions {actions} from "
                f"each meet different {differs}; searches need perfect information, so observe must hide nothing"
            )


def _difference(state: State, ours: State, twin: State, theirs: State) -> str:
    paid = (after.returns[at.mover] - at.returns[at.mover] for at, after in ((state, ours), (twin, theirs)))
    if not math.isclose(*paid, rel_tol=TOLERANCE, abs_tol=TOLERANCE):
        return "rewards"
    return "" if np.array_equal(ours.observation(state.mover), theirs.observation(twin.mover)) else "views"
