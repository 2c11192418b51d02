import dataclasses
import itertools
import time

import numpy as np
import pytest

import quarterturn as qt
from quarterturn import training
from quarterturn.cli import main
from quarterturn.training.algorithms import alphazero, lookahead, playouts, selfplay
from quarterturn.training.learning.league import League
from tests import toy
from tests.training.tiny import needs_training, tiny_run

pytestmark = [needs_training, pytest.mark.slow]


def negate_rewards(monkeypatch):
    def negated_returns(movers, values, rewards, *rest, true=selfplay.own_turn_returns):
        return true(movers, values, -rewards, *rest)

    def negated_search(*arguments, **options):
        """The search reads rewards from the rules, so its preferences are turned round instead."""
        found = qt.search(*arguments, **options)
        policy = (found.policy > 0) / (found.policy + 1e-3)
        return found._replace(policy=policy / policy.sum(axis=1, keepdims=True), values=-found.values)

    def negated_playouts(*arguments, true=playouts.play_out):
        rewards, endings, advantages = true(*arguments)
        return -rewards, endings, -advantages

    def negated_endings(game, true=lookahead.endings_of):
        return dataclasses.replace(true(game), worth=-true(game).worth)

    monkeypatch.setattr(playouts, "play_out", negated_playouts)
    monkeypatch.setattr(selfplay, "own_turn_returns", negated_returns)
    monkeypatch.setattr(alphazero, "search", negated_search)
    monkeypatch.setattr(lookahead, "endings_of", negated_endings)


@pytest.mark.parametrize("is_negated", [False, True], ids=["true rewards", "negated"])
@pytest.mark.parametrize(
    ("settings", "least"),
    [
        ({"board": "3x3", "steps": 40_000, "league": 0.5}, 0.75),
        ({"board": "3x3", "steps": 30_000, "algorithm": "alphazero", "games": 256, "minibatch": 128}, 0.75),
        ({"board": "7x3", "players": 3, "steps": 30_000, "channels": 16, "blocks": 1, "algorithm": "playouts"}, 0.5),
        ({"board": "5x5", "players": 4, "teams": 2, "steps": 20_000, "channels": 16, "blocks": 1}, 0.75),
    ],
    ids=["league", "alphazero", "playouts", "lookahead"],
)
def test_a_short_run_learns_in_every_seat_unless_rewards_are_negated(
    settings, least, is_negated, tmp_path, monkeypatch
):
    if is_negated:
        negate_rewards(monkeypatch)
    run = training.train("turning_points", out=tmp_path, evaluations=1, evaluation_games=32, snapshots=2, **settings)
    result = qt.match(run.game, [tmp_path / "weights.npz", *["random"] * (len(run.game.teams) - 1)], games=600)
    assert (min(result.seat_scores[0]) > least) != is_negated, result.seat_scores
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("is_negated", [False, True], ids=["true rewards", "negated"])
def test_a_best_response_gains_most_of_what_the_exact_one_does(is_negated, tmp_path, monkeypatch, capsys):
    if is_negated:
        negate_rewards(monkeypatch)
    game = qt.game("turning_points", board="2x2")
    run = training.train(game, against="random", out=tmp_path, steps=20_000, games=64, horizon=4, evaluations=1)
    exact = qt.exploitability(game, "random").nash_conv / game.players
    assert run.gain.interval[0] < exact
    assert (run.gain.mean > 0.6 * exact) != is_negated
    assert run.history[-1]["against"] == pytest.approx(run.history[-1]["random"], abs=0.12)
    assert str(run.gain) in capsys.readouterr().out


@pytest.mark.parametrize(
    ("algorithm", "game", "more"),
    [
        ("ppo", qt.game("house_of_doors", size=3), {"league": 0.5, "snapshots": 2}),
        ("alphazero", qt.game("house_of_doors", size=3), {"playouts": 2}),
        ("alphazero", qt.game("turning_points", players=4, board="3x3", teams=2), {"league": 0.5, "snapshots": 2}),
        ("playouts", qt.game("turning_points", players=6, board="hexagon:2"), {"playouts": 2, "shaped": True}),
        ("lookahead", qt.game("turning_points", board="5x5", holes=2), {}),
        (
            "ppo",
            qt.game("turning_points", board="5x5"),
            {"league": 1, "snapshots": 4, "small_boards": 0.6, "steps": 512},
        ),
    ],
)
def test_a_seed_repeats_a_run(algorithm, game, more, tmp_path):
    runs = [tiny_run(tmp_path / str(run), game, algorithm, seed=seed, **more) for run, seed in enumerate((1, 1, 2))]
    first, same, other = (run.network.policy.weight.tolist() for run in runs)
    assert first == same != other


def test_a_best_response_to_a_search_repeats_whatever_the_clock_and_the_evaluations_do(tmp_path, monkeypatch):
    def outcome(name, **keywords):
        run = tiny_run(tmp_path / name, against=qt.agent("mcts:20", 0), evaluation_games=6, **keywords)
        return run.network.policy.weight.tolist(), run.history[-1] | {"seconds": 0}, run.gain

    first = outcome("first")
    monkeypatch.setattr(time, "monotonic", itertools.count(step=1000).__next__)
    assert outcome("slow", evaluations=2) == first


def test_a_teams_best_response_takes_all_its_seats(tmp_path):
    game = qt.game("turning_points", players=4, teams=2, board="2x2")
    run = training.train(game, against="random", out=tmp_path, steps=20_000, games=64, horizon=4, evaluations=1)
    exact = qt.exploitability(game, "random").nash_conv / 2
    assert run.gain.interval[0] < exact < run.gain.mean / 0.7


def test_training_games_begin_at_the_starts_which_a_resumed_run_needs_again(tmp_path, monkeypatch):
    seen, advance = set(), selfplay.SelfPlay.advance

    def watched(games, actions):
        seen.update(frozenset(word for word in str(state).split() if "#" in word) for state in games.states)
        return advance(games, actions)

    monkeypatch.setattr(selfplay.SelfPlay, "advance", watched)
    game = qt.game("turning_points", board="5x5", holes=2)
    tiny_run(tmp_path, game, None, starts=["a1# b2#", "c3# d4#"])
    assert seen == {frozenset({"a1#", "b2#"}), frozenset({"c3#", "d4#"})}
    with pytest.raises(qt.OptionError, match=r"--starts '\(2 positions.*again"):
        tiny_run(tmp_path, game, None, resume=True)


def test_a_run_goes_through_smaller_boards_and_an_extended_one_never_goes_back(tmp_path, monkeypatch, capsys):
    boards, move = [], lookahead._move
    monkeypatch.setattr(lookahead, "_move", lambda *given: boards.append(given[2].states.game) or move(*given))
    tiny_run(tmp_path, algorithm=None, board="6x6", small_boards=0.5, steps=512)
    assert "smaller boards: 4x4, 5x5." in capsys.readouterr().out
    tiny_run(tmp_path, algorithm=None, board="6x6", steps=1024, resume=True)
    assert "smaller boards" not in capsys.readouterr().out
    assert [game.options["board"] for game in boards[::4]] == ["4x4", "5x5", *["6x6"] * 6]
    assert qt.load_weights(tmp_path / "weights.npz").game.options["board"] == "6x6"


def test_a_run_on_a_task_keeps_to_its_boards_and_counts_its_opponents_actions(tmp_path, monkeypatch):
    task, seen, answers, rounds, advance = qt.task("unseen"), set(), [], [], selfplay.SelfPlay.advance

    def holes(state):
        return frozenset(word for word in str(state).split() if "#" in word)

    def watched(games, actions):
        seen.update(map(holes, games.states)), rounds.append(actions)
        return advance(games, actions)

    def opponent(observations, masks):
        answers.append(len(masks))
        return masks.argmax(axis=1)

    monkeypatch.setattr(selfplay.SelfPlay, "advance", watched)
    monkeypatch.setattr(League, "add", lambda league, _, add=League.add: add(league, qt.agent(opponent)))
    monkeypatch.setattr(task, "games", 2)
    with pytest.warns(UserWarning, match="--evaluation-games has no effect"):
        run = tiny_run(tmp_path, task, league=1, snapshots=8, steps=1000)
    assert seen == {*map(holes, task.starts)}
    assert 1000 <= run.steps == sum(answers) + 32 * len(rounds) > 32 * len(rounds)
    assert {row["task"] for row in training.read_runs(tmp_path)} == {"unseen"}
    assert "unfinished" in training.compare(tmp_path).left_out[str(tmp_path)]


def test_the_command_takes_a_task_with_its_budget(tmp_path, monkeypatch):
    monkeypatch.setattr(qt.task("duel"), "steps", 4096)
    with pytest.raises(SystemExit, match="0"):
        main(["train", "--task", "duel", "--algorithm", "playouts", "--playouts", "2", "--out", str(tmp_path)])
    rows = [row for row in training.compare(tmp_path).rows() if row["method"] == "playouts"]
    assert (rows[0]["figure"], rows[0]["plans"], rows[0]["seeds"]) == ("ladder", True, 1)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "name a game"),
        ("--task dule", "did you mean 'duel'"),
        ("--task duel --board 3x3", "none of a game's options"),
        ("turning_points --task duel", "leave the game out"),
        ("--task duel --minutes 1", "omit --minutes"),
        ("--task duel --weights baseline", "omit --weights"),
        ("--task duel --against baseline_v1", "omit --against"),
    ],
)
def test_what_does_not_fit_a_task_is_refused(flags, cause, tmp_path, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["train", *flags.split(), "--out", str(tmp_path)])
    assert cause in capsys.readouterr().err


def test_two_tasks_at_once_are_refused(tmp_path):
    with pytest.raises(qt.OptionError, match="the task trio is on"):
        training.train(qt.task("duel"), task="trio", steps=1, out=tmp_path)


def test_the_exam_figure_is_that_of_grade(tmp_path):
    run = tiny_run(tmp_path, board="4x4", weights="baseline", learning_rate=0, steps=1)
    assert run.history[0]["exam"] == pytest.approx(qt.grade(run.game, "baseline", exam=True).accuracy, abs=0.002)


def test_the_closing_tournament_has_openings_and_no_warning(tmp_path):
    run = tiny_run(tmp_path, board="4x4", weights="baseline", learning_rate=0, snapshots=2, evaluation_games=40)
    assert (run.tournament.games, run.tournament.warnings) == (40, ())


def test_own_figures_reach_the_history_its_file_and_tensorboard_in_silence(tmp_path, capfd):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    game = qt.game("turning_points", board="2x2")

    def measure(agent):
        return {"nash_conv": qt.exploitability(game, agent).nash_conv, "half": np.float32(0.5)}

    run = tiny_run(tmp_path, game, measure=measure, progress=False, seed=5, snapshots=2)
    assert capfd.readouterr() == ("", "")
    assert run.history[-1]["nash_conv"] == qt.exploitability(game, tmp_path / "weights.npz").nash_conv
    rows = [row for row in training.read_runs(tmp_path) if row["figure"] == "half"]
    same = {"run": str(tmp_path), "seed": 5, "algorithm": "ppo", "figure": "half", "value": 0.5}
    same |= dict.fromkeys(("task", "low", "high", "count", "opponent", "opening"))
    assert rows == [same | {"steps": row["steps"], "seconds": row["seconds"]} for row in run.history]
    logged = EventAccumulator(str(tmp_path)).Reload().Scalars("evaluation/half")
    assert [(event.step, event.value) for event in logged] == [(0, 0.5), (256, 0.5)]


@pytest.mark.parametrize(
    ("answer", "message"),
    [(1.0, "a dict"), ({"steps": 1}, "its own"), ({"=1+1": 1}, "plain name"), ({"a": "high"}, "a number for 'a'")],
)
def test_a_wrong_measure_is_refused_before_training(answer, message, tmp_path):
    with pytest.raises(qt.OptionError, match=message):
        tiny_run(tmp_path, measure=lambda _: answer)
    assert not (tmp_path / "checkpoint.pt").exists()


def test_a_game_of_ones_own_trains_and_ends_with_the_tournament_of_its_snapshots(tmp_path, capsys):
    with toy.registered():
        run = tiny_run(tmp_path, toy.game(players=3), steps=768, snapshots=3, league=0.5)
    assert run.snapshots == sorted((tmp_path / "snapshots").iterdir())
    assert run.tournament.names == ("0001", "0002", "0003")
    assert len({path.read_bytes() for path in run.snapshots}) == len(run.league.members) == 3
    assert run.snapshots[-1].read_bytes() == (tmp_path / "weights.npz").read_bytes()
    assert str(run.tournament) in capsys.readouterr().out
    assert (tmp_path / "tournament.png").exists()


def test_shaped_rewards_are_those_of_the_weights_but_not_of_the_run(tmp_path):
    run = tiny_run(tmp_path, shaped=True)
    games = run.game, qt.load_weights(tmp_path / "weights.npz").game
    assert [game.options["reward"] for game in games] == ["win", "margin"]


def test_minutes_are_for_training_alone(tmp_path, monkeypatch):
    """On a clock where compiling takes 1,000 s, a rollout 100 s, and an evaluation 500 s."""
    clock, collect = [0.0], selfplay.SelfPlay.rollout

    def slow_collect(*arguments):
        clock.append(100 if 1000 in clock else 1000)
        return collect(*arguments)

    monkeypatch.setattr(time, "monotonic", lambda: sum(clock))
    monkeypatch.setattr(selfplay.SelfPlay, "rollout", slow_collect)
    run = tiny_run(tmp_path, steps=0, minutes=20, evaluations=4, measure=lambda _: clock.append(500) or {})
    assert (clock.count(100), run.seconds, len(run.history)) == (12, 1200, 5)
