"""What holds for the AEC, parallel, TorchRL and JAX environments alike."""

import copy
import pickle
import random

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

import quarterturn as qt
from tests import toy
from tests.adapters.tables import Jax, Turns, every_table, every_waiting_table
from tests.samples import GAMES, every_game, walk

pytestmark = pytest.mark.filterwarnings("ignore:.*forfeits")
THREE = GAMES["hexagon"]


def play(table, seen, seed=0):
    choice, steps = random.Random(seed).choice, []
    while not (seen.terminated or seen.truncated):
        steps.append(seen := table.step(choice(np.flatnonzero(seen.mask))))
    return steps


@every_table
@every_game
@pytest.mark.parametrize("max_cycles", [2, 12])
def test_the_same_moves_give_what_the_rules_say(kind, game, max_cycles):
    table = kind(game, max_cycles=max_cycles)
    for seed in range(3):
        seen, choice, turns = table.reset(seed), random.Random(seed).choice, 0
        before = state = seen.position
        while True:
            is_cut = turns == game.players * max_cycles and not state.is_over
            assert (seen.position, seen.terminated, seen.truncated) == (state, state.is_over, is_cut)
            assert_equal(seen.boards, [state.observation(seat) for seat in range(game.players)])
            assert_equal(seen.mask, state.action_mask() * (not is_cut))
            assert_allclose(seen.rewards, np.subtract(state.returns, before.returns), atol=1e-6)
            if state.is_over or is_cut:
                break
            seen = table.step(action := choice(state.legal_actions()))
            before, state = state, state.play(action)
            turns += state.mover != before.mover


@every_table
def test_a_win_on_the_last_allowed_turn_is_a_win(kind):
    for heap, expected in (2, ([-1, 1], True, False)), (3, ([0, 0], False, True)):
        table = kind(toy.game(heap=heap), max_cycles=1)
        table.reset(0), table.step(0)
        last = table.step(0)
        assert (last.rewards.tolist(), last.terminated, last.truncated) == expected


@every_table
def test_every_masked_id_forfeits_and_every_other_is_played(kind):
    start = list(walk(THREE.start()))[4]
    table = kind(THREE, starts=[start])
    for action, is_legal in enumerate(table.reset(0).mask):
        table.reset(0)
        seen = table.step(action)
        if is_legal:
            assert (seen.position, seen.terminated) == (start.play(action), False)
        else:
            assert (seen.position, seen.rewards.tolist(), seen.terminated) == (start, [0.5, -1, 0.5], True)


@every_table
def test_every_episode_begins_at_one_of_the_starts_as_the_seed_says(kind):
    game = GAMES["four-margin"]
    starts = list(walk(game.start()))[5:8]
    table = kind(game, starts=[starts[0], str(starts[1]), starts[2]])
    firsts = [table.reset(seed).position for seed in [*range(20), *range(20)]]
    assert (set(firsts), firsts[:20]) == (set(starts), firsts[20:])
    steps = play(table, table.reset(0))  # nothing is paid for the moves before the start
    earned = np.subtract(steps[-1].position.returns, firsts[0].returns)
    assert_allclose(sum(seen.rewards for seen in steps), earned, atol=1e-6)
    assert {kind(game, starts=qt.States(starts)).reset(1).position} == {firsts[1]}


@every_table
def test_bad_starts_are_refused(kind):
    for starts in [], [list(walk(THREE.start()))[-1]], [GAMES["doors"].start()], ["z9N"], 5:
        with pytest.raises(qt.QuarterturnError):
            kind(THREE, starts=starts)


@every_table
def test_unseeded_copies_of_a_new_environment_play_different_games(kind):
    if kind is Jax:
        pytest.skip("its randomness is all in the key")
    new = kind(qt.game("house_of_doors", start="random"))
    assert len({copy.deepcopy(new).reset().position for _ in range(4)}) == 4


@every_waiting_table
def test_a_mover_that_waits_has_played_an_illegal_action(kind):
    table = kind(THREE)
    table.reset(0)
    with pytest.warns(UserWarning, match="forfeits: the mover may not wait"):
        assert table.step(THREE.num_actions).rewards.tolist() == [-1, 0.5, 0.5]


@every_waiting_table
@pytest.mark.parametrize(
    ("illegal", "action", "message"),
    [
        ("raise", THREE.num_actions, 'may not wait.*illegal="lose"'),
        ("raise", 12, 'on a hole.*illegal="lose"'),
        ("lose", THREE.num_actions + 1, f"whole number from 0 to {THREE.num_actions},"),
        ("lose", -1, f"whole number from 0 to {THREE.num_actions},"),
    ],
)
def test_a_refused_action_changes_nothing(kind, illegal, action, message):
    table, twin = kind(THREE, illegal=illegal), Turns(THREE)
    seen = table.reset(0)
    with pytest.raises(qt.IllegalMove, match=message):
        table.step(action)
    assert play(table, seen)[-1].position == play(twin, twin.reset())[-1].position


@every_waiting_table
@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_taken_mid_turn_plays_on_identically_and_independently(kind, clone):
    table = kind(GAMES["doors-random"], max_cycles=4)
    seen = table.step(table.reset(3).mask.argmax())
    twin = copy.copy(table)
    twin.env = clone(table.env)
    assert_equal(play(twin, seen), play(table, seen))
    assert_equal(twin.reset(), table.reset())


@every_waiting_table
def test_what_was_returned_never_changes(kind):
    table = kind(THREE)
    kept = table.reset(0)
    expected = copy.deepcopy(kept)
    play(table, kept)
    assert_equal(kept, expected)


@every_waiting_table
@pytest.mark.parametrize(
    "setting", [{"flat": "no"}, {"dtype": int}, {"max_cycles": 0}, {"illegal": "skip"}, {"bord": "3x3"}]
)
def test_bad_settings_are_named(kind, setting):
    with pytest.raises(qt.OptionError, match=next(iter(setting))):
        kind("turning_points", **setting)
