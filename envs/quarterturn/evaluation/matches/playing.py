"""Plays many games side by side."""

from collections.abc import Callable, Sequence

import numpy as np

from quarterturn.core import hooks
from quarterturn.core.errors import OptionError
from quarterturn.core.game import Game, row_of
from quarterturn.core.hooks import MOVER, OVER, PHASE, share, winners
from quarterturn.core.steps import FORFEITED, LIVE, advance_rows, count_turn, forfeit_rewards
from quarterturn.evaluation.matches.log import ACTION, NOBODY, Log
from quarterturn.evaluation.progress import Progress
from quarterturn.jit.arrays import Array, Bytes, Integers, Tables
from quarterturn.jit.compiler import kernel

_OPENING_TRIES = 100


def draw_opening(
    game: Game, starts: Bytes, length: int, turn_limit: int, random: np.random.Generator
) -> tuple[Bytes, list[int]]:
    """One of the starts, or with none the game's own, and random actions from it, after which the game goes on."""
    engine, mask = game.engine, np.empty(game.num_actions, np.int8)
    cause = f"{game} is over by then;"
    for _ in range(_OPENING_TRIES):
        seed = int(random.integers(2**63))
        start = starts[seed % len(starts)] if len(starts) else row_of(game.start(seed))
        state, turns_left, actions = start.copy(), turn_limit, list[int]()
        while len(actions) < length and state[PHASE] != OVER:
            engine.run_unchecked(hooks.write_mask, state, mask)
            legal = mask.nonzero()[0]
            actions.append(int(legal[random.integers(len(legal))]))
            engine.run_unchecked(hooks.play, state, actions[-1])
            turns_left = count_turn.function(state, turns_left)
        if turns_left <= 0:
            cause = "max_cycles ends the game first; raise that, or"
        elif state[PHASE] != OVER:
            return start, actions
    raise OptionError(f"an opening of {length} random actions leaves nothing to play, as {cause} use a shorter one")


def play_games(
    game: Game,
    players: Sequence[Callable[[Game, Bytes], Integers]],
    seatings: Integers,
    starts: Bytes,
    openings: Integers,
    turn_limit: int,
    progress: Progress,
) -> Log:
    """Each array has a row for each game. An illegal action forfeits."""
    live = count = len(seatings)
    states, turns_left, endings = starts.copy(), np.full(count, turn_limit, np.int64), np.full(count, LIVE, np.uint8)
    returns, owed, shares = np.zeros((3, *seatings.shape))
    everyone, played = np.ones((2, count), np.bool_)
    lengths, scratch = np.zeros((2, count), np.int64)
    due = np.equal(seatings[np.arange(count), starts[:, MOVER]], np.arange(len(players))[:, None])
    run, history = game.engine.run_unchecked, list[Integers]()
    while live:
        if len(history) < openings.shape[1]:
            actions = openings[:, len(history)].astype(np.int64)
        else:
            actions = np.empty(count, np.int64)
            for index, player in enumerate(players):
                if len(rows := due[index].nonzero()[0]):
                    actions[rows] = player(game, states.take(rows, 0))
        history.append(actions)
        run(advance_rows, states, turns_left, endings, returns, owed, actions, everyone, played, scratch)
        if ended := live - run(_note_step, seatings, states, endings, played, due, lengths, shares):
            live -= ended
            progress(ended)
    forfeits = np.where(endings == FORFEITED, states[:, MOVER].astype(np.int64), NOBODY)
    for row in np.flatnonzero(forfeits != NOBODY):
        returns[row] = forfeit_rewards(game, forfeits[row])
        shares[row] = np.maximum(returns[row], 0)  # the other teams share the win
    moves = np.array(history, ACTION).T[np.arange(len(history)) < lengths[:, None]]
    return Log(seatings, starts, returns, shares, forfeits, lengths, moves)


@kernel
def _note_step(
    tables: Tables,
    seatings: Integers,
    states: Bytes,
    endings: Bytes,
    played: Array,
    due: Array,  # agents x games: whether it is to move
    lengths: Integers,
    shares: Array,
) -> int:
    """Gives how many games go on."""
    live = 0
    for row in range(len(states)):
        lengths[row] += played[row]
        live += endings[row] == LIVE
        for agent in range(len(due)):
            due[agent, row] = (endings[row] == LIVE) & (agent == seatings[row, states[row, MOVER]])
        if played[row] and states[row, PHASE] == OVER:
            for seat in range(tables.players):
                shares[row, seat] = share(tables, winners(tables, states[row]), seat)
    return live
