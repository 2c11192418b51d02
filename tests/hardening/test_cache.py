"""The cache of compiled kernels, on a copy of the package that each test may spoil."""

import json
import os
import shutil
from pathlib import Path

import pytest

import quarterturn as qt
from tests.processes import finish, start

pytestmark = pytest.mark.slow

SCRIPT = """
import json, os, quarterturn as qt
from numba.core import event
{before}
with event.install_recorder("numba:compile") as compiles:
    env = qt.env("turning_points", board="2x1")
    env.reset()
    env.step("a1S")
    env.step("b1S")
assert qt.__file__.startswith(os.environ["PYTHONPATH"].split(os.pathsep)[0])
print(json.dumps([env.rewards["player_0"], bool(compiles.buffer)]))
"""
COMPILED, CACHED = [1, True], [1, False]


def launch(folder, before="", **variables):
    settings = {"NUMBA_CACHE_DIR": None, "PYTHONDONTWRITEBYTECODE": 1, **variables}
    return start("-c", SCRIPT.format(before=before), path=[folder], **settings)


def play(folder, **settings):
    return json.loads(finish(launch(folder, **settings)))


def install(folder):
    shutil.copytree(Path(qt.__file__).parent, folder / "quarterturn", ignore=shutil.ignore_patterns("__pycache__"))
    return folder


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = install(tmp_path_factory.mktemp("first"))
    return folder, [json.loads(finish(process)) for process in [launch(folder) for _ in range(8)]]


@pytest.fixture
def warm(first_run, tmp_path):
    return shutil.copytree(first_run[0], tmp_path / "warm")


def test_eight_processes_on_an_empty_cache(first_run):
    folder, results = first_run
    assert COMPILED in results
    assert all(result in (COMPILED, CACHED) for result in results)
    assert play(folder) == CACHED
    assert not list(folder.rglob("*.tmp"))


@pytest.mark.parametrize(
    "damage",
    [
        lambda content, other: b"",
        lambda content, other: content[: len(content) // 2],
        lambda content, other: content[:999] + bytes([content[999] ^ 1]) + content[1000:],
        lambda content, other: other,
    ],
    ids=["emptied", "cut short", "one bit", "another kernel's"],
)
def test_a_damaged_file_is_replaced(warm, damage):
    files = sorted(warm.rglob("*.nbc"))
    contents = [file.read_bytes() for file in files]
    assert len(files) > 1
    for number, file in enumerate(files):
        file.write_bytes(damage(contents[number], contents[number - 1]))
    assert [play(warm), play(warm)] == [COMPILED, CACHED]


def test_an_upgrade_runs_the_new_rules_and_a_downgrade_the_old(warm):
    hooks = warm / "quarterturn/core/hooks.py"  # two calls away from the cached kernel, in another file
    source, times = hooks.read_text(), (hooks.stat().st_atime_ns, hooks.stat().st_mtime_ns)
    hooks.write_text(source.replace("seat) - 1) / (teams - 1)", "seat) - 0) / (teams - 1)"))
    os.utime(hooks, ns=times)
    assert play(warm) == [2, True]
    hooks.write_text(source)
    assert play(warm) == CACHED


# Root may write anywhere, so the child gives up root's capabilities.
WITHOUT_ROOTS_RIGHTS = """
if os.geteuid() == 0:
    import ctypes
    libc, header, rights = ctypes.CDLL(None), (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    assert libc.capset(header, rights) == 0
"""


def test_a_read_only_install_with_no_writable_home(tmp_path):
    folder = install(tmp_path / "install")
    paths = [folder, *folder.rglob("*")]
    for path in paths:
        path.chmod(0o555)
    try:
        assert play(folder, before=WITHOUT_ROOTS_RIGHTS, HOME=folder, XDG_CACHE_HOME=None) == COMPILED
        assert set(folder.rglob("*")) == set(paths[1:])
        with_a_home = {"before": WITHOUT_ROOTS_RIGHTS, "HOME": folder, "XDG_CACHE_HOME": tmp_path / "cache"}
        assert [play(folder, **with_a_home), play(folder, **with_a_home)] == [COMPILED, CACHED]
    finally:
        for path in paths:
            path.chmod(0o755)


def test_a_full_disk(tmp_path):
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert play(install(tmp_path), before=no_room) == COMPILED
    assert not [*tmp_path.rglob("*.nbc"), *tmp_path.rglob("*.tmp")]
