import json

from tests.processes import python

SCRIPT = """
import gc, json, logging, multiprocessing, os, random, signal, sys, threading, warnings
import gymnasium, numba, numpy, pettingzoo  # what these do on import is their affair

def snapshot():
    return {
        "random": random.getstate(),
        "numpy": repr((numpy.random.get_state()[1:], numpy.geterr(), numpy.get_printoptions())),
        "logging": (logging.root.level, list(logging.root.handlers), logging.root.manager.disable),
        "warnings": (list(warnings.filters), warnings.showwarning, warnings.formatwarning),
        "environment": dict(os.environ),
        "numba": {name: repr(value) for name, value in vars(numba.config).items() if name.isupper()},
        "signals": [signal.getsignal(number) for number in signal.valid_signals()],
        "threads": threading.active_count(),
        "start method": multiprocessing.get_start_method(allow_none=True),
        "interpreter": (list(sys.path), sys.excepthook, sys.getrecursionlimit(), sys.stdout, gc.isenabled()),
    }

def changed():
    return [name for name, value in snapshot().items() if value != before[name]]

before, modules = snapshot(), set(sys.modules)
import quarterturn as qt
from quarterturn import *
on_import = changed()
loaded = {name.partition(".")[0] for name in set(sys.modules) - modules} - sys.stdlib_module_names
env, batch = qt.env("house_of_doors", start="random"), qt.batch("turning_points", 2)
env.reset()
batch.reset()
batch.step(batch.random_actions())
print(json.dumps([on_import, sorted(loaded), [name for name in changed() if name in ("random", "numpy")]]))
"""


def test_importing_changes_no_global_state_and_loads_no_optional_package():
    on_import, loaded, on_use = json.loads(python(SCRIPT))
    assert on_import == on_use == []
    required = {"gymnasium", "lazy_loader", "llvmlite", "numba", "numpy", "pettingzoo", "webencodings"}
    assert set(loaded) <= {"quarterturn"} | required
