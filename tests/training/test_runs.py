import os
import shutil
import signal
import socket
import time

import pytest

import quarterturn as qt
from quarterturn import training
from quarterturn.training import rollouts
from tests import processes, toy
from tests.release import pins
from tests.samples import DATA
from tests.training.tiny import SHAPE, TINY, needs_training, tiny_run

pytestmark = [needs_training, pytest.mark.slow]
TRAINERS = ["ppo", "alphazero"]


def negate_rewards(monkeypatch):
    from quarterturn.training import alphazero

    def negated_returns(movers, values, rewards, *rest, true=rollouts.own_turn_returns):
        return true(movers, values, -rewards, *rest)

    def negated_search(*arguments, **options):
        """The search reads rewards from the rules, so its preferences are turned round instead."""
        found = qt.search(*arguments, **options)
        policy = (found.policy > 0) / (found.policy + 1e-3)
        return found._replace(policy=policy / policy.sum(axis=1, keepdims=True), values=-found.values)

    def negated_playouts(*arguments, true=rollouts.play_out):
        rewards, endings, advantages = true(*arguments)
        return -rewards, endings, -advantages

    monkeypatch.setattr(rollouts, "play_out", negated_playouts)
    monkeypatch.setattr(rollouts, "own_turn_returns", negated_returns)
    monkeypatch.setattr(alphazero, "search", negated_search)


@pytest.mark.parametrize("is_negated", [False, True], ids=["true rewards", "negated"])
@pytest.mark.parametrize(
    ("settings", "least"),
    [
        ({"board": "3x3", "steps": 40_000, "league": 0.5}, 0.75),
        ({"board": "3x3", "steps": 30_000, "algorithm": "alphazero", "games": 256, "minibatch": 128}, 0.75),
        ({"board": "7x3", "players": 3, "steps": 30_000, "channels": 16, "blocks": 1}, 0.5),
    ],
    ids=["league", "alphazero", "playouts"],
)
def test_a_short_run_learns_in_every_seat_unless_rewards_are_negated(
    settings, least, is_negated, tmp_path, monkeypatch
):
    if is_negated:
        negate_rewards(monkeypatch)
    run = training.train("turning_points", out=tmp_path, evaluations=1, evaluation_games=32, snapshots=2, **settings)
    result = qt.match(run.game, [tmp_path / "weights.npz", *["random"] * (run.game.players - 1)], games=600)
    assert (min(result.seat_scores[0]) > least) != is_negated, result.seat_scores
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")
    assert list(tmp_path.glob("events.out.tfevents.*"))


@pytest.mark.parametrize("is_negated", [False, True], ids=["true rewards", "negated"])
def test_a_best_response_gains_most_of_what_the_exact_one_does(is_negated, tmp_path, monkeypatch, capsys):
    if is_negated:
        negate_rewards(monkeypatch)
    game = qt.game("turning_points", board="2x2")
    run = training.train(game, against="random", out=tmp_path, steps=20_000, games=64, horizon=4, evaluations=1)
    exact = qt.exploitability(game, "random").nash_conv / game.players
    assert run.gain.interval[0] < exact
    assert (run.gain.mean > 0.6 * exact) != is_negated
    assert run.history[-1]["against"] == run.history[-1]["random"]
    assert str(run.gain) in capsys.readouterr().out


@pytest.mark.parametrize("algorithm", TRAINERS)
@pytest.mark.parametrize(
    ("game", "more"),
    [
        (qt.game("house_of_doors", size=3), {"league": 0.5, "snapshots": 2}),
        (qt.game("turning_points", players=6, board="hexagon:2"), {"playouts": 2, "shaped": True}),
    ],
    ids=["doors", "six"],
)
def test_a_seed_repeats_a_run(algorithm, game, more, tmp_path):
    runs = [tiny_run(tmp_path / str(run), game, algorithm, seed=seed, **more) for run, seed in enumerate((1, 1, 2))]
    first, same, other = (run.network.policy.weight.tolist() for run in runs)
    assert first == same != other


def test_a_game_of_ones_own_trains_and_ends_with_the_tournament_of_its_snapshots(tmp_path, capsys):
    with toy.registered():
        run = tiny_run(tmp_path, toy.game(players=3), steps=768, snapshots=3, league=0.5)
    assert run.snapshots == sorted((tmp_path / "snapshots").iterdir())
    assert run.tournament.names == ("0001", "0002", "0003")
    assert len({path.read_bytes() for path in run.snapshots}) == len(run.league.members) == 3
    assert run.snapshots[-1].read_bytes() == (tmp_path / "weights.npz").read_bytes()
    assert str(run.tournament) in capsys.readouterr().out
    assert (tmp_path / "tournament.png").exists()


def test_shaped_rewards_are_those_of_the_games_and_the_weights_but_not_of_the_run(tmp_path):
    run = tiny_run(tmp_path, shaped=True)
    games = run.game, run.selfplay.batch.game, qt.load_weights(tmp_path / "weights.npz").game
    assert [game.options["reward"] for game in games] == ["win", "margin", "margin"]


def test_minutes_are_for_training_and_evaluation_keeps_to_its_share(tmp_path, monkeypatch):
    """On a clock where compiling takes 1,000 s, a rollout 100 s, and grading 1 s a position."""
    from quarterturn.training import evaluation

    clock, grading, collect = [0.0], [], rollouts.SelfPlay.collect

    def slow_collect(*arguments):
        clock.append(100 if 1000 in clock else 1000)
        return collect(*arguments)

    def slow_grade(*arguments, positions):
        clock.append(positions), grading.append(positions)
        return qt.grade(*arguments, positions=1)

    monkeypatch.setattr(time, "monotonic", lambda: sum(clock))
    monkeypatch.setattr(rollouts.SelfPlay, "collect", slow_collect)
    monkeypatch.setattr(evaluation, "grade", slow_grade)
    run = tiny_run(tmp_path, steps=0, minutes=20, evaluations=4, evaluation_games=200)
    assert (clock.count(100), run.seconds, len(run.history)) == (12, 1200, 5)
    assert 20 < sum(grading) <= 120


def test_a_diverged_run_says_so_and_leaves_the_folder_free(tmp_path):
    with pytest.raises(qt.QuarterturnError, match="diverged"):
        tiny_run(tmp_path, steps=9999, learning_rate=1e9)
    assert tiny_run(tmp_path).steps == 256


def test_a_run_killed_before_its_first_checkpoint_resumes_from_the_beginning(tmp_path, capsys):
    (tmp_path / "events.out.tfevents.0").touch()
    assert tiny_run(tmp_path, resume=True).steps == 256
    assert "starts from the beginning" in capsys.readouterr().out


def test_an_earlier_runs_snapshots_are_never_mixed_with_new_ones(tmp_path):
    (tmp_path / "snapshots").mkdir()
    (tmp_path / "snapshots" / "0003.npz").touch()
    with pytest.raises(qt.OptionError, match="earlier run's snapshots"):
        tiny_run(tmp_path)


def test_resuming_keeps_settings_and_the_league_and_says_what_changed(tmp_path, capsys):
    first = tiny_run(tmp_path, snapshots=2, league=0.5, clip=0.1)
    capsys.readouterr()
    run = training.train(first.game, out=tmp_path, resume=True, steps=512, learning_rate=0)
    assert [line for line in capsys.readouterr().out.splitlines() if line.startswith("Resuming")] == [
        "Resuming with --steps 512, which was 256.",
        f"Resuming with --learning-rate 0.0, which was {first.settings.learning_rate}.",
    ]
    assert (run.settings.clip, run.settings.channels, len(run.snapshots), len(run.league.members)) == (0.1, 8, 3, 3)
    views = (states := qt.States([run.game.start()])).observations(), states.action_masks()
    for member, path in zip(run.league.members, run.snapshots, strict=True):
        assert member.probabilities(states) == pytest.approx(qt.load_weights(path)(*views)[0], abs=1e-6)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"resume": False}, "already holds a run"),
        ({"channels": 4, "blocks": 2}, "has --channels 8, not 4; --blocks 1, not 2"),
        ({"algorithm": "alphazero"}, "has --algorithm ppo, not alphazero"),
        ({"board": "3x2"}, "has --game .*3x3.*, not .*3x2"),
        ({"against": "greedy"}, "has --against None, not greedy"),
    ],
)
def test_a_checkpoint_of_another_run_is_refused(changes, message, tmp_path):
    shutil.copy(DATA / "checkpoint_v1.pt", tmp_path / "checkpoint.pt")
    with pytest.raises(qt.OptionError, match=message):
        tiny_run(tmp_path, **{"resume": True} | changes)


@pytest.mark.parametrize(
    ("sample", "board"), [(pins.FIRST / "checkpoint_v0.pt", "3x2"), (DATA / "checkpoint_v1.pt", "3x3")]
)
def test_a_checkpoint_of_each_format_resumes_with_no_flags(sample, board, tmp_path):
    import torch

    shutil.copy(sample, tmp_path / "checkpoint.pt")
    before = torch.load(sample)
    run = training.train("turning_points", board=board, out=tmp_path, resume=True, steps=512, learning_rate=0)
    assert run.history[: len(before["history"])] == before["history"] != run.history
    assert all(torch.equal(run.network.state_dict()[name], tensor) for name, tensor in before["network"].items())
    assert torch.load(tmp_path / "checkpoint.pt")["format"] == 1


def test_a_damaged_or_newer_checkpoint_is_refused(tmp_path):
    import torch

    (tmp_path / "checkpoint.pt").write_bytes((DATA / "checkpoint_v1.pt").read_bytes()[:-100])
    with pytest.raises(qt.OptionError, match="is damaged"):
        tiny_run(tmp_path, resume=True)
    torch.save({"format": 2}, tmp_path / "checkpoint.pt")
    with pytest.raises(qt.OptionError, match=r"format 2.*upgrade"):
        tiny_run(tmp_path, resume=True)


@pytest.mark.parametrize(("script", "stop"), [("selfplay_ppo", signal.SIGINT), ("alphazero", signal.SIGKILL)])
def test_a_stopped_script_resumes(script, stop, tmp_path):
    import torch

    settings = SHAPE | TINY | {"out": str(tmp_path), "steps": 1_280_000, "evaluations": 5000}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
    process = processes.start(f"examples/{script}.py", *flags, "--game", "house_of_doors", "--size", "3")
    try:
        for _ in range(3):
            assert "actions" in process.stdout.readline()
        time.sleep(0.05)
    finally:
        process.send_signal(stop)
        process.communicate(timeout=60)
    assert process.returncode == (130 if stop == signal.SIGINT else -stop)
    before = torch.load(tmp_path / "checkpoint.pt")
    assert before["steps"] >= 256

    trainer = __import__(script)
    settings |= {"steps": before["steps"] + 128, "resume": True, "learning_rate": 0}
    run = trainer.train(trainer.Settings("house_of_doors", {"size": 3}, **settings))
    assert run.history[:-1] == before["history"]
    assert run.steps == before["steps"] + 128
    assert torch.equal(run.network.stem.weight, before["network"]["stem.weight"])


RANK = """
import hashlib, os
from tests.training.tiny import tiny_run
run = tiny_run({out!r} + os.environ["RANK"], algorithm={algorithm!r}, board="4x4", steps=1024, snapshots=2, league=0.5)
weights = hashlib.sha256(b"".join(tensor.numpy().tobytes() for tensor in run.network.state_dict().values()))
print(weights.hexdigest(), run.network.policy.weight.any().item(), run.selfplay.batch.position(0), sep="|")
"""


@pytest.mark.parametrize("algorithm", TRAINERS)
def test_two_processes_share_weights_but_not_games(algorithm, tmp_path):
    """They get what torchrun gives its workers. Its own store would listen on every interface, so this is ours."""
    from torch.distributed import TCPStore

    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    store = TCPStore("127.0.0.1", port, is_master=True, wait_for_workers=False, master_listen_fd=listener.detach())
    group = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "WORLD_SIZE": 2, "TORCHELASTIC_USE_AGENT_STORE": True}
    group["GLOO_SOCKET_IFNAME"] = "lo" if os.uname().sysname == "Linux" else "lo0"
    script = RANK.format(algorithm=algorithm, out=str(tmp_path / "rank"))
    ranks = [processes.start("-c", script, RANK=rank, **group) for rank in (0, 1)]
    try:
        first, second = (processes.finish(rank, 300).splitlines()[-1].split("|") for rank in ranks)
    finally:
        for rank in ranks:
            rank.kill()
        del store
    assert first[:2] == second[:2] == [first[0], "True"]
    assert first[2] != second[2]
    assert [path.name for path in tmp_path.iterdir()] == ["rank0"]
