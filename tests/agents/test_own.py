"""An object with `act(states)` goes wherever an agent goes, and what it had done is kept when it fails."""

import json
import sys

import numpy as np
import pytest

import quarterturn as qt
from quarterturn.adapters.gym import LearnerEnv, LearnerVectorEnv
from quarterturn.cli import main
from tests.evaluation.test_matches import first_legal
from tests.samples import every_game

GAME = qt.game("turning_points", board="3x3")


class First:
    def act(self, states):
        assert isinstance(states, qt.States)
        return [state.move(state.legal_actions()[0]) for state in states]


class Says:
    def __init__(self, answer="z9N", name=None):
        self.answer, self.name = answer, name

    def act(self, states):
        return [self.answer] * len(states)


class Tires(First):
    def __init__(self, answers=100):
        self.left = answers

    def act(self, states):
        self.left -= len(states)
        if self.left < 0:
            raise TimeoutError
        return super().act(states)


@every_game
def test_it_plays_as_the_same_policy_on_arrays_does(game):
    rivals = [first_legal] * (len(game.teams) - 1)
    ours, theirs = (qt.match(game, [spec, *rivals], 12, opening=1, max_cycles=9) for spec in (First(), first_legal))
    assert [played.record for played in ours.games] == [played.record for played in theirs.games]
    assert ours.agents[0] == "First"


def test_it_goes_into_grading_best_responses_tournaments_and_pools():
    assert qt.grade(GAME, First, 40) == qt.grade(GAME, first_legal, 40)
    small = qt.game("turning_points", board="2x2")
    assert qt.exploitability(small, First()) == qt.exploitability(small, first_legal)
    assert qt.tournament(GAME, [First(), {0: First, 1: "random"}], 4).names == ("First", "First + random")
    envs = LearnerVectorEnv(GAME, 3, opponent=[First(), First], seat=1)
    assert envs.reset(seed=0)[0]["action_mask"][:, -1].tolist() == [0] * 3  # a1, as seat 1 sees it


def test_a_network_with_an_act_of_another_kind_stays_a_policy():
    class Network:
        def __call__(self, observations, masks):
            return first_legal(observations, masks)

        def act(self, observation):
            raise NotImplementedError

    class Both(First):
        def __call__(self, observations):
            raise NotImplementedError

    assert qt.agent(Network()).act(GAME.start()) == qt.agent(Both()).act(GAME.start()) == 0


def test_a_function_of_one_argument_and_a_runs_folder_are_told_what_to_do(tmp_path):
    with pytest.raises(qt.OptionError, match=r"give an object with act\(states\)"):
        qt.agent(lambda states: [0])
    with pytest.raises(qt.OptionError, match=r"is a folder.*weights\.npz"):
        qt.agent(tmp_path)


def test_its_probabilities_are_used_and_checked():
    class Weighs(First):
        def __init__(self, probabilities):
            self.probabilities = probabilities

    small = qt.game("turning_points", board="2x2")
    assert qt.exploitability(small, Weighs(qt.agent("random").probabilities)).nash_conv == pytest.approx(
        qt.exploitability(small, "random").nash_conv
    )
    for bad, message in (
        (lambda states: states.action_masks(), "add up to 1"),
        (lambda states: np.full((1, 16), np.nan), "add up to 1"),
        (lambda states: np.full((1, 16), 1 / 16), "0 for illegal actions"),
        (lambda states: [1.0], "positions x actions"),
        (lambda states: [["a1N"]], "array of numbers"),
    ):
        with pytest.raises(qt.QuarterturnError, match=message):
            qt.agent(Weighs(bad)).probabilities(small.parse("a1N"))


@pytest.mark.parametrize("answer", [None, "a1N", 0, np.int64(0), np.zeros((), int), ["a1N", "b1N"], {0: 1}])
def test_an_answer_that_is_no_list_of_the_right_length_is_an_error_even_where_moves_forfeit(answer):
    class Odd:
        def act(self, states):
            return answer

    with pytest.raises(qt.QuarterturnError, match="act must give a list of 1 ids or moves"):
        qt.match(GAME, [Odd(), "random"], 1, rotate=False, illegal="lose")


@pytest.mark.parametrize("answer", ["z9N", "b2N", "", "I \x1b[2J resign", None, -1, 36, 10**30, 1.0, True])
def test_what_is_no_legal_move_raises_or_forfeits(answer, tmp_path):
    agents, starts = [Says(answer, "mine"), "random"], ["b2N"]
    with pytest.raises(qt.IllegalMove, match=r"agent 'mine' gave no legal move in '.*b2") as refusal:
        qt.match(GAME, agents, 4, starts=starts)
    assert str(refusal.value).isprintable()
    result = qt.match(GAME, agents, 4, starts=starts, illegal="lose")
    assert (result.scores, result.forfeits, result.truncated) == ((0, 1), (4, 0), 0)
    assert "4 forfeited" in str(result)
    (tmp_path / "games.txt").write_text("\n".join(str(played.record) for played in result.games))
    for played, record in zip(result.games, qt.read_records(tmp_path / "games.txt"), strict=True):
        assert (record, record.forfeit, record.result) == (played.record, played.seating.index(0), played.returns)


def test_a_policys_illegal_action_forfeits_for_its_whole_team():
    def zeros(observations, masks):
        return np.full(len(masks), -5)

    game = qt.game("turning_points", players=6, teams=3, board="hexagon:2", reward="margin")
    result = qt.tournament(game, [("random", zeros), "random", "greedy"], 6, illegal="lose")
    assert (result.forfeits, result.scores, result.outcomes[0]["losses"]) == ((6, 0, 0), (0, 0.5, 0.5), 6)
    assert {(row["forfeit"] >= 3, row[f"return_{row['forfeit'] - 3}"]) for row in result.rows()} == {(True, -1)}


def test_in_grading_it_is_a_wrong_move():
    found = qt.grade(GAME, Says(), 20)
    assert (found.accuracy, found.forfeits, found.blunders[0].played) == (0, 20, "no legal move")


@pytest.mark.parametrize("text", ["z9N", "resign", "a1N b1N", ""])
def test_text_that_is_no_move_forfeits_in_every_environment(text):
    turns, parallel, learner = qt.env(GAME, illegal="lose"), qt.parallel_env(GAME), LearnerEnv(GAME, seat=0)
    for env, action in ((turns, text), (parallel, {"player_0": text}), (learner, text)):
        env.reset(seed=0)
        with pytest.warns(UserWarning, match="forfeits"):
            env.step(action)
        assert (env.record().forfeit, env.record().result) == (0, (-1, 1))
    for env in (qt.env(GAME), LearnerEnv(GAME, seat=0, illegal="raise")):
        env.reset(seed=0)
        with pytest.raises(qt.NotationError):
            env.step(text)
        env.step("a1N")


def test_a_match_keeps_the_games_that_had_ended():
    with pytest.raises(TimeoutError) as stop:
        qt.match(GAME, [Tires(100), first_legal], 100, opening=2)
    finished, whole = stop.value.finished, qt.match(GAME, [First(), first_legal], 100, opening=2)
    assert (finished.games, finished.samples) == (whole.games[:24], 12)  # 28 answers for each 8 games
    assert stop.value.__notes__ == ["This error's `finished` is the match of the 24 games that had ended."]


def test_a_tournament_keeps_the_part_of_a_match():
    with pytest.raises(TimeoutError) as stop:
        qt.tournament(GAME, [Tires(100), "random"], 100)
    assert (stop.value.finished.games, stop.value.finished.names) == (16, ("Tires", "random"))
    assert len(stop.value.__notes__) == 1


def test_a_grade_keeps_the_answers_so_far():
    with pytest.raises(TimeoutError) as stop:
        qt.grade("house_of_doors", Tires(60), 140, exam=True)
    finished = stop.value.finished
    assert (finished.positions, [band.positions for band in finished.by_turns.values()]) == (56, [4] * 14)


def test_part_of_an_exam_has_equally_many_from_each_band_and_follows_the_seed():
    class Notes(First):
        def __init__(self):
            self.seen = []

        def act(self, states):
            self.seen += states
            return super().act(states)

    takers, exam = [Notes() for _ in range(3)], qt.exam("house_of_doors")
    for taker, seed in zip(takers, (1, 1, 2), strict=True):
        found = qt.grade("house_of_doors", taker, 130, seed, exam=True)
        assert {name: band.positions for name, band in found.by_turns.items()} == dict.fromkeys(exam.bands, 10)
        assert len(set(taker.seen) & set(exam.states)) == 140
    assert takers[0].seen == takers[1].seen != takers[2].seen
    assert qt.grade("house_of_doors", "random", 1000, exam=True).positions == 1008
    with pytest.raises(qt.OptionError, match="from 1 to 5,600"):
        qt.grade("house_of_doors", "random", 5601, exam=True)


def test_commands_take_a_class_and_report_what_it_had_done(capsys, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "mine", sys.modules[__name__])
    arena = f"arena turning_points --board 3x3 random --json --record {(tmp_path / 'games.txt').as_posix()}".split()
    with pytest.raises(SystemExit):
        main([*arena, "mine:Says", "--illegal", "lose", "--games", "4"])
    assert [agent["forfeits"] for agent in json.loads(capsys.readouterr().out)["agents"]] == [0, 4]
    with pytest.raises(SystemExit):
        main([*arena, "mine:Tires", "--games", "100"])
    output, errors = capsys.readouterr()
    assert errors.endswith("0 of 1 matches, and 16 games of the next.\nquarterturn: TimeoutError()\n")
    report = json.loads(output)
    assert (report["complete"], report["games"], len([*qt.read_records(tmp_path / "games.txt")])) == (False, 16, 16)
    with pytest.raises(SystemExit):
        main(["grade", "house_of_doors", "mine:Tires", "--exam", "--positions", "140"])
    assert "mine:Tires (first 96)" in capsys.readouterr().out
