"""The compiler, its cache and bit intrinsics. No other folder imports Numba."""
