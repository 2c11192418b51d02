"""Plays random games through the AEC environment and a batch side by side, and checks that they agree."""

from collections.abc import Iterator

import numpy as np

from quarterturn.adapters import aec
from quarterturn.checking.failures import expect, failure
from quarterturn.checking.position_checks import TOLERANCE
from quarterturn.core.batch import Step, batch
from quarterturn.core.game import Game, State

_SIDE_BY_SIDE = 32


def play_both_ways(game: Game, games: int, seed: int | None) -> Iterator[tuple[State, int]]:
    """Yield each game's last position and its number of actions. Raises CheckFailure."""
    rows = batch(game, min(games, _SIDE_BY_SIDE), seed=seed)
    envs = [aec.env(game) for _ in range(len(rows))]
    # Each row plays a set number of games: stopping at a total would favour the short ones.
    games_left = np.array([len(range(row, games, len(rows))) for row in range(len(rows))])
    step = rows.reset()
    for row, env in enumerate(envs):
        env.reset(options={"position": rows.position(row)})
    while (playing := games_left > 0).any():
        actions = rows.random_actions()
        before, step = step, rows.step(actions, where=playing)
        for row in np.flatnonzero(playing).tolist():
            env = envs[row]
            try:
                _check_view(env, before, row)
                env.step(actions[row])
                _check_outcome(env, step, row)
                if ended := step.terminated[row] or step.truncated[row]:
                    _check_ending(env, rows.position(row, final=True))
            except Exception as error:
                raise failure(error, game, env.record().start, env.record().actions) from error
            if ended:
                yield env.position, len(env.record().actions)
                games_left[row] -= 1
                env.reset(options={"position": rows.position(row)})


def _check_view(env: aec.GameEnv, step: Step, row: int) -> None:
    agent = env.agent_selection
    seen = env.observe(agent)
    expect(agent == env.possible_agents[step.mover[row]], "the two paths have different movers")
    expect(seen["observation"].tobytes() == step.observation[row].tobytes(), "the two paths' observations differ")
    expect(seen["action_mask"].tobytes() == step.action_mask[row].tobytes(), "the two paths' masks differ")
    if row == 0:  # a space takes longer to ask than all the rest
        expect(env.observation_space(agent).contains(seen), "an observation is outside its space")


def _check_outcome(env: aec.GameEnv, step: Step, row: int) -> None:
    rewards = list(env.rewards.values())
    expect(abs(sum(rewards)) < TOLERANCE, "the rewards do not sum to zero")
    expect(np.array(rewards, np.float32).tolist() == step.rewards[row].tolist(), "the two paths' rewards differ")
    endings = set(env.terminations.values()), set(env.truncations.values())
    expect(endings == ({step.terminated[row]}, {step.truncated[row]}), "the two paths end differently")


def _check_ending(env: aec.GameEnv, last: State) -> None:
    expect(env.position == last, "the two paths end in different positions")
    for agent in env.agents:
        seen = env.observe(agent)
        expect(env.observation_space(agent).contains(seen), "a last observation is outside its space")
        expect(not seen["action_mask"].any(), "a mask is not empty after the end")
