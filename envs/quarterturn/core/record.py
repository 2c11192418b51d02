"""A game as it was played."""

import itertools
import json
import re
import textwrap
from dataclasses import dataclass, field

from quarterturn.core.defining.options import options_as_text
from quarterturn.core.errors import OptionError, quote, whole_number
from quarterturn.core.game import Game, State
from quarterturn.core.steps import forfeit_rewards

# JSON's short escapes would be ambiguous in a Windows path, and # may begin a comment.
_BY_NUMBER = {json.dumps(letter)[1:-1]: f"\\u{ord(letter):04x}" for letter in "\b\f\n\r\t#"}


def result_of(last: State, truncated: bool, forfeit: int | None) -> tuple[float, ...] | None:
    """Each seat's return in a game that stopped in this way, or None if it is unfinished."""
    if forfeit is not None:
        return forfeit_rewards(last.game, forfeit)
    return last.returns if last.is_over or truncated else None


def write_result(result: tuple[float, ...]) -> str:
    """The value of the header `result`."""
    return " ".join(f"{round(value, 6) + 0.0:.15g}" for value in result)


def _write_name(name: str) -> str:
    """Bare if it is one plain word, and otherwise in quotes and in ASCII, where no editor or encoding can change it."""
    if re.fullmatch(r"[\w./:@+-]+", name, re.ASCII):
        return name
    return re.sub(r"\\.|#", lambda found: _BY_NUMBER.get(found[0], found[0]), json.dumps(name))


@dataclass(frozen=True)
class Record:
    """A game as it was played. `str(record)` is its text, which `read_records` reads.

    Attributes:
        start: the first `State`.
        actions: the ids that were played from it.
        truncated: whether `max_cycles` ended the game.
        forfeit: the seat that lost by an illegal action, or None.
        agents: the name of who played each seat, or None. Equality ignores it.
        opening: how many of the first actions were random. Equality ignores it too.
    """

    start: State
    actions: tuple[int, ...]
    truncated: bool = False
    forfeit: int | None = None
    agents: tuple[str, ...] | None = field(default=None, compare=False)
    opening: int = field(default=0, compare=False)

    def __post_init__(self) -> None:
        whole_number("a record's opening", self.opening, 0)
        if (names := self.agents) is not None:
            seats = self.game.players
            if not isinstance(names, tuple | list) or [isinstance(name, str) for name in names] != [True] * seats:
                raise OptionError(f"a record's agents are {seats} names, one for each seat, not {quote(names)}")
            object.__setattr__(self, "agents", tuple(names))

    @property
    def game(self) -> Game:
        """The `Game` that was played."""
        return self.start.game

    @property
    def moves(self) -> tuple[str, ...]:
        """The text of each action."""
        return tuple(map(State.move, self.states(), self.actions))

    @property
    def result(self) -> tuple[float, ...] | None:
        """Each seat's return, or None for a game that has not ended."""
        return result_of(self.states()[-1], self.truncated, self.forfeit)

    def states(self) -> list[State]:
        """A list of the first position, and of the one after each action."""
        return list(itertools.accumulate(self.actions, State.play, initial=self.start))

    # The next two serve the package's own layers.

    @property
    def end(self) -> str | None:
        """The value of the header for an ending that the last position does not show, or None."""
        if self.forfeit is not None:
            return f"forfeit {self.forfeit}"
        return "truncated" if self.truncated and not self.states()[-1].is_over else None

    @property
    def interruption(self) -> str | None:
        """That ending, in words for a person."""
        return self.end if self.forfeit is None else f"player_{self.forfeit} forfeits"

    def __str__(self) -> str:
        headers = {"game": self.game.name, "version": str(self.game.version), **options_as_text(self.game.options)}
        if self.agents and "agents" not in self.game.options:  # another package's game may have taken the name
            headers["agents"] = ", ".join(map(_write_name, self.agents))
        if self.opening and "opening" not in self.game.options:
            headers["opening"] = str(min(self.opening, len(self.actions)))
        if self.game.definition.random_start or self.start != self.game.start():
            headers["position"] = str(self.start)
        states = self.states()
        moves = " ".join(map(State.move, states, self.actions))
        headers["moves"] = "\n  ".join(textwrap.wrap(moves, 72, break_on_hyphens=False, break_long_words=False))
        if end := self.end:
            headers["end"] = end
        if (result := result_of(states[-1], self.truncated, self.forfeit)) is not None:
            headers["result"] = write_result(result)
        return "".join(f"{name}: {value}".rstrip() + "\n" for name, value in headers.items())
