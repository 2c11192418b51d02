"""Fuzzes one reader with atheris: `python -m tests.fuzz position -max_total_time=120`.

The readers are position, move, board and record. Keep what it finds in test_readers.py.
"""

import sys
import tempfile
from pathlib import Path

import atheris

from tests.fuzz import readers

# Instrumented bytecode cannot be compiled by Numba, so only the modules without kernels get it.
READING = ("notation", "board", "definition", "game", "registry", "errors", "record")
READING += ("lines", "section", "headers", "reader")


def instrument(module):
    members = [value for value in vars(module).values() if getattr(value, "__module__", None) == module.__name__]
    methods = [method for member in members if isinstance(member, type) for method in vars(member).values()]
    for function in members + methods:
        if hasattr(function, "__code__"):
            atheris.instrument_func(function)


reader = getattr(readers, sys.argv[1])
for name, module in list(sys.modules.items()):
    if name.startswith("quarterturn.") and name.rpartition(".")[2] in READING:
        instrument(module)
corpus = Path(tempfile.mkdtemp(prefix="quarterturn-fuzz-"))
for number, sample in enumerate(readers.SAMPLES[reader]):
    (corpus / str(number)).write_bytes(sample)
    reader(sample)  # compiles before the fuzzer's clock runs
atheris.Setup([sys.argv[0], str(corpus), f"-artifact_prefix={corpus}/", *sys.argv[2:]], reader)
atheris.Fuzz()
