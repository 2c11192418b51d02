"""A run is never lost: not to another run, a signal, a kill, a full disk or its own divergence."""

import errno
import os
import shutil
import signal
import time
from pathlib import Path

import pytest

import quarterturn as qt
from quarterturn import training
from tests import processes
from tests.release import pins
from tests.samples import DATA
from tests.training.tiny import SHAPE, TINY, files_in, needs_training, tiny_run

pytestmark = [needs_training, pytest.mark.slow]


@pytest.mark.parametrize("resume", [False, True])
def test_a_folder_takes_one_run_at_a_time(resume, tmp_path):
    def second_run(_):
        with pytest.raises(qt.OptionError, match=r"another run is using|already holds a run"):
            tiny_run(tmp_path, resume=resume)
        return {"refused": 1}

    assert tiny_run(tmp_path, measure=second_run).history[0]["refused"] == 1


def test_a_run_that_ends_while_another_gets_ready_is_not_overwritten(tmp_path):
    from tests.training.modules import Mine

    def slow_to_make(game):
        tiny_run(tmp_path)
        return Mine(game)

    with pytest.raises(qt.OptionError, match="another run is using"):
        tiny_run(tmp_path, network=slow_to_make)


@pytest.mark.parametrize(
    "name", ["weights.npz", "weights.onnx", "snapshots/0003.npz", "history.csv", "curve.png", "tournament.png"]
)
@pytest.mark.parametrize("resume", [False, True])
def test_files_without_a_checkpoint_are_never_overwritten(name, resume, tmp_path):
    (tmp_path / "snapshots").mkdir()
    (tmp_path / name).write_text("mine")
    with pytest.raises(qt.OptionError, match=f"would overwrite .*{Path(name).name}"):
        tiny_run(tmp_path, resume=resume)
    assert files_in(tmp_path) == {name: b"mine"}


def test_a_diverged_run_says_so_and_leaves_the_folder_free(tmp_path):
    with pytest.raises(qt.QuarterturnError, match="diverged"):
        tiny_run(tmp_path, steps=9999, learning_rate=1e9, blocks=4)  # deep enough to overflow
    assert tiny_run(tmp_path).steps == 256


def test_one_nan_just_before_a_snapshot_replaces_nothing(tmp_path):
    import torch

    from tests.training.modules import NotANumberOnce

    with pytest.raises(qt.QuarterturnError, match="diverged"):
        tiny_run(tmp_path, network=NotANumberOnce, steps=384, snapshots=3)
    assert torch.load(tmp_path / "checkpoint.pt")["steps"] == qt.load_weights(tmp_path / "weights.onnx").steps == 256


def test_an_error_in_measure_loses_no_training_and_its_row_is_made_on_resuming(tmp_path):
    answers = iter([{"mine": 1}])
    with pytest.raises(qt.OptionError, match="measure must return a dict"):
        tiny_run(tmp_path, measure=lambda _: next(answers, None))
    assert qt.load_weights(tmp_path / "weights.npz").steps == 256
    for _ in range(2):
        tiny_run(tmp_path, measure=lambda _: {"mine": 2}, resume=True)
        rows = [row for row in training.read_runs(tmp_path) if row["figure"] == "mine"]
        assert [(row["steps"], row["value"]) for row in rows] == [(0, 1), (256, 2)]


def test_resuming_a_complete_run_changes_no_file(tmp_path, monkeypatch):
    from quarterturn.training.learning.processes import Processes

    tiny_run(tmp_path, bfloat16=True)
    before = files_in(tmp_path)
    for changes, message in [({"seed": 7}, "--seed 0, not 7"), ({"half": True}, "complete, so --half can change only")]:
        with pytest.raises(qt.OptionError, match=message):
            tiny_run(tmp_path, resume=True, **changes)
    monkeypatch.setattr(Processes, "has_bfloat16", False)
    tiny_run(tmp_path, resume=True)
    assert files_in(tmp_path) == before
    for name in ("weights.npz", "curve.png"):
        (tmp_path / name).write_bytes(b"mine")
    before = files_in(tmp_path)
    tiny_run(tmp_path, resume=True)
    assert files_in(tmp_path) == before


def test_a_run_whose_settings_changed_is_no_seed_of_one_that_had_them_throughout(tmp_path):
    from quarterturn.experiments.curves import groups_of
    from quarterturn.experiments.history import read_histories

    for out, steps in (("extended", 256), ("extended", 512), ("extended", 512), ("whole", 512)):
        tiny_run(tmp_path / out, steps=steps, resume=True)
    assert list(groups_of(read_histories(tmp_path / "*"))) == ["ppo earlier_steps=256", "ppo"]


def test_a_disk_without_locks_is_refused(tmp_path, monkeypatch):
    def missing(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", missing)
    with pytest.raises(qt.OptionError, match="has no locks"):
        tiny_run(tmp_path)


@pytest.mark.parametrize("written", range(5))
def test_a_kill_at_each_file_of_the_first_save_leaves_a_run_that_resumes(written, tmp_path, monkeypatch):
    """The starting weights go too, once the checkpoint has made them needless."""
    start = shutil.copy(DATA / "weights_v1.npz", tmp_path)
    out, replace, lives = tmp_path / "run", Path.replace, iter(range(written))

    def dying(draft, target):
        if out in target.parents and next(lives, None) is None:
            shutil.copytree(out, tmp_path / "killed")
            raise SystemExit
        return replace(draft, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", dying)
        with pytest.raises(SystemExit):
            tiny_run(out, weights=start, snapshots=2)
    out = tmp_path / "killed"
    assert list(out.rglob(".*.tmp"))
    if written:
        os.remove(start)
    run = tiny_run(out, weights=start, snapshots=2, resume=True)
    assert [qt.load_weights(path).steps for path in run.snapshots] == [128, 256]
    assert not list(out.rglob(".*.tmp"))


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("name", ["events.out", ".checkpoint.pt", ".weights.npz", ".history.csv", ".tournament.png"])
def test_a_full_disk_names_the_file(name, tmp_path, monkeypatch):
    def full(path, *mode, true=Path.open, **keywords):
        return open("/dev/full", "wb") if path.name.startswith(name) else true(path, *mode, **keywords)

    monkeypatch.setattr(Path, "open", full)
    with pytest.raises(OSError, match=name.strip(".")) as caught:
        tiny_run(tmp_path, snapshots=2)
    assert caught.value.errno == errno.ENOSPC


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_saves_the_run_and_does_not_wait_for_the_evaluation_that_is_due(name, tmp_path, monkeypatch):
    from quarterturn.training.learning.trainer import Trainer

    number, descend = getattr(signal, name), Trainer.descend
    usual = signal.signal(number, signal.default_int_handler)  # it may have been ignored, as under nohup
    monkeypatch.setattr(Trainer, "descend", lambda *given: signal.raise_signal(number) or descend(*given))
    with pytest.raises(KeyboardInterrupt if name == "SIGINT" else SystemExit):
        tiny_run(tmp_path, evaluations=2)
    assert signal.signal(number, usual) is signal.default_int_handler
    assert qt.load_weights(tmp_path / "weights.npz").steps == 128
    assert {row["steps"] for row in training.read_runs(tmp_path)} == {0}
    monkeypatch.undo()
    assert [row["steps"] for row in tiny_run(tmp_path, evaluations=2, resume=True).history] == [0, 128, 256]


@pytest.mark.parametrize(("algorithm", "stop"), [("ppo", signal.SIGTERM), ("alphazero", signal.SIGKILL)])
def test_a_stopped_command_resumes(algorithm, stop, tmp_path):
    import torch

    settings = SHAPE | TINY | {"out": str(tmp_path), "steps": 1_280_000, "evaluations": 5000}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
    process = processes.start(*f"-m quarterturn train house_of_doors --size 3 --algorithm {algorithm}".split(), *flags)
    try:
        evaluations = (line for line in process.stdout if " s  random " in line)
        assert all(next(evaluations) for _ in range(3))
        time.sleep(0.05)
    finally:
        process.send_signal(stop)
        process.communicate(timeout=60)
    assert process.returncode == (143 if stop == signal.SIGTERM else -stop)
    before = torch.load(tmp_path / "checkpoint.pt")
    assert before["steps"] >= 256

    settings |= {"steps": before["steps"] + 128, "resume": True, "learning_rate": 0}
    run = training.train("house_of_doors", size=3, **settings)
    assert [row.items() <= whole.items() for row, whole in zip(run.history, before["history"], strict=False)][:3] == [
        True
    ] * 3
    assert run.steps == before["steps"] + 128
    assert torch.equal(run.network.stem.weight, before["network"]["stem.weight"])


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
        ({"algorithm": "alphazero"}, "has --algorithm 'ppo', not 'alphazero'"),
        ({"board": "3x2"}, "is on .*3x3.*, not .*3x2.*options again"),
        ({"against": "greedy"}, "has --against None, not 'greedy'"),
    ],
)
def test_a_checkpoint_of_another_run_is_refused(changes, message, tmp_path):
    shutil.copy(DATA / "checkpoint_v1.pt", tmp_path / "checkpoint.pt")
    with pytest.raises(qt.OptionError, match=message):
        tiny_run(tmp_path, **{"resume": True} | changes)


@pytest.mark.parametrize(
    ("sample", "board"),
    [(pins.FIRST / "checkpoint_v0.pt", "3x2"), (DATA / "checkpoint_v1.pt", "3x3"), (DATA / "checkpoint_v2.pt", "3x3")],
)
def test_a_checkpoint_of_each_format_resumes_with_no_flags(sample, board, tmp_path):
    import torch

    shutil.copy(sample, tmp_path / "checkpoint.pt")
    before = torch.load(sample)
    run = training.train("turning_points", board=board, out=tmp_path, resume=True, steps=512, learning_rate=0)
    assert (tmp_path / "history.csv").exists()
    assert run.history[: len(before["history"])] == before["history"] != run.history
    assert all(torch.equal(run.network.state_dict()[name], tensor) for name, tensor in before["network"].items())
    assert torch.load(tmp_path / "checkpoint.pt")["format"] == 2


def test_a_run_remembers_the_weights_that_it_began_with_and_curves_set_it_apart(tmp_path):
    from quarterturn.experiments.curves import groups_of
    from quarterturn.experiments.history import read_histories

    start, shape = DATA / "weights_v1.npz", {"channels": 4, "blocks": 1, "dense": False}
    tiny_run(tmp_path / "cold", seed=1, steps=384, **shape)
    tiny_run(tmp_path / "warm", weights=start)
    with pytest.raises(qt.OptionError, match=r"it has --weights .*, not 'baseline'"):
        tiny_run(tmp_path / "warm", weights="baseline", resume=True, steps=384)
    run = tiny_run(tmp_path / "warm", resume=True, steps=384, **shape)
    assert run.settings.weights == str(start)
    cold, warm = (runs[0].settings for runs in groups_of(read_histories(tmp_path / "*")).values())
    assert {name for name in cold if cold[name] != warm[name]} == {"seed", "weights"}


def test_resuming_without_the_users_figures_warns(tmp_path):
    tiny_run(tmp_path, measure=lambda _: {"mine": 1})
    with pytest.warns(UserWarning, match="without --measure, the run goes on without mine$") as caught:
        tiny_run(tmp_path, resume=True, steps=384)
    assert [warning.filename for warning in caught] == [__file__.replace("test_folders", "tiny")]


def test_a_damaged_or_newer_checkpoint_is_refused(tmp_path):
    import torch

    sound = (DATA / "checkpoint_v2.pt").read_bytes()
    stem = sound.index(torch.load(DATA / "checkpoint_v2.pt")["network"]["stem.weight"].numpy().tobytes())
    for damaged in (sound[:-100], sound[:stem] + bytes(512) + sound[stem + 512 :]):
        (tmp_path / "checkpoint.pt").write_bytes(damaged)
        with pytest.raises(qt.OptionError, match="is damaged"):
            tiny_run(tmp_path, resume=True)
        assert files_in(tmp_path) == {"checkpoint.pt": damaged}
    torch.save({"format": 3}, tmp_path / "checkpoint.pt")
    with pytest.raises(qt.OptionError, match=r"format 3.*upgrade"):
        tiny_run(tmp_path, resume=True)


def test_a_checkpoint_from_when_ppo_meant_playouts_resumes(tmp_path):
    import torch

    tiny_run(tmp_path, algorithm="playouts", playouts=2)
    content = torch.load(path := tmp_path / "checkpoint.pt")
    del content["stage"], content["settings"]["starts"], content["settings"]["small_boards"]
    content["settings"] |= {"algorithm": "ppo", "trace": 0.8, "league": 0.0, "against": None}
    torch.save(content | {"format": 1, "snapshots": 0}, path)
    run = tiny_run(tmp_path, algorithm=None, resume=True, steps=384)
    assert (run.settings.algorithm, run.settings.playouts, len(run.history)) == ("playouts", 2, 3)
