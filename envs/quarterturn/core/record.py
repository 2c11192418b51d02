"""A game as it was played."""

import itertools
import textwrap
from dataclasses import dataclass

from quarterturn.core.game import Game, State
from quarterturn.core.registry import options_as_text


def forfeit_rewards(players: int, offender: int) -> tuple[float, ...]:
    return tuple(-1.0 if seat == offender else 1 / (players - 1) for seat in range(players))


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
        if self.forfeit is not None:
            return forfeit_rewards(self.game.players, self.forfeit)
        last = self.states()[-1]
        return last.returns if last.is_over or self.truncated else None

    def states(self) -> list[State]:
        """The first position and the one after each action."""
        return list(itertools.accumulate(self.actions, State.play, initial=self.start))

    def __str__(self) -> str:
        headers = {"game": self.game.name, "version": str(self.game.version), **options_as_text(self.game)}
        if self.game.definition.random_start or self.start != self.game.start():
            headers["position"] = str(self.start)
        lines = textwrap.wrap(" ".join(self.moves), 72, break_on_hyphens=False, break_long_words=False)
        headers["moves"] = "\n  ".join(lines)
        if self.forfeit is not None:
            headers["end"] = f"forfeit {self.forfeit}"
        elif self.truncated:
            headers["end"] = "truncated"
        if (result := self.result) is not None:
            headers["result"] = " ".join(f"{value + 0.0:.6g}" for value in result)
        return "".join(f"{name}: {value}".rstrip() + "\n" for name, value in headers.items())
