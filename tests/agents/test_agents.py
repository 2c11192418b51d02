import pickle

import numpy as np
import pytest

import quarterturn as qt
from tests import reference, toy
from tests.samples import every_game, lines, walk

SMALL = qt.game("turning_points", board="3x3")
DOORS = qt.game("house_of_doors")


def choices(name, state, tries=60):
    agent = qt.agent(name, seed=0)
    return {state.move(agent.act(state)) for _ in range(tries)}


def lead(position, seat):
    return position.scores[seat] - max(score for other, score in enumerate(position.scores) if other != seat)


@every_game
@pytest.mark.parametrize("name", ["random", "mcts:20"])
def test_actions_are_legal_and_follow_the_seed(game, name):
    states = [state for state in walk(game.start(0), limit=30) if not state.is_over]
    first, again, other = ([agent.act(state) for state in states] for agent in (qt.agent(name, s) for s in (1, 1, 2)))
    assert first == again != other
    assert all(action in state.legal_actions() for state, action in zip(states, first, strict=True))


def test_a_pickled_agent_plays_on_identically():
    agent = qt.agent("mcts:10", seed=0)
    agent.act(SMALL.start())
    twin = pickle.loads(pickle.dumps(agent))
    assert [agent.act(SMALL.start()) for _ in range(9)] == [twin.act(SMALL.start()) for _ in range(9)]


@pytest.mark.parametrize("options", [{"board": "3x2"}, {"players": 3, "board": "hexagon:2"}])
def test_greedy_plays_every_move_with_the_best_lead_and_no_other(options):
    for state in list(walk(qt.game("turning_points", **options).start(), seed=3))[:-1]:
        plain = reference.twin(state)
        leads = {move: lead(plain.play(move), state.mover) for move in plain.moves()}
        assert choices("greedy", state, 150) == {move for move in leads if leads[move] == max(leads.values())}


def test_greedy_plans_a_whole_turn_in_the_house():
    def first_actions(position, seat):
        text = str(position).replace("turn=1", "") + f" turn={seat}"
        return len(DOORS.parse(text).legal_actions())

    def worth(position, seat):
        if position.second:
            return max(worth(position.play(move), seat) for move in position.moves())
        return 100 * position.is_over + first_actions(position, seat) - first_actions(position, 1 - seat)

    for state in list(walk(DOORS.start(), seed=1, limit=14))[:-1]:
        plain = reference.twin(state)
        values = {move: worth(plain.play(move), state.mover) for move in plain.moves()}
        assert choices("greedy", state, 250) == {move for move in values if values[move] == max(values.values())}


@pytest.mark.parametrize(("name", "turns"), [("greedy", 1), ("mcts:5000", 1), ("alphabeta:3", 2), ("perfect", 2)])
def test_forced_wins_are_found(name, turns):
    for line in lines("puzzles.jsonl"):
        if line["wins_in"] and line["wins_in"] <= turns:
            state = DOORS.parse(line["position"])
            assert choices(name, state, 3) <= set(map(state.move, qt.solve(state).actions))


@pytest.mark.parametrize("name", ["mcts:20000", "alphabeta:4"])
def test_a_search_that_reaches_the_end_is_exact(name):
    assert qt.grade("turning_points", name, positions=60, board="2x2").accuracy == 1


def test_mcts_proves_wins_through_free_turns():
    assert qt.grade(toy.game(heap=9), "random", positions=50).accuracy < 1
    for heap in range(1, 10):
        state = toy.game(heap=heap).start()
        if qt.solve(state).value == 1:
            after = state.play(qt.agent("mcts:3000", seed=heap).act(state))
            assert qt.solve(after).value == (1 if after.mover == 0 else -1)


def test_mcts_beats_two_random_players_from_every_seat():
    result = qt.match("turning_points", ["mcts:300", "random", "random"], games=90, players=3, board="hexagon:3")
    assert min(result.seat_scores[0]) > 0.6


def test_perfect_always_wins_3x3_as_the_first_player():
    result = qt.match(SMALL, ["perfect", "mcts:300"], games=20)
    assert result.seat_scores[0][0] == 1
    assert qt.grade(SMALL, "perfect", positions=100).accuracy == 1


def test_a_policy_is_called_on_batches_of_the_movers_view():
    seen = []

    def first_legal(observations, masks):
        seen.append((observations, masks))
        return masks.argmax(axis=1)

    state = SMALL.parse("a1N")
    assert qt.agent(first_legal, dtype="float32").act(state) == state.legal_actions()[0]
    assert seen[0][0].dtype == np.float32
    assert np.array_equal(seen[0][0], [state.observation(1)])
    qt.match(SMALL, [first_legal, "random"], games=40)
    assert len(seen[1][1]) == 20


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gredy", "unknown agent 'gredy' .did you mean 'greedy'"),
        ("mcts:0", "agent 'mcts:0'.* from 1 to"),
        ("mcts", "agent 'mcts'.*after the colon"),
        ("mcts:1e3", "agent 'mcts:1e3'"),
        ("alphabeta:-1", "agent 'alphabeta:-1'"),
        ("random:3", "unknown agent"),
        (None, "a name, a weight file or a function"),
    ],
)
def test_bad_names(name, message):
    with pytest.raises(qt.OptionError, match=message):
        qt.agent(name)


@pytest.mark.parametrize(
    ("name", "game", "message"),
    [
        ("perfect", qt.game("turning_points", board="4x4"), "too large"),
        ("perfect", DOORS, "too large"),
        ("perfect", qt.game("turning_points", players=3), "two players"),
        ("alphabeta:2", qt.game("turning_points", players=3), "two players"),
        ("alphabeta:30", qt.game("turning_points"), "smaller depth"),
        ("greedy", toy.game(), "no heuristic"),
        ("baseline", qt.game("turning_points", seats="N,S"), "none ships for .*seats=.'N', 'S'.*; use mcts:N"),
        ("baseline", toy.game(), "none ships"),
    ],
)
def test_an_agent_that_does_not_fit_the_game_says_so(name, game, message):
    with pytest.raises(qt.QuarterturnError, match=f"agent '{name}'.*{message}"):
        qt.agent(name).act(game.start())


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda masks: masks.argmin(axis=1), "occupied"),
        (lambda masks: np.full(len(masks), 36), "from 0 to 35"),
        (lambda masks: masks, "shape"),
        (lambda masks: masks.argmax(axis=1) + 0.5, "float64"),
        (lambda masks: None, "shape"),
        (lambda masks: (masks.argmax(axis=1), None), "not a tuple"),
    ],
)
def test_a_policys_bad_answer_names_it(answer, message):
    def mine(observations, masks):
        return answer(masks)

    with pytest.raises(qt.QuarterturnError, match=f"agent 'mine'.*{message}"):
        qt.match(SMALL, [mine, "random"], games=4)


def test_no_agent_moves_in_a_finished_game():
    with pytest.raises(qt.QuarterturnError, match="the game is over"):
        qt.agent("random").act(list(walk(SMALL.start()))[-1])
