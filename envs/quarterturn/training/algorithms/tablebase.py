"""Learning a solved game from its tablebase, on positions of every depth and those that the network plays into."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from quarterturn.agents.player import normalised
from quarterturn.core.batch import batch
from quarterturn.core.errors import OptionError
from quarterturn.core.game import Game
from quarterturn.core.states import States, rows_of, states_of
from quarterturn.jit.arrays import Array, Bytes
from quarterturn.solving import exam
from quarterturn.solving.tablebase.tablebase import Tablebase, tablebase
from quarterturn.training.algorithms.imitation import Imitation
from quarterturn.training.algorithms.selfplay import sampled
from quarterturn.training.learning.samples import Samples
from quarterturn.training.settings import setting, shared

if TYPE_CHECKING:
    from quarterturn.training.learning.trainer import Trainer

SLOWER = 0.8  # the odds of an action that wins one turn later than another, or loses one turn sooner
SEARCH_TIME = 200  # microseconds; positions whose answers need a longer search are learnt from that much more rarely


@dataclass(frozen=True, kw_only=True)
class FromTablebase(Imitation):
    algorithm = "tablebase"
    summary = "it learns the exact answers of the game's table, but never those of the exam"

    discount: float = shared("discount", 1.0)
    window: int = shared("window", 8)
    reuse: int = shared("reuse", 1)
    focus: float = setting(0.0, "How far it keeps its own preferences among actions of equal result", most=1)
    positions: int = setting(1_000_000, "How many are drawn to start from", 1, 10**7)

    @classmethod
    def suited(cls, game: Game, given: Mapping[str, Any], trained_on: Game | None) -> dict[str, Any]:
        chosen = {"channels": 48, "blocks": 4, "games": 1024, "horizon": 6, "learning_rate": 4e-3, "bfloat16": True}
        return chosen | (
            {"horizon": 3, "minibatch": 512, "block_rate": 2.0} if game.engine.length else {"discount": 0.99}
        )

    def check(self) -> None:
        tablebase(self.rewarded_game())
        super().check()

    def idle(self) -> dict[str, str]:
        return super().idle() | ({} if self.starts is None else {"positions": "with --starts"})

    def learn(self, trainer: "Trainer", game: Game) -> Iterator[dict[str, float]]:
        table, held_out, random = tablebase(game), exam.find(game), trainer.random
        plan, seats = game.definition.tablebase_plan(), range(game.players)
        assert plan
        signs = np.array([np.roll([game.engine.sign(mover, seat) for seat in seats], -mover) for mover in seats], "f4")
        draw = starts_after_random_play if game.engine.length else starts_of_every_depth
        starts = rows_of(trainer.starts) if trainer.starts else draw(table, self.positions, random)
        if held_out and not len(starts := starts[~held_out.contains(states_of(game, starts))]):
            raise OptionError("all of the starts are in the exam, which is never learnt from")

        def fit(rows: Bytes) -> States:
            """The positions, with new starts in place of those that are over, in the exam, or too slow."""
            states, new = states_of(game, rows), np.arange(len(rows))
            unfit = states.is_over | (held_out.contains(states) if held_out else False)
            while len(new := new[unfit | (plan.search_time(rows[new]) * random.random(len(new)) > SEARCH_TIME)]):
                rows[new], unfit = starts[random.integers(len(starts), size=len(new))], np.zeros(len(new), np.bool_)
            return states

        def collect() -> Samples:
            states, steps = states_of(game, starts[random.integers(len(starts), size=self.games)]), []
            for _ in range(self.horizon):
                states = fit(rows_of(states).copy())
                views = states.observations(), states.action_masks()
                parts = (states[rows] for rows in np.array_split(np.arange(len(states)), self.threads) if len(rows))
                results, turns = map(np.concatenate, zip(*threads.map(table.lookup_actions, parts), strict=True))
                (policy, value), (own, _) = targets(results, turns, self.discount), trainer.evaluate(*views)
                values = value * signs[states.movers]
                steps.append(Samples(*views, normalised(policy * (own + 1e-9) ** self.focus), values))
                states = states.play(sampled(own, random))
            return Samples.joined(steps)

        with ThreadPoolExecutor(self.threads) as threads:
            yield from self.imitate(trainer, game, collect)


def starts_after_random_play(table: Tablebase, count: int, random: np.random.Generator) -> Bytes:
    """For a game that always ends: as many after each number of actions. Among all positions, early ones are rare."""
    length = table.game.engine.length
    games, steps = batch(table.game, -(-count // length), seed=int(random.integers(2**63))), []
    games.reset()
    for _ in range(length):
        steps.append(rows_of(games.states()))
        games.step(games.random_actions())
    return np.concatenate(steps)


def starts_of_every_depth(table: Tablebase, count: int, random: np.random.Generator) -> Bytes:
    """As many draws as wins in 1 turn, in 2 or 3, in 4 to 7 and so on. Among all positions, deep wins are rare."""
    longest = len(table.census) // 2
    kinds: list[tuple[int, tuple[int, int] | None]]
    kinds = [(1, (2**power, 2 ** (power + 1) - 1)) for power in range(longest.bit_length())]
    kinds += [(0, None)] * (table.positions > sum(table.census))
    size = -(-count // len(kinds))
    parts = (
        table.sample(size, turns, int(random.integers(2**63)), value=value, include_exam=True) for value, turns in kinds
    )
    return np.concatenate([rows_of(part) for part in parts])


def targets(values: Array, turns: Array, discount: float) -> tuple[Array, Array]:
    """From each action's value and turns: a policy that keeps the result, and the mover's value."""
    best = values.max(axis=1, keepdims=True)
    delays = np.where(values == best, best * turns, np.inf).astype(np.float32)  # the winner hurries, the loser delays
    least = delays.min(axis=1, keepdims=True)
    odds = SLOWER ** (delays - least)
    value = best * discount ** np.abs(least)
    return odds / odds.sum(axis=1, keepdims=True), value
