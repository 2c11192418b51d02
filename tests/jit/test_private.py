import operator
import re
from pathlib import Path

import numba
from numba.core.cpu import CPUTargetOptions

import quarterturn as qt
from quarterturn.core import hooks

OPTIONS = ("_nrt", "no_cfunc_wrapper", "no_cpython_wrapper")  # of `njit`
ATTRIBUTES = (  # by their path from a compiled function. Besides these, `typeof` asks a TableBlock for `_numba_type_`.
    "_cache._impl.rebuild",
    "_cache._impl.reduce",
    "_cache._py_func",
    "_cache.cache_path",
    "targetctx.codegen",
    "targetctx.enable_boundscheck",
    "targetctx.refresh",
)


def test_numba_still_has_the_private_parts_that_we_use():
    game = qt.game("turning_points")
    operator.attrgetter(*ATTRIBUTES)(game.definition.compiled(hooks.play))
    assert set(OPTIONS) <= set(dir(CPUTargetOptions))
    assert numba.typeof(game.engine.tables) is game.engine.tables._numba_type_


def test_no_other_file_imports_private_parts():
    sources = {path.name: path.read_text(encoding="utf-8") for path in Path(qt.__file__).parent.rglob("*.py")}
    assert [name for name, text in sources.items() if re.search(r"numba\.core(?! import event)", text)] == [
        "private.py"
    ]
