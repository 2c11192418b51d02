"""The two markers, and the settings that keep tests seeded and quick, however they are started."""

import contextlib
import importlib.util
import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from tests.tablebases import small_table_folder, table, tables  # noqa: F401  (fixtures)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_works():
    """A shell's background jobs ignore SIGINT, and pass that on, so tests of Ctrl-C would never end."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def no_tablebases(tmp_path_factory):
    """One that the user has built would change what the solver and `perfect` answer."""
    os.environ["QUARTERTURN_TABLES"] = str(tmp_path_factory.mktemp("no_tables"))


@pytest.fixture(scope="session", autouse=True)
def no_compiling_notice():
    """Whether a command prints it depends on which tests ran before. It is tested in a process of its own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("quarterturn.cli.on_compiling", contextlib.nullcontext)
        yield


def _installed(module):
    try:
        return importlib.util.find_spec(module) is not None
    except ModuleNotFoundError:  # the parent of a dotted name
        return False


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not item.config.getoption("--slow"):
        pytest.skip("slow: runs with --slow")
    missing = [module for mark in item.iter_markers("extra") for module in mark.args if not _installed(module)]
    if missing and os.environ.get("CI"):
        pytest.fail(f"CI must run every test, but lacks {', '.join(missing)}", pytrace=False)
    if missing:
        pytest.skip(f"needs {', '.join(missing)}")
