"""Another package's game, run from the cache in fresh processes and edited between them."""

import json

import pytest

from tests.processes import run

pytestmark = pytest.mark.slow

SCRIPT = """
import json
import math
from typing import NamedTuple

import numba
import numpy as np
from numba.core import event

import quarterturn as qt
import their_constants
from quarterturn.authoring import kernel
from tests.toy import pebbles

CONSTANT = 1

class Tables(NamedTuple):
    players: int
    num_actions: int
    heap: int
    spare: int

@numba.njit(_nrt=True)
def allocating(heap):  # needs Numba's runtime, which the package's own kernels never start
    return int(np.ones(heap).sum())

@numba.njit
def helper(heap):
    return int(math.hypot(allocating(heap), 0)) * 1

class Kernels(pebbles.Kernels):
    @kernel
    def start(tables, state, stream):
        state[2] = helper(tables.heap) + CONSTANT + their_constants.FAR + 1

@qt.register
class Theirs(pebbles.Pebbles):
    kernels = Kernels

    def __init__(self):
        super().__init__()
        self.tables = Tables(**self.tables._asdict())

with event.install_recorder("numba:compile") as compiles:
    first = qt.game("pebbles").start()
with event.install_recorder("numba:compiler_lock") as reloads:
    qt.game("pebbles").start()
print(json.dumps({"heap": first._packed[2], "compiled": bool(compiles.buffer), "reloaded": bool(reloads.buffer)}))
"""


@pytest.fixture(scope="module")
def play(tmp_path_factory):
    folder = tmp_path_factory.mktemp("theirs")

    def play(old="", new=""):
        for name, source in {"game.py": SCRIPT, "their_constants.py": "FAR = 1"}.items():
            (folder / name).write_text(source.replace(old, new))
        return json.loads(run(folder / "game.py", NUMBA_CACHE_DIR=folder / "cache", PYTHONDONTWRITEBYTECODE=1))

    assert play() == {"heap": 15, "compiled": True, "reloaded": False}
    return play


def test_a_script_with_a_numba_helper_and_named_tuple_tables_runs_from_the_cache(play):
    assert play() == {"heap": 15, "compiled": False, "reloaded": False}


@pytest.mark.parametrize(
    ("old", "new", "heap"),
    [
        ("FAR + 1", "FAR + 2", 16),
        ("CONSTANT = 1", "CONSTANT = 3", 17),
        ("FAR = 1", "FAR = 4", 18),
        ("0)) * 1", "0)) * 2", 27),
        ("heap: int\n    spare: int", "spare: int\n    heap: int", 15),
    ],
    ids=["kernel", "constant", "constant elsewhere", "helper", "order of the tables"],
)
def test_an_edit_takes_effect(play, old, new, heap):
    assert play(old, new) == {"heap": heap, "compiled": True, "reloaded": False}
