"""What one side can force against all the others."""

import functools

import pytest

import quarterturn as qt
from quarterturn.solving import forcing
from tests import reference, toy
from tests.samples import walk


@functools.cache
def forced(position, seat):
    """The seat's share of the win, against all the others together."""
    if position.is_over:
        return (seat in position.winners) / len(position.winners)
    return (max if position.mover == seat else min)(forced(position.play(move), seat) for move in position.moves())


@pytest.mark.parametrize(
    ("players", "board"),
    [(3, "3x3"), *(pytest.param(*each, marks=pytest.mark.slow) for each in [(4, "4x4"), (6, "hexagon:2")])],
)
def test_a_move_loses_the_share_of_the_win_that_the_mover_could_force(players, board):
    game, seen = qt.game("turning_points", players=players, board=board), set()
    for state in (state for seed in range(12) for state in list(walk(game.start(), seed))[-5 + (players > 4) : -1]):
        plain = reference.twin(state)
        best = forced(plain, state.mover)
        losses = {state.move(action): loss for action, loss in forcing.action_losses(state).items()}
        assert losses == {move: 2 * (best - forced(plain.play(move), state.mover)) for move in plain.moves()}
        seen.update(losses.values())
    assert seen > {0, 1, 2}


def test_a_third_of_a_win_is_wrong_where_a_half_can_be_forced():
    state = qt.game("turning_points", players=3, board="4x3").parse("a1N b1W c1N d1E a2W b2W d2S a3S b3S c3N d3N")
    assert [len(state.play(move).winners) for move in ("c2W", "c2N")] == [2, 3]
    losses = {state.move(action): loss for action, loss in forcing.action_losses(state).items()}
    assert losses == pytest.approx({"c2W": 0, "c2N": 1 / 3, "c2E": 1, "c2S": 1})


def test_it_follows_turns_that_do_not_alternate_and_gives_up_on_a_large_search(monkeypatch):
    state = toy.game(players=3, heap=5).start()
    assert forcing.action_losses(state) == {0: 2, 1: 0, 2: 2}  # taking two keeps the turn, and three are left
    monkeypatch.setattr(forcing, "_MAX_NODES", 3)
    assert forcing.action_losses(state) == {}
