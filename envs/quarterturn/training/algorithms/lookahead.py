"""Self-play that looks one move ahead, and values a position by a forecast of its final board.

A result is one number, but a final board has some for each cell, and so teaches far faster. The network forecasts it
after a few of its likely actions, and its policy moves towards those whose forecasts pay best. That is Gumbel
AlphaZero with a search of depth one. It needs a game in which each cell adds to the returns by what it shows.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from quarterturn.core.errors import OptionError
from quarterturn.core.game import Game
from quarterturn.core.hooks import MOVER, copy_state, payoff, play
from quarterturn.core.states import States, rows_of
from quarterturn.jit.arrays import Array, Bytes, Flags, Tables
from quarterturn.jit.bits import signed
from quarterturn.jit.compiler import kernel
from quarterturn.training.algorithms.endings import Endings, endings_of
from quarterturn.training.algorithms.selfplay import SelfPlay, from_mover
from quarterturn.training.learning.samples import Samples
from quarterturn.training.settings import LONG, Settings, setting, shared, smaller_games

if TYPE_CHECKING:
    from quarterturn.training.learning.trainer import Trainer

KEPT = 0.9  # of the logits in each improvement, so that unlikely actions come back into view
WEIGHTS = {"policy": 1.0, "ending": 0.6, "points": 2.5, "gain": 6.0, "value": 0.5}  # of the losses


@dataclass(frozen=True, kw_only=True)
class Lookahead(Settings):
    algorithm = "lookahead"
    summary = "in games against itself, it learns which of a few likely actions leads to the best final board"

    opening: int = shared("opening", 0)
    trace: float = shared("trace", 0.75)
    candidates: int = setting(4, "Actions that are compared in each position", 2, 256)
    tolerance: float = setting(0.15, "In points; the lower, the more the best candidate is favoured", least=0.001)

    @classmethod
    def suited(cls, game: Game, given: Mapping[str, Any], trained_on: Game | None) -> dict[str, Any]:
        length = game.engine.length
        chosen: dict[str, Any] = {"channels": 48, "blocks": 4, "bfloat16": True}
        chosen |= {"shaped": True, "horizon": 8, "opening": length // 2}
        # Without decay, steps this large fill the blocks with noise, and the network learns to silence them.
        chosen |= {"learning_rate": 6e-3, "block_rate": 1.5, "block_decay": 0.1}
        if trained_on:  # it has yet to forecast, and large steps would undo it
            chosen["learning_rate"] = 2e-3
        if length > LONG:
            may_start_small = not (trained_on or given.get("dense") or "starts" in given)
            chosen |= {"minibatch": 192, "small_boards": 0.5 if may_start_small and smaller_games(game) else 0.0}
        return chosen

    def check(self) -> None:
        if self.network is not None:
            raise OptionError("lookahead needs the built-in network's forecasts; with --network, use --algorithm ppo")
        if not endings_of(game := self.rewarded_game()):
            advice = "add --shaped, or " if game.definition.shaped_rewards and not self.shaped else ""
            cause = f"lookahead needs returns that add up over the final board, unlike {game}'s"
            raise OptionError(f"{cause}; {advice}use --algorithm ppo")
        super().check()

    def heads(self) -> tuple[str, ...]:
        return "ending", "gain"

    def rollouts_held(self) -> int:
        return 4  # its samples are that much larger

    def learn(self, trainer: "Trainer", game: Game) -> Iterator[dict[str, float]]:
        endings, length = endings_of(game), game.engine.length
        assert endings
        part = length / trainer.game.engine.length  # below 1 on a smaller board
        selfplay = SelfPlay(trainer, game, round(self.opening * part))
        while True:
            moves = [_move(trainer, self, selfplay, endings) for _ in range(self.horizon)]
            targets = lambda_targets(moves, self.trace)
            samples = Samples.joined([_samples(*pair, endings) for pair in zip(moves, targets, strict=True)])
            for minibatch in trainer.minibatches(samples, self.minibatch * (2 if part < 0.5 else 1)):
                outputs = trainer.outputs(minibatch)
                assert outputs.endings is not None
                assert outputs.gains is not None
                errors = outputs.endings[..., endings.planes].flatten(1) - minibatch.endings
                slips = (outputs.gains - minibatch.gains).abs()
                slips = (slips * slips / 2).where(slips < 1, slips - 0.5)  # Huber's loss, as a few gains are far out
                losses = {
                    "policy": outputs.policy_loss(minibatch.policy),
                    "ending": errors.square().sum(dim=1).mean(),
                    "points": (errors * minibatch.worth).sum(dim=1).square().mean() / length,
                    "gain": (slips * minibatch.masks).sum() / minibatch.masks.sum(),
                    "value": outputs.value_loss(minibatch.values),
                }
                trainer.descend(sum(WEIGHTS[name] * loss for name, loss in losses.items()))
            yield {name: loss.item() for name, loss in losses.items()}


class Move(NamedTuple):
    """One action in each game. The forecasts are common endings."""

    states: States
    policy: Array
    expected: Array  # by the improved policy
    played: Array  # after the action that was played
    goes_on: Array


def lambda_targets(moves: list[Move], trace: float) -> list[Array]:
    """Each expected ending, corrected by how far the next position's target differs from its forecast."""
    targets = [moves[-1].expected]
    for move in reversed(moves[:-1]):
        targets.append(move.expected + trace * move.goes_on[:, None] * (targets[-1] - move.played))
    return targets[::-1]


def _move(trainer: "Trainer", settings: Lookahead, selfplay: SelfPlay, endings: Endings) -> Move:
    states, masks, random = selfplay.states, selfplay.views[1], trainer.random
    rows, count = np.arange(len(states))[:, None], min(settings.candidates, states.game.num_actions)
    priors, _ = trainer.evaluate(*selfplay.views)
    logits = np.where(masks, KEPT * np.log(priors + 1e-20), -np.inf)
    noisy = logits - np.log(random.standard_exponential(logits.shape, np.float32) + 1e-30)
    candidates = np.argpartition(-noisy, count - 1, axis=1)[:, :count]  # a sample without replacement

    # Where too few actions are legal, a legal one stands in for the others, which have no weight.
    legal = np.where(masks[rows, candidates], candidates, noisy.argmax(axis=1)[:, None])
    after = states[rows.repeat(count)].play(legal.ravel())
    views = trainer.forecast(observations := after.observations())
    views[after.is_over] = observations[after.is_over]
    forecasts = endings.common(views, after.movers).reshape(len(states), count, -1)
    points = (forecasts @ endings.worth[states.movers, :, None])[..., 0]
    usual = (_softmax(logits[rows, candidates]) * points).sum(axis=1, keepdims=True)
    advantages = (points - usual) / settings.tolerance
    logits[rows, candidates] += advantages

    best = (noisy[rows, candidates] + advantages).argmax(axis=1)[:, None]
    actions, played = candidates[rows, best][:, 0], forecasts[rows, best][:, 0]
    expected = (_softmax(logits[rows, candidates])[:, None] @ forecasts)[:, 0]
    return Move(states, _softmax(logits), expected, played, goes_on=selfplay.advance(actions)[1])


def _samples(move: Move, target: Array, endings: Endings) -> Samples:
    states, movers, masks = move.states, move.states.movers, move.states.action_masks()
    gains = np.zeros(masks.shape, np.float32)
    states.game.engine.run(_write_gains, rows_of(states), masks, rows_of(states)[0].copy(), gains)
    values = from_mover(target @ endings.worth.T * endings.point - states.returns, movers).astype(np.float32)
    seen, worth = endings.seen_by(target, movers), endings.seen_by(endings.worth[movers], movers)
    return Samples(states.observations(), masks, move.policy, values, seen, gains=gains / endings.point, worth=worth)


def _softmax(logits: Array) -> Array:
    odds: Array = np.exp(logits - logits.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


@kernel
def _write_gains(tables: Tables, states: Bytes, masks: Flags, state: Bytes, gains: Array) -> None:
    for row in range(len(states)):
        mover = signed(states[row, MOVER])
        before = payoff(tables, states[row], mover)
        for action in range(tables.num_actions):
            if masks[row, action]:
                copy_state(states[row], state)
                play(tables, state, action)
                gains[row, action] = payoff(tables, state, mover) - before
