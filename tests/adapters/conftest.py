"""JAX is optional, so it is imported only by the tests that ask for it."""

import pytest


@pytest.fixture
def jax():
    import jax

    return jax


@pytest.fixture
def qj():
    from quarterturn.adapters import jax as qj

    return qj
