"""Anybody's algorithm gets the figures and the folder of a run, and loses no row."""

import csv
import json
import time

import pytest

import quarterturn as qt
from quarterturn import training
from quarterturn.experiments.figure import Figure
from tests.samples import DATA
from tests.training.tiny import files_in

GAME = qt.game("turning_points", board="2x2")


def new_log(out, **keywords):
    return training.Log(GAME, out, **{"algorithm": "mine", "seed": 0, "steps": 100, "progress": False} | keywords)


def steps_in(out):
    return [*dict.fromkeys(row["steps"] for row in training.read_runs(out))]


def test_it_measures_at_the_first_call_and_at_each_tenth(tmp_path, capsys):
    log = new_log(tmp_path, progress=True)
    measured = [steps for steps in (3, 3, 9, 10, 19, 45, 99, 100, 104) if log.add(steps, "greedy")]
    assert measured == steps_in(tmp_path) == [3, 10, 45, 99, 100]
    assert capsys.readouterr().out.count("±") == 5 * 4


def test_a_last_batch_that_stops_just_short_ends_the_run_and_one_far_beyond_warns(tmp_path, monkeypatch):
    monkeypatch.setattr(task := qt.task("duel"), "games", 10)
    log = training.Log(task, tmp_path, algorithm="mine", seed=0, progress=False)
    counts = [log.add(steps, "random").get("ladder", Figure(0)).count for steps in (280_000, 290_000, 299_008)]
    assert (counts, training.compare(tmp_path).left_out) == ([10, 50, 50], {})
    with pytest.warns(UserWarning, match="over the task's 300,000"):
        log.add(315_001, "random")


@pytest.mark.parametrize("calls", [range(0, 300_000, 5000), [*range(0, 296_001, 2000), 297_900], [0, 285_000]])
def test_any_run_that_ends_near_its_budget_counts(calls, tmp_path, monkeypatch):
    monkeypatch.setattr(qt.task("duel"), "games", 2)
    log = training.Log("duel", tmp_path, algorithm="mine", seed=0, progress=False)
    assert sum(bool(log.add(steps, "random")) for steps in calls) <= 11
    assert training.compare(tmp_path).left_out == {}


def test_every_figure_is_stored_with_its_details(tmp_path, monkeypatch):
    monkeypatch.setattr(qt.task("duel"), "games", 20)
    log = training.Log("duel", tmp_path, algorithm="mine", seed=7, plans=True, measure=lambda _: {"loss": 2})
    log.add(1000, "greedy")
    figures = log.add(300_000, "greedy")
    assert figures == qt.task("duel").score("greedy", seed=7) | {"loss": Figure(2)}
    rows = {row["figure"]: row for row in training.read_runs(tmp_path) if row["steps"] == 300_000}
    for name, figure in figures.items():
        stored = [rows[name][key] for key in ("task", "value", "count", "opponent", "opening")]
        assert stored == ["duel", figure.value, figure.count, figure.opponent, figure.opening]
        assert (rows[name]["low"], rows[name]["high"]) == pytest.approx(figure.interval or (None, None), abs=1e-4)
    assert json.loads((tmp_path / "settings.json").read_text())["plans"] is True


def test_a_stored_log_opens():
    rows = {row["figure"]: row for row in training.read_runs(DATA / "log") if row["steps"] == 300_000}
    details = [
        rows["mcts:100"][key] for key in ("algorithm", "task", "value", "low", "high", "count", "opponent", "opening")
    ]
    assert details == ["greedy", "duel", 0.155, 0.126, 0.1892, 400, "mcts:100", 4]


def test_the_seconds_leave_out_the_measuring(tmp_path, monkeypatch):
    clock = []
    monkeypatch.setattr(time, "monotonic", lambda: sum(clock))
    log = new_log(tmp_path, measure=lambda _: clock.append(1000) or {})
    for steps in (50, 55, 100):
        clock.append(1)
        log.add(steps, "random")
    assert {row["seconds"] for row in training.read_runs(tmp_path)} == {1, 3}


@pytest.mark.parametrize("name", ["settings.json", "history.csv", "checkpoint.pt"])
def test_a_folder_that_holds_a_run_is_refused(name, tmp_path):
    (tmp_path / name).write_text("mine")
    with pytest.raises(qt.QuarterturnError, match=r"already holds a run|settings\.json is missing or damaged"):
        new_log(tmp_path)
    assert files_in(tmp_path) == {name: b"mine"}


def test_a_log_takes_its_folder_at_once_and_only_its_own_run_resumes(tmp_path):
    new_log(tmp_path, settings={"sizes": (1, 2)})
    with pytest.raises(qt.OptionError, match="holds another run"):
        new_log(tmp_path, seed=1)
    log = new_log(tmp_path, settings={"sizes": (1, 2)})  # as after a crash before the first row
    log.add(50, "random")
    with pytest.raises(qt.OptionError, match="already holds a run"):
        new_log(tmp_path, settings={"sizes": (1, 2)})
    with pytest.raises(qt.OptionError, match=r"another run, which differs in \['seed', 'sizes'\]"):
        new_log(tmp_path, seed=1, resume=True)
    before, log = training.read_runs(tmp_path), new_log(tmp_path, settings={"sizes": (1, 2)}, resume=True)
    assert not log.add(40, "random")  # from a checkpoint before the last row
    log.add(100, "random")
    assert (training.read_runs(tmp_path)[: len(before)], steps_in(tmp_path)) == (before, [50, 100])
    with pytest.warns(UserWarning, match="is complete"):
        new_log(tmp_path, settings={"sizes": (1, 2)}, resume=True)


def test_steps_cannot_go_back_even_between_rows(tmp_path):
    log = new_log(tmp_path)
    log.add(10, "random"), log.add(15, "random")
    with pytest.raises(qt.OptionError, match="steps went back from 15 to 12"):
        log.add(12, "random")


@pytest.mark.parametrize(
    ("agent", "cause"),
    [(lambda *_: 1 / 0, "ZeroDivisionError"), (lambda _, masks: masks.argmin(1), "'<lambda>'"), (None, "not None")],
)
def test_an_agent_that_fails_leaves_the_rows_whole_and_the_next_call_measures(agent, cause, tmp_path):
    log = new_log(tmp_path)
    log.add(10, "random")
    before = files_in(tmp_path)
    with pytest.raises(qt.QuarterturnError, match=f"could not be measured at 50 steps: .*{cause}"):
        log.add(50, agent)
    assert files_in(tmp_path) == before
    assert log.add(51, "random")


@pytest.mark.parametrize(
    ("task", "keywords", "cause"),
    [
        ("chess", {}, "unknown task"),
        ("duel", {"steps": 5}, "has 300,000 steps"),
        (GAME, {}, "steps, for a game,"),
        ("duel", {"algorithm": " "}, "the method's name"),
        ("duel", {"seed": None}, "seed must be"),
        ("duel", {"plans": "yes"}, "True or False"),
        ("duel", {"settings": {"rate": object()}}, "JSON values"),
        ("duel", {"settings": {"seed": 1}}, "log's own for seed"),
    ],
)
def test_a_wrong_setting_is_refused_before_the_folder_is_made(task, keywords, cause, tmp_path):
    with pytest.raises(qt.OptionError, match=cause):
        training.Log(task, tmp_path / "run", **{"algorithm": "mine", "seed": 0} | keywords)
    assert not (tmp_path / "run").exists()


def test_an_opponents_name_stays_text_in_a_spreadsheet(tmp_path):
    new_log(tmp_path, measure=lambda _: {"mine": Figure(0.5, opponent="=1+1")}).add(1, "random")
    with (tmp_path / "history.csv").open(newline="") as file:
        assert next(csv.DictReader(file))["mine[opponent]"] == "'=1+1"


@pytest.mark.slow
@pytest.mark.extra("torch")
@pytest.mark.parametrize(("task", "dense"), [("trio", False), ("doors", False), ("teams", True)])
def test_the_network_plays_as_its_weight_file_does(task, dense, tmp_path):
    import torch

    torch.manual_seed(0)
    game = qt.task(task).game
    network, games = training.Network(game, channels=8, dense=dense), qt.batch(game, 50, seed=0)
    for head in (network.policy, network.value):
        torch.nn.init.normal_(head.weight)
    qt.save_weights(tmp_path / "mine.npz", game, network.state_dict())
    games.reset()
    for _ in range(5):
        step = games.step(games.random_actions())
    logits, values = network(torch.from_numpy(step.observation))
    priors = logits.masked_fill(torch.from_numpy(step.action_mask == 0), -torch.inf).softmax(1)
    saved = qt.load_weights(tmp_path / "mine.npz")(step.observation, step.action_mask)
    for ours, theirs in zip((priors, values), saved, strict=True):
        assert ours.detach().numpy() == pytest.approx(theirs, abs=1e-4)
    assert qt.agent(network).act(games.states()).tolist() == saved[0].argmax(1).tolist()
