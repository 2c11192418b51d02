"""A game in the terminal."""

import os
from collections.abc import Sequence

from quarterturn.core.errors import QuarterturnError, quote
from quarterturn.core.game import State
from quarterturn.core.record import Record
from quarterturn.core.steps import NEVER, turn_limit, turns_left_at
from quarterturn.files import atomic_write
from quarterturn.solving.alphabeta import is_two_sided
from quarterturn.viewer.advice import exact_value, hint
from quarterturn.viewer.opponents import HUMAN, Opponents


class TerminalGame:
    def __init__(self, start: State, seats: Sequence[str], opponents: Opponents) -> None:
        self._seats, self._opponents = seats, opponents
        self._states, self._actions = [start], list[int]()
        self._saved: set[str] = set()
        value = "value, " if is_two_sided(start.game) else ""
        self._help = f"Type a move, or one of: moves, hint, {value}undo, save FILE, quit."
        self._turn_limit = NEVER if HUMAN in seats else turn_limit(start.game)  # people can just quit

    def run(self) -> None:
        """Until the person quits, or a game between agents ends. After the last move one can still undo or save."""
        print(f"{self._states[0].game}\n\n{self._states[0].diagram()}")
        if HUMAN in self._seats:
            print(self._help)
        turns_left = self._turn_limit
        while turns_left:
            state = self._states[-1]
            if not state.is_over and self._seats[state.mover] != HUMAN and self._agent_plays(state):
                turns_left = turns_left_at(self._states[-1], turns_left)
            elif HUMAN not in self._seats or not self._ask(state):
                return
        if not self._states[-1].is_over:
            print(f"The game is truncated after {self._turn_limit} turns.")

    def _agent_plays(self, state: State) -> bool:
        """False if it failed. A person's game does not end there."""
        try:
            self._play(self._opponents.choose(self._seats[state.mover], state))
        except QuarterturnError as error:
            if HUMAN not in self._seats:
                raise
            print(f"{error.plain}\nPress Enter to ask it again, or type its move, undo, save FILE or quit.")
            return False
        return True

    def _ask(self, state: State) -> bool:
        """Carry out one line. False if it was the last."""
        try:
            line = input("undo, save FILE or quit> " if state.is_over else f"player_{state.mover}> ").strip()
        except EOFError:
            print()
            return False
        if line.lower() in ("quit", "exit"):
            return False
        try:
            self._obey(line, state)
        except QuarterturnError as error:
            print(error.plain)
        return True

    def _obey(self, line: str, state: State) -> None:
        match line.lower().split():
            case [] | ["help" | "?"] | ["save"]:
                print(self._help)
            case ["undo"]:
                self._undo()
            case ["save", *_]:
                self._save(line.split(maxsplit=1)[1])
            case _ if state.is_over:
                print("The game is over.")
            case ["moves"]:
                print(*map(state.move, state.legal_actions()))
            case ["hint"]:
                print(hint(state, self._opponents)["text"])
            case ["value"]:
                print(exact_value(state)["text"])
            case _:
                self._play(state.action(line))

    def _play(self, action: int) -> None:
        before = self._states[-1]
        self._states.append(before.play(action))
        self._actions.append(action)
        print(f"\n{len(self._actions)}. player_{before.mover} plays {before.move(action)}")
        print(self._states[-1].diagram())

    def _undo(self) -> None:
        own = [number for number, state in enumerate(self._states[:-1]) if self._seats[state.mover] == HUMAN]
        if not own:
            raise QuarterturnError("You have made no move to take back.")
        del self._states[own[-1] + 1 :], self._actions[own[-1] :]
        print(self._states[-1].diagram())

    def _save(self, path: str) -> None:
        if os.path.lexists(path) and path not in self._saved:
            print(f"{quote(path)} already exists; choose another name.")
            return
        try:
            with atomic_write(path) as file:
                file.write(str(Record(self._states[0], tuple(self._actions))).encode())
            self._saved.add(path)
        except (OSError, ValueError) as error:
            print(f"{quote(path)} cannot be written: {getattr(error, 'strerror', None) or error}")
        else:
            print(f"Saved {quote(path)}.")
