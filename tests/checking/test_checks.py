import numpy as np
import pytest

import quarterturn as qt
from quarterturn.authoring import MID_TURN, MOVER, NEW_TURN, OVER, PHASE, kernel
from quarterturn.games.house_of_doors import HouseOfDoors
from quarterturn.jit.bits import store
from tests import toy
from tests.samples import every_game
from tests.toy.pebbles import HEAP, Kernels

SECRET = 3
sound_play, sound_observe, sound_start = Kernels.play, Kernels.observe, Kernels.start


@every_game
def test_sound_games_pass(game):
    assert qt.check(game, games=3, seed=1) is None


def broken(**changes):
    """The toy game with some kernels or attributes replaced."""
    hooks = {name: changes.pop(name) for name in list(changes) if isinstance(changes[name], kernel)}
    return toy.game(type("Broken", (toy.Pebbles,), {"kernels": type("Kernels", (Kernels,), hooks), **changes}))


def set_up(**attributes):
    def __init__(self, players=2, heap=12, spare=0):
        toy.Pebbles.__init__(self, players, heap, spare)
        vars(self).update(attributes)

    return __init__


@kernel
def mask_everything(tables, state, out):
    for action in range(3):
        out[action] = 1


@kernel
def mask_only_the_legal(tables, state, out):
    for action in range(min(3, state[HEAP])):
        out[action] = 1


@kernel
def observe_too_much(tables, state, seat, out):
    sound_observe(tables, state, seat, out)
    out[out.size] = 0


@kernel
def observe_only(tables, state, seat, out):
    for at in range(out.size):
        out[at] = at == 0


@kernel
def observe_nothing(tables, state, seat, out):
    for at in range(out.size):
        out[at] = 0


@kernel
def observe_without_clearing(tables, state, seat, out):
    out[state[HEAP]] = 1


@kernel
def start_without_clearing(tables, state, stream):
    state[HEAP] = tables.heap


@kernel
def start_over(tables, state, stream):
    store(state, 0, OVER << 8 * PHASE)


@kernel
def play_out_of_turn(tables, state, action):
    sound_play(tables, state, action)
    state[MOVER] += 2 * (state[PHASE] != MID_TURN)


@kernel
def play_leaving_litter(tables, state, action):
    sound_play(tables, state, action)
    state[7] = action


@kernel
def play_for_ever(tables, state, action):
    state[MOVER] ^= 1


@kernel
def play_half_a_turn(tables, state, action):
    state[MOVER], state[PHASE] = 1, MID_TURN


FAULTS = {
    "multiple of 8": {"state_size": 12},
    "observation_shape": {"__init__": set_up(observation_shape=(16,))},
    "make another game": {
        "__init__": lambda self, players=2, heap=5, spare=0: toy.Pebbles.__init__(self, heap=heap + 1)
    },
    "random_start is not set": {"__init__": set_up(tables=toy.game(spare=9).engine.tables)},
    "not a permutation": {"symmetries": lambda self: [(np.arange(16), np.zeros(3, int))]},
    "two masks": {"symmetries": lambda self: [(np.r_[12:-1:-1, 13:16], np.arange(3))]},
    "symmetry 1 is false: the image": {"symmetries": lambda self: [(np.arange(16), np.array([2, 1, 0]))]},
    "reads back as another action": {"read_move": lambda self, state, word: 0},
    "ZeroDivisionError": {"write_position": lambda self, state: 1 / 0},
    "start must overwrite": {"start": start_without_clearing},
    "already over": {"start": start_over},
    "no action is legal": {"is_legal": kernel(lambda tables, state, action: action + 1 < state[HEAP])},
    "write_mask disagrees": {"write_mask": mask_everything},
    "write_mask disagrees with": {"write_mask": mask_only_the_legal},
    "count_actions gives 3": {"count_actions": kernel(lambda tables, state: 3)},
    "nth_action": {"nth_action": kernel(lambda tables, state, n: 0)},
    "observe writes outside": {"observe": observe_too_much},
    "meet different legal actions": {"observe": observe_only},
    "all zeros": {"observe": observe_nothing},
    "overwrite every entry": {"observe": observe_without_clearing},
    "winners must have a bit": {"winners": kernel(lambda tables, state: 0)},
    "do not sum to zero": {"payoff": kernel(lambda tables, state, seat: 1.0)},
    "heuristic": {"heuristic": kernel(lambda tables, state, seat: 5000)},
    "are not from 0": {"score": kernel(lambda tables, state, seat: -1)},
    "top scorers": {"score": kernel(lambda tables, state, seat: 1)},
    "which is no seat": {"play": play_out_of_turn},
    "reads back as other bytes": {"play": play_leaving_litter},
    "in the middle of a turn": {"play": play_half_a_turn},
    "give the game a max_cycles": {"play": play_for_ever},
}


@pytest.mark.parametrize(
    "fault",
    [
        pytest.param(fault, marks=[pytest.mark.slow] * any(isinstance(new, kernel) for new in changes.values()))
        for fault, changes in FAULTS.items()
    ],
)
def test_each_fault_is_found(fault):
    with pytest.raises(AssertionError, match=fault):
        qt.check(broken(**FAULTS[fault]))


@kernel
def play_remembering(tables, state, action):
    """The first take stays in a byte that `observe` does not show. All takes remove one pebble."""
    state[SECRET] = state[SECRET] or action + 1
    state[HEAP] -= 1
    state[MOVER], state[PHASE] = 1 - state[MOVER], NEW_TURN if state[HEAP] else OVER


@kernel
def observe_at_the_end(tables, state, seat, out):
    sound_observe(tables, state, seat, out)
    out[1] |= state[PHASE] == OVER and state[SECRET] == 1


def secretive(**changes):
    def read_position(self, words):
        return np.array(words, np.uint8)

    def write_position(self, state):
        return " ".join(map(str, state))

    return broken(play=play_remembering, read_position=read_position, write_position=write_position, **changes)


@pytest.mark.slow
@pytest.mark.parametrize(
    "changes",
    [{"winners": kernel(lambda tables, state: 1 << state[SECRET] % 2)}, {"observe": observe_at_the_end}],
    ids=["rewards", "views"],
)
def test_a_hidden_move_is_found_at_once_though_it_tells_only_at_the_end(changes):
    with pytest.raises(AssertionError, match=r"looks the same.*perfect information") as caught:
        qt.check(secretive(**changes))
    assert len(caught.value.actions) == 1


@pytest.mark.slow
def test_what_is_unseen_and_changes_nothing_is_no_fault():
    assert qt.check(secretive()) is None


def test_a_symmetry_that_moves_the_board_but_not_the_actions_is_found():
    class Lopsided(HouseOfDoors):
        def symmetries(self):
            return [(entries, np.arange(192)) for entries, _ in super().symmetries()]

    with pytest.raises(AssertionError, match=r"symmetry \d is false"):
        qt.check(toy.game(Lopsided))


def test_a_failure_carries_the_moves_that_reproduce_it():
    game = broken(write_mask=mask_everything)
    with pytest.raises(AssertionError) as caught:
        qt.check(game)
    report = dict(line.split(": ", 1) for line in str(caught.value).splitlines()[1:])
    typed, given = game.parse(report["position"]), caught.value.start
    for move, action in zip(report["moves"].split(), caught.value.actions, strict=True):
        typed, given = typed.play(move), given.play(action)
    assert typed == given
    assert typed.action_mask().all()
    with pytest.raises(qt.IllegalMove):
        typed.play(2)


@pytest.mark.parametrize("settings", [{"games": 0}, {"seed": -1}, {"board": "round"}])
def test_bad_input_is_no_failed_check(settings):
    with pytest.raises(qt.OptionError):
        qt.check("turning_points", **settings)
