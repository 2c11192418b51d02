import numpy as np
import pytest

import quarterturn as qt
from quarterturn.agents.making import bind
from quarterturn.solving.solver import Solver
from tests.samples import lines, walk
from tests.tablebases import SMALL


def whole_turns(state):
    """The position after each way to play out the turn."""
    for after in map(state.play, state.legal_actions()):
        yield from whole_turns(after) if after.mover == state.mover else [after]


def test_with_a_table_it_never_gives_up_a_result_or_a_turn(table):
    played = [state for seed in range(60) for state in walk(SMALL.start(seed), seed, 9) if not state.is_over]
    states = qt.States([*played, *table.sample(200, (2, 20), seed=0), *table.sample(200, (1, 20), seed=0, value=-1)])
    (values, turns), (action_values, action_turns) = table.lookup(states), table.lookup_actions(states)
    rows, actions = np.nonzero(qt.agent("perfect").probabilities(states))
    assert set(rows) == set(range(len(states)))
    assert np.array_equal(action_values[rows, actions], values[rows])
    assert np.array_equal(action_turns[rows, actions], turns[rows])
    assert set(values) == {-1, 0, 1}


def test_with_a_table_it_converts_every_win_and_loses_no_draw(table):
    wins = qt.match(SMALL, ["perfect", "perfect"], games=40, starts=table.sample(20, (10, 20), seed=0))
    assert {game.winners for game in wins.games} == {(0,)}
    draws = qt.match(SMALL, ["perfect", "random"], games=40, starts=table.sample(20, value=0, seed=0), max_cycles=20)
    assert draws.scores[1] == 0 < draws.scores[0]


def test_among_draws_it_leaves_the_opponent_the_most_ways_to_lose(table):
    def traps(state, mover):
        if table.lookup([state])[0][0] != 0:
            return -1
        if state.mover == mover:
            return max(traps(after, mover) for after in whole_turns(state))
        return (table.lookup(list(whole_turns(state)))[0] == 1).sum()

    perfect, narrowed = qt.agent("perfect"), 0
    for start in table.sample(6, value=0, seed=0):
        for state in (start, start.play(perfect.act(start))):
            counts = {action: traps(state.play(action), start.mover) for action in state.legal_actions()}
            best = [action for action in counts if counts[action] == max(counts.values())]
            assert np.flatnonzero(perfect.probabilities(state)).tolist() == best
            narrowed += len(best) < sum(count >= 0 for count in counts.values())
    assert narrowed > 6


@pytest.mark.parametrize(
    ("options", "opening", "advice"),
    [({"size": 8}, 0, "mcts:N$"), ({"start": "random"}, 0, "--start random --doors 8$"), ({}, 2, "house_of_doors$")],
)
def test_without_a_table_random_starts_are_refused_with_no_search(options, opening, advice, monkeypatch):
    monkeypatch.delattr(Solver, "solve")
    with pytest.raises(qt.QuarterturnError, match=f"agent 'perfect': the game is too large.*{advice}"):
        qt.match("house_of_doors", ["perfect", "random"], opening=opening, **options)


def test_without_a_table_it_plays_a_forced_win_but_no_game_that_could_leave_what_it_can_prove():
    won = next(line["position"] for line in lines("puzzles.jsonl") if line["wins_in"] == 2 and not line["options"])
    game = qt.game("house_of_doors", start=won)
    assert qt.agent("perfect").act(game.start()) in qt.solve(game.start()).actions
    with pytest.raises(qt.QuarterturnError, match="play can reach positions with no forced win"):
        qt.match(game, ["perfect", "random"])
    with pytest.raises(qt.QuarterturnError, match="nobody can force a win"):
        bind("perfect", qt.game("house_of_doors")).choose(qt.States([qt.game("house_of_doors").start()]))
