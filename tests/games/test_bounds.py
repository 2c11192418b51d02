"""Kernels check no bounds, so their tests run once more in a process where Numba does, and on a plain processor."""

import pytest

from tests.processes import python, run

pytestmark = pytest.mark.slow


def test_the_switch_catches_an_index_out_of_bounds():
    script = """
        import numpy as np, quarterturn as qt
        from quarterturn.core import hooks
        game = qt.game("turning_points")
        try:
            game.engine.run(hooks.start, np.zeros(4096, np.uint8)[:12], np.zeros(1, np.uint64))
        except IndexError:
            print("caught")
    """
    assert python(script, NUMBA_BOUNDSCHECK="1") == "caught"


def test_no_kernel_goes_out_of_bounds():
    tests = "tests/games/test_against_reference.py", "tests/games/test_house_of_doors.py", "tests/jit/test_bits.py"
    shared = "tests/checking/test_checks.py::test_sound_games_pass", "tests/adapters/test_aec.py::test_rewards_add_up"
    assert " passed" in run("-m", "pytest", "-q", "-p", "no:cacheprovider", *tests, *shared, NUMBA_BOUNDSCHECK="1")


def test_no_agent_or_solver_goes_out_of_bounds():
    script = """
        import numpy as np, quarterturn as qt
        from tests.samples import GAMES, walk

        for game in (game for game in GAMES.values() if game.name != "pebbles"):
            states = [state for state in walk(game.start(0), limit=300) if not state.is_over]
            names = ["random", "greedy", "mcts:300", *["alphabeta:2"] * (len(game.teams) == 2)]
            for state in (states[0], states[len(states) // 2], states[-1]):
                assert all(state.action_mask()[qt.agent(name, 0).act(state)] for name in names)
                if len(game.teams) == 2:
                    qt.solve(state, turns=2, megabytes=1)
            qt.search(states, lambda _, masks: (masks, np.zeros((len(masks), game.players))), 40)
            qt.agent(names[-1] if len(game.teams) == 2 else "greedy").probabilities(states)
            qt.dataset(each.record for each in qt.match(game, ["random"] * len(game.teams), 8, opening=1).games)
        qt.exploitability("turning_points", "greedy", board="2x2", players=3)
        print(qt.solve(qt.game("turning_points", board="3x2").start()).value)
    """
    assert python(script, NUMBA_BOUNDSCHECK="1") == "0"


def test_the_kernels_run_on_a_processor_without_wide_vectors_or_bit_deposit():
    tests = "tests/games/test_against_reference.py", "tests/jit/test_bits.py"
    assert " passed" in run("-m", "pytest", "-q", "-p", "no:cacheprovider", *tests, NUMBA_CPU_NAME="generic")
