"""What we import from beyond Numba's public interface. Its test lists the rest; run it for a newer Numba."""

from numba.core.caching import FunctionCache
from numba.core.cgutils import do_boundscheck
from numba.core.serialize import dumps

__all__ = ["FunctionCache", "do_boundscheck", "dumps"]
