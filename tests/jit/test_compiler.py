import enum
from typing import NamedTuple

import numba
import numpy as np
import pytest

import quarterturn as qt
from quarterturn.authoring import kernel
from quarterturn.core import batch_kernels, hooks
from quarterturn.core.defining.definition import _compiler
from quarterturn.jit.cache import fingerprint
from tests import toy
from tests.toy import pebbles


def exercise(name, **options):
    qt.check(name, games=1, **options)
    for dtype, size, threads in (("int8", 1, 1), ("float32", 6, 2)):
        batch = qt.batch(name, size, dtype=dtype, threads=threads, **options)
        batch.reset()
        batch.step(batch.random_actions().astype(np.int32))
        batch.observe(0)
        env = qt.env(name, dtype=dtype, **options)
        env.reset()
        env.step(np.int32(env.position.legal_actions()[0]))


@pytest.mark.parametrize(
    ("name", "options"),
    [("turning_points", {"players": 5, "board": "rhombus:3", "reward": "margin"}), ("house_of_doors", {"size": 7})],
)
def test_each_kernel_compiles_only_once_whatever_the_options(name, options):
    exercise(name)
    compiled = _compiler(type(qt.game(name).definition))._entries
    before = {source: entry.signatures for source, entry in compiled.items()}
    exercise(name, **options)
    assert {source: compiled[source].signatures for source in before} == before
    for each in (hooks.play, hooks.observe, batch_kernels.step_rows, batch_kernels.random_rows):
        assert len(qt.game(name).definition.compiled(each).signatures) == 1


def test_look_alike_games_run_their_own_kernels():
    class Tables(NamedTuple):  # the same name and fields as the toy's
        players: int
        num_actions: int
        heap: int
        spare: int

    class Kernels(pebbles.Kernels):
        @kernel
        def winners(tables, state):
            return 1 << 1 - state[0]

    class LastLoses(toy.Pebbles):  # the same name and version, too
        kernels = Kernels

        def __init__(self, **options):
            super().__init__(heap=1)
            self.tables = Tables(*self.tables)

    for game, returns in [(toy.game(heap=1), [1, -1]), (toy.game(LastLoses), [-1, 1])] * 2:
        assert list(game.start().play(0).returns) == returns
        batch = qt.batch(game, 1)
        batch.reset()
        assert batch.step([0]).rewards.tolist() == [returns]


def test_a_kernel_called_from_python_says_how_to_call_it():
    with pytest.raises(TypeError, match=r"self\.compiled"):
        hooks.share(1, 0)


def test_numba_switched_off_gets_a_clear_error(monkeypatch):
    monkeypatch.setattr(numba.config, "DISABLE_JIT", 1)
    with pytest.raises(qt.QuarterturnError, match="NUMBA_DISABLE_JIT"):
        toy.game(type("Fresh", (toy.Pebbles,), {})).start()


def print_of(source):
    scope = {"__name__": "their_game", "np": np, "numba": numba, "enum": enum, "NamedTuple": NamedTuple}
    exec(f"{source}\ndef entry(): return USED.value", scope)
    return fingerprint(scope["entry"], lambda value: value)


@pytest.mark.parametrize(
    "source",
    [
        "USED = {}",
        "USED = (0, ({},))",
        "USED = np.array([0] * 2000 + [{}] + [0] * 2000)",
        "def USED(): return {}",
        "def USED(x={}): return x",
        "DEEP = {}\n@numba.njit\ndef USED(): return DEEP",
        "def make(n): return lambda: n\nUSED = make({})",
        "USED = type(np)('their_constants')\nUSED.value = {}",
        "class USED(enum.IntEnum): value_ = {}",
        "USED = NamedTuple('Pair', [('field{}', int)])",
        "@numba.njit(fastmath={} == 1)\ndef USED(): return 0.1",
    ],
)
def test_a_fingerprint_covers_all_that_a_kernel_can_reach(source):
    assert print_of(source.format(1)) == print_of(source.format(1)) != print_of(source.format(2))
