"""What every training example must do with --task."""

import pytest

import quarterturn as qt
from quarterturn import training
from quarterturn.experiments import comparison, log


def logs_a_run(main, name, folder, monkeypatch, pattern="runs/*"):
    """With a budget of a batch or two, which it may therefore overshoot by far."""
    task = qt.task(name)
    monkeypatch.setattr(task, "steps", 4000)
    monkeypatch.setattr(task, "games", 2)
    monkeypatch.setattr(comparison, "SLACK", 1.1)
    monkeypatch.setattr(log, "SLACK", 1.1)
    monkeypatch.chdir(folder)
    main(["--task", name, "--seed", "3"])
    assert {(row["task"], row["seed"]) for row in training.read_runs(pattern)} == {(name, 3)}
    assert str(next(folder.glob(pattern)).relative_to(folder)) not in training.compare(pattern).left_out
    with pytest.raises(SystemExit, match="2"):
        main(["--task", "chess"])
