import os
import signal
import socket
import time

import numpy as np
import pytest

import quarterturn as qt
from selfplay import rollouts
from selfplay.playouts import play_out
from selfplay.rollouts import SelfPlay, own_turn_returns
from selfplay.settings import RunSettings
from tests import processes
from tests.samples import every_game, walk

needs_training = pytest.mark.extra("torch", "tensorboard", "matplotlib")
TINY = {"channels": 8, "blocks": 1, "games": 32, "horizon": 4, "evaluations": 1, "evaluation_games": 4}
SAMPLE_WEIGHTS = processes.ROOT / "tests" / "data" / "weights_v1.npz"
TRAINERS = ["selfplay_ppo", "alphazero"]


def test_returns_follow_each_seats_own_turns():
    """Seat 0 moves twice, seat 1 once and the game is truncated; in the next game seat 0 moves, then loses."""
    movers = np.array([0, 0, 1, 0, 1])
    values = np.array([[0.1, 9], [0.2, 9], [9, 0.3], [0.4, 9], [9, 0.5]])  # a 9 is never the mover's
    rewards = np.array([[0, 0], [0.25, -0.25], [0.5, -0.5], [0, 0], [-1, 1]])
    ended = np.array([False, False, True, False, True])
    afterwards = np.array([[0, 0], [0, 0], [0.8, -0.8], [0, 0], [0, 0]])
    game = (array[:, None] for array in (movers, values, rewards, ended, afterwards))
    returns = own_turn_returns(*game, discount=0.9, trace=0.5)[:, 0]

    truncated = 0.5 + 0.9 * 0.8  # seat 0's, from the third step
    second = 0.25 + 0.9 * truncated  # the other seat's move in between adds no estimate
    first = 0.9 * (0.5 * second + 0.5 * 0.2)  # its own next move does, with no change of sign
    advantages = (returns - values)[np.arange(5), movers]
    assert advantages == pytest.approx([first - 0.1, second - 0.2, -truncated - 0.3, -0.9 - 0.4, 1 - 0.5])


def test_rollouts_bootstrap_from_where_a_game_was_truncated():
    game = qt.game("house_of_doors", start="random", doors=0)  # without doors nobody is ever trapped
    selfplay = SelfPlay(game, RunSettings(games=1, horizon=5, max_cycles=1, trace=1), np.random.default_rng(0))
    selfplay._step = selfplay.batch.reset()
    state, evaluated = selfplay.batch.position(0), []

    def decide(step):
        return selfplay.batch.random_actions(), step.action_mask, np.zeros((1, 2), np.float32)

    def evaluate(observations, masks):
        evaluated.append(observations[0])
        return masks, np.array([[0.5, -0.5]])

    samples = selfplay.collect(decide, evaluate)
    for action in samples.actions[:4]:
        state = state.play(action)
    assert np.array_equal(evaluated[0], state.observation(0))
    assert samples.returns[:4, 0].tolist() == [0.5, 0.5, -0.5, -0.5]


def random_play_from(state, seat):
    """The exact mean of the final returns and of a seat's last view."""
    if state.is_over:
        return np.array(state.returns), state.observation(seat)
    outcomes = [random_play_from(state.play(action), seat) for action in state.legal_actions()]
    return tuple(np.mean(part, axis=0) for part in zip(*outcomes, strict=True))


@pytest.mark.parametrize("options", [{"reward": "margin"}, {"players": 3}], ids=str)
def test_with_playouts_a_return_and_an_ending_are_those_of_random_play_after_the_action(options):
    game = qt.game("turning_points", board="2x2", **options)
    selfplay = SelfPlay(game, RunSettings(games=3, horizon=4, playouts=4000), np.random.default_rng(0))
    states = []

    def decide(step):
        states.extend(selfplay.batch.position(row) for row in range(3))
        return selfplay.batch.random_actions(), step.action_mask, np.ones((3, game.players), np.float32)

    samples = selfplay.collect(decide, evaluate=None)
    for state, action, returns, ending in zip(states, samples.actions, samples.returns, samples.endings, strict=True):
        final, view = random_play_from(state.play(action), state.mover)
        assert returns == pytest.approx(np.roll(final - state.returns, -state.mover), abs=0.06)
        assert ending == pytest.approx(view, abs=0.04)


def test_playouts_are_discounted_and_go_on_from_a_truncation():
    games = qt.batch("house_of_doors", 1, seed=0, max_cycles=1)
    games.reset([games.game.start()])
    for _ in range(4):
        last = games.step(games.random_actions())
    assert last.truncated[0]
    started_from, results = [], []
    for discount in (1, 0.9):
        playouts = qt.batch(games.game, 1, seed=0, max_cycles=None)
        playouts.reset = lambda states, reset=playouts.reset: started_from.extend(states) or reset(states)
        results.append(play_out(games, last, last.mover, playouts, discount)[0][0, 0])
    assert started_from == [games.position(0, final=True)] * 2 != [games.position(0)] * 2
    assert 0 < abs(results[1]) < abs(results[0]) == 1


@needs_training
def test_muon_keeps_a_steps_directions_and_evens_out_their_lengths():
    import torch

    from selfplay.optimizer import orthogonalised

    torch.manual_seed(0)
    left, lengths, right = torch.linalg.svd(torch.randn(8, 72), full_matrices=False)
    evened = left.T @ orthogonalised(left * lengths * torch.logspace(0, -2, 8) @ right) @ right.T
    assert torch.allclose(evened, torch.eye(8), atol=0.35)


@needs_training
@every_game
@pytest.mark.parametrize("dense", [False, True])
def test_numpy_and_pytorch_agree_on_exported_weights(game, dense, tmp_path, monkeypatch):
    import torch

    from selfplay.network import Network

    monkeypatch.setitem(qt.core.registry._definitions, (game.name, 0), type(game._engine.definition))
    torch.manual_seed(0)
    network = Network(game, RunSettings(channels=6, blocks=2, dense=dense, playouts=1))
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.2)
    network.save_weights(tmp_path / "w.npz", game)
    states = [state for state in walk(game.start(0)) if not state.is_over]
    views = np.stack([state.observation() for state in states]), np.stack([state.action_mask() for state in states])
    for ours, theirs in zip(qt.load_weights(tmp_path / "w.npz")(*views), network.evaluate(*views), strict=True):
        assert theirs.std() > 1e-3
        assert np.allclose(ours, theirs, atol=1e-4)


@needs_training
@pytest.mark.slow
@pytest.mark.parametrize("sign", [1, -1], ids=["true rewards", "negated"])
@pytest.mark.parametrize(("name", "steps"), [("selfplay_ppo", 80_000), ("alphazero", 40_000)])
def test_a_short_run_learns_in_both_seats_unless_rewards_are_negated(name, steps, sign, tmp_path, monkeypatch):
    trainer = __import__(name)

    def signed_returns(movers, values, rewards, *rest):
        return own_turn_returns(movers, values, sign * rewards, *rest)

    def signed_search(batch, evaluate, *arguments, **options):
        """The search reads rewards from the rules, so its preferences are turned round instead."""
        found = search(batch, evaluate, *arguments, **options)
        policy = (found.policy > 0) / (found.policy + 1e-3)
        return found._replace(policy=policy / policy.sum(axis=1, keepdims=True), values=-found.values)

    search = qt.search
    monkeypatch.setattr(rollouts, "own_turn_returns", signed_returns)
    if sign < 0:
        monkeypatch.setattr(qt, "search", signed_search)
    shape = {"games": 128, "horizon": 8, "minibatch": 128, "evaluations": 1}
    run = trainer.train(trainer.Settings(options={"board": "4x4"}, steps=steps, out=str(tmp_path), **shape))
    result = qt.match(run.game, [tmp_path / "weights.npz", "random"], games=400)
    assert run.history[0]["random"] < 0.6
    assert (min(result.seat_scores[0]) > 0.8) == (sign > 0), result.seat_scores
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")
    assert list(tmp_path.glob("events.out.tfevents.*"))


@needs_training
@pytest.mark.slow
@pytest.mark.parametrize("name", TRAINERS)
@pytest.mark.parametrize(("game", "options"), [("house_of_doors", {}), ("turning_points", {"players": 6})])
@pytest.mark.parametrize("more", [{}, {"dense": True, "playouts": 2}], ids=str)
def test_a_seed_repeats_a_run_of_any_game(name, game, options, more, tmp_path):
    trainer = __import__(name)
    stems = [
        trainer.train(trainer.Settings(game, options, str(tmp_path / str(run)), steps=256, seed=seed, **TINY, **more))
        .network.stem.weight.tolist()
        for run, seed in enumerate((1, 1, 2))
    ]  # fmt: skip
    assert stems[0] == stems[1] != stems[2]


@needs_training
@pytest.mark.slow
def test_a_diverged_run_says_so_and_leaves_the_folder_free(tmp_path):
    import selfplay_ppo

    settings = selfplay_ppo.Settings(options={"board": "3x3"}, out=str(tmp_path), steps=9999, learning_rate=1e9, **TINY)
    with pytest.raises(qt.QuarterturnError, match="diverged"):
        selfplay_ppo.train(settings)
    assert not (tmp_path / "checkpoint.pt").exists()


@needs_training
@pytest.mark.slow
def test_a_run_starts_from_weights_that_fit(tmp_path):
    import alphazero

    shared = {"options": {"board": "3x3"}, "weights": str(SAMPLE_WEIGHTS), "out": str(tmp_path), "steps": 128, **TINY}
    with pytest.raises(qt.QuarterturnError, match=r"weights_v1\.npz.*these weights are for board"):
        alphazero.train(alphazero.Settings(**shared | {"options": {"board": "5x5"}}))
    with pytest.raises(qt.QuarterturnError, match="not a weight file"):
        alphazero.train(alphazero.Settings(**shared | {"weights": __file__}))
    with pytest.raises(qt.OptionError, match="needs --channels 4 --blocks 1, without --dense"):
        alphazero.train(alphazero.Settings(**shared))
    with pytest.raises(qt.OptionError, match="without --dense"):
        alphazero.train(alphazero.Settings(**shared | {"channels": 4}, dense=True))
    run = alphazero.train(alphazero.Settings(**shared | {"channels": 4}, playouts=2, learning_rate=0))
    with np.load(SAMPLE_WEIGHTS) as file:
        assert np.array_equal(run.network.stem.weight.detach(), file["stem.weight"])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"max_cycles": -1}, "--max-cycles must be 0 or more, not -1"),
        ({"channels": 10**6}, "--channels must be from 1 to 1024"),
        ({"playouts": 1000}, "--games times --playouts must be at most 65,536, not 256,000"),
    ],
)
def test_a_setting_out_of_range_is_named(changes, message):
    with pytest.raises(qt.OptionError, match=message):
        RunSettings(**changes)


def flags(folder, **more):
    settings = {**TINY, "board": "3x3", "out": folder, **more}
    return [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]


@needs_training
@pytest.mark.slow
@pytest.mark.parametrize(("name", "stop"), [("selfplay_ppo", signal.SIGINT), ("alphazero", signal.SIGKILL)])
def test_a_stopped_run_resumes(name, stop, tmp_path):
    import torch

    process = processes.start(f"examples/{name}.py", *flags(tmp_path, steps=1_280_000, evaluations=5000))
    try:
        for _ in range(3):
            assert "actions" in process.stdout.readline()
        time.sleep(0.05)
    finally:
        process.send_signal(stop)
        process.communicate(timeout=60)
    assert process.returncode == (130 if stop == signal.SIGINT else -stop)
    before = torch.load(tmp_path / "checkpoint.pt")
    assert before["steps"] >= 512

    trainer = __import__(name)
    shared = {"options": {"board": "3x3"}, "out": str(tmp_path), "steps": before["steps"] + 128, **TINY}
    with pytest.raises(qt.OptionError, match="already holds a run"):
        trainer.train(trainer.Settings(**shared))
    with pytest.raises(qt.OptionError, match="has --channels 8, not 4"):
        trainer.train(trainer.Settings(**shared | {"channels": 4}, resume=True))
    other = __import__(next(other for other in TRAINERS if other != name))
    with pytest.raises(qt.OptionError, match=r"has the trainer (PPO|AlphaZero), not"):
        other.train(other.Settings(**shared, resume=True))
    run = trainer.train(trainer.Settings(**shared, resume=True, learning_rate=0))
    assert run.history[:-1] == before["history"]
    assert run.steps == before["steps"] + 128
    assert torch.equal(run.network.stem.weight, before["network"]["stem.weight"])


RANK = """
import hashlib, os, {name} as trainer
run = trainer.train(trainer.Settings(options={{"board": "4x4"}}, out={out!r} + os.environ["RANK"], **{tiny}))
weights = hashlib.sha256(b"".join(tensor.numpy().tobytes() for tensor in run.network.state_dict().values()))
print(weights.hexdigest(), run.network.policy.weight.any().item(), run.selfplay.batch.position(0), sep="|")
"""


@needs_training
@pytest.mark.slow
@pytest.mark.parametrize("name", TRAINERS)
def test_two_processes_share_weights_but_not_games(name, tmp_path):
    """They get what torchrun gives its workers. Its own store would listen on every interface, so this is ours."""
    from torch.distributed import TCPStore

    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    store = TCPStore("127.0.0.1", port, is_master=True, wait_for_workers=False, master_listen_fd=listener.detach())
    group = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "WORLD_SIZE": 2, "TORCHELASTIC_USE_AGENT_STORE": True}
    group["GLOO_SOCKET_IFNAME"] = "lo" if os.uname().sysname == "Linux" else "lo0"
    script = RANK.format(name=name, out=str(tmp_path / "rank"), tiny=TINY | {"steps": 1024})
    ranks = [processes.start("-c", script, path=[processes.ROOT / "examples"], RANK=rank, **group) for rank in (0, 1)]
    try:
        first, second = (processes.finish(rank, 300).splitlines()[-1].split("|") for rank in ranks)
    finally:
        for rank in ranks:
            rank.kill()
        del store
    assert first[:2] == second[:2] == [first[0], "True"]
    assert first[2] != second[2]
    assert [path.name for path in tmp_path.iterdir()] == ["rank0"]
