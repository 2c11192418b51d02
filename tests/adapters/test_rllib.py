"""RLlib samples inside this process. Ray is never started: that would reach out to the network."""

import copy
import pickle
import re
import socket

import numpy as np
import pytest
from numpy.testing import assert_equal

import quarterturn as qt
from tests import toy
from tests.adapters.episodes import MAX_CYCLES, every_trained_game
from tests.adapters.learners import any_legal
from tests.processes import ROOT
from tests.samples import every_game

pytestmark = [pytest.mark.extra("ray", "torch"), pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*Overriding")]


@pytest.fixture(autouse=True)
def rllib(monkeypatch):
    for name in "RAY_ENABLE_AUTO_CONNECT", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "RAY_USAGE_STATS_ENABLED":
        monkeypatch.setenv(name, "0")
    for name in "connect", "connect_ex", "sendto":
        monkeypatch.setattr(socket.socket, name, lambda *_: pytest.fail("something tried to connect"))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("something looked for a host"))
    import ray

    monkeypatch.setattr(ray, "init", lambda *_, **__: pytest.fail("something tried to start Ray"))
    from quarterturn.adapters import rllib

    yield rllib
    assert not ray.is_initialized()


def runner(game):
    """It samples with the configuration that the manual shows."""
    from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner

    [snippet] = re.findall(r"(?s)```py\n(from ray.*?)```", (ROOT / "docs/frameworks.md").read_text(encoding="utf-8"))
    exec(snippet, names := {})
    config = names["config"].environment(f"quarterturn_{game.name}")
    config.env_config = {**game.options, "max_cycles": MAX_CYCLES}
    return MultiAgentEnvRunner(config.env_runners(num_env_runners=0, num_envs_per_env_runner=2).debugging(seed=0))


def play(env, seen, steps):
    random, outcomes = np.random.default_rng(0), []
    for _ in range(steps):
        [(agent, view)] = seen.items()
        outcomes.append(env.step({agent: any_legal([view["action_mask"]], random)[0]}))
        seen = env.reset()[0] if outcomes[-1][2]["__all__"] or outcomes[-1][3]["__all__"] else outcomes[-1][0]
    return outcomes


@every_trained_game
@pytest.mark.parametrize("explore", [True, False])
def test_sampled_episodes_have_legal_actions_and_each_seats_returns(game, explore):
    results = []
    for episode in runner(game).sample(num_episodes=20, explore=explore):
        seats = [episode.agent_episodes[f"player_{seat}"] for seat in range(game.players)]
        state, played = game.start(), [0] * game.players
        for _ in range(sum(map(len, seats))):
            own, step = seats[state.mover], played[state.mover]
            assert_equal(
                own.get_observations(step), {"observation": state.observation(), "action_mask": state.action_mask()}
            )
            played[state.mover] += 1
            state = state.play(own.get_actions(step))
        assert [sum(own.get_rewards()) for own in seats] == pytest.approx(state.returns)
        assert {(own.is_terminated, own.is_truncated) for own in seats} == {(state.is_over, not state.is_over)}
        results.append(state.returns)
    assert len(results) >= 20
    assert np.any(results) or not explore


def test_sampling_in_fragments_loses_no_reward():
    game = qt.game("turning_points", players=3, board="hexagon:2", reward="margin")
    sampler, totals = runner(game), {}
    chunks = [chunk for _ in range(20) for chunk in sampler.sample(num_timesteps=10)]
    for chunk in chunks:
        for agent, own in chunk.agent_episodes.items():
            totals[chunk.id_, agent] = totals.get((chunk.id_, agent), 0) + sum(own.get_rewards())
    finished = [chunk for chunk in chunks if chunk.is_done]
    assert len(chunks) > len(finished) > 10
    for chunk in finished:
        last = chunk.agent_episodes["player_0"].get_observations(-1)["observation"]
        scores = last.sum(axis=(0, 1))[[3, 5, 1]]  # the planes of SW, NW and E
        assert [totals[chunk.id_, f"player_{seat}"] for seat in range(3)] == pytest.approx(
            (3 * scores - scores.sum()) / 14
        )


def test_the_module_gives_finite_gradients_and_no_chance_to_illegal_actions_on_the_full_board():
    import torch

    game = qt.game("turning_points")
    module, batch = runner(game).module["shared"], qt.batch(game, 8, seed=0)
    batch.reset()
    step = [batch.step(batch.random_actions()) for _ in range(60)][-1]
    inputs = {"obs": {"observation": torch.tensor(step.observation), "action_mask": torch.tensor(step.action_mask)}}
    logits = module._forward_train(inputs)["action_dist_inputs"]
    choice, values = module.get_train_action_dist_cls().from_logits(logits), module.compute_values(inputs)
    (choice.entropy() + choice.kl(choice) + choice.logp(choice.sample()) + values).sum().backward()
    assert_equal((logits.softmax(1) > 0).numpy(), step.action_mask)
    assert values.shape == (8,)
    assert all(weights.grad.isfinite().all() for weights in module.parameters())


@every_game
def test_every_masked_id_is_refused_and_every_other_is_played(rllib, game):
    env = rllib.TurnEnv(game)
    [(agent, view)] = play(env, env.reset(seed=0)[0], 1)[0][0].items()
    for action, is_legal in enumerate(view["action_mask"]):
        twin = copy.copy(env)
        if is_legal:
            twin.step({agent: action})
            assert twin.aec.position == env.aec.position.play(action)
        else:
            with pytest.raises(qt.IllegalMove):
                twin.step({agent: action})


@every_game
def test_copies_and_seeded_resets_repeat_the_game_and_old_observations_stay(rllib, game):
    env, new = rllib.TurnEnv(game, max_cycles=4), rllib.TurnEnv(game, max_cycles=4)
    seen = play(env, env.reset(seed=0)[0], 1)[0][0]
    kept, twin = copy.deepcopy(seen), pickle.loads(pickle.dumps(env))
    assert_equal(play(twin, seen, 30), play(env, seen, 30))
    assert_equal(play(env, env.reset(seed=1)[0], 30), play(new, new.reset(seed=1)[0], 30))
    assert_equal(seen, kept)


def test_endings_reach_every_seat(rllib):
    for heap, winner in (2, 1), (3, 0):
        env = rllib.TurnEnv(toy.game(heap=heap), max_cycles=1)
        env.reset()
        with pytest.raises(qt.QuarterturnError, match="player_0 is to move"):
            env.step({"player_1": 0})
        env.step({"player_0": 0})
        _, rewards, terminated, truncated, _ = env.step({"player_1": 0})
        assert rewards == {"player_0": -winner, "player_1": winner}
        assert (list(terminated.values()), list(truncated.values())) == ([bool(winner)] * 3, [not winner] * 3)
        with pytest.raises(qt.QuarterturnError, match="call reset"):
            env.step({"player_0": 0})
