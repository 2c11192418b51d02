"""What must hold in every position of every game."""

import math
from typing import Any

import numpy as np

from quarterturn.checking.failures import expect
from quarterturn.core import hooks
from quarterturn.core.game import Game, State, row_of, state_of
from quarterturn.core.hooks import MID_TURN, NEW_TURN, OVER, PHASE, count_actions, is_legal, nth_action
from quarterturn.jit.arrays import Array, Bytes, Flags, Integers, Tables
from quarterturn.jit.compiler import Kernel, kernel

MAX_POINTS = 4000  # of a score or a heuristic
TOLERANCE = 1e-5
_AHEAD = 100  # actions, within which something hidden must tell
_DIRT, _MARGIN = 0x55, 128


@kernel
def _list_actions(tables: Tables, state: Bytes, legal: Flags, listed: Integers) -> int:
    """Ask `is_legal` about every id, and `nth_action` for each n if the count makes that safe."""
    count, found = count_actions(tables, state), 0
    for action in range(tables.num_actions):
        legal[action] = is_legal(tables, state, action)
        found += legal[action]
    for n in range(count if count == found else 0):
        listed[n] = nth_action(tables, state, n)
    return count


class Scratch:
    """An array for a kernel to write to. It starts dirty, and has margins that catch writes past its ends."""

    def __init__(self, size: int, dtype: type) -> None:
        self._padded: Array = np.full(size + 2 * _MARGIN, _DIRT, dtype)
        self.array = self._padded[_MARGIN:-_MARGIN]

    def after(self, game: Game, writer: Kernel[..., Any], *arguments: object) -> Array:
        game.engine.run(writer, *arguments)
        margins = self._padded[:_MARGIN].tobytes() + self._padded[-_MARGIN:].tobytes()
        expect(set(margins) == {_DIRT}, f"{writer.function.__name__} writes outside its array")
        return self.array


def checked_play(state: State, action: int) -> State:
    scratch = Scratch(state.game.definition.state_size, np.uint8)
    scratch.array[:] = row_of(state)
    after = state_of(state.game, scratch.after(state.game, hooks.play, scratch.array, action))
    expect(scratch.array[PHASE] != MID_TURN or after.mover == state.mover, "the mover changes in the middle of a turn")
    return after


def check_position(state: State) -> None:
    expect(state.mover < state.game.players, f"the mover is {state.mover}, which is no seat")
    expect(row_of(state)[PHASE] in (NEW_TURN, MID_TURN, OVER), "the phase is not NEW_TURN, MID_TURN or OVER")
    if not state.is_over:
        _check_actions(state)
    for seat in range(state.game.players):
        _check_observation(state, seat)
    _check_outcome(state)
    expect(state.game.parse(str(state)) == state, "the position's text reads back as other bytes")
    expect(state.diagram(), "there is no diagram")


def check_move(state: State, action: int) -> None:
    move = state.move(action)
    expect(state.action(move) == action, f"action {action} is written {move}, which reads back as another action")


def _check_actions(state: State) -> None:
    game, ids = state.game, state.game.num_actions
    legal, listed = np.zeros(ids, np.int8), np.zeros(ids, np.int64)
    count = game.engine.run(_list_actions, row_of(state), legal, listed)
    actions = np.flatnonzero(legal)
    expect(len(actions), "no action is legal, but the game is not over")
    expect(count == len(actions), f"count_actions gives {count}, but is_legal allows {len(actions)}")
    expect(np.array_equal(np.sort(listed[:count]), actions), "nth_action does not give each legal action once")
    mask = Scratch(ids, np.int8)
    mask.after(game, hooks.write_mask, row_of(state), mask.array)
    expect(np.array_equal(mask.array, legal), "write_mask disagrees with is_legal")


def _check_observation(state: State, seat: int) -> None:
    view = Scratch(math.prod(state.game.observation_shape), np.int8)
    highest = view.after(state.game, hooks.observe, row_of(state), seat, view.array).view(np.uint8).max()
    expect(highest <= 1, f"observe must overwrite every entry with 0 or 1, and for seat {seat} it does not")
    expect(highest, f"seat {seat}'s observation is all zeros")


def _check_outcome(state: State) -> None:
    game = state.game
    if state.is_over:
        winning = game.engine.run(hooks.winners, row_of(state))
        expect(0 < winning < 1 << game.players, f"winners must have a bit for one seat or more, but gives {winning}")
    elif game.engine.provides("heuristic"):
        values = [game.engine.run(hooks.heuristic, row_of(state), seat) for seat in range(game.players)]
        expect(max(map(abs, values)) <= MAX_POINTS, f"the heuristic gives {values}, beyond {MAX_POINTS} either way")
    returns = state.returns
    expect(abs(sum(returns)) < TOLERANCE, f"the returns {returns} do not sum to zero")
    expect(all(len({returns[seat] for seat in team}) == 1 for team in game.teams), f"allies get unequal {returns}")
    if (scores := state.scores) is not None:
        expect(0 <= min(scores) <= max(scores) <= MAX_POINTS, f"the scores {scores} are not from 0 to {MAX_POINTS}")
        totals = [game.engine.run(hooks.team_score, row_of(state), seat) for seat in range(game.players)]
        for team in game.teams:
            own, found = [scores[seat] for seat in team], {totals[seat] for seat in team}
            expect(found in ({sum(own)}, {max(own)}), f"team_score gives {found} for a team whose scores are {own}")
        leaders = tuple(seat for seat, points in enumerate(totals) if points == max(totals))
        expect(not state.is_over or state.winners == leaders, f"the winners are not the top scorers of {scores}")


def check_twins(state: State, twin: State, random: np.random.Generator) -> None:
    """Searches need perfect information, so two positions that look the same to their movers must go on alike."""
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
