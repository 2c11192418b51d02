import dataclasses
import itertools
import time

import numpy as np
import pytest

import quarterturn as qt
from quarterturn import training
from quarterturn.training.algorithms import alphazero, lookahead, playouts, selfplay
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


@pytest.mark.parametrize(
    ("board", "figures"), [("4x4", ["exam", "baseline", "baseline:32"]), ("4x3", ["mcts:1000", "mcts:10000"])]
)
def test_a_stronger_opponent_joins_once_the_last_is_beaten_and_stays(board, figures):
    from quarterturn.training.evaluation import Budget, Evaluation

    game, budget = qt.game("turning_points", board=board), Budget(games=8, evaluations=10, steps=1, minutes=0)
    evaluation = Evaluation(game, lambda _, masks: (masks, np.zeros((len(masks), 2))), budget, print)
    histories = [], [{"greedy": 0.8}], [{"greedy": 0.8, figures[-2]: 0.8}]
    found = [[*evaluation.figures(history)][3:] for history in histories]
    assert found == [figures[:-2], figures[:-1], figures]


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


def test_minutes_are_for_training_and_evaluation_keeps_to_its_share(tmp_path, monkeypatch):
    """On a clock where compiling takes 1,000 s, a rollout 100 s, and grading 1 s a position."""
    from quarterturn.training import evaluation

    clock, grading, collect = [0.0], [], selfplay.SelfPlay.rollout

    def slow_collect(*arguments):
        clock.append(100 if 1000 in clock else 1000)
        return collect(*arguments)

    def slow_grade(*arguments, positions, progress):
        clock.append(positions), grading.append(positions)
        return qt.grade(*arguments, positions=1)

    monkeypatch.setattr(time, "monotonic", lambda: sum(clock))
    monkeypatch.setattr(selfplay.SelfPlay, "rollout", slow_collect)
    monkeypatch.setattr(evaluation, "grade", slow_grade)
    run = tiny_run(tmp_path, steps=0, minutes=20, evaluations=4, evaluation_games=200)
    assert (clock.count(100), run.seconds, len(run.history)) == (12, 1200, 5)
    assert 20 < sum(grading) <= 120
