import csv
import itertools
from xml.etree import ElementTree

import numpy as np
import pytest

import quarterturn as qt
from quarterturn.evaluation.statistics import interval
from tests.samples import every_game

SMALL = qt.game("turning_points", board="3x3")
HOSTILE = ["=1+1", ' @a,"b";c', "two\nlines \x1b[2J", r"$\frac{$ <svg>&"]


def habit(step, slips=0.0):
    """An evaluator that likes the actions in a fixed order, and now and then plays any."""

    def evaluate(observations, masks):
        liking = masks * (1 + np.arange(masks.shape[1]) * step % 37)
        return (liking == liking.max(axis=1, keepdims=True)) + slips * masks, np.zeros((len(masks), 2))

    return qt.agent(evaluate, temperature=1)


@every_game
@pytest.mark.parametrize("count", [2, 4])
def test_every_figure_follows_from_the_games(game, count):
    agents = {f"agent {number}": "random" for number in range(count)}
    result = qt.tournament(game, agents, games=12, opening=1, max_cycles=8)
    games = [played for each in result.matches for played in each.games]
    assert (result.names, result.games, len(result.rows())) == (tuple(agents), len(games), len(games))
    for played, row in zip(games, result.rows(), strict=True):
        seats = range(game.players)
        assert tuple(row[f"agent_{seat}"] for seat in seats) == played.record.agents
        assert tuple(row[f"return_{seat}"] for seat in seats) == played.record.result
        assert (row["actions"], row["truncated"]) == (len(played.record.actions), played.record.truncated)

    firsts = {team[0] for team in game.teams}

    def seats_of(name, played):
        return [seat for seat, other in enumerate(played.record.agents) if other == name]

    for name, score, outcomes in zip(agents, result.scores, result.outcomes, strict=True):
        places = [(played, seat) for played in games for seat in seats_of(name, played) if seat in firsts]
        own = [(seat in played.winners, len(firsts.intersection(played.winners))) for played, seat in places]
        assert score == pytest.approx(np.mean([has_won / k if k else 1 / len(game.teams) for has_won, k in own]))
        kinds = ["truncated" if not k else "losses" if not won else "wins" if k == 1 else "draws" for won, k in own]
        assert outcomes == {kind: kinds.count(kind) for kind in outcomes}
    for (row, mine), (column, theirs) in itertools.product(enumerate(agents), repeat=2):
        pairs = (
            [
                (p.returns[a], p.returns[b]) if p.winners else (0, 0)
                for a in seats_of(mine, p)
                for b in seats_of(theirs, p)
            ]
            for p in games
        )
        shares = [np.mean([(a > b) + (a == b) / 2 for a, b in each]) for each in pairs if each]
        samples = sum(each.samples for each in result.matches if {mine, theirs} <= set(each.agents))
        assert result.ahead[row, column] == pytest.approx(np.mean(shares))
        (low, high), widest = result.ahead_intervals[row, column], interval(np.mean(shares), samples)
        assert widest[0] - 1e-9 <= low <= result.ahead[row, column] <= high <= widest[1] + 1e-9


def test_two_players_get_elos_rating_with_one_more_draw():
    result = qt.tournament("house_of_doors", ["random", "random"], games=60, opening=2, max_cycles=20)
    won = 60 * np.array(result.scores) + 0.5
    assert result.names == ("random", "random (2)")
    assert result.ratings[1] == pytest.approx(400 * np.log10(won[1] / won[0]))


def test_all_matches_take_the_opening_if_any_needs_it_and_forced_repeats_rate_nobody():
    fixed = [lambda _, masks: masks.argmax(axis=1), "baseline"]
    game = qt.game("turning_points", board="4x4")
    assert [each.opening for each in qt.tournament(game, [*fixed, "random"], 2).matches] == [4] * 3
    assert qt.tournament(game, ["baseline", "greedy", "random"], 2).opening == 0
    repeated = qt.tournament(game, fixed, opening=0)
    assert repeated.rating_intervals[1][0] < 0 < repeated.rating_intervals[1][1]
    assert repeated.ahead_intervals[0, 1, 0] < 0.5 < repeated.ahead_intervals[0, 1, 1]


@pytest.mark.parametrize("players", [3, 5])
def test_a_stronger_agent_stands_out_at_any_table(players):
    result = qt.tournament("turning_points", ["random", "greedy", "random"], 120, players=players, board="hexagon:3")
    assert result.rating_intervals[1][0] > 0
    assert result.rating_intervals[2][0] < 0 < result.rating_intervals[2][1]
    assert result.nash is None


@pytest.mark.slow
@pytest.mark.parametrize(("players", "board", "games"), [(2, "3x3", 60), (3, "3x3", 120), (6, "hexagon:2", 120)])
def test_intervals_are_as_wide_as_results_vary(players, board, games):
    game, agents = qt.game("turning_points", players=players, board=board), ["random", lambda _, masks: masks.argmax(1)]
    results = [qt.tournament(game, agents, games, 10 * seed, opening=2) for seed in range(300)]
    for found in (
        [(r.ahead[0, 1], *r.ahead_intervals[0, 1]) for r in results],
        [(r.ratings[1], *r.rating_intervals[1]) for r in results],
    ):
        values, low, high = np.transpose(found)
        assert np.mean((low <= values.mean()) & (values.mean() <= high)) > 0.92
        assert np.mean(high - low) < 1.35 * 3.92 * values.std()


@pytest.mark.parametrize("kind", [ZeroDivisionError, KeyboardInterrupt])
def test_an_error_carries_the_finished_matches(kind):
    def broken(observations, masks):
        raise kind

    with pytest.raises(kind) as caught:
        qt.tournament(SMALL, ["random", "greedy", broken], games=4)
    assert caught.value.finished == qt.tournament(SMALL, ["random", "greedy"], games=4)


def test_games_that_are_mostly_cut_off_get_a_warning():
    text = str(qt.tournament(SMALL, ["random", "greedy"], games=10, max_cycles=1))
    assert "10 games, 10 truncated" in text
    assert "raise max_cycles" in text


@pytest.fixture(scope="module")
def circle():
    agents = {"rock": habit(1, 0.002), "scissors": habit(3, 0.002), "paper": habit(10, 0.002)}
    return qt.tournament(SMALL, agents, games=200)


def test_a_planted_cycle_is_found(circle):
    assert circle.cycles == (("rock", "scissors", "paper"),)
    assert "cycle: rock > scissors > paper > rock" in str(circle)


def test_a_cycle_within_the_intervals_is_not_one():
    result = qt.tournament(SMALL, [habit(1), habit(3), habit(10)], games=2)
    assert (result.ahead[[0, 1, 2], [1, 2, 0]].tolist(), result.cycles) == ([1, 1, 1], ())


def test_a_ladder_has_no_cycle():
    result = qt.tournament(SMALL, ["random", "greedy", "alphabeta:3"], games=100)
    assert (result.ahead_intervals[[1, 2, 2], [0, 0, 1], 0] > 0.5).all()
    assert (result.cycles, sorted(result.ratings)) == ((), list(result.ratings))


@pytest.mark.extra("scipy")
def test_a_cycles_mixture_follows_the_opposite_edges_and_a_ladders_is_its_top(circle):
    edges = circle.ahead[[1, 2, 0], [2, 0, 1]] - 0.5
    assert circle.nash == pytest.approx(edges / edges.sum(), abs=1e-6)
    assert min(circle.nash) > 0.2
    assert qt.tournament(SMALL, ["random", "alphabeta:3", "greedy"], games=100).nash == pytest.approx([0, 1, 0])


def test_the_seed_decides_even_for_agents_with_streams_of_their_own():
    agents, ended = {"mine": habit(1, 0.1), "other": "random"}, []
    first, again, other = (qt.tournament(SMALL, agents, 20, seed, progress=ended.append) for seed in (1, 1, 2))
    assert first == again != other
    assert (agents["mine"].name, sum(ended)) == ("evaluate", 60)


def test_a_terminal_gets_a_bar_and_a_log_does_not(capsys, monkeypatch):
    qt.tournament(SMALL, ["random", "random"], 20)
    assert capsys.readouterr() == ("", "")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    qt.tournament(SMALL, ["random", "random"], 20)
    assert "20/20" in capsys.readouterr().err
    qt.tournament(SMALL, ["random", "random"], 20, progress=False)
    assert capsys.readouterr() == ("", "")


def test_names_stay_text(tmp_path):
    result = qt.tournament(SMALL, dict.fromkeys(HOSTILE, "random"), games=2)
    result.to_csv(tmp_path / "games.csv")
    lines = (tmp_path / "games.csv").read_text().splitlines()
    rows = list(csv.DictReader(lines))
    assert (len(lines), len(rows), list(rows[0])) == (13, 12, list(result.rows()[0]))
    assert {row["agent_0"] for row in rows} == {"'=1+1", '\' @a,"b";c', r"two\nlines \x1b[2J", HOSTILE[3]}
    assert {row["agent_0"] for row in result.rows()} == set(HOSTILE)
    assert "\x1b" not in str(result) + str(result.matches[1])


@pytest.mark.extra("matplotlib")
def test_the_picture_shows_names_as_text(tmp_path):
    import matplotlib

    result = qt.tournament(SMALL, dict.fromkeys([*HOSTILE, "/a/long/path/0001.npz"], "random"), games=2)
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        result.plot(tmp_path / "ratings.SVG")
    texts = set(ElementTree.parse(tmp_path / "ratings.SVG").getroot().itertext())
    assert {"=1+1", HOSTILE[3], "0001.npz", f"{result.ahead[0, 1]:.2f}"} <= texts
    with pytest.raises(qt.OptionError, match="must end in"):
        result.plot(tmp_path / "ratings.txt")


def never(observations, masks):
    raise AssertionError


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"agents": [never]}, "at least 2 agents"),
        ({"agents": ["random"] * 501}, "at most 500"),
        ({"agents": "random"}, "a list of agents"),
        ({"agents": [never, never, "alphabeta:30"]}, "smaller depth"),
        ({"agents": {"a": never, "b": never, "mine": "alphabeta:30"}}, "agent 'mine': .*smaller depth"),
        ({"games": 0}, "games must be"),
        ({"opening": -1}, "opening must be"),
        ({"seed": 0.5}, "seed must be"),
        ({"starts": ["z9N"]}, "starts, row 0"),
        ({"progress": "bar"}, "progress must be"),
    ],
)
def test_bad_input_is_refused_before_the_first_move(arguments, message):
    with pytest.raises(qt.QuarterturnError, match=message):
        qt.tournament("turning_points", **{"agents": [never, never], **arguments})
