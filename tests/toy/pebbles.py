"""Pebbles: take one, two or three from a heap. Whoever takes two goes again, and whoever takes the last wins.

It has only the required kernels, up to four players, turns that do not alternate, and NamedTuple tables.
"""

from typing import ClassVar, NamedTuple

import numpy as np

from quarterturn import NotationError, OptionError
from quarterturn.authoring import (
    MID_TURN,
    MOVER,
    NEW_TURN,
    OVER,
    PHASE,
    Definition,
    Figure,
    Guide,
    Lesson,
    kernel,
    roll,
)

HEAP = 2
MOST = 3  # pebbles in one take
AGAIN = 2  # the take that keeps the turn


class Tables(NamedTuple):
    players: int
    num_actions: int
    heap: int
    spare: int  # how many fewer a random start may have


class Kernels:
    @kernel
    def start(tables, state, stream):
        for at in range(state.size):
            state[at] = 0
        state[HEAP] = tables.heap - roll(stream, tables.spare + 1)

    @kernel
    def is_legal(tables, state, action):
        return action < state[HEAP]

    @kernel
    def play(tables, state, action):
        state[HEAP] -= action + 1
        if state[HEAP] == 0:
            state[PHASE] = OVER
        elif action + 1 == AGAIN:
            state[PHASE] = MID_TURN
        else:
            state[MOVER], state[PHASE] = (state[MOVER] + 1) % tables.players, NEW_TURN

    @kernel
    def winners(tables, state):
        return 1 << state[MOVER]

    @kernel
    def observe(tables, state, seat, out):
        for at in range(out.size):
            out[at] = 0
        out[state[HEAP]] = 1
        out[tables.heap + 1] = state[PHASE] == MID_TURN
        out[tables.heap + 2 + (state[MOVER] + tables.players - seat) % tables.players] = 1


class PebblesGuide(Guide):
    boards: ClassVar = {"Usual": {}, "Short": {"heap": 5}}

    def lessons(self):
        figure = Figure("After take2, the same player goes again.", "5 0", "take2")
        yield Lesson("Take the last pebble", "Take one, two or three from the heap.", (figure,), {"heap": 5})

    def why_over(self, state):
        return "The last pebble has been taken."


class Pebbles(Definition):
    name = "pebbles"
    kernels = Kernels
    variants = ({}, {"players": 3, "spare": 4})
    state_size = 8

    def __init__(self, players=2, heap=12, spare=0):
        if players not in range(2, 5) or heap not in range(1, 100) or spare not in range(heap):
            raise OptionError("pebbles takes 2 to 4 players, a heap of 1 to 99 and fewer spare than that")
        self.options = {"players": players, "heap": heap, "spare": spare}
        self.tables = Tables(players, MOST, heap, spare)
        self.observation_shape = 1, 1, heap + 2 + players
        self.random_start = spare > 0

    def read_position(self, words):
        """The heap and the mover, then `again` in the middle of a turn."""
        limits = self.tables.heap + 1, self.tables.players
        known = len(words) >= 2 and all(word in map(str, range(end)) for word, end in zip(words, limits, strict=False))
        if not known or words[2:] not in ([], ["again"]):
            raise NotationError("a position is the heap and the mover, as in '5 0' or '5 0 again'")
        state = np.zeros(self.state_size, np.uint8)
        state[HEAP], state[MOVER] = int(words[0]), int(words[1])
        state[PHASE] = OVER if state[HEAP] == 0 else MID_TURN if words[2:] else NEW_TURN
        return state

    def write_position(self, state):
        return f"{state[HEAP]} {state[MOVER]}" + " again" * int(state[PHASE] == MID_TURN)

    def read_move(self, state, word):
        moves = [self.write_move(state, action) for action in range(MOST)]
        if word not in moves:
            raise NotationError(f"a move is one of {' '.join(moves)}")
        return moves.index(word)

    def write_move(self, state, action):
        return f"take{action + 1}"

    def guide(self):
        return PebblesGuide()
