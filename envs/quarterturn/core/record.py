"""A game as it was played."""

import itertools
import textwrap
from dataclasses import dataclass

from quarterturn.core.episodes import forfeit_rewards
from quarterturn.core.game import Game, State
from quarterturn.core.options import options_as_text


def result_of(last: State, truncated: bool, forfeit: int | None) -> tuple[float, ...] | None:
    if forfeit is not None:
        return forfeit_rewards(last.game.players, forfeit)
    return last.returns if last.is_over or truncated else None


def write_result(result: tuple[float, ...]) -> str:
    return " ".join(f"{round(value, 6) + 0.0:.15g}" for value in result)


@dataclass(frozen=True)
class Record:
    """A first position and the actions played from it. `str(record)` is its text."""

    start: State
    actions: tuple[int, ...]
    truncated: bool = False
    forfeit: int | None = None  # the seat that lost by an illegal action

    @property
    def game(self) -> Game:
        return self.start.game

    @property
    def moves(self) -> tuple[str, ...]:
        return tuple(map(State.move, self.states(), self.actions))

    @property
    def result(self) -> tuple[float, ...] | None:
        """Each seat's return, or None for a game that has not ended."""
        return result_of(self.states()[-1], self.truncated, self.forfeit)

    def states(self) -> list[State]:
        """The first position and the one after each action."""
        return list(itertools.accumulate(self.actions, State.play, initial=self.start))

    # The next two serve the package's own layers.

    @property
    def end(self) -> str | None:
        """The header for an ending that the last position does not show."""
        if self.forfeit is not None:
            return f"forfeit {self.forfeit}"
        return "truncated" if self.truncated and not self.states()[-1].is_over else None

    @property
    def interruption(self) -> str | None:
        """The same, for a person."""
        return self.end if self.forfeit is None else f"player_{self.forfeit} forfeits"

    def __str__(self) -> str:
        headers = {"game": self.game.name, "version": str(self.game.version), **options_as_text(self.game.options)}
        if self.game._engine.definition.random_start or self.start != self.game.start():
            headers["position"] = str(self.start)
        states = self.states()
        moves = " ".join(map(State.move, states, self.actions))
        headers["moves"] = "\n  ".join(textwrap.wrap(moves, 72, break_on_hyphens=False, break_long_words=False))
        if end := self.end:
            headers["end"] = end
        if (result := result_of(states[-1], self.truncated, self.forfeit)) is not None:
            headers["result"] = write_result(result)
        return "".join(f"{name}: {value}".rstrip() + "\n" for name, value in headers.items())
