"""All that we use of Numba beyond its public interface. Run its test before raising Numba's upper bound."""

from numba.core.caching import FunctionCache
from numba.core.cgutils import do_boundscheck
from numba.core.serialize import dumps

__all__ = ["ATTRIBUTES", "OPTIONS", "FunctionCache", "do_boundscheck", "dumps"]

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
